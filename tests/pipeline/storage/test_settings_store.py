"""Stored settings names. Renaming or removing one in `settings_fields.json` requires a migration."""

import json
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import get_args, get_type_hints

import pytest

from pipeline.core.errors import UserError
from pipeline.storage.settings_store import decode_settings
from tests.pipeline.storage.support import load_settings_types


def iter_field_paths(annotation, prefix="", ancestors=()):
    if is_dataclass(annotation) and annotation not in ancestors:
        for field in fields(annotation):
            yield prefix + field.name
            field_type = get_type_hints(annotation)[field.name]
            yield from iter_field_paths(field_type, f"{prefix}{field.name}.", (*ancestors, annotation))
    for argument in get_args(annotation):
        yield from iter_field_paths(argument, prefix, ancestors)


def test_section_and_field_names_are_unchanged():
    expected = json.loads(Path(__file__).with_name("settings_fields.json").read_bytes())
    settings_types = load_settings_types()
    assert {name: " ".join(sorted(iter_field_paths(settings_types[name]))) for name in settings_types} == expected


@pytest.mark.parametrize(
    "stored",
    [{"renamed": 1}, {"rulings": [{"answered": True, "sentence_digest": "", "renamed": 1}]}],
)
def test_an_unknown_field_raises(stored):
    with pytest.raises(UserError, match=r"statement.*renamed"):
        decode_settings(load_settings_types()["statement"], {"statement": json.dumps(stored)})
