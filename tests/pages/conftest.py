"""Fixtures of the browser tests. Starting Chromium and a server costs more than most tests do."""

import shutil

import pytest
from playwright.sync_api import expect

from benchmarks.browser import launch_chromium, run_server

expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def browser():
    with launch_chromium() as browser:
        yield browser


@pytest.fixture
def create_context(browser):
    """A function like `browser.new_context`. Its contexts close after the test."""
    yield browser.new_context
    for context in browser.contexts:
        context.close()


@pytest.fixture(scope="module")
def shared_server_url(analysed_workspace_directory, tmp_path_factory):
    """The URL of a server on a copy of the analysed workspace, for tests that change nothing in it."""
    directory = shutil.copytree(analysed_workspace_directory, tmp_path_factory.mktemp("shared") / "home")
    with run_server(directory, {"HF_HUB_OFFLINE": "1"}) as (url, _):
        yield url
