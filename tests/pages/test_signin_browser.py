"""Sign-in in Chromium: the cookie that authorizes uploads and downloads reaches the real frontend's requests."""

import zipfile

import pytest
from playwright.sync_api import expect

from benchmarks.browser import launch_chromium
from pipeline.core.i18n import t
from tests.pages.http_client import TIMEOUT_SECONDS, find_free_port, run_dashboard
from tests.pages.oidc_provider import run_provider
from tests.support import build_sample_csv

pytestmark = pytest.mark.browser


@pytest.mark.parametrize("method", ["password", "oidc"])
def test_analyst_uploads_and_downloads_until_sign_out(method, workspace, tmp_path):
    export_path, port = tmp_path / "洪水.csv", find_free_port()
    export_path.write_bytes(build_sample_csv(row_stride=200))
    with run_provider() as provider, launch_chromium() as browser:
        if method == "oidc":
            provider.claims = {"email": "duty@example.org"}
            (workspace.root / "secrets.toml").write_text(provider.format_secrets(f"http://127.0.0.1:{port}"), "utf-8")
            environment = {"GUANCHAO_ANALYSTS": "duty@example.org"}
        else:
            environment = {"GUANCHAO_PASSWORD": "口令"}
        with run_dashboard("guanchao serve", workspace.root, environment, port) as url:
            page, denied_urls = browser.new_page(viewport={"width": 1440, "height": 1000}), []
            page.set_default_timeout(TIMEOUT_SECONDS * 1000)
            page.on("response", lambda response: response.status == 403 and denied_urls.append(response.url))
            page.goto(url)
            if method == "password":
                page.get_by_label(t("shell.password"), exact=True).fill("口令")
            sign_in_button = page.get_by_role("button", name=t("shell.sign_in"), exact=True)
            sign_in_button.click()

            with page.expect_download() as download:
                page.get_by_role("button", name=t("ingest.page.template")).click()
            assert "发布时间" in download.value.path().read_text("utf-8")
            page.locator("input[type=file]").set_input_files(export_path)
            expect(page.get_by_role("button", name="开始分析")).to_be_enabled()
            assert denied_urls == []

            page.get_by_role("button", name=t("shell.sign_out")).click()
            expect(sign_in_button).to_be_visible()
            assert page.request.get(download.value.url).status == 403


def test_viewer_loads_images_and_downloads_a_report(event, workspace):
    environment = {"GUANCHAO_VIEWER_PASSWORD": "口令"}
    with run_dashboard("guanchao serve", workspace.root, environment) as url, launch_chromium() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 1000})
        page.set_default_timeout(TIMEOUT_SECONDS * 1000)
        page.goto(f"{url}/words")
        page.get_by_label(t("shell.password"), exact=True).fill("口令")
        with page.expect_response(f"{url}/media/*") as image_response:
            page.get_by_role("button", name=t("shell.sign_in"), exact=True).click()
        assert image_response.value.status == 200

        page.get_by_role("link", name=t("shell.page.report"), exact=True).click()
        with page.expect_download() as download:
            page.get_by_role("button", name="Word").first.click()
        assert "word/document.xml" in zipfile.ZipFile(download.value.path()).namelist()
