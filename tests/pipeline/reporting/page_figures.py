"""The figures that the pages display under a selection, read from the presenters that the page scripts call."""

import re
from contextlib import suppress

from pipeline.core.errors import InsufficientDataError
from pipeline.core.formatting import format_number, format_percent
from pipeline.features.chronology.presenter import build_chronology_section, build_marked_overview
from pipeline.features.concerns.presenter import build_concerns_summary, build_viewpoints_summary
from pipeline.features.forecast.presenters.backtest import build_backtest_blocks
from pipeline.features.forecast.presenters.forecast import build_alerts_block, build_forecast_blocks
from pipeline.features.forecast.queries import load_forecast
from pipeline.features.geo.presenters.centres import build_period_blocks
from pipeline.features.geo.presenters.evolution import build_evolution_section
from pipeline.features.geo.queries import HotspotScope, query_hotspots
from pipeline.features.help.presenter import build_help_summary
from pipeline.features.keywords import presenter as words_presenter
from pipeline.features.keywords.queries import load_word_statistics
from pipeline.features.sentiment.presenters.sentiment_summary import build_sentiment_section
from pipeline.features.spread.presenters.capacity import build_capacity_blocks
from pipeline.features.spread.presenters.cascades import (
    build_cascades_table,
    build_reach_blocks,
    build_spread_summary_blocks,
)
from pipeline.features.stages.presenter import build_stages_page
from pipeline.features.topics.presenters.topics import build_topics_page
from pipeline.features.voices.presenter import build_reactions_section, build_voices_section
from pipeline.posts.presenters.timeline import list_time_units
from pipeline.rendering.blocks import Chart, Heatmap, MetricGroup, Section, Table, Text, flatten_blocks

#: Quoted text, dates, clock times, window lengths and interval levels are not figures.
NON_FIGURE_PATTERN = re.compile(
    r"“[^”]*”|\d{4}年|\d+月\d+日|\d+:\d+|24 ?小时|第\d+波|\d+% ?(?:置信)?区间|110、119 ?或 ?120|[01]为全部|^\d+\. "
)
FIGURE_PATTERN = re.compile(r"\d[\d,]*(?:\.\d+)?%?")


def extract_text_figures(text):
    return set(FIGURE_PATTERN.findall(NON_FIGURE_PATTERN.sub(" ", text)))


def _format_values(values, is_percent, digits=2):
    return {
        format_percent(value) if is_percent else format_number(value, digits if isinstance(value, float) else 0)
        for value in values
        if value is not None
    }


def extract_block_figures(blocks):
    """Return every figure in the paragraphs, metrics, numeric table columns and charts of `blocks`, as text."""
    figures = set()
    for block in flatten_blocks(blocks):
        if isinstance(block, Text):
            figures |= extract_text_figures(block.text)
        elif isinstance(block, MetricGroup):
            figures |= extract_text_figures(" ".join(f"{item.value} {item.note}" for item in block.items))
        elif isinstance(block, Table):
            for column in block.rows.iter_columns():
                if column.dtype.is_numeric():
                    figures |= _format_values(column, column.name in block.percent, block.digits)
        elif isinstance(block, Chart):
            figures |= _format_values((value for series in block.series for value in series.y), block.y.percent)
        elif isinstance(block, Heatmap):
            figures |= _format_values((value for row in block.values for value in row), block.percent)
    return figures


def _build_words_page(results, selection):
    statistics = load_word_statistics(results, selection)
    return [
        *words_presenter.build_words_summary(statistics),
        *words_presenter.build_rising_words_blocks(results, selection),
    ]


def _build_forecast_page(results, selection):
    forecast = load_forecast(results, selection)
    blocks = build_forecast_blocks(forecast, forecast.issue_times[-1])
    return [
        *blocks,
        build_alerts_block(forecast),
        *build_backtest_blocks(forecast, 1),
        *build_backtest_blocks(forecast, 24),
    ]


def _build_map_pages(results, selection):
    hotspots = query_hotspots(results, selection, HotspotScope(period_type="whole"))
    blocks = build_period_blocks(hotspots, next(iter(hotspots.period_labels)), False, False)
    with suppress(InsufficientDataError):
        blocks += build_evolution_section(results, selection, HotspotScope()).blocks
    return blocks


def _pass_default_unit(presenter):
    return lambda results, selection: presenter(results, selection, list_time_units(results, selection)[0])


PAGE_PRESENTERS = {
    "overview": [_pass_default_unit(build_marked_overview)],
    "chronology": [build_chronology_section],
    "stages": [_pass_default_unit(build_stages_page)],
    "sentiment": [_pass_default_unit(build_sentiment_section)],
    "voices": [build_voices_section],
    "reactions": [build_reactions_section],
    "map": [_build_map_pages],
    "topics": [_pass_default_unit(build_topics_page)],
    "words": [_build_words_page],
    "concerns": [build_concerns_summary],
    "viewpoints": [build_viewpoints_summary],
    "help": [build_help_summary],
    "forecast": [_build_forecast_page],
    "spread": [
        lambda results, _: [*build_spread_summary_blocks(results), build_cascades_table(results)],
        lambda results, _: [*build_reach_blocks(results), *build_capacity_blocks(results)],
    ],
}


def build_page_blocks(results, page, selection):
    """Return the blocks of `page` under `selection`."""
    blocks = []
    for presenter in PAGE_PRESENTERS[page]:
        with suppress(InsufficientDataError):
            content = presenter(results, selection)
            blocks += flatten_blocks(content.blocks if isinstance(content, Section) else content)
    return blocks
