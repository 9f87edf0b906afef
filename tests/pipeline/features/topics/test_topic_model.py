from dataclasses import replace
from datetime import datetime, timedelta
from math import log

import numpy as np
import polars as pl
import pytest

from pipeline.core.errors import InsufficientDataError
from pipeline.features.topics.algorithms import modelling, quality
from pipeline.features.topics.algorithms.fitting import merge_duplicate_topics
from pipeline.features.topics.algorithms.flows import solve_optimal_transport
from pipeline.features.topics.algorithms.inputs import TopicInputs
from pipeline.features.topics.algorithms.modelling import EarlierRun, run_topic_pipeline
from pipeline.features.topics.algorithms.sampling import sample_post_rows
from pipeline.features.topics.algorithms.topic_fit import TopicFit
from pipeline.features.topics.settings import TopicSettings
from pipeline.posts.settings import TopicEdits, TopicNames
from pipeline.posts.topic_edits import FittedTopics
from pipeline.text.corpus import Corpus

THEME_COUNT, THEME_WORD_COUNT, COMMON_WORD_COUNT = 4, 10, 60
WORDS = [f"theme{n // THEME_WORD_COUNT}-{n % THEME_WORD_COUNT}" for n in range(THEME_COUNT * THEME_WORD_COUNT)] + [
    f"common{n}" for n in range(COMMON_WORD_COUNT)
]
START = datetime(2022, 6, 1)
STAGES = pl.DataFrame(
    {"stage": [1, 2], "start": [START, START + timedelta(1)], "end": [START + timedelta(n) for n in (1, 2)]}
)


def generate_event(post_count=600, seed=0):
    """Theme 3 appears only on the second day, and every tenth post has no words."""
    rng = np.random.default_rng(seed)
    true_themes = np.concatenate([rng.integers(0, 3, post_count // 2), rng.integers(0, 4, post_count // 2)])
    words = [
        [
            *(theme * THEME_WORD_COUNT + rng.choice(THEME_WORD_COUNT, 5, False)),
            *(THEME_COUNT * THEME_WORD_COUNT + rng.choice(COMMON_WORD_COUNT, 2)),
        ]
        if row % 10
        else []
        for row, theme in enumerate(true_themes)
    ]
    table = pl.DataFrame(
        {"words": [[int(word) for word in post] for post in words]}, schema={"words": pl.List(pl.UInt32)}
    )
    times = [START + timedelta(days=2 * row / post_count) for row in range(post_count)]
    posts = pl.DataFrame(
        {"time": times, "counted": True, "relevant": True, "is_repost": False, "copy_group": range(post_count)}
    ).with_columns(copies=1, text_origin=pl.lit("own"), polarity=pl.lit("neutral"))
    return Corpus(table, pl.DataFrame({"word": WORDS, "posts": 1, "search_word": False})), posts, true_themes


def build_inputs(corpus, posts, texts=None, parents=()):
    texts = pl.Series(texts or [""] * len(corpus))
    parent_rows = pl.DataFrame(list(parents), {"row": pl.UInt32, "parent_row": pl.UInt32}, orient="row")
    return TopicInputs(
        corpus, posts, STAGES, texts.gather, lambda rows: parent_rows.filter(pl.col("row").is_in(rows.tolist()))
    )


def restore_run(tables, metadata, **fields):
    return EarlierRun(TopicFit.from_tables(tables.__getitem__, metadata), **fields)


def select_rows(corpus, posts, mask):
    return corpus.select_posts(np.flatnonzero(mask)), posts.filter(mask)


def fit_synthetic_event(post_count=600, seed=0, edits=TopicEdits(), **settings):  # noqa: B008
    corpus, posts, _ = generate_event(post_count, seed)
    return run_topic_pipeline(build_inputs(corpus, posts), TopicSettings(**settings), edits)


def map_topics_to_themes(tables):
    return {topic: int(words[0][5]) for topic, words in tables["topics"]["topic", "words"].rows()}


@pytest.fixture(scope="module")
def baseline_fit():
    return fit_synthetic_event()


def test_fit_recovers_synthetic_themes_and_assignments(baseline_fit):
    tables, metadata = baseline_fit
    theme, true_themes = map_topics_to_themes(tables), generate_event()[2]
    assert sorted(theme.values()) == [0, 1, 2, 3]
    expected = [int(true_theme) if row % 10 else None for row, true_theme in enumerate(true_themes)]
    assert [theme.get(topic) for topic in tables["assignments"]["topic"]] == expected
    assert metadata["unassigned"] == pytest.approx(0.1)
    assert np.isfinite(tables["curve"].to_numpy()).all()


def test_two_runs_give_identical_topics(baseline_fit):
    repeated_tables, _ = fit_synthetic_event()
    assert all(repeated_tables[name].equals(table) for name, table in baseline_fit[0].items())


def test_the_count_and_the_engine_can_be_chosen():
    tables, metadata = fit_synthetic_event(200, count=3, engine="gensim")
    assert metadata["count"] == tables["topics"].height == 3


def test_per_stage_fits_share_topic_numbers():
    tables, _ = fit_synthetic_event(per_stage=True, count=4)
    theme = map_topics_to_themes(tables)
    by_stage = tables["stage_words"].group_by("stage").agg("topic").sort("stage")["topic"]
    assert [{theme[topic] for topic in topics} for topics in by_stage] == [{0, 1, 2}, {0, 1, 2, 3}]
    assert len(set(by_stage[0]) & set(by_stage[1])) == 3


def test_edits_apply_to_matching_topics_after_refit(baseline_fit):
    fit, topic_by_theme = (
        FittedTopics(baseline_fit[0]["fitted"]["words"].to_list()),
        {v: k for k, v in map_topics_to_themes(baseline_fit[0]).items()},
    )
    edits = fit.hide_topics(fit.merge_topics(TopicEdits(), [topic_by_theme[0], topic_by_theme[1]]), [topic_by_theme[2]])
    names = fit.rename_topics(TopicNames(), [topic_by_theme[3]], "后来的话题")

    tables, _ = fit_synthetic_event(700, seed=1, edits=edits)
    visible_topics = {int(words[0][5]): topic for topic, words in tables["fitted"]["topic", "words"].rows()}
    assert visible_topics[0] == visible_topics[1] != visible_topics[3]
    assert visible_topics[2] is None
    assert set(tables["assignments"]["topic"]) == {visible_topics[0], visible_topics[3], None}
    refitted_topics = FittedTopics(tables["fitted"]["words"].to_list())
    assert refitted_topics.resolve_names(names) == {visible_topics[3]: "后来的话题"}
    assert refitted_topics.restore_topics(edits, range(1, 5)) == TopicEdits()


def test_edited_topic_is_rebuilt_from_its_anchor_without_an_earlier_fit():
    corpus, posts, _ = generate_event()
    anchor = tuple(f"theme3-{n}" for n in range(10))
    other_anchors = [tuple(f"theme{theme}-{n}" for n in range(10)) for theme in range(3)]
    texts = [" ".join(WORDS[word] for word in words) for words in corpus.table["words"].to_list()]
    inputs = replace(build_inputs(corpus, posts, texts), anchors=[*other_anchors, anchor])
    tables, _ = run_topic_pipeline(inputs, TopicSettings(count=2), TopicEdits())
    fit = FittedTopics(tables["fitted"]["words"].to_list())
    assert {fit.find_topic(words) for words in inputs.anchors} == {1, 2, 3, 4}


def test_unmatched_edit_is_reported_and_not_applied():
    edits, fit = TopicEdits(hidden=(tuple("abcdefghij"),)), FittedTopics([list("aklmnopqrs"), list("tuvwxyz")])
    assert fit.resolve_visible_topics(edits) == [1, 2]
    assert fit.list_unmatched_anchors(edits, TopicNames()) == list(edits.hidden)


def test_sample_deduplicates_copies_and_oversamples_low_volume_days():
    times = [START] * 100 + [START + timedelta(1)] * 10_000
    posts = pl.DataFrame(
        {"time": times, "counted": np.arange(10_100) != 7, "copy_group": np.arange(10_100).clip(max=10_000)}
    )
    assert sorted(sample_post_rows(posts, pl.col("counted"), 20_000)) == [row for row in range(10_001) if row != 7]
    assert 25 < (sample_post_rows(posts, pl.col("counted"), 500) < 100).sum() < 70


def test_insufficient_text_raises_an_error():
    with pytest.raises(InsufficientDataError, match="文字太少"):
        fit_synthetic_event(20)


def test_coherence_matches_a_worked_example():
    from scipy.sparse import csc_array

    incidence = csc_array(np.array([[1, 1, 0], [1, 0, 0], [0, 0, 1]], float))
    # Shares are of one post more than there are: P(0, 1) = 1/4, P(0) = 2/4, P(1) = 1/4. Word 2 co-occurs with neither.
    assert quality.compute_coherence(np.array([[0, 1, 2]]), incidence) == pytest.approx((log(2) / log(4) - 1 - 1) / 3)


def test_transport_preserves_marginals_and_favours_similar_topics():
    before, after = np.array([0.6, 0.4]), np.array([0.2, 0.4, 0.4])
    flow = solve_optimal_transport(np.array([[1, 0, 0.6], [0, 1, 0.1]]), before, after)
    assert flow == pytest.approx(np.array([[0.2, 0, 0.4], [0, 0.4, 0]]), abs=0.02)


def test_small_append_reuses_the_fit_with_a_renumbered_vocabulary(monkeypatch):
    corpus, posts, _ = generate_event()
    earlier_inputs = build_inputs(*select_rows(corpus, posts, np.arange(600) < 570))
    earlier_tables, metadata = run_topic_pipeline(earlier_inputs, TopicSettings(), TopicEdits())
    monkeypatch.delattr(modelling, "refit_topics")
    inputs = build_inputs(corpus.select_words(np.arange(len(WORDS))[::-1]), posts)
    tables, _ = run_topic_pipeline(inputs, TopicSettings(), TopicEdits(), restore_run(earlier_tables, metadata))
    assert tables["fitted"].drop("share").equals(earlier_tables["fitted"].drop("share"))
    assert tables["assignments"]["topic"][:570].equals(earlier_tables["assignments"]["topic"])
    assert tables["assignments"]["topic"][570:].count() == 27


def test_append_reads_only_the_texts_of_new_posts():
    corpus, posts, _ = generate_event()
    earlier_inputs = build_inputs(*select_rows(corpus, posts, np.arange(600) < 570))
    earlier_tables, metadata = run_topic_pipeline(earlier_inputs, TopicSettings(), TopicEdits())
    known = earlier_tables["assignments"].select(pl.all().extend_constant(None, 30))
    loaded_rows = []
    inputs = replace(
        build_inputs(corpus, posts), load_texts=lambda rows: loaded_rows.extend(rows) or pl.Series([""] * len(rows))
    )
    earlier = restore_run(earlier_tables, metadata, assignments=known)
    topics = run_topic_pipeline(inputs, TopicSettings(), TopicEdits(), earlier)[0]["assignments"]["topic"]
    assert loaded_rows == list(range(570, 600))
    assert topics[:570].equals(earlier_tables["assignments"]["topic"])
    assert topics[570:].count() == 27


def test_new_subject_triggers_a_refit_that_keeps_numbers_and_names():
    corpus, posts, true_themes = generate_event()
    earlier_inputs = build_inputs(*select_rows(corpus, posts, true_themes < 3))
    earlier_tables, metadata = run_topic_pipeline(earlier_inputs, TopicSettings(), TopicEdits())
    assert 3 not in map_topics_to_themes(earlier_tables).values()
    earlier = restore_run(earlier_tables, metadata)
    tables, _ = run_topic_pipeline(build_inputs(corpus, posts), TopicSettings(), TopicEdits(), earlier)
    assert 3 in map_topics_to_themes(tables).values()
    earlier_identities, identities = (
        set(run["topics"].select("topic", "name").rows()) for run in (earlier_tables, tables)
    )
    assert len(earlier_identities & identities) >= 3


def test_edited_topics_without_a_successor_survive_a_refit(baseline_fit):
    corpus, posts, _ = generate_event()
    earlier = restore_run(*baseline_fit, has_same_settings=False, edited_topics={1, 2, 3, 4})
    tables, _ = run_topic_pipeline(build_inputs(corpus, posts), TopicSettings(count=2), TopicEdits(), earlier)
    assert tables["fitted"]["words"].equals(baseline_fit[0]["fitted"]["words"])
    assert tables["topics"].height == 4


def test_post_without_words_gets_the_topic_of_its_parent_or_none():
    corpus, posts, true_themes = generate_event()
    inputs = build_inputs(corpus, posts, parents=[(10, 1), (30, 10)])
    tables, _ = run_topic_pipeline(inputs, TopicSettings(), TopicEdits())
    themes = [map_topics_to_themes(tables).get(tables["assignments"]["topic"][row]) for row in (10, 20, 30)]
    assert themes == [true_themes[1], None, true_themes[1]]


def test_acts_replace_unnamed_lda_topics_and_tribute_needs_positive_posts():
    corpus, posts, true_themes = generate_event()
    phrases = ("必须严惩，追责到底", "价格太贵，割韭菜", "这也配叫致敬和感谢", "什么时候退款赔偿")
    texts = [chr(0x7000 + row) + phrases[theme] for row, theme in enumerate(true_themes)]
    inputs = build_inputs(corpus, posts.with_columns(polarity=pl.lit("negative")), texts)
    tables, _ = run_topic_pipeline(inputs, TopicSettings(), TopicEdits())
    name_by_topic = dict(tables["topics"]["topic", "name"].rows())
    names = tables["assignments"]["topic"].replace_strict(name_by_topic, default=None)
    assert [set(names.filter(true_themes == theme)) for theme in (0, 1, 3)] == [
        {"要求追责严惩"},
        {"围绕价格的争议"},
        {"赔偿与补偿问题"},
    ]
    assert "表达感谢与敬意" not in name_by_topic.values()


def test_topics_with_similar_word_distributions_are_merged():
    weights = np.full((3, 60), 0.1)
    weights[0, :20], weights[1, 6:26], weights[2, 40:] = 10, 10, 10
    assert merge_duplicate_topics(weights) == pytest.approx(np.stack([weights[0] + weights[1], weights[2]]))
