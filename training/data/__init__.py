"""Datasets: how games are generated, stored and replayed."""
