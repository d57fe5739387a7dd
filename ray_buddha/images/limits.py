"""How large a photo may be, and the errors for one that cannot be used."""

from ray_buddha.errors import UserError

# A 100-megapixel scan saved as an uncompressed 16-bit TIFF takes 600 MB.
MAX_BYTES = 1_000_000_000
# The largest phone sensors have 200 megapixels.
MAX_PIXELS = 250_000_000


class ImageError(UserError):
    """A photo cannot be read. The message leaves it to the caller to say which one."""


class ImageTooLarge(ImageError):
    """A photo is past `MAX_BYTES` or `MAX_PIXELS`."""


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise ImageTooLarge(
            f"The file is over the limit of {MAX_BYTES // 10**6:,} MB. Save a smaller copy."
        )


def check_pixels(count: int) -> None:
    if count > MAX_PIXELS:
        raise too_many_pixels()


def too_many_pixels() -> ImageTooLarge:
    return ImageTooLarge(
        f"The image is over the limit of {MAX_PIXELS // 10**6} megapixels. Save a smaller copy."
    )
