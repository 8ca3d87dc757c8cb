"""Large rasters, file to file: time, peak memory, seams, and Orfeo's mean shift.

`python -m benchmarks.tiles 10980` adds rasters of that side.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import rasterio
import tifffile
from PIL import Image

import terrazzo as tz
from benchmarks.material import DATA, yardstick
from terrazzo.tiled import grid

SIDE = 3472  # a tenth of a Sentinel-2 tile's pixels
# A child's peak starts at its parent's size, so a small process stands between.
METER = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / 2**20)"""
ORFEO = "otbcli_LargeScaleMeanShift"


def scene():
    """Four bands of a Sentinel-2 scene, 2201 x 2629."""
    return tz.read(sorted((DATA / "formats/geotiff/sentinel2").glob("*.tiff"))).data


def mirrored(length, size):
    """Indices that run to and fro; their turns miss the lines of the grid."""
    return np.pad(np.arange(min(size, length)), (0, max(length - size, 0)), "symmetric")


def write_geotiff(path, side, strip_of):
    """A tiled, deflated raster of four uint16 bands. `strip_of(rows)` gives (bands, rows, side) values."""
    layout = {"tiled": True, "blockxsize": 512, "blockysize": 512, "compress": "deflate", "zlevel": 1}
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 500_000, 0, -10, 5_000_000)}
    with rasterio.open(path, "w", "GTiff", side, side, 4, dtype="uint16", **layout, **place) as file:
        for top in range(0, side, 512):
            rows = np.arange(top, min(top + 512, side))
            file.write(strip_of(rows), window=((top, top + len(rows)), (0, side)))
    return path


def write_raster(path, side):
    """The scene's busiest part, mirrored out."""
    bands = np.moveaxis(scene()[80:650, 110:1410], -1, 0).astype(np.uint16) * 16
    down, across = (mirrored(side, size) for size in bands.shape[1:])
    return write_geotiff(path, side, lambda rows: bands[:, down[rows]][:, :, across])


def write_fields(path, side, across=30):
    """The same number of noisy fields with wavy sides, however large the raster."""
    random, pitch = np.random.default_rng(0), side / across
    crops = random.integers(500, 4000, (4, across + 2, across + 2), np.uint16)
    waves, columns = 1 + 0.2 * np.sin(np.arange(side) * 5 / pitch), np.arange(side)

    def strip_of(rows):
        plots = (rows[:, None] / pitch + waves).astype(int), (columns / pitch + waves[rows, None]).astype(int)
        return crops[:, *plots] + random.integers(0, 256, (4, len(rows), side), np.uint16)

    return write_geotiff(path, side, strip_of)


def write_slide(path, side):
    """A photograph enlarged, with grain, as a TIFF of JPEG tiles without georeferencing."""
    photo = np.array(Image.open(min((DATA / "bsds").rglob("*.jpg"))).resize((side, side), Image.BILINEAR))
    photo.clip(0, 240, out=photo)
    photo += np.random.default_rng(0).integers(16, size=photo.shape, dtype=np.uint8)
    tifffile.imwrite(path, photo, tile=(512, 512), photometric="rgb", compression="jpeg")
    return path


def write_cube(path, n_bands=208):
    """An ENVI cube whose spectra are mixtures of the scene's bands."""
    rows, columns, _ = (image := scene()).shape
    mixtures = np.random.default_rng(0).dirichlet(np.ones(4), n_bands).astype(np.float32)
    with path.open("wb") as file:
        for row in image:
            (16 * mixtures @ row.T).astype("<u2").tofile(file)
    header = (
        f"ENVI\nlines = {rows}\nsamples = {columns}\nbands = {n_bands}\ndata type = 12\ninterleave = bil\n"
    )
    path.with_suffix(".hdr").write_text(header)
    return path


def measured(*words):
    """The seconds, CPU seconds and peak GiB of a program."""
    start = time.perf_counter()
    usage = subprocess.check_output([sys.executable, "-c", METER, *map(str, words)]).split()
    return time.perf_counter() - start, *map(float, usage)


def costs(seconds, cpu, peak):
    return f"{seconds:6.1f} s {cpu:6.1f} s of CPU {peak:5.2f} GiB"


def segment(title, path, *options):
    folder = path.with_suffix(".out")
    program = (sys.executable, "-c", "from terrazzo.cli import main; main()", "segment")
    seconds, cpu, peak = measured(*program, path, "-o", folder, "--overwrite", "-q", *options)
    regions = json.loads((folder / "run.json").read_text())["n_regions"]
    if title:
        print(
            f"{title:44} {costs(seconds, cpu, peak)} {regions:10,} regions",
            flush=True,
        )
    return seconds


def seam_ratio(regions):
    """The density of boundaries on the grid's lines, against that elsewhere."""
    densities = [(regions[1:] != regions[:-1]).mean(axis=1), (regions[:, 1:] != regions[:, :-1]).mean(axis=0)]
    on_lines = np.concatenate([density[grid.BLOCK - 1 :: grid.BLOCK] for density in densities])
    return on_lines.mean() / np.concatenate(densities).mean()


def with_and_without_grid(image, **options):
    """(result, CPU seconds) in one piece, and then on the grid."""
    usual, results = grid.LARGEST_WHOLE, []
    for grid.LARGEST_WHOLE in (sys.maxsize, usual):
        start = time.process_time()
        result = tz.segment(image, **options)
        results.append((result, time.process_time() - start))
    return results


def against_one_piece(name, image, **options):
    """What the grid changes, against the same method with no grid."""
    tz.segment(image[:300, :300], **options)
    results = with_and_without_grid(image, **options)
    for title, (result, seconds) in zip(("one piece", "on the grid"), results, strict=True):
        print(
            f"{name:12} in memory, {title:12} {seconds:5.2f} s of CPU {result.n_regions:8,} regions, "
            f"boundaries on the grid's lines x {seam_ratio(result.regions):.2f}"
        )


def labelled_rasters(side):
    """(name, image, mask, truth, n_classes): labelled images mirrored out, with at most 16 of their bands."""

    def large(array):
        return array[mirrored(side, array.shape[0])][:, mirrored(side, array.shape[1])]

    for path in sorted((DATA / "grey/nuclei").glob("*_label.png"))[::17]:
        image, truth = (np.array(Image.open(name)) for name in (str(path).replace("_label", ""), path))
        yield "nuclei", large(image), None, large(1 + (truth > 0)), 2
    for path in sorted((DATA / "spectral/labelled").glob("*.npz")):
        scene = dict(np.load(path))
        cube, truth = scene["cube"], scene["labels"]
        bands = cube[..., :: -(-cube.shape[2] // 16)]
        yield (
            path.stem,
            large(bands),
            large(scene.get("valid", truth >= 0)),
            large(truth),
            len(np.unique(truth[truth > 0])),
        )


def classes_against_one_piece(side=2300):
    print(f"n_classes at {side} x {side}: matched accuracy in one piece and on the grid")
    for name, image, mask, truth, k in labelled_rasters(side):
        results = [result for result, _ in with_and_without_grid(image, mask=mask, n_classes=k)]
        whole, blocked = (yardstick("scores").matched_accuracy(result.classes, truth) for result in results)
        print(f"  {name:24}{whole:7.3f}{blocked:7.3f}", flush=True)


def main(largest=None):
    with tempfile.TemporaryDirectory() as name:
        folder, tiles = Path(name), ("--tile-size", 2048)
        tenth = write_raster(folder / "tenth.tif", SIDE)
        segment("", tenth, *tiles)  # compiles
        segment(f"{SIDE} x {SIDE} x 4, in memory", tenth)
        segment("  in tiles, one worker", tenth, *tiles, "--workers", 1)
        ours = segment("  in tiles, two workers", tenth, *tiles, "--workers", 2)
        segment("  in tiles, kmeans, 8 classes", tenth, *tiles, "--method", "kmeans", "--n-classes", 8)
        cube = write_cube(folder / "cube.img")
        segment("ENVI cube of 2.4 GB, --memory 750MB", cube, "--memory", "750MB")
        cube.unlink()
        if shutil.which(ORFEO):
            # Its default range radius of 15 is for 8-bit values, and these are 16 times as large.
            options = ("-ranger", 240, "-mode", "raster", "-mode.raster.out", folder / "orfeo.tif", "uint32")
            seconds, cpu, peak = measured(ORFEO, "-in", tenth, *options)
            print(f"{'Orfeo on the first raster':44} {costs(seconds, cpu, peak)} x {seconds / ours:.1f}")
        for method in ("hierarchy", "meanshift", "fsd"):
            against_one_piece(method, tz.read(tenth).data, method=method)
        against_one_piece("8 classes", tz.read(tenth).data, n_classes=8)
        against_one_piece("photo", tz.read(write_slide(folder / "slide.tif", SIDE)).data)
        classes_against_one_piece()
        small = ("--memory", "1GB", *tiles)  # so that both rasters fill GDAL's cache
        segment(f"fields, {SIDE} x {SIDE}, --memory 1GB", write_fields(folder / "fields.tif", SIDE), *small)
        if largest:
            largest_rasters(folder / "large.tif", largest, small)


def largest_rasters(path, side, small):
    size = f"{side} x {side}"
    segment(f"fields, {size}, --memory 1GB", write_fields(path, side), *small)
    one = segment(f"{size} x 4, one worker", write_raster(path, side), "--workers", 1)
    two = segment("  two workers", path, "--workers", 2)
    ratio = seam_ratio(tz.read(path.with_suffix(".out") / "regions.tif").data)
    print(f"  two workers x {one / two:.2f}; boundaries on the grid's lines x {ratio:.2f}")
    segment("  fsd", path, "--method", "fsd")
    ratio = seam_ratio(tz.read(path.with_suffix(".out") / "regions.tif").data)
    print(f"    boundaries on the grid's lines x {ratio:.2f}")
    segment("  with polygons", path, "--polygons")
    segment(
        "  one band, 3 classes",
        path,
        "--bands",
        4,
        "--n-classes",
        3,
        "--method",
        "hierarchy",
        "--set",
        "kind=plain",
    )
    segment(f"colour, {size}, not georeferenced", write_slide(path, side))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
