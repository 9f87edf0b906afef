"""The office's Word template, stored in the workspace for all events."""

import io
from dataclasses import dataclass, replace
from pathlib import Path

from ..core.errors import UserError
from ..core.i18n import get_language
from ..core.paths import ASSETS_DIRECTORY
from ..storage import files
from ..storage.workspace import Workspace
from .settings import Letterhead


@dataclass(frozen=True)
class WordTemplate:
    """A template's uploaded file name and its contents."""

    name: str
    content: bytes


def get_sample_template_path() -> Path:
    """Return the path of the bundled sample in the current language."""
    return ASSETS_DIRECTORY / "report" / f"template-{get_language()}.docx"


def _get_template_path(workspace: Workspace, file_name: str) -> Path:
    return workspace.root / "templates" / Path(file_name).name


def _set_template(workspace: Workspace, file_name: str, name: str) -> None:
    previous_file_name = workspace.load_settings(Letterhead).template_file
    workspace.update_settings(Letterhead, lambda stored: replace(stored, template_file=file_name, template_name=name))
    if previous_file_name not in ("", file_name):
        _get_template_path(workspace, previous_file_name).unlink(missing_ok=True)


def save_template(workspace: Workspace, template: WordTemplate) -> None:
    """Validate and store `template`. An invalid one raises `UserError` and leaves the current template in use."""
    from ..rendering.writers.word_template import validate_template

    validate_template(template.content, template.name)
    path = files.store_by_digest(workspace.root / "templates", io.BytesIO(template.content), "template.docx")
    _set_template(workspace, path.name, template.name)


def remove_template(workspace: Workspace) -> None:
    """Return to the built-in layout."""
    _set_template(workspace, "", "")


def load_template(workspace: Workspace | None) -> WordTemplate | None:
    """Return the stored template, or None if the built-in layout is in use."""
    if workspace is None or not (letterhead := workspace.load_settings(Letterhead)).template_file:
        return None
    try:
        return WordTemplate(
            letterhead.template_name, _get_template_path(workspace, letterhead.template_file).read_bytes()
        )
    except FileNotFoundError as error:
        raise UserError("editor.template.error.missing_file", file=letterhead.template_name) from error
