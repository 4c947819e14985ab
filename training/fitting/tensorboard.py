"""Writes TensorBoard's event files, which takes TensorFlow but not TensorBoard itself."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import tensorflow as tf


class EventLog:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        name = f"events.out.tfevents.{int(time.time())}.alakgo.{time.time_ns() % 10**9}"
        self._path = folder / name
        with self._usual_errors():
            self._file = tf.io.TFRecordWriter(os.fsencode(self._path))

    @contextmanager
    def _usual_errors(self) -> Iterator[None]:
        try:
            yield
        except tf.errors.OpError as error:
            raise OSError(None, error.message.rpartition("; ")[2], str(self._path)) from None

    def write(self, step: int, scalars: Mapping[str, float]) -> None:
        event = tf.compat.v1.Event(wall_time=time.time(), step=step)
        for name, value in scalars.items():
            event.summary.value.add(tag=name, simple_value=value)
        with self._usual_errors():
            self._file.write(event.SerializeToString())
            self._file.flush()

    def close(self) -> None:
        with self._usual_errors():
            self._file.close()
