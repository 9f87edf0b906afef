"""Starts Streamlit on the dashboard: `python -m pages.components.shell.server [Streamlit's options]`."""

import gc
import signal
import sys
import threading
import time
from importlib import import_module

from streamlit import net_util
from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.web import cli

from pipeline.core.errors import UserError
from pipeline.core.garbage_collection import reduce_garbage_collection
from pipeline.core.paths import PROJECT_ROOT

_POLL_INTERVAL_SECONDS = 1
_SCRIPT_POLL_INTERVAL_SECONDS = 0.2
#: Leaves the CPU to the browser while it loads the first page.
_PRELOAD_DELAY_SECONDS = 4
_SCRIPT_THREAD_NAME = "ScriptRunner.scriptThread"
#: Every Polars call releases the GIL, and waits this long to get it back from another session. The default is 0.005.
_SWITCH_INTERVAL_SECONDS = 0.001
_OVERVIEW_MODULES = (
    "pages.components.shell.app_shell",
    "pages.components.attention.level",
    "pages.components.chronology.summary",
    "pages.components.watch_list.card",
    "pipeline.features.chronology.presenter",
    "pandas",
    "pyarrow",
)


def _find_modules(pattern: str) -> list[str]:
    """Return the sorted names of the modules whose paths under `PROJECT_ROOT` match the glob `pattern`."""
    return sorted(".".join(path.relative_to(PROJECT_ROOT).with_suffix("").parts) for path in PROJECT_ROOT.glob(pattern))


def _wait_for_script_runs() -> None:
    """Block while a page script runs, because background work would compete with it for the GIL."""
    while any(thread.name == _SCRIPT_THREAD_NAME for thread in threading.enumerate()):
        time.sleep(_SCRIPT_POLL_INTERVAL_SECONDS)


def preload_modules(delay_seconds: float = 0) -> None:
    """Import the overview's modules, and after `delay_seconds` those of the other pages, between script runs."""
    for module_name in _OVERVIEW_MODULES:
        import_module(module_name)
    time.sleep(delay_seconds)
    for module_name in (
        *_find_modules("pipeline/**/presenters/[!_]*.py"),
        *_find_modules("pipeline/**/presenter.py"),
        *_find_modules("pages/components/**/[!_]*.py"),
        "pipeline.reporting.slides",
        "pipeline.features.archive.event_archive",
        "pipeline.rendering.graphics.word_cloud",
        "pipeline.reporting.export",
    ):
        _wait_for_script_runs()
        import_module(module_name)
    _wait_for_script_runs()
    import_module("pipeline.features.keywords.algorithms.ranking").import_extractors()
    # These objects live as long as the server, so the garbage collector need not walk them again.
    gc.freeze()


def _preload_and_warm_caches() -> None:
    from pages.components.shell import cache_warming

    cache_warming.accept_requests()
    preload_modules(_PRELOAD_DELAY_SECONDS)
    cache_warming.serve_requests(_wait_for_script_runs)


def _watch_worker() -> None:
    from pipeline.engine import worker
    from pipeline.storage.workspace import Workspace

    workspace = Workspace()
    while True:
        worker.ensure_running(workspace)
        time.sleep(_POLL_INTERVAL_SECONDS)


def _watch_worker_with_retry() -> None:
    """Keep a worker alive, so that a run resumes after a crash or a restart with no browser open."""
    last_message = ""
    while True:
        try:
            _watch_worker()
        except UserError as error:
            # The workspace cannot be opened. Retry, because the user may repair it while the server runs.
            if str(error) != last_message:
                print(last_message := str(error), file=sys.stderr)
            time.sleep(_POLL_INTERVAL_SECONDS)


if __name__ == "__main__":
    # Streamlit asks an outside service for this machine's address when it meets an unknown origin, and has no
    # setting against it.
    net_util.get_external_ip = lambda: None  # type: ignore[assignment]
    # No page uses an installed component, and looking for them reads the metadata of every package.
    BidiComponentManager.discover_and_register_components = lambda *_, **__: None  # type: ignore[method-assign]
    reduce_garbage_collection()
    sys.setswitchinterval(_SWITCH_INTERVAL_SECONDS)
    for target in (_watch_worker_with_retry, _preload_and_warm_caches):
        threading.Thread(target=target, daemon=True).start()
    # Uvicorn raises the signal again after its graceful shutdown; a requested stop must exit with status 0.
    for stop_signal in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop_signal, lambda *_: sys.exit(0))
    cli.main(["run", str(PROJECT_ROOT / "app.py"), *sys.argv[1:]])
