"""The one way from a photo to its crops, for training and for serving."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

from ray_buddha.errors import UserError
from ray_buddha.images.alignment import align_head
from ray_buddha.images.decode import Picture, decode
from ray_buddha.images.duplicates import perceptual_hash
from ray_buddha.images.faces import Box, Face, FaceDetector
from ray_buddha.images.pixels import shrink, to_jpeg

# Raise this whenever the same photo would give other crops, face numbers or hashes.
CROPS_VERSION = 1
WHOLE_SIDE = 448
SMALLEST_BOX = 4

FaceChoice = Literal["main", "none"] | int | Box

_NUMBER = r"\d{1,9}(?:\.\d+)?"
_BOX = re.compile(r"[,;\s]+".join([f"({_NUMBER})"] * 4))


@dataclass(frozen=True, slots=True)
class Crops:
    """Boxes are x, y, width and height. They and the landmarks refer to the upright original."""

    head: bytes | None  # JPEG
    whole: bytes  # JPEG
    faces: list[list[int]]  # numbered from 1 in this order, whichever face is used
    face: list[int] | None  # the one that `head` shows
    landmarks: list[float] | None
    width: int
    height: int
    phash: bytes


def crop_photo(
    data: bytes, detector: FaceDetector | None, *, face: str | None = None, page: int | None = None
) -> Crops:
    """Crop a photo. Without a detector, faces are not in use: there is no head, whatever `face`."""
    choice = read_face_choice(face)
    picture = decode(data, page)
    faces = detector.find(picture) if detector else []
    chosen = _choose(choice, faces, picture, detector) if detector else None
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


def read_face_choice(text: str | None) -> FaceChoice:
    """Read a catalogue's `face` cell or a request's `face` parameter."""
    plain = unicodedata.normalize("NFKC", text or "").strip().lower()
    if not plain:
        return "main"
    if plain == "none":
        return "none"
    # Spreadsheets write 2 as 2.0, and boxes are copied from JSON with their brackets.
    if number := re.fullmatch(r"([1-9]\d{0,3})(?:\.0+)?", plain):
        return int(number[1])
    if box := _BOX.fullmatch(plain.strip("[]() ")):
        x, y, width, height = (round(float(part)) for part in box.groups())
        return x, y, width, height
    raise UserError(
        f'The face "{plain[:60]}" cannot be read. Give "none", the number of a face from 1, '
        'or a box in pixels as "x,y,width,height".'
    )


def _choose(
    choice: FaceChoice, faces: list[Face], picture: Picture, detector: FaceDetector
) -> Face | None:
    if isinstance(choice, str):
        return faces[0] if choice == "main" and faces else None
    if isinstance(choice, int):
        if choice > len(faces):
            raise UserError(
                f"There is no face {choice}: the detector found {len(faces) or 'none'}. "
                'For a face that it missed, give a box as "x,y,width,height".'
            )
        return faces[choice - 1]
    x, y, width, height = choice
    if (
        min(width, height) < SMALLEST_BOX
        or x + width > picture.width
        or y + height > picture.height
    ):
        raise UserError(
            f"The face's box {x},{y},{width},{height} must lie in the photo, which is "
            f"{picture.width} by {picture.height} pixels, and be {SMALLEST_BOX} or more across. "
            'Give it in pixels as "x,y,width,height".'
        )
    listed = next((face for face in faces if face.box == choice), None)
    return listed or detector.face_in(picture, choice)
