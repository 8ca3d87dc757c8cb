"""Training-free segmentation of photos, rasters, spectra and volumes."""

import lazy_loader

# Names load on first use, so that `terrazzo --help` imports neither Numba nor GDAL.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
