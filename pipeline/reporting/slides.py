"""Presentation slides: what happened, the overview, concerns, viewpoints, the main stages, and the advice."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from ..core.errors import InsufficientDataError, StepFailedError
from ..core.formatting import format_number, format_percent, require_year
from ..core.i18n import t
from ..features.geo.presenters.centres import build_period_map
from ..features.topics.presenters.topics import summarize_topic_sentiment
from ..posts.event_course import HOUR
from ..posts.periods import DAY, Period, format_period, get_event_period, get_stage_periods, truncate_to_day
from ..posts.presenters import timeline
from ..posts.presenters.failures import query_optional
from ..posts.presenters.overview import build_polarity_bar_chart, build_volume_chart
from ..posts.quotations import select_quotations
from ..posts.schema import STAGES_STEP
from ..posts.selection import ALL_POSTS, Selection, select_posts, summarize_selection_sentiment, summarize_sentiment_by
from ..rendering import palette
from ..rendering.blocks import Chart, Mark, Metric
from ..rendering.map_block import Map
from ..rendering.slide_layout import Line, paginate_lines
from ..storage.import_schema import IMPORT_STEP
from ..storage.results import Results
from . import slide_text
from .applicability import list_notable_centres
from .assessment import KeyConcern, load_key_concerns
from .changes import format_place_list
from .context import ReportContext
from .settings import ReportPlan

#: A long stage is animated as at most this many maps, of several days each.
MAX_FRAMES = 8
MAX_CHART_TOPIC_COUNT = 6
#: A stage has a slide from this many posts, if it starts a wave or has this share of all posts.
MIN_STAGE_POST_COUNT, MIN_STAGE_SHARE = 100, 0.05
#: With this share of the located posts about one city, its districts are mapped instead of the country.
MIN_DOMINANT_CITY_SHARE = 0.8


@dataclass(frozen=True)
class Slide:
    """The contents of one slide. One with `figures` also shows the volume chart or a map."""

    title: str
    subtitle: str
    figures: Sequence[Metric]
    lines: Sequence[Line]
    #: The periods of the map animation; empty for a slide that shows the whole volume chart.
    frames: Sequence[Period] = ()
    #: None for a slide about the whole event.
    stage: int | None = None
    #: Only on a slide without `figures`.
    chart: Chart | None = None


def _build_metrics(results: Results, selection: Selection) -> list[Metric]:
    sentiment = summarize_selection_sentiment(results, selection)
    return [
        Metric(t("overview.posts"), format_number(sentiment["posts"])),
        Metric(t("overview.negative_share"), format_percent(sentiment["negative_share"])),
    ]


def _format_peak(results: Results) -> str:
    unit = timeline.list_time_units(results, ALL_POSTS)[0]
    volume = timeline.compute_timeline(results, ALL_POSTS, unit)
    peak = volume.row(volume["posts"].arg_max() or 0, named=True)
    return t("slides.peak_value", when=timeline.format_period_start(peak["time"], unit), n=format_number(peak["posts"]))


def _format_main_topic(results: Results, selection: Selection) -> str:
    return str(query_optional(lambda: summarize_topic_sentiment(results, selection)["name"][0], ""))


def _format_main_concern(results: Results, selection: Selection) -> str:
    items: list[KeyConcern] = query_optional(lambda: load_key_concerns(results, selection), [])
    return f"“{items[0].concern.subject}”" if items else ""


def _select_quote(results: Results, selection: Selection) -> str:
    """Return a quotation of the more frequent polarity of the public's own posts, so never a retold news item."""
    own_selection = selection.apply_filters(text_origin="own")
    own = summarize_selection_sentiment(results, own_selection)
    posts = select_posts(results, own_selection).filter(is_repost=False)
    quotes = select_quotations(
        results, posts, 1, polarity="negative" if 2 * own["negative"] >= own["positive"] else "positive"
    )
    return f"“{quotes['text'][0]}”" if len(quotes) else ""


def _remove_empty_lines(lines: Sequence[Line]) -> list[Line]:
    return [(label, text) for label, text in lines if text]


def _split_into_frames(period: Period, has_clock: bool) -> list[Period]:
    if has_clock and period.length <= 2 * DAY:
        first_start, step = period.start.replace(minute=0, second=0), HOUR * max(3, math.ceil(period.length / HOUR / 4))
    else:
        first_start = truncate_to_day(period.start)
        step = DAY * max(1, math.ceil((period.end - first_start) / DAY / MAX_FRAMES))
    starts = (first_start + index * step for index in range(MAX_FRAMES))
    return [Period(start, start + step).clip_to(period) for start in starts if start < period.end]


def _build_overview_slide(results: Results) -> Slide:
    lines = [
        (t("slides.peak"), query_optional(lambda: _format_peak(results), "")),
        (t("report.present.centres"), format_place_list(list_notable_centres(results, ALL_POSTS), 3)),
        (t("report.present.topic"), _format_main_topic(results, ALL_POSTS)),
    ]
    subtitle = format_period(get_event_period(results), year=True)
    return Slide(t("report.part.summary"), subtitle, _build_metrics(results, ALL_POSTS), _remove_empty_lines(lines))


def _list_subject_lines(results: Results, stage: int) -> list[Line]:
    selection = Selection(stage=stage)
    return [
        (t("report.present.topic"), _format_main_topic(results, selection)),
        (t("slides.concern"), _format_main_concern(results, selection)),
    ]


def _build_stage_slide(results: Results, previous_stage: int | None, stage: int) -> Slide:
    """Build the slide of `stage`, without a topic or concern that also leads `previous_stage`."""
    selection, period = Selection(stage=stage), get_stage_periods(results)[stage]
    previous_lines = [] if previous_stage is None else _list_subject_lines(results, previous_stage)
    lines = [line for line in _list_subject_lines(results, stage) if line not in previous_lines]
    lines.append((t("report.present.voice"), _select_quote(results, selection)))
    frames = _split_into_frames(period, results[IMPORT_STEP].metadata["has_clock"])
    metrics = _build_metrics(results, selection)
    return Slide(period.name, format_period(period), metrics, _remove_empty_lines(lines), frames, stage)


def _list_main_stages(results: Results) -> list[int]:
    """Return the stages that get a slide; none if the event has only one, which the overview describes."""
    stages = results.get(STAGES_STEP)
    if stages is None or len(phases := stages.read_table("stages", ["stage", "phase"])) < 2:
        return []
    posts, starts_wave = pl.col("posts"), pl.col("phase").is_in(["outbreak", "resurgence"])
    counts = summarize_sentiment_by(results, ALL_POSTS, "stage").join(phases, on="stage").sort("stage")
    is_large = posts >= MIN_STAGE_SHARE * posts.sum()
    return counts.filter(posts >= MIN_STAGE_POST_COUNT, starts_wave | is_large)["stage"].to_list()


def _build_text_slides(title: str, lines: Sequence[Line], subtitle: str = "") -> list[Slide]:
    pages = paginate_lines(lines)
    return [
        Slide(
            t("slides.page_title", title=title, page=number, count=len(pages)) if pages[1:] else title,
            subtitle,
            (),
            page,
        )
        for number, page in enumerate(pages, 1)
    ]


def _build_topics_chart(results: Results) -> Chart:
    topics = summarize_topic_sentiment(results, ALL_POSTS).head(MAX_CHART_TOPIC_COUNT)
    return build_polarity_bar_chart(t("slides.topics_chart"), topics, topics["name"].to_list())


def _build_viewpoint_slides(results: Results) -> list[Slide]:
    lines = slide_text.list_section_lines(results, "reactions")
    if chart := query_optional(lambda: _build_topics_chart(results), None):
        title = t("slides.viewpoints") if lines else t("report.part.topics")
        return [Slide(title, "", (), [("", text) for _, text in lines], chart=chart)]
    return _build_text_slides(t("report.part.reactions"), lines)


def _build_closing_slides(results: Results) -> list[Slide]:
    """Build one slide of the judgement and the advice, or separate slides if they do not fit one."""
    judgement_lines, advice_lines = slide_text.list_judgement_lines(results), slide_text.list_advice_lines(results)
    if len(slides := _build_text_slides(t("report.present.closing"), [*judgement_lines, *advice_lines])) <= 1:
        return slides
    return [
        *_build_text_slides(t("slides.judgement"), judgement_lines),
        *_build_text_slides(t("report.part.advice"), advice_lines),
    ]


def _list_slide_sources(results: Results) -> list[Slide | Callable[[], Slide]]:
    """Return the slides in order. Those that always exist and are expensive to build are given as functions."""
    stages = _list_main_stages(results)
    return [
        *_build_text_slides(results.title, slide_text.list_event_lines(results), t("report.part.event")),
        *_build_text_slides(t("report.part.chronology"), slide_text.list_chronology_lines(results)),
        partial(_build_overview_slide, results),
        *_build_text_slides(t("report.part.key_concerns"), slide_text.list_section_lines(results, "key_concerns")),
        *_build_viewpoint_slides(results),
        *(
            partial(_build_stage_slide, results, previous_stage, stage)
            for previous_stage, stage in zip([None, *stages], stages, strict=False)
        ),
        *_build_closing_slides(results),
    ]


def build_slides(results: Results, indices: slice = slice(None)) -> list[Slide]:
    """Build the slides at `indices`, by default all."""
    with require_year(ReportContext(results, ReportPlan()).spans_years):
        return [source() if callable(source) else source for source in _list_slide_sources(results)[indices]]


def count_slides(results: Results) -> int:
    """Return the number of slides."""
    with require_year(ReportContext(results, ReportPlan()).spans_years):
        return len(_list_slide_sources(results))


def build_slide(results: Results, index: int) -> Slide:
    """Build the slide at `index`."""
    return build_slides(results, slice(index, index + 1))[0]


def build_slide_chart(results: Results, frame: Period | None = None) -> Chart:
    """Build the whole event's volume chart, with a mark at the midpoint of `frame`."""
    unit = timeline.list_time_units(results, ALL_POSTS)[0]
    chart = replace(build_volume_chart(results, timeline.compute_timeline(results, ALL_POSTS, unit), unit), note="")
    if frame is None:
        return chart
    midpoint = frame.start + (frame.length - timeline.UNIT_DURATIONS[unit]) / 2
    return replace(chart, marks=[Mark(midpoint, "", colour=palette.INK)])


def build_frame_maps(results: Results, frame: Period) -> tuple[Map, Map] | None:
    """Return the map of `frame` and the whole event's map, which fixes the viewport; None without location data."""
    places = select_posts(results).drop_nulls("place").group_by("place").len().collect()
    dominant_places = places.filter(pl.col("len") >= MIN_DOMINANT_CITY_SHARE * pl.col("len").sum())["place"]
    selection = Selection(place=dominant_places[0] if len(dominant_places) else None)
    frame_selection = selection.apply_filters(start=frame.start, end=frame.end)
    try:
        return build_period_map(results, frame_selection), build_period_map(results, selection)
    except (InsufficientDataError, StepFailedError):
        return None
