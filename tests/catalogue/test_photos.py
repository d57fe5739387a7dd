import unicodedata

import pytest
from PIL import Image

from ray_buddha.catalogue.reading import read_catalogue
from ray_buddha.catalogue.settings import CatalogueSettings
from ray_buddha.errors import UserError


@pytest.fixture
def found(read_csv, tmp_path):
    """The photos that one cell names, relative to the catalogue."""

    def find(cell, **settings):
        quoted = cell.replace('"', '""')
        entries = read_csv(f'image,date\n"{quoted}",1203\n', **settings).entries
        assert len({entry.object for entry in entries}) == 1
        return [e.image and e.image.removeprefix(f"{tmp_path}/") for e in entries]

    return find


@pytest.mark.parametrize(
    ("file", "cell"),
    [
        (unicodedata.normalize("NFD", "ぞう/Jizō.jpg"), "ぞう/Jizō.jpg"),
        ("a'b (1).JPG", "a'b (1).JPG"),
        ("images/001.jpg", "images\\001.jpg"),
        ("Images/001.JPG", "./images/001.jpg"),
        ("images/001.jpg", "images/001"),
        ("images/001.jpg", '"C:\\Users\\me\\statues\\images\\001.jpg"'),
        ("images/001.jpg", "/Volumes/Old disk/images/001.jpg"),
        ("images/001.jpg", "images/../images/001.jpg"),
        ("Amida; front, left.jpg", "Amida; front, left.jpg"),
        ("no. #3.jpg", "no. #3.jpg"),
    ],
)
def test_a_name_as_people_type_it_is_found(found, touch, file, cell):
    touch(file)
    assert found(cell) == [file]


def test_full_paths_are_found(found, touch, tmp_path):
    touch("my scans/a.jpg")
    file = tmp_path / "my scans/a.jpg"
    assert found(str(file)) == found(file.as_uri()) == ["my scans/a.jpg"]


@pytest.mark.parametrize("between", ["; ", ",", "|", "\n", " ", "、"])
def test_several_photos_in_a_cell_are_one_object(found, touch, between):
    touch("a 1.jpg", "b.png")
    assert found(f"a 1.jpg{between}b.png") == ["a 1.jpg", "b.png"]


def test_web_addresses_keep_their_commas(found):
    addresses = [
        "https://example.org/iiif/1/full/!800,800/0/default.jpg",
        "http://example.org/?a;b",
    ]
    assert found(", ".join(addresses)) == addresses


def test_numbered_columns_are_further_photos(read_csv, touch):
    touch("a.jpg", "b.jpg")
    entries = read_csv("Photo 1,Photo 2,Image URL\na.jpg,b.jpg,http://example.org/a\n").entries
    assert [(entry.row, entry.object) for entry in entries] == [(2, "a.jpg")] * 2


def test_a_missing_file_is_never_replaced_by_a_namesake(found, touch, tmp_path):
    touch("scans/east/1.jpg", "scans/west/1.jpg", "scans/west/2.jpg")
    images = str(tmp_path / "scans")
    assert found("2.jpg", images=images) == ["scans/west/2.jpg"]
    assert found("east/2.jpg", images=images) == [None]
    assert found("1.jpg", images=images) == [None]
    assert found(str(tmp_path / "scans/east/2.jpg"), images=images) == [None]


def test_the_stamp_changes_with_the_file(read_csv, touch, tmp_path):
    touch("a.jpg")
    before = read_csv("image\na.jpg\n").entries[0].stamp
    assert read_csv("image,label\na.jpg,Amida\n").entries[0].stamp == before
    (tmp_path / "a.jpg").write_bytes(b"another photo")
    assert read_csv("image\na.jpg\n").entries[0].stamp != before


def test_a_scan_gives_a_photo_a_page(found, tmp_path):
    page = Image.new("RGB", (8, 8))
    page.save(tmp_path / "book.tif", save_all=True, append_images=[page])
    assert found("book.tif") == ["book.tif#1", "book.tif#2"]
    assert found("book.tif#2") == ["book.tif#2"]


def test_a_folder_is_matched_by_accession_number(read_csv, touch, tmp_path):
    expected = {
        "1979.6": ["1979.6 (2).jpg", "1979.6/7.jpg", "1979.6_back.jpg"],
        "1979.60": ["1979_60.jpg", "old/1979.60.JPG"],
        "7": ["007.jpg"],
        "IS 12/1950": ["is_12-1950-front.jpg"],
        "66.86a, b": ["66.86a.jpg"],
        "2001.1": [None],
    }
    touch(*(f"scans/{name}" for names in expected.values() for name in names if name))
    touch("scans/1979.6.2.jpg", "scans/._1979.6.jpg", "scans/Thumbs.db")
    rows = "".join(f'"{number}"\n' for number in expected)
    catalogue = read_csv(f"Accession Number\n{rows}", images=str(tmp_path / "scans"))
    matched = {number: [] for number in expected}
    for entry in catalogue.entries:
        matched[entry.object].append(entry.image and entry.image.partition("/scans/")[2])
    assert matched == expected
    assert "2001.1" in catalogue.entries[-1].problem
    assert any("1 photo" in note and "1979.6.2.jpg" in note for note in catalogue.notes)


def test_a_whole_number_with_a_point_still_finds_its_photo(read_csv, touch, tmp_path):
    touch("scans/1001.jpg")
    (entry,) = read_csv("id\n1001.0\n", images=str(tmp_path / "scans")).entries
    assert entry.object == "1001" and entry.image.endswith("1001.jpg")


def test_a_column_of_flags_is_not_the_photos(read_csv, touch, tmp_path):
    touch("scans/1.jpg")
    text = "object,image\n" + "".join(f"{number},valid\n" for number in range(1, 6))
    assert any("--images DIR" in note for note in read_csv(text).notes)
    assert read_csv(text, images=str(tmp_path / "scans")).entries[0].image.endswith("1.jpg")


def test_class_folders_ignore_litter(touch, tmp_path):
    touch("set/Amida/1.jpg", "set/Amida/more/2.png", "set/amida /3.jpg", "set/Jizo/1.jpg")
    touch("set/Jizo/.DS_Store", "set/Jizo/Thumbs.db", "set/Jizo/._1.jpg", "__MACOSX/set/1.jpg")
    touch("set/unknown/4.jpg")
    entries = read_catalogue(str(tmp_path), CatalogueSettings()).entries
    assert [entry.label for entry in entries] == ["Amida", "Amida", "Jizo", "Amida", None]
    assert len({entry.object for entry in entries}) == 5


def test_class_folders_may_lie_in_split_folders(touch, tmp_path):
    touch("train/Amida/1.jpg", "val/Amida/1.jpg", "Test/Jizo/1.jpg")
    entries = read_catalogue(str(tmp_path), CatalogueSettings()).entries
    assert {(entry.split, entry.label) for entry in entries} == {
        ("train", "Amida"),
        ("validation", "Amida"),
        ("test", "Jizo"),
    }


def test_a_folder_without_photos_points_to_its_spreadsheet(touch, tmp_path):
    touch("statues.xlsx")
    with pytest.raises(UserError, match=r"no photos.*statues\.xlsx"):
        read_catalogue(str(tmp_path), CatalogueSettings())


def test_a_statue_is_never_named_after_a_password_or_a_token(read_csv):
    addresses = [f"https://me:secret@example.org/photo?id={n}&token=secret" for n in (1, 2)]
    first, second = entries = read_csv("\n".join(["image", *addresses])).entries
    assert [entry.image for entry in entries] == addresses
    assert first.object.startswith("https://example.org/photo ") and "secret" not in first.object
    assert first.object != second.object
