"""Labels as NIfTI, which a viewer lays over the scan that they came from."""

from pathlib import Path

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.extras import require
from terrazzo.core.image import Image, Orientation

_LONGEST_NIFTI1_AXIS = 32_767


def write_nifti(path: Path, labels: Array, image: Image) -> None:
    """The axes keep the image's order. Both of the scan's matrices are kept, since viewers differ."""
    nibabel = require("nibabel", "formats")
    place = image.orientation or _by_spacing(image)
    kind = nibabel.Nifti1Image if max(labels.shape) <= _LONGEST_NIFTI1_AXIS else nibabel.Nifti2Image
    volume = kind(np.atleast_3d(labels), None)
    volume.set_qform(place.qform, place.qform_code)
    volume.set_sform(place.sform, place.sform_code)
    volume.header.set_xyzt_units(place.unit)
    volume.header.set_intent("label")
    volume.to_filename(path)


def _by_spacing(image: Image) -> Orientation:
    """Columns along x, rows along y and slices along z, from the origin."""
    n_axes = len(image.shape)
    affine = np.eye(4)
    affine[:n_axes, :n_axes] = np.diag(image.spacing or [1] * n_axes)[::-1]
    return Orientation(affine, affine, unit="unknown")
