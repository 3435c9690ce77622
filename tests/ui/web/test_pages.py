"""The viewer's script in Chromium, with the mouse, touches and keys."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import foldviz
from benchmarks.browser import CHROMIUM, chromium
from foldviz.core.palette import told_apart
from foldviz.figures.web_files import viewer_script

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium")
PHONE = {"viewport": {"width": 390, "height": 720}, "has_touch": True, "is_mobile": True}
LONG = "a class whose name goes on for far too long to show, "


@pytest.fixture(scope="module")
def files(tmp_path_factory, private_folders):
    folder = tmp_path_factory.mktemp("pages")
    foldviz.figure(foldviz.open("adder"), folder / "adder.html", transparent=True)
    rng = np.random.default_rng(0)
    layer = rng.standard_normal((900, 6))
    texts = [f"<b>w{row}</b>" for row in range(900)]
    foldviz.figure(foldviz.from_arrays(layer, {"text": texts}, text="text"), folder / "words.html")
    layers = {f"block{at}": layer + 0.1 * rng.standard_normal(layer.shape) for at in range(14)}
    foldviz.report(foldviz.from_arrays(layers, {LONG * 2: layer[:, 0] > 0}), folder / "report.html")
    return folder


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def visit(browser, files):
    errors = []
    pages = []

    def opened(name, anchor="", **device):
        pages.append(page := browser.new_page(**device))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto((files / name).as_uri() + anchor)
        if name != "host.html":
            page.locator(".row", has_text="Drag to turn").first.wait_for()
            settle(page)
        return page

    yield opened
    for page in pages:
        page.close()
    assert not errors


def settle(page):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")


def of_viewer(page, expression):
    settle(page)
    return page.locator(".foldviz-viewer").first.evaluate(f"({{viewer}}) => {expression}")


def place_of_a_dot(page):
    box = page.locator("canvas").bounding_box()
    x, y, _ = of_viewer(page, "viewer.picture.placeOf(0)")
    return box["x"] + x, box["y"] + y


def ink(page):
    """The mean brightness of what is drawn, from 0 to 255."""
    pixels = "viewer.picture.pen.getImageData(0, 0, viewer.canvas.width, viewer.canvas.height).data"
    drawn = "[...pixels.keys()].filter((at) => at % 4 === 0 && pixels[at + 3] > 250)"
    mean = "drawn.reduce((sum, at) => sum + pixels[at], 0) / drawn.length"
    return of_viewer(page, f"{{ const pixels = {pixels}, drawn = {drawn}; return {mean}; }}")


def swipe(page, *paths):
    """Each finger goes from one place to another."""
    session = page.context.new_cdp_session(page)
    for step, fingers in enumerate(np.linspace(*np.swapaxes(paths, 0, 1), 12).tolist()):
        points = [{"x": x, "y": y, "id": at} for at, (x, y) in enumerate(fingers)]
        kind = "touchMove" if step else "touchStart"
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_the_mouse_turns_zooms_reads_and_restores(visit):
    page = visit("words.html")
    opening = of_viewer(page, "viewer.camera()")
    page.mouse.move(*place_of_a_dot(page))
    page.locator(".row", has_text="</b>").wait_for()
    assert not page.locator(".row b").count()
    named = set(of_viewer(page, "viewer.picture.lettering.written"))
    before = place_of_a_dot(page)
    for _ in range(4):
        page.mouse.wheel(0, -200)
    page.wait_for_function("document.querySelector('.foldviz-viewer').viewer.camera().zoom > 4")
    assert place_of_a_dot(page) == pytest.approx(before, abs=5)
    assert len(set(of_viewer(page, "viewer.picture.lettering.written")) - named) > 5
    page.get_by_label("Restore the view").click()
    assert of_viewer(page, "viewer.camera()") == opening
    page.mouse.dblclick(600, 300)
    assert of_viewer(page, "viewer.camera()")["zoom"] > 1.5
    page.mouse.down()
    page.mouse.move(700, 330, steps=3)
    page.mouse.up()
    assert of_viewer(page, "viewer.camera()")["azimuth"] == pytest.approx(opening["azimuth"] - 40)


def test_keys_turn_zoom_and_read_and_turning_never_crops_the_box(visit):
    page = visit("words.html")
    page.locator("canvas").focus()
    corners = "viewer.picture.edges.flat().map((corner) => viewer.picture.lens.project(corner))"
    size = page.locator("canvas").bounding_box()
    for key in ["ArrowLeft", "ArrowDown"] * 8:
        page.keyboard.press(key)
        places = np.array(of_viewer(page, corners))[:, :2]
        assert (places > 0).all() and (places < [size["width"], size["height"]]).all()
    page.keyboard.press("+")
    assert of_viewer(page, "viewer.camera()")["zoom"] > 1
    page.keyboard.press("n")
    page.locator(".row", has_text="Row 0: <b>w0</b>").wait_for()
    page.keyboard.press("0")
    assert of_viewer(page, "viewer.camera()")["zoom"] == 1


def test_the_slider_steers_each_row_and_reset_takes_the_thumb_back(visit):
    page = visit("adder.html")
    slider = page.get_by_label("τ")
    rest = slider.input_value()
    slider.fill("17")
    assert slider.get_attribute("aria-valuetext") == "17"
    assert page.locator("tr").nth(1).inner_text().startswith("17")
    page.locator("canvas").press("n")
    page.locator(".row", has_text="→ 17)").wait_for()
    page.get_by_text("Reset").click()
    assert (slider.input_value(), slider.get_attribute("aria-valuetext")) == (rest, "off")


def test_on_a_phone_it_fits_a_tap_reads_and_a_pinch_zooms(visit):
    page = visit("adder.html", **PHONE | {"viewport": {"width": 390, "height": 560}})
    assert page.evaluate("document.documentElement.scrollHeight") <= 560
    page.touchscreen.tap(*place_of_a_dot(page))
    page.locator(".row", has_text="Row ").wait_for()
    swipe(page, [(170, 150), (110, 150)], [(220, 150), (280, 150)])
    assert of_viewer(page, "viewer.camera()")["zoom"] > 2
    box = page.get_by_label("τ").bounding_box()
    y = box["y"] + box["height"] / 2
    swipe(page, [(60, y), (61, y - 150)])
    assert page.locator("output").inner_text() == "Drag τ to change it"
    swipe(page, [(box["x"] + box["width"] / 2, y), (330, y)])
    page.locator("output", has_text="τ = 5").wait_for()


def test_an_iframe_that_starts_hidden_is_drawn_when_shown(visit, files):
    frame = '<iframe src="words.html" width="700" height="500"></iframe>'
    (files / "host.html").write_text(f"<details><summary>More</summary>{frame}</details>")
    page = visit("host.html")
    page.wait_for_timeout(500)
    page.get_by_text("More").click()
    page.frames[1].wait_for_function("document.querySelector('[data-scene]').viewer?.picture.drawn")
    assert 100 < ink(page.frames[1]) < 255


def test_it_follows_the_readers_theme(visit):
    page = visit("adder.html")
    light = ink(page)
    page.emulate_media(color_scheme="dark")
    assert ink(page) < light - 40
    assert page.evaluate("getComputedStyle(document.body).color") == "rgb(232, 234, 237)"
    assert ink(visit("adder.html", "#dark")) < light - 40


def test_a_reports_grid_hides_no_layer_on_a_phone_or_on_paper(visit):
    page = visit("report.html", **PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    last = page.locator(".grid li", has_text="block13").bounding_box()
    assert last["x"] + last["width"] <= 390
    page.emulate_media(media="print", color_scheme="dark")
    style = page.locator(".charts figure").first.evaluate("(part) => ({...getComputedStyle(part)})")
    assert (style["breakInside"], style["printColorAdjust"]) == ("avoid", "exact")
    assert page.evaluate("getComputedStyle(document.body).color") == "rgb(29, 35, 42)"
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert not page.locator("details:not([open])").count()


def test_the_live_view_says_when_its_kernel_does_not_answer(browser):
    page = browser.new_page()
    model = "{ get() {}, off() {}, send() {}, on(_, receive) { window.receive = receive; } }"
    start = f"render({{ model: {model}, el: document.body }});"
    page.add_script_tag(content=viewer_script("widget") + start, type="module")
    page.get_by_label("Sentence").fill("hello")
    waiting = page.get_by_text("Waiting for the kernel")
    waiting.wait_for()
    page.evaluate("""receive('{"heard": true}')""")
    assert waiting.is_hidden()
    page.close()


@given(st.sets(st.text("ab ", max_size=50), max_size=6))
def test_long_names_that_differ_stay_apart_in_a_legend(endings):
    assert len(set(told_apart([LONG + ending for ending in endings]))) == len(endings)
