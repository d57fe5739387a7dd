from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from io import BytesIO
from random import Random

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageCms, TiffImagePlugin

from ray_buddha.images import limits
from ray_buddha.images.decode import count_pages, decode
from ray_buddha.images.limits import ImageError, ImageTooLarge

# What a camera stores for each orientation tag, given the upright picture.
STORED = {
    1: lambda pixels: pixels,
    2: np.fliplr,
    3: lambda pixels: np.rot90(pixels, 2),
    4: np.flipud,
    5: lambda pixels: pixels.swapaxes(0, 1),
    6: np.rot90,
    7: lambda pixels: np.rot90(pixels, 2).swapaxes(0, 1),
    8: lambda pixels: np.rot90(pixels, -1),
}


def difference(first, second):
    return np.abs(np.asarray(first, float) - np.asarray(second, float)).mean()


@pytest.mark.parametrize(
    "format", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF", "BMP", "GIF", "JPEG2000"]
)
def test_formats_give_the_same_picture(statue, save, format):
    assert difference(decode(save(statue, format)).pixels, statue) < 5


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF"])
def test_every_orientation_comes_upright(statue, save, format, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    picture = decode(save(STORED[orientation](np.asarray(statue)), format, exif=exif))
    assert (picture.width, picture.height) == statue.size
    assert difference(picture.pixels, statue) < 5


def test_a_turned_heic_is_turned_once(statue):
    exif, file = Image.Exif(), BytesIO()
    exif[0x0112] = 6
    stored = Image.fromarray(STORED[6](np.asarray(statue)))
    pillow_heif.from_bytes("RGB", stored.size, stored.tobytes()).save(file, exif=exif.tobytes())
    picture = decode(file.getvalue())
    assert (picture.width, picture.height) == statue.size
    assert difference(picture.pixels, statue) < 5


def test_broken_exif_does_not_lose_the_photo(statue, save):
    for format in ("JPEG", "PNG", "WEBP"):
        picture = decode(save(statue, format, exif=b"Exif\0\0not a table"))
        assert difference(picture.pixels, statue) < 5


@pytest.mark.parametrize(
    ("format", "kind", "white"),
    [("PNG", "u2", 65535), ("TIFF", ">u2", 65535), ("TIFF", "u2", 4095), ("TIFF", "f4", 1)],
)
def test_deep_grey_keeps_its_tones(save, format, kind, white):
    tones = np.tile(np.arange(200), (8, 1))
    picture = decode(save((tones / 255 * white).astype(kind), format))
    assert difference(picture.pixels[..., 1], tones) < 0.6


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_transparency_lies_on_white(save, mode):
    image = Image.new("RGBA", (8, 8), (0, 0, 0, 0))
    image.putpixel((0, 0), (0, 0, 0, 255))
    pixels = decode(save(image.convert(mode))).pixels
    assert pixels[0, 0].tolist() == [0, 0, 0]
    assert pixels[4, 4].tolist() == [255, 255, 255]


@pytest.mark.parametrize(("mode", "format"), [("CMYK", "JPEG"), ("CMYK", "TIFF"), ("LAB", "TIFF")])
def test_print_colours_become_rgb(statue, save, mode, format):
    assert difference(decode(save(statue.convert(mode), format)).pixels, statue) < 5


def test_a_profile_is_applied_and_a_broken_one_ignored(save):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    red = Image.new("RGB", (4, 4), (200, 0, 0))
    assert difference(decode(save(red, icc_profile=swapped)).pixels, (0, 0, 200)) < 2
    assert difference(decode(save(red, icc_profile=b"broken")).pixels, red) == 0


@pytest.mark.parametrize("format", ["TIFF", "PDF"])
def test_pages_count_from_one(save, format):
    first, *others = (Image.new("RGB", (60, 80), colour) for colour in ("red", "lime", "blue"))
    book = save(first, format, save_all=True, append_images=others)
    assert count_pages(BytesIO(book)) == 3
    with ThreadPoolExecutor(4) as threads:
        pictures = list(threads.map(lambda page: decode(book, page), [None, 1, 2, 3] * 2))
    assert [picture.pixels[30, 30].argmax() for picture in pictures] == [0, 0, 1, 2] * 2
    for page in (0, 4):
        with pytest.raises(ImageError, match=f"no page {page}: the file has 3"):
            decode(book, page)


def test_a_tiffs_preview_is_not_a_page(statue):
    file = BytesIO()
    with TiffImagePlugin.AppendingTiffWriter(file) as writer:
        statue.save(writer, "TIFF")
        writer.newFrame()
        statue.reduce(4).save(writer, "TIFF", tiffinfo={254: 1})
    assert count_pages(BytesIO(file.getvalue())) == 1
    assert decode(file.getvalue(), 1).width == statue.width


def test_a_100_megapixel_scan_is_read_at_a_working_size(save):
    picture = decode(save(Image.new("L", (12000, 8400), 90), "JPEG"))
    assert (picture.width, picture.height) == (12000, 8400)
    assert picture.pixels.shape == (1050, 1500, 3)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_limits_are_stated(save, statue, monkeypatch):
    with pytest.raises(ImageTooLarge, match="250 megapixels"):
        decode(save(Image.new("1", (20000, 20000)), compress_level=1))
    monkeypatch.setattr(limits, "MAX_BYTES", 100)
    with pytest.raises(ImageTooLarge, match="limit"):
        decode(save(statue))


def test_bad_files_are_named_for_what_they_are(statue, save):
    jpeg = save(statue, "JPEG")
    cases = {b"": "empty", b"<html>": "not a readable image", jpeg[:4000]: "truncated"}
    for data, reason in cases.items():
        with pytest.raises(ImageError, match=reason):
            decode(data)


@pytest.mark.filterwarnings("ignore:::PIL")
@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF", "GIF", "BMP", "PDF"])
def test_damage_gives_a_picture_or_an_image_error(statue, save, format):
    random, good = Random(0), save(statue.reduce(8), format)
    for _ in range(20):
        data = bytearray(good[: random.choice([None, random.randrange(1, len(good))])])
        data[random.randrange(min(len(data), 300))] = random.randrange(256)
        with suppress(ImageError):
            pixels = decode(bytes(data)).pixels
            assert (pixels.dtype, pixels.shape[2]) == (np.uint8, 3)


def test_real_files_of_every_kind_decode(shared_data):
    files = (shared_data / "awkward-images").iterdir()
    pictures = {file.name: decode(file.read_bytes()) for file in files}
    assert all(picture.pixels.min() < picture.pixels.max() for picture in pictures.values())
    upright = pictures["Portrait_1.jpg"].pixels
    assert all(difference(pictures[f"Portrait_{n}.jpg"].pixels, upright) < 4 for n in range(2, 9))
