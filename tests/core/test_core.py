import threading

import numpy as np
import pytest

from terrazzo.core.fastlog import log2
from terrazzo.core.heap import heap_item, heap_key, heap_pop, heap_push, new_heap
from terrazzo.core.sample import draw_sample, sample_places
from terrazzo.core.threads import map_threads, use_workers


def test_the_heap_sorts_by_priority_then_item():
    priorities, heap = np.random.default_rng(0).integers(-20, 20, 200), new_heap(200)
    for item, priority in enumerate(priorities):
        heap_push(heap, heap_key(priority, item))
    assert [heap_item(heap_pop(heap)) for _ in range(200)] == np.argsort(priorities, kind="stable").tolist()


def test_the_fast_logarithm_has_three_digits():
    values = np.geomspace(1e-9, 1e9, 2000)
    np.testing.assert_allclose([log2(value) for value in values], np.log2(values), atol=1.1e-3)


@pytest.mark.parametrize("blank", [0, 150])
def test_noise_is_measured_past_edges_ramps_and_blank_areas(blank):
    clean = np.arange(200) // 40 * 90 + np.arange(200) * 0.5 + np.zeros((200, 1))
    noisy = np.random.default_rng(0).normal(clean, 5)
    noisy[:blank] = 0
    valid = np.ones(clean.shape, bool)
    assert draw_sample(noisy[..., None], valid).noise[0] == pytest.approx(5, rel=0.15)
    assert draw_sample(clean[..., None], valid).noise[0] == 0


def test_the_sample_keeps_out_of_step_with_rows():
    columns = sample_places(np.ones((2048, 64), bool), 2048) % 64
    assert np.bincount(columns, minlength=64).min() > 10


def test_threads_keep_order_and_pass_on_errors():
    meeting = threading.Barrier(2, timeout=30)
    with use_workers(2):
        assert sorted(map_threads(lambda _: meeting.wait(), range(2))) == [0, 1]
        assert map_threads(abs, range(-50, 0)) == list(range(50, 0, -1))
        with pytest.raises(ZeroDivisionError):
            map_threads(lambda n: 1 / n, range(-50, 50))
