"""A small room with known planes, as a depth camera sees it."""

import numpy as np

CAMERA = (260.0, 255.0, 158.0, 121.5)
ROWS, COLUMNS = np.mgrid[:240, :320]
RAYS = np.dstack([(COLUMNS - CAMERA[2]) / CAMERA[0], (ROWS - CAMERA[3]) / CAMERA[1], np.ones(ROWS.shape)])
# Back wall, floor, side wall, a board that hangs in front of the back wall, and a tilted one.
NORMALS = np.array([[0, 0, 1], [0, 1, 0], [-0.96, 0, 0.28], [0, 0, 1], [0.6, 0, 0.8]])
DISTANCES = np.array([4.0, 1.0, 2.4, 3.8, 1.9])


def room(noise=0.0, seed=0):
    """Depth in metres, with noise of `noise` times its square, and each pixel's plane from 1."""
    facing = RAYS @ NORMALS.T
    depths = np.where(facing > 0, DISTANCES / np.maximum(facing, 1e-9), np.inf)
    depths[(abs(ROWS - 60) > 30) | (abs(COLUMNS - 130) > 41), 3] = np.inf
    depths[(abs(ROWS - 151) > 45) | (abs(COLUMNS - 241) > 33), 4] = np.inf
    depth = depths.min(axis=2)
    return depth + np.random.default_rng(seed).normal(0, noise * depth**2), depths.argmin(axis=2) + 1


def accuracy(labels, truth):
    """The share of labelled pixels whose label is the commonest of their true area, and of no other."""
    table = np.zeros((labels.max() + 1, truth.max() + 1))
    np.add.at(table, (labels, truth), 1)
    table = table[1:]
    is_best = (table == table.max(axis=0)) & (table == table.max(axis=1, keepdims=True))
    return table[is_best].sum() / table.sum()
