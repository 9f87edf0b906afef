"""Storage of drafts, and the operations that edit one.

A draft of a stage, day or week is identified by its period, never by a stage number, which an append may reassign.
"""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from ..core.digests import hash_text
from ..core.i18n import get_language
from ..posts.periods import Period, get_stage_periods
from ..rendering.blocks import Heading, Quote, Text
from ..storage.event import Event
from ..storage.results import Results
from .context import ReportContext
from .document import Item
from .pins import get_post_keys
from .settings import CUSTOM_PREFIX, ParagraphEdit, ReportDraft, ReportDrafts

DraftTransform = Callable[[ReportDraft], ReportDraft]


def _measure_overlap(draft: ReportDraft, period: Period) -> timedelta:
    return Period(draft.start, draft.end).clip_to(period).length if draft.start and draft.end else timedelta()


def _assign_stage_drafts(drafts: Mapping[str, ReportDraft], stages: Mapping[int, Period]) -> dict[int, str]:
    """Return a draft key per stage. A draft belongs to the stage that it overlaps most; the larger overlap wins."""
    candidates = []
    for key, draft in drafts.items():
        stage = max(stages, key=lambda number: _measure_overlap(draft, stages[number]))
        if overlap := _measure_overlap(draft, stages[stage]):
            candidates.append((overlap, stage, key))
        elif draft.stage is not None and draft.stage in stages:
            candidates.append((overlap, draft.stage, key))
    return {stage: key for _, stage, key in sorted(candidates)}


def _filter_drafts(stored: ReportDrafts, kind: str) -> dict[str, ReportDraft]:
    return {
        key: draft for key, draft in stored.drafts.items() if (draft.kind, draft.language) == (kind, get_language())
    }


def find_draft(context: ReportContext, stored: ReportDrafts) -> tuple[str, ReportDraft]:
    """Return the key and the draft of the context's report type and period, in the current language.

    The draft is empty if none is stored, and always carries the current period.
    """
    kind, language = context.plan.kind, get_language()
    period = context.period if context.stage else context.calendar_period
    start, end = (period.start, period.end) if period else (None, None)
    key = f"{kind}.{language}" + (f".{start:%Y%m%dT%H%M}.{end:%Y%m%dT%H%M}" if period else "")
    if context.stage:
        key = _assign_stage_drafts(_filter_drafts(stored, kind), get_stage_periods(context.results)).get(
            context.stage, key
        )
    return key, replace(stored.drafts.get(key, ReportDraft(kind, language)), start=start, end=end, stage=None)


def list_detached_drafts(context: ReportContext, stored: ReportDrafts) -> dict[str, ReportDraft]:
    """Return the stage drafts that no current stage uses, because stages were merged or removed."""
    drafts = _filter_drafts(stored, "stage")
    assigned_keys = _assign_stage_drafts(drafts, get_stage_periods(context.results)).values()
    return {key: draft for key, draft in drafts.items() if key not in assigned_keys}


def _omit_key(mapping: Mapping, key: str) -> dict:
    return {name: value for name, value in mapping.items() if name != key}


def _create_custom_name() -> str:
    """Return a name that sorts after all earlier ones."""
    return f"{CUSTOM_PREFIX}{time.time_ns():020}"


@dataclass(frozen=True)
class DraftEditor:
    """Edits the stored draft `key`. Each operation is one transaction on one field, so other tabs' edits persist."""

    event: Event
    key: str
    #: The draft as displayed, from `find_draft`.
    draft: ReportDraft

    def update_draft(self, transform: DraftTransform) -> None:
        """Store the result of `transform` on the stored draft."""
        empty_draft = ReportDraft(self.draft.kind, self.draft.language, self.draft.start, self.draft.end)

        def update_drafts(stored: ReportDrafts) -> ReportDrafts:
            draft = stored.drafts.get(self.key, empty_draft)
            draft = transform(replace(draft, start=empty_draft.start, end=empty_draft.end, stage=None))
            quoted_keys = {key for post_keys in draft.quotations.values() for key in post_keys}
            digests = {key: digest for key, digest in draft.excerpt_digests.items() if key in quoted_keys}
            draft = replace(draft, excerpt_digests=digests)
            return ReportDrafts(
                _omit_key(stored.drafts, self.key) | ({} if draft == empty_draft else {self.key: draft})
            )

        self.event.update_settings(ReportDrafts, update_drafts)

    def reset_draft(self) -> None:
        """Discard every edit."""
        self.update_draft(lambda draft: ReportDraft(draft.kind, draft.language, draft.start, draft.end))

    def set_title(self, title: str) -> None:
        """Set the report's title; empty restores the generated one."""
        self.update_draft(lambda draft: replace(draft, title=title))

    def set_issue(self, issue: str) -> None:
        """Set the issue number."""
        self.update_draft(lambda draft: replace(draft, issue=issue))

    def set_paragraph(self, item: Item, text: str) -> None:
        """Store `text` for `item` as current. The generated text itself removes the edit."""
        if isinstance(item.generated_block, Text | Heading) and text == item.generated_block.text.strip():
            self.restore_item(item.key)
        else:
            edit = {item.key: ParagraphEdit(text, item.digest)}
            self.update_draft(lambda draft: replace(draft, paragraphs=draft.paragraphs | edit))

    def add_paragraph(self, section_name: str) -> None:
        """Append an empty custom paragraph to a section."""
        edit = {f"{section_name}/{_create_custom_name()}": ParagraphEdit()}
        self.update_draft(lambda draft: replace(draft, paragraphs=draft.paragraphs | edit))

    def set_quotations(self, item_key: str, results: Results, quotes: Sequence[Quote]) -> None:
        """Fix the quotations of an item to the posts and excerpts of `quotes`."""
        post_keys = get_post_keys(results, [quote.id for quote in quotes])
        digests = {key: hash_text(quote.text) for key, quote in zip(post_keys, quotes, strict=True)}
        self.update_draft(
            lambda draft: replace(
                draft,
                quotations=draft.quotations | {item_key: post_keys},
                excerpt_digests=draft.excerpt_digests | digests,
            )
        )

    def hide_item(self, item_key: str) -> None:
        """Omit a chart, table or metric group."""
        self.update_draft(lambda draft: replace(draft, hidden_items=tuple(sorted({*draft.hidden_items, item_key}))))

    def restore_item(self, item_key: str) -> None:
        """Discard the edit of an item, which deletes a custom paragraph."""
        self.update_draft(
            lambda draft: replace(
                draft,
                paragraphs=_omit_key(draft.paragraphs, item_key),
                quotations=_omit_key(draft.quotations, item_key),
                hidden_items=tuple(key for key in draft.hidden_items if key != item_key),
            )
        )

    def show_generated_paragraphs(self, name: str) -> None:
        """Remove the section `name` from `replaced_sections`."""
        self.update_draft(lambda draft: replace(draft, replaced_sections=tuple(set(draft.replaced_sections) - {name})))

    def set_section_title(self, name: str, title: str) -> None:
        """Rename a section; empty restores the generated title."""
        self.update_draft(lambda draft: replace(draft, section_titles=draft.section_titles | {name: title}))

    def set_section_visibility(self, name: str, is_visible: bool) -> None:
        """Include or omit a section. Its edits are retained."""
        self.update_draft(
            lambda draft: replace(draft, section_visibility=draft.section_visibility | {name: is_visible})
        )

    def swap_sections(self, order: Sequence[str], first_name: str, second_name: str) -> None:
        """Store `order` with `first_name` and `second_name` exchanged."""
        exchanged_names = {first_name: second_name, second_name: first_name}
        new_order = tuple(exchanged_names.get(name, name) for name in order)
        self.update_draft(lambda draft: replace(draft, section_order=new_order))

    def add_section(self) -> None:
        """Append an untitled custom section with one empty paragraph."""
        name = _create_custom_name()
        self.set_section_title(name, "")
        self.add_paragraph(name)

    def delete_section(self, name: str) -> None:
        """Delete the custom section `name` and its paragraphs."""
        self.update_draft(
            lambda draft: replace(
                draft,
                section_titles=_omit_key(draft.section_titles, name),
                section_visibility=_omit_key(draft.section_visibility, name),
                paragraphs={key: edit for key, edit in draft.paragraphs.items() if not key.startswith(f"{name}/")},
                quotations={key: posts for key, posts in draft.quotations.items() if not key.startswith(f"{name}/")},
            )
        )
