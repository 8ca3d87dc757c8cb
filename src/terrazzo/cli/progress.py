"""A progress bar on standard error, for work that turns out to be long."""

import contextlib
import threading
import time
from collections.abc import Iterator

from terrazzo.core.progress import listen

_SILENT_SECONDS = 2.0
_TICK_SECONDS = 0.5


@contextlib.contextmanager
def progress_bar(silent_seconds: float = _SILENT_SECONDS) -> Iterator[None]:
    """Show the stage and share that the enclosed work last reported."""
    latest, stage_began = ("starting", 0.0, ""), time.monotonic()
    finished = threading.Event()

    def note(stage: str, share_done: float) -> None:
        nonlocal latest, stage_began
        now = time.monotonic()
        if share_done == 0:
            stage_began = now
        latest = stage, share_done, _time_left(now - stage_began, share_done)

    def show() -> None:
        if finished.wait(silent_seconds):
            return
        from tqdm import tqdm

        layout = "{desc} {percentage:3.0f}% |{bar}| {elapsed}{postfix}"
        with tqdm(desc=latest[0], total=1, bar_format=layout, leave=False) as bar:
            while not finished.wait(_TICK_SECONDS):
                bar.desc, bar.n, bar.postfix = latest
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


def _time_left(seconds: float, share_done: float) -> str:
    if share_done <= 0:
        return ""
    minutes, rest = divmod(round(seconds * (1 - share_done) / share_done), 60)
    return f"{minutes:02}:{rest:02} left in this stage"
