"""A progress bar on standard error, for work that turns out to be long."""

import contextlib
import threading
from collections.abc import Iterator

from terrazzo.core.progress import listen

_SILENT_SECONDS = 2.0
_TICK_SECONDS = 0.5


@contextlib.contextmanager
def progress_bar(silent_seconds: float = _SILENT_SECONDS) -> Iterator[None]:
    """Show the stage and share that the enclosed work last reported."""
    latest = ("starting", 0.0)
    finished = threading.Event()

    def note(stage: str, share_done: float) -> None:
        nonlocal latest
        latest = stage, share_done

    def show() -> None:
        if finished.wait(silent_seconds):
            return
        from tqdm import tqdm

        layout = "{desc} {percentage:3.0f}% |{bar}| {elapsed}"
        with tqdm(desc=latest[0], total=1, bar_format=layout, leave=False) as bar:
            while not finished.wait(_TICK_SECONDS):
                bar.desc, bar.n = latest
                bar.refresh()

    # A thread of its own keeps the clock moving through stages that report nothing, such as compiling.
    painter = threading.Thread(target=show, daemon=True)
    painter.start()
    try:
        with listen(note):
            yield
    finally:
        finished.set()
        painter.join()
