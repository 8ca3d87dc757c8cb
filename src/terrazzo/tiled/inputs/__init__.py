"""Rasters that are read a window at a time."""
