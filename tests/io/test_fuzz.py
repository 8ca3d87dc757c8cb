"""A few seeded rounds of `fuzzing`, in a process of its own, whose memory is capped and which may crash."""

import subprocess
import sys

import fuzzing


def test_damaged_inputs_work_or_are_refused_clearly():
    pattern, rounds = "^(?!model)|model-(colour|bands|raw)", 8
    ran = subprocess.run([sys.executable, fuzzing.__file__, str(rounds), "0", pattern], capture_output=True)
    assert (ran.returncode, ran.stdout.decode()) == (0, ""), ran.stderr.decode()[-2000:]
