"""A dashboard subprocess on loopback, and a client that uses its HTTP and WebSocket protocol as a browser tab does."""

import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress

import httpx
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from pipeline.core.i18n import t
from pipeline.core.paths import PROJECT_ROOT

TIMEOUT_SECONDS = 120
#: Shared, because each client would otherwise load the CA certificates.
SSL_CONTEXT = httpx.create_ssl_context()
#: Interpreter arguments for each documented way to start the dashboard. The port number follows them.
START_COMMANDS = {
    "guanchao serve": ["-m", "pipeline.cli", "serve", "--no-browser", "--port"],
    "streamlit run": ["-m", "streamlit", "run", "app.py", "--server.headless=true", "--server.port"],
}


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def run_dashboard(start_command, workspace_directory, environment, port=None):
    """Yield the URL of a dashboard that is started by `START_COMMANDS[start_command]`."""
    port = port or find_free_port()
    process = subprocess.Popen(
        [sys.executable, *START_COMMANDS[start_command], str(port)],
        cwd=PROJECT_ROOT,
        env={**os.environ, "GUANCHAO_HOME": str(workspace_directory), **environment},
        stdout=subprocess.DEVNULL,
    )
    try:
        while process.poll() is None:
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.05)
        yield f"http://127.0.0.1:{port}"
    finally:
        process.kill()
        process.wait()


class BrowserClient:
    """One cookie jar and one Streamlit session, on the default page."""

    def __init__(self, url):
        self.url = url
        self.http = httpx.Client(base_url=url, timeout=TIMEOUT_SECONDS, trust_env=False, verify=SSL_CONTEXT)
        self.websocket = self.session_id = self.redirect_url = None
        self.elements = []
        self.exit_stack = ExitStack()

    def load_page(self):
        """Start a new session with the current cookies, as a page load does."""
        self.disconnect()
        self.http.get("/").raise_for_status()
        self.http.get("/_stcore/health").raise_for_status()
        connection = connect(
            self.url.replace("http", "ws", 1) + "/_stcore/stream",
            origin=self.url,
            subprotocols=["streamlit", self.http.cookies["_streamlit_xsrf"]],
            additional_headers={"Cookie": "; ".join(f"{item.name}={item.value}" for item in self.http.cookies.jar)},
            proxy=None,
        )
        self.websocket = self.exit_stack.enter_context(connection)
        self.run_script(BackMsg(rerun_script={}))
        return self

    def disconnect(self):
        self.exit_stack.close()

    def run_script(self, request):
        self.websocket.send(request.SerializeToString())
        while True:
            message = ForwardMsg.FromString(self.websocket.recv(TIMEOUT_SECONDS))
            message_type = message.WhichOneof("type")
            if message_type == "new_session":
                self.session_id, self.elements = message.new_session.initialize.session_id, []
            elif message_type == "auth_redirect":
                self.redirect_url = message.auth_redirect.url
            elif message_type == "delta" and message.delta.HasField("new_element"):
                self.elements.append(message.delta.new_element)
            elif message_type == "script_finished" and message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
                return

    def find_elements(self, element_type):
        return [getattr(element, element_type) for element in self.elements if element.HasField(element_type)]

    def click_button(self, label, text=None):
        """Click the button `label`, after typing `text` into the page's first text input."""
        (button,) = [button for button in self.find_elements("button") if button.label == label]
        widgets = [{"id": button.id, "trigger_value": True}]
        if text is not None:
            widgets.append({"id": self.find_elements("text_input")[0].id, "string_value": text})
        self.run_script(BackMsg(rerun_script={"widget_states": {"widgets": widgets}}))
        return self

    def sign_in_with_password(self, password):
        return self.click_button(t("shell.sign_in"), password)

    def follow_redirect(self):
        """Follow the redirect of `st.login` or `st.logout` back to the dashboard."""
        self.http.get(self.redirect_url, follow_redirects=True).raise_for_status()
        return self.load_page()

    def get_download_path(self):
        """The `/media/` path of the import template, which the default page offers to analysts."""
        return self.find_elements("download_button")[0].url

    def request_upload(self, session_id=None, method="PUT"):
        """Send a file to the upload route, with a valid XSRF token, and return the status code."""
        return self.http.request(
            method,
            f"/_stcore/upload_file/{session_id or self.session_id}/file-id",
            files={"file": ("export.csv", b"text,time\n")},
            headers={"X-Xsrftoken": self.http.cookies["_streamlit_xsrf"]},
        ).status_code

    def request_download(self, path):
        return self.http.get(path).status_code


@contextmanager
def open_browser_client(url):
    client = BrowserClient(url)
    try:
        yield client.load_page()
    finally:
        client.disconnect()
        client.http.close()
