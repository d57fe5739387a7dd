"""Date Buddha statues from photos, and recognise whom they show."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ray_buddha.catalogue.dates import read_date as read_date
    from ray_buddha.errors import UserError as UserError

__version__ = "0.1.0"

# Names load on first use, so that reading a date never pays for torch or Ray.
_HOMES = {
    "read_date": "catalogue.dates",
    "UserError": "errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ray_buddha' has no attribute {name!r}")
    return getattr(import_module(f"ray_buddha.{_HOMES[name]}"), name)
