"""The thread pool and the child processes."""

import subprocess
import sys
import threading

import polars as pl
import pytest

from pipeline.core.errors import UserError
from pipeline.core.i18n import Message
from pipeline.core.paths import PROJECT_ROOT
from pipeline.engine import pool as pool_module
from pipeline.engine.batches import BatchCache

WORKER_COUNT = 2
TIMEOUT_SECONDS = 60
EXECUTOR_TYPES = ["here", "threads"]


@pytest.fixture
def pool(monkeypatch):
    monkeypatch.setattr(pool_module, "MAX_WORKERS", WORKER_COUNT)
    executor_pool = pool_module.ExecutorPool()
    yield executor_pool
    executor_pool.close()


def get_thread_id(_item):
    return threading.get_ident()


def raise_user_error(file_name):
    raise UserError("commands.no_file", file=file_name)


def compute_text_lengths(batch):
    return batch.select(length=pl.col("text").str.len_chars())


@pytest.mark.parametrize("executor_type", EXECUTOR_TYPES)
def test_map_returns_results_in_input_order(executor_type, pool):
    assert list(pool.map(abs, range(0, -50, -1), executor_type)) == list(range(50))


def test_map_keeps_input_order_when_a_later_item_finishes_first(pool):
    second_item_done = threading.Event()

    def process_item(index):
        if index == 0:
            assert second_item_done.wait(TIMEOUT_SECONDS)
        second_item_done.set()
        return index

    assert list(pool.map(process_item, range(2), "threads")) == [0, 1]


@pytest.mark.parametrize(("executor_type", "is_same_thread"), [("here", True), ("threads", False)])
def test_map_runs_on_the_requested_executor(executor_type, is_same_thread, pool):
    assert (list(pool.map(get_thread_id, [0], executor_type)) == [threading.get_ident()]) == is_same_thread


def test_single_core_machine_starts_no_thread(pool, monkeypatch):
    monkeypatch.setattr(pool_module, "MAX_WORKERS", 1)
    assert list(pool.map(get_thread_id, [0], "threads")) == [threading.get_ident()]


def test_map_prefetches_a_bounded_number_of_items(pool):
    items = iter(range(1000))
    assert next(pool.map(abs, items, "threads")) == 0
    assert next(items) == 2 * WORKER_COUNT + 1


def test_child_process_limits_polars_to_one_thread(monkeypatch):
    monkeypatch.setenv("POLARS_MAX_THREADS", "2")
    with pool_module.create_process_executor(1) as executor:
        assert executor.submit(pl.thread_pool_size).result(TIMEOUT_SECONDS) == 1


@pytest.mark.parametrize("executor_type", EXECUTOR_TYPES)
def test_user_error_propagates_with_its_key_and_fields(executor_type, pool):
    with pytest.raises(UserError) as raised:
        list(pool.map(raise_user_error, ["洪水.csv"], executor_type))
    assert raised.value.message == Message("commands.no_file", {"file": "洪水.csv"})


def test_child_process_exits_when_its_parent_is_killed():
    script = (
        "import os; from pipeline.engine import pool; executor = pool.create_process_executor(1);"
        "print(executor.submit(os.getpid).result(), flush=True); input()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script], cwd=PROJECT_ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as parent:
        assert int(parent.stdout.readline()) != parent.pid
        parent.kill()
        # The child inherits stdout, so the pipe reaches EOF only after the child has exited.
        assert parent.communicate(timeout=TIMEOUT_SECONDS)[0] == b""


def test_batches_computed_in_threads_keep_row_order(pool, tmp_path):
    expected_lengths = [*range(1, 41), *range(40, 0, -1)]
    posts = pl.DataFrame({"text": ["雨" * length for length in expected_lengths]})
    result = BatchCache(tmp_path).map_rows(
        posts.hash_rows(), posts.slice, compute_text_lengths, pool, "threads", 4, lambda done, total: None
    )
    assert result["length"].to_list() == expected_lengths
