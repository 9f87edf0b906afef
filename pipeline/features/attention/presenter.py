"""The attention level and its reasons as text."""

from ...core.formatting import format_date, format_duration, format_number, format_percent, join_sentences
from ...core.i18n import t
from ...posts.periods import DAY, Period
from ...posts.presenters.failures import format_failure_notice
from ...posts.presenters.tone import summarize_own_and_news
from ...posts.selection import summarize_selection_sentiment
from ...storage.results import Results
from .queries import find_scoring_concern
from .schema import ATTENTION_LEVELS, Attention, AttentionLevel, Indicators

#: The steps whose failure can lower the computed level.
_INPUT_STEPS = ("chronology", "help", "concerns")
_MAX_REASON_COUNT = 4


def format_level(level: AttentionLevel) -> str:
    """Return the translated name of `level`."""
    return t(f"briefing.level.{level}")


def _list_lasting_reasons(results: Results, attention: Attention, is_partial: bool) -> list[str]:
    """Return the clauses on casualties, requests, concerns and the cumulative negative share at the period's end."""
    latest, reasons = attention.latest, []
    if "casualties" in latest.points:
        counts = {"dead": latest.death_count, "missing": latest.missing_count, "injured": latest.injured_count}
        measure = next(name for name, count in counts.items() if count)
        reasons.append(t(f"briefing.reason.{measure}", n=format_number(counts[measure])))
    if "requests" in latest.points:
        key = "briefing.reason.all_requests" if is_partial else "briefing.reason.requests"
        reasons.append(t(key, n=format_number(latest.critical_count)))
    if latest.concern_time and (concern := find_scoring_concern(results, latest)):
        # The rank refers to the whole event, which a partial report does not list.
        is_first = latest.concern_rank == 1 and not is_partial
        is_unanswered = attention.has_answer_sources and concern.is_checked
        name = "unanswered" if is_unanswered else "first_persistent" if is_first else "persistent"
        reasons.append(
            t(
                f"briefing.reason.{name}",
                concern=t("briefing.reason.first_concern") if is_first else f"“{concern.subject}”",
                duration=format_duration(latest.time - latest.concern_time),
                n=format_number(concern.own_count),
            )
        )
    # A report's overview gives this share too, so it is printed only if nothing else explains the level.
    if "negative" in latest.points and not latest.is_recent_share and not reasons:
        reasons.append(t("briefing.reason.total_negative", share=format_percent(latest.negative_share)))
    return reasons


def _list_daily_reasons(results: Results, indicators: Indicators, window: str) -> list[str]:
    """Return one clause per scoring factor of the 24 hours before `indicators.time`, most important first."""
    # The scored rows are clock hours, so the last one may be partial. The printed figures cover exactly 24 hours.
    selection = Period(indicators.time - DAY, indicators.time).selection
    own, news = summarize_own_and_news(results, selection)
    post_count = format_number(summarize_selection_sentiment(results, selection)["posts"])
    points = indicators.points
    is_scored = {
        "surge": "surge" in points,
        "volume": "volume" in points and "surge" not in points,
        "negative": "negative" in points and indicators.is_recent_share,
        "anger": "anger" in points and "negative" not in points,
        "coverage": "coverage" in points and len(points) <= 2,
    }
    fields = {"n": post_count, "share": format_percent(own["negative_share"]), "news": format_number(news["posts"])}
    names = [name for name in is_scored if is_scored[name]]
    window_text = t(f"attention.window.{window}")
    return [t(f"attention.reason.{name}", window=window_text, **fields) for name in names]


def _format_reasons(reasons: list[str]) -> str:
    """Join the first `_MAX_REASON_COUNT` of `reasons`, enumerated if there are more than two."""
    if len(reasons) > 2:
        reasons = [
            t(f"attention.enumerated.{number}", reason=reason)
            for number, reason in enumerate(reasons[:_MAX_REASON_COUNT], 1)
        ]
    return t("briefing.separator").join(reasons)


def _format_decline(attention: Attention, reasons: list[str], is_partial: bool) -> str:
    """Return the peak level, then the level to which the decline in volume lowered it."""
    peak_text = t(
        "attention.peak",
        scope=t("attention.scope.period" if is_partial else "attention.scope.event"),
        level=format_level(attention.peak_level),
        date=format_date(attention.peak_time),
    )
    has_reasons = reasons and attention.computed_level != "normal"
    lowered_text = t(
        "attention.lowered_with_reasons" if has_reasons else "attention.lowered",
        level=format_level(attention.computed_level),
        reasons=_format_reasons(reasons),
    )
    return join_sentences(peak_text, lowered_text)


def format_attention(results: Results, attention: Attention, is_past: bool = False, is_partial: bool = False) -> str:
    """Return the level with its reasons, the analyst's override, and a higher level reached earlier in the period.

    If volume has faded since that higher level, the text begins with it. `is_partial` marks the request count as
    cumulative, for a report whose other figures cover only part of the event.
    """
    latest, is_normal = attention.latest, attention.computed_level == "normal"
    reasons = _list_lasting_reasons(results, attention, is_partial)
    if not latest.has_faded:
        reasons += _list_daily_reasons(results, latest, "past" if is_past else "current")
    was_higher = ATTENTION_LEVELS.index(attention.peak_level) > max(
        map(ATTENTION_LEVELS.index, (attention.computed_level, "blue"))
    )
    failure_text = t("briefing.attention.incomplete") if format_failure_notice(results, _INPUT_STEPS) else ""
    has_declined = latest.has_faded and attention.peak_time < latest.time - DAY
    if was_higher and has_declined and not attention.is_overridden:
        return join_sentences(_format_decline(attention, reasons, is_partial), failure_text)
    if not reasons and not is_normal:
        reasons = [t("briefing.reason.recent_level")]
    normal_key = "faded" if was_higher else "normal" if reasons else "no_reason"
    computed_text = t(
        f"briefing.attention.{normal_key if is_normal else 'level'}",
        level=format_level(attention.computed_level),
        reasons=_format_reasons(reasons[:2] if is_normal else reasons),
    )
    if attention.is_overridden:
        computed_text = t(
            f"briefing.attention.{'overridden_with_reason' if attention.override_reason else 'overridden'}",
            level=format_level(attention.level),
            reason=attention.override_reason.rstrip("。. "),
            computed=computed_text,
        )
    peak_fields = {"level": format_level(attention.peak_level), "date": format_date(attention.peak_time)}
    return join_sentences(
        t("briefing.attention.past", text=computed_text) if is_past else computed_text,
        t("briefing.attention.peak", **peak_fields) if was_higher else "",
        failure_text,
    )
