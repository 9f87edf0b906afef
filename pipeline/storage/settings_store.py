"""Stored settings, of one event or of the whole workspace."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

import msgspec

from ..core.errors import UserError
from ..core.settings import SettingsGroup
from .database import Database

SettingsT = TypeVar("SettingsT", bound=SettingsGroup)

_UPSERT_STATEMENT = "INSERT OR REPLACE INTO sections VALUES (?, ?, ?)"


def _find_unknown_fields(stored: Any, decoded: Any) -> Iterator[str]:
    """Yield the object keys, at any depth, of the JSON value `stored` that `decoded` lacks."""
    if isinstance(stored, dict):
        for name, item in stored.items():
            yield from _find_unknown_fields(item, decoded[name]) if name in decoded else [name]
    elif isinstance(stored, list):
        for item, decoded_item in zip(stored, decoded, strict=False):
            yield from _find_unknown_fields(item, decoded_item)


def decode_settings(settings_type: type[SettingsT], sections: Mapping[str, str]) -> SettingsT:
    """Decode `settings_type` from the JSON texts in `sections`, using defaults for a missing section or field.

    An unknown stored field raises `UserError`, because the next save would discard its value.
    """
    text = sections.get(settings_type.section, "{}")
    settings = msgspec.json.decode(text, type=settings_type)
    for name in _find_unknown_fields(msgspec.json.decode(text), msgspec.to_builtins(settings, str_keys=True)):
        raise UserError("storage.unknown_setting", section=settings_type.section, field=name)
    return settings


def _encode_str_subclass(value: object) -> str:
    if not isinstance(value, str):
        raise NotImplementedError(f"cannot encode {type(value).__name__} as JSON")
    return str(value)


def encode_json(value: object) -> str:
    """Encode `value` as JSON with a deterministic key order."""
    return msgspec.json.encode(value, order="deterministic", enc_hook=_encode_str_subclass).decode()


class SettingsOwner:
    """The base class of objects that store settings groups in the database."""

    def __init__(self, database: Database, owner_id: str) -> None:
        self.database = database
        self._owner_id = owner_id

    def read_stored_sections(self) -> dict[str, str]:
        """Return the JSON text of each stored section, by section name."""
        return dict(
            map(tuple, self.database.fetch_rows("SELECT name, value FROM sections WHERE owner = ?", self._owner_id))
        )

    def load_settings(self, settings_type: type[SettingsT]) -> SettingsT:
        """Return the stored `settings_type` values, or the defaults."""
        return decode_settings(settings_type, self.read_stored_sections())

    def save_settings(self, settings: SettingsGroup) -> None:
        """Store `settings`, replacing its section."""
        self.save_stored_sections({settings.section: encode_json(settings)})

    def save_stored_sections(self, sections: Mapping[str, str]) -> None:
        """Store the JSON texts in `sections` in one transaction."""
        with self.database.begin_transaction() as connection:
            connection.executemany(_UPSERT_STATEMENT, [(self._owner_id, name, text) for name, text in sections.items()])

    def update_settings(self, settings_type: type[SettingsT], transform: Callable[[SettingsT], SettingsT]) -> SettingsT:
        """Apply `transform` to the stored settings in one transaction, so that concurrent edits are not lost."""
        with self.database.begin_transaction() as connection:
            rows = connection.execute("SELECT name, value FROM sections WHERE owner = ?", (self._owner_id,))
            settings = transform(decode_settings(settings_type, dict(map(tuple, rows))))
            connection.execute(_UPSERT_STATEMENT, (self._owner_id, settings_type.section, encode_json(settings)))
        return settings
