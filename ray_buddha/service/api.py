"""The HTTP API."""

from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, FastAPI, Path, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from ray_buddha import __version__
from ray_buddha.inference.answers import Answer, Failure
from ray_buddha.models.settings import Task
from ray_buddha.service.access import Guard, Key
from ray_buddha.service.body_limit import MAX_BODY, BodyLimit
from ray_buddha.service.engine import Engine
from ray_buddha.service.haproxy import CloseAfterReply, behind_haproxy
from ray_buddha.service.pages import add_pages
from ray_buddha.service.refusals import Refusal
from ray_buddha.service.uploads import MAX_PHOTOS, REQUEST_BODY, read_question

_FACE = (
    "Which face to use: its number in `faces`, from 1; `none`; or a box in pixels, as "
    "`x,y,width,height`. With several photos, give it once or once for each."
)
_EVIDENCE = "Also return the crops, GLSA's cells and the date map of the first photo. Takes longer."
_REFUSED: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Failure, "description": "The request was refused, and `error` says why."}
}


class Health(BaseModel):
    status: Literal["ok"] = "ok"


class Model(BaseModel):
    model: str = Field(description="The identity that each answer carries.")
    created: datetime
    made_by: str
    tasks: list[Task]
    cautions: list[str] = Field(description="What a reader must know before any answer.")
    classes: list[str]
    culture: str | None
    finds_faces: bool
    max_bytes: int = Field(description="The largest request that the server takes.")
    max_photos: int = Field(description="The most photos of one statue in a request.")


def create_api(engine: Engine, key: Key | None) -> FastAPI:
    api = FastAPI(
        title="ray-buddha",
        summary="Date Buddha statues from photos, and recognise whom they show.",
        version=__version__,
        # FastAPI's own pages of documentation load their scripts from the internet.
        docs_url=None,
        redoc_url=None,
        exception_handlers=dict.fromkeys((Refusal, HTTPException, RequestValidationError), _refuse),
    )
    # Guard checks the key. This only names it in OpenAPI.
    bearer = [Depends(HTTPBearer(auto_error=False))] if key else []
    api.include_router(_routes(engine), prefix="/v1", responses=_REFUSED, dependencies=bearer)

    @api.get("/healthz")
    async def health() -> Health:
        """Answers once a model is loaded. It needs no key."""
        return Health()

    add_pages(api)
    api.add_middleware(BodyLimit)
    api.add_middleware(Guard, key=key)
    if behind_haproxy():
        api.add_middleware(CloseAfterReply)
    return api


def _routes(engine: Engine) -> APIRouter:
    routes, card, meters = APIRouter(), engine.predictor.card, engine.meters

    @routes.post("/predict", response_model=Answer, openapi_extra={"requestBody": REQUEST_BODY})
    async def predict(
        request: Request,
        face: Annotated[list[str], Query(description=_FACE, default_factory=list)],
        evidence: Annotated[bool, Query(description=_EVIDENCE)] = False,
    ) -> Response:
        """When a statue was made, whom it shows and what it resembles."""
        status = 499  # by convention, a client that left before its answer
        try:
            with meters.timing("total"):
                with meters.timing("upload"):
                    question = await read_question(request, face, evidence)
                answer = await engine.answer(question.uploads, evidence=question.evidence)
            status = 200
            return Response(answer.model_dump_json(), media_type="application/json")
        except Exception as error:
            status = error.status if isinstance(error, Refusal) else 500
            raise
        finally:
            meters.count_request(status)

    @routes.get("/model")
    async def model() -> Model:
        """What the served model is, and what to know before trusting it."""
        return Model(
            model=card.identity,
            tasks=list(card.networks),
            max_bytes=MAX_BODY,
            max_photos=MAX_PHOTOS,
            **card.model_dump(include=set(Model.model_fields)),
        )

    @routes.get(
        "/models/{model}/thumbnails/{id}",
        response_class=Response,
        responses={200: {"content": {"image/jpeg": {}}}},
    )
    async def thumbnail(
        model: Annotated[str, Path(description="The answer's `model`.")],
        id: Annotated[int, Path(description="The parallel's `id`.")],
    ) -> Response:
        """A small JPEG of a parallel."""
        # After a change of model, the same number means another statue.
        if model != card.identity:
            raise Refusal(404, "That is not the model being served. Ask for a new prediction.")
        if not (jpeg := engine.predictor.collection.thumbnail(id)):
            raise Refusal(404, "The model has no such thumbnail.")
        kept = {"Cache-Control": "private, max-age=86400"}
        return Response(jpeg, headers=kept, media_type="image/jpeg")

    return routes


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        reasons = (f"`{found['loc'][-1]}`: {found['msg']}." for found in error.errors())
        error = Refusal(422, " ".join(reasons))
    elif isinstance(error, HTTPException):
        reason = f"{error.detail}. /docs lists what the server offers."
        error = Refusal(error.status_code, reason, headers=error.headers)
    assert isinstance(error, Refusal)
    return error.response()
