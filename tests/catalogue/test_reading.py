import pytest

from ray_buddha.catalogue.deities import deity_in_title
from ray_buddha.catalogue.problems import problem_lines, stop_if_mostly_unreadable
from ray_buddha.catalogue.reading import read_catalogue
from ray_buddha.catalogue.settings import CatalogueSettings
from ray_buddha.errors import UserError


def column(header, *cells):
    return f"image,{header}\n" + "".join(f"{i}.jpg,{cell}\n" for i, cell in enumerate(cells))


def labels(catalogue):
    return [entry.label for entry in catalogue.entries]


def test_spellings_of_a_label_are_one_class(read_csv):
    text = column("label", "AMIDA", "Amida", "amida ", "Ａｍｉｄａ", "Jizō", "Jizo", "unknown", "-")
    assert labels(read_csv(text)) == ["Amida"] * 4 + ["Jizo"] * 2 + [None] * 2


def test_names_of_one_deity_are_pointed_out_and_merged_on_request(read_csv):
    names = ["Kannon", "Guanyin", "Avalokiteshvara", "觀音菩薩", "Senju Kannon"]
    catalogue = read_csv(column("label", *names))
    assert labels(catalogue) == names
    assert any("Guanyin, Kannon, 觀音菩薩 all name" in note for note in catalogue.notes)
    merged = read_csv(column("label", *names), merge_synonyms=True)
    assert labels(merged) == ["Avalokiteshvara"] * 4 + ["Senju Kannon"]
    assert "Classes with only one statue: Senju Kannon." in merged.notes


@pytest.mark.parametrize(
    ("title", "deity"),
    [
        ("Seated Amitābha", "Amitabha"),
        ("Buddha of Medicine (Yakushi Nyorai)", "Bhaishajyaguru"),
        ("Amida Buddha flanked by Kannon and Seishi", "Amitabha"),
        ("Head of Avalokiteśvara", "Avalokiteshvara"),
        ("北齊 石雕觀音像|Bodhisattva", "Avalokiteshvara"),
        ("薬師寺東院堂聖観音菩薩立像", "Avalokiteshvara"),
        ("금동미륵보살반가사유상", "Maitreya"),
        ("Seated Buddha", None),
        ("Shakyamuni and Prabhutaratna", None),
        ("Attendant of Amida", None),
        ("Guardian of the Yakushi-ji", None),
        ("Buddha from Gandhara, found at Tarakot", None),
    ],
)
def test_a_title_names_at_most_one_deity(title, deity):
    assert deity_in_title(title) == deity


def test_titles_give_labels_only_where_the_catalogue_has_none(read_csv):
    titles = column("title", "Seated Amitabha", "Buddha")
    assert labels(read_csv(titles)) == ["Amitabha", None]
    assert labels(read_csv(titles, columns={"label": ""})) == [None, None]
    assert labels(read_csv(column("title,label", "Amitabha,", "Buddha,Shaka"))) == [None, "Shaka"]


def test_split_and_face_cells(read_csv):
    entries = read_csv(column("split,face", "Val,None", "TEST,2", "exam,")).entries
    assert [(e.split, e.face) for e in entries] == [
        ("validation", "None"),
        ("test", "2"),
        (None,) * 2,
    ]
    assert "'exam' is not train" in entries[2].problem


def test_mostly_missing_photos_stop_a_run_but_a_few_do_not(read_csv, touch):
    text = column("date", *["1203"] * 8)
    touch("0.jpg")
    with pytest.raises(UserError, match=r"7 of 8 photos.*row 3.*--images DIR"):
        stop_if_mostly_unreadable(read_csv(text).entries)
    touch(*(f"{i}.jpg" for i in range(6)))
    entries = read_csv(text + ",1203\n" * 20).entries
    stop_if_mostly_unreadable(entries)
    with pytest.raises(UserError, match="open in a viewer"):
        stop_if_mostly_unreadable([entry.with_bad_photo("Truncated.") for entry in entries[:6]])


def test_mostly_unreadable_dates_stop_a_run(read_csv, touch):
    touch(*(f"{i}.jpg" for i in range(6)))
    with pytest.raises(UserError, match=r"3 of 4 dates.*--column date="):
        stop_if_mostly_unreadable(read_csv(column("date", *["wood"] * 3, "1203", "", "")).entries)


def test_a_flood_of_one_problem_does_not_hide_another(read_csv):
    lines = problem_lines(read_csv(column("date", *["1203"] * 50, "wood")).entries, most=5)
    assert len(lines) == 6 and "47 more" in lines[-1]
    assert lines[0] == "row 2: there is no file '0.jpg'"
    assert lines[4].startswith("row 52: date not used")


@pytest.mark.parametrize(
    ("name", "dated"),
    [
        ("met-asian-2021", 190),
        ("carnegie-asian", 170),
        ("mia-asian", 185),
        ("colbase", 10),
        ("bunkacho-original", 200),
    ],
)
def test_real_exports_are_dated_unedited(shared_data, name, dated):
    file = shared_data / "museum-exports" / f"{name}.csv"
    entries = read_catalogue(str(file), CatalogueSettings()).entries
    assert len({entry.row for entry in entries if entry.is_dated}) >= dated
