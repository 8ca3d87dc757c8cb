import signal

import pytest


@pytest.fixture(autouse=True, scope="session")
def _ctrl_c_is_heard():
    """A shell's background job starts with Ctrl-C ignored, and would pass that on to the processes tested."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
