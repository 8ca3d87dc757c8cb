"""Other libraries' ways to segment. Each takes the data and gives work to time, by name.

A peer works on the values as they are, so a feature costs it nothing.
"""

import functools

import cv2
import faiss
import numpy as np
from skimage.segmentation import felzenszwalb, slic
from sklearn.cluster import SpectralClustering

from benchmarks.motion import affine_and_otsu


def regions(data, is_volume=False):
    values = np.ma.getdata(data)
    if is_volume:
        return {"scikit-image slic": lambda: slic(values, 200, 0.1, max_num_iter=3, channel_axis=None)}
    eight_bits = functools.cache(lambda: values * np.float32(255 / np.abs(values).max()))
    if values.ndim == 3 and values.shape[2] > 4:
        return {"scikit-image felzenszwalb": lambda: felzenszwalb(eight_bits(), 500, 0.8, 50)}
    graph = cv2.ximgproc.segmentation.createGraphSegmentation(0.8, 700, 100)
    return {"OpenCV graph": lambda: graph.processImage(eight_bits())}


def points_of(data, is_volume=False):
    """The valid pixels as float32 rows."""
    rows = np.ma.getdata(data).reshape(-1, 1 if is_volume or data.ndim == 2 else data.shape[-1])
    if np.ma.isMA(data):
        rows = rows.compress(~data.mask[..., 0].ravel(), axis=0)
    return rows.astype(np.float32, copy=False)


def kmeans(data, k, is_volume=False):
    def by_faiss():
        points = points_of(data, is_volume)
        model = faiss.Kmeans(points.shape[1], k, min_points_per_centroid=1)
        model.train(points)
        return model.assign(points)

    return {f"faiss, k = {k}, one seeding, raw values": by_faiss}


def spectral(data, k, is_volume=False):
    """scikit-learn cannot take all pixels, so it cuts a sample, and each pixel follows its nearest of 256."""

    def on_a_sample():
        points = points_of(data, is_volume)
        sample = points[np.random.default_rng(0).integers(len(points), size=1024)]
        labels = SpectralClustering(k, affinity="nearest_neighbors", random_state=0).fit_predict(sample)
        return labels[faiss.knn(points, sample[:256], 1)[1]]

    return {f"scikit-learn on a sample, k = {k}, then nearest of 256": on_a_sample}


def mean_shift(data):
    """OpenCV has the filter alone, and for three channels of 8 bits alone."""
    if data.dtype != np.uint8:
        return {}
    picture = np.ma.getdata(data) if data.ndim == 3 else cv2.cvtColor(data, cv2.COLOR_GRAY2RGB)
    return {
        "OpenCV mean-shift filter, no regions": lambda: cv2.pyrMeanShiftFiltering(picture, 7, 15, maxLevel=0)
    }


def planes(depth, camera):
    fx, fy, cx, cy = camera
    matrix = np.float32([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
    settings = {"block_size": 20, "min_size": 200, "threshold": 0.01}
    return {"OpenCV findPlanes": lambda: cv2.findPlanes(cv2.depthTo3d(depth, matrix), None, **settings)}


def motions(flow):
    return {"one affine fit and Otsu, no regions": lambda: affine_and_otsu(flow)}
