"""Uploads and `/media/` links of a running dashboard, with shared passwords and without sign-in."""

import httpx
import pytest

from pages.components.shell.authorization import BROWSER_ID_COOKIE
from pipeline.core.i18n import t
from tests.pages.http_client import START_COMMANDS, open_browser_client, run_dashboard

ANALYST_PASSWORD, VIEWER_PASSWORD = "分析员口令", "viewer-password"
PASSWORDS = {"GUANCHAO_PASSWORD": ANALYST_PASSWORD, "GUANCHAO_VIEWER_PASSWORD": VIEWER_PASSWORD}


@pytest.fixture(scope="module", params=START_COMMANDS)
def url(request, tmp_path_factory):
    with run_dashboard(request.param, tmp_path_factory.mktemp("workspace"), PASSWORDS) as dashboard_url:
        yield dashboard_url


@pytest.fixture
def analyst_client(url):
    with open_browser_client(url) as client:
        yield client.sign_in_with_password(ANALYST_PASSWORD)


@pytest.fixture
def anonymous_client(url):
    with open_browser_client(url) as client:
        yield client


def test_analyst_can_upload_and_download(analyst_client):
    assert analyst_client.request_upload() == 204
    assert analyst_client.request_upload(method="DELETE") == 204
    response = analyst_client.http.get(analyst_client.get_download_path())
    assert "发布时间" in response.text
    assert response.headers["Cache-Control"] == "private, no-store"


def test_password_page_cannot_upload_or_download(anonymous_client, analyst_client):
    assert anonymous_client.request_upload() == 403
    assert anonymous_client.request_download(analyst_client.get_download_path()) == 403
    anonymous_client.sign_in_with_password("incorrect")
    assert anonymous_client.request_upload() == 403
    assert anonymous_client.request_download(analyst_client.get_download_path()) == 403


@pytest.mark.parametrize("method", ["GET", "HEAD"])
def test_copied_download_link_requires_sign_in(method, url, analyst_client):
    assert httpx.request(method, url + analyst_client.get_download_path(), trust_env=False).status_code == 403


@pytest.mark.parametrize("method", ["PUT", "DELETE"])
def test_upload_route_belongs_to_one_browser(method, anonymous_client, analyst_client):
    assert anonymous_client.request_upload(analyst_client.session_id, method) == 403
    assert analyst_client.request_upload(anonymous_client.session_id, method) == 403


def test_viewer_can_download_but_not_upload(anonymous_client, analyst_client):
    viewer = anonymous_client.sign_in_with_password(VIEWER_PASSWORD)
    assert viewer.request_download(analyst_client.get_download_path()) == 200
    assert viewer.request_upload() == 403


def test_sign_out_revokes_uploads_and_downloads(analyst_client):
    download_path = analyst_client.get_download_path()
    analyst_client.click_button(t("shell.sign_out"))
    assert (analyst_client.request_upload(), analyst_client.request_download(download_path)) == (403, 403)


def test_page_reload_revokes_the_previous_session(analyst_client):
    download_path, previous_session_id = analyst_client.get_download_path(), analyst_client.session_id
    analyst_client.load_page()
    assert (analyst_client.request_upload(previous_session_id), analyst_client.request_download(download_path)) == (
        403,
        403,
    )


@pytest.mark.parametrize("path", ["/", "/posts"])
def test_page_load_sets_an_http_only_cookie(path, url):
    cookie = httpx.get(url + path, trust_env=False).headers["Set-Cookie"]
    assert cookie.startswith(BROWSER_ID_COOKIE)
    assert "HttpOnly" in cookie


@pytest.mark.parametrize(
    ("environment", "expected_status"), [({}, 204), ({"GUANCHAO_VIEWER": "1"}, 403)], ids=["default", "viewer"]
)
def test_loopback_without_sign_in_accepts_uploads_unless_read_only(environment, expected_status, tmp_path):
    with run_dashboard("streamlit run", tmp_path, environment) as url, open_browser_client(url) as client:
        assert client.request_upload() == expected_status
        assert client.request_download("/media/missing.csv") == 404


def test_routes_are_protected_under_a_base_url_path(tmp_path):
    environment = {**PASSWORDS, "STREAMLIT_SERVER_BASE_URL_PATH": "office/guanchao"}
    with (
        run_dashboard("streamlit run", tmp_path, environment) as url,
        open_browser_client(f"{url}/office/guanchao") as client,
    ):
        assert (client.request_upload(), client.request_download("/media/missing.csv")) == (403, 403)
        client.sign_in_with_password(ANALYST_PASSWORD)
        assert (client.request_upload(), client.request_download(client.get_download_path())) == (204, 200)
