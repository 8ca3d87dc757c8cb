"""Rasters larger than memory: learn from a global sample, work block by block, and finish on a graph.

`engine` runs a job. It reads through `inputs` and `fields`, has one of `methods` label the blocks of the
`grid` and `stitching` join them, and leaves the rest to `outputs`.
Only `cluster` imports Dask, and only when it is called.
"""
