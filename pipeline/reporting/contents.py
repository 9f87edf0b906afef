"""The registry of report sections, and the composition of a report from them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ..core.errors import InsufficientDataError
from ..core.formatting import get_current_time, join_sentences, require_year
from ..core.i18n import t
from ..features.antecedents.presenters.summary import build_antecedents_section
from ..features.antecedents.queries import load_study
from ..features.antecedents.settings import AntecedentSettings, CaseTable
from ..features.chronology.presenter import build_chronology_report_section, build_summary_blocks
from ..features.concerns.presenter import build_concerns_section
from ..features.forecast.presenters.forecast import build_forecast_section
from ..features.geo.presenters.centres import build_regions_section
from ..features.help.presenter import build_help_section
from ..features.keywords.presenter import build_words_section
from ..features.registry import STEP_GRAPH
from ..features.response.presenter import build_response_section
from ..features.response.settings import ResponseTimeline
from ..features.sentiment.presenters.sentiment_summary import build_sentiment_report_section
from ..features.spread.presenters.cascades import build_spread_section
from ..features.spread.presenters.whatif import build_whatif_section
from ..features.spread.schema import SPREAD_STEP, WHATIF_STEP
from ..features.stages.presenter import build_stages_section
from ..features.topics.presenters.topics import build_topics_section
from ..features.voices.presenter import build_stance_section
from ..features.voices.report_presenter import build_voices_report_section
from ..posts.periods import format_period
from ..posts.presenters.failures import format_failure, format_failure_notice
from ..posts.selection import Selection
from ..rendering.blocks import Block, GraphicBlock, Heading, Quotes, Section, Table, Text, flatten_blocks
from ..rendering.report import Report
from ..storage.results import Results
from ..storage.workspace import Workspace
from .applicability import (
    has_developments,
    has_earlier_period,
    has_enough_posts,
    has_help_requests,
    has_places,
    has_several_stages,
    has_several_voices,
    has_stance,
)
from .briefing_length import limit_briefing_length
from .changes import build_changes_section, build_period_comparison_section, select_change_paragraphs
from .chart_pins import is_chart_stale, list_pinned_charts, load_chart
from .context import ReportContext
from .document import DocumentSection, Item, build_items
from .edits import apply_section_edits, order_sections
from .evidence import select_section_evidence
from .judgement import is_active
from .key_concerns import build_key_concerns_section
from .methods import build_methods_section, format_data_note, remove_unused_methods
from .pins import build_pinned_section, load_pinned_quotes
from .reactions import build_reactions_report_section
from .repetition import remove_repetition
from .settings import CUSTOM_PREFIX, REPORT_KINDS, Letterhead, ReportDraft, ReportKind, ReportPlan
from .summary import (
    build_advice_section,
    build_attention_section,
    build_summary_section,
    build_trend_section,
    remove_figures,
    select_lead,
    select_lead_and_late_posts,
    select_lead_and_quote,
)
from .watch_list import build_watch_list_report_section, list_watched_subjects

#: The name of the untitled section that holds the note on the data.
NOTE_SECTION = "note"
#: The name of the section of pinned charts. The key of each item ends with that of its pin.
CHARTS_SECTION = "charts"


@dataclass(frozen=True)
class SectionSpec:
    """A section's builder and the conditions under which it is included by default."""

    build: Callable[[ReportContext], Section]
    #: The report types that include the section by default.
    kinds: tuple[ReportKind, ...]
    #: Returns a truthy value if the section applies to the event.
    applies: Callable[[ReportContext], object] = lambda context: True
    #: Reduces the section's blocks to those that a briefing prints.
    condense: Callable[[Sequence[Block]], Sequence[Block]] = select_lead
    #: Whether the section is included even if `ReportPlan.sections` omits it.
    is_required: bool = False
    is_annex: bool = False
    #: How many of the section's charts, maps and tables a daily or weekly report prints. None is all.
    calendar_figure_count: int | None = 0


def _adapt_presenter(presenter: Callable[[Results, Selection], Section]) -> Callable[[ReportContext], Section]:
    return lambda context: presenter(context.results, context.selection)


def _build_changes(context: ReportContext) -> Section:
    if not context.calendar_period:
        return build_changes_section(context.results, context.stage, context.plan.since, context.plan.known_sources)
    if not context.comparison_periods:
        raise InsufficientDataError("editor.no_earlier_period")
    return build_period_comparison_section(context.results, *context.comparison_periods)


def _build_concern_details(context: ReportContext) -> Section:
    """Build the table of concerns, whose lead and quotations `key_concerns` replaces, except in a briefing."""
    section = build_concerns_section(context.results, context.selection)
    tables = [block for block in flatten_blocks(section.blocks) if isinstance(block, Table)]
    return section if context.plan.kind == "briefing" else Section(section.title, tables[:1])


def _build_antecedents(context: ReportContext) -> Section:
    settings = context.workspace.load_settings(AntecedentSettings) if context.workspace else AntecedentSettings()
    return build_antecedents_section(load_study(context.workspace, context.cases, settings), context.cases.invented)


_ALL_KINDS: tuple[ReportKind, ...] = REPORT_KINDS
_LONG_KINDS: tuple[ReportKind, ...] = ("daily", "weekly", "stage", "full")

#: In the default print order. Titles are the messages `report.part.NAME`.
REPORT_SECTIONS = {
    "event": SectionSpec(
        lambda context: Section("", build_summary_blocks(context.results)),
        _ALL_KINDS,
        # The summary gives the latest figures, which a report on an earlier period must not.
        lambda context: not context.is_past,
        condense=list,
    ),
    "summary": SectionSpec(build_summary_section, _ALL_KINDS, condense=list, is_required=True),
    "key_concerns": SectionSpec(build_key_concerns_section, _ALL_KINDS, condense=list),
    "reactions": SectionSpec(build_reactions_report_section, _ALL_KINDS, condense=list),
    "attention": SectionSpec(build_attention_section, _ALL_KINDS),
    "advice": SectionSpec(build_advice_section, _ALL_KINDS, condense=list, is_required=True),
    "chronology": SectionSpec(
        _adapt_presenter(build_chronology_report_section), _LONG_KINDS, has_developments, calendar_figure_count=1
    ),
    "changes": SectionSpec(
        lambda context: select_change_paragraphs(_build_changes(context)),
        _ALL_KINDS,
        has_earlier_period,
        select_lead_and_late_posts,
    ),
    "watch_list": SectionSpec(build_watch_list_report_section, _ALL_KINDS, list_watched_subjects, condense=list),
    "trend": SectionSpec(build_trend_section, _LONG_KINDS, calendar_figure_count=1),
    "stages": SectionSpec(_adapt_presenter(build_stages_section), ("full",), has_several_stages),
    "tone": SectionSpec(_adapt_presenter(build_sentiment_report_section), _LONG_KINDS),
    "voices": SectionSpec(_adapt_presenter(build_voices_report_section), ("full",), has_several_voices),
    "stance": SectionSpec(_adapt_presenter(build_stance_section), _LONG_KINDS, has_stance),
    "regions": SectionSpec(_adapt_presenter(build_regions_section), _LONG_KINDS, has_places, calendar_figure_count=1),
    "topics": SectionSpec(_adapt_presenter(build_topics_section), _LONG_KINDS, has_enough_posts),
    "words": SectionSpec(_adapt_presenter(build_words_section), ("full",)),
    "concerns": SectionSpec(
        _build_concern_details, ("stage", "full"), has_enough_posts, condense=select_lead_and_quote
    ),
    "help": SectionSpec(_adapt_presenter(build_help_section), _LONG_KINDS, has_help_requests),
    "spread": SectionSpec(
        _adapt_presenter(build_spread_section), ("full",), lambda context: context.results[SPREAD_STEP]
    ),
    "response": SectionSpec(
        _adapt_presenter(build_response_section),
        ("full",),
        lambda context: context.results.load_current_settings(ResponseTimeline).responses,
    ),
    "outlook": SectionSpec(_adapt_presenter(build_forecast_section), _LONG_KINDS, is_active),
    "whatif": SectionSpec(
        _adapt_presenter(build_whatif_section), ("full",), lambda context: context.results[WHATIF_STEP]
    ),
    "antecedents": SectionSpec(_build_antecedents, ("full",), lambda context: context.cases != CaseTable()),
    "pinned": SectionSpec(build_pinned_section, _ALL_KINDS, load_pinned_quotes, condense=list),
    CHARTS_SECTION: SectionSpec(
        lambda context: Section(
            "", [load_chart(context.results, chart) for chart in list_pinned_charts(context.results)]
        ),
        _ALL_KINDS,
        # A chart shows the data up to the time of pinning, which a report on an earlier period must not.
        lambda context: list_pinned_charts(context.results) and not context.is_past,
        condense=list,
        calendar_figure_count=None,
    ),
    "methods": SectionSpec(lambda context: build_methods_section(context.results), ("full",), is_annex=True),
}


def _is_applicable(spec: SectionSpec, context: ReportContext) -> bool:
    """Return whether `spec` applies. A check that raises counts as True, so the section reports the error."""
    try:
        return bool(spec.applies(context))
    except InsufficientDataError:
        return False
    except Exception:
        return True


def list_default_sections(context: ReportContext) -> tuple[str, ...]:
    """Return the names of the sections that the plan lists, or else those that apply to the event and report type."""
    plan = context.plan
    return tuple(
        name
        for name, spec in REPORT_SECTIONS.items()
        if spec.is_required
        or (
            plan.kind in spec.kinds and _is_applicable(spec, context)
            if plan.sections is None
            else name in plan.sections
        )
    )


def list_available_sections(kind: ReportKind, draft: ReportDraft) -> list[str]:
    """Return the name of every section that a report of `kind` may include, in print order."""
    names = [name for name, spec in REPORT_SECTIONS.items() if not spec.is_annex]
    names += sorted(name for name in draft.section_titles if name.startswith(CUSTOM_PREFIX))
    annex_names = [name for name, spec in REPORT_SECTIONS.items() if spec.is_annex and kind != "briefing"]
    return order_sections(names, draft.section_order) + annex_names


def format_section_title(name: str) -> str:
    """Return the generated title of the section `name`."""
    return t("editor.custom_section" if name.startswith(CUSTOM_PREFIX) else f"report.part.{name}")


def format_default_title(context: ReportContext) -> str:
    """Return the generated title of the report."""
    if context.calendar_period:
        return t(f"editor.title.{context.plan.kind}", event=context.results.title, period=context.calendar_period.name)
    return t(f"report.title.{context.plan.kind}", event=context.results.title, stage=context.period.name)


def _is_requested(name: str, context: ReportContext) -> bool:
    """Return whether the section `name` must explain that it has no data, instead of being omitted."""
    plan = context.plan
    return name == "summary" or name in (plan.sections or ()) or plan.kind not in REPORT_SECTIONS[name].kinds


def _build_blocks(name: str, context: ReportContext) -> Sequence[Block]:
    """Build one section, converting any exception to a warning so that the other sections are unaffected."""
    spec = REPORT_SECTIONS[name]
    try:
        blocks = spec.build(context).blocks
        if context.calendar_period:
            return remove_figures(blocks, spec.calendar_figure_count)
        return spec.condense(blocks) if context.plan.kind == "briefing" else blocks
    except InsufficientDataError as reason:
        if not _is_requested(name, context):
            return []
        # The message's first sentence is the cause; the rest is instructions for the dashboard.
        return [Text(re.split(r"(?<=。)|(?<=\.) ", str(reason))[0], "warning")]
    except Exception as error:
        return [Text(t("report.section_failed", reason=format_failure(error)), "warning")]


def generate_section(context: ReportContext, name: str) -> DocumentSection:
    """Return the section `name` without edits. A custom section has no items."""
    results, selection = context.results, context.selection
    if name == NOTE_SECTION:
        # A full report's annex gives the details, and the short reports omit them.
        note = Text(format_data_note(results, context.plan.kind != "stage"))
        return DocumentSection(name, "", build_items(results, name, [note], Selection()))
    spec = REPORT_SECTIONS.get(name)
    evidence = select_section_evidence(results, selection, name)
    with require_year(context.spans_years):
        blocks = list(_build_blocks(name, context)) if spec else []
    # Added outside the builder, so that the notice is printed even if the summary itself fails.
    if name == "summary" and (notice := format_failure_notice(results, STEP_GRAPH.default_targets)):
        blocks.append(Text(notice, "warning", key="failed_steps"))
    items = build_items(results, name, blocks, selection, evidence)
    if name == CHARTS_SECTION and all(isinstance(block, GraphicBlock) for block in blocks):
        items = [
            replace(item, key=f"{name}/{chart.key}", is_stale=is_chart_stale(results, chart))
            for item, chart in zip(items, list_pinned_charts(results), strict=False)
        ]
    return DocumentSection(name, format_section_title(name), items, bool(spec and spec.is_annex))


def build_document(
    context: ReportContext,
    load_section: Callable[[str], DocumentSection] | None = None,
    default_names: Sequence[str] | None = None,
) -> list[DocumentSection]:
    """Return the included sections with the plan's edits applied, the note on the data first.

    `load_section` and `default_names` substitute cached results of `generate_section` and `list_default_sections`.
    """
    draft = context.plan.draft
    default_names = list_default_sections(context) if default_names is None else default_names
    edited_names = {key.partition("/")[0] for key, edit in draft.paragraphs.items() if edit.text}
    document = []
    for name in (NOTE_SECTION, *list_available_sections(context.plan.kind, draft)):
        is_default = name in (NOTE_SECTION, *default_names) or name.startswith(CUSTOM_PREFIX)
        if draft.section_visibility.get(name, is_default):
            document.append(load_section(name) if load_section else generate_section(context, name))
        elif name in edited_names and name not in draft.section_visibility:
            # The section no longer applies, so only the analyst's text remains.
            document.append(DocumentSection(name, format_section_title(name), []))
    document = remove_unused_methods(remove_repetition(document))
    if context.plan.kind == "briefing":
        unedited_context = replace(context, plan=replace(context.plan, draft=ReportDraft()))
        document = limit_briefing_length(document, partial(build_report, unedited_context))
    return [apply_section_edits(context, section, draft) for section in document]


def _list_printed_blocks(item: Item) -> list[Block]:
    """Return no block for an omitted item, and one paragraph per line of text."""
    block = item.block
    if isinstance(block, Text):
        return [Text(line.strip(), block.style) for line in block.text.splitlines() if line.strip()]
    is_empty = (isinstance(block, Heading) and not block.text) or (isinstance(block, Quotes) and not block.items)
    return [] if item.is_hidden or is_empty else [block]


def build_report(context: ReportContext, document: Sequence[DocumentSection]) -> Report:
    """Convert `document`, from `build_document`, to the report that every format and the preview render."""
    results, plan = context.results, context.plan
    note_section, *sections = document
    note = join_sentences(*(item.block.text for item in note_section.items if isinstance(item.block, Text)))
    if results.is_synthetic and t("report.note.synthetic") not in note:
        note = join_sentences(note, t("report.note.synthetic"))
    printed_sections = [
        (section.is_annex, Section(section.title, blocks))
        for section in sections
        if (blocks := [block for item in section.items for block in _list_printed_blocks(item)])
    ]
    organisation = context.workspace.load_settings(Letterhead).organisation if context.workspace else ""
    return Report(
        title=plan.draft.title or format_default_title(context),
        issuer=join_sentences(organisation, plan.draft.issue and t("report.issue", issue=plan.draft.issue)),
        date=get_current_time(),
        note=note,
        sections=[section for is_annex, section in printed_sections if not is_annex],
        annexes=[section for is_annex, section in printed_sections if is_annex],
        one_page=plan.kind == "briefing",
        synthetic=results.is_synthetic,
        retains_images=any(section.name == CHARTS_SECTION and section.items for section in sections),
        spans_years=context.spans_years,
        masthead=t(f"editor.masthead.{plan.kind}") if context.calendar_period else "",
        fields={
            "organisation": organisation,
            "issue": plan.draft.issue,
            "event": results.title,
            "period": format_period(context.period, year=True),
        },
    )


def compose_report(results: Results, plan: ReportPlan, workspace: Workspace | None = None) -> Report:
    """Build the report of `plan`, with its edits, in the current language."""
    context = ReportContext(results, plan, workspace)
    return build_report(context, build_document(context))
