"""Files of labels, where a palette index is the value and a MATLAB file may hold several truths."""

import contextlib
from pathlib import Path

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.errors import ReadError
from terrazzo.io.reading import read

_BARE_ARRAYS = (".npy", ".npz", ".mat", ".h5", ".hdf5")  # three axes of labels are a volume, not bands


def read_labels(path: Path, variable: str | None = None) -> list[Array]:
    """The labellings in a file, masked where it has no data. In a colour picture, each colour is a label."""
    # Whatever goes wrong here, `read` meets again below, and explains.
    with contextlib.suppress(Exception):
        if variable is None and (labellings := _not_an_image(path)):
            return labellings
    is_bare = path.suffix.lower() in _BARE_ARRAYS
    image = read(path, variable=variable, channel_axis=None if is_bare else "auto", icc=False)
    labels = image.data
    if image.is_colour and labels.dtype.kind == "u" and labels.itemsize <= 2:
        labels = labels @ (1 << 8 * labels.itemsize * np.arange(3))
    elif image.n_channels > 1:
        raise ReadError(f"{path} has {image.n_channels} bands; give a file of labels, which has one")
    return [np.ma.array(labels, mask=~image.mask)]


def read_one_labelling(path: Path) -> Array:
    """The one labelling in a file, with 0 where it has no data."""
    labellings = read_labels(path)
    if len(labellings) > 1:
        raise ReadError(
            f"{path} holds {len(labellings)} labellings, as only a truth may; give a file with one"
        )
    return np.asarray(np.ma.filled(labellings[0], 0))


def _not_an_image(path: Path) -> list[Array]:
    """What `read` would refuse (the Berkeley benchmark's truths) or turn into colours (palette indices)."""
    suffix = path.suffix.lower()
    if suffix == ".mat":
        from scipy.io import loadmat

        from terrazzo.io.reading.matlab import require_sound_tags

        with path.open("rb") as file:
            require_sound_tags(file)
            cells = loadmat(file, variable_names=["groundTruth"])["groundTruth"]
        return [cell["Segmentation"][0, 0] for cell in cells.ravel()]
    if suffix in (".tif", ".tiff"):
        import tifffile

        with tifffile.TiffFile(path) as tiff:
            if tiff.pages.first.photometric == tifffile.PHOTOMETRIC.PALETTE:
                indices, nodata = tiff.asarray(), tiff.pages.first.tags.valueof("GDAL_NODATA", "nan")
                return [np.ma.array(indices, mask=indices == float(nodata))]
    if suffix in (".png", ".gif", ".bmp"):
        import PIL.Image

        with PIL.Image.open(path) as picture:
            if picture.mode == "P":
                return [np.asarray(picture)]
    return []
