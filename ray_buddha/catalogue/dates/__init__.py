"""Read museum date texts: `tokens` splits a text, `grammar` parses it, `years` and `reader`
give it a meaning, and `tables` holds the periods and eras."""

from ray_buddha.catalogue.dates.reader import Cell, read_date, read_dates
from ray_buddha.catalogue.dates.results import AmbiguousDate, DateError, DateRange
from ray_buddha.catalogue.dates.tables import Tables, load_tables, periods_between

__all__ = [
    "AmbiguousDate",
    "Cell",
    "DateError",
    "DateRange",
    "Tables",
    "load_tables",
    "periods_between",
    "read_date",
    "read_dates",
]
