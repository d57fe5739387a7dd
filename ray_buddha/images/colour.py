"""From any colour mode, depth and profile to the 8-bit sRGB that a viewer shows."""

from functools import lru_cache
from io import BytesIO

import numpy as np
from PIL import Image, ImageCms

PAPER = (255, 255, 255)


def to_eight_bits(image: Image.Image) -> Image.Image:
    """The image in one of the modes that can be averaged: L, LA, RGB, RGBA, CMYK or LAB."""
    if image.mode.startswith(("I", "F")):
        return _scale_deep_grey(image)
    if image.mode in ("1", "L", "LA"):
        mode = "LA" if image.has_transparency_data else "L"
    elif image.mode in ("CMYK", "LAB"):
        mode = image.mode
    else:
        mode = "RGBA" if image.has_transparency_data else "RGB"
    return image if image.mode == mode else image.convert(mode)


def to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """Apply the embedded profile to an 8-bit image, and lay what is transparent on white."""
    alpha = None
    if image.mode in ("LA", "RGBA"):
        alpha, image = image.getchannel("A"), image.convert(image.mode[:-1])
    if profile and (transform := _transform(profile, image.mode)):
        image = transform.apply(image)
    elif image.mode != "RGB":
        image = image.convert("RGB")
    if alpha is None:
        return image
    return Image.composite(image, Image.new("RGB", image.size, PAPER), alpha)


def _scale_deep_grey(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips all but the darkest 256 levels to white."""
    levels = np.nan_to_num(np.array(image, np.float32), copy=False, posinf=0, neginf=0)
    # Scanners put 8 or 12 bits in 16 without saying so, and floats run to 1 or to 255.
    brightest = float(levels.max())
    whites = (1, 255, 65535) if image.mode == "F" else (255, 4095, 65535)
    white = next((white for white in whites if brightest <= white), brightest)
    # In place, because a large scan's levels take hundreds of megabytes.
    levels *= 255 / white
    return Image.fromarray(levels.clip(0, out=levels).round(out=levels).astype(np.uint8))


@lru_cache(maxsize=32)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None where there is nothing to do. Like viewers, this ignores a profile that is broken."""
    try:
        source = ImageCms.ImageCmsProfile(BytesIO(profile))
        if mode == "RGB" and ImageCms.getProfileDescription(source).startswith("sRGB IEC"):
            return None
        # LittleCMS's cache of the last pixel is the one part of a transform that threads share.
        return ImageCms.buildTransform(
            source, ImageCms.createProfile("sRGB"), mode, "RGB", flags=ImageCms.Flags.NOCACHE
        )
    except (OSError, ImageCms.PyCMSError):
        return None
