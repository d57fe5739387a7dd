"""Back to the spreadsheet: the user's rows and columns, with the predictions beside them."""

from ray_buddha.commands.spreadsheet.filling import Spreadsheet

__all__ = ["Spreadsheet"]
