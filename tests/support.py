"""Helpers that create small analysed events and run pages without a browser."""

import csv
import io
import zipfile
from functools import cache

import plotly.io
import streamlit as st
from streamlit.testing.v1 import AppTest

from pipeline.core.paths import PROJECT_ROOT, SAMPLE_DATA_DIRECTORY
from pipeline.features import registry


@cache
def build_sample_csv(demo="flood", row_stride=15):
    """Return every `row_stride`-th row of the `demo` export as CSV bytes."""
    with zipfile.ZipFile(SAMPLE_DATA_DIRECTORY / f"{demo}.zip") as archive:
        name = next(name for name in archive.namelist() if name.endswith(".csv"))
        header, *rows = csv.reader(io.StringIO(archive.read(name).decode("utf-8-sig"), newline=""))
    buffer = io.StringIO()
    csv.writer(buffer).writerows([header, *rows[::row_stride]])
    return buffer.getvalue().encode()


def create_analysed_event(workspace, content, name="测试事件", targets=None):
    """Create an event from the CSV `content`, run `targets` (by default the whole analysis) and return it."""
    event = workspace.create_event(name)
    event.add_source("export.csv", io.BytesIO(content))
    registry.run_pipeline(workspace, event, targets)
    return event


def run_page(name, event=None, language="zh"):
    """Return the page after its first run."""
    st.config.set_option("server.address", "127.0.0.1")
    app = AppTest.from_file(str(PROJECT_ROOT / "app.py"), default_timeout=120)
    app.session_state["language"] = language
    # AppTest cannot open an expander.
    app.session_state["expander.settings"] = app.session_state["expander.editor"] = True
    if event:
        app.session_state["event"] = event.id
    return app.switch_page(f"pages/{name}.py").run()


def open_page(name, event=None, language="zh"):
    """Run the page once, assert that it shows no error, and return it."""
    app = run_page(name, event, language)
    assert not app.exception, app.exception
    assert not app.error, [error.value for error in app.error]
    for chart in app.get("plotly_chart"):
        plotly.io.from_json(chart.proto.spec)  # Raises for an invalid specification, which pages do not validate.
    return app
