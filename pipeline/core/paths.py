"""Locations of the bundled files and the workspace."""

import os
from pathlib import Path

PROJECT_ROOT = Path(__file__).resolve().parents[2]
ASSETS_DIRECTORY = PROJECT_ROOT / "assets"
SAMPLE_DATA_DIRECTORY = PROJECT_ROOT / "sample_data"


def get_workspace_directory() -> Path:
    """Return `GUANCHAO_HOME` if it is set, otherwise the platform's user data directory."""
    # Imported here because the Windows launcher uses this module before any dependency is installed.
    from platformdirs import user_data_path

    return Path(os.environ.get("GUANCHAO_HOME") or user_data_path("guanchao", appauthor=False)).resolve()


def get_import_directory() -> Path | None:
    """Return the only server directory from which browser users may import files, or None if none is configured."""
    configured_path = os.environ.get("GUANCHAO_IMPORT_FOLDER")
    return Path(configured_path).resolve() if configured_path else None
