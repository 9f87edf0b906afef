"""Take the README's screenshots from the flood demo: `python -m scripts.screenshots`. It needs chromium on the PATH."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.browser import launch_chromium, run_server, wait_until_rendered
from pipeline.core.paths import PROJECT_ROOT
from pipeline.features import registry
from pipeline.features.archive.demos import open_demo
from pipeline.storage.workspace import Workspace

PAGES = ("overview", "map", "topics", "forecast")


def main() -> None:
    """Analyse the flood demo and save a screenshot of each of `PAGES`."""
    with TemporaryDirectory() as directory:
        workspace = Workspace(Path(directory))
        open_demo(workspace, "flood")
        while run := workspace.run_queue.claim_next_run():
            registry.execute_run(workspace, run)
        with run_server(workspace.root) as (url, _), launch_chromium() as browser:
            page = browser.new_page(viewport={"width": 1440, "height": 940})
            for name in PAGES:
                page.goto(f"{url}/{name}")
                page.get_by_test_id(re.compile("stMetric|stPlotlyChart")).first.wait_for(state="attached")
                wait_until_rendered(page)
                page.wait_for_timeout(3000)  # the map draws after its script has ended
                page.screenshot(path=PROJECT_ROOT / "docs" / "images" / f"{name}.png")


if __name__ == "__main__":
    main()
