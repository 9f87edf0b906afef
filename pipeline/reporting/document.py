"""The editable form of a report: sections of items, each with a stable key and the posts behind it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..core.digests import hash_text
from ..core.formatting import format_percent
from ..posts.selection import Selection, summarize_selection_sentiment
from ..rendering.blocks import Block, Heading, MetricGroup, Quotes, Text, flatten_blocks
from ..storage.results import Results
from .evidence import Evidence

_NUMBER_PATTERN = re.compile(r"[\d.,:%\s]+")


@dataclass(frozen=True)
class Item:
    """One block of a report."""

    #: `SECTION/NAME`. Stored edits refer to it.
    key: str
    block: Block
    #: The posts behind the block, further restricted to `rows` if those are given.
    selection: Selection
    rows: tuple[int, ...] | None = None
    #: Of a paragraph's generated text and the statistics of its posts.
    digest: str = ""
    #: None for a custom paragraph, and for an edit whose generated paragraph no longer exists.
    generated_block: Block | None = None
    is_edited: bool = False
    is_stale: bool = False
    is_hidden: bool = False


@dataclass(frozen=True)
class DocumentSection:
    """A section's items, in print order."""

    name: str
    title: str
    items: Sequence[Item]
    is_annex: bool = False


def compute_digest(results: Results, selection: Selection, text: str = "", rows: Sequence[int] | None = None) -> str:
    """Return a digest of `text` and of the figures that an analyst may have copied from `selection` or `rows`."""
    if rows is not None:
        return hash_text(f"{text}|{len(rows)}")
    sentiment = summarize_selection_sentiment(results, selection)
    shares = [format_percent(sentiment[name]) for name in ("negative_share", "p_tend")]
    return hash_text(f"{text}|{sentiment['posts']}|{shares}")


def _hash_label(label: str) -> str:
    """Return a short digest of `label` without its numbers, which change with the data."""
    return hash_text(_NUMBER_PATTERN.sub("", label))[:8]


def _derive_names(blocks: Sequence[Block]) -> Iterator[str]:
    """Yield each block's own `key`, or else a name from its subheading, its type, and its style or title."""
    scope = ""
    occurrence_counts: Counter[str] = Counter()
    for block in blocks:
        if isinstance(block, Text | Quotes) and block.key:
            name = block.key
        elif isinstance(block, Heading):
            scope = f"{_hash_label(block.text)}."
            name = f"{scope}heading"
        elif isinstance(block, Text):
            name = scope + block.style
        elif isinstance(block, MetricGroup):
            name = f"{scope}metrics"
        else:
            name = f"{scope}{type(block).__name__.lower()}.{_hash_label(getattr(block, 'title', ''))}"
        occurrence_counts[name] += 1
        yield name if occurrence_counts[name] == 1 else f"{name}.{occurrence_counts[name]}"


def build_items(
    results: Results,
    section_name: str,
    blocks: Sequence[Block],
    selection: Selection,
    default_evidence: Evidence | None = None,
) -> list[Item]:
    """Return one item per block. A block that names no posts gets `default_evidence`, or else `selection`."""
    items, blocks = [], flatten_blocks(blocks)
    for name, block in zip(_derive_names(blocks), blocks, strict=True):
        block_selection, rows = default_evidence or (selection, None)
        if isinstance(block, Text | Quotes) and (block.selection is not None or block.rows is not None):
            block_selection, rows = block.selection or selection, None if block.rows is None else tuple(block.rows)
        digest = compute_digest(results, block_selection, block.text, rows) if isinstance(block, Text | Heading) else ""
        items.append(Item(f"{section_name}/{name}", block, block_selection, rows, digest, block))
    return items
