"""Parallel execution of batches in threads, and child processes that exit with their parent."""

import multiprocessing
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from typing import Literal, TypeVar

T = TypeVar("T")
R = TypeVar("R")

#: `threads` for work that mostly releases the GIL, `here` for the calling thread.
ExecutorType = Literal["threads", "here"]

# Each thread holds the intermediate arrays of one batch, and more threads contend for the GIL.
MAX_WORKERS = min(4, os.cpu_count() or 1)


def exit_after(wait: Callable[[], object]) -> None:
    """Exit this process as soon as `wait` returns, so that it never outlives its parent."""

    def wait_and_exit() -> None:
        wait()
        os._exit(0)

    threading.Thread(target=wait_and_exit, daemon=True).start()


def _initialize_child_process() -> None:
    for variable in ("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "RAYON_NUM_THREADS"):
        os.environ[variable] = "1"
    if parent := multiprocessing.parent_process():
        exit_after(parent.join)


def create_process_executor(process_count: int) -> Executor:
    """Return an executor whose `process_count` single-threaded processes exit with this one."""
    return ProcessPoolExecutor(process_count, multiprocessing.get_context("spawn"), _initialize_child_process)


class ExecutorPool:
    """The threads that the steps of one run share, started on first use."""

    def __init__(self) -> None:
        self._executor = ThreadPoolExecutor(MAX_WORKERS)

    def map(self, function: Callable[[T], R], items: Iterable[T], executor_type: ExecutorType) -> Iterator[R]:
        """Yield `function(item)` in input order. Prefetching is bounded, so `items` may be larger than memory."""
        if executor_type == "here" or MAX_WORKERS == 1:
            yield from map(function, items)
            return
        futures: deque[Future[R]] = deque()
        for item in items:
            futures.append(self._executor.submit(function, item))
            if len(futures) > 2 * MAX_WORKERS:
                yield futures.popleft().result()
        while futures:
            yield futures.popleft().result()

    def close(self) -> None:
        """Shut down the threads and cancel their pending tasks."""
        self._executor.shutdown(cancel_futures=True)
