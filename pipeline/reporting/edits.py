"""Application of a draft's edits to generated sections."""

from collections.abc import Sequence
from dataclasses import replace

from ..core.digests import hash_text
from ..rendering.blocks import Heading, Quotes, Text
from .context import ReportContext
from .document import DocumentSection, Item, compute_digest
from .pins import load_quotes_by_id, resolve_post_ids
from .settings import CUSTOM_PREFIX, ReportDraft


def order_sections(names: Sequence[str], preferred_order: Sequence[str]) -> list[str]:
    """Sort `names` by `preferred_order`. A name missing from it follows its predecessor in `names`."""
    ordered_names = [name for name in preferred_order if name in names]
    for index, name in enumerate(names):
        if name not in ordered_names:
            ordered_names.insert(ordered_names.index(names[index - 1]) + 1 if index else 0, name)
    return ordered_names


def _replace_quotations(context: ReportContext, block: Quotes, keys: Sequence[str], draft: ReportDraft) -> Quotes:
    """Return `block` with the posts of the label `keys`. An unchanged generated quotation retains its note."""
    post_ids = resolve_post_ids(context.results, keys)
    digests = {post_id: draft.excerpt_digests.get(key, "") for post_id, key in zip(post_ids, keys, strict=True)}
    retained_quotes = {quote.id: quote for quote in block.items if digests.get(quote.id) == hash_text(quote.text)}
    quotes = load_quotes_by_id(context.results, post_ids, digests)
    return replace(block, items=[retained_quotes.get(quote.id, quote) for quote in quotes])


def _apply_item_edit(context: ReportContext, item: Item, draft: ReportDraft) -> Item:
    if isinstance(item.block, Text | Heading) and (edit := draft.paragraphs.get(item.key)):
        block = replace(item.block, text=edit.text)
        return replace(item, block=block, is_edited=True, is_stale=edit.digest != item.digest)
    if isinstance(item.block, Quotes) and item.key in draft.quotations:
        return replace(
            item, block=_replace_quotations(context, item.block, draft.quotations[item.key], draft), is_edited=True
        )
    return replace(item, is_hidden=item.key in draft.hidden_items)


def apply_section_edits(context: ReportContext, section: DocumentSection, draft: ReportDraft) -> DocumentSection:
    """Return `section` with the edits in `draft`.

    Custom paragraphs come last, with any edit whose generated item no longer exists, so that no edit is lost.
    """
    items = [] if section.name in draft.replaced_sections else list(section.items)
    generated_keys, prefix, selection = {item.key for item in items}, f"{section.name}/", context.selection
    for key, edit in sorted(draft.paragraphs.items()):
        if key.startswith(prefix) and key not in generated_keys and (edit.text or CUSTOM_PREFIX in key):
            block = Text("", "item" if section.name == "advice" else "body")
            items.append(Item(key, block, selection, digest=compute_digest(context.results, selection)))
    items += [
        Item(key, Quotes("", []), selection)
        for key, post_keys in draft.quotations.items()
        if key.startswith(prefix) and key not in generated_keys and post_keys
    ]
    return replace(
        section,
        title=draft.section_titles.get(section.name) or section.title,
        items=[_apply_item_edit(context, item, draft) for item in items],
    )
