import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from ray_buddha.images import limits
from ray_buddha.images.limits import ImageError, ImageTooLarge
from ray_buddha.images.sources import is_image_name, pages_of, read_image, split_page


@pytest.fixture
def museum(monkeypatch):
    """A web server that gives the answers in its list, in order."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, body = server.answers.pop(0)
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.photo = f"http://127.0.0.1:{server.server_port}/photo.jpg"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_only_photos_have_image_names():
    photos = ["a'b (1).JPG", "folder/IMG_1.HEIC", "scan.tif", "book.pdf"]
    others = [".DS_Store", "Thumbs.db", "._001.jpg", "folder/._001.jpg", "notes.txt", "jpg"]
    assert list(filter(is_image_name, photos + others)) == photos


@pytest.mark.parametrize(
    ("location", "expected"),
    [
        ("book.pdf#12", ("book.pdf", 12)),
        ("s3://scans/Vol #2.TIFF#page=3", ("s3://scans/Vol #2.TIFF", 3)),
        ("statue #12.jpg", ("statue #12.jpg", None)),
        ("room#1/statue#2", ("room#1/statue#2", None)),
    ],
)
def test_split_page(location, expected):
    assert split_page(location) == expected


def test_only_a_file_of_several_pages_is_split(tmp_path, statue):
    book, leaf, broken = (str(tmp_path / name) for name in ("book.pdf", "leaf.tif", "broken.pdf"))
    statue.save(book, save_all=True, append_images=[statue])
    statue.save(leaf)
    (tmp_path / "broken.pdf").write_bytes(b"%PDF-")
    assert pages_of(book) == [f"{book}#1", f"{book}#2"]
    for whole in (leaf, broken, f"{book}#2", "missing.jpg"):
        assert pages_of(whole) == [whole]
    assert read_image(f"{book}#2") == (tmp_path / "book.pdf").read_bytes()


def test_a_missing_or_oversized_file_is_refused(tmp_path):
    with pytest.raises(ImageError, match="no such file"):
        read_image(str(tmp_path / "photo.jpg"))
    with (tmp_path / "photo.jpg").open("wb") as sparse:
        sparse.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(ImageTooLarge, match="1,000 MB"):
        read_image(str(tmp_path / "photo.jpg"))


def test_a_download_follows_redirects_and_outlasts_a_busy_server(museum):
    museum.answers = [
        (429, {"Retry-After": "0"}, b""),
        (302, {"Location": "/moved.jpg"}, b""),
        (200, {}, b"photo"),
    ]
    assert read_image(museum.photo) == b"photo"


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ((404, {}, b""), "404 Not Found"),
        ((200, {"Content-Type": "text/html"}, b"<html>"), "web page"),
        ((200, {"Content-Length": "101"}, b""), "limit"),
        ((200, {}, bytes(101)), "limit"),
    ],
)
def test_a_failed_download_names_the_cause(museum, monkeypatch, answer, reason):
    monkeypatch.setattr(limits, "MAX_BYTES", 100)
    museum.answers = [answer]
    with pytest.raises(ImageError, match=reason):
        read_image(museum.photo)
