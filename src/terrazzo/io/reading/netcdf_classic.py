"""The length that a classic NetCDF file declares.

The library does not tell it: it pads a short file with zeros, and trusts every count in a damaged header.
"""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from terrazzo.core.errors import ReadError
from terrazzo.io.reading.raw import require_length

_TYPE_SIZES = dict(enumerate((1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8), 1))


class _Header:
    """Big-endian numbers, whose width depends on the version, and bytes padded to fours."""

    def __init__(self, file: BinaryIO, path: Path) -> None:
        self._file, self._path, self._length = file, path, path.stat().st_size
        version = file.read(4)[3]
        self.count_width, self.offset_width = 8 if version == 5 else 4, 4 if version == 1 else 8

    def number(self, width: int = 0) -> int:
        self._require(width := width or self.count_width)
        return int.from_bytes(self._file.read(width), "big")

    def named_entries(self) -> Iterator[None]:
        """Step through a list, to just after each entry's name."""
        self.number(4)  # the kind of list
        self._require(8 * (count := self.number()))
        for _ in range(count):
            if not (length := self.number()):
                raise ReadError(f"{self._path} has a damaged header; copy or export it again")
            self._skip(length)
            yield

    def skip_attributes(self) -> None:
        for _ in self.named_entries():
            self._skip(_TYPE_SIZES[self.number(4)] * self.number())

    def _skip(self, size: int) -> None:
        self._require(size)
        self._file.seek(_padded(size), 1)

    def _require(self, size: int) -> None:
        require_length(self._path, self._length, self._file.tell() + size)


def require_whole(path: Path) -> None:
    """Raise if the file is of the classic format, and ends before its last value."""
    with path.open("rb") as file:
        if file.peek(3)[:3] != b"CDF":
            return
        header = _Header(file, path)
        n_records = header.number()
        dimensions = [header.number() for _ in header.named_entries()]  # 0 is the one that grows
        header.skip_attributes()
        fixed: list[tuple[int, int]] = []  # where each variable begins, and its bytes
        growing: list[tuple[int, int]] = []
        for _ in header.named_entries():
            shape = [dimensions[header.number()] for _ in range(min(header.number(), 1024))]
            header.skip_attributes()
            size = _TYPE_SIZES[header.number(4)] * math.prod(filter(None, shape))
            header.number()  # the size again, unless it overflows
            (growing if 0 in shape else fixed).append((header.number(header.offset_width), size))
    record = growing[0][1] if len(growing) == 1 else sum(_padded(size) for _, size in growing)
    ends = [begin + size for begin, size in fixed]
    ends += [begin + (n_records - 1) * record + size for begin, size in growing if n_records]
    require_length(path, path.stat().st_size, max(ends, default=0))


def _padded(size: int) -> int:
    return -(-size // 4) * 4
