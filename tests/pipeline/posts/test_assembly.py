import polars as pl
import pytest

from pipeline.core.schema import EXCLUSION_REASON_DTYPE, SCORE_SCHEMA
from pipeline.posts.assembly import apply_corrections
from pipeline.posts.tendency import compute_tendency


def correct_sample_post(*labels):
    posts = pl.DataFrame([("opinion", 1, "negative", "sad", 0.15, 0.8, 0.1, 0.1)], schema=SCORE_SCHEMA, orient="row")
    posts = posts.with_columns(
        id=pl.lit("1"), place=pl.lit("410100"), county=pl.lit("410105"), place_evidence=pl.lit("金水")
    ).with_columns(exclusion_reason=pl.lit(None, EXCLUSION_REASON_DTYPE))
    corrections = pl.DataFrame(labels, schema=dict.fromkeys(("id", "field", "value"), pl.String), orient="row")
    return apply_corrections(posts.lazy(), corrections).collect().row(0, named=True)


def test_corrected_polarity_updates_score_and_emotion():
    post = correct_sample_post(("1", "polarity", "positive"))
    assert (post["sentiment"], post["p_negative"], post["emotion"], post["corrected"]) == (1, 0, "happy", True)


def test_a_corrected_place_drops_the_old_county():
    assert [correct_sample_post(("1", "place", "420100"))[name] for name in ("place", "county")] == ["420100", None]
    assert correct_sample_post(("1", "place", ""))["place"] is None


def test_noise_is_not_counted_and_other_posts_labels_do_nothing():
    assert not correct_sample_post(("1", "kind", "noise"))["counted"]
    assert correct_sample_post(("2", "kind", "noise")) == correct_sample_post()


def summarize_scores(*sentiments):
    polarities = [
        "negative" if sentiment < 0.5 else "positive" if sentiment > 0.5 else "neutral" for sentiment in sentiments
    ]
    return compute_tendency(pl.LazyFrame({"sentiment": sentiments, "polarity": polarities})).row(0, named=True)


def test_p_tend_matches_a_worked_example():
    # (0.4 + 0.1) / (0.4 + 0.1 + 0.3 + 0)
    summary = summarize_scores(0.9, 0.6, 0.2, 0.5)
    assert (summary["p_tend"], summary["n_tend"], summary["negative_share"]) == pytest.approx((0.625, 0.375, 0.25))


def test_equal_strengths_give_wilsons_interval():
    summary = summarize_scores(*[1.0] * 8, *[0.0] * 2)
    assert (summary["low"], summary["high"]) == pytest.approx((0.4902, 0.9433), abs=1e-4)


def test_tendency_is_null_for_neutral_scores():
    assert [summarize_scores(0.5, 0.5)[name] for name in ("p_tend", "low", "high")] == [None] * 3
