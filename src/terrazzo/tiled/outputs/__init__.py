"""Files, tables and polygons, made without holding the raster."""
