"""The report section on what the public expresses: its viewpoints, its sympathy, its stance, and denied rumours."""

from dataclasses import replace

from ..core.formatting import format_number
from ..core.i18n import t
from ..features.chronology.queries import load_corrections
from ..features.concerns.presenter import format_quoted_list
from ..features.concerns.queries import get_concern_rows
from ..features.voices.presenter import format_reaction_counts, format_stances
from ..features.voices.queries import compute_stance_shares, filter_reliable_stances
from ..features.voices.reactions import load_reactions
from ..features.voices.schema import STANCE_STEP
from ..posts.event_type import get_event_type, is_harmful_event
from ..rendering.blocks import Block, Section, Text
from ..text.excerpts import extract_bigrams
from .assessment import run_query
from .briefing_details import list_stated_texts
from .context import ReportContext
from .hashtags import build_hashtag_paragraphs
from .key_concerns import select_key_viewpoints

MAX_RUMOUR_COUNT = 2
#: The reactions that state no viewpoint, and are summarised in one clause.
SYMPATHY_REACTIONS = ("mourning", "prayer", "praise")
#: A claim is not repeated if the briefing already contains this share of its bigrams.
MAX_STATED_OVERLAP = 0.5


def _is_stated(text: str, stated_texts: list[str]) -> bool:
    bigrams = extract_bigrams(text)
    return len(bigrams & extract_bigrams(" ".join(stated_texts))) >= MAX_STATED_OVERLAP * len(bigrams)


def _format_stance(context: ReportContext) -> str:
    if get_event_type(context.results) != "brand":
        return ""
    shares = filter_reliable_stances(compute_stance_shares(context.results, context.selection))
    return format_stances(shares, context.results[STANCE_STEP].metadata["brand_name"])


def _build_rumour_paragraphs(context: ReportContext) -> list[Text]:
    """Build a paragraph on the most repeated denied claims that the event summary omits."""
    stated_texts = list_stated_texts(context)
    corrections = [item for item in load_corrections(context.results) if not _is_stated(item.claim, stated_texts)]
    corrections = sorted(corrections, key=lambda item: -item.count_before - item.count_after)[:MAX_RUMOUR_COUNT]
    text = t("briefing.reactions.rumours", claims=format_quoted_list([item.claim for item in corrections]))
    return [Text(text, key="rumours", rows=[item.row for item in corrections])] if corrections else []


def _build_viewpoint_paragraphs(context: ReportContext) -> list[Text]:
    paragraphs, viewpoints = [], select_key_viewpoints(context)
    for viewpoint in viewpoints:
        count = t("briefing.concern.similar_count", n=format_number(viewpoint.own_count))
        text = t("briefing.concern.item", subject=viewpoint.subject, status=count)
        rows = get_concern_rows(context.results, context.selection, viewpoint.id, "own")
        paragraph = Text(text, "item", f"viewpoint.{viewpoint.key}", rows=rows)
        # A single viewpoint is a sentence, not a numbered list.
        if len(viewpoints) == 1:
            paragraph = replace(paragraph, text=t("concerns.viewpoints.lead", subjects=text), style="body")
        paragraphs.append(paragraph)
    return paragraphs


def _build_sympathy_paragraphs(context: ReportContext, has_viewpoints: bool) -> list[Text]:
    """Build one sentence on mourning, prayers and thanks. Without harm, their wording is incidental or ironic."""
    results, selection = context.results, context.selection
    reactions = [reaction for reaction in load_reactions(results, selection) if reaction.name in SYMPATHY_REACTIONS]
    if not (reactions and is_harmful_event(results)):
        return []
    key = "concerns.viewpoints.sympathy" if has_viewpoints else "concerns.viewpoints.sympathy_only"
    text = t(key, counts=format_reaction_counts(results, selection, reactions))
    return [Text(text, key="reactions", rows=sorted({row for reaction in reactions for row in reaction.rows}))]


def build_reactions_report_section(context: ReportContext) -> Section:
    """Build the public's viewpoints, sympathy and hashtags. A briefing adds stance and rumours."""
    viewpoints: list[Text] = run_query("concerns", lambda: _build_viewpoint_paragraphs(context), [], {})
    blocks: list[Block] = [*viewpoints]
    blocks += run_query("reactions", lambda: _build_sympathy_paragraphs(context, bool(viewpoints)), [], {})
    blocks += run_query("words", lambda: build_hashtag_paragraphs(context, list_stated_texts(context)), [], {})
    if context.plan.kind == "briefing":
        if stance := run_query("stance", lambda: _format_stance(context), "", {}):
            blocks.append(Text(stance, key="stance", selection=context.selection.apply_filters(text_origin="own")))
        blocks += run_query("chronology", lambda: _build_rumour_paragraphs(context), [], {})
    return Section("", blocks)
