"""What kind of scene an image shows, which sets the default scale."""

from dataclasses import replace

from terrazzo.core.field import Field
from terrazzo.core.image import Image

_PHOTO_SUFFIXES = (".jpg", ".jpeg", ".webp")  # a grey image in one of these is a photo too


def in_setting(field: Field, image: Image) -> Field:
    """The field, told whether its image is a photo or a map, and its pixels' size."""
    flat = len(image.shape) == 2
    is_map = flat and (image.georeference is not None or image.n_channels > 3)
    is_photo = image.is_colour or any(file.suffix.lower() in _PHOTO_SUFFIXES for file in image.files)
    return replace(field, is_view=flat and is_photo and not is_map, is_map=is_map, spacing=image.spacing)
