"""Removal of generated content that a report repeats."""

from collections.abc import Sequence
from dataclasses import replace

from ..rendering.blocks import Chart, Quotes, Text
from .document import DocumentSection


def remove_repetition(document: Sequence[DocumentSection]) -> list[DocumentSection]:
    """Return `document` without the quotations, paragraphs and charts that an earlier section already has.

    Pinned quotations are always retained.
    """
    pinned_blocks = [item.block for section in document if section.name == "pinned" for item in section.items]
    quoted_ids = {quote.id for block in pinned_blocks if isinstance(block, Quotes) for quote in block.items}
    printed_blocks: list[Text | Chart] = []
    sections = []
    for section in document:
        items = []
        for item in section.items:
            block = item.block
            if isinstance(block, Quotes) and section.name != "pinned":
                block = replace(block, items=[quote for quote in block.items if quote.id not in quoted_ids])
                quoted_ids.update(quote.id for quote in block.items)
                items.append(replace(item, block=block, generated_block=block))
            elif not isinstance(block, Text | Chart) or block not in printed_blocks:
                items.append(item)
        printed_blocks += [
            item.block
            for item in items
            if isinstance(item.block, Chart) or (isinstance(item.block, Text) and item.block.style != "warning")
        ]
        sections.append(replace(section, items=items))
    return sections
