import re
import string

import pytest

from pages.components.shell.menu import MENU
from pipeline.core.i18n import load_catalogue
from pipeline.core.paths import ASSETS_DIRECTORY, PROJECT_ROOT
from pipeline.features.registry import STEP_GRAPH

AREAS = sorted(path.stem for path in (ASSETS_DIRECTORY / "messages").glob("*.toml"))
MESSAGES = {key: texts for area in AREAS for key, texts in load_catalogue(area).items()}
SOURCE_CODE = "\n".join(
    path.read_text("utf-8") for part in ("pipeline", "pages") for path in (PROJECT_ROOT / part).rglob("*.py")
)


def extract_format_fields(text):
    return {field for _, field, _, _ in string.Formatter().parse(text) if field}


@pytest.mark.parametrize("area", AREAS)
def test_every_message_has_both_languages_with_the_same_fields(area):
    entries = load_catalogue(area)
    assert [key for key, texts in entries.items() if set(texts) != {"zh", "en"}] == []
    assert [
        key
        for key, texts in entries.items()
        if extract_format_fields(texts["zh"]) != extract_format_fields(texts["en"])
    ] == []


def test_every_key_in_the_source_has_a_message():
    used_keys = set(re.findall(r'\b(?:t|UserError|InsufficientDataError|Message)\(\s*"([\w.+-]+)"', SOURCE_CODE))
    used_keys |= {f"workflow.step.{name}" for name in STEP_GRAPH.step_by_name}
    used_keys |= {f"shell.{part}.{name}" for names in MENU.values() for name in names for part in ("page", "question")}
    assert sorted(used_keys - set(MESSAGES)) == []
