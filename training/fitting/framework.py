"""Imports Keras, quietly, into a process that is set up for training."""

import ctypes
import os
import platform

from training.lite import muted_stderr

if platform.libc_ver()[0] == "glibc":
    # By default glibc hands each step's tensors back to the system, and a third of training goes
    # on faulting the same pages in again.
    _TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3
    ctypes.CDLL(None).mallopt(_TRIM_THRESHOLD, 128 * 2**20)
    ctypes.CDLL(None).mallopt(_MMAP_THRESHOLD, 16 * 2**20)

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
with muted_stderr():
    import keras

    keras.ops.zeros(1)  # the search for a GPU is just as talkative

__all__ = ["keras"]
