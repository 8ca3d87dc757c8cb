"""Where the blocks' results wait between passes."""

import tempfile
import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from terrazzo.core.errors import WriteError


class Spool:
    """A temporary file without a name, which the system removes however the process ends."""

    def __init__(self) -> None:
        self._file, self._lock = tempfile.TemporaryFile(), threading.Lock()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def keep(self, content: bytes) -> Callable[[], bytes]:
        return _Spooled(self, self.append(content), len(content))

    def append(self, content: bytes) -> int:
        """Give where the content starts."""
        try:
            with self._lock:
                start = self._file.seek(0, 2)
                self._file.write(content)
                self._file.flush()
        except OSError as error:
            raise WriteError(
                f"cannot keep results in {tempfile.gettempdir()}: {error.strerror}; set TMPDIR elsewhere"
            ) from error
        return start

    def read(self, start: int, length: int) -> bytes:
        with self._lock:
            self._file.seek(start)
            return self._file.read(length)


@dataclass(frozen=True, eq=False)
class _Spooled:
    spool: Spool
    start: int
    length: int

    def __call__(self) -> bytes:
        return self.spool.read(self.start, self.length)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process cannot read the spool, so it is sent the bytes."""
        return partial, (bytes, self())
