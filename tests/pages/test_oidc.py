"""The OIDC flow between a running dashboard and a mock provider."""

import pytest

from pipeline.core.i18n import t
from tests.pages.http_client import START_COMMANDS, find_free_port, open_browser_client, run_dashboard
from tests.pages.oidc_provider import generate_key, run_provider

ACCOUNT_LISTS = {"GUANCHAO_ANALYSTS": "duty@example.org", "GUANCHAO_VIEWERS": "@example.org"}
ANALYST_CLAIMS = {"email": "duty@example.org", "email_verified": True}
#: The upload status and the status of a `/media/` path that names no file.
DENIED_STATUSES = (403, 403)


@pytest.fixture(scope="module")
def provider():
    with run_provider() as mock_provider:
        yield mock_provider


@pytest.fixture(scope="module", params=START_COMMANDS)
def url(request, provider, tmp_path_factory):
    workspace_directory, port = tmp_path_factory.mktemp("workspace"), find_free_port()
    (workspace_directory / "secrets.toml").write_text(provider.format_secrets(f"http://127.0.0.1:{port}"), "utf-8")
    with run_dashboard(request.param, workspace_directory, ACCOUNT_LISTS, port) as dashboard_url:
        yield dashboard_url


@pytest.fixture
def client(url):
    with open_browser_client(url) as browser_client:
        yield browser_client


def sign_in(client, provider, claims):
    provider.claims = claims
    client.click_button(t("shell.sign_in")).follow_redirect()


def get_transfer_statuses(client):
    return client.request_upload(), client.request_download("/media/missing.csv")


def get_button_labels(client):
    return [button.label for button in client.find_elements("button")]


def test_analyst_has_access_between_sign_in_and_sign_out(client, provider):
    assert get_button_labels(client) == [t("shell.sign_in")]
    assert get_transfer_statuses(client) == DENIED_STATUSES

    sign_in(client, provider, ANALYST_CLAIMS)
    assert client.find_elements("file_uploader")
    assert (client.request_upload(), client.request_download(client.get_download_path())) == (204, 200)

    client.click_button(t("shell.sign_out"))
    assert get_transfer_statuses(client) == DENIED_STATUSES
    client.follow_redirect()
    assert get_button_labels(client) == [t("shell.sign_in")]
    assert get_transfer_statuses(client) == DENIED_STATUSES


def test_viewer_can_download_but_not_upload(client, provider):
    sign_in(client, provider, {"email": "director@example.org"})
    assert t("shell.sign_out") in get_button_labels(client)
    assert not client.find_elements("file_uploader")
    assert get_transfer_statuses(client) == (403, 404)


@pytest.mark.parametrize(
    "claims",
    [
        {"email": "duty@example.net"},
        {},
        {**ANALYST_CLAIMS, "email_verified": False},
        {**ANALYST_CLAIMS, "email_verified": "false"},
    ],
    ids=["unlisted", "no e-mail", "unverified", "unverified as string"],
)
def test_unlisted_or_unverified_account_is_denied(claims, client, provider):
    sign_in(client, provider, claims)
    assert [alert.body for alert in client.find_elements("alert")] == [t("shell.not_listed")]
    assert get_transfer_statuses(client) == DENIED_STATUSES


@pytest.mark.parametrize("invalid_claim", [{"exp": 1}, {"aud": "other-client"}, {"nonce": "other-nonce"}], ids=str)
def test_id_token_with_an_invalid_claim_is_denied(invalid_claim, client, provider):
    sign_in(client, provider, ANALYST_CLAIMS | invalid_claim)
    assert get_button_labels(client) == [t("shell.sign_in")]
    assert get_transfer_statuses(client) == DENIED_STATUSES


def test_id_token_with_an_invalid_signature_is_denied(client, provider, monkeypatch):
    monkeypatch.setattr(provider, "signing_key", generate_key())
    sign_in(client, provider, ANALYST_CLAIMS)
    assert get_button_labels(client) == [t("shell.sign_in")]
    assert get_transfer_statuses(client) == DENIED_STATUSES
