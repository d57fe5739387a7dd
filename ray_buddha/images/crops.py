"""The one way from a photo to its crops, for training and for serving."""

import re
import unicodedata
from dataclasses import dataclass

from ray_buddha.errors import UserError
from ray_buddha.images.alignment import align_head
from ray_buddha.images.decode import decode
from ray_buddha.images.duplicates import perceptual_hash
from ray_buddha.images.faces import Face, FaceDetector
from ray_buddha.images.pixels import shrink, to_jpeg

# Raise this whenever the same photo would give other crops, face numbers or hashes.
CROPS_VERSION = 0
WHOLE_SIDE = 448


@dataclass(frozen=True, slots=True)
class Crops:
    head: bytes | None
    whole: bytes
    faces: list[list[int]]
    face: list[int] | None
    landmarks: list[float] | None
    width: int
    height: int
    phash: bytes


def crop_photo(
    data: bytes, detector: FaceDetector | None, *, face: str | None = None, page: int | None = None
) -> Crops:
    picture = decode(data, page)
    faces = detector.find(picture) if detector else []
    chosen: Face | None = faces[0] if faces else None
    text = unicodedata.normalize("NFKC", face or "").strip().lower()
    if text == "none":
        chosen = None
    elif re.fullmatch(r"\d", text) and 1 <= int(text) <= len(faces):
        chosen = faces[int(text) - 1]
    elif text:
        raise UserError(f"There is no face {face!r}.")
    whole = shrink(picture.pixels, WHOLE_SIDE)
    return Crops(
        head=to_jpeg(align_head(picture, chosen.landmarks)) if chosen else None,
        whole=to_jpeg(whole),
        faces=[list(found.box) for found in faces],
        face=list(chosen.box) if chosen else None,
        landmarks=list(chosen.landmarks) if chosen else None,
        width=picture.width,
        height=picture.height,
        phash=perceptual_hash(whole),
    )
