"""The page and the API's documentation. Both load nothing from anywhere else."""

import mimetypes
from pathlib import Path
from typing import Any

from fastapi import FastAPI
from fastapi.responses import FileResponse, HTMLResponse
from fastapi.staticfiles import StaticFiles
from markupsafe import Markup, escape

from ray_buddha.templating import template

PAGE = Path(__file__).with_name("page")


def add_pages(api: FastAPI) -> None:
    @api.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(PAGE / "index.html")

    @api.get("/docs", include_in_schema=False)
    def docs() -> HTMLResponse:
        manual = template("ray_buddha.service", "docs.html", kind=_kind, prose=_prose)
        return HTMLResponse(manual.render(api.openapi()))

    # Windows' registry may call scripts plain text, and a browser then refuses to run them.
    mimetypes.add_type("text/javascript", ".js")
    api.mount("/page", StaticFiles(directory=PAGE))


def _kind(schema: dict[str, Any]) -> str:
    """A JSON schema in a few words."""
    if "$ref" in schema:
        return str(schema["$ref"]).rpartition("/")[2]
    if "anyOf" in schema:
        return " or ".join(map(_kind, schema["anyOf"]))
    return f"list of {_kind(schema['items'])}" if "items" in schema else str(schema["type"])


def _prose(text: str) -> Markup:
    """What stands between backticks is code."""
    parts = enumerate(text.split("`"))
    return Markup().join(Markup("<code>%s</code>") % p if i % 2 else escape(p) for i, p in parts)
