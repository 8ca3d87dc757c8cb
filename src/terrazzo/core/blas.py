"""Linear algebra on the calling thread alone."""

import contextlib
import functools
import os
import threading
from collections.abc import Iterator
from typing import Any

_lock = threading.Lock()
_restore = contextlib.ExitStack()
_users = 0


@contextlib.contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS from starting threads of its own, until the last thread that asked has left.

    They ignore `workers`, and on a busy machine their waiting makes a small eigenproblem 50 times slower.
    """
    global _users
    with _lock:
        if not _users:
            _restore.enter_context(_controller().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _restore.close()


@functools.cache
def _controller() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)
