"""The conditions under which a report section has something to show."""

import polars as pl

from ..core.label_values import INSTITUTION_TYPES
from ..features.chronology.queries import is_overseas_event, load_developments, load_tolls
from ..features.geo.queries import list_centre_adcodes
from ..features.help.queries import load_requests
from ..features.voices.queries import compute_stance_shares, filter_reliable_stances, summarize_voices
from ..features.voices.report_presenter import list_major_voices
from ..posts.event_type import get_event_type
from ..posts.periods import MIN_COMPARISON_POST_COUNT, get_stage_periods
from ..posts.presenters.failures import query_optional
from ..posts.selection import Selection, select_posts, summarize_selection_sentiment
from ..storage.results import Results
from .assessment import MIN_REQUEST_COUNT
from .changes import find_centres_or_empty
from .context import ReportContext

#: Without an opinion centre, the regions section needs this share of posts to name a place.
MIN_LOCATED_SHARE = 0.1
#: Below this share of posts with a place, a centre is incidental to the event.
MIN_CENTRE_SHARE = 0.05
MIN_NEWS_SHARE = 0.1


def has_earlier_period(context: ReportContext) -> bool:
    """Return whether there is an earlier day, week, stage or report to compare with."""
    if context.calendar_period:
        return context.comparison_periods is not None
    return (context.selection.stage or 0) > 1 or context.plan.since is not None


def has_enough_posts(context: ReportContext) -> bool:
    """Return whether the period has enough posts to be broken down by topic, concern or place."""
    return bool(summarize_selection_sentiment(context.results, context.selection)["posts"] >= MIN_COMPARISON_POST_COUNT)


def has_developments(context: ReportContext) -> bool:
    """Return whether the period has a development, or for the whole event also a toll."""
    is_whole_event = context.selection == Selection()
    return bool(
        load_developments(context.results, context.selection) or (is_whole_event and load_tolls(context.results))
    )


def _count_located_posts(results: Results, selection: Selection) -> tuple[int, int]:
    """Return the number of selected posts that name a place, and of all selected posts."""
    located_count, post_count = select_posts(results, selection).select(pl.count("place"), pl.len()).collect().row(0)
    return located_count, post_count


def list_notable_centres(results: Results, selection: Selection) -> list[str]:
    """Return the adcodes of the opinion centres; none if under `MIN_CENTRE_SHARE` of the posts name a place."""
    located_count, post_count = _count_located_posts(results, selection)
    return find_centres_or_empty(results, selection) if located_count >= MIN_CENTRE_SHARE * post_count else []


def has_places(context: ReportContext) -> bool:
    """Return whether there is an opinion centre, or enough posts name a place for a map to describe the event.

    Only places in China are located, so they never describe an overseas event.
    """
    if not has_enough_posts(context) or query_optional(lambda: is_overseas_event(context.results), False):
        return False
    located_count, post_count = _count_located_posts(context.results, context.selection)
    if list_centre_adcodes(context.results, context.selection) and located_count >= MIN_CENTRE_SHARE * post_count:
        return True
    return located_count >= max(MIN_COMPARISON_POST_COUNT, MIN_LOCATED_SHARE * post_count)


def has_several_voices(context: ReportContext) -> bool:
    """Return whether institutions have enough posts to be described, or news has `MIN_NEWS_SHARE` of the posts."""
    summaries = summarize_voices(context.results, context.selection)
    voices, news_share = list_major_voices(summaries), summaries.filter(voice="news")["share"].sum()
    return len(voices) > 1 and (news_share >= MIN_NEWS_SHARE or not set(voices).isdisjoint(INSTITUTION_TYPES))


def has_several_stages(context: ReportContext) -> bool:
    """Return whether the event has more than one stage."""
    return len(get_stage_periods(context.results)) > 1


def has_stance(context: ReportContext) -> bool:
    """Return whether the event is a brand's and the stance towards a party can be printed."""
    if get_event_type(context.results) != "brand":
        return False
    return not filter_reliable_stances(compute_stance_shares(context.results, context.selection)).is_empty()


def has_help_requests(context: ReportContext) -> bool:
    """Return whether the period has an urgent or critical request, or `MIN_REQUEST_COUNT` of any level."""
    requests = load_requests(context.results, context.selection).filter(dismissed=False)
    return len(requests) >= MIN_REQUEST_COUNT or bool((requests["level"] != "ordinary").any())
