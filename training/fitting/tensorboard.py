"""Writes TensorBoard's event files, which takes TensorFlow but not TensorBoard itself."""

import time
from collections.abc import Mapping
from pathlib import Path

import tensorflow as tf


class EventLog:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        name = f"events.out.tfevents.{int(time.time())}.alakgo.{time.time_ns() % 10**9}"
        self._file = tf.io.TFRecordWriter(str(folder / name))

    def write(self, step: int, scalars: Mapping[str, float]) -> None:
        event = tf.compat.v1.Event(wall_time=time.time(), step=step)
        for name, value in scalars.items():
            event.summary.value.add(tag=name, simple_value=value)
        self._file.write(event.SerializeToString())
        self._file.flush()

    def close(self) -> None:
        self._file.close()
