"""Against a local server that answers as the museum's documentation describes."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest

from ray_buddha.catalogue.reading import read_catalogue
from ray_buddha.catalogue.settings import CatalogueSettings
from ray_buddha.commands.import_cleveland import import_cleveland
from ray_buddha.errors import UserError


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        museum, address = self.server, urlsplit(self.path)
        museum.requests.append(address.path)
        status, body = 200, address.path.encode()
        if museum.busy:
            status, museum.busy = 429, False
        elif address.path == "/api/artworks/":
            query = dict(parse_qsl(address.query))
            found = [work for work in museum.works if work["type"] == query["type"]]
            page = found[int(query["skip"]) :][: min(int(query["limit"]), 1000)]
            body = json.dumps({"info": {"total": len(found)}, "data": page}).encode()
        elif not address.path.startswith("/cdn/") or museum.is_lost(address.path):
            status = 404
        self.send_response(status)
        self.send_header("Retry-After", "0")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Museum(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.home = f"http://127.0.0.1:{self.server_port}"
        self.works, self.requests, self.busy = [], [], False
        self.is_lost = lambda path: False

    def add(self, number, title, views=1, **fields):
        photos = [{"web": {"url": f"{self.home}/cdn/{number}/{i}.jpg"}} for i in range(views)]
        usual = {
            "accession_number": number,
            "title": title,
            "type": "Sculpture",
            "share_license_status": "CC0",
            "creation_date": "500s",
            "creation_date_earliest": 500,
            "creation_date_latest": 599,
            "culture": ["China"],
            "technique": "limestone",
            "url": f"{self.home}/art/{number}",
            "images": photos[0] if photos else {},
            "alternate_images": photos[1:],
        }
        self.works.append(usual | fields)

    def photo_requests(self):
        return sum(path.startswith("/cdn/") for path in self.requests)


@pytest.fixture
def museum():
    with Museum() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def run(museum, tmp_path):
    return lambda **options: import_cleveland(
        tmp_path, api=f"{museum.home}/api", pause=0, **options
    )


def entries(imported):
    return read_catalogue(imported.catalogue, CatalogueSettings()).entries


def test_only_public_domain_buddhist_sculpture_is_imported(museum, run):
    museum.add("1.1", "Seated Amitabha", views=2)
    for number in range(450):
        museum.add(f"2.{number}", "Portrait Bust")
    museum.add("3.1", "Buddha", share_license_status="Copyrighted")
    museum.add("3.2", "Buddha", type="Painting")
    museum.add("3.3", "Buddha", views=0)
    museum.add("3.4", "Buddha", creation_date="c. 1200", creation_date_earliest=None, culture=[])
    museum.add("3.5", "Head of Buddha", creation_date=None, creation_date_earliest=-100)
    museum.busy = True
    imported = run()
    found = entries(imported)
    assert (imported.statues, imported.photos, museum.photo_requests()) == (3, 4, 4)
    assert [(entry.object, entry.label) for entry in found] == [
        *[("1.1", "Amitabha")] * 2,
        *[("3.4", None), ("3.5", None)],
    ]
    assert (found[0].year_from, found[0].year_to, found[3].year_from) == (500, 599, -100)
    assert not any(entry.problem for entry in found)
    assert Path(found[1].image).read_bytes() == b"/cdn/1.1/1.jpg"
    assert f'CC0",{museum.home}/art/1.1' in Path(imported.catalogue).read_text("utf-8")


def test_a_second_run_fetches_only_the_rest_and_keeps_corrections(museum, run):
    for number in range(4):
        museum.add(f"1.{number}", "Kannon")
    museum.is_lost = lambda path: "1.1" in path
    first = run(limit=3)
    assert (first.photos, len(first.failed)) == (2, 1)
    file = Path(first.catalogue)
    file.write_bytes(file.read_bytes().replace(b"Avalokiteshvara", b"Seishi", 1))
    museum.is_lost, museum.requests = lambda path: False, []
    assert [entry.label for entry in entries(run())] == ["Seishi"] + ["Avalokiteshvara"] * 3
    assert museum.photo_requests() == 2


def test_a_second_run_keeps_notes_in_columns_without_a_header(museum, run):
    museum.add("1.1", "Kannon")
    file = Path(run().catalogue)
    header, row = file.read_text("utf-8").splitlines()
    file.write_text(f"{header},,\n{row},seen,repainted\n", "utf-8")
    museum.add("1.2", "Kannon")
    assert run().photos == 2
    assert f"{row},seen,repainted" in file.read_text("utf-8")


def test_an_outage_stops_the_run_and_keeps_what_came(museum, run, tmp_path):
    for number in range(30):
        museum.add(f"1.{number}", "Buddha")
    museum.is_lost = lambda path: "/1.0/" not in path
    with pytest.raises(UserError, match="goes on from here"):
        run()
    assert museum.photo_requests() == 11
    assert "images/1.0_1.jpg" in (tmp_path / "catalogue.csv").read_text("utf-8")


def test_the_museums_text_stays_text(museum, run, tmp_path):
    museum.add("1.1", "=Buddha", accession_number="../1/2")
    assert entries(run())[0].title == "'=Buddha"
    assert [file.parent for file in tmp_path.rglob("*.jpg")] == [tmp_path / "images"]


def test_another_catalogue_is_not_overwritten(run, tmp_path):
    (tmp_path / "catalogue.csv").write_text("image,date\nmine.jpg,1203\n")
    with pytest.raises(UserError, match="another folder"):
        run()


def test_a_wrong_address_is_one_message(museum, tmp_path):
    with pytest.raises(UserError, match=r"museum's catalogue.*404"):
        import_cleveland(tmp_path, api=f"{museum.home}/gone")
