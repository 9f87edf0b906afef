"""Fixtures shared by all tests."""

import gc
import hashlib
import os
import shutil
from types import SimpleNamespace

# Two test processes share two cores, on which idle OpenMP and polars threads would spin. Importing `pipeline` modules
# starts the polars thread pool.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("POLARS_MAX_THREADS", "1")

import pytest
from filelock import FileLock
from streamlit.components.v2.component_manager import BidiComponentManager

from pipeline.core.garbage_collection import reduce_garbage_collection
from pipeline.core.i18n import use_language
from pipeline.engine import worker
from pipeline.storage import table_files
from pipeline.storage.workspace import Workspace
from tests.support import build_sample_csv, create_analysed_event


def pytest_configure():
    reduce_garbage_collection()
    # Every AppTest would read the metadata of all installed packages, to find components that no page uses.
    BidiComponentManager.discover_and_register_components = lambda *_, **__: None


def pytest_collection_finish():
    # Otherwise each `gc.collect()` traverses all imported modules and collected tests.
    gc.freeze()


@pytest.fixture(autouse=True)
def isolated_environment(tmp_path, monkeypatch):
    """Use a temporary workspace, and disable model downloads and the worker process that pages start.

    Afterwards, restore the language and stop the workers that the test started itself.
    """
    monkeypatch.setenv("GUANCHAO_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setattr(worker, "ensure_running", lambda workspace: None)
    with use_language("zh"):
        yield
    for root in list(worker._process_by_workspace):
        worker.stop_worker(SimpleNamespace(root=root))


@pytest.fixture
def disabled_file_cache(monkeypatch):
    """Scan stored tables from their Parquet files, as for a large event."""
    monkeypatch.setattr(table_files, "_MAX_CACHED_FILE_BYTES", 0)


@pytest.fixture
def workspace():
    return Workspace()


@pytest.fixture(scope="session")
def get_analysed_workspace(tmp_path_factory):
    """A function from the CSV `content` and `targets` to the directory of a workspace with that analysed event.

    Each analysis runs once across all test processes, so the caller must not modify the directory.
    """
    base_directory = tmp_path_factory.getbasetemp()
    shared_directory = base_directory.parent if "PYTEST_XDIST_WORKER" in os.environ else base_directory

    def get_directory(content, targets=None):
        directory = shared_directory / f"analysed-{hashlib.sha256(content + repr(targets).encode()).hexdigest()[:16]}"
        with FileLock(directory.with_suffix(".lock")):
            if not directory.exists():
                new_workspace = Workspace(tmp_path_factory.mktemp("analysing"))
                create_analysed_event(new_workspace, content, targets=targets)
                new_workspace.root.rename(directory)
        return directory

    return get_directory


@pytest.fixture
def copy_analysed_event(get_analysed_workspace, workspace):
    """A function like `create_analysed_event` that replaces this test's workspace with a copy of a shared analysis."""

    def copy_event(content, targets=None):
        source_directory = get_analysed_workspace(content, targets)
        shutil.copytree(source_directory, workspace.root, copy_function=shutil.copyfile, dirs_exist_ok=True)
        return workspace.list_events()[0]

    return copy_event


@pytest.fixture(scope="session")
def analysed_workspace_directory(get_analysed_workspace):
    return get_analysed_workspace(build_sample_csv())


@pytest.fixture
def event(analysed_workspace_directory, copy_analysed_event):
    """2,000 posts of the flood demo, fully analysed, in this test's own workspace."""
    return copy_analysed_event(build_sample_csv())


@pytest.fixture
def small_event(copy_analysed_event):
    """Like `event` with 300 posts, for a test that runs the whole analysis again."""
    return copy_analysed_event(build_sample_csv(row_stride=100))
