"""The one way from a file's bytes to pixels."""

import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, TiffImagePlugin, UnidentifiedImageError

from ray_buddha.images.colour import to_eight_bits, to_srgb
from ray_buddha.images.limits import (
    MAX_PIXELS,
    ImageError,
    check_bytes,
    check_pixels,
    too_many_pixels,
)
from ray_buddha.images.pixels import Pixels

# Photos shrink by whole factors, which is fast, to a long side between this and twice this.
WORKING_SIDE = 896
# A page has no pixels of its own, so boxes on one refer to it at this size.
PDF_SIDE = 1600
# A PDF's signature lies within its first bytes.
_PDF_OPENING = 1024

# Pillow reads dozens more, and hands some of them to other programs.
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "GIF", "BMP", "JPEG2000", "AVIF")
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

# Pillow's own limit is below real scans, and can only be set for the whole process.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


@dataclass(frozen=True, slots=True)
class Picture:
    pixels: Pixels  # upright sRGB, [rows, columns, 3], at the working size
    width: int  # of the upright original
    height: int

    @property
    def scale(self) -> tuple[float, float]:
        """Working pixels for each original one, across and down."""
        return self.pixels.shape[1] / self.width, self.pixels.shape[0] / self.height


def decode(data: bytes, page: int | None = None) -> Picture:
    """The picture that a viewer shows: of a multi-page file, `page` (from 1) or else the first."""
    check_bytes(len(data))
    with _as_image_error():
        count = 1 if page is None else count_pages(BytesIO(data))
        if page is not None and not 1 <= page <= count:
            raise ImageError(f"There is no page {page}: the file has {count}, counted from 1.")
        index = (page or 1) - 1
        if _is_pdf(data):
            from ray_buddha.images import pdf

            sheet = pdf.render(data, index, PDF_SIDE)
            return Picture(np.asarray(sheet), *sheet.size)
        image = _open(BytesIO(data))
        if index:
            image.seek(_frames_of_pages(image)[index])
        return _read(image)


def count_pages(file: BinaryIO) -> int:
    """Only TIFFs and PDFs have pages. Other formats' frames are previews, depth maps or motion.

    Of a TIFF, which may take hundreds of megabytes, this reads only the directories.
    """
    with _as_image_error():
        if not _is_pdf(file.read(_PDF_OPENING)):
            return len(_frames_of_pages(_open(file)))
        from ray_buddha.images import pdf

        file.seek(0)
        return pdf.count_pages(file.read())


@contextmanager
def _as_image_error() -> Iterator[None]:
    try:
        yield
    except ImageError:
        raise
    except Image.DecompressionBombError as error:
        raise too_many_pixels() from error
    except UnidentifiedImageError as error:
        raise ImageError(
            "The file is not a readable image. Save it as JPEG, PNG, TIFF, WebP, HEIC, AVIF or PDF."
        ) from error
    except Exception as error:  # Given bad bytes, decoders raise nearly every kind of error.
        reason = str(error).strip().rstrip(".")
        raise ImageError(f"The image is damaged: {reason}. Copy or export it again.") from error


def _is_pdf(data: bytes) -> bool:
    return data[:_PDF_OPENING].lstrip().startswith(b"%PDF-")


def _open(file: BinaryIO) -> Image.Image:
    file.seek(0)
    opening = file.read(40)
    file.seek(0)
    if not opening:
        raise ImageError("The file is empty. Copy or export it again.")
    if opening[4:8] == b"ftyp" and b"avif" not in opening[8:]:
        from pillow_heif import HeifImageFile

        heif: Image.Image = HeifImageFile(file)
        return heif
    return Image.open(file, formats=_FORMATS)


def _frames_of_pages(image: Image.Image) -> list[int]:
    """A TIFF may also hold previews, a pyramid of smaller copies and masks, and marks them so."""
    frames = [0]
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        for frame in range(1, image.n_frames):
            image.seek(frame)
            if not image.tag_v2.get(ExifTags.Base.NewSubfileType, 0) & 0b101:
                frames.append(frame)
    return frames


def _read(image: Image.Image) -> Picture:
    width, height = image.size
    check_pixels(width * height)
    # A JPEG can be decoded straight to a half, a quarter or an eighth of its size.
    factor = max(width, height) // WORKING_SIDE
    if factor > 1:
        image.draft(None, (max(1, width // factor), max(1, height // factor)))
    image.load()
    # Asked after loading, because Pillow turns a TIFF upright itself and then drops the tag.
    orientation = _orientation(image)
    profile = image.info.get("icc_profile")

    image = to_eight_bits(image)
    if (factor := max(image.size) // WORKING_SIDE) > 1:
        image = image.reduce(factor)
    image = to_srgb(image, profile)
    if orientation in _TURNS:
        image = image.transpose(_TURNS[orientation])
        if orientation >= 5:
            width, height = height, width
    return Picture(np.asarray(image), width, height)


def _orientation(image: Image.Image) -> int:
    try:
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    except (SyntaxError, struct.error, TypeError, ValueError):  # Viewers ignore broken EXIF too.
        return 1
