"""Features turn an image into a vector per pixel."""
