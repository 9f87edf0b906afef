"""`guanchao serve`: the dashboard."""

import os
import socket
import subprocess
import sys
from argparse import Namespace

from ..core import access
from ..core.errors import UserError
from ..core.paths import PROJECT_ROOT, get_workspace_directory
from ..storage.database import Database
from ..storage.staging import remove_stale_staging


def build_streamlit_flags(options: Namespace) -> list[str]:
    """Return Streamlit's flags for `options`. Raise `UserError` for a non-loopback host without sign-in."""
    has_oidc = "auth" in access.read_secrets()
    flags = [
        f"--server.address={options.host}",
        f"--secrets.files={get_workspace_directory() / access.SECRETS_FILE_NAME}",
    ]
    flags += [f"--server.port={options.port}"] if options.port else []
    flags += ["--server.headless=true"] if options.no_browser else []
    allowed_hosts = ["localhost", options.host, *options.name]
    if not access.is_loopback(options.host):
        if not (access.get_passwords() or has_oidc):
            raise UserError("shell.needs_sign_in")
        # Sign-in protects against forged host names; without --name, every address of this machine must work.
        allowed_hosts = allowed_hosts if options.name else ["*"]
        flags.append(f"--browser.serverAddress={next(iter(options.name), socket.gethostname())}")
    return flags + [f"--server.allowedHosts={name}" for name in allowed_hosts]


def run_command(options: Namespace) -> None:
    """Validate `options` and the workspace, then run the dashboard server."""
    flags = build_streamlit_flags(options)
    Database(get_workspace_directory())  # refuses a newer workspace here, rather than in the browser
    remove_stale_staging()
    environment = {**os.environ, "GUANCHAO_HOME": str(get_workspace_directory())}
    if options.import_folder:
        if not options.import_folder.is_dir():
            raise UserError("commands.no_folder", folder=str(options.import_folder))
        environment["GUANCHAO_IMPORT_FOLDER"] = str(options.import_folder.resolve())
    if options.viewer:
        environment["GUANCHAO_VIEWER"] = "1"
    command = [sys.executable, "-m", "pages.components.shell.server", *flags]
    os.chdir(PROJECT_ROOT)
    if os.name == "posix":
        os.execve(sys.executable, command, environment)
    sys.exit(subprocess.call(command, env=environment))
