"""What the pages of `tune` and `compare` share. Each is one file, with its charts inside."""

import base64
import io
from collections.abc import Callable
from typing import Any, Literal

from jinja2 import Template
from matplotlib.figure import Figure

from ray_buddha.templating import template

GOLD, BLUE, GREY, INK = "#b07d1e", "#3d6480", "#a89f91", "#26221d"
_MEDIA_TYPES = {"png": "image/png", "svg": "image/svg+xml"}


def page(name: str, **filters: Callable[..., Any]) -> Template:
    return template(__name__, name, **filters)


def data_uri(figure: Figure, kind: Literal["png", "svg"]) -> str:
    figure.savefig(buffer := io.BytesIO(), format=kind, dpi=110)
    return f"data:{_MEDIA_TYPES[kind]};base64,{base64.b64encode(buffer.getvalue()).decode()}"
