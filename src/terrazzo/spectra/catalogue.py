"""Illuminants, cameras and reflectances, by name (from colour-science) or from the user."""

import functools
import os
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from terrazzo.core.errors import InputError
from terrazzo.core.extras import require
from terrazzo.spectra.curves import Curves
from terrazzo.spectra.files import read_curves

CurveSource = str | os.PathLike[str] | Curves

SRGB = "srgb"
_MEASURED_CAMERAS = {"nikon": "Nikon 5100 (NPL)", "sigma": "Sigma SDMerill (NPL)"}
_HIGHEST_REFLECTANCE = 3.0  # fluorescence and gloss exceed 1; per cent exceeds this


def illuminant_from(source: CurveSource) -> Curves:
    if isinstance(source, str) and not Path(source).suffix[1:].isalpha():
        tables = _colour_science().SDS_ILLUMINANTS
        if name := next((name for name in tables if name.casefold() == source.casefold()), None):
            return _curves_of(tables[name], [name])
    curves = _given(source, "illuminant", "a CIE name such as D65, D50, A, E, FL2 or LED-B3")
    if len(curves) != 1:
        raise InputError(f"the illuminant has {len(curves)} curves; give one")
    return curves


def sensitivities_from(source: CurveSource) -> Curves:
    name = source.casefold() if isinstance(source, str) else None
    if name in _MEASURED_CAMERAS:
        return _curves_of(_colour_science().MSDS_CAMERA_SENSITIVITIES[_MEASURED_CAMERAS[name]], "RGB")
    if name == SRGB:
        colour = _colour_science()
        observer = _curves_of(colour.MSDS_CMFS["CIE 1931 2 Degree Standard Observer"], "XYZ")
        matrix = colour.RGB_COLOURSPACES["sRGB"].matrix_XYZ_to_RGB
        return Curves(observer.wavelengths, matrix @ observer.values, "RGB")
    return _given(source, "camera", ", ".join([*_MEASURED_CAMERAS, SRGB]))


def reflectances_from(source: CurveSource | None) -> Curves:
    """By default, the 190 training patches of rawtoaces and the 99 samples of CIE 224."""
    if source is None:
        colour = _colour_science()
        patches = colour.characterisation.read_training_data_rawtoaces_v1()
        samples = colour.quality.cfi2017.load_TCS_CIE2017(patches.shape)
        return Curves(patches.wavelengths, np.hstack([patches.values, samples.values]).T)
    curves = _given(source, "training set", "None")
    if curves.values.max() > _HIGHEST_REFLECTANCE:
        raise InputError(
            f"the training reflectances reach {curves.values.max():g}; give them from 0 to 1, not in per cent"
        )
    return curves


def _given(source: CurveSource, role: str, names: str) -> Curves:
    if isinstance(source, Curves):
        return source
    if isinstance(source, str | os.PathLike) and (Path(source).suffix or Path(source).exists()):
        return read_curves(source)
    raise InputError(f"the {role} {source!r:.60} is not known; use {names}, a CSV or JSON file, or Curves")


def _curves_of(table: Any, names: Any) -> Curves:
    return Curves(table.wavelengths, table.values.T, names)


@functools.cache
def _colour_science() -> Any:
    """Import it without its effects on the process: print options, warning filters, a mock Matplotlib."""
    before = set(sys.modules)
    with np.printoptions(), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        colour = require("colour", "cameras")
    for name in set(sys.modules) - before:
        if type(sys.modules[name]).__module__ == "unittest.mock":
            del sys.modules[name]
    return colour
