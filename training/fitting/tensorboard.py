"""Writes TensorBoard's event files: records of `Event` protocol buffers that hold only scalars."""

import struct
import time
from collections.abc import Mapping
from pathlib import Path

_CASTAGNOLI, _MASK_DELTA = 0x82F63B78, 0xA282EAD8


def _masked_crc(content: bytes) -> bytes:
    crc = 0xFFFFFFFF
    for byte in content:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ _CASTAGNOLI * (crc & 1)
    crc ^= 0xFFFFFFFF
    return struct.pack("<I", ((crc >> 15 | crc << 17) + _MASK_DELTA) % 2**32)


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _field(number: int, content: bytes) -> bytes:
    return bytes([number << 3 | 2]) + _varint(len(content)) + content


class EventLog:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        name = f"events.out.tfevents.{int(time.time())}.alakgo.{time.time_ns() % 10**9}"
        self._path = folder / name

    def write(self, step: int, row: Mapping[str, object]) -> None:
        """Add a row's numbers. An event's fields are the time (1), step (2) and values (5)."""
        values = (
            _field(
                1, _field(1, name.encode(errors="replace")) + struct.pack("<Bf", 2 << 3 | 5, value)
            )
            for name, value in row.items()
            if isinstance(value, int | float)
        )
        event = struct.pack("<BdB", 1 << 3 | 1, time.time(), 2 << 3) + _varint(step)
        event += _field(5, b"".join(values))
        length = struct.pack("<Q", len(event))
        with self._path.open("ab") as file:
            file.write(length + _masked_crc(length) + event + _masked_crc(event))
