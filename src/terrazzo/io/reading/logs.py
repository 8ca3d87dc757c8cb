"""What a decoder logs, kept from the terminal."""

import contextlib
import logging
import threading
from collections.abc import Iterator


@contextlib.contextmanager
def collected_log(library: str) -> Iterator[list[str]]:
    """Gather the warnings that a library logs on this thread, which would otherwise be printed."""
    logger, thread = logging.getLogger(library), threading.get_ident()
    messages: list[str] = []

    def divert(record: logging.LogRecord) -> bool:
        is_ours = record.thread == thread and record.levelno >= logging.WARNING
        if is_ours:
            messages.append(record.getMessage())
        return not is_ours

    logger.addFilter(divert)
    try:
        yield messages
    finally:
        logger.removeFilter(divert)
