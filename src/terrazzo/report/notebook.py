"""A picture and a caption, as a notebook shows them."""

import base64
import html
import io

from terrazzo.core.arrays import Array

SMALLEST, LARGEST = 480, 800  # pixels along the longer side
_LOSSLESS_BYTES = 1_500_000


def picture_address(rgb: Array) -> str:
    """A data URL: PNG, or JPEG where that would be large."""
    import PIL.Image

    picture, stream, kind = PIL.Image.fromarray(rgb), io.BytesIO(), "png"
    picture.save(stream, kind, compress_level=3)
    if stream.tell() > _LOSSLESS_BYTES:
        stream, kind = io.BytesIO(), "jpeg"
        picture.save(stream, kind, quality=90)
    return f"data:image/{kind};base64,{base64.b64encode(stream.getvalue()).decode()}"


def figure_html(rgb: Array, caption: str) -> str:
    text = html.escape(caption)
    return (
        f'<figure style="margin:0"><img src="{picture_address(rgb)}" alt="{text}" '
        f'style="max-width:min(100%,{LARGEST}px)"><figcaption>{text}</figcaption></figure>'
    )
