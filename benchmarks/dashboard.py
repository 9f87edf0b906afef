"""Dashboard latency in Chromium, from an input event until the server's response is rendered.

Each measurement alternates with its baseline, `bare_app.py`, so that both see the same machine load.
"""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import psutil
from playwright.sync_api import Browser, Page

from benchmarks.browser import (
    HAS_BUSY_COMPONENT,
    launch_chromium,
    run_bare_server,
    run_server,
    wait_for_first_screen,
    wait_until_rendered,
)
from benchmarks.measure import Measurement
from pages.components.shell.menu import MENU, list_empty_pages
from pipeline.core.i18n import t
from pipeline.storage.event import Event, SourceFile
from pipeline.storage.files import compute_digest
from pipeline.storage.workspace import Workspace

# The presentation page is excluded because it has no navigation menu.
_PAGES = [name for names in MENU.values() for name in names if name != "present"]
_SEARCH_WORDS = ("救援", "水位", "物资", "暴雨")
_BROWSER_COUNT, _CONCURRENT_ROUND_COUNT = 5, 4
#: The limits, as ratios to the bare page.
_MAX_PAGE_RATIO, _MAX_CONCURRENT_RATIO, _MAX_STARTUP_RATIO = 1.5, 2, 2
#: The interval is longer than the pause in the server's preloading.
_MAX_IDLE_CPU_PERCENT, _IDLE_SECONDS = 5, 5
_BASELINE_NAME = "bare page"
# Timed inside the browser, so that waiting on one browser does not count against another. The end of the script run is
# read from the WebSocket, because React may never render the running state of a short run.
_LATENCY_OBSERVER_SCRIPT = """() => {
    if (window.latency) return void (window.latency = {});
    window.latency = {};
    for (const kind of ['click', 'keydown'])
        document.addEventListener(kind, () => { window.latency.start = performance.now(); }, {capture: true});
    const recordWhenRendered = latency => requestIdleCallback(() => {
        const isRunning = document.querySelector('[data-testid=stApp]').dataset.testScriptState !== 'notRunning';
        const isDrawing = document.querySelector('[data-testid=stSkeleton]') || HAS_BUSY_COMPONENT;
        if (isRunning || isDrawing) return recordWhenRendered(latency);
        latency.seconds ??= (performance.now() - latency.start) / 1000;
    });
    const handleMessage = ({data}) => {
        // The protobuf encoding of a ForwardMsg whose `script_finished` is FINISHED_SUCCESSFULLY ends in these bytes.
        const isFinished = data.byteLength < 200 && new Uint8Array(data).slice(-2).join() === '48,0';
        if (isFinished && window.latency.start) recordWhenRendered(window.latency);
    };
    const send = WebSocket.prototype.send;
    WebSocket.prototype.send = function (data) {
        this.addEventListener('message', handleMessage);
        send.call(this, data);
    };
}""".replace("HAS_BUSY_COMPONENT", HAS_BUSY_COMPONENT)

_SCROLL_SCRIPT = """([placeholder]) => {
    if (placeholder?.ariaBusy !== 'false') return false;
    window.latency.start = performance.now();
    return document.querySelector('[data-testid=stMain]').dispatchEvent(new Event('scroll'));
}"""


def open_menu_page(page: Page, name: str) -> None:
    """Open the page `name` through the menu: its section's link, then its own unless it is the first."""
    section, names = next(item for item in MENU.items() if name in item[1])
    page_link = page.locator(".st-key-page_links").get_by_role("link", name=t(f"shell.page.{name}"), exact=True)
    if not page_link.count():
        labels = "|".join([t(f"shell.section.{section}"), t(f"shell.page.{name}")])
        page.get_by_test_id("stSidebar").get_by_role("link", name=re.compile(f"^({labels})$")).click()
        if name == names[0]:
            return
    page_link.click()


def _search_posts(page: Page, word: str) -> None:
    field = page.get_by_label(t("posts.field.words"))
    field.fill(word)
    field.press("Enter")


def _select_filter_option(page: Page, field: str, option_index: int) -> None:
    page.get_by_test_id("stMain").get_by_role("combobox", name=t(f"posts.field.{field}")).first.click()
    page.get_by_role("option").nth(option_index).click()


def _clear_filters(page: Page) -> None:
    page.get_by_role("button", name=t("posts.clear_filters")).click()


def _wait_for_latency(page: Page) -> float:
    return float(page.wait_for_function("window.latency.seconds", timeout=120_000, polling=50).json_value())


def _measure_concurrent_actions(actions: Sequence[tuple[Page, Callable[[], None]]]) -> list[float]:
    for page, action in actions:
        page.evaluate(_LATENCY_OBSERVER_SCRIPT)
        action()
    seconds = [_wait_for_latency(page) for page, _ in actions]
    for page, _ in actions:
        wait_for_first_screen(page)
    # Widgets take the server's values a moment later, and would overwrite what is typed before then.
    page.wait_for_timeout(250)
    return seconds


def _measure_action(page: Page, action: Callable[..., None], *arguments: object) -> float:
    return _measure_concurrent_actions([(page, partial(action, page, *arguments))])[0]


def _measure_scroll(page: Page) -> list[float]:
    """Measure the loading of the deferred content; nothing if there is none, or if the idle page has requested it."""
    page.evaluate(_LATENCY_OBSERVER_SCRIPT)
    is_deferred = page.locator("[data-fold]").evaluate_all(_SCROLL_SCRIPT)
    seconds = [_wait_for_latency(page)] if is_deferred else []
    wait_until_rendered(page)
    return seconds


def _compute_p95(seconds: Sequence[float]) -> float:
    return float(np.percentile(seconds, 95))


def _open_bare_page(page: Page) -> None:
    page.get_by_role("link", name="Open").click()


def _change_bare_filter(page: Page) -> None:
    page.get_by_role("combobox").click()
    page.get_by_role("option", selected=False).click()


def _wait_for_chart(page: Page) -> None:
    page.locator(".js-plotly-plot .main-svg").first.wait_for(timeout=300_000)


@dataclass(frozen=True)
class Servers:
    """The running dashboard at `url`, the bare page at `bare_url`, and a browser for both."""

    url: str
    bare_url: str
    server_pid: int
    browser: Browser


@contextmanager
def start_servers(workspace: Workspace) -> Iterator[Servers]:
    """Serve `workspace` and the bare page. The sessions in the block share the server's caches."""
    with run_server(workspace.root) as (url, server), run_bare_server() as (bare_url, _), launch_chromium() as browser:
        yield Servers(url, bare_url, server.pid, browser)


@contextmanager
def _open_sessions(servers: Servers, urls: Sequence[str]) -> Iterator[list[Page]]:
    """Open each of `urls` in a new session and wait for its chart, so that no measurement includes loading Plotly."""
    pages = [servers.browser.new_page(viewport={"width": 1440, "height": 900}) for _ in urls]
    for page, url in zip(pages, urls, strict=True):
        page.goto(url, timeout=120_000, wait_until="commit")
    for page in pages:
        _wait_for_chart(page)
        wait_until_rendered(page)
    yield pages
    for page in pages:
        page.close()


def _wait_for_preloading(server_pid: int) -> None:
    """Block until the server has preloaded its modules and warmed its caches."""
    while psutil.Process(server_pid).cpu_percent(interval=_IDLE_SECONDS) > _MAX_IDLE_CPU_PERCENT:
        pass


def _compare_p95(name: str, seconds: Sequence[float], bare_seconds: Sequence[float], limit: float) -> Measurement:
    name = f"{name}, 95th percentile of {len(seconds)}"
    return Measurement(name, _compute_p95(seconds), _compute_p95(bare_seconds), _BASELINE_NAME, limit)


def _measure_filters(page: Page, index: int) -> list[float]:
    """Measure a select box and a search, both chosen by `index`, separately: together they may select no post."""
    select_seconds = _measure_action(page, _select_filter_option, ("stage", "place")[index % 2], index // 2 % 2)
    _measure_action(page, _clear_filters)
    # Like a reader's page, this one holds all its content when the filter changes.
    wait_until_rendered(page)
    search_seconds = _measure_action(page, _search_posts, _SEARCH_WORDS[index % len(_SEARCH_WORDS)])
    _measure_action(page, _clear_filters)
    return [select_seconds, search_seconds]


def measure_page_latency(servers: Servers, event: Event) -> Iterator[Measurement]:
    """Measure each page's first visit, the content that it defers until a scroll, and uncached filters."""
    open_seconds: dict[str, float] = {}
    filter_seconds: dict[str, list[float]] = {}
    bare_open_seconds, bare_filter_seconds, scroll_seconds = [], [], []
    empty_pages = list_empty_pages(event.load_results())
    urls = [servers.bare_url, f"{servers.url}/sentiment?event={event.id}&polarity=neutral"]
    with _open_sessions(servers, urls) as (bare_page, page):
        # With the filter, only the server's own cache warming computes the unfiltered pages.
        _measure_action(page, open_menu_page, "posts")
        _measure_action(page, _clear_filters)
        _wait_for_preloading(servers.server_pid)
        for name in (name for name in _PAGES if name not in empty_pages):
            open_seconds[name] = _measure_action(page, open_menu_page, name)
            scroll_seconds += _measure_scroll(page)
            if page.get_by_label(t("posts.field.words")).count():
                filter_seconds[name] = _measure_filters(page, len(filter_seconds))
                # Otherwise the idle page would load its deferred content while the bare page is timed.
                wait_until_rendered(page)
                bare_open_seconds.append(_measure_action(bare_page, _open_bare_page))
                bare_filter_seconds.append(_measure_action(bare_page, _change_bare_filter))
    all_filter_seconds = [seconds for durations in filter_seconds.values() for seconds in durations]
    for name, seconds, bare_seconds in (
        ("open a page", list(open_seconds.values()), bare_open_seconds),
        ("change a filter", all_filter_seconds, bare_filter_seconds),
    ):
        yield _compare_p95(name, seconds, bare_seconds, _MAX_PAGE_RATIO)
        yield Measurement(f"{name}, median", median(seconds), median(bare_seconds), _BASELINE_NAME)
    if scroll_seconds:
        name = f"the rest of a page after a scroll, median of {len(scroll_seconds)}"
        yield Measurement(name, median(scroll_seconds), median(bare_open_seconds), _BASELINE_NAME)
    for name, duration in open_seconds.items():
        yield Measurement(f"page {name}: open", duration)
        if name in filter_seconds:
            yield Measurement(f"page {name}: slowest filter", max(filter_seconds[name]))


def _ensure_queued_run(workspace: Workspace, source: SourceFile, events: list[Event]) -> None:
    """Append a new event with `source` to `events` until one is queued behind another, so the worker never idles."""
    while len(events) < 2 or not workspace.run_queue.has_queued_run(events[-1].id):
        events.append(workspace.create_event("running"))
        events[-1].set_sources([source])
        workspace.run_queue.enqueue_run(events[-1].id)


def measure_concurrent_latency(
    servers: Servers, workspace: Workspace, event: Event, export_path: Path
) -> Iterator[Measurement]:
    """Measure page loads in five concurrent sessions while the worker analyses other events."""
    source = SourceFile(export_path.name, compute_digest(export_path), export_path)
    background_events: list[Event] = []
    seconds: list[float] = []
    bare_seconds: list[float] = []
    empty_pages = list_empty_pages(event.load_results())
    first_pages = [names[0] for names in MENU.values() if names[0] not in empty_pages]
    urls = [f"{servers.url}/sentiment?event={event.id}", servers.bare_url] * _BROWSER_COUNT
    with _open_sessions(servers, urls) as sessions:
        pages, bare_pages = sessions[::2], sessions[1::2]
        _wait_for_preloading(servers.server_pid)
        for round_index in range(_CONCURRENT_ROUND_COUNT):
            _ensure_queued_run(workspace, source, background_events)
            names = [first_pages[(round_index + 3 * index + 1) % len(first_pages)] for index in range(_BROWSER_COUNT)]
            seconds += _measure_concurrent_actions(
                [(page, partial(open_menu_page, page, name)) for page, name in zip(pages, names, strict=True)]
            )
            for page in pages:
                wait_until_rendered(page)
            _ensure_queued_run(workspace, source, background_events)
            bare_seconds += _measure_concurrent_actions([(page, partial(_open_bare_page, page)) for page in bare_pages])
    for background_event in background_events:
        workspace.delete_event(background_event)
    yield _compare_p95("five browsers during an analysis", seconds, bare_seconds, _MAX_CONCURRENT_RATIO)


def _measure_startup(browser: Browser, workspace_directory: Path | None) -> float:
    """Return the seconds from the start command to the first chart. None as the directory starts the bare page."""
    with browser.new_page() as page:
        start = time.perf_counter()
        with run_server(workspace_directory) if workspace_directory else run_bare_server() as (url, _):
            page.goto(f"{url}/overview" if workspace_directory else url, timeout=120_000)
            if workspace_directory:
                page.get_by_role("button", name=t("workspace.demo.flood")).click(timeout=120_000)
            _wait_for_chart(page)
            return time.perf_counter() - start


def measure_demo_startup(workspace_directory: Path) -> Iterator[Measurement]:
    """Measure the time from the start command, with an empty workspace, to the flood demo's first overview chart."""
    with launch_chromium() as browser:
        # The first start also warms the browser and the file cache, and is discarded.
        _, bare_seconds, seconds = (_measure_startup(browser, path) for path in (None, None, workspace_directory))
    yield Measurement("start command to the demo's overview", seconds, bare_seconds, "bare start", _MAX_STARTUP_RATIO)
