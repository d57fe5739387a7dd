"""The page and the API's documentation. Both load nothing from anywhere else."""

import mimetypes
from pathlib import Path
from typing import Any

from fastapi import FastAPI
from fastapi.responses import FileResponse, HTMLResponse
from fastapi.staticfiles import StaticFiles
from jinja2 import Environment, PackageLoader
from markupsafe import Markup, escape

PAGE = Path(__file__).with_name("page")


def add_pages(api: FastAPI) -> None:
    @api.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(PAGE / "index.html")

    @api.get("/docs", include_in_schema=False)
    def docs() -> HTMLResponse:
        templates = Environment(loader=PackageLoader("ray_buddha.service"), autoescape=True)
        templates.filters |= {"kind": _kind, "prose": _prose}
        return HTMLResponse(templates.get_template("docs.html").render(api.openapi()))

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
