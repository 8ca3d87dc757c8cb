import numpy as np
from scipy.spatial.distance import cdist

from terrazzo.clustering.nystrom import fit_embedding, landmark_spacing


def test_the_embedding_is_that_of_the_whole_graph():
    random = np.random.default_rng(0)
    points = (random.normal(size=(300, 2)) + np.repeat([[0, 0], [5, 0], [0, 6]], 100, axis=0)).astype(
        np.float32
    )
    affinities = np.exp(-cdist(points, points, "sqeuclidean") / (2 * 1.5**2))
    roots = np.sqrt(affinities.sum(axis=1))
    exact = np.linalg.eigh(affinities / roots / roots[:, None])[1][:, -3:]
    exact /= np.linalg.norm(exact, axis=1, keepdims=True)
    for landmarks in (points[::5], np.repeat(points[::5], 3, axis=0)):
        found = fit_embedding(points.T, np.ascontiguousarray(landmarks), 1.5, 3).embed(points.T)
        np.testing.assert_allclose(found.T @ found, exact @ exact.T, atol=0.03)


def test_repeated_landmarks_do_not_collapse_the_width():
    assert landmark_spacing(np.array([[0.0], [0], [0], [2], [2]])) == 2
