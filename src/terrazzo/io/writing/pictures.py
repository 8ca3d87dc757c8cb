"""Pictures as PNG and JPEG files."""

from pathlib import Path

from terrazzo.core.arrays import Array
from terrazzo.report.encoding import jpeg_of, png_of


def write_picture(path: Path, picture: Array) -> None:
    """RGB or RGBA bytes, in the format that the suffix names."""
    path.write_bytes(png_of(picture) if path.suffix.lower() == ".png" else jpeg_of(picture))


def write_label_png(path: Path, labels: Array, colours: Array | None) -> None:
    """Bytes with a palette, or else 16 bits of grey. 0 is transparent."""
    chunks = {"tRNS": bytes(2)} if colours is None else {"PLTE": colours.tobytes(), "tRNS": bytes(1)}
    path.write_bytes(png_of(labels, **chunks))
