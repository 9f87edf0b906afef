import asyncio
import threading

import pytest
import streamlit as st
from streamlit.testing.v1 import AppTest
from streamlit.testing.v1.util import patch_config_options

from pages.components.shell import lifespan
from pages.components.shell.menu import ANALYST_ONLY_PAGES, MENU
from pipeline.cli import build_parser
from pipeline.cli.serve import build_streamlit_flags
from pipeline.core import access
from pipeline.core.errors import UserError
from pipeline.core.paths import PROJECT_ROOT
from tests.support import open_page

PAGES = [name for names in MENU.values() for name in names]


@pytest.fixture
def passwords(monkeypatch):
    monkeypatch.setenv("GUANCHAO_PASSWORD", "分析员口令")
    monkeypatch.setenv("GUANCHAO_VIEWER_PASSWORD", "look")


def test_every_page_is_in_the_menu():
    assert sorted(PAGES) == sorted(path.stem for path in (PROJECT_ROOT / "pages").glob("*.py"))


@pytest.mark.parametrize("name", PAGES)
def test_standalone_page_requires_password(name, passwords, workspace):
    workspace.create_event("内部事件")
    app = AppTest.from_file(str(PROJECT_ROOT / "pages" / f"{name}.py"), default_timeout=60).run()
    assert not app.exception
    assert [field.label for field in app.text_input] == ["访问口令"]
    assert not app.selectbox


def test_the_password_decides_the_role(passwords):
    app = open_page("overview")
    app.text_input[0].set_value("wrong")
    assert "口令不正确" in app.button[0].click().run().error[0].value
    app.text_input[0].set_value("look")
    assert app.button[0].click().run().session_state["role"] == "viewer"


def test_password_rate_limit_expires_after_window(passwords):
    clock = [0]
    gate = access.PasswordAuthenticator(lambda: clock[0])
    for _ in range(access.MAX_FAILURES_PER_ADDRESS):
        with pytest.raises(UserError, match="不正确"):
            gate.authenticate_client("guess", "a")
    with pytest.raises(UserError, match="次数过多"):
        gate.authenticate_client("分析员口令", "a")
    assert gate.authenticate_client("分析员口令", "b") == "analyst"
    clock[0] = 60 * access.LOCKOUT_WINDOW_MINUTES + 1
    assert gate.authenticate_client("look", "a") == "viewer"


def test_only_listed_accounts_have_a_role(monkeypatch):
    monkeypatch.setenv("GUANCHAO_ANALYSTS", "Duty@example.org")
    monkeypatch.setenv("GUANCHAO_VIEWERS", "@example.org")
    emails = ("duty@example.org", "other@example.org", "duty@notexample.org", "example.org", "")
    assert [access.get_account_role(email) for email in emails] == ["analyst", "viewer", None, None, None]


def test_serving_beyond_loopback_needs_sign_in(monkeypatch):
    options = build_parser().parse_args(["serve", "--host", "0.0.0.0"])
    with pytest.raises(UserError, match="GUANCHAO_PASSWORD"):
        build_streamlit_flags(options)
    monkeypatch.setenv("GUANCHAO_PASSWORD", "x")
    assert "--server.address=0.0.0.0" in build_streamlit_flags(options)
    assert "--server.address=127.0.0.1" in build_streamlit_flags(build_parser().parse_args(["serve"]))


def test_streamlit_on_all_interfaces_without_sign_in_denies_access(workspace):
    workspace.create_event("内部事件")
    st.config.set_option("server.address", "0.0.0.0")
    app = AppTest.from_file(str(PROJECT_ROOT / "app.py"), default_timeout=60).run()
    assert "必须启用登录" in app.error[0].value
    assert not app.selectbox


@pytest.mark.parametrize("name", [name for name in PAGES if name not in ANALYST_ONLY_PAGES])
def test_viewer_cannot_modify_database(name, event, workspace, monkeypatch):
    monkeypatch.setenv("GUANCHAO_VIEWER", "1")
    original_content = workspace.database.path.read_bytes()
    app = open_page(name, event)
    assert not app.get("file_uploader")
    for index in range(len(app.button)):
        if index < len(app.button) and not app.button[index].disabled:
            app.button[index].click().run()
    assert workspace.database.path.read_bytes() == original_content


@pytest.mark.parametrize("content", [b"[auth\n", "[auth]\n# 口令".encode("gbk")], ids=["syntax", "encoding"])
def test_invalid_secrets_file_refuses_startup_and_denies_access(content, workspace):
    (workspace.root / "secrets.toml").write_bytes(content)
    with pytest.raises(UserError, match=r"secrets\.toml"):
        build_streamlit_flags(build_parser().parse_args(["serve"]))
    assert [button.label for button in open_page("overview").button] == ["登录"]


def test_secrets_file_with_a_byte_order_mark_enables_oidc(workspace):
    (workspace.root / "secrets.toml").write_text('[auth]\nclient_id = "x"\n', "utf-8-sig")
    assert access.read_secrets() == {"auth": {"client_id": "x"}}


@pytest.mark.parametrize(("is_headless", "expected_urls"), [(False, ["http://127.0.0.1:8765"]), (True, [])])
def test_startup_opens_the_browser_unless_headless(is_headless, expected_urls, monkeypatch):
    opened_urls = []
    monkeypatch.setattr(lifespan.webbrowser, "open", opened_urls.append)

    async def run_lifespan():
        async with lifespan.open_browser_on_startup(None):
            pass

    existing_threads = set(threading.enumerate())
    with patch_config_options({"server.headless": is_headless, "server.address": "127.0.0.1", "server.port": 8765}):
        monkeypatch.setattr(st, "get_option", st.config.get_option)
        asyncio.run(run_lifespan())
    for thread in set(threading.enumerate()) - existing_threads:
        thread.join()
    assert opened_urls == expected_urls
