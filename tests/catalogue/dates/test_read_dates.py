from itertools import permutations

import pytest

from ray_buddha.catalogue.dates import AmbiguousDate, DateError, DateRange, read_dates


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["19th century", "Edo period (1603-1867)"], DateRange(1801, 1867, "century")),
        ([1203, "鎌倉時代", None], DateRange(1203, 1203, "year")),
        (["undated", "Kamakura"], DateRange(1185, 1333, "period")),
        (["Jin dynasty", "12th century"], DateRange(1115, 1200, "century")),
        (["太和元年", "Northern Wei"], DateRange(477, 477, "year")),
        (["after 1844", "Edo"], DateRange(1844, 1868, "range")),
        (["after 1844", "before 1850"], DateRange(1844, 1850, "range")),
        # A good date is kept: just outside its period, on its boundary, or beside an unread cell.
        (["1180", "Kamakura"], DateRange(1180, 1180, "year")),
        (["1185–1200", "Heian"], DateRange(1185, 1200, "range")),
        (["1200", "13th century"], DateRange(1200, 1200, "year")),
        (["1300", "early Kamakura"], DateRange(1300, 1300, "year")),
        (["1860", "江戸時代後期"], DateRange(1860, 1860, "year")),
        (["623", "Tori school"], DateRange(623, 623, "year")),
        (["Asuka", "Tori style"], DateRange(538, 710, "period")),
        (["", None, "n.d."], None),
    ],
)
def test_cells_combine_in_any_order(cells, expected):
    assert {read_dates(order) for order in permutations(cells)} == {expected}


@pytest.mark.parametrize(
    "cells", [["1650", "Kamakura"], ["1203", "1230"], ["Heian", "Kamakura"], ["after 1900", "Edo"]]
)
def test_contradiction_names_both(cells):
    with pytest.raises(DateError, match=f"'{cells[0]}'.* contradicts '{cells[1]}'"):
        read_dates(cells)


def test_a_period_does_not_hide_a_mistyped_year():
    with pytest.raises(DateError, match="12o3"):
        read_dates(["12o3", "Kamakura"])


def test_ambiguity_that_no_cell_settles():
    with pytest.raises(AmbiguousDate) as raised:
        read_dates(["太和元年", "Six Dynasties"])
    assert [candidate.year_from for candidate in raised.value.candidates] == [227, 366, 477]
