"""Files to images. Each format describes a file as a `Raster`; `loading` alone turns one into values."""

from terrazzo.io.reading.folder import images_in
from terrazzo.io.reading.reader import as_image, read

__all__ = ["as_image", "images_in", "read"]
