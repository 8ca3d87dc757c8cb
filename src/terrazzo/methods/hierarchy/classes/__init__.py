"""Classes for the hierarchy: which areas, near or far, are the same kind of surface.

Without a count, `alike` joins regions whose distributions overlap.

With one, `counted` learns two answers from a `glimpse` of the image:

- `surfaces` are sets of whole areas, from which single `leaves` may then part;
- `tones` are ranges of values, under some `lighting`.

`choice` picks the briefer. It becomes one of the `painters`, which label the image, or any window of it, and
move the `outlines` to the pixel.
"""
