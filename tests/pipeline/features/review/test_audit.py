import numpy as np
import polars as pl
import pytest

from pipeline.features.review.algorithms.active_learning import rank_by_diversity, select_uncertain_posts
from pipeline.features.review.algorithms.audit import (
    compute_audit,
    compute_sample_size,
    estimate_share,
    sample_audit_posts,
)


@pytest.fixture
def biased_predictions():
    """A quarter of the posts are negative, and the model finds too many."""
    rng = np.random.default_rng(0)
    true_labels = rng.random(5000) < 0.25
    return true_labels, 1 / (1 + np.exp(-(4 * true_labels - 1 + 1.5 * rng.normal(size=5000))))


def test_estimate_has_nominal_coverage_and_reduced_variance(biased_predictions):
    true_labels, predictions = biased_predictions
    assert predictions.mean() > true_labels.mean() + 0.15
    rng = np.random.default_rng(1)
    samples = [rng.choice(len(true_labels), 100, replace=False) for _ in range(1000)]
    shares = [
        estimate_share(true_labels[rows], predictions[rows], predictions.mean(), len(true_labels)) for rows in samples
    ]
    assert 0.92 <= np.mean([share.low <= true_labels.mean() <= share.high for share in shares]) <= 0.98
    assert np.std([share.value for share in shares]) < 0.85 * np.std([true_labels[rows].mean() for rows in samples])


def test_constant_predictions_give_wilson_interval():
    share = estimate_share(np.arange(100) < 20, np.zeros(100), 0, 10**9)
    assert (share.value, share.low, share.high) == pytest.approx((0.2, 0.1334, 0.2888), abs=1e-4)


def test_sample_without_negatives_has_nonzero_interval():
    share = estimate_share(np.zeros(40, bool), np.linspace(0, 0.3, 40), 0.15, 10_000)
    assert share.value == 0
    assert 0.05 < share.high < 0.12


def test_labelling_every_post_is_exact():
    posts = pl.DataFrame({"polarity": ["negative", "neutral"] * 2, "p_negative": [0.9, 0.1] * 2})
    audit_result = compute_audit(
        posts.with_columns(label=pl.Series(["negative", "neutral", "neutral", "neutral"])), posts
    )
    assert (
        audit_result.negative.low,
        audit_result.negative.high,
        audit_result.error.value,
        audit_result.model_share,
    ) == (0.25, 0.25, 0.25, 0.5)
    assert compute_audit(posts.with_columns(label=pl.Series(["negative", "neutral", None, None])), posts) is None


def test_sample_order_is_uniform_and_stable_after_append():
    ids = pl.Series([str(4_500_000_000 + index) for index in range(4000)])
    order = sample_audit_posts(ids)
    assert np.histogram(order["row"].head(400), bins=4, range=(0, 4000))[0].min() > 70
    extended_order = sample_audit_posts(pl.concat([pl.Series([f"new{index}" for index in range(500)]), ids]))
    assert extended_order["id"].filter(~extended_order["id"].str.starts_with("new")).to_list() == order["id"].to_list()


def test_sample_size_excludes_labels_after_gap():
    assert compute_sample_size(np.array([True] * 30 + [False] + [True] * 9 + [False] * 50 + [True])) == 40
    assert compute_sample_size(np.array([False, True] * 50)) == 0


def test_informative_posts_are_uncertain_distinct_and_not_noise():
    posts = pl.DataFrame(
        [
            ("雨太大了回不了家", 0.45, "opinion", 0),
            ("雨太大了回不了家啊", 0.44, "opinion", 1),
            ("这家店还行吧", 0.4, "opinion", 2),
            ("今天真开心", 0.01, "opinion", 3),
            ("转发抽奖", 0.45, "noise", 4),
            ("雨太大了回不了家", 0.45, "opinion", 0),
        ],
        schema=["own_text", "p_negative", "kind", "copy_group"],
        orient="row",
    ).with_columns(p_neutral=0.1, p_positive=0.9 - pl.col("p_negative"), relevant=True, copies=1)
    candidates = select_uncertain_posts(posts)
    order = rank_by_diversity(candidates.with_columns(posts["own_text"].gather(candidates["row"])))["row"].to_list()
    assert order[:2] == [0, 2]
    assert sorted(order) == [0, 1, 2, 3]
