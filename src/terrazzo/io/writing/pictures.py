"""Pictures as PNG and JPEG files."""

import zlib
from pathlib import Path

from terrazzo.core.arrays import Array
from terrazzo.report.encoding import jpeg_of, png_of


def write_picture(path: Path, picture: Array) -> None:
    """RGB or RGBA bytes, in the format that the suffix names."""
    path.write_bytes(png_of(picture) if path.suffix.lower() == ".png" else jpeg_of(picture))


def write_label_png(path: Path, labels: Array, colours: Array | None) -> None:
    """Bytes with a palette, or else 16 bits of grey. 0 is transparent."""
    import PIL.Image

    picture = PIL.Image.fromarray(labels)
    if colours is not None:
        picture.putpalette(colours.tobytes())
    picture.save(path, "PNG", transparency=0, bits=8, compress_level=1, compress_type=zlib.Z_RLE)
