"""The findings that a briefing gives in one paragraph, and other reports in sections of their own."""

from ..core.admin_units import get_unit_label
from ..core.formatting import format_list, format_number, join_sentences
from ..core.i18n import t
from ..features.chronology.summary import build_summary_sentences
from ..features.forecast.presenters.forecast import build_forecast_section
from ..posts.event_type import get_event_type
from ..posts.periods import DAY
from ..posts.presenters.failures import query_optional
from ..rendering.blocks import Block, Text
from ..text.help_requests import NEED_PATTERNS
from .applicability import list_notable_centres
from .assessment import load_key_concerns, load_reported_requests, run_query
from .changes import format_place_list
from .context import ReportContext
from .judgement import is_active

MAX_PLACE_COUNT = 3
#: A forecast from less data is not reliable enough to print without its error figures.
MIN_FORECAST_LENGTH = 3 * DAY


def list_stated_texts(context: ReportContext) -> list[str]:
    """Return the title, the event summary and the titles of the key concerns."""
    results = context.results
    sentences: list[str] = query_optional(lambda: [item.text for item in build_summary_sentences(results)], [])
    subjects: list[str] = query_optional(
        lambda: [item.concern.subject for item in load_key_concerns(results, context.selection)], []
    )
    return [results.title, *sentences, *subjects]


def _format_centres(context: ReportContext, stated_texts: list[str]) -> str:
    if get_event_type(context.results) == "brand":
        return ""
    centres = list_notable_centres(context.results, context.selection)
    # A single centre is the event's own location.
    if len(centres) < 2 or all(get_unit_label(code) in " ".join(stated_texts) for code in centres[:MAX_PLACE_COUNT]):
        return ""
    return t("briefing.overview.centres", places=format_place_list(centres, MAX_PLACE_COUNT))


def _format_requests(context: ReportContext) -> str:
    requests = load_reported_requests(context.results, context.selection)
    counts = sorted(((int(requests[need].sum()), need) for need in NEED_PATTERNS), reverse=True)
    needs = format_list(t(f"voices.need.{need}").lower() for count, need in counts[:2] if count)
    key = "briefing.overview.requests_with_needs" if needs else "briefing.overview.requests"
    return t(key, n=format_number(len(requests)), needs=needs) if len(requests) else ""


def _format_outlook(context: ReportContext) -> str:
    if context.period.length < MIN_FORECAST_LENGTH or not is_active(context):
        return ""
    lead = build_forecast_section(context.results, context.selection).blocks[0]
    return lead.text if isinstance(lead, Text) else ""


def build_briefing_details(context: ReportContext) -> list[Block]:
    """Build the paragraph on centres, help requests and outlook, if any has content.

    A failed input is omitted here. The summary section ends with a notice that names it.
    """
    stated_texts: list[str] = run_query("event", lambda: list_stated_texts(context), [], {})
    formatters = {
        "regions": lambda: _format_centres(context, stated_texts),
        "help": lambda: _format_requests(context),
        "outlook": lambda: _format_outlook(context),
    }
    text = join_sentences(*(run_query(part, formatter, "", {}) for part, formatter in formatters.items()))
    return [Text(text, key="details")] if text else []
