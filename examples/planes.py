"""Find the planes in a noisy depth map of a box in a room, and write out/planes/."""

import numpy as np

import terrazzo as tz

fx, fy, cx, cy = camera = 525, 525, 319.5, 239.5
rows, columns = np.mgrid[:480, :640]
rays = np.dstack([(columns - cx) / fx, (rows - cy) / fy, np.ones(rows.shape)])
turn, tilt = np.radians([35, 20])
rays = rays @ [[1, 0, 0], [0, np.cos(tilt), -np.sin(tilt)], [0, np.sin(tilt), np.cos(tilt)]]
rays = rays @ [[np.cos(turn), 0, -np.sin(turn)], [0, 1, 0], [np.sin(turn), 0, np.cos(turn)]]


def hits(low, high):
    """The depths at which each ray enters and leaves a box."""
    ends = np.array([low, high])[:, None, None] / rays
    return ends.min(axis=0).max(axis=2), ends.max(axis=0).min(axis=2)


depth = hits([-2, -1.2, -1], [2.8, 1.3, 3.4])[1]
for corners in ([0.9, 0.7, 1.6], [1.6, 1.3, 2.2]), ([0.3, -0.3, 3.25], [1.3, 0.3, 3.4]):
    enters, leaves = hits(*corners)
    depth = np.where((enters > 0) & (enters < leaves), enters, depth)
depth += np.random.default_rng(0).normal(0, 0.0008 * depth**2)
depth[np.hypot(rows - 150, columns - 560) < 30] = 0  # a mirror, where the sensor measures nothing

result = tz.segment(depth, features=tz.Range(camera))
print(result.planes().round(3).to_string(index=False))
print(*result.save("out/planes", overwrite=True))
