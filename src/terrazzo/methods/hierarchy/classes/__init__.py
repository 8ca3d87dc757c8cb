"""Classes for the hierarchy: which areas, near or far, are the same kind of surface."""
