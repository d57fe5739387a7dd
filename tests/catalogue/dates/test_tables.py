import pickle

import openpyxl
import pytest

from ray_buddha.catalogue.dates import (
    AmbiguousDate,
    DateRange,
    load_tables,
    periods_between,
    read_date,
)
from ray_buddha.catalogue.dates.spelling import built_in, key
from ray_buddha.errors import UserError


def candidates(text, culture):
    try:
        return [read_date(text, culture)]
    except AmbiguousDate as error:
        return error.candidates


def test_every_name_reads_as_its_period():
    for row in built_in("periods.csv") + built_in("eras.csv"):
        for name in {row["name"], *row["aliases"].split("|")} - {
            "",
            *row["rare_aliases"].split("|"),
        }:
            text = f"{name} 1" if row["kind"] == "era" else name
            first_years = [found.year_from for found in candidates(text, row["culture"])]
            assert int(row["year_from"]) in first_years, text


def test_no_word_has_two_meanings():
    meanings = {}
    for row in built_in("words.csv"):
        for spelling in row["spellings"].split("|"):
            assert meanings.setdefault(key(spelling), row) is row, spelling


@pytest.mark.parametrize(
    ("years", "culture", "expected"),
    [
        ((1150, 1250), "Japanese", ["Heian", "Kamakura"]),
        ((1185, 1250), "日本", ["Kamakura"]),
        ((1185, 1185), "Japan", ["Heian", "Kamakura"]),
        ((590, 700), "China (Shanxi)", ["Sui", "Tang"]),
        ((1150, 1250), "Atlantis", []),
        ((1150, 1250), None, []),
    ],
)
def test_periods_between(years, culture, expected):
    assert periods_between(*years, culture) == expected


@pytest.mark.parametrize(("separator", "encoding"), [(",", "utf-8"), (";", "utf-8-sig")])
def test_a_users_table_adds_and_changes(tmp_path, separator, encoding):
    lines = [
        "Culture,Kind,Name,Year_from,Year_to,Aliases",
        "Bhutan,main,Zhabdrung,1616,1907,Shabdrung|Drukpa",
        "",
        "Japan,era,Hōkō,591,622,法興",
        "Japanese,,Edo,1615,1868",
    ]
    path = tmp_path / "periods.csv"
    path.write_text("\r\n".join(lines).replace(",", separator), encoding=encoding)
    tables = pickle.loads(pickle.dumps(load_tables(path)))
    assert read_date("Drukpa period", tables=tables) == DateRange(1616, 1907, "period")
    assert read_date("法興31年", tables=tables) == DateRange(621, 621, "year")
    assert read_date("江戸時代", tables=tables).year_from == 1615
    assert read_date("江戸時代").year_from == 1603
    assert periods_between(1700, 1750, "Bhutan", tables=tables) == ["Zhabdrung"]


def test_a_table_may_be_saved_as_any_catalogue_is(tmp_path):
    rows = [["My periods"], [], ["Name", "Year from", "Year to"], ["Zanskar", "−200", "1,300"]]
    (tmp_path / "periods.csv").write_text("\n".join(map(";".join, rows)), "utf-8")
    book = openpyxl.Workbook()
    for row in [*rows[:-1], ["Zanskar", -200, 1300.0]]:
        book.active.append(row)
    book.save(tmp_path / "periods.xlsx")
    for name in ("periods.csv", "periods.xlsx"):
        found = read_date("Zanskar", tables=load_tables(tmp_path / name))
        assert found == DateRange(-200, 1300, "period")


def test_an_edited_table_is_read_again(tmp_path):
    path = tmp_path / "periods.csv"
    for last in (1300, 1350):
        path.write_text(f"name,year_from,year_to\nZanskar,1200,{last}\n")
        assert read_date("Zanskar", tables=load_tables(path)).year_to == last


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "Cannot use the period table"),
        (b"", "lacks the columns name"),
        (b"name,from,year_to\n", "lacks the columns year_from"),
        (b"name,year_from,year_to\nA,soon,1300\n", "row 2 needs whole numbers"),
        (b"name,year_from,year_to\nA,1400,1300\n", "row 2 ends before it begins"),
        (b"name,year_from,year_to,kind\nA,1200,1300,age\n", "row 2 has the kind 'age'"),
        ("name,year_from,year_to\n法興,591,622\n".encode("shift-jis"), "not UTF-8"),
    ],
)
def test_a_faulty_table_names_the_cause(tmp_path, content, cause):
    path = tmp_path / "periods.csv"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(UserError, match=cause):
        load_tables(path)


@pytest.mark.parametrize(
    ("text", "year"),
    [
        ("문자왕 3년", 494),
        ("前蜀武成二年", 909),
        ("北周武成二年", 560),
        ("遼太康六年", 1080),
        ("太康六年", 285),
    ],
)
def test_an_era_is_told_from_its_namesakes(text, year):
    assert read_date(text) == DateRange(year, year, "year")
