"""Imports Keras, quietly, into a process that is set up for training."""

import os
import platform

from training.models.lite import muted_stderr

if platform.machine().lower() in ("x86_64", "amd64"):
    # TensorFlow turns oneDNN on only for recent processors, but it halves the time on older ones.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
with muted_stderr():
    import keras

    keras.ops.zeros(1)  # the search for a GPU is just as talkative

__all__ = ["gpus", "keras"]


def gpus() -> list[str]:
    return [name for name in keras.distribution.list_devices() if name.lower().startswith("gpu")]
