"""Transformations of the stored chronology edits."""

from dataclasses import replace
from typing import Any

from .schema import Development
from .settings import AddedDevelopment, ChronologyEdits, DevelopmentOverride


def override_development(edits: ChronologyEdits, development: Development, **changes: Any) -> ChronologyEdits:
    """Return `edits` with the fields in `changes` set on the override of `development`."""
    digests = set(development.digests)
    other_overrides = [item for item in edits.overrides if digests.isdisjoint(item.digests)]
    current = next((item for item in reversed(edits.overrides) if item not in other_overrides), DevelopmentOverride(()))
    override = replace(current, digests=development.digests, **changes)
    is_empty = override == DevelopmentOverride(development.digests)
    return replace(edits, overrides=(*other_overrides, *([] if is_empty else [override])))


def remove_addition(edits: ChronologyEdits, entry_id: str) -> ChronologyEdits:
    """Return `edits` without the added entry `entry_id`."""
    return replace(edits, additions=tuple(item for item in edits.additions if item.id != entry_id))


def save_addition(edits: ChronologyEdits, entry: AddedDevelopment) -> ChronologyEdits:
    """Return `edits` with `entry`, which replaces an added entry with the same id."""
    return replace(edits, additions=(*remove_addition(edits, entry.id).additions, entry))
