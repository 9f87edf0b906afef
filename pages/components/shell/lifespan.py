"""The ASGI lifespan of the dashboard."""

import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from streamlit.web.server import server_util


@asynccontextmanager
async def open_browser_on_startup(_app: st.App) -> AsyncIterator[None]:
    """Open the dashboard's URL unless `server.headless` is set. Streamlit omits this step for an `st.App`."""
    if not st.get_option("server.headless"):
        has_public_host = st.config.is_manually_set("browser.serverAddress")
        host = st.get_option("browser.serverAddress" if has_public_host else "server.address") or "localhost"
        url = server_util.get_url(server_util.get_display_address(host))
        # The socket is already listening. `webbrowser.open` can block until the browser exits.
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
    yield
