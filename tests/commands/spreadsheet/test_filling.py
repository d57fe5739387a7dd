import csv
import datetime
import os
import shutil
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl.styles import Font, PatternFill
from openpyxl.worksheet.table import Table

from ray_buddha import UserError
from ray_buddha.catalogue.entry import Entry
from ray_buddha.catalogue.sheet import read_sheet
from ray_buddha.commands.predict import answers, predict
from ray_buddha.commands.spreadsheet.columns import added_cells
from ray_buddha.inference.predictor import Predictor


@pytest.fixture(autouse=True)
def photos(sample_catalogue, tmp_path, monkeypatch):
    """1.jpg to 3.jpg, in the working folder."""
    for number in (1, 2, 3):
        shutil.copy(
            sample_catalogue.parent / "images" / f"000{number}.jpg", tmp_path / f"{number}.jpg"
        )
    monkeypatch.chdir(tmp_path)


def write_csv(name, *rows):
    with open(name, "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


def read(name):
    sheet = read_sheet(name)
    return [dict(zip(sheet.headers, row.cells, strict=True)) for row in sheet.rows]


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.parquet"])
def test_rows_and_columns_are_kept_beside_the_predictions(tiny_model, name):
    rows = [
        ["1.jpg; 2.jpg", "007", "阿弥陀,\n坐像"],
        ["lost.jpg", "1.60", "b"],
        ["3.jpg", "9", "c"],
    ]
    write_csv("in.csv", ["image", "shelf", "model"], *rows)

    first, _, _, last = predict(tiny_model, "in.csv", to=name)

    written = read(name)
    assert [list(row.values())[:3] for row in written] == rows
    assert {row["model_2"] for row in written} == {first.model}
    assert "lost.jpg" in written[1]["prediction_note_2"]
    years = [row["predicted_year_2"] and int(row["predicted_year_2"]) for row in written]
    assert (years[0], years[2]) == (first.year, last.year) and not years[1]


def test_text_never_becomes_a_formula(tiny_model):
    texts = ["=1+1", "@SUM(A1)", "-2+3", "-200", "#REF!", "a\x0bb_x0041_"]
    write_csv("in.csv", ["image", "=remark"], *(["1.jpg", text] for text in texts))

    predict(tiny_model, "in.csv", to="out.csv")
    predict(tiny_model, "in.csv", to="out.xlsx")

    with open("out.csv", encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    assert header[:2] == ["\ufeffimage", "'=remark"]
    assert [row[1] for row in rows] == ["'=1+1", "'@SUM(A1)", "'-2+3", *texts[3:]]
    assert {cell.data_type for cell in openpyxl.load_workbook("out.xlsx").active["B"]} == {"s"}
    assert [row["=remark"] for row in read("out.xlsx")] == texts


def test_a_workbook_keeps_all_that_it_had(tiny_model):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the survey"])
    tab = book.create_sheet("Statues")
    day = datetime.datetime(1999, 2, 3)
    rows = [["Survey"], [], ["image", "seen", "sum"], ["1.jpg", day, "=1+1"], [], ["2.jpg"]]
    for row in rows:
        tab.append(row)
    tab.merge_cells("A1:F1")
    tab["C3"].font = Font(bold=True)
    tab["E4"].fill = PatternFill("solid", start_color="FFFF00")
    tab.column_dimensions["A"].width = 33
    tab.add_table(Table(displayName="Statues", ref="A3:C6"))
    book.save("in.xlsx")

    first, second = predict(tiny_model, "in.xlsx", to="out.xlsx")

    tab = openpyxl.load_workbook("out.xlsx")["Statues"]
    assert [cell.value for cell in tab[4][:4]] == ["1.jpg", day, "=1+1", first.year]
    assert [cell.value for cell in tab["D"][2:]] == [
        "predicted_year",
        first.year,
        None,
        second.year,
    ]
    assert tab["D3"].font.bold and tab.column_dimensions["A"].width == 33
    # Sorting the table must move the predictions with their rows.
    assert tab.tables["Statues"].ref == f"A3:{tab[6][-1].coordinate}"
    assert tab.tables["Statues"].column_names == [cell.value for cell in tab[3]]
    before, after = zipfile.ZipFile("in.xlsx"), zipfile.ZipFile("out.xlsx")
    changed = {name for name in before.namelist() if before.read(name) != after.read(name)}
    assert changed == {"xl/worksheets/sheet2.xml", "xl/tables/table1.xml"}
    assert read("out.xlsx")[1]["model"] == second.model


def test_a_workbook_that_is_sorted_during_the_run_keeps_each_answer_with_its_row(tiny_model):
    def save(*photos):
        book = openpyxl.Workbook()
        for cell in ("image", *photos):
            book.active.append([cell])
        book.save("in.xlsx")

    save("1.jpg", "2.jpg")
    records = answers(tiny_model, "in.xlsx", to="out.xlsx")
    save("2.jpg", "1.jpg")
    expected = [(os.path.basename(r.image), r.probability) for r in records]
    assert [(row["image"], row["predicted_probability"]) for row in read("out.xlsx")] == expected


def test_parquet_keeps_its_types(tiny_model):
    table = pa.table({"image": ["1.jpg"], "cm": pa.array([7], pa.int8()), "tags": [["a", "b"]]})
    pq.write_table(table, "in.parquet")
    predict(tiny_model, "in.parquet", to="out.parquet")
    assert pq.read_table("out.parquet").select(table.column_names) == table


def test_several_paths_make_one_table(tiny_model):
    write_csv("a.csv", ["image", "shelf"], ["1.jpg", "top"])
    write_csv("b.csv", ["room", "image"], ["east", "2.jpg"])
    predict(tiny_model, "a.csv", "b.csv", "3.jpg", to="out.csv")
    written = [(row["image"][-5:], row["shelf"], row["room"]) for row in read("out.csv")]
    assert written == [("1.jpg", "top", ""), ("2.jpg", "", "east"), ("3.jpg", "", "")]


def test_nothing_is_replaced_unasked(tiny_model):
    write_csv("in.csv", ["image"], ["1.jpg"])
    write_csv("old.csv", ["image"], ["precious"])
    with pytest.raises(UserError, match="--overwrite"):
        answers(tiny_model, "in.csv", to="old.csv")
    os.symlink(".", "here")
    for name in ("in.csv", "here/in.csv"):
        with pytest.raises(UserError, match="catalogue itself"):
            answers(tiny_model, "in.csv", to=name, overwrite=True)
    with pytest.raises(UserError, match=r"\.xlsx"):
        answers(tiny_model, "in.csv", to="out.docx")
    next(answers(tiny_model, "in.csv", to="old.csv", overwrite=True))
    assert read("old.csv") == [{"image": "precious"}]
    predict(tiny_model, "in.csv", to="old.csv", overwrite=True)
    assert read("old.csv")[0]["image"] == "1.jpg"


def test_no_answer_passes_for_more_than_it_is(tiny_model):
    predictor = Predictor(tiny_model)
    answer = predictor.predict("1.jpg")

    def cells(entry, unfamiliar=False, **marks):
        marked = answer.model_copy(update=marks | {"unfamiliar": unfamiliar})
        return added_cells(predictor.card, entry, [marked])

    labelled = Entry(2, "1.jpg", label="Amida")
    both = Entry(2, "1.jpg", label="Amida", year_from=1203, year_to=1203)
    shown = {"predicted_year", "predicted_label"}
    assert shown <= cells(both, learned=True, out_of_fold=True).keys()
    assert not shown & cells(both, learned=True, out_of_fold=False).keys()
    assert shown & cells(labelled, learned=True, out_of_fold=False).keys() == {"predicted_year"}
    assert not shown & cells(labelled, unfamiliar=True).keys()
    assert "Learned" in cells(both, learned=True, out_of_fold=True)["prediction_note"]
