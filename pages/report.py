"""A briefing that is ready to send."""

from dataclasses import replace
from functools import partial

import streamlit as st

from pages.components.reporting.downloads import render_download_buttons, render_saved_reports
from pages.components.reporting.editor import render_editor, render_paragraph_links
from pages.components.reporting.fields import save_changed_fields
from pages.components.reporting.preview import render_preview
from pages.components.reporting.template import render_template_controls
from pages.components.shell.app_shell import start_page
from pages.components.widgets import display_errors, escape_markdown
from pipeline.core.formatting import format_datetime, format_number, get_current_time
from pipeline.core.i18n import get_language, t
from pipeline.engine.step import build_cache_key
from pipeline.features.watch_list.settings import WatchList
from pipeline.posts.periods import Period, format_period, get_stage_periods
from pipeline.posts.presenters.naming import get_stage_names
from pipeline.reporting import contents, drafts, history
from pipeline.reporting.context import (
    CALENDAR_PERIOD_LENGTHS,
    ReportContext,
    count_posts_by_calendar_period,
    get_calendar_period,
    select_default_day,
    select_default_stage,
)
from pipeline.reporting.document import DocumentSection
from pipeline.reporting.settings import REPORT_KINDS, Letterhead, ReportDrafts, ReportPlan
from pipeline.storage.results import Results

save_changed_fields()
context = start_page()
# Generated content does not depend on the drafts, so they are excluded from its cache keys.
stored_sections = {name: text for name, text in context.results.sections.items() if name != ReportDrafts.section}
context = replace(context, results=replace(context.results, sections=stored_sections))


def list_default_sections(results: Results, plan: ReportPlan, workspace_settings: object) -> tuple[str, ...]:
    """Return the default section names. `workspace_settings` only extends the cache key."""
    return contents.list_default_sections(ReportContext(results, plan, context.workspace))


def generate_section(results: Results, plan: ReportPlan, workspace_settings: object, name: str) -> DocumentSection:
    """Return the section `name` without edits. `workspace_settings` only extends the cache key."""
    return contents.generate_section(ReportContext(results, plan, context.workspace), name)


def select_plan() -> ReportPlan:
    """Render the controls for the report type and period, and return the plan without its draft."""
    has_stages = bool(context.query_cached(get_stage_names))
    kinds = {kind: t(f"report.kind.{kind}") for kind in REPORT_KINDS if kind != "stage" or has_stages}
    kind = st.segmented_control(
        t("report.edit.kind"), list(kinds), default="briefing", required=True, format_func=kinds.__getitem__, key="kind"
    )
    if kind == "stage":
        stages = context.query_cached(get_stage_periods)
        labels = {stage: f"{period.name} · {format_period(period)}" for stage, period in stages.items()}
        index = list(labels).index(context.query_cached(select_default_stage))
        return ReportPlan(
            kind, st.selectbox(t("posts.field.stage"), list(labels), index, labels.__getitem__, width=380)
        )
    if kind in CALENDAR_PERIOD_LENGTHS:
        counts = context.query_cached(count_posts_by_calendar_period, kind)
        day_labels = {
            day: t(
                "editor.period_option",
                period=format_period(get_calendar_period(kind, day), year=True),
                n=format_number(count),
            )
            for day, count in counts.items()
        }
        index = list(counts).index(select_default_day(counts))
        return ReportPlan(
            kind, day=st.selectbox(t("editor.period"), list(counts), index, day_labels.__getitem__, width=340)
        )
    if cut_offs := history.list_earlier_cutoffs(context.event, context.results):
        baselines = {until: t("report.changes.basis_report", until=format_datetime(until)) for until in cut_offs}
        since = st.selectbox(t("report.part.changes"), list(baselines), format_func=baselines.__getitem__, width=360)
        return ReportPlan(kind, since=since, known_sources=cut_offs[since])
    return ReportPlan(kind)


def render_detached_drafts(report_context: ReportContext, stored_drafts: ReportDrafts) -> None:
    """Render the edited text of stages that no longer exist, so that it can be copied."""
    for key, draft in drafts.list_detached_drafts(report_context, stored_drafts).items():
        period = format_period(Period(draft.start, draft.end)) if draft.start and draft.end else f"#{draft.stage}"
        with st.expander(t("editor.detached", period=period), icon=":material/warning:"):
            st.text("\n\n".join(filter(None, (draft.title, *(edit.text for edit in draft.paragraphs.values())))))
            if context.can_edit:
                discard_draft = drafts.DraftEditor(context.event, key, draft).reset_draft
                st.button(t("editor.remove"), f"report.detached.{key}", on_click=discard_draft)


with st.container(horizontal=True, vertical_alignment="bottom"):
    plan = select_plan()
report_context = ReportContext(context.results, plan, context.workspace)
stored_drafts = context.event.load_settings(ReportDrafts)
workspace_settings = (report_context.cases, context.workspace.load_settings(WatchList))
draft_key, draft = drafts.find_draft(report_context, stored_drafts)
report_context = replace(report_context, plan=replace(plan, draft=draft))
document = contents.build_document(
    report_context,
    partial(context.query_cached, generate_section, plan, workspace_settings),
    context.query_cached(list_default_sections, plan, workspace_settings),
)
report = contents.build_report(report_context, document)
letterhead = context.workspace.load_settings(Letterhead)
results_state = (context.event.id, context.results.title, context.results.published, stored_sections)
report_key = build_cache_key(
    "report",
    results_state,
    report_context.plan,
    workspace_settings,
    letterhead,
    get_language(),
    get_current_time().date(),
)

with st.container():
    if context.results.published.is_partial:
        st.info(t("briefing.preview.partial"))
    if stale_titles := [
        section.title or t("editor.note_section")
        for section in document
        if any(item.is_stale for item in section.items)
    ]:
        st.warning(escape_markdown(t("editor.stale.summary", sections=t("report.comma").join(stale_titles))))
    if plan.kind == "stage":
        render_detached_drafts(report_context, stored_drafts)
left, right = st.columns(2, gap="medium")
with left:
    with st.card(t("report.edit.contents"), caption=t(f"report.about.{plan.kind}"), height="content"):
        if context.can_edit:
            editor = drafts.DraftEditor(context.event, draft_key, draft)
            render_editor(context, editor, document, contents.format_default_title(report_context))
        else:
            render_paragraph_links(context, document)
    if context.can_edit:
        with st.expander(t("editor.template.title")):
            render_template_controls(context)
    saved_reports_card = st.card(t("report.kept.title"), height="content")
with right:
    with st.card(t("report.download.title"), height="content"), display_errors():
        render_download_buttons(context, report_context, report, report_key)
        if letterhead.template_name:
            st.caption(escape_markdown(t("editor.template.in_use", file=letterhead.template_name)))
    with saved_reports_card:
        render_saved_reports(context)
    with display_errors():
        render_preview(context, report, report_key)
