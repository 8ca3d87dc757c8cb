"""Threads, forks, spawned processes and Ctrl-C."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock
from rule_cases import METHODS, SUBJECTS, assert_equal

import terrazzo as tz
from terrazzo.core import blas, kernel_cache
from terrazzo.core.jit import kernel
from terrazzo.core.partition import Partition
from terrazzo.core.threads import map_threads, use_workers

PHOTO = SUBJECTS["colour"].scene(side=260)[0]
PATIENCE = 120  # seconds, after which a wait counts as a hang
needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


@pytest.fixture
def _cold_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(kernel_cache, "cache_folders", lambda: (tmp_path, tmp_path))


def total(values):
    result = 0.0
    for value in values:
        result += value
    return result


def test_calls_from_many_threads_agree():
    subjects = [SUBJECTS[name] for name in ("colour", "bands", "volume", "range")]
    jobs = [(subject, subject.scene(side=130)[0], method) for subject in subjects for method in METHODS]
    with ThreadPoolExecutor(6) as pool:
        results = pool.map(lambda job: job[0].segment(*job[1:], workers=3), jobs)
        for (subject, image, method), result in zip(jobs, results, strict=True):
            assert_equal(result, subject.segment(image, method))


@pytest.mark.usefixtures("_cold_cache")
def test_threads_that_meet_on_a_cold_cache_compile_once():
    fresh = kernel(total)
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(fresh, [np.ones(3)] * 4)
        assert [fresh(np.ones(3)), *results] == [3] * 5
    assert sum(fresh.stats.cache_misses.values()) == 1


@pytest.mark.parametrize("start", sorted({"fork", "spawn"} & {*multiprocessing.get_all_start_methods()}))
def test_a_child_process_sends_back_the_same_result(start):
    expected = tz.segment(PHOTO, workers=2)  # which starts the pool of threads
    with ProcessPoolExecutor(1, multiprocessing.get_context(start)) as pool:
        jobs = {method: pool.submit(tz.segment, PHOTO, method=method, n_classes=4) for method in METHODS}
        found = pool.submit(tz.segment, PHOTO, workers=2).result(PATIENCE)
        assert len(pool.submit(tz.lines, PHOTO).result(PATIENCE)) == len(tz.lines(PHOTO))
        model = pool.submit(tz.fit, [PHOTO]).result(PATIENCE)
        assert pool.submit(tz.segment, PHOTO, model=model).result(PATIENCE).n_classes == model.n_classes
        for method, job in jobs.items():
            assert_equal(job.result(PATIENCE), tz.segment(PHOTO, method=method, n_classes=4))
    assert_equal(found, expected)
    assert_equal(found.cut(n_regions=3), expected.cut(n_regions=3))


def while_holding(lock):
    def hold(wait):
        with lock:
            wait()

    return hold


HOLDERS = {
    "compiler": while_holding(global_compiler_lock),
    "blas": while_holding(blas._lock),
    "property": lambda wait: Partition(None, 0, wait).region_classes,
}


@needs_fork
@pytest.mark.usefixtures("_cold_cache")
@pytest.mark.parametrize("holder", HOLDERS)
def test_a_fork_while_another_thread_holds_a_lock(holder):
    bands, holds = SUBJECTS["bands"].scene()[0], threading.Event()
    expected = tz.segment(bands).n_classes

    def work():
        assert (tz.segment(bands).n_classes, kernel(total)(np.ones(3))) == (expected, 3)

    threading.Thread(
        target=HOLDERS[holder], args=[lambda: holds.set() or threading.Event().wait(0.3)]
    ).start()
    assert holds.wait(PATIENCE)
    child = multiprocessing.get_context("fork").Process(target=work, daemon=True)
    child.start()
    child.join(PATIENCE)
    assert child.exitcode == 0


def test_a_thread_may_work_on_after_the_main_one_has_ended():
    program = """if True:
        import threading, numpy as np, terrazzo as tz
        image = np.arange(400) // 200 + np.zeros((400, 1))
        def work(segment=tz.segment):
            threading.main_thread().join()
            print(segment(image, method="gt", workers=2).n_regions)
        threading.Thread(target=work).start()"""
    assert subprocess.check_output([sys.executable, "-c", program], timeout=PATIENCE).strip() == b"2"


def test_ctrl_c_stops_a_helper_inside_its_long_item():
    meeting, done = threading.Barrier(2, timeout=PATIENCE), []

    def item(_):
        meeting.wait()
        if threading.current_thread() is threading.main_thread():
            raise KeyboardInterrupt
        map_threads(lambda step: done.append(threading.Event().wait(0.01)), range(2000))

    with use_workers(2), pytest.raises(KeyboardInterrupt):
        map_threads(item, range(2))
    assert len(done) < 2000


@needs_fork
@pytest.mark.usefixtures("_cold_cache")
def test_ctrl_c_abandons_compiling_and_leaves_the_compiler_sound():
    heard, passes = threading.Event(), []

    class Interrupter(event.Listener):
        def on_start(self, _):
            passes.append(1)
            if len(passes) == 3:
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
                heard.wait(PATIENCE)

        def on_end(self, _):
            pass

    fresh = kernel(total)
    with event.install_listener("numba:run_pass", Interrupter()):
        with pytest.raises(KeyboardInterrupt):
            fresh(np.ones(3))
        heard.set()
        with global_compiler_lock:
            assert (len(passes), fresh.signatures) == (3, [])
    assert fresh(np.ones(3)) == 3


def two_arrays(count):
    value = 0.0
    for step in range(count):
        value = np.sin(value + step)
    return np.full(2, value), np.zeros(2)


@needs_fork
def test_ctrl_c_during_a_kernel_that_returns_several_arrays_is_raised_as_itself():
    slow, earlier = kernel(two_arrays), signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    slow(1)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
        with pytest.raises(KeyboardInterrupt):
            slow(20_000_000)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, earlier)
