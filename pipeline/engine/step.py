"""Step declarations and cache keys."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.paths import ASSETS_DIRECTORY
from ..core.settings import SettingsGroup
from ..storage.event import LabelOrigin
from ..storage.files import compute_checksum
from ..storage.results import StepId, StepOutput
from ..storage.settings_store import encode_json

if TYPE_CHECKING:
    from .step_context import StepContext


@dataclass(frozen=True)
class Step:
    """One unit of the pipeline. Its cache key covers every input declared here, and its context exposes no others.

    Its label on the progress bar is the message `workflow.step.NAME`.
    """

    name: StepId
    run: Callable[["StepContext"], StepOutput]
    #: Increment it whenever the same inputs would produce a different result.
    version: int = 1
    #: Glob patterns, relative to `assets/`, of the bundled files that it reads.
    assets: tuple[str, ...] = ()
    #: Steps whose results must be available.
    required_steps: tuple[StepId, ...] = ()
    #: Steps whose results it uses when they exist; see `StepContext.get`.
    optional_steps: tuple[StepId, ...] = ()
    settings_types: tuple[type[SettingsGroup], ...] = ()
    #: Called with the first settings group. If it returns False, `optional_steps` are excluded from the cache key.
    uses_optional_steps: Callable[[Any], bool] | None = None
    #: Called with the first settings group. Returns extra cache key data, such as the revision of a model's weights.
    fingerprint: Callable[[Any], object] | None = None
    #: Whether it reads the event's exports.
    reads_sources: bool = False
    label_origins: tuple[LabelOrigin, ...] = ()
    #: Whether it is excluded from the default analysis and runs only when requested by name.
    on_demand: bool = False

    def compute_revision(self) -> object:
        """Return `version` and the checksums of `assets`, which are part of every cache key of this step."""
        return self.version, [_compute_asset_checksums(ASSETS_DIRECTORY, pattern) for pattern in self.assets]


@cache
def _compute_asset_checksums(directory: Path, pattern: str) -> list[int]:
    # Cached for the lifetime of the process, like the loaded assets themselves.
    return [compute_checksum(path) for path in sorted(directory.glob(pattern)) if path.suffix != ".md"]


def build_cache_key(prefix: str, *key_parts: object) -> str:
    """Return `prefix` plus a SHA-256 digest of `key_parts`, which are JSON values or dataclasses."""
    return f"{prefix}-{hashlib.sha256(encode_json(key_parts).encode()).hexdigest()[:20]}"
