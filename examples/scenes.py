"""Generated scenes with known truth, which the examples, tests and benchmarks share."""

import numpy as np
from scipy import ndimage


def paper_problem(number, seed=0, size=192):
    """One of the five test cases of Matas and Kittler's section 3: a grey image and its true classes."""
    rng = np.random.default_rng(seed)
    y, x = np.indices((size, size)) / size
    inside = (np.abs(x - 0.5) < 0.44) & (np.abs(y - 0.5) < 0.44)
    truth = np.where(x < 0.47, 1, 2) * inside
    if number in (1, 2, 5):
        truth[np.abs(x - 0.47) < 0.03] = 0
    if number == 3:
        truth[inside & (y > 0.55)] = 3
        truth[np.abs(y - 0.55) < 0.03] = 0
    if number == 5:
        rows, columns = np.indices(truth.shape)
        dots = (rows % 12 < 1 + columns // 12 % 3) & (columns % 12 < 2)
        truth[dots & ndimage.binary_erosion(truth == 1, iterations=3)] = 3
    second, third = (120, 15) if number == 1 else (140, 10), (200, 5) if number == 5 else (120, 10)
    means, deviations = np.array([(0, 0), (100, 10), second, third]).T
    return rng.normal(means[truth], deviations[truth]).round().astype(np.uint8), truth


def stamp(seed=0, size=256, noise=1.0, smoothing=1.3):
    """Rings and bars under noise as strong as their contrast: the image, its filtered form, the truth."""
    y, x = np.indices((size, size)) / size - 0.5
    radius = np.hypot(x, y)
    truth = (np.abs(radius - 0.4) < 0.04) | (np.abs(radius - 0.26) < 0.03)
    truth |= (np.abs(x) < 0.12) & (np.abs(np.abs(y) - 0.07) < 0.03)
    noisy = truth + np.random.default_rng(seed).normal(0, noise, truth.shape)
    return noisy, ndimage.gaussian_filter(noisy, smoothing), truth.astype(int)


def shaded_balls(seed=0, size=200):
    """Four glossy balls on a plain ground, lit from one side: an 8-bit photo and its true classes."""
    colours = np.array([(90, 110, 130), (220, 50, 40), (50, 190, 60), (50, 70, 220), (220, 190, 40)])
    y, x = np.indices((size, size)) / size
    truth, light, gloss = np.zeros((size, size), int), 0.6 + 0.4 * x, np.zeros((size, size))
    for label, (top, left) in enumerate([(0.27, 0.27), (0.27, 0.73), (0.73, 0.27), (0.73, 0.73)], start=1):
        u, v = (x - left) / 0.2, (y - top) / 0.2
        ball = u * u + v * v < 1
        facing = (0.45 * (u - v) + 0.77 * np.sqrt(np.clip(1 - u * u - v * v, 0, 1))).clip(0, 1)
        truth[ball], light[ball], gloss[ball] = label, 0.06 + 0.9 * facing[ball], 200 * facing[ball] ** 80
    photo = colours[truth] * light[..., None] + gloss[..., None]
    return np.random.default_rng(seed).normal(photo, 3).round().clip(0, 255).astype(np.uint8), truth
