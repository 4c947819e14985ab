"""Imports Keras without the page of start-up messages that its backend prints."""

import os

from training.lite import muted_stderr

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
with muted_stderr():
    import keras

    keras.ops.zeros(1)  # the search for a GPU is just as talkative

__all__ = ["keras"]
