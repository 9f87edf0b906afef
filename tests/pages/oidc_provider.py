"""A mock OpenID Connect provider on loopback, with the authorization code flow and RS256 ID tokens."""

import base64
import json
import secrets
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey

CLIENT_ID = "guanchao-test"
CLIENT_SECRET = "test-client-secret"
KEY_ID = "test-key"


def generate_key():
    return RSAKey.generate_key(2048, {"kid": KEY_ID})


class MockProvider(ThreadingHTTPServer):
    """Authenticates every authorization request immediately, as the account that `claims` describes."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), RequestHandler)
        self.issuer = f"http://127.0.0.1:{self.server_port}"
        self.published_key = self.signing_key = generate_key()
        self.claims = {}
        self.nonce_by_code = {}

    def format_secrets(self, dashboard_url):
        """The content of `secrets.toml` for a dashboard at `dashboard_url`."""
        values = {
            "redirect_uri": f"{dashboard_url}/oauth2callback",
            "cookie_secret": secrets.token_hex(32),
            "client_id": CLIENT_ID,
            "client_secret": CLIENT_SECRET,
            "server_metadata_url": f"{self.issuer}/.well-known/openid-configuration",
        }
        return "[auth]\n" + "".join(f'{key} = "{value}"\n' for key, value in values.items())

    def create_id_token(self, nonce):
        now = int(time.time())
        claims = {"iss": self.issuer, "aud": CLIENT_ID, "sub": "1", "iat": now, "exp": now + 600, "nonce": nonce}
        return jwt.encode({"alg": "RS256", "kid": KEY_ID}, claims | self.claims, self.signing_key)


class RequestHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, provider = urlsplit(self.path), self.server
        if url.path == "/.well-known/openid-configuration":
            self.send_json(
                {
                    "issuer": provider.issuer,
                    "authorization_endpoint": f"{provider.issuer}/authorize",
                    "token_endpoint": f"{provider.issuer}/token",
                    "jwks_uri": f"{provider.issuer}/jwks",
                    "id_token_signing_alg_values_supported": ["RS256"],
                }
            )
        elif url.path == "/jwks":
            self.send_json({"keys": [provider.published_key.as_dict(private=False)]})
        elif url.path == "/authorize":
            query, code = dict(parse_qsl(url.query)), secrets.token_hex(8)
            provider.nonce_by_code[code] = query["nonce"]
            self.send_response(302)
            self.send_header(
                "Location", f"{query['redirect_uri']}?{urlencode({'code': code, 'state': query['state']})}"
            )
            self.end_headers()
        else:
            self.send_error(404)

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        expected_authorization = "Basic " + base64.b64encode(f"{CLIENT_ID}:{CLIENT_SECRET}".encode()).decode()
        nonce = self.server.nonce_by_code.pop(form.get("code"), None)
        if nonce is None or self.headers["Authorization"] != expected_authorization:
            self.send_json({"error": "invalid_grant"}, status=400)
        else:
            self.send_json(
                {"access_token": "x", "token_type": "Bearer", "id_token": self.server.create_id_token(nonce)}
            )

    def send_json(self, body, status=200):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments):
        """Disable the access log."""


@contextmanager
def run_provider():
    with MockProvider() as provider:
        threading.Thread(target=provider.serve_forever, daemon=True).start()
        try:
            yield provider
        finally:
            provider.shutdown()
