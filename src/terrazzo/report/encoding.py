"""Pictures as the bytes of a file, or as a data URL."""

import base64
import struct
import zlib

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.threads import map_spans

_LOSSLESS_BYTES = 1_500_000
_SIGNATURE, _ZLIB_HEADER, _UP_FILTER = b"\x89PNG\r\n\x1a\n", b"\x78\x01", 2


def png_of(pixels: Array, **chunks: bytes) -> bytes:
    """Grey, RGB or RGBA values of 8 or 16 bits, or indices into a `PLTE` among the further `chunks`.

    Pillow and libpng compress on one thread, and took as long over a preview as segmenting did.
    """
    height, width, channels = np.atleast_3d(pixels).shape
    rows = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder(">")).reshape(height, -1).view(np.uint8)
    lines = np.empty((height, 1 + rows.shape[1]), np.uint8)
    lines[:, 0], lines[0, 1:] = _UP_FILTER, rows[0]
    np.subtract(rows[1:], rows[:-1], out=lines[1:, 1:])

    def deflate(start: int, stop: int) -> bytes:
        stream = zlib.compressobj(1, wbits=-15, strategy=zlib.Z_RLE)
        ending = zlib.Z_FINISH if stop == height else zlib.Z_SYNC_FLUSH  # so that the parts join up
        return stream.compress(lines[start:stop].data) + stream.flush(ending)

    parts = map_spans(deflate, height, lines.shape[1] // 4 + 1)
    kind = 3 if "PLTE" in chunks else {1: 0, 3: 2, 4: 6}[channels]
    chunks = {
        "IHDR": struct.pack(">IIBB3x", width, height, 8 * pixels.itemsize, kind),
        **chunks,
        "IDAT": b"".join([_ZLIB_HEADER, *parts, zlib.adler32(lines.data).to_bytes(4)]),
        "IEND": b"",
    }
    return _SIGNATURE + b"".join(_chunk(name.encode(), body) for name, body in chunks.items())


def _chunk(name: bytes, body: bytes) -> bytes:
    return b"".join([len(body).to_bytes(4), name, body, zlib.crc32(body, zlib.crc32(name)).to_bytes(4)])


def jpeg_of(rgb: Array) -> bytes:
    import imagecodecs

    return bytes(imagecodecs.jpeg8_encode(np.ascontiguousarray(rgb), level=92))


def picture_address(rgb: Array) -> str:
    """A data URL: PNG, or JPEG where that would be large."""
    kind, content = "png", png_of(rgb)
    if len(content) > _LOSSLESS_BYTES:
        kind, content = "jpeg", jpeg_of(rgb)
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
