import json
import os
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

from ray_buddha.commands import check_page
from ray_buddha.commands.check import check
from ray_buddha.errors import UserError
from ray_buddha.sample.collection import write_sample

CATALOGUE = """image,date,label,title
images/0001.jpg,1203,Amida,<img src=x onerror=document.body.remove()>
images/0002.jpg,late 12th century,Kannon,
images/0003.jpg,鎌倉時代,Amida,Jizō's neighbour
images/0004.jpg,wood,Kannon,
small.jpg,1203,Shaka,
missing.jpg,,Amida,
broken.jpg,after 1844,,
"""


@pytest.fixture(scope="module")
def catalogue(tmp_path_factory):
    file = write_sample(tmp_path_factory.mktemp("statues"), statues=4)
    with Image.open(file.parent / "images/0001.jpg") as photo:
        photo.resize((photo.width * 3 // 4, photo.height * 3 // 4)).save(file.parent / "small.jpg")
    (file.parent / "broken.jpg").write_bytes(b"not a photo")
    file.write_text(CATALOGUE, "utf-8")
    return file


def test_every_row_is_accounted_for(catalogue):
    checked = check(catalogue, faces=False)
    rows = {row["row"]: row for row in json.loads(json.dumps(checked.rows))}
    assert list(rows) == list(range(2, 9))
    assert (rows[4]["year_from"], rows[4]["label"], rows[4]["problem"]) == (1185, "Amida", None)
    assert "'wood'" in rows[5]["problem"] and rows[5]["split"]
    assert (rows[2]["object"], rows[2]["split"]) == (rows[6]["object"], rows[6]["split"])
    assert rows[2]["label"] is None and "Amida, Shaka" in rows[6]["problem"]
    assert rows[7]["image"] is None and rows[8]["split"] is None
    assert checked.counts["Photos"] == "5 read, 1 missing, 1 unreadable"
    assert checked.counts["Duplicates"].startswith("2 photos")
    assert "row 7: there is no file 'missing.jpg'" in str(checked)


def test_dates_show_without_the_face_detector(catalogue, monkeypatch, tmp_path):
    monkeypatch.setenv("RAY_BUDDHA_FACE_DETECTOR", str(tmp_path / "absent.onnx"))
    checked = check(catalogue)
    assert checked.rows[0]["year_from"] == 1203
    assert "Faces were not looked for" in str(checked) and "Faces" not in checked.counts
    with pytest.raises(UserError, match="no file or folder"):
        check(tmp_path / "absent.csv")


def test_it_says_when_training_would_stop(catalogue, tmp_path):
    (tmp_path / "moved.csv").write_text("image\na.jpg\nb.jpg\n")
    assert "--images DIR" in check(tmp_path / "moved.csv").notes[-1]
    assert "would stop" not in str(check(catalogue, faces=False))


def test_the_page_replaces_nothing_but_an_earlier_one(catalogue, tmp_path):
    with pytest.raises(UserError, match=r"\.html"):
        check(catalogue, to=catalogue, faces=False)
    page = tmp_path / "page.html"
    assert check(catalogue, to=page, faces=False) == check(catalogue, to=page, faces=False)
    page.write_text("<title>The exhibition</title>")
    with pytest.raises(UserError, match="did not write it"):
        check(catalogue, to=page, faces=False)


def test_web_addresses_are_fetched_only_on_request(catalogue, tmp_path):
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

    handler = partial(Handler, directory=catalogue.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        file = tmp_path / "web.csv"
        file.write_text(f"image,date\nhttp://127.0.0.1:{server.server_port}/small.jpg,1203\n")
        assert "--fetch" in str(check(file, faces=False)) and not requests
        assert check(file, faces=False, fetch=True).counts["Photos"] == "1 read"
        server.shutdown()
    assert requests == ["/small.jpg"]


def test_a_huge_collection_shows_its_problems_and_a_sample(catalogue, monkeypatch):
    monkeypatch.setattr(check_page, "MOST_PHOTOS", 8)
    file = catalogue.with_name("huge.csv")
    file.write_text("image\n" + "images/0002.jpg\n" * 200 + "lost.jpg\n")
    page = Path(check(file, faces=False).page).read_text("utf-8")
    assert page.count("<tr data-tags") == 8
    assert "8 of 201 photos" in page and "lost.jpg" in page


def test_the_face_column_chooses_among_the_numbered_faces(
    shared_data, detector_file, monkeypatch, tmp_path
):
    monkeypatch.setenv("RAY_BUDDHA_FACE_DETECTOR", str(detector_file))
    shutil.copy(shared_data / "japan-statues/images/003.jpg", tmp_path / "triad.jpg")
    file = tmp_path / "triad.csv"
    file.write_text("image,label,face\ntriad.jpg,Amida,\ntriad.jpg,Miroku,2\ntriad.jpg,,none\n")
    checked = check(file)
    main, second, none = checked.rows
    assert [main["face"], second["face"], none["face"]] == [*main["faces"][:2], None]
    assert (main["label"], second["label"], main["split"]) == ("Amida", "Miroku", second["split"])
    assert Path(checked.page).read_text("utf-8").count("<figcaption>2<") == 3


def test_the_page_works_in_a_browser(catalogue, tmp_path, unavailable):
    chromium = shutil.which(os.environ.get("CHROMIUM", "chromium")) or unavailable("no chromium")
    checked = check(catalogue, to=tmp_path / "page.html", faces=False)
    with sync_playwright() as playwright:
        offline = ["--host-resolver-rules=MAP * ~NOTFOUND"]
        page = playwright.chromium.launch(executable_path=chromium, args=offline).new_page()
        page.goto(Path(checked.page).as_uri())
        shown = page.locator("tbody tr:visible td:first-child")
        assert "<img src=x" in page.inner_text("tbody")
        assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True] * 5
        page.get_by_role("button", name="Problems").click()
        assert shown.all_inner_texts() == ["2", "5", "6", "7", "8"]
        page.get_by_role("button", name="All").click()
        page.get_by_role("searchbox").fill("jizo")
        assert shown.all_inner_texts() == ["4"]
        page.set_viewport_size({"width": 360, "height": 740})
        label = page.locator("tbody tr:visible").get_by_text("Amida", exact=True).bounding_box()
        assert label["x"] + label["width"] <= 360
