import numpy as np

from terrazzo.features.depth.planes import best_planes, misfits, moments_of


def test_planes_and_misfits_agree_with_the_singular_values():
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 4, (30, 40)).astype(np.int32)
    x, y = rng.uniform(-5, 5, (2, 30, 40))
    points = np.stack([x, y, labels * x - y + 3 + rng.normal(0, 0.02, x.shape)]).astype(np.float32)
    moments = moments_of(points, labels, 0, 3)
    for label in (1, 2, 3):
        own = points[:, labels == label].T.astype(float)
        _, singular, axes = np.linalg.svd(own - own.mean(axis=0))
        plane = best_planes(moments, is_thin=False)[label]
        np.testing.assert_allclose(abs(plane[:3] @ axes[2]), 1)
        np.testing.assert_allclose(((own @ plane[:3] + plane[3]) ** 2).sum(), singular[2] ** 2, rtol=1e-6)
        np.testing.assert_allclose(misfits(moments)[label], singular[2] ** 2, rtol=1e-3)
