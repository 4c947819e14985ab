"""The only modules that import TensorFlow, Keras or scikit-learn, which take seconds to load."""
