"""The model cache's memory budget, and the status that the worker reports for it."""

import os
from dataclasses import dataclass, field

import msgspec
import psutil

from ...core.errors import UserError
from ...storage.workspace import Workspace

STATUS_NAME = "model_cache"
MEMORY_BUDGET_VARIABLE = "GUANCHAO_MODEL_MEMORY_MB"


def get_memory_budget() -> int:
    """Return the cache budget in bytes: `GUANCHAO_MODEL_MEMORY_MB`, or a quarter of physical memory."""
    megabytes = os.environ.get(MEMORY_BUDGET_VARIABLE)
    if megabytes and not megabytes.isdecimal():
        raise UserError("models.bad_budget", variable=MEMORY_BUDGET_VARIABLE, value=megabytes)
    return int(megabytes) << 20 if megabytes else psutil.virtual_memory().total // 4


@dataclass(frozen=True)
class LoadedModel:
    """A cached model, with its `size` in bytes and the ID of the `process` that holds it."""

    name: str
    device: str
    precision: str
    size: int
    process: int


@dataclass(frozen=True)
class CacheStatus:
    """The worker's last reported model cache state, stored in the workspace for all browser sessions."""

    loaded: tuple[LoadedModel, ...] = ()
    #: Posts per second as last measured on this machine, by model name.
    speeds: dict[str, float] = field(default_factory=dict)


def load_cache_status(workspace: Workspace) -> CacheStatus:
    """Return the last reported status, or an empty one."""
    return msgspec.json.decode(workspace.read_status(STATUS_NAME), type=CacheStatus)
