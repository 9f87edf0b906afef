"""Locate a pretrained model in a local directory or the Hugging Face cache, or download it.

Only safetensors weights, JSON and vocabularies are fetched or read, never pickled weights or repository code.
`HF_ENDPOINT` selects a mirror.
"""

import os
import re
import threading
import time
from concurrent.futures import Future, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...core.errors import UserError
from ...core.progress import ProgressCallback, ignore_progress
from .model_store import find_model_directory, get_models_directory

HUB_NAME_PATTERN = re.compile(r"[A-Za-z0-9][\w.-]{0,95}/[A-Za-z0-9][\w.-]{0,95}", re.ASCII)
_ALLOW_PATTERNS = ["*.json", "*.txt", "*.model", "model*.safetensors"]
_IGNORE_PATTERNS = ["*/*"]
#: The client has no timeout, and an intranet firewall may never respond.
_FIRST_BYTE_TIMEOUT_SECONDS = 30
#: Small files finish before the size of the weights is known; this minimum keeps progress below 100%.
_MIN_PROGRESS_TOTAL_BYTES = 100 << 20


@dataclass(frozen=True)
class ModelSource:
    """A Hugging Face repository name with an optional commit, or a local directory."""

    name: str
    revision: str | None = None

    @property
    def offline_directory(self) -> Path:
        """The directory in which an operator installs the model for offline use."""
        return get_models_directory() / self.name.rpartition("/")[2]


BERT = ModelSource("google-bert/bert-base-chinese", "8f23c25b06e129b6c986331a13d8d025a92cf0ea")
XLM_R = ModelSource("FacebookAI/xlm-roberta-base", "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089")


def _has_weights(directory: Path) -> bool:
    return (directory / "config.json").is_file() and any(directory.glob("model*.safetensors"))


def find_local_model(source: ModelSource) -> Path | None:
    """Return the model's directory, or None if the model is not available locally."""
    from huggingface_hub import try_to_load_from_cache

    if directory := find_model_directory(source.name):
        return directory
    if not HUB_NAME_PATTERN.fullmatch(source.name):
        return None
    if _has_weights(source.offline_directory):
        return source.offline_directory
    try:
        cached_config_path = try_to_load_from_cache(source.name, "config.json", revision=source.revision)
    except ValueError:  # invalid repository name
        return None
    return (
        Path(cached_config_path).parent
        if isinstance(cached_config_path, str) and _has_weights(Path(cached_config_path).parent)
        else None
    )


def fetch_model(source: ModelSource, progress: ProgressCallback = ignore_progress) -> Path:
    """Return the model's directory, downloading the model if necessary."""
    directory = find_local_model(source)
    if directory is None and not HUB_NAME_PATTERN.fullmatch(source.name):
        raise UserError("models.unknown", name=source.name)
    directory = directory or _download_model(source, progress)
    if not _has_weights(directory):
        raise UserError("models.no_safetensors", name=source.name)
    return directory


def _download_model(source: ModelSource, progress: ProgressCallback) -> Path:
    from huggingface_hub import constants, snapshot_download
    from huggingface_hub.utils import tqdm

    if os.environ.get("HF_ENDPOINT"):
        # Xet fetches weights from Hugging Face's own storage whatever the endpoint is. The constant is assigned
        # because the library reads the environment variable of the same name only on its first import.
        constants.HF_HUB_DISABLE_XET = True

    progress_bars: list[Any] = []

    class ByteCounter(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **{**options, "disable": True})
            if options.get("unit") == "B":
                progress_bars.append(self)

        def update(self, n: float | None = 1) -> None:
            """Add `n` to the received byte count."""
            self.n += n or 0

    # The download has its own thread, so that this one can report progress and be cancelled.
    download_future: Future[str] = Future()

    def download_snapshot() -> None:
        try:
            options = {"allow_patterns": _ALLOW_PATTERNS, "ignore_patterns": _IGNORE_PATTERNS}
            download_future.set_result(
                snapshot_download(source.name, revision=source.revision, tqdm_class=ByteCounter, **options)
            )
        except Exception as error:
            download_future.set_exception(error)

    threading.Thread(target=download_snapshot, daemon=True).start()
    deadline = time.monotonic() + _FIRST_BYTE_TIMEOUT_SECONDS
    while not wait([download_future], 0.25).done:
        received_bytes = max((bar.n for bar in progress_bars), default=0)
        progress(received_bytes, max([_MIN_PROGRESS_TOTAL_BYTES, *(bar.total or 0 for bar in progress_bars)]))
        if not received_bytes and time.monotonic() > deadline:
            break
    if not download_future.done() or download_future.exception():
        cause = download_future.exception() if download_future.done() else None
        raise UserError("models.not_downloaded", name=source.name, folder=str(source.offline_directory)) from cause
    return Path(download_future.result())


def load_pretrained(directory: Path, is_classifier: bool = False) -> tuple[Any, Any]:
    """Return the network and its tokenizer. Raise `UserError` if weights are missing for a layer in use."""
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    loader = transformers.AutoModelForSequenceClassification if is_classifier else transformers.AutoModel
    security_options = {"local_files_only": True, "trust_remote_code": False}
    try:
        network, loading_info = loader.from_pretrained(
            directory,
            use_safetensors=True,
            dtype=torch.float32,
            # Explicit, because a config may otherwise request a kernel from the hub.
            attn_implementation="eager" if is_classifier else "sdpa",
            output_loading_info=True,
            **security_options,
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(directory, **security_options)
    except MemoryError:
        raise
    except Exception as error:  # transformers and its readers raise many exception types
        raise UserError(
            "models.unreadable", folder=str(directory), cause=str(error).partition("\n")[0][:200]
        ) from error
    if any(is_classifier or "pooler" not in name for name in loading_info["missing_keys"]):
        raise UserError("models.not_classifier" if is_classifier else "models.damaged", folder=str(directory))
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise UserError("models.no_tokenizer", folder=str(directory))
    return network, tokenizer
