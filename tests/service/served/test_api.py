import asyncio
import base64
import io
import socket
from urllib.parse import urlsplit

import httpx
import pytest
from PIL import Image

from ray_buddha import UserError
from ray_buddha.commands.serve import serving
from ray_buddha.inference.evidence import explain
from ray_buddha.inference.predictor import Query
from ray_buddha.service.body_limit import MAX_BODY
from ray_buddha.service.uploads import MAX_PHOTOS

from .words import CAUTION, KEY

BEARER = {"Authorization": f"Bearer {KEY}"}


def test_both_forms_of_body_give_the_predictors_answer(api, predictor, photos):
    photo = photos[0].read_bytes()
    right = predictor.predict(photo).model_dump()
    assert api.post("/v1/predict", content=photo).json() == right
    form = api.post("/v1/predict", files={"image": ("像.jpg", photo)})
    assert form.json() == right | {"image": "像.jpg"}


def test_several_files_get_one_pooled_answer(api, predictor, photos):
    data = [photo.read_bytes() for photo in photos[:3]]
    reply = api.post("/v1/predict", files=[("image", ("a.jpg", photo)) for photo in data])
    assert reply.json() == predictor.predict(*data).model_dump() | {"image": "a.jpg"}


def test_a_bad_image_fails_alone_and_a_batch_changes_no_answer(server, predictor, photos):
    good = [photo.read_bytes() for photo in photos]
    bodies = [*good[:12], good[0][:200], *good[12:]]

    async def ask_at_once():
        async with httpx.AsyncClient(base_url=server, timeout=120, trust_env=False) as client:
            return await asyncio.gather(*(client.post("/v1/predict", content=b) for b in bodies))

    replies = asyncio.run(ask_at_once())
    assert replies.pop(12).status_code == 422
    assert [r.json() for r in replies] == [predictor.predict(b).model_dump() for b in good]


FILE = ("a.jpg", b"not a photo")


@pytest.mark.parametrize(
    ("request_", "status", "reason"),
    [
        ({"content": b""}, 422, "empty"),
        ({"json": {"image": "statue.jpg"}}, 415, "opens no path"),
        ({"files": {"photo": FILE}}, 422, "no field `image`"),
        ({"files": {"image": (None, "statue.jpg")}}, 422, "opens no path"),
        ({"files": {"image": FILE, "face": FILE}}, 422, "`face` must be text"),
        ({"files": {"image": FILE}, "data": {"evidence": "maybe"}}, 422, "`evidence`"),
        ({"files": [("image", FILE)] * (MAX_PHOTOS + 1)}, 400, str(MAX_PHOTOS)),
        ({"content": b"x", "headers": {"Content-Type": "multipart/form-data"}}, 400, "boundary"),
        ({"content": b"x", "params": {"evidence": "maybe"}}, 422, "`evidence`"),
        ({"content": b"x", "params": {"face": "left"}}, 422, '"left" cannot be read'),
        ({"content": b"x", "params": {"face": ["1", "2"]}}, 422, "once for each photo"),
    ],
)
def test_a_bad_request_is_refused_with_its_reason(api, request_, status, reason):
    reply = api.post("/v1/predict", **request_)
    assert reply.status_code == status
    assert reason in reply.json()["error"]


def test_a_path_is_never_opened_and_the_bad_file_is_named(api, photos):
    path = str(photos[0])
    assert api.post("/v1/predict", content=path).status_code == 422
    files = [("image", ("good.jpg", photos[0].read_bytes())), ("image", (path, b""))]
    reply = api.post("/v1/predict", files=files)
    assert (reply.status_code, reply.json()["image"]) == (422, path)


def test_a_body_that_declares_too_much_is_refused_before_it_is_sent(server):
    address = urlsplit(server)
    head = f"POST /v1/predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: {MAX_BODY + 1}\r\n\r\n"
    with socket.create_connection((address.hostname, address.port), timeout=120) as connection:
        connection.sendall(head.encode())
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_a_body_of_unknown_length_is_refused_as_it_streams(api):
    chunks = (bytes(10**7) for _ in range(MAX_BODY // 10**7 + 1))
    reply = api.post("/v1/predict", content=chunks)
    assert reply.status_code == 413
    assert "320 MB" in reply.json()["error"]
    assert api.get("/healthz").is_success


def test_evidence_comes_on_request_and_changes_no_answer(api, predictor, photos):
    photo = photos[0].read_bytes()
    answer = api.post("/v1/predict", params={"evidence": True}, content=photo).json()
    assert answer == explain(predictor, Query(data=photo)).model_dump()
    assert answer | {"evidence": None} == predictor.predict(photo).model_dump()
    jpeg = base64.b64decode(answer["evidence"]["photo"].removeprefix("data:image/jpeg;base64,"))
    assert Image.open(io.BytesIO(jpeg)).format == "JPEG"


def test_a_thumbnail_is_tied_to_the_model_that_named_it(api, predictor, photos):
    answer = api.post("/v1/predict", content=photos[0].read_bytes()).json()
    number = answer["parallels"][0]["id"]
    reply = api.get(f"/v1/models/{answer['model']}/thumbnails/{number}")
    assert reply.content == predictor.collection.thumbnail(number)
    assert api.get(f"/v1/models/another/thumbnails/{number}").status_code == 404
    assert api.get(f"/v1/models/{answer['model']}/thumbnails/-1").status_code == 404


def test_a_wrong_address_points_to_the_docs(api):
    assert "/docs" in api.get("/v1/predict").json()["error"]
    assert "POST /v1/predict" in api.get("/docs").text


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),
        ({"Host": "museum.example"}, 403),
        ({"Host": "localhost.museum.example"}, 403),
        ({"Origin": "https://museum.example"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_without_a_key_only_this_machines_own_page_is_answered(api, headers, status):
    assert api.get("/v1/model", headers=headers).status_code == status


def test_the_key_guards_all_that_shows_the_model(api, locked, predictor, known_photo):
    thumbnail = f"/v1/models/{predictor.card.identity}/thumbnails/0"
    for method, path in [("POST", "/v1/predict"), ("GET", "/v1/model"), ("GET", thumbnail)]:
        for headers, status in [
            ({}, 401),
            ({"Authorization": "Bearer wrong"}, 401),
            ({"Authorization": KEY}, 401),
            ({"X-API-Key": KEY}, 200),
            (BEARER | {"Host": "museum.example"}, 200),
        ]:
            body = known_photo.read_bytes() if method == "POST" else None
            reply = api.request(method, locked + path, headers=headers, content=body)
            assert reply.status_code == status, (path, headers)
    for path in ("/", "/healthz", "/docs", "/openapi.json", "/page/icon.svg"):
        assert api.get(locked + path).status_code == 200, path
    assert api.get(f"{locked}/v1/model", headers=BEARER).json()["cautions"] == [CAUTION]


def test_a_second_server_is_refused_and_the_first_goes_on(api, server, tiny_model):
    with (
        pytest.raises(UserError, match="is taken"),
        serving(tiny_model, port=urlsplit(server).port),
    ):
        pass
    with pytest.raises(UserError, match="already running"), serving(tiny_model):
        pass
    assert api.get("/healthz").json() == {"status": "ok"}
