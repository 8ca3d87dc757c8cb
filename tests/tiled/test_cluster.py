"""Tiles on a cluster of processes."""

import os
import signal

import numpy as np
import pytest

import terrazzo as tz

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.usefixtures("small_blocks")


@pytest.fixture(scope="module")
def cluster():
    local = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as started:
        yield started


def test_a_scheduler_by_address(cluster, fields, geotiff, tmp_path):
    path = geotiff(fields()[0])
    tz.segment_file(path, tmp_path / "out", scheduler=cluster.scheduler_address)
    np.testing.assert_array_equal(tz.read(tmp_path / "out/regions.tif").data, tz.segment(path).regions)
    assert "terrazzo-block" in cluster.scheduler.task_prefixes


@pytest.mark.parametrize("n_bands", [3, 4])
def test_classes_models_and_polygons_on_a_cluster(cluster, fields, assert_same, n_bands):
    cube, _ = fields((200, 260), 9, n_bands)
    for options in ({"n_classes": 3}, {"method": "fsd"}, {"model": tz.fit(cube[::2, ::2])}):
        tiled, whole = (
            tz.segment(cube, scheduler=cluster.scheduler_address, **options),
            tz.segment(cube, **options),
        )
        assert_same(tiled, whole)
    assert [shape.area for shape in tiled.polygons()] == np.bincount(whole.regions.ravel())[1:].tolist()


def test_a_worker_killed_under_the_active_client_changes_no_label(cluster, fields, assert_same, tmp_path):
    cube, _ = fields()
    whole, killed, coordinator = tz.segment(cube), tmp_path / "killed", os.getpid()

    class Fatal:
        """An array that kills the first worker to read its lower part."""

        shape, dtype, ndim = cube.shape, cube.dtype, 3

        def __getitem__(self, key):
            if (key[0].start or 0) >= 200 and os.getpid() != coordinator and not killed.exists():
                killed.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return cube[key]

    import dask.array as da

    with distributed.Client(cluster):
        assert_same(tz.segment(da.from_array(Fatal(), (200, 390, 4), name=False, meta=cube[:0])), whole)
    assert killed.exists()
