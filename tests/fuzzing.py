"""Damaged copies of every kind of input, each of which must work or be refused quickly and clearly.

`python tests/fuzzing.py ROUNDS [FIRST_SEED] [PATTERN]` runs so many copies of each sample whose name matches,
and prints every fault. The suite runs a few.
"""

import contextlib
import faulthandler
import gzip
import hashlib
import json
import random
import re
import resource
import struct
import sys
import tempfile
import time
import traceback
import warnings
import zipfile
import zlib
from pathlib import Path
from unittest import mock

import h5py
import imagecodecs
import netCDF4
import nibabel
import numpy as np
import PIL.Image
import rasterio
import scipy.io
import tifffile
from results import result_of, run

import terrazzo as tz
from terrazzo.io.pairing import pair_up
from terrazzo.io.reading import tiff_segments
from terrazzo.io.reading.summary import summarise

MOST_MEMORY = 6 << 30  # of address space
MOST_SECONDS, HANG_SECONDS = 3, 120  # of processor time for one copy; of waiting, which includes compiling

WORDS = [
    *("0", "-1", "1", "2", "0.5", "1e-320", "1e30", "1e308", "1e999", "nan", "inf", "-inf", "65536"),
    *("2147483648", "99999999999999999999", "9" * 5000, "1" * 50_000 + "x", "1,5", "²", "٣", "\0", "é"),
    *("", " ", "{", "}", "{{", "=", ",", ";", '"', "'", "#", "<", "[", "null", "none", "\n", "\r", "-"),
    *(" " * 50_000, "\n" * 50_000, "," * 50_000, "[" * 50_000, "a={\n" * 20_000, "1,1\n" * 20_000),
]
VALUES = [
    0,
    -1,
    1,
    2,
    7,
    10**6,
    10**30,
    0.5,
    1e-300,
    1e30,
    1e308,
    np.nan,
    np.inf,
    None,
    True,
    "x",
    [],
    [1],
    {},
]


def damaged_text(content, chance):
    """Words replaced, and lines dropped, repeated or cut."""
    for _ in range(chance.choice([1, 1, 2, 4])):
        lines = content.splitlines(keepends=True) or [b""]
        line = chance.randrange(len(lines))
        words = list(re.finditer(rb"[\w.]+|\W", content))
        numbers = [word for word in words if word[0][:1].isdigit()]
        if chance.random() < 0.75 and words:
            word = chance.choice(numbers if numbers and chance.random() < 0.7 else words)
            content = content[: word.start()] + chance.choice(WORDS).encode() + content[word.end() :]
        else:
            lines[line] = chance.choice([b"", lines[line] * 2, lines[line][:-3], chance.choice(lines)])
            content = b"".join(lines)
    return content


def damaged_bytes(content, chance):
    """Cut short, or with bytes changed. Small numbers near either end are mostly sizes, and become huge."""
    if chance.random() < 0.2:
        return content[: chance.choice([chance.randrange(len(content)), -chance.randint(1, 12)])]
    changed = bytearray(content)
    sizes = [at for at, byte in enumerate(content) if byte in (*CUBE.shape, 3)]
    for _ in range(chance.choice([1, 1, 2, 6])):
        anywhere = chance.randrange(len(content))
        at = chance.choice([anywhere, anywhere % 400, chance.choice(sizes or [0]) + chance.randint(-3, 3)])
        new = chance.choice(
            [b"\xff\xff\xff\x7f", b"\x7f\xff\xff\xff", b"\xff" * 8, bytes(4), b"\x7f", b"\xc0\x7f"]
        )
        new = new if chance.random() < 0.6 else chance.randbytes(1)
        changed[max(at, 0) : max(at, 0) + len(new)] = new
    if changed.startswith(b"\x89PNG"):  # with a wrong checksum, the header would never be believed
        changed[29:33] = struct.pack(">I", zlib.crc32(changed[12:29]))
    return bytes(changed)


def damaged_json(content, chance):
    """A value replaced, dropped or taken from elsewhere. A model keeps a right digest, as after an edit."""
    document = json.loads(content)
    places = [(document, key) for key in document]
    for parent, key in places:
        if isinstance(node := parent[key], dict | list):
            places += [(node, inner) for inner in (node if isinstance(node, dict) else range(len(node))[:2])]
    parent, key = chance.choice(places)
    other, other_key = chance.choice(places)
    node, how = parent[key], chance.random()
    if isinstance(node, dict) and "values" in node and how < 0.8:
        array = np.reshape(node["values"], node["shape"])
        array = chance.choice(
            [array.T, array[1:], array[..., 1:], array[:0], array + 9, -array, array * 1e25]
        )
        node |= {"shape": array.shape, "values": array.ravel().tolist()}
    elif how < 0.1:
        del parent[key]
    else:
        parent[key] = json.loads(json.dumps(other[other_key])) if how < 0.3 else chance.choice(VALUES)
    if "sha256" in document and "model" in document:
        document["sha256"] = hashlib.sha256(
            json.dumps(document["model"], sort_keys=True).encode()
        ).hexdigest()
    return json.dumps(document).encode()


def inside_gzip(content, chance):
    return gzip.compress(damaged_bytes(gzip.decompress(content), chance))


CUBE = np.random.default_rng(0).integers(1, 250, (18, 22, 5), np.uint16)
CUBE[:, 11:] += np.array([900, 300, 700, 100, 500], np.uint16)
PHOTO = (CUBE[..., :3] // 5).astype(np.uint8)
PLACE = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 5e5, 0, -10, 4e6)}
ENVI = """ENVI
samples = 22\nlines = 18\nbands = 5\nheader offset = 0\ndata type = 12\ninterleave = bip\nbyte order = 0
file compression = {compression}\ndata ignore value = 7\nreflectance scale factor = 1000
bbl = {{1, 1, 0, 1, 1}}\nband names = {{a, b, c, d, e}}\ndata offset values = {{0, 0, 0, 1, 2}}
wavelength units = nm\nwavelength = {{400, 450,\n 500, 550, 600}}
map info = {{UTM, 1, 1, 500000, 4000000, 10, 10, 33, North, WGS-84, rotation=10}}
"""


def use_image(path):
    """Read, describe and save, since a strange description may fail only in a later step."""
    image = tz.read(path)
    summarise(path)
    if image.mask.size < 10_000 and image.n_channels < 100 and image.mask.any():
        description = {key: vars(image)[key] for key in ("band_names", "wavelengths", "spacing")}
        places = {"georeference": image.georeference, "orientation": image.orientation}
        result = result_of(image.mask, image.data, **description, **places)
        result.save(Path(path).parent / "out", overwrite=True)
    return image.data


def write_pictures():
    exif, adobe = PIL.Image.Exif(), imagecodecs.cms_profile("adobergb")
    exif[274] = 6
    for name in ("png", "jpg", "webp", "avif", "gif", "bmp", "ppm", "tif"):
        PIL.Image.fromarray(PHOTO).save(f"photo.{name}", exif=exif, icc_profile=adobe)
    Path("deep.png").write_bytes(imagecodecs.png_encode(CUBE[..., :4].copy()))
    planes = np.moveaxis(CUBE, -1, 0)
    sizes = {f"PhysicalSize{axis}": 2 for axis in "XYZ"}
    tifffile.imwrite("stack.ome.tif", planes, compression="zlib", metadata={"axes": "ZYX", **sizes})
    tifffile.imwrite("imagej.tif", planes, imagej=True, metadata={"axes": "ZYX", "spacing": 2})
    for name, driver in (("map.tif", "GTiff"), ("map.jp2", "JP2OpenJPEG"), ("grid.asc", "AAIGrid")):
        count = 1 if driver == "AAIGrid" else 5
        with rasterio.open(name, "w", driver, 22, 18, count, dtype="uint16", nodata=7, **PLACE) as dataset:
            dataset.write(planes[:count])
    for name in ("world.png", "notes.png"):
        PIL.Image.fromarray(PHOTO).save(name)
    Path("world.pgw").write_text("10.0\n0.0\n0.0\n-10.0\n500005.0\n3999995.0\n")
    Path("notes.png.aux.xml").write_text(
        "<PAMDataset><SRS>EPSG:32633</SRS><GeoTransform>5e5, 10, 0, 4e6, 0, -10</GeoTransform>"
        '<PAMRasterBand band="1"><NoDataValue>7</NoDataValue><Scale>2</Scale></PAMRasterBand></PAMDataset>'
    )
    Path("virtual.vrt").write_text(
        '<VRTDataset rasterXSize="22" rasterYSize="18">\n<VRTRasterBand dataType="Byte" band="1">\n'
        '<SimpleSource><SourceFilename relativeToVRT="1">world.png</SourceFilename>\n'
        "<SourceBand>2</SourceBand></SimpleSource>\n</VRTRasterBand></VRTDataset>"
    )


def write_arrays():
    centres = np.linspace(400.0, 600, 5)
    for name, content in (("raw", CUBE.tobytes()), ("packed", gzip.compress(CUBE.tobytes()))):
        Path(f"{name}.hdr").write_text(ENVI.format(compression=int(name == "packed")))
        Path(f"{name}.dat").write_bytes(content)
    Path("motion.flo").write_bytes(
        struct.pack("<4sii", b"PIEH", 22, 18) + CUBE[..., :2].astype("f4").tobytes()
    )
    np.save("cube.npy", CUBE)
    np.savez("cube.npz", cube=CUBE, wavelengths=centres, spacing=[2.0, 3.0])
    scipy.io.savemat("cube.mat", {"cube": CUBE, "wavelengths": centres})
    with h5py.File("cube.h5", "w") as file:
        file.create_dataset("cube", data=CUBE, compression="gzip").attrs["scale_factor"] = 0.5
    for name, version in (("classic.nc", "NETCDF3_CLASSIC"), ("modern.nc", "NETCDF4")):
        with netCDF4.Dataset(name, "w", format=version) as dataset:
            for axis, length in zip(("lat", "lon", "band"), CUBE.shape, strict=True):
                dataset.createDimension(axis, length)
                dataset.createVariable(axis, "f4", (axis,))[:] = np.arange(length)
            dataset.createVariable("cube", "i2", ("lat", "lon", "band"), fill_value=7)[:] = CUBE
    for name in ("scan.nii", "scan.nii.gz"):
        nibabel.save(nibabel.Nifti1Image(CUBE, np.diag([1, 2, 3, 1])), name)


def file_samples():
    """(the file to damage, how, and what then uses it)."""
    write_pictures()
    write_arrays()
    named = {"world.pgw": "world.png", "notes.png.aux.xml": "notes.png", "packed.dat": "packed.hdr"}
    for path in sorted(Path().iterdir()):
        if path.name not in (
            "world.png",
            "notes.png",
            "raw.dat",
            "grid.prj",
            "map.jp2.aux.xml",
            "grid.asc.aux.xml",
        ):
            is_text = path.suffix in (".hdr", ".pgw", ".xml", ".vrt", ".asc")
            damage = damaged_text if is_text else inside_gzip if path.suffix == ".gz" else damaged_bytes
            yield path.name, damage, lambda path=path: use_image(named.get(path.name, path.name))
    Path("member.txt").write_text("{'descr': '<u2', 'fortran_order': False, 'shape': (18, 22, 5), }\n")

    def use_member():
        header = Path("member.txt").read_bytes()[:60_000]
        with zipfile.ZipFile("member.npz", "w") as archive:
            archive.writestr(
                "a.npy", b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + CUBE.tobytes()
            )
        use_image("member.npz")

    yield "member.txt", damaged_text, use_member

    def use_window(name):
        with mock.patch.object(tiff_segments, "_LEAST_BYTES", 0):
            return tz.read(name, crop=(3, 2, 17, 15)).data

    for name, values, layout in (
        ("window-tiles.tif", np.tile(PHOTO, (2, 2, 1)), {"tile": (16, 16), "compression": "zlib"}),
        ("window-jpeg.tif", np.tile(PHOTO, (2, 2, 1)), {"tile": (16, 16), "compression": "jpeg"}),
        (
            "window-strips.tif",
            CUBE.T[:2].transpose(0, 2, 1),
            {"rowsperstrip": 3, "compression": "lzw", "ome": True},
        ),
    ):
        tifffile.imwrite(name, values, **layout)
        yield name, damaged_bytes, lambda name=name: use_window(name)


def table_samples():
    rows = [
        (nm, *np.round(np.exp(-(((nm - np.array([600, 530, 460])) / 60) ** 2)), 3))
        for nm in range(400, 701, 30)
    ]
    rows = [[float(cell) for cell in row] for row in rows]
    Path("down.csv").write_text("nm,r,g,b\n" + "".join(",".join(map(str, row)) + "\n" for row in rows))
    Path("across.csv").write_text("".join(";".join(map(str, row)) + "\n" for row in zip(*rows, strict=True)))
    data = {"index": {"main": ["R", "G", "B"]}, "data": {"main": {row[0]: row[1:] for row in rows}}}
    for name in ("camera.json", "camera-text.json"):
        Path(name).write_text(json.dumps({"spectral_data": data}))

    def use(name):
        curves = tz.read_curves(name)
        assert np.isfinite(tz.Camera(curves, LAMP).matrix(GRID)).all()
        assert np.isfinite(curves.at(GRID)).all()

    for name in ("down.csv", "across.csv", "camera-text.json", "camera.json"):
        yield name, damaged_json if name == "camera.json" else damaged_text, lambda name=name: use(name)

    def use_record():
        pair_up(Path("result"), [Path("truth.png")], "regions")
        result_of().write("result/other.npy", overwrite=True)
        result_of().save("result", overwrite=True)

    result_of(files=[Path("a.png")]).save("result")
    yield "result/run.json", damaged_json, use_record


GRID = np.arange(400, 701, 10)
LAMP = tz.Curves(np.arange(300, 901, 10), np.ones(61))


def option_samples():
    Path("options.hdr").write_text(ENVI.format(compression=0))
    Path("options.dat").write_bytes(CUBE.tobytes())
    Path("options.csv").write_text("".join(f"{nm},1\n" for nm in range(400, 601, 50)))
    camera = (
        "simulate",
        "-o",
        "seen.npz",
        "--overwrite",
        "--camera",
        "options.csv",
        "--illuminant",
        "options.csv",
    )
    for option, text, command in (
        ("bands", "1-2,d,450-550nm,0.6um", ("info",)),
        ("crop", "1,2,10,12", ("info",)),
        ("frame", "1", ("info",)),
        ("channel-axis", "2", ("info",)),
        ("wavelengths", "400:600:50", (*camera, "--bands", "1,2,3,4,5")),
    ):

        def use(option=option, command=command):
            ran = run(*command, "options.hdr", f"--{option}={Path(option).read_text(errors='replace')}")
            assert ran.exit_code or not re.search("Warning|Traceback", ran.output), ran.output

        Path(option).write_text(text)
        yield option, damaged_text, use


def model_samples():
    for features, method, data in (
        ("colour", "hierarchy", PHOTO),
        ("bands", "kmeans", CUBE),
        ("auto", "hierarchy", CUBE[..., 0]),
        ("raw", "fsd", CUBE[..., :2]),
        ("nsp", "gt", CUBE),
        ("hsv", "spectral", PHOTO),
        ("chromaticity", "meanshift", PHOTO),
        ("nesp", "kmeans", PHOTO),
        ("range", "gt", CUBE[..., 0]),
        ("slopes", "fsd", CUBE[..., 0]),
        ("translation", "fsd", CUBE[..., :2] / 100),
        ("flow", "gt", CUBE[..., :2] / 100),
        (tz.Quantised(feature="grey"), "kmeans", CUBE[..., 0]),
    ):
        name = f"model-{getattr(features, 'feature', features)}.json"

        def use(name=name, data=data):
            result = tz.segment(data, model=tz.load_model(name))
            result.save("out", overwrite=True)

        if re.search(PATTERN, name):
            tz.fit(data, features=features, method=method, n_classes=2).save(name)
            yield name, damaged_json, use


PATTERN = ""


def fault_of(use, intact=None):
    """What went wrong, if anything did. `intact` are the values that a file cut short may still give."""
    start = time.process_time()
    faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
    try:
        with warnings.catch_warnings(action="error"):
            values = use()
        if intact is not None and not np.array_equal(values, intact):
            return "a file that was cut short gave other values"
    except tz.TerrazzoError as error:
        if "\n" in str(error) or len(str(error)) > 1000:
            return f"not one short line: {str(error)[:100]!r}"
    except Exception as error:
        place = [
            frame for frame in traceback.extract_tb(error.__traceback__) if "terrazzo/" in frame.filename
        ]
        return f"{error!r:.120} in {place and place[-1].name}"
    return "slow" if time.process_time() - start > MOST_SECONDS else None


def fuzz(name, damage, use, seeds):
    """Yield (seed, fault)."""
    path = Path(name)
    content, intact = path.read_bytes(), use()
    for seed in seeds:
        path.write_bytes(copy := damage(content, random.Random(f"{name} {seed}")))
        is_cut = damage is damaged_bytes and content.startswith(copy)
        if (fault := fault_of(use, intact if is_cut else None)) == "slow":
            path.write_bytes(copy)  # using it may have replaced it
            fault = fault_of(use)  # the first time, it may have compiled
        if fault:
            yield seed, fault
    path.write_bytes(content)


def main(rounds, first_seed=0, pattern=""):
    global PATTERN
    PATTERN = pattern
    resource.setrlimit(resource.RLIMIT_AS, (MOST_MEMORY, MOST_MEMORY))
    faulthandler.enable()
    n_faults = 0
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for samples in (file_samples, table_samples, option_samples, model_samples):
            for name, damage, use in samples():
                if re.search(pattern, name):
                    for seed, fault in fuzz(
                        name, damage, use, range(int(first_seed), int(first_seed) + int(rounds))
                    ):
                        print(f"{name}, seed {seed}: {fault}", flush=True)
                        n_faults += 1
    return n_faults > 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
