from http import HTTPStatus

import pytest
from starlette.responses import Response
from starlette.testclient import TestClient

from pages.components.shell.index_page import IndexPageMiddleware


def request_path(path, status=HTTPStatus.OK, method="GET"):
    inner_response = Response("original", status, {"ETag": "1", "Set-Cookie": "name=value"}, "text/html")
    return TestClient(IndexPageMiddleware(inner_response)).request(method, path)


@pytest.mark.parametrize("status", [HTTPStatus.OK, HTTPStatus.NOT_MODIFIED])
@pytest.mark.parametrize("path", ["/", "/events_compared?lang=en"])
def test_a_page_has_the_scripts_and_keeps_its_cookie(path, status):
    response = request_path(path, status)
    assert response.status_code == HTTPStatus.OK
    assert "installMessageBatching(" in response.text.partition("</head>")[0]
    assert response.headers["Set-Cookie"] == "name=value"
    assert "ETag" not in response.headers


@pytest.mark.parametrize(
    ("path", "status", "method"),
    [
        ("/media/report.html", HTTPStatus.OK, "GET"),
        ("/_stcore/health", HTTPStatus.OK, "GET"),
        ("/favicon.png", HTTPStatus.OK, "GET"),
        ("/overview", HTTPStatus.BAD_REQUEST, "GET"),
        ("/overview", HTTPStatus.OK, "POST"),
    ],
)
def test_other_responses_are_unchanged(path, status, method):
    response = request_path(path, status, method)
    assert (response.status_code, response.text) == (status, "original")
