"""A real server and a real browser, for benchmarks, screenshots and the browser tests."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

from pipeline.core.paths import PROJECT_ROOT

MAP_SELECTOR = "svg:has([data-adcode])"
#: True while a map or the placeholder of deferred content has yet to draw or awaits a script run.
HAS_BUSY_COMPONENT = """[...document.querySelectorAll('[data-testid=stBidiComponentIsolated]')]
    .some(component => !component.shadowRoot?.querySelector('[aria-busy=false]'))"""
_CHROMIUM_ARGUMENTS = ["--disable-background-networking", "--disable-component-update", "--enable-unsafe-swiftshader"]


@contextmanager
def _run_server_process(
    arguments: Sequence[str], port_option: str, environment: Mapping[str, str]
) -> Iterator[tuple[str, subprocess.Popen[bytes]]]:
    with socket.socket() as port_socket:
        port_socket.bind(("127.0.0.1", 0))
        port = port_socket.getsockname()[1]
    command = [sys.executable, "-m", *arguments, port_option, str(port)]
    process = subprocess.Popen(command, cwd=PROJECT_ROOT, env={**os.environ, **environment}, stdout=subprocess.DEVNULL)
    try:
        while process.poll() is None:
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.05)
        yield f"http://127.0.0.1:{port}", process
    finally:
        process.kill()
        process.wait()


def run_server(
    workspace_directory: Path, environment: Mapping[str, str] | None = None
) -> AbstractContextManager[tuple[str, subprocess.Popen[bytes]]]:
    """Serve `workspace_directory` on a free loopback port, and yield the server's URL and process."""
    environment = {"GUANCHAO_HOME": str(workspace_directory), **(environment or {})}
    return _run_server_process(["pipeline.cli", "serve", "--no-browser"], "--port", environment)


def run_bare_server() -> AbstractContextManager[tuple[str, subprocess.Popen[bytes]]]:
    """Serve `bare_app.py` like `run_server`, with the project's Streamlit configuration."""
    arguments = ["streamlit", "run", "benchmarks/bare_app.py", "--server.headless=true"]
    return _run_server_process(arguments, "--server.port", {})


@contextmanager
def launch_chromium() -> Iterator[Browser]:
    """Yield a headless Chromium browser, and close it on exit."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_CHROMIUM_ARGUMENTS)
        try:
            yield browser
        finally:
            browser.close()


def wait_for_first_screen(page: Page, timeout: float = 120) -> None:
    """Wait up to `timeout` seconds until the page script has finished and the elements that it sent are rendered."""
    page.wait_for_function(
        f"""() => document.querySelector('[data-testid=stApp]')?.dataset.testScriptState === 'notRunning'
            && document.querySelector('[data-testid=stMain] [data-testid=stElementContainer]')
            && !document.querySelector('[data-script-running], [data-testid=stSkeleton], [data-stale=true]')
            && !{HAS_BUSY_COMPONENT}""",
        timeout=timeout * 1000,
    )


def wait_until_rendered(page: Page, timeout: float = 120) -> None:
    """Wait until the whole page is rendered, up to `timeout` seconds each for the first screen and the rest."""
    wait_for_first_screen(page, timeout)
    if page.locator("[data-fold]").count():
        page.get_by_test_id("stMain").dispatch_event("scroll")
        wait_for_first_screen(page, timeout)
