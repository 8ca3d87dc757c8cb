"""The images of a folder."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from terrazzo.core.errors import ReadError
from terrazzo.io.reading.sidecars import SELF_DESCRIBING, data_files_of, envi_header_of

# Formats that cannot be read are listed too, so that a batch names those files and does not pass over them.
_OTHERS = r"\.(nii\.gz|img|bi[lp]|bsq|hei[cf]|czi|nd2|lif|dcm)"
_IMAGE_NAME = re.compile(rf".*({SELF_DESCRIBING.pattern}|{_OTHERS})", re.IGNORECASE)


def images_in(folder: str | os.PathLike[str]) -> list[Path]:
    """The images directly in a folder, once each, with `2.png` before `10.png`.

    A header stands for its data file. A folder without images is an error.
    """
    try:
        files = [file for file in Path(folder).iterdir() if not file.name.startswith(".") and file.is_file()]
        headers = {file: data_files_of(file) for file in files if file.suffix.lower() == ".hdr"}
    except OSError as error:
        raise ReadError(f"cannot list {folder} ({error.strerror}); name a readable folder") from error
    images = {file for file in files if _IMAGE_NAME.fullmatch(file.name)}
    stems = {name for image in images for name in (image.stem, image.name)}
    for header, data in headers.items():
        if len(data) > 1 or (data and not envi_header_of(header)):  # GDAL wants the data file of ESRI's
            images.update(data)
        elif data or header.stem not in stems:  # a header that lost its data is listed, and so reported
            images = images.difference(data) | {header}
    if not images:
        raise ReadError(f"{folder} holds no images; name a folder that does, or a file")
    return sorted(images, key=_natural_order)


def expand_folders(paths: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """The paths, with each folder replaced by its images."""
    return [file for path in map(Path, paths) for file in (images_in(path) if path.is_dir() else [path])]


def _natural_order(path: Path) -> tuple[list[int | str], str]:
    parts = re.split(r"([0-9]+)", path.name.lower())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name
