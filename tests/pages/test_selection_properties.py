"""Under seeded random filters, every count equals the length of the list behind it."""

import random
from contextlib import suppress
from datetime import timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from pages.components.posts.parameters import FILTER_FIELDS, decode_conditions, encode_conditions
from pipeline.core.errors import InsufficientDataError
from pipeline.core.i18n import t
from pipeline.core.label_values import POLARITIES, POST_KINDS
from pipeline.core.schema import build_period_start
from pipeline.features.concerns.queries import get_concern_rows, include_noise_posts, load_concerns
from pipeline.features.forecast.presenters.forecast import build_alerts_block
from pipeline.features.forecast.queries import load_forecast
from pipeline.features.forecast.schema import MEASURES
from pipeline.features.geo.presenters.place_names import build_place_names_section
from pipeline.features.help.presenter import build_help_summary
from pipeline.features.help.queries import filter_requests, load_requests
from pipeline.features.keywords.presenter import build_rising_words_blocks
from pipeline.features.sentiment.presenters.sentiment_summary import build_sentiment_section
from pipeline.features.spread.presenters.cascades import build_cascades_table, get_cascade_rows
from pipeline.features.stages.presenter import build_stages_page
from pipeline.features.topics.presenters.topics import build_topics_page
from pipeline.features.voices.presenter import build_voices_section
from pipeline.posts.presenters.listing import count_posts, load_post_page
from pipeline.posts.presenters.overview import build_overview_section
from pipeline.posts.selection import ALL_POSTS, Selection, get_time_range, select_posts, summarize_sentiment_by
from pipeline.posts.tendency import compute_tendency
from pipeline.rendering.blocks import Chart, MetricGroup, Table, flatten_blocks
from pipeline.storage.workspace import Workspace

SEEDS = range(12)
SECTION_BUILDERS = {
    "overview": lambda results, selection: build_overview_section(results, selection).blocks,
    "sentiment": lambda results, selection: build_sentiment_section(results, selection).blocks,
    "voices": lambda results, selection: build_voices_section(results, selection).blocks,
    "topics": lambda results, selection: build_topics_page(results, selection, "day").blocks,
    "stages": lambda results, selection: build_stages_page(results, selection, "day").blocks,
    "words": build_rising_words_blocks,
}


@pytest.fixture(scope="module")
def results(analysed_workspace_directory):
    return Workspace(analysed_workspace_directory).list_events()[0].load_results()


def generate_selection(results, seed):
    """Return one to three random filters, all of which one random post satisfies."""
    generator, posts = random.Random(seed), select_posts(results).collect()
    post = posts.row(generator.randrange(posts.height), named=True)
    day = post["time"].replace(hour=0, minute=0, second=0, microsecond=0)
    candidates = [
        {"start": day - timedelta(days=generator.randrange(4)), "end": day + timedelta(days=1)},
        {"place": generator.choice([post["county"], post["place"], post["place"] and post["place"][:2] + "0000"])},
        {"kinds": tuple(kind for kind in POST_KINDS if kind == post["kind"] or generator.random() < 0.4)},
        {"polarities": tuple(name for name in POLARITIES if name == post["polarity"] or generator.random() < 0.4)},
        {"words": "".join(generator.sample([character for character in post["text"] if character.isalpha()], 1))},
        *({name: post[name]} for name in ("stage", "topic", "emotion", "text_origin")),
    ]
    chosen = generator.sample(candidates, generator.randint(1, 3))
    return Selection(**{name: value for conditions in chosen for name, value in conditions.items()})


def list_clickable_counts(blocks):
    """Return the title, click value and count of every clickable element that displays a number of posts."""
    count_columns = {
        t(key) for key in ("overview.posts", "geo.column.posts", "topics.column.posts", "forecast.column.posts")
    }
    elements = []
    for block in flatten_blocks(blocks):
        if isinstance(block, Table) and block.keys:
            for column in count_columns.intersection(block.rows.columns):
                elements += [(block.title, *item) for item in zip(block.keys, block.rows[column], strict=True)]
        elif isinstance(block, Chart) and not block.y.percent:
            for series in (series for series in block.series if series.keys and series.kind in ("bar", "area")):
                elements += [(block.title, *item) for item in zip(series.keys, series.y, strict=True)]
    return [element for element in elements if element[2] is not None]


def count_listed_posts(results, selection, conditions):
    """Count the list that a click opens, after its round trip through the URL."""
    assert conditions.keys() <= FILTER_FIELDS
    return count_posts(results, selection.narrow_filters(**decode_conditions(encode_conditions(conditions))))


@pytest.mark.parametrize("seed", SEEDS)
def test_headline_counts_equal_the_listed_rows(results, seed):
    selection = generate_selection(results, seed)
    assert Selection(**decode_conditions(encode_conditions(vars(selection)))) == selection
    posts = [quote for quote, _ in load_post_page(results, selection, None, "newest", 0, 10**6)]
    assert len({post.id for post in posts}) == count_posts(results, selection) > 0
    metrics = {
        metric.label: metric
        for name in ("overview", "sentiment")
        for block in SECTION_BUILDERS[name](results, selection)
        if isinstance(block, MetricGroup)
        for metric in block.items
    }
    polarities = [post.polarity for post in posts]
    assert metrics[t("overview.posts")].value == f"{len(posts):,}"
    assert metrics[t("overview.negative_share")].value == f"{polarities.count('negative') / len(posts):.1%}"
    for name in ("neutral", "positive"):
        assert metrics[t(f"tone.{name}_share")].note == t("overview.n", n=f"{polarities.count(name):,}")
    for concern in load_optional(load_concerns, results, selection):
        rows = get_concern_rows(results, selection, concern.id, "own")
        assert count_posts(results, include_noise_posts(selection), rows) == concern.own_count
        emotion_counts = concern.emotion_counts | {"other": concern.own_count - sum(concern.emotion_counts.values())}
        emotion = list(emotion_counts)[seed % len(emotion_counts)]
        assert len(get_concern_rows(results, selection, concern.id, "own", emotion)) == emotion_counts[emotion]


def load_optional(query, *arguments):
    with suppress(InsufficientDataError):
        return query(*arguments)
    return []


@pytest.mark.parametrize("name", SECTION_BUILDERS)
def test_clicked_counts_equal_their_lists(results, name):
    checked_count, mismatches = 0, []
    for seed in SEEDS:
        selection = generate_selection(results, seed)
        elements = list_clickable_counts(load_optional(SECTION_BUILDERS[name], results, selection))
        elements = [element for element in elements if element[2]]
        for title, conditions, count in random.Random(seed).sample(elements, min(len(elements), 12)):
            checked_count += 1
            if (listed_count := count_listed_posts(results, selection, conditions)) != count:
                mismatches.append((seed, title, conditions, count, listed_count))
    assert checked_count >= 20
    assert mismatches == []


def test_help_bars_equal_their_requests(results):
    checked_count = 0
    for selection in (ALL_POSTS, *(generate_selection(results, seed) for seed in SEEDS)):
        if section := load_optional(build_help_summary, results, selection):
            requests = load_requests(results, selection)
            for _, conditions, count in list_clickable_counts(section.blocks):
                checked_count += 1
                assert filter_requests(requests, conditions).height == count
    assert checked_count >= 20


def test_place_name_rows_equal_their_lists(results):
    elements = list_clickable_counts(build_place_names_section(results).blocks)[::4]
    assert len(elements) >= 10
    assert [count_listed_posts(results, ALL_POSTS, key) for _, key, _ in elements] == [item[2] for item in elements]


def test_cascade_sizes_equal_their_lists(results):
    table, selection = build_cascades_table(results), Selection(includes_excluded=True)
    listed_counts = [count_posts(results, selection, get_cascade_rows(results, cascade)) for cascade in table.keys]
    assert listed_counts == table.rows[t("spread.column.size")].to_list() != []


@pytest.mark.parametrize("measure", MEASURES)
def test_alert_totals_equal_their_lists(results, measure):
    checked_count = 0
    for selection in (ALL_POSTS, Selection(place="360000"), Selection(kinds=("opinion",))):
        forecast = load_forecast(results, selection, measure)
        for _, conditions, count in list_clickable_counts([build_alerts_block(forecast)]):
            checked_count += 1
            assert count_listed_posts(results, forecast.selection, conditions) == count
    assert checked_count


@pytest.mark.parametrize("seed", SEEDS)
def test_hourly_aggregates_equal_a_scan_of_the_posts(results, seed):
    selection = generate_selection(results, seed)
    first, last = select_posts(results, selection).select(pl.min("time"), last=pl.max("time")).collect().row(0)
    assert get_time_range(results, selection) == (first, last)
    for selected in (selection, selection.narrow_filters(start=first + timedelta(minutes=7))):
        for by, key in (("stage", "stage"), (timedelta(days=1), build_period_start(timedelta(days=1)))):
            expected = compute_tendency(select_posts(results, selected), key)
            assert_frame_equal(summarize_sentiment_by(results, selected, by), expected)
