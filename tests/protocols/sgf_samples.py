"""What the tests of reading SGF share."""

import io
import tarfile
import zipfile

import pytest

import alakgo
from go.sgf.final_position import final_stones

GAME = "(;FF[4]SZ[9]KM[6.5]\nPB[{name}];B[cc]C[{name}]\n;W[gg];B[cg])"


@pytest.fixture
def read(tmp_path):
    def describe(content, name="game.sgf", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return alakgo.info(tmp_path / name, **options)

    return describe


def final_colours(record):
    stones = {point: colour for colour, points in final_stones(record).items() for point in points}
    return [stones.get(divmod(at, record.columns), 0) for at in range(record.rows * record.columns)]


def packed(kind, members):
    buffer = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)
    else:
        with tarfile.open(fileobj=buffer, mode=f"w:{kind}") as archive:
            for name, content in members.items():
                member = tarfile.TarInfo(name)
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()
