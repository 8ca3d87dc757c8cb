"""The interactive report: its size, the time to write it, and how soon its slider answers in Chromium."""

import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright
from skimage import data

import terrazzo as tz

# From the slider's event until the new cut is on the canvas, with a region selected and mean colours shown.
SWEEP = """async () => {
  const slider = document.getElementById("slider"), times = [];
  for (let place = Number(slider.max); place >= 0; place--) {
    await new Promise(requestAnimationFrame);
    const start = performance.now();
    slider.value = place;
    slider.dispatchEvent(new Event("input"));
    document.body.getBoundingClientRect();
    times.push(performance.now() - start);
  }
  return times;
}"""


def mosaic(side, bands, cell=10):
    random = np.random.default_rng(0)
    cells = random.uniform(500, 4000, (side // cell, side // cell, bands)).astype(np.float32)
    values = cells.repeat(cell, axis=0).repeat(cell, axis=1)
    return values + 30 * random.standard_normal(values.shape, np.float32)


def main():
    images = {
        "photo, 512 x 512": data.astronaut,
        "map, 3000 x 3000 x 4": lambda: mosaic(3000, 4),
        "cube, 500 x 500 x 200": lambda: mosaic(500, 200),
    }
    print(
        "| image | regions | slider reaches | MB | writing, s | slider, ms: median, worst |\n"
        + "|---" * 6
        + "|"
    )
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, path = browser.new_page(viewport={"width": 1440, "height": 900}), Path(folder, "report.html")
        for name, make in images.items():
            result = tz.segment(make())
            result.report(path, overwrite=True)  # compiles, and finds the classes
            start = time.perf_counter()
            result.report(path, overwrite=True)
            seconds = time.perf_counter() - start
            page.goto(path.as_uri())
            page.wait_for_selector("body[data-ready]")
            page.check("[value=means]")
            page.click("#stage")
            times = page.evaluate(SWEEP)
            megabytes = path.stat().st_size / 1e6
            print(
                f"| {name} | {result.n_regions} | {page.get_attribute('#count', 'max')} "
                f"| {megabytes:.1f} | {seconds:.2f} | {np.median(times):.0f}, {max(times):.0f} |"
            )


if __name__ == "__main__":
    main()
