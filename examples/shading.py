"""Separate three paints under uneven light, where plain RGB follows the light instead."""

import numpy as np

import terrazzo as tz

wavelengths = np.arange(400, 701, 10)
paints = 0.3 + 0.3 * np.exp(-(((wavelengths - [[450], [540], [650]]) / 50) ** 2))
truth = np.repeat([[0, 1, 2]], 60, axis=1).repeat(120, axis=0)
light = np.linspace(0.15, 1, 120)[:, None, None]
photo = tz.render(paints[truth] * light, wavelengths=wavelengths)

for features in ("RGB", "lab", "rgb", "nesp"):
    result = tz.segment(photo, method="kmeans", features=tz.Quantised(features), n_classes=3)
    print(f"{features:<5} SIM {tz.metrics.weighted_jaccard(result.classes, truth):.3f}")
result.write("shading.png", "preview", overwrite=True)

estimated = tz.estimate(photo).data[-1, ::60]
print(
    "RMSE of each paint's estimated reflectance:", np.sqrt(((estimated - paints) ** 2).mean(axis=1)).round(3)
)
