"""The middleware that adds scripts to Streamlit's `index.html`, where they run before Streamlit's own."""

import re
from functools import cache
from http import HTTPStatus
from pathlib import Path

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit import file_util
from streamlit.url_util import make_url_path

from pages.components.shell.scripts import build_head_elements

#: These describe Streamlit's file, not the modified page.
_FILE_HEADERS = ("Content-Encoding", "ETag", "Last-Modified", "Accept-Ranges")


@cache
def _build_index_page() -> bytes:
    html = Path(file_util.get_static_dir(), "index.html").read_text("utf-8")
    return html.replace("</head>", f"{build_head_elements()}</head>", 1).encode()


def _is_page_request(scope: Scope) -> bool:
    """Return whether `scope` requests the root or a page's URL, whose last segment has no file extension."""
    root_path = make_url_path(st.get_option("server.baseUrlPath"), "").rstrip("/")
    return scope.get("method") == "GET" and bool(re.fullmatch(rf"{re.escape(root_path)}/\w*", scope["path"]))


class IndexPageMiddleware:
    """Replaces the body of a successful response for a page's URL. Errors, redirects and cookies are preserved."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_replaced = False

        async def send_index_page(message: Message) -> None:
            nonlocal is_replaced
            if message["type"] == "http.response.start" and message["status"] in (
                HTTPStatus.OK,
                HTTPStatus.NOT_MODIFIED,
            ):
                is_replaced, body, headers = True, _build_index_page(), MutableHeaders(scope=message)
                for name in _FILE_HEADERS:
                    del headers[name]
                headers.update({"Content-Type": "text/html; charset=utf-8", "Content-Length": str(len(body))})
                headers["Cache-Control"] = "no-cache"
                await send({**message, "status": HTTPStatus.OK})
                await send({"type": "http.response.body", "body": body})
            elif not is_replaced:
                await send(message)

        await self._app(scope, receive, send_index_page if _is_page_request(scope) else send)
