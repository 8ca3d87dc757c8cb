"""Classes for the hierarchy: which areas, near or far, are the same kind of surface.

There are three ways in.

`alike.classes_of_regions`, without a count, joins regions whose distributions overlap.

`counted.ClassCounter`, with a count, does the following.

1. `surfaces` groups whole areas into classes.
2. `tones` learns ranges of values, under some `lighting`.
3. `choice` picks the answer that describes the image more briefly. If it is areas, single `leaves` may then
   change class.
4. One of the `painters` labels the image, or any window of it, and moves the `outlines` to the pixel.

`recognition` lets a model find the same tones in another image.

They share a `glimpse` (the sampled pixels), `areas` (sets of leaves as points), `gaussians` (what it takes to
describe a set of pixels) and `blends` (which classes only mix two others).
"""
