"""Locating against `jieba.lcut`, a table of 800,000 points of interest, and the map's day slider in Chromium."""

import time
from pathlib import Path

import numpy as np
import polars as pl
from playwright.sync_api import Page

from benchmarks.browser import MAP_SELECTOR, launch_chromium, run_server, wait_until_rendered
from benchmarks.measure import Measurement, estimate_jieba_seconds, measure_seconds
from pipeline.core.admin_units import load_units
from pipeline.core.paths import SAMPLE_DATA_DIRECTORY
from pipeline.features import registry
from pipeline.features.geo.algorithms.locating import compute_place_votes, locate_posts
from pipeline.features.geo.settings import PlaceSettings
from pipeline.features.geo.side_tables import parse_points_of_interest
from pipeline.posts.importing.preparation import read_texts
from pipeline.storage.workspace import Workspace

POI_COUNT, SLIDER_MOVE_COUNT = 800_000, 12
# From the key to the second frame after the map's title has changed, by when the browser has painted it.
_SLIDER_OBSERVER_SCRIPT = """svg => {
    const frame = svg.parentElement;
    const title = () => frame.firstChild.getAttribute('aria-label');
    const before = title();
    window.took = null;
    document.addEventListener('keydown', () => {
        const began = performance.now();
        const watcher = new MutationObserver(() => {
            if (title() === before) return;
            watcher.disconnect();
            requestAnimationFrame(() => requestAnimationFrame(() => window.took = (performance.now() - began) / 1000));
        });
        watcher.observe(frame, {childList: true});
    }, {capture: true, once: true});
}"""


def _build_random_pois() -> pl.DataFrame:
    rng = np.random.default_rng(0)
    names = rng.integers(0x4E00, 0x5E00, (POI_COUNT, 6), np.uint32).view("U6").ravel()
    return pl.DataFrame({"name": names, "adcode": rng.choice(list(load_units("county")), POI_COUNT)})


def _measure_slider_move(page: Page) -> float:
    page.locator(MAP_SELECTOR).evaluate(_SLIDER_OBSERVER_SCRIPT)
    page.get_by_role("slider").press("ArrowLeft")
    seconds = page.wait_for_function("window.took", timeout=60_000).json_value()
    wait_until_rendered(page)
    time.sleep(0.3)
    return float(seconds)


def measure_slider_latency(workspace: Workspace, event_id: str) -> Measurement:
    """Measure the median latency of moving the map's day slider."""
    with run_server(workspace.root) as (url, _), launch_chromium() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.goto(f"{url}/map?event={event_id}")
        page.locator(MAP_SELECTOR).wait_for(timeout=120_000)
        wait_until_rendered(page)
        return Measurement(
            "A move of the day slider, median",
            float(np.median([_measure_slider_move(page) for _ in range(SLIDER_MOVE_COUNT)])),
            limit=0.5,
        )


def run_benchmark(directory: Path) -> list[Measurement]:
    """Time post location, with and without points of interest, and the day slider."""
    posts = read_texts(SAMPLE_DATA_DIRECTORY / "flood.zip", "benchmark")
    jieba_seconds = estimate_jieba_seconds(posts["text"].to_list())
    locate_posts(posts.head(1))
    measurements = [
        Measurement(
            f"Locating {len(posts):,} posts",
            measure_seconds(lambda: locate_posts(posts)),
            jieba_seconds,
            "J",
            limit=0.1,
        )
    ]

    table, poi_path, settings = _build_random_pois(), directory / "poi.parquet", PlaceSettings()
    read_seconds = measure_seconds(lambda: parse_points_of_interest(table, "poi").write_parquet(poi_path))
    load_seconds = measure_seconds(lambda: compute_place_votes(posts.head(1), settings, poi_path))
    measurements += [
        Measurement(f"Checking and loading {POI_COUNT:,} points of interest", read_seconds + load_seconds),
        Measurement(
            "Locating with them",
            measure_seconds(lambda: compute_place_votes(posts, settings, poi_path)),
            jieba_seconds,
            "J",
            limit=0.1,
        ),
    ]

    workspace = Workspace(directory / "geo")
    event = workspace.create_event("flood")
    with (SAMPLE_DATA_DIRECTORY / "flood.zip").open("rb") as content:
        event.add_source("flood.zip", content)
    registry.run_pipeline(workspace, event)
    return [*measurements, measure_slider_latency(workspace, event.id)]
