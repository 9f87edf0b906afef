"""PDF export through Typst, using only the bundled fonts, which are embedded."""

import json
import shutil
from dataclasses import asdict
from typing import Any

import typst

from ...core.paths import ASSETS_DIRECTORY
from ...storage.staging import create_staging_directory
from ..fonts import SANS_FONT_PATH, replace_missing_glyphs
from ..layout import Layout

PREVIEW_PPI = 110


def _sanitize_strings(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _sanitize_strings(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_sanitize_strings(item) for item in value]
    return replace_missing_glyphs(value) if isinstance(value, str) else value


def _compile_layout(layout: Layout, **options: Any) -> Any:
    content = _sanitize_strings(asdict(layout))
    with create_staging_directory() as directory:
        for index, element in enumerate(content["elements"]):
            if "png" in element:
                element["file"] = f"{index}.png"
                (directory / element["file"]).write_bytes(element.pop("png"))
        (directory / "report.json").write_text(json.dumps(content), encoding="utf-8")
        template_path = shutil.copy(ASSETS_DIRECTORY / "report" / "report.typ", directory)
        return typst.compile(
            str(template_path), font_paths=[str(SANS_FONT_PATH.parent)], ignore_system_fonts=True, **options
        )


def render_pdf(layout: Layout) -> bytes:
    """Return `layout` as a PDF document."""
    return bytes(_compile_layout(layout, format="pdf"))


def render_page_images(layout: Layout) -> list[bytes]:
    """Return one PNG image per page of the PDF, for previews."""
    pages = _compile_layout(layout, format="png", ppi=PREVIEW_PPI)
    return pages if isinstance(pages, list) else [pages]
