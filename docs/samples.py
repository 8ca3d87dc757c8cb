"""Write small generated files with the names that the manual's examples use: python docs/samples.py FOLDER"""

import sys
from pathlib import Path

import numpy as np
import PIL.Image
import rasterio
import tifffile
from scipy import ndimage

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "examples"))
from scenes import shaded_balls

WAVELENGTHS = np.arange(400, 1001, 10)


def fields(random, size, count, kinds):
    """A mosaic of so many cells, each of one kind."""
    seeds = np.ones((size, size), bool)
    seeds[tuple(random.integers(size, size=(2, count)))] = False
    nearest = ndimage.distance_transform_edt(seeds, return_distances=False, return_indices=True)
    return random.integers(kinds, size=(size, size))[tuple(nearest)]


def photos(folder, random):
    names = ["photo.jpg", "monday/a.png", "monday/b.png", "tuesday/c.png", "scenes/a.png"]
    for seed, name in enumerate(names):
        picture, truth = shaded_balls(seed, 240 if seed == 0 else 64)
        save(folder / name, picture)
    save(folder / "truths/a.png", truth.astype(np.uint8))
    truth = shaded_balls(0, 240)[1].astype(np.uint8)
    save(folder / "truth.png", truth)
    save(folder / "labels.png", np.roll(truth, 2, axis=1))
    y, x = np.indices((240, 320))
    windows = ((x + y / 8) % 64 < 40) & ((y - x / 10) % 60 < 36)
    street = ndimage.gaussian_filter(np.where(windows, 60.0, 190.0), 0.8)[..., None] * [1, 0.9, 0.8]
    save(folder / "street.jpg", random.normal(street, 2).astype(np.uint8))


def satellite(folder, random):
    covers = np.array(
        [(500, 700, 400, 3800), (1100, 1400, 1700, 2400), (700, 600, 400, 250), (350, 500, 300, 2300)]
    )
    bands = np.moveaxis(random.normal(covers[fields(random, 256, 60, 4)], 40), -1, 0).astype(np.uint16)
    bands[:, :20, :30] = 0
    place = {
        "crs": "EPSG:32633",
        "transform": rasterio.Affine(10, 0, 500_000, 0, -10, 4_100_000),
        "nodata": 0,
    }
    for name, chosen in {"scene": [0, 1, 2, 3], "B02": [0], "B03": [1], "B08": [3]}.items():
        shape = {"width": 256, "height": 256, "count": len(chosen), "dtype": "uint16"}
        with rasterio.open(folder / f"{name}.tif", "w", photometric="minisblack", **shape, **place) as file:
            file.write(bands[chosen])
            file.descriptions = [("blue", "green", "red", "nir")[band] for band in chosen]


def cubes(folder, random):
    peaks = np.array([450, 550, 680, 850])[:, None]
    spectra = 0.08 + 0.6 * np.exp(-(((WAVELENGTHS - peaks) / 90) ** 2))
    reflectance = random.normal(spectra[fields(random, 64, 14, 4)], 0.01)
    lamp = 1500 + 1500 * np.sin((WAVELENGTHS - 380) / 220)
    white, dark = (random.normal(level, 3, (8, 64, len(lamp))) for level in (100 + lamp, 100))
    for name, cube in {
        "cube": reflectance,
        "leaf": 100 + lamp * reflectance,
        "white": white,
        "dark": dark,
    }.items():
        cube.astype("<f4").tofile(folder / f"{name}.img")
        (folder / f"{name}.hdr").write_text(
            f"ENVI\nlines = {len(cube)}\nsamples = 64\nbands = {len(lamp)}\ndata type = 4\ninterleave = bip\n"
            f"byte order = 0\nwavelength units = nm\nwavelength = {{{', '.join(map(str, WAVELENGTHS))}}}\n"
        )
    curves = np.exp(-(((WAVELENGTHS[:31, None] - [600, 540, 460]) / 35) ** 2))
    for name, columns in {
        "my": curves,
        "paints": ndimage.gaussian_filter1d(random.random((31, 60)), 3, 0),
    }.items():
        titles = ",".join(["wavelength", *(f"curve{n}" for n in range(columns.shape[1]))])
        table = np.column_stack([WAVELENGTHS[:31], columns])
        np.savetxt(folder / f"{name}.csv", table, "%.5f", ",", header=titles, comments="")


def microscope(folder, random):
    centres = [
        (12, y + random.integers(-5, 6), x + random.integers(-5, 6))
        for y in (24, 64, 104)
        for x in (24, 64, 104)
    ]
    offsets = np.moveaxis(np.indices((24, 128, 128)), 0, -1)[..., None, :] - np.array(centres)
    nuclei = (np.linalg.norm(offsets * [2, 1, 1], axis=-1) < 13).any(axis=-1)
    volume = random.poisson(100 + 900 * ndimage.gaussian_filter(nuclei * 1.0, 0.7)).astype(np.uint16)
    tifffile.imwrite(folder / "nuclei.tif", volume[12])
    save(folder / "nuclei.png", volume[12])
    np.save(folder / "scan.npy", volume[:, :48, :48])
    tifffile.imwrite(folder / "stack.ome.tif", volume[:, :48, :48], metadata={"axes": "ZYX"})
    tags = {"axes": "ZYX", "spacing": 1.0, "unit": "um"}
    tifffile.imwrite(folder / "stack.tif", volume, imagej=True, resolution=(2, 2), metadata=tags)


def depth(folder, random):
    rows, columns = np.indices((480, 640))
    rays = np.dstack([(columns - 319.5) / 525, (rows - 239.5) / 525, np.ones(rows.shape)])
    walls = np.array([(0.2, 0, 0.3), (-0.25, 0, 0.3), (0, 0.8, 0.25)])  # normal over distance
    metres = random.normal(1 / (rays @ walls.T).max(axis=-1), 0.002)
    save(folder / "depth.png", np.rint(1000 * metres).astype(np.uint16))
    np.savez(folder / "scan.npz", xyz=(rays * metres[..., None])[::3, ::3].astype(np.float32))


def motion(folder, random):
    ground, thing = (
        ndimage.gaussian_filter(random.normal(128, 220, (160, 220)), 1.5).clip(0, 255) for _ in "ab"
    )
    for time in (0, 1):
        frame = np.roll(ground, time, axis=1)
        frame[50 + 4 * time : 110 + 4 * time, 70:140] = thing[:60, :70]
        save(folder / f"000{time + 1}.jpg", frame.astype(np.uint8))
    flow = random.normal([1, 0], 0.02, (160, 220, 2))
    flow[50:110, 70:140] += [-1, 4]
    header = b"PIEH" + np.array([220, 160], "<i4").tobytes()
    (folder / "frame.flo").write_bytes(header + flow.astype("<f4").tobytes())


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.fromarray(pixels).save(path, quality=95)


def write_samples(folder):
    """The folder must be new, so that no file of the user's is replaced."""
    folder.mkdir(parents=True)
    for write in (photos, satellite, cubes, microscope, depth, motion):
        write(folder, np.random.default_rng(0))


if __name__ == "__main__":
    if len(sys.argv) != 2 or Path(sys.argv[1]).exists():
        sys.exit("Name a new folder: python docs/samples.py FOLDER")
    write_samples(Path(sys.argv[1]))
