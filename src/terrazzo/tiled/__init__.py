"""Rasters larger than memory: learn from a global sample, work block by block, and finish on a graph.

Only `cluster` imports Dask, and only when it is called.
"""
