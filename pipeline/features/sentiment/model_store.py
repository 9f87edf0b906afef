"""Model storage: a directory with `model.json` and `weights.safetensors`, neither of which can contain code.

Bundled models are in assets/models and custom models are in the workspace. This module builds no engine.
"""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from ...core.errors import UserError
from ...core.paths import ASSETS_DIRECTORY, get_workspace_directory
from ...storage import files
from .settings import BUILT_IN_MODELS, CASCADE_MODELS

CARD_FILENAME = "model.json"
_WEIGHTS_FILENAME = "weights.safetensors"
_NAME_PATTERN = re.compile(r"\w(?:[\w .()（）+-]{0,58}[\w)）])?")

Weights = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class ModelCard:
    """Model metadata.

    `family` selects the engine, `config` configures it, and `revision` is a digest of both and the weights.
    """

    family: str
    revision: str
    config: dict[str, Any] = field(default_factory=dict)
    #: Training details and scores, for display. Excluded from the revision.
    notes: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Model:
    """A model card and its weights."""

    card: ModelCard
    weights: Weights = field(default_factory=dict)

    @classmethod
    def from_weights(cls, family: str, config: Mapping[str, Any], weights: Weights) -> "Model":
        """Create a model, computing its revision from `family`, `config` and `weights`."""
        revision = hashlib.sha256(msgspec.json.encode([family, config], order="sorted") + _serialize_weights(weights))
        return cls(ModelCard(family, revision.hexdigest()[:16], dict(config)), weights)

    @classmethod
    def from_directory(cls, directory: Path) -> "Model":
        """Read the model in `directory`. Raise `UserError` if it is corrupt."""
        try:
            return cls(read_card(directory), load_file(directory / _WEIGHTS_FILENAME))
        except (OSError, SafetensorError) as error:
            raise UserError("models.damaged", folder=str(directory)) from error

    def save(self, directory: Path) -> None:
        """Write each file atomically, the card last. Other files in `directory` are preserved."""
        for name, content in (
            (_WEIGHTS_FILENAME, _serialize_weights(self.weights)),
            (CARD_FILENAME, msgspec.json.encode(self.card)),
        ):
            with files.reserve_temporary_path(directory) as temporary_path:
                temporary_path.write_bytes(content)
                temporary_path.replace(directory / name)


def _serialize_weights(weights: Weights) -> bytes:
    # safetensors writes the raw buffer and ignores strides.
    return save({name: np.ascontiguousarray(array) for name, array in weights.items()})


def pack_json(value: object) -> NDArray[np.uint8]:
    """Encode a large JSON value, such as a vocabulary, as a byte array to store with the weights."""
    return np.frombuffer(msgspec.json.encode(value), dtype=np.uint8)


def unpack_json(array: NDArray[np.uint8]) -> Any:
    """Decode an array created by `pack_json`."""
    return msgspec.json.decode(array.tobytes())


def read_card(directory: Path) -> ModelCard:
    """Read the model card in `directory`. Raise `UserError` if it is missing or corrupt."""
    try:
        return msgspec.json.decode((directory / CARD_FILENAME).read_bytes(), type=ModelCard)
    except (OSError, msgspec.DecodeError) as error:
        raise UserError("models.damaged", folder=str(directory)) from error


def get_models_directory(workspace_directory: Path | None = None) -> Path:
    """Return the directory of custom models in `workspace_directory` (default: the configured workspace)."""
    return (workspace_directory or get_workspace_directory()) / "models"


def get_model_directory(name: str, workspace_directory: Path | None = None) -> Path:
    """Return the directory of the custom model `name`. Raise `UserError` if the name is invalid or reserved."""
    if not _NAME_PATTERN.fullmatch(name) or name.lower() in (*BUILT_IN_MODELS, *CASCADE_MODELS):
        raise UserError("models.bad_name", name=name)
    return get_models_directory(workspace_directory) / name


def check_name_available(name: str) -> None:
    """Raise `UserError` unless `name` is available. Models are never overwritten, because events may use them."""
    if get_model_directory(name).exists():
        raise UserError("models.name_taken", name=name)


def get_bundled_directory(name: str) -> Path:
    """Return the path of `name` under assets/models."""
    return ASSETS_DIRECTORY / "models" / name


def find_model_directory(name: str) -> Path | None:
    """Resolve `name` as a bundled model, then a custom model, then a path. Return None if none exists."""
    if name in BUILT_IN_MODELS:
        return get_bundled_directory(name)
    return next(
        (directory for directory in (get_models_directory() / name, Path(name)) if _contains_model(directory)), None
    )


def _contains_model(directory: Path) -> bool:
    try:
        return (directory / CARD_FILENAME).is_file() or (directory / "config.json").is_file()
    except OSError:  # a name that is too long to be a path
        return False


def list_custom_models() -> list[str]:
    """List the models trained in this workspace and the Hugging Face classifiers copied into it, newest first."""
    directories = [
        directory
        for directory in get_models_directory().glob("*")
        if (directory / CARD_FILENAME).is_file() or _is_classifier(directory)
    ]
    return [directory.name for directory in sorted(directories, key=lambda directory: -directory.stat().st_mtime)]


def _is_classifier(directory: Path) -> bool:
    config_path = directory / "config.json"
    return config_path.is_file() and b"ForSequenceClassification" in config_path.read_bytes()


def get_model_revision(name: str) -> str:
    """Return a digest that changes with the model's files, without reading weights.

    It is empty if the model has no local directory.
    """
    directory = find_model_directory(name)
    if directory is None or not directory.is_dir():
        return ""
    return (
        read_card(directory).revision
        if (directory / CARD_FILENAME).is_file()
        else compute_directory_revision(directory)
    )


def compute_directory_revision(directory: Path) -> str:
    """Return a digest of the names, sizes and modification times of the files in `directory`."""
    file_stats = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in sorted(directory.glob("*.*"))]
    return hashlib.sha256(msgspec.json.encode(file_stats)).hexdigest()[:16]
