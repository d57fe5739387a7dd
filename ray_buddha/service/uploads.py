"""Reading a request for a prediction, in either of its two forms."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import TypeAdapter, ValidationError
from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

from ray_buddha.service.engine import Upload
from ray_buddha.service.refusals import Refusal

MAX_PHOTOS = 64
_HOW = "Send the photo's bytes as the body, or as a file in the multipart field `image`."

_FILE = {"type": "string", "format": "binary"}
_FORM = {
    "type": "object",
    "required": ["image"],
    "properties": {
        "image": {"type": "array", "items": _FILE, "minItems": 1, "maxItems": MAX_PHOTOS}
    },
}
# FastAPI cannot declare a body that has two forms, so this tells OpenAPI.
REQUEST_BODY = {
    "description": f"{_HOW} Several files in that field are one statue, and get one answer.",
    "required": True,
    "content": {
        "application/octet-stream": {"schema": _FILE},
        "multipart/form-data": {"schema": _FORM},
    },
}


@dataclass(frozen=True)
class Question:
    uploads: list[Upload]
    evidence: bool


async def read_question(request: Request, faces: Sequence[str], evidence: bool) -> Question:
    """`faces` and `evidence` come from the address. A form may give them as fields instead."""
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if kind == "application/json":
        raise Refusal(415, f"The server opens no path or address. {_HOW}")
    try:
        if kind != "multipart/form-data":
            return Question(_with_faces([(None, await request.body())], faces), evidence)
        async with request.form(max_files=MAX_PHOTOS) as form:
            uploads = _with_faces(await _files(form), [*faces, *_texts(form, "face")])
            return Question(uploads, evidence or any(map(_is_yes, _texts(form, "evidence"))))
    except HTTPException as error:
        raise Refusal(400, f"The form cannot be read: {error.detail}") from None
    except ClientDisconnect:
        raise Refusal(400, "The upload broke off. Send it again.") from None


async def _files(form: FormData) -> list[tuple[str | None, bytes]]:
    parts = form.getlist("image")
    files = [part for part in parts if isinstance(part, UploadFile)]
    if not parts:
        raise Refusal(422, f"The form has no field `image`. {_HOW}")
    if len(files) < len(parts):
        raise Refusal(422, f"`image` holds text, and the server opens no path or address. {_HOW}")
    return [(file.filename or None, await file.read()) for file in files]


def _texts(form: FormData, name: str) -> list[str]:
    values = form.getlist(name)
    if not all(isinstance(value, str) for value in values):
        raise Refusal(422, f"`{name}` must be text, not a file.")
    return list(map(str, values))


def _is_yes(text: str) -> bool:
    try:
        return TypeAdapter(bool).validate_python(text)
    except ValidationError:
        raise Refusal(422, "`evidence` must be true or false.") from None


def _with_faces(files: Sequence[tuple[str | None, bytes]], faces: Sequence[str]) -> list[Upload]:
    if len(faces) not in (0, 1, len(files)):
        raise Refusal(422, "Give `face` once, or once for each photo.")
    choices = faces if len(faces) > 1 else [faces[0] if faces else ""] * len(files)
    return [Upload(name, data, face) for (name, data), face in zip(files, choices, strict=True)]
