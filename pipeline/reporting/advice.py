"""Recommendations. Each names its subject and addressee, and cites the figures that call for it."""

from collections.abc import Callable
from functools import partial

from ..core.admin_units import get_unit_label
from ..core.formatting import format_date, format_list, format_number
from ..core.i18n import t
from ..features.chronology.queries import is_overseas_event, load_corrections, load_latest_tolls
from ..features.chronology.summary import format_toll
from ..features.help.queries import count_requests_by_prefecture
from ..features.voices.queries import compute_stance_shares
from ..features.voices.schema import STANCE_STEP
from ..posts.event_type import get_event_type
from ..posts.periods import DAY, MIN_COMPARISON_POST_COUNT
from ..posts.selection import summarize_selection_sentiment
from ..rendering.blocks import Text
from .assessment import load_reported_requests, run_query
from .concern_advice import build_concern_advice
from .context import ReportContext
from .judgement import get_last_day

MAX_AREA_COUNT = 3
#: If every request is older than this, the advice is to verify them instead of to hand them over.
MAX_REQUEST_AGE = 2 * DAY
#: A denied claim needs another correction if this many posts repeat it afterwards.
MIN_REPEATED_CLAIM_COUNT = 5
#: The share of the posts on a brand that must criticise it before its management is advised to respond.
MIN_CRITICISED_SHARE = 0.3


def _build_request_advice(context: ReportContext) -> list[Text]:
    requests = load_reported_requests(context.results, context.selection).filter(status="open")
    level = next((level for level in ("critical", "urgent", "ordinary") if level in requests["level"]), None)
    if level is None:
        return []
    requests = requests.filter(level=level)
    areas = count_requests_by_prefecture(requests)
    area_texts = [
        t("briefing.advice.area", place=get_unit_label(area), n=format_number(count))
        for area, count in areas.head(MAX_AREA_COUNT).rows()
    ]
    areas_text = t("briefing.advice.areas", areas=format_list(area_texts)) if area_texts else ""
    if len(areas) == 1 and areas["len"][0] == len(requests):
        areas_text = t("briefing.advice.single_area", place=get_unit_label(areas["place"][0]))
    last_time = max(requests["last"])
    is_old = last_time < context.period.end - MAX_REQUEST_AGE
    text = t(
        f"briefing.advice.{'old_requests' if is_old else 'requests'}",
        department=t(
            "briefing.overseas.foreign_affairs"
            if is_overseas_event(context.results)
            else "briefing.advice.local_emergency"
        ),
        n=format_number(len(requests)),
        level=t(f"voices.level.{level}").lower(),
        areas=areas_text,
        date=format_date(last_time),
    )
    return [Text(text, "item", "help", rows=requests["row"].to_list())]


def _build_correction_advice(context: ReportContext) -> list[Text]:
    corrections = [
        correction
        for correction in load_corrections(context.results)
        if correction.count_after >= MIN_REPEATED_CLAIM_COUNT and context.period.start <= correction.time
    ]
    if context.is_past or not corrections:
        return []
    correction = max(corrections, key=lambda item: item.count_after)
    text = t(
        f"briefing.advice.{'brand_correction' if get_event_type(context.results) == 'brand' else 'correction'}",
        claim=correction.claim,
        name=correction.institution,
        date=format_date(correction.time),
        n=format_number(correction.count_after),
    )
    return [Text(text, "item", "correction", rows=[correction.row])]


def _build_missing_person_advice(context: ReportContext) -> list[Text]:
    """Recommend an update if the number of missing people is over a day old and the event is still discussed."""
    toll = load_latest_tolls(context.results).get("missing")
    recent_count = summarize_selection_sentiment(context.results, get_last_day(context.results).selection)["posts"]
    if context.is_past or not toll or toll.time > context.period.end - DAY or recent_count < MIN_COMPARISON_POST_COUNT:
        return []
    if is_overseas_event(context.results):
        return []
    text = t("briefing.advice.missing", figure=format_toll(toll), date=format_date(toll.time))
    return [Text(text, "item", "missing", rows=[toll.row])]


def _build_stance_advice(context: ReportContext) -> list[Text]:
    if get_event_type(context.results) != "brand":
        return []
    shares = compute_stance_shares(context.results, context.selection).filter(party="brand")
    name = context.results[STANCE_STEP].metadata["brand_name"]
    if not name or shares.is_empty() or shares["criticised"][0] < max(MIN_CRITICISED_SHARE, 2 * shares["defended"][0]):
        return []
    text = t("briefing.advice.stance", name=name)
    return [Text(text, "item", "stance", context.selection.apply_filters(words=name))]


#: By the report part that each reads, most urgent first.
_ADVICE_BUILDERS: tuple[tuple[str, Callable[[ReportContext], list[Text]]], ...] = (
    ("help", _build_request_advice),
    ("chronology", _build_missing_person_advice),
    ("concerns", build_concern_advice),
    ("chronology", _build_correction_advice),
    ("stance", _build_stance_advice),
)


def generate_advice(context: ReportContext) -> list[Text]:
    """Return the recommendations, most urgent first, after a notice of each input that failed. May be empty."""
    failures: dict[str, str] = {}
    advice: list[Text] = []
    for part, build_advice in _ADVICE_BUILDERS:
        advice += run_query(part, partial(build_advice, context), [], failures)
    failed_parts = [t(f"report.part.{part}") for part in failures if part != "help"]
    notices = {
        "help_failure": t("workspace.advice_failed.help") if "help" in failures else "",
        "failures": t("workspace.advice_failed.other", parts=format_list(failed_parts)) if failed_parts else "",
    }
    return [*(Text(text, "item", key) for key, text in notices.items() if text), *advice]
