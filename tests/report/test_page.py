"""The report, as headless Chromium shows it."""

import io
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import tifffile
from results import NORTH_UP, patches, photo, result_of, run
from scenes import shaded_balls

import terrazzo as tz
from terrazzo.report.page import build
from terrazzo.report.palette import palette

HOSTILE = "</script><img src=x onerror=alert(1)> $(id) $data ' <!--"


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("needs Chromium on PATH (Debian: chromium)")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report, or a result's. The test fails on any console message, dialog or request."""
    faults, context = [], browser.new_context(offline=True, viewport={"width": 1280, "height": 800})
    context.set_default_timeout(60_000)

    def opened(source):
        path = source
        if isinstance(source, tz.Segmentation):
            source.report(path := tmp_path / "shown.html", overwrite=True)
        address, page = Path(path).resolve().as_uri(), context.new_page()
        page.on(
            "console", lambda message: message.type in ("error", "warning") and faults.append(message.text)
        )
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
        page.on("request", lambda sent: sent.url.startswith((address, "data:")) or faults.append(sent.url))
        page.goto(address)
        page.wait_for_selector("body[data-ready]")
        return page

    yield opened
    context.close()
    assert faults == []


@pytest.fixture(scope="module")
def balls():
    return tz.segment(shaded_balls(size=96)[0], min_size=6)


def spot(page, x, y):
    """Where on the screen the middle of a pixel of the picture is."""
    box, width = page.locator("#picture").bounding_box(), page.evaluate("picture.naturalWidth")
    zoom = box["width"] / width
    return box["x"] + (x + 0.5) * zoom, box["y"] + (y + 0.5) * zoom


def click(page, x, y):
    """The number of the region at a pixel, its facts, and its table of bands."""
    page.mouse.click(*spot(page, x, y))
    facts = dict(
        zip(*(page.locator(f"#facts {tag}").all_text_contents() for tag in ("dt", "dd")), strict=True)
    )
    cells = np.array(page.locator("#bands td").all_text_contents()).reshape(-1, 3)
    return int(page.text_content("#region-title").removeprefix("Region") or 0), facts, cells


def check_region(page, result, x, y):
    number, facts, cells = click(page, x, y)
    inside = result.regions == result.regions[y, x]
    rows, columns = np.nonzero(inside)
    values = result.image.cube[inside].astype(float)
    assert number == result.regions[y, x]
    assert facts["Pixels"].startswith(f"{inside.sum():,} (")
    assert facts["Box"] == f"x {columns.min()} to {columns.max()}, y {rows.min()} to {rows.max()}"
    centre = [float(text) for text in re.findall(r"[\d.]+", facts["Centroid"])]
    np.testing.assert_allclose(centre, [columns.mean(), rows.mean()], atol=0.051)
    expected = np.stack([values.mean(axis=0), values.std(axis=0)], axis=1)
    np.testing.assert_allclose(cells[:, 1:].astype(float), expected, rtol=1e-4, atol=1e-4)
    return facts


def colour_at(page, x, y):
    picture = PIL.Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    return picture.getpixel(tuple(map(int, spot(page, x, y))))


def test_the_slider_gives_pythons_cuts(show, balls):
    page, counts = show(balls), []
    assert page.input_value("#count") == str(balls.n_regions)
    last = int(page.get_attribute("#slider", "max"))
    for place in (0, last // 3, last // 2, last):
        page.fill("#slider", str(place))
        counts.append(int(page.input_value("#count")))
        same = eval(page.text_content("#call"), {"result": balls})
        assert same.n_regions == counts[-1]
        for x, y in ((26, 26), (70, 75), (94, 2)):
            check_region(page, same, x, y)
    assert counts == sorted(set(counts))
    assert (counts[0], counts[-1]) == (1, balls.cut(n_regions=10**6, min_size=6).n_regions)
    page.click("#reset")
    assert check_region(page, balls, 26, 26)["Class"] == str(balls.classes[26, 26])


def test_the_scale_shown_gives_the_same_cut(show, balls):
    page = show(balls)
    count = balls.cut(scale=0.7, min_size=6).n_regions
    page.fill("#count", str(count))
    page.press("#count", "Enter")
    scale = float(page.text_content("#scale").removeprefix("about scale"))
    assert balls.cut(scale=scale, min_size=6).n_regions == count


def test_the_command_shown_gives_the_cut_and_names_no_folder(show, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source, mask = tmp_path / "-it's $(a) <b>.png", np.ones((80, 90), np.uint8)
    PIL.Image.fromarray(shaded_balls(size=96)[0]).save(source)
    mask[:, 44:46] = 0
    PIL.Image.fromarray(mask).save("mask.png")
    options = ["--crop", "0,0,90,80", "--mask", tmp_path / "mask.png", "--min-size", 4, "--n-classes", 3]
    assert run("segment", source, "-o", tmp_path / "out", "--report", *options).exit_code == 0
    assert tmp_path.name not in Path("out/report.html").read_text()
    page = show("out/report.html")
    assert page.text_content("h1") == source.name
    assert not page.is_visible("#command")  # three classes are no cut of the tree
    page.fill("#slider", "0")
    assert page.input_value("#count") == "2"  # the mask parts the image
    page.fill("#slider", "7")
    program, *words = shlex.split(page.inner_text("#command"))
    assert (program, run(*words).exit_code) == ("terrazzo", 0)
    regions = tifffile.imread(f"{words[-1]}/regions.tif")
    assert regions.max() == int(page.input_value("#count"))
    number, facts, _ = click(page, 70, 70)
    assert (number, facts["Pixels"].split()[0]) == (regions[70, 70], f"{(regions == number).sum():,}")


@pytest.mark.parametrize("method", ["fsd", "gt", "kmeans", "spectral", "meanshift"])
def test_every_method_has_a_report_and_only_a_tree_a_slider(show, method):
    result = tz.segment(photo()[0], method=method, n_classes=3)
    page = show(result)
    assert not page.is_visible("#slider")
    check_region(page, result, 30, 20)
    assert page.locator("#histogram [data-class]").count() == 3


def test_fills_and_boundaries_are_painted(show):
    result = result_of(photo()[1] + 1, photo()[0])
    page = show(result)
    assert colour_at(page, 30, 20) == tuple(result.image.data[20, 30])
    page.check("[value=means]")
    assert colour_at(page, 30, 20) == tuple(result.picture("means")[20, 30])
    page.check("[value=classes]")
    assert colour_at(page, 30, 20) == tuple(palette(2)[2])
    for wanted in (True, False):
        page.set_checked("#boundaries", wanted)
        row = np.array(PIL.Image.open(io.BytesIO(page.locator("#stage").screenshot())).convert("RGB"))[200]
        assert (row == (255, 235, 0)).all(axis=1).sum() == 2 * wanted


def test_zoom_and_pan_keep_the_picture_under_the_pointer(show):
    result = result_of(georeference=NORTH_UP)
    page = show(result)
    y, x = np.argwhere(result.regions[14:, 20:])[0] + (14, 20)
    start, width = spot(page, x, y), page.locator("#picture").bounding_box()["width"]
    page.mouse.move(*start)
    page.mouse.wheel(0, -200)
    page.screenshot()  # the wheel is handled by the next frame
    assert page.locator("#picture").bounding_box()["width"] > 1.3 * width
    np.testing.assert_allclose(spot(page, x, y), start, atol=1)
    page.mouse.down()
    page.mouse.move(start[0] + 40, start[1] - 30, steps=3)
    page.mouse.up()
    np.testing.assert_allclose(spot(page, x, y), np.add(start, (40, -30)), atol=1)
    assert page.text_content("#region-title") == "Region"  # a drag is no click
    assert (
        float(check_region(page, result, x, y)["Area"])
        == 100 * (result.regions == result.regions[y, x]).sum()
    )
    page.click("#fit")
    assert page.locator("#picture").bounding_box()["width"] == pytest.approx(width)


def test_names_stay_text_and_a_phone_needs_no_sideways_scrolling(show):
    names = [f"{HOSTILE}{n}" for n in range(5)]
    page = show(result_of(np.ones((20, 30)), n_bands=5, band_names=names, files=[Path("<b>" + "x" * 90)]))
    assert click(page, 5, 5)[2][:, 0].tolist() == names
    assert (page.locator("img").count(), page.locator("b").count()) == (1, 0)
    assert page.is_visible("#spectrum")
    page.click("summary")
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_volume_shows_three_cuts_and_measures_whole_regions(show):
    result = result_of(np.repeat([1, 2], 8 * 16 * 6).reshape(12, 8, 16), spacing=(2, 1, 1))
    page = show(result)
    assert page.text_content("#view-note") == "Cuts at z = 6, y = 4, x = 8."
    number, facts, _ = click(page, 28, 2)
    assert (number, facts["Voxels"], facts["Volume"]) == (1, "768 (50%)", "1536")


@pytest.mark.parametrize(
    "data", [np.full((9, 9), np.nan), np.full((9, 9), 7), np.ones((1, 1)), np.eye(1, 4000)]
)
def test_empty_constant_and_thin_images(show, data):
    result = tz.segment(data)
    assert show(result).text_content("#summary").startswith(f"{result.n_regions} region")


def test_more_regions_than_are_measured_are_still_drawn_and_numbered(show, monkeypatch):
    monkeypatch.setattr(build, "_MOST_PIECES", 3)
    result = result_of()
    sizes = np.bincount(result.regions.ravel()) * (np.arange(result.n_regions + 1) > 0)
    page = show(result)
    check_region(page, result, *np.argwhere(result.regions == sizes.argmax())[0][::-1])
    y, x = np.argwhere(result.regions == sizes[1:].argmin() + 1)[0]
    assert click(page, x, y)[:2] == (result.regions[y, x], {"Class": str(result.classes[y, x])})
    assert "regions.csv" in page.text_content("#region-note")


def test_the_worst_input_fits_in_ten_megabytes(tmp_path):
    random = np.random.default_rng(0)
    noise = random.integers(0, 256, (1500, 1500, 3), np.uint8)
    result_of(random.integers(1, 200, noise.shape[:2]), noise).report(tmp_path / "noise.html")
    result_of(patches((40, 40)), n_bands=3000).report(tmp_path / "bands.html")
    assert max(path.stat().st_size for path in tmp_path.iterdir()) < 10_000_000


def test_a_report_is_replaced_only_on_request_and_goes_with_its_result(tmp_path):
    result = result_of()
    result.save(tmp_path, report=True)
    with pytest.raises(tz.WriteError, match="already exists"):
        result.report(tmp_path / "report.html")
    result.save(tmp_path, overwrite=True)
    assert not (tmp_path / "report.html").exists()


def test_a_grey_photo_under_a_model_of_colour_has_a_report(tmp_path):
    result = tz.segment(photo()[0][..., 0], model=tz.fit([photo()[0]]))
    result.report(tmp_path / "report.html")
    assert '"title":"band_1"' in (tmp_path / "report.html").read_text()
