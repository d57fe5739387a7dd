"""The pages of a PDF, as pictures."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

import pypdfium2 as pdfium
from PIL import Image

from ray_buddha.images.limits import ImageError, check_pixels

# PDFium must not run in two threads at once, even on different documents.
_PDFIUM = threading.Lock()


def count_pages(data: bytes) -> int:
    with _open(data) as document:
        return len(document)


def render(data: bytes, index: int, long_side: int) -> Image.Image:
    """A page as a viewer shows it, counted from 0."""
    with _open(data) as document, closing(document[index]) as page:
        for scan in page.get_objects(filter=[pdfium.raw.FPDF_PAGEOBJ_IMAGE]):
            width, height = scan.get_px_size()
            check_pixels(width * height)
        # PDFium rounds sizes up.
        scale = (long_side - 0.01) / max(page.get_size())
        with closing(page.render(scale=scale)) as bitmap:
            image: Image.Image = bitmap.to_pil().copy()
    return image


@contextmanager
def _open(data: bytes) -> Iterator[pdfium.PdfDocument]:
    with _PDFIUM:
        try:
            document = pdfium.PdfDocument(data)
        except pdfium.PdfiumError as error:
            if error.err_code == pdfium.raw.FPDF_ERR_PASSWORD:
                raise ImageError("The PDF needs a password. Save a copy without one.") from error
            raise
        with closing(document):
            yield document
