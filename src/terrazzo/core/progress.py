"""Progress of long work, for whoever listens."""

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar

Listener = Callable[[str, float], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextlib.contextmanager
def listen(listener: Listener) -> Iterator[None]:
    """Call `listener(stage, share_done)` as the enclosed work advances."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def report(stage: str, share_done: float = 0.0) -> None:
    """Announce the stage now running, and how much of it is done, from 0 to 1."""
    listener = _listener.get()
    if listener is not None:
        listener(stage, share_done)
