import polars as pl
import pytest

from pipeline.core.errors import InsufficientDataError
from pipeline.features import registry
from pipeline.features.review.presenters.audit import build_audit_section
from pipeline.features.review.queries import compute_adaptation_preview
from pipeline.features.sentiment.settings import SentimentSettings
from pipeline.posts.selection import select_posts

from .test_analyst_loop import click_button, open_task, run_queued_jobs


def test_audit_with_unlabelled_posts_in_its_sample_states_the_missing_count(workspace, event):
    post_ids = event.load_results()["audit"].read_table("queue")["id"].head(80).gather_every(2)
    event.set_labels([(post_id, "polarity", "negative") for post_id in post_ids], "audit")
    with pytest.raises(InsufficientDataError, match="再标注15条"):
        build_audit_section(registry.run_pipeline(workspace, event, ["audit"]))


def test_preview_predicts_the_negative_share_and_the_model_name_is_readable(workspace, event):
    post_ids = event.load_results()["informative"].read_table("queue")["id"].head(60)
    event.set_labels((post, "polarity", "negative" if index % 6 else "positive") for index, post in enumerate(post_ids))
    click_button(open_task(event, "adapt"), "开始适配")
    preview = compute_adaptation_preview(run_queued_jobs(workspace, event))
    app = open_task(event, "adapt")
    assert any(f"变为{preview.negative_after:.1%}" in info.value for info in app.info)
    click_button(app, "采用适配后的模型并重新分析")
    posts = select_posts(run_queued_jobs(workspace, event))
    negative_share = posts.select((pl.col("polarity") == "negative").mean()).collect().item()
    assert preview.negative_after == pytest.approx(negative_share, abs=0.01)
    assert event.load_settings(SentimentSettings).model.endswith("条）")
    assert not any("变为" in info.value for info in open_task(event, "adapt").info)
