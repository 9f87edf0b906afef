"""JSON encoding of graphic blocks, whose series hold values of any type."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from datetime import date, datetime
from typing import Any, get_args

from . import blocks, map_block

_PART_TYPES = (blocks.Series, blocks.Axis, blocks.Span, blocks.Mark, blocks.Node, blocks.Link)
_MAP_PART_TYPES = (map_block.Shape, map_block.MapMarker, map_block.Route)
#: Decoding constructs only these types.
_CONSTRUCTORS: dict[str, Any] = {
    **{kind.__name__: kind for kind in (*get_args(blocks.GraphicBlock), *_PART_TYPES, *_MAP_PART_TYPES)},
    "datetime": lambda value: datetime.fromisoformat(value),
    "date": lambda value: date.fromisoformat(value),
    "mapping": lambda items: dict(items),
}
#: Only pages use these fields, and they may hold post text.
_INTERACTIVE_FIELDS = ("key", "keys", "hover")


def _encode_value(value: Any) -> Any:
    if is_dataclass(value):
        names = [field.name for field in fields(value) if field.name not in _INTERACTIVE_FIELDS]
        return {"type": type(value).__name__, **{name: _encode_value(getattr(value, name)) for name in names}}
    if isinstance(value, date):
        return {"type": "datetime" if isinstance(value, datetime) else "date", "value": value.isoformat()}
    if isinstance(value, Mapping):
        return {"type": "mapping", "items": _encode_value(list(value.items()))}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [_encode_value(item) for item in value]
    return value


def encode_graphic(block: blocks.GraphicBlock) -> bytes:
    """Return `block` as JSON, without its click keys and tooltips."""
    # Only NumPy scalars reach `default`.
    return json.dumps(_encode_value(block), default=lambda scalar: scalar.item()).encode()


def decode_graphic(content: bytes) -> blocks.GraphicBlock:
    """Return the block that `encode_graphic` encoded as `content`, with lists in place of tuples."""
    block: blocks.GraphicBlock = json.loads(content, object_hook=lambda item: _CONSTRUCTORS[item.pop("type")](**item))
    return block
