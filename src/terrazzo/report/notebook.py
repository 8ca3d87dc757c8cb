"""A picture and a caption, as a notebook shows them."""

import html

from terrazzo.core.arrays import Array
from terrazzo.report.encoding import picture_address

SMALLEST, LARGEST = 480, 800  # pixels along the longer side


def figure_html(rgb: Array, caption: str) -> str:
    text = html.escape(caption)
    return (
        f'<figure style="margin:0"><img src="{picture_address(rgb)}" alt="{text}" '
        f'style="max-width:min(100%,{LARGEST}px)"><figcaption>{text}</figcaption></figure>'
    )
