import datetime

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ray_buddha.catalogue.reading import read_catalogue
from ray_buddha.catalogue.settings import CatalogueSettings
from ray_buddha.catalogue.sheet import read_sheet
from ray_buddha.errors import UserError

CLEAN = "image,date,label\na.jpg,,Amida\nb.jpg,1203,Kannon\n"
MEANING = [("a.jpg", None, "Amida"), ("b.jpg", 1203, "Kannon")]


@pytest.fixture(autouse=True)
def photos(touch):
    touch("a.jpg", "b.jpg")


def meaning(catalogue):
    assert not any(entry.problem for entry in catalogue.entries)
    return [(e.image.rpartition("/")[2], e.year_from, e.label) for e in catalogue.entries]


def save_workbook(path, **tabs):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in tabs.items():
        tab = book.create_sheet(name)
        for row in rows:
            tab.append(row)
    book.save(path)
    return book


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",,\n") + ",,,,\n  \n",
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Statues of the east hall, north hall, gate, and store\n\n" + CLEAN.replace(",", ";"),
        "Date:,2024-01-05\nTitle:,Export\n\n" + CLEAN,
        CLEAN.replace("image,date,label", " File Name ,OBJECT_DATE,Deity"),
        CLEAN.replace("image,date,label", "画像,制作年代,尊名"),
        CLEAN.replace("b.jpg", "image,date,label\nb.jpg"),
        CLEAN.replace("1203", "1203.0"),
        CLEAN.replace("a.jpg", '"a.jpg" '),
    ],
)
def test_a_file_as_people_save_it_means_the_same(read_csv, text):
    assert meaning(read_csv(text)) == MEANING


def test_rows_have_the_numbers_that_a_spreadsheet_shows(read_csv):
    text = 'My statues\n\nimage,title\na.jpg,"two\nlines"\n\nb.jpg,x\n'
    assert [entry.row for entry in read_csv(text).entries] == [4, 6]


def test_a_legacy_encoding_is_named_and_can_be_given(read_csv):
    data = "画像,尊名\na.jpg,観音\n".encode("cp932")
    with pytest.raises(UserError, match="--encoding cp932"):
        read_csv(data)
    assert read_csv(data, encoding="cp932").entries[0].label == "観音"
    with pytest.raises(UserError, match="not an encoding"):
        read_csv(data, encoding="japanese-ish")


def test_an_unclosed_quote_does_not_swallow_rows(read_csv):
    with pytest.raises(UserError, match=r"Line 2 .* never closed"):
        read_csv('image,title\na.jpg,"Seated\nb.jpg,Standing\n')


def test_a_stray_separator_does_not_shift_a_date_into_the_label(read_csv):
    entry = read_csv("image,date,label\na.jpg,Kamakura,1203,Amida\n").entries[0]
    assert (entry.label, entry.year_from) == (None, None)
    assert "more cells than the header" in entry.problem


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "is empty"), ("image,date\n", "no rows"), ("a.jpg,1\nb.jpg,2\n", "--column image=")],
)
def test_a_sheet_with_nothing_to_read_says_why(read_csv, text, cause):
    with pytest.raises(UserError, match=cause):
        read_csv(text)


def test_own_headers_are_mapped_even_below_a_title(read_csv):
    text = "Title,List,,\n" + CLEAN.replace("image,date,label", "Bild,Zeit,Wer")
    columns = {"image": "bild", "date": "Zeit", "label": "Wer"}
    assert meaning(read_csv(text, columns=columns)) == MEANING
    with pytest.raises(UserError, match=r"no column 'Foto'.*image, date, label"):
        read_csv(CLEAN, columns={"image": "Foto"})


def test_a_workbook_is_read_from_the_tab_with_the_table(tmp_path):
    table = [
        ["East hall"],
        [],
        [None, "image", "date", "label", "temple"],
        [None, "a.jpg", datetime.date(1918, 11, 13), "Amida", "Todaiji"],
        [None, "b.jpg", 1203, "Kannon"],
    ]
    path = tmp_path / "catalogue.XLSX"
    book = save_workbook(path, Notes=[["Read me"], ["first"]], Statues=table, Empty=[])
    book["Statues"].merge_cells("E4:E5")
    book.save(path)
    catalogue = read_catalogue(str(path), CatalogueSettings())
    assert [(e.row, e.year_from, e.group) for e in catalogue.entries] == [
        (4, 1918, "Todaiji"),
        (5, 1203, "Todaiji"),
    ]
    assert any("'Statues', and not Notes" in note for note in catalogue.notes)
    assert read_sheet(str(path), worksheet="notes").headers == ["Read me"]


def test_a_day_that_a_spreadsheet_made_of_a_year_or_of_centuries_is_reported(tmp_path):
    rows = [
        ["image", "date", "century"],
        ["a.jpg", datetime.date(1903, 4, 17)],
        ["b.jpg", None, datetime.date(2020, 12, 13)],
        ["c.jpg", datetime.date(1903, 1, 1)],
    ]
    save_workbook(tmp_path / "c.xlsx", Statues=rows)
    entries = read_catalogue(str(tmp_path / "c.xlsx"), CatalogueSettings()).entries
    assert [entry.year_from for entry in entries] == [None, None, 1903]
    assert "may be the year 1203" in entries[0].problem and "century" in entries[1].problem


def test_a_number_that_lost_its_final_zero_is_never_matched_to_the_wrong_photo(tmp_path, touch):
    touch("scans/1979.6.jpg", "scans/1979.60.jpg", "scans/1980.10.jpg")
    save_workbook(tmp_path / "c.xlsx", Statues=[["object"], [1979.60], [1980.10]])
    settings = CatalogueSettings(images=str(tmp_path / "scans"))
    doubtful, sure = read_catalogue(str(tmp_path / "c.xlsx"), settings).entries
    assert doubtful.image is None and "1979.6 or 1979.60" in doubtful.problem
    assert sure.object == "1980.10" and sure.image.endswith("1980.10.jpg")


def test_parquet_keeps_its_types(tmp_path):
    columns = {
        "image": [["a.jpg"], ["b.jpg"]],
        "year_from": [float("nan"), 1203.0],
        "year_to": [None, 1203],
        "label": ["Amida", "Kannon"],
    }
    pq.write_table(pa.table(columns), tmp_path / "c.parquet")
    assert meaning(read_catalogue(str(tmp_path / "c.parquet"), CatalogueSettings())) == MEANING
    assert read_sheet(str(tmp_path / "c.parquet")).rows[1].cells[2] == 1203


@pytest.mark.parametrize("name", ["c.xlsx", "c.parquet", "c.docx"])
def test_a_file_that_is_no_spreadsheet_is_one_message(tmp_path, touch, name):
    touch(name)
    with pytest.raises(UserError, match=name):
        read_catalogue(str(tmp_path / name), CatalogueSettings())


def test_a_cell_may_link_to_its_photo(tmp_path, touch):
    touch("my scans/c.jpg")
    book = save_workbook(tmp_path / "c.xlsx", Statues=[["photo"], ["View"], ["b.jpg"]])
    book["Statues"]["A2"].hyperlink = "my%20scans\\c.jpg"
    book["Statues"]["A3"].hyperlink = "a.jpg"
    book.save(tmp_path / "c.xlsx")
    entries = read_catalogue(str(tmp_path / "c.xlsx"), CatalogueSettings()).entries
    assert [entry.object for entry in entries] == ["my scans/c.jpg", "b.jpg"]
