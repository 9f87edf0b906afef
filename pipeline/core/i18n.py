"""Translation.

A key is `area.name`. Its texts are `name.zh` and `name.en` in `assets/messages/area.toml`, with `str.format` fields.
"""

import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

from .paths import ASSETS_DIRECTORY

Language = Literal["zh", "en"]
LANGUAGES: tuple[Language, ...] = ("zh", "en")

_current_language: ContextVar[Language] = ContextVar("language", default="zh")


def get_language() -> Language:
    """Return the language code of the current context."""
    return _current_language.get()


def set_language(code: Language) -> None:
    """Set the language for the rest of the current context."""
    _current_language.set(code)


@contextmanager
def use_language(code: Language) -> Iterator[None]:
    """Set the language for the duration of a `with` block."""
    token = _current_language.set(code)
    try:
        yield
    finally:
        _current_language.reset(token)


def _iter_entries(table: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, dict[str, str]]]:
    if texts := {code: text for code, text in table.items() if isinstance(text, str)}:
        yield prefix, texts
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _iter_entries(value, f"{prefix}.{name}")


@cache
def load_catalogue(area: str) -> dict[str, dict[str, str]]:
    """Return the message templates of `area`, by full key and then by language."""
    return dict(
        _iter_entries(tomllib.loads((ASSETS_DIRECTORY / "messages" / f"{area}.toml").read_text(encoding="utf-8")), area)
    )


def t(key: str, /, **fields: object) -> str:
    """Return the text for `key` in the current language. The values of `fields` are inserted literally."""
    return load_catalogue(key.partition(".")[0])[key][get_language()].format(**fields)


@dataclass(frozen=True)
class Message:
    """A serializable message that is translated when it is displayed. `fields` must hold JSON values."""

    key: str
    fields: dict[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        return t(self.key, **self.fields)
