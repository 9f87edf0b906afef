"""Presenters for recurring questions, complaints and viewpoints, and the concerns' coverage by a statement."""

from datetime import datetime, timedelta
from typing import Any

import polars as pl

from ...core.admin_units import get_unit_label
from ...core.formatting import (
    format_date,
    format_datetime,
    format_duration,
    format_number,
    format_percent,
    join_sentences,
)
from ...core.i18n import t
from ...posts.presenters import timeline
from ...posts.quotations import load_quotations
from ...posts.selection import ALL_POSTS, Selection, get_time_range
from ...rendering import palette
from ...rendering.blocks import (
    Axis,
    Block,
    Chart,
    Heatmap,
    Metric,
    MetricGroup,
    Quotes,
    Section,
    Series,
    Table,
    Text,
)
from ...storage.import_schema import IMPORT_STEP
from ...storage.results import Results
from .queries import choose_trend_window, count_posts_by_bin, list_usable_windows, load_concerns, load_viewpoints
from .schema import CONCERNS_STEP, NEGATIVE_EMOTIONS, Concern

_MAX_CHART_CONCERN_COUNT = 10
_MAX_QUOTE_COUNT = 4
_MIN_RELIABLE_POST_COUNT = 30


def format_concern_verdict(concern: Concern) -> str:
    """Return the translated verdict, with the kind of evasion or a mark if the analyst overrode it."""
    if concern.verdict == "deferred" and concern.match:
        return t(f"concerns.evasion.{concern.match.evasion}")
    if concern.needs_review:
        return t("concerns.answers.needs_review")
    return t(f"voices.verdict.{concern.verdict}") + (t("voices.statement.ruled") if concern.override else "")


def format_concern_title(rank: int, concern: Concern) -> str:
    """Format the `rank` and title of `concern`."""
    return f"{rank}. {concern.subject}"


def _get_title_key(concern: Concern) -> str:
    return "concerns.viewpoints.viewpoint" if concern.is_viewpoint else "voices.concerns.concern"


def _format_time(results: Results, time: datetime) -> str:
    return format_datetime(time) if results[IMPORT_STEP].metadata["has_clock"] else format_date(time)


def format_concern_answer(results: Results, concern: Concern) -> str:
    """Return the source, time and sentence that answers or evades `concern`; empty if there is none."""
    source = t("concerns.answers.statement")
    if answer := concern.answer:
        source = source if answer.row is None else answer.author or t("concerns.answers.institution")
        source = f"{source} {_format_time(results, answer.time)}" if answer.time else source
        return t("concerns.answers.attributed", source=source, sentence=answer.sentence)
    if concern.match and concern.match.evasion:
        return t("concerns.answers.attributed", source=source, sentence=concern.match.sentence)
    return ""


def _has_answer_evidence(concerns: list[Concern]) -> bool:
    return any(concern.match or concern.override or concern.detected_answer for concern in concerns)


def format_quoted_list(subjects: list[str]) -> str:
    """Quote and join `subjects`. Chinese uses no separator between quoted items."""
    return t("voices.between_quotes").join(f"“{subject}”" for subject in subjects)


def _format_lead(concerns: list[Concern]) -> str:
    top_concern = concerns[0]
    other_subjects = [concern.subject for concern in concerns[1:3]]
    rising_concern = next((concern for concern in concerns if concern.trend in ("rising", "new")), None)
    return join_sentences(
        t("voices.concerns.lead", subject=top_concern.subject, n=format_number(top_concern.own_count)),
        t("voices.concerns.lead_others", subjects=format_quoted_list(other_subjects)) if other_subjects else "",
        t("voices.concerns.lead_rising", subject=rising_concern.subject) if rising_concern else "",
    )


def _build_metrics(concerns: list[Concern]) -> MetricGroup:
    own_post_count = sum(concern.own_count for concern in concerns)
    emotion_shares = {
        name: sum(concern.emotion_counts[name] for concern in concerns) / own_post_count for name in NEGATIVE_EMOTIONS
    }
    repeat_note = t(
        "voices.concerns.apart",
        copies=format_number(sum(concern.copy_count for concern in concerns)),
        media=format_number(sum(concern.media_count for concern in concerns)),
    )
    metrics = [
        Metric(t("voices.concerns.recurring"), format_number(len(concerns)), t("voices.concerns.recurring_note")),
        Metric(t("voices.concerns.raised"), format_number(own_post_count), repeat_note),
        Metric(t("posts.emotion.angry"), format_percent(emotion_shares["angry"], 0), t("voices.concerns.anger_note")),
        Metric(
            t("voices.concerns.grief"),
            format_percent(emotion_shares["sad"] + emotion_shares["fear"], 0),
            t("voices.concerns.grief_note"),
        ),
    ]
    if _has_answer_evidence(concerns):
        unanswered_count = sum(not concern.answered for concern in concerns)
        metrics.append(
            Metric(t("voices.verdict.unanswered"), format_number(unanswered_count), t("concerns.answers.metric_note"))
        )
    return MetricGroup(metrics)


def _build_emotion_chart(concerns: list[Concern]) -> Chart:
    names = [format_concern_title(*ranked) for ranked in enumerate(concerns, 1)]
    segments = [
        (t(f"posts.emotion.{name}"), [c.emotion_counts[name] for c in concerns], palette.EMOTION[name])
        for name in NEGATIVE_EMOTIONS
    ]
    other_counts = [max(0, concern.own_count - sum(concern.emotion_counts.values())) for concern in concerns]
    segments.append((t("voices.concerns.other_feelings"), other_counts, palette.EMOTION["neutral"]))
    series = [
        Series(name, names, counts, "bar", colour, keys=[(concern.id, emotion) for concern in concerns])
        for (name, counts, colour), emotion in zip(segments, (*NEGATIVE_EMOTIONS, "other"), strict=True)
    ]
    return Chart(t("voices.concerns.chart"), series, y=Axis(t("voices.concerns.own")), stacked=True, horizontal=True)


def _build_timeline_blocks(results: Results, selection: Selection, concerns: list[Concern]) -> list[Block]:
    """Build a heatmap of post counts per concern over about a dozen time bins."""
    start_time, end_time = get_time_range(results, selection)
    usable_windows = list_usable_windows(results)
    bin_width = next(
        (window for window in usable_windows if (end_time - start_time) / window <= 14), usable_windows[-1]
    )
    start = start_time.replace(hour=0, minute=0, second=0, microsecond=0)
    start += (start_time - start) // bin_width * bin_width
    columns = range((end_time - start) // bin_width + 1)
    if len(columns) < 3 or len(columns) > 30:
        return []
    post_counts = count_posts_by_bin(results, selection, start, bin_width)
    unit: timeline.TimeUnit = "day" if bin_width >= timedelta(days=1) else "hour"
    heatmap = Heatmap(
        t("voices.concerns.course"),
        [format_concern_title(*ranked) for ranked in enumerate(concerns, 1)],
        [timeline.format_period_start(start + bin_index * bin_width, unit) for bin_index in columns],
        [[post_counts.get((concern.id, bin_index), 0) for bin_index in columns] for concern in concerns],
        note=t("voices.concerns.course_note", window=format_duration(bin_width)),
    )
    return [heatmap]


def _build_concern_table(results: Results, concerns: list[Concern], window: timedelta) -> Table:
    columns: dict[str, list[Any]] = {
        _get_title_key(concerns[0]): [format_concern_title(*ranked) for ranked in enumerate(concerns, 1)],
        "concerns.column.category": [concern.category for concern in concerns],
        "concerns.column.own_count": [concern.own_count for concern in concerns],
        "concerns.column.copy_count": [concern.copy_count for concern in concerns],
        "voices.concerns.trend": [
            format_concern_trend(concern) if concern.trend in ("new", "rising", "falling") else None
            for concern in concerns
        ],
        "concerns.column.first_time": [_format_time(results, concern.first_time) for concern in concerns],
        "concerns.column.place": [concern.place and get_unit_label(concern.place) for concern in concerns],
        "voices.concerns.feeling": [concern.emotion_label for concern in concerns],
    }
    rows = pl.DataFrame({t(key): values for key, values in columns.items() if any(values)})
    has_trend = any(columns["voices.concerns.trend"])
    note = join_sentences(
        t("concerns.note.counts"), t("concerns.note.trend", window=format_duration(window)) if has_trend else ""
    )
    title = t("concerns.viewpoints.table" if concerns[0].is_viewpoint else "voices.concerns.table")
    return Table(title, rows, keys=[(concern.id, None) for concern in concerns], note=note)


def format_concern_trend(concern: Concern) -> str:
    """Return the translated trend with the post counts of the last two windows."""
    key = "concerns.trend.new" if concern.trend == "new" else f"voices.trend.{concern.trend}"
    return t(key, earlier=format_number(concern.earlier_count), recent=format_number(concern.recent_count))


def format_statement_summary(concerns: list[Concern]) -> str:
    """Return a summary of the unanswered concerns, which include those that the statement evades."""
    unanswered = [concern for concern in concerns if not concern.answered]
    if not unanswered:
        return t("concerns.answers.all", n=len(concerns))
    subjects = format_quoted_list([concern.subject for concern in unanswered[:3]])
    evaded_count = sum(concern.verdict == "deferred" for concern in concerns)
    return join_sentences(
        t("concerns.answers.summary", n=len(concerns), unanswered=len(unanswered), subjects=subjects),
        t("concerns.answers.evaded", n=evaded_count) if evaded_count else "",
    )


def _build_answer_table(results: Results, concerns: list[Concern]) -> Table:
    ranked = sorted(enumerate(concerns, 1), key=lambda item: item[1].answered)
    columns = {
        "voices.concerns.concern": [format_concern_title(rank, concern) for rank, concern in ranked],
        "concerns.column.department": [concern.department for _, concern in ranked],
        "concerns.column.verdict": [format_concern_verdict(concern) for _, concern in ranked],
        "concerns.column.answer": [format_concern_answer(results, concern) for _, concern in ranked],
    }
    rows = pl.DataFrame({t(key): values for key, values in columns.items() if any(values)})
    return Table(t("concerns.answers.title"), rows, note=t("concerns.answers.note"))


def build_concerns_summary(results: Results, selection: Selection = ALL_POSTS) -> Section:
    """Build the concerns section without the quotations and the statement check."""
    concerns, share = load_concerns(results, selection), results[CONCERNS_STEP].metadata["share_read"]
    blocks: list[Block] = [Text(_format_lead(concerns), "lead"), _build_metrics(concerns)]
    blocks += [Text(t("voices.concerns.few"), "note")] if concerns[0].own_count < _MIN_RELIABLE_POST_COUNT else []
    blocks += [Text(t("voices.concerns.sampled", share=format_percent(share, 0)), "note")] if share < 1 else []
    blocks += [
        _build_concern_table(results, concerns, choose_trend_window(results, selection)[1]),
        _build_emotion_chart(concerns[:_MAX_CHART_CONCERN_COUNT]),
    ]
    return Section(
        t("voices.concerns.title"),
        [*blocks, *_build_timeline_blocks(results, selection, concerns[:_MAX_CHART_CONCERN_COUNT])],
    )


def build_viewpoints_summary(results: Results, selection: Selection = ALL_POSTS) -> Section:
    """Build the lead and the table of the viewpoints."""
    viewpoints, share = load_viewpoints(results, selection), results[CONCERNS_STEP].metadata["share_read"]
    lead = t("concerns.viewpoints.lead", subjects=format_quoted_list([item.subject for item in viewpoints[:3]]))
    blocks: list[Block] = [Text(lead, "lead")]
    blocks += [Text(t("voices.concerns.sampled", share=format_percent(share, 0)), "note")] if share < 1 else []
    blocks.append(_build_concern_table(results, viewpoints, choose_trend_window(results, selection)[1]))
    return Section(t("concerns.viewpoints.tab"), blocks)


def build_concerns_section(results: Results, selection: Selection = ALL_POSTS) -> Section:
    """Build the report section: summary, quotations and statement check."""
    summary, concerns = build_concerns_summary(results, selection), load_concerns(results, selection)
    quotable_concerns = [concern for concern in concerns if concern.quotable][:_MAX_QUOTE_COUNT]
    quotations = pl.concat(
        load_quotations(results, [concern.row], [concern.headline]).with_columns(note=pl.lit(concern.subject))
        for concern in quotable_concerns or concerns[:1]
    ).unique("id", maintain_order=True)
    blocks = list(summary.blocks)
    if quotable_concerns and len(quotations):
        blocks.append(Quotes.from_posts(t("voices.concerns.quotes"), quotations))
    if _has_answer_evidence(concerns):
        blocks += [Text(format_statement_summary(concerns)), _build_answer_table(results, concerns)]
    return Section(summary.title, blocks)
