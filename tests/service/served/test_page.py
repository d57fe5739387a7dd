"""The page, in a real Chromium."""

import csv
import io
import shutil

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from ray_buddha.commands.spreadsheet.columns import added_columns
from ray_buddha.evaluation.wording import share, span

from .words import CAUTION, KEY, MARKUP

PATIENCE_MS = 90_000
expect.set_options(timeout=PATIENCE_MS)


# Playwright's event loop occupies the thread, so it must end before another module needs one.
@pytest.fixture(scope="module")
def browser(unavailable):
    if not (program := shutil.which("chromium")):
        unavailable("Chromium is not installed")
    with sync_playwright() as playwright:
        # Chromium's own services would look up their hosts.
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=program, args=[offline])


@pytest.fixture
def page(server, browser):
    """Fails its test on a script's error, a breach of the content policy or an outside request."""
    page, faults = browser.new_page(), []
    page.set_default_timeout(PATIENCE_MS)
    own = (server, f"blob:{server}", "data:")
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
    yield page
    page.close()
    assert not faults


def upload(name, data):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}


def choose(page, *files):
    expect(page.locator("#intake")).to_be_visible()
    page.get_by_label("Choose photos").set_input_files(list(files))


def unlock(page, key):
    page.get_by_label("This server needs its key").fill(key)
    page.keyboard.press("Enter")


def download(page):
    with page.expect_download() as started:
        page.get_by_role("button", name="Download CSV").click()
    with open(started.value.path(), encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def expect_drawn(page, selector, count):
    page.wait_for_function(
        "([selector, count]) => [...document.querySelectorAll(selector)]"
        ".filter((image) => image.naturalWidth).length === count",
        arg=[selector, count],
    )


def expect_date(page, answer):
    expect(page.locator(".date .headline")).to_contain_text(span(answer.year_from, answer.year_to))


def tab_to(page, selector):
    for _ in range(12):
        if page.locator(f"{selector}:focus").count():
            return
        page.keyboard.press("Tab")
    pytest.fail(f"The keyboard does not reach {selector}")


def test_a_phone_gives_the_whole_answer_by_keyboard(page, server, predictor, known_photo):
    answer = predictor.predict(known_photo)
    page.set_viewport_size({"width": 340, "height": 700})
    page.goto(server)
    expect(page.locator("#intake")).to_be_visible()
    with page.expect_file_chooser() as chooser:
        tab_to(page, "#photos")
        page.keyboard.press("Space")
    chooser.value.set_files(known_photo)

    expect_date(page, answer)
    expect(page.locator(".date")).to_contain_text(answer.periods[0])
    expect(page.locator(".findings .notice")).to_have_count(int(answer.learned))
    doubt = "?" if answer.probability < 0.5 else ""
    expect(page.locator(".class .headline")).to_have_text(answer.label + doubt)
    chances = [share(c.probability, certain=False) for c in (answer, *answer.runners_up)]
    expect(page.locator(".chances li > :last-child")).to_have_text(chances)
    expect(page.locator(".parallels li")).to_contain_text([p.object for p in answer.parallels])
    expect_drawn(page, ".parallels img", len(answer.parallels))

    # The median's mark stands where the axis has that year.
    marks = page.locator(".axis span, .median").all()
    places = {int(m.inner_text()): (b := m.bounding_box())["x"] + b["width"] / 2 for m in marks}
    first, last = min(places), max(places)
    along = (places[answer.year] - places[first]) / (places[last] - places[first])
    assert along == pytest.approx((answer.year - first) / (last - first), abs=0.01)

    tab_to(page, "#evidence")
    page.keyboard.press("Enter")
    expect(page.locator("figcaption b")).to_contain_text(["decided the date", "for the class"])
    expect(page.locator(".figures")).to_be_focused()
    assert page.evaluate("document.documentElement.scrollWidth") <= 340


def test_many_photos_are_listed_and_downloaded_as_plain_text(page, server, predictor, known_photo):
    answer, photo = predictor.predict(known_photo), known_photo.read_bytes()
    page.goto(server)
    names = ["=1+1.jpg", 'a, "b";@c 像.jpg', "<b>notes.txt"]
    choose(page, *map(upload, names, [photo, photo, b"some words"]))
    expect(page.get_by_role("status")).to_have_text("3 statues, 1 with no answer")
    page.get_by_role("button", name="像").click()
    page.keyboard.press("ArrowRight")
    expect(page.locator("#answer h2")).to_have_text(names[2])

    first, second, failed = download(page)
    expect(page.locator(".verdict .alarm")).to_have_text(failed["prediction_note"])
    assert list(first) == ["image", "face", *added_columns(predictor.card)]
    assert (first["image"], second["image"]) == ("'=1+1.jpg", 'a, "b";\'@c 像.jpg')
    assert (first["predicted_year"], first["predicted_label"]) == (str(answer.year), answer.label)
    assert (first["model"], failed["predicted_year"]) == (answer.model, "")

    page.get_by_role("button", name="Clear").click()
    expect(page.locator("#results")).to_be_hidden()


def test_dropped_photos_of_one_statue_are_pooled_and_a_tiff_is_drawn(
    page, server, predictor, known_photo, photos
):
    tiff = io.BytesIO()
    Image.open(photos[-1]).resize((96, 96)).save(tiff, "TIFF")
    files = [tiff.getvalue(), known_photo.read_bytes()]
    page.goto(server)
    page.get_by_label("show one statue").check()
    dropped = page.evaluate_handle(
        """(files) => {
          const transfer = new DataTransfer();
          for (const bytes of files) transfer.items.add(new File([new Uint8Array(bytes)], "side"));
          return transfer;
        }""",
        list(map(list, files)),
    )
    page.dispatch_event("body", "drop", {"dataTransfer": dropped})
    expect_date(page, predictor.predict(*files))
    expect(page.get_by_role("status")).to_have_text("1 statue")
    expect_drawn(page, ".photo img", 1)


def test_the_key_the_cautions_and_an_unfamiliar_photo(page, locked, known_photo, noise):
    page.goto(f"{locked}/")
    unlock(page, "wrong")
    expect(page.get_by_text("That is not the key.")).to_be_visible()
    expect(page.locator("#intake")).to_be_hidden()
    unlock(page, KEY)
    expect(page.locator("#cautions li")).to_have_text(CAUTION)

    page.reload()
    choose(page, upload("noise.png", noise), upload("statue.jpg", known_photo.read_bytes()))
    expect(page.locator("#answer .headline")).to_have_text(["Unfamiliar"])
    expect(page.locator(".timeline, .class, .parallels, .evidence")).to_have_count(0)
    expect(page.locator("#statues .words span").first).to_have_text("Unfamiliar")
    unfamiliar, familiar = download(page)
    assert not any(cell for name, cell in unfamiliar.items() if name.startswith("predicted_"))
    assert unfamiliar["unfamiliar"] == "true"
    assert familiar["predicted_year"] and CAUTION in familiar["prediction_note"]

    page.get_by_role("button", name="statue.jpg").click()
    expect(page.locator(".parallels li").first).to_contain_text(MARKUP)
    expect_drawn(page, ".parallels img", 5)
    expect(page.locator("#injected")).to_have_count(0)


def test_a_busy_server_is_asked_again_and_a_lost_one_is_reported(
    page, server, predictor, known_photo
):
    page.goto(server)
    page.route("**/v1/predict*", lambda route: route.abort(), times=1)
    choose(page, known_photo)
    expect(page.locator(".verdict")).to_contain_text("cannot be reached")
    busy = {"status": 503, "headers": {"Retry-After": "1"}, "body": "busy"}
    page.route("**/v1/predict*", lambda route: route.fulfill(**busy), times=1)
    page.route("**/v1/predict*", lambda route: route.fulfill(status=500), times=1)
    page.get_by_role("button", name="Try again").click()
    expect_date(page, predictor.predict(known_photo))


def test_a_choice_of_face_is_sent_and_can_be_undone_after_a_refusal(page, server, known_photo):
    """The tiny model finds no faces, so two are added to its replies on their way."""
    asked = []

    def add_faces(route):
        reply = route.fetch()
        changes = {"finds_faces": True, "faces": [[10, 10, 30, 30], [60, 10, 30, 30]]}
        route.fulfill(response=reply, json=reply.json() | changes)

    page.route("**/v1/model", add_faces)
    page.route("**/v1/predict*", add_faces)
    page.goto(server)
    choose(page, upload("pair.jpg", known_photo.read_bytes()))
    expect(page.get_by_label("Face 1")).to_be_checked()

    def refuse(route):
        asked.append(route.request.post_data_buffer)
        route.fulfill(status=422, json={"error": "There is no face 2."})

    page.route("**/v1/predict*", refuse, times=1)
    page.locator(".boxes rect").last.click()
    expect(page.locator(".verdict")).to_contain_text("There is no face 2.")
    assert b'name="face"\r\n\r\n2\r\n' in asked[0]
    expect(page.locator(".date")).to_have_count(0)
    page.get_by_text("Face 1", exact=True).click()
    expect(page.locator(".date")).to_be_visible()


def test_another_face_is_chosen_by_keyboard(page, api, with_faces, shared_data):
    triad = shared_data / "japan-statues/images/055.jpg"
    faces = api.post(f"{with_faces}/v1/predict", content=triad.read_bytes()).json()["faces"]
    page.goto(f"{with_faces}/")
    choose(page, triad)
    expect(page.get_by_role("radio")).to_have_count(len(faces) + 1)
    page.get_by_label("Face 1").focus()
    page.keyboard.press("ArrowRight")
    expect(page.get_by_label("Face 2")).to_be_focused()
    expect(page.locator(".boxes .chosen")).to_have_attribute("x", str(faces[1][0]))
    assert download(page)[0]["face"] == " ".join(map(str, faces[1]))
    page.get_by_role("button", name="Show the evidence").click()
    expect(page.locator("figcaption b").last).to_have_text("The head")
    page.get_by_text("No face").click()
    assert download(page)[0]["face"] == ""
