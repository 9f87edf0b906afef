"""Authorization of HTTP uploads and downloads, which Streamlit serves outside any script run.

Sign-in happens in a script run, over the WebSocket, where no cookie can be set. The middleware therefore gives every
browser a random ID in a cookie, and each script run registers its session's role under that ID.
"""

import secrets
import threading
from dataclasses import dataclass
from http import HTTPStatus
from weakref import WeakSet

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.url_util import make_url_path

from pipeline.core import access
from pipeline.core.access import Role
from pipeline.core.errors import UserError

BROWSER_ID_COOKIE = "guanchao_browser_id"
_GRANT_STATE_KEY = "authorization.grant"
_SAFE_METHODS = ("GET", "HEAD", "OPTIONS")


@dataclass(eq=False)
class _SessionGrant:
    session_id: str
    browser_id: str | None
    role: Role | None


# The session state holds the only strong reference, so a grant is collected with its session.
_grants: WeakSet[_SessionGrant] = WeakSet()
_grants_lock = threading.Lock()


def is_oidc_configured() -> bool:
    """Return whether an `[auth]` table exists.

    An invalid secrets file counts as one, so that a typo cannot grant access.
    """
    try:
        return "auth" in access.read_secrets() or (st.secrets.load_if_toml_exists() and "auth" in st.secrets)
    except UserError:
        return True


def get_anonymous_role() -> Role | None:
    """Return the role without sign-in: None unless the server listens on loopback and no sign-in is configured."""
    if access.get_passwords() or is_oidc_configured() or not access.is_loopback(st.get_option("server.address")):
        return None
    return "viewer" if access.is_viewer_mode() else "analyst"


def set_session_role(role: Role | None) -> None:
    """Authorize the current session's HTTP requests as `role`. None revokes the authorization."""
    if (context := get_script_run_ctx()) is None:
        return
    if _GRANT_STATE_KEY not in st.session_state:
        st.session_state[_GRANT_STATE_KEY] = _SessionGrant(context.session_id, None, None)
    grant = st.session_state[_GRANT_STATE_KEY]
    with _grants_lock:
        grant.browser_id, grant.role = st.context.cookies.get(BROWSER_ID_COOKIE), role
        _grants.add(grant)


def _get_active_grants(browser_id: str | None) -> list[_SessionGrant]:
    """The grants of the browser's sessions that are signed in and connected."""
    with _grants_lock:
        grants = [grant for grant in _grants if grant.role and grant.browser_id == browser_id]
    return [grant for grant in grants if runtime.get_instance().is_active_session(grant.session_id)]


def _is_under_route(path: str, route: str) -> bool:
    return path.startswith(make_url_path(st.get_option("server.baseUrlPath"), f"{route}/"))


def _can_download(browser_id: str | None) -> bool:
    return get_anonymous_role() is not None or bool(browser_id and _get_active_grants(browser_id))


def _can_write(path: str, browser_id: str | None) -> bool:
    """Whether the request may have a body or change state. After sign-in, only in the analyst's own upload route."""
    if role := get_anonymous_role():
        return role == "analyst"
    return any(
        grant.role == "analyst" and _is_under_route(path, f"_stcore/upload_file/{grant.session_id}")
        for grant in _get_active_grants(browser_id)
    )


class AuthorizationMiddleware:
    """Responds with 403 to an unauthorized upload or `/media/` request, without reading the request body."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        browser_id = Request(scope).cookies.get(BROWSER_ID_COOKIE)
        is_download = _is_under_route(scope["path"], "media")
        if scope["method"] in _SAFE_METHODS:
            is_authorized = not is_download or _can_download(browser_id)
        else:
            is_authorized = _can_write(scope["path"], browser_id)
        if not is_authorized:
            message = "请先登录；上传需要分析员身份。Sign in first; uploading requires the analyst role."
            await PlainTextResponse(message, HTTPStatus.FORBIDDEN)(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if is_download:
                    headers["Cache-Control"] = "private, no-store"
                # A shared cache could replay the cookie of a cacheable response to other browsers.
                elif not browser_id and headers.get("Cache-Control") == "no-cache":
                    headers["Cache-Control"] = "private, no-cache"
                    headers.append("Set-Cookie", _create_browser_id_cookie(is_secure=scope["scheme"] == "https"))
            await send(message)

        await self._app(scope, receive, send_with_headers)


def _create_browser_id_cookie(is_secure: bool) -> str:
    cookie = f"{BROWSER_ID_COOKIE}={secrets.token_urlsafe(32)}; Path=/; HttpOnly; SameSite=Lax"
    return f"{cookie}; Secure" if is_secure else cookie
