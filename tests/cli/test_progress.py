import io
import sys
import threading

from terrazzo.cli.progress import progress_bar
from terrazzo.core.progress import report


def test_short_work_is_silent(capsys):
    with progress_bar(silent_seconds=1000):
        report("merging", 0.5)
    assert capsys.readouterr() == ("", "")


def test_long_work_shows_its_stage_and_share(monkeypatch):
    shown = threading.Event()

    class Screen(io.StringIO):
        def write(self, text):
            if "merging  50%" in text and "left in this stage" in text:
                shown.set()
            return len(text)

    monkeypatch.setattr(sys, "stderr", Screen())
    with progress_bar(silent_seconds=0):
        report("merging", 0.5)
        assert shown.wait(60)
