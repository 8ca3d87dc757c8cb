"""Results as files: label rasters, polygons, tables and pictures, written whole or not at all."""
