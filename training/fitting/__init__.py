"""Fits networks with Keras or scikit-learn. Most of these modules take seconds to import."""
