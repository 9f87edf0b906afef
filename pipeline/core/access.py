"""Dashboard authentication and roles, configured through environment variables."""

import hmac
import ipaddress
import os
import threading
import time
import tomllib
from collections.abc import Callable
from typing import Any, Literal

from .errors import UserError
from .paths import get_workspace_directory

Role = Literal["analyst", "viewer"]

_PASSWORD_VARIABLE_BY_ROLE: dict[Role, str] = {"analyst": "GUANCHAO_PASSWORD", "viewer": "GUANCHAO_VIEWER_PASSWORD"}
#: In the workspace. Its `[auth]` table enables OIDC sign-in.
SECRETS_FILE_NAME = "secrets.toml"
MAX_FAILURES_PER_ADDRESS = 5
#: The limit across all addresses, since a client can change its address.
MAX_TOTAL_FAILURES = 50
LOCKOUT_WINDOW_MINUTES = 5


def is_loopback(address: str | None) -> bool:
    """Return whether `address` is `localhost` or a loopback IP address."""
    try:
        return address == "localhost" or ipaddress.ip_address(address or "").is_loopback
    except ValueError:
        return False


def get_passwords() -> dict[Role, str]:
    """Return the password of each role that has one configured."""
    return {
        role: os.environ[variable] for role, variable in _PASSWORD_VARIABLE_BY_ROLE.items() if os.environ.get(variable)
    }


def read_secrets() -> dict[str, Any]:
    """Parse the workspace's secrets file. A missing file gives an empty mapping; an invalid one raises `UserError`."""
    path = get_workspace_directory() / SECRETS_FILE_NAME
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.is_file() else {}
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UserError("commands.bad_secrets", file=str(path), cause=str(error)) from error


def is_viewer_mode() -> bool:
    """Return whether `GUANCHAO_VIEWER` makes the dashboard read-only for all users."""
    return os.environ.get("GUANCHAO_VIEWER") == "1"


def get_account_role(email: str) -> Role | None:
    """Return the role of the OIDC account `email`, or None if no allowlist contains it.

    An allowlist entry that starts with `@` matches a whole domain.
    """
    allowlist_variables: dict[Role, str] = {"analyst": "GUANCHAO_ANALYSTS", "viewer": "GUANCHAO_VIEWERS"}
    matching_entries = {email.lower(), "@" + email.lower().rpartition("@")[2]} if "@" in email else set()
    for role, variable in allowlist_variables.items():
        if matching_entries & set(os.environ.get(variable, "").lower().replace(",", " ").split()):
            return role
    return None


class PasswordAuthenticator:
    """Verifies the shared passwords and rate-limits failures across all browser sessions."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._failures: list[tuple[float, str]] = []
        self._lock = threading.Lock()

    def authenticate_client(self, password: str, address: str) -> Role:
        """Return the role for `password`. Raise `UserError` if it is wrong or the client `address` is locked out."""
        with self._lock:
            self._failures = [
                (failure_time, client_address)
                for failure_time, client_address in self._failures
                if failure_time > self._clock() - 60 * LOCKOUT_WINDOW_MINUTES
            ]
            if (
                sum(client_address == address for _, client_address in self._failures) >= MAX_FAILURES_PER_ADDRESS
                or len(self._failures) >= MAX_TOTAL_FAILURES
            ):
                raise UserError("shell.locked", minutes=LOCKOUT_WINDOW_MINUTES)
            for role, expected_password in get_passwords().items():
                if hmac.compare_digest(password.encode(), expected_password.encode()):
                    return role
            self._failures.append((self._clock(), address))
            raise UserError("shell.wrong_password")
