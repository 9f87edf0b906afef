"""The lines of the text slides, taken from the report's sections with the analyst's edits."""

from dataclasses import replace

from ..core.formatting import join_sentences
from ..core.i18n import t
from ..features.chronology.queries import has_news_chronology, load_developments
from ..features.chronology.schema import CHRONOLOGY_STEP
from ..features.chronology.summary import build_summary_sentences, format_time
from ..rendering.blocks import Quotes, Text
from ..rendering.slide_layout import Line
from ..storage.results import Results
from .contents import generate_section
from .context import ReportContext
from .document import Item
from .drafts import find_draft
from .edits import apply_section_edits
from .settings import ReportDrafts, ReportPlan

MAX_ADVICE_COUNT = 4


def _find_edited_plan(results: Results, section_name: str) -> ReportPlan | None:
    """Return the plan of the briefing, or else of the full report, whose draft edits the section; None if neither."""
    stored_drafts = results.load_current_settings(ReportDrafts)
    for plan in (ReportPlan("briefing"), ReportPlan("full")):
        draft = find_draft(ReportContext(results, plan), stored_drafts)[1]
        if any(key.startswith(f"{section_name}/") for key in (*draft.paragraphs, *draft.quotations)):
            return replace(plan, draft=draft)
    return None


def _load_items(results: Results, section_name: str) -> list[Item]:
    context = ReportContext(results, _find_edited_plan(results, section_name) or ReportPlan("full"))
    return list(apply_section_edits(context, generate_section(context, section_name), context.plan.draft).items)


def _list_paragraphs(item: Item) -> list[str]:
    """Return the non-empty lines of a paragraph. A warning has none: the footer names failed steps."""
    if not isinstance(item.block, Text) or item.block.style == "warning":
        return []
    return [line.strip() for line in item.block.text.splitlines() if line.strip()]


def list_section_lines(results: Results, section_name: str) -> list[Line]:
    """Return one line per paragraph of a section, numbered if it is a list item, with the quotation that follows it."""
    lines: list[Line] = []
    for item in _load_items(results, section_name):
        for paragraph in _list_paragraphs(item):
            number = 1 + sum(bool(label) for label, _ in lines)
            lines.append((str(number) if getattr(item.block, "style", "") == "item" else "", paragraph))
        if isinstance(item.block, Quotes) and item.block.items and lines:
            lines[-1] = (lines[-1][0], f"{lines[-1][1]}\n{t('slides.quotation', text=item.block.items[0].text)}")
    return lines


def list_event_lines(results: Results) -> list[Line]:
    """Return the event summary, without the developments that the chronology's slides list."""
    if _find_edited_plan(results, "event"):
        return list_section_lines(results, "event")
    if CHRONOLOGY_STEP not in results:
        return []
    has_chronology = has_news_chronology(results)
    return [
        (t(f"chronology.role.{sentence.role}"), sentence.text)
        for sentence in build_summary_sentences(results)
        if not (has_chronology and sentence.role == "development")
    ]


def list_chronology_lines(results: Results) -> list[Line]:
    """Return the developments, if they come from news."""
    if CHRONOLOGY_STEP not in results or not has_news_chronology(results):
        return []
    return [(format_time(item.time, item.has_clock), item.headline) for item in load_developments(results)]


def list_judgement_lines(results: Results) -> list[Line]:
    """Return the judgement and the attention level."""
    judgement_items = [item for item in _load_items(results, "summary") if item.key == "summary/judgement"]
    lines = [
        (label, join_sentences(*(paragraph for item in items for paragraph in _list_paragraphs(item))))
        for label, items in (
            (t("report.present.judgement"), judgement_items),
            (t("report.part.attention"), _load_items(results, "attention")),
        )
    ]
    return [(label, text) for label, text in lines if text]


def list_advice_lines(results: Results) -> list[Line]:
    """Return the first `MAX_ADVICE_COUNT` recommendations."""
    lines = list_section_lines(results, "advice")[:MAX_ADVICE_COUNT]
    return [(t("report.present.advice", n=number), text) for number, (_, text) in enumerate(lines, 1)]
