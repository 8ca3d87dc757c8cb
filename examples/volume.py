"""Find the three tissues of a noisy, unevenly lit phantom with thick slices, and write out/volume/."""

import numpy as np

import terrazzo as tz

spacing = (2.0, 1.0, 1.0)
z, y, x = np.mgrid[-47:48:2, -63:64, -63:64]
radius = np.sqrt((z / 0.75) ** 2 + y**2 + (x / 0.85) ** 2)
folds = 5 * np.sin(x / 4) * np.sin(y / 4) * np.cos(z / 6)
tissue = np.where((radius < 12) | (radius > 54), 0, np.where(radius + folds < 42, 2, 1))
scan = np.random.default_rng(0).normal(np.array([50, 95, 130])[tissue] * (1 + x / 600), 9)
inside = radius < 60

image = tz.Image(scan, inside, channel_axis=None, spacing=spacing)
for method in ("kmeans", "hierarchy"):
    result = tz.segment(image, method=method, n_classes=3)
    print(f"{method:<10} accuracy {tz.metrics.matched_accuracy(result.classes[inside], tissue[inside]):.3f}")
print(result.class_table()[["class", "volume"]].to_string(index=False))
print(*result.save("out/volume", overwrite=True))
