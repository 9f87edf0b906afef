import io
import math
from dataclasses import replace
from datetime import datetime

import pytest

from pages.components.topics.editor import build_topic_keys
from pipeline.core.errors import InsufficientDataError
from pipeline.core.i18n import use_language
from pipeline.features import registry
from pipeline.features.keywords import presenter
from pipeline.features.keywords.queries import load_word_statistics
from pipeline.features.stages.presenter import build_stages_section
from pipeline.features.topics import steps
from pipeline.features.topics.algorithms import assignment, modelling
from pipeline.features.topics.presenters.topics import build_topics_section
from pipeline.features.topics.settings import TopicSettings
from pipeline.posts.presenters.naming import get_stage_names, get_topic_names, load_fitted_topics
from pipeline.posts.selection import Selection
from pipeline.posts.settings import StageDefinition, StageSettings, TopicEdits, TopicNames
from pipeline.rendering.blocks import Table, flatten_blocks
from pipeline.text.settings import RelevanceSettings, StopWords
from tests.support import build_sample_csv, create_analysed_event, open_page


def rerun_with_settings(workspace, event, *settings_groups):
    for settings in settings_groups:
        event.save_settings(settings)
    results = registry.run_pipeline(workspace, event, ["keywords"])
    assert not results.published.failures
    return results


def test_topic_rename_and_merge_do_not_refit(workspace, event, monkeypatch):
    before = event.load_results()
    fit, _ = load_fitted_topics(before)
    event.save_settings(fit.rename_topics(TopicNames(), [2], "堤坝险情"))
    assert get_topic_names(event.load_results())[2] == "堤坝险情"
    assert rerun_with_settings(workspace, event).published.keys["topics"] == before.published.keys["topics"]

    monkeypatch.delattr(steps, "load_topic_inputs")
    after = rerun_with_settings(workspace, event, fit.hide_topics(fit.merge_topics(TopicEdits(), [1, 2]), [3]))
    old_counts, new_counts = (
        dict(results["topics"].read_table("topics", ["topic", "posts"]).rows()) for results in (before, after)
    )
    assert new_counts == {1: old_counts[1] + old_counts[2]} | {
        topic: old_counts[topic] for topic in old_counts if topic > 3
    }
    assert get_topic_names(after)[1] == "堤坝险情"
    assert not {2, 3} & set(after["posts"].read_table("posts")["topic"])


def test_correction_keeps_every_assignment_and_name(workspace, event, monkeypatch):
    before = event.load_results()
    post = before["posts"].read_table("posts").filter("counted", topic=1).row(0, named=True)
    event.set_labels([(post["id"], "kind", "noise")])
    monkeypatch.delattr(modelling, "refit_topics")
    monkeypatch.delattr(assignment, "assign_documents")
    after = rerun_with_settings(workspace, event)
    assert after.published.keys["topics"] != before.published.keys["topics"]
    assert after["topics"].read_table("assignments").equals(before["topics"].read_table("assignments"))
    assert get_topic_names(after) == get_topic_names(before)


@pytest.mark.parametrize("row_stride", [301, 7])
def test_renamed_topics_survive_an_append(workspace, event, row_stride):
    fit, _ = load_fitted_topics(event.load_results())
    names = TopicNames()
    for topic in get_topic_names(event.load_results()):
        names = fit.rename_topics(names, [topic], f"话题{topic}")
    event.save_settings(names)
    expected = get_topic_names(event.load_results())
    event.add_source("later.csv", io.BytesIO(build_sample_csv(row_stride=row_stride)))
    assert expected.items() <= get_topic_names(rerun_with_settings(workspace, event)).items()


def test_topic_settings_and_stop_words_reuse_upstream_results(workspace, event):
    before = event.load_results()
    word = before["topics"].read_table("topics")["words"][0][0]
    after = rerun_with_settings(workspace, event, TopicSettings(count=5, per_stage=True), StopWords((word,)))
    assert all(after.published.keys[step] == before.published.keys[step] for step in ("words", "classify", "copies"))
    assert word not in after["topics"].read_table("topics")["words"].explode()
    assert word not in after["keywords"].read_table("keywords")["word"]


def test_manual_stages_propagate_to_downstream_steps(workspace, event):
    stages = (
        StageDefinition(datetime(2020, 6, 1), "latent"),
        StageDefinition(datetime(2020, 7, 9, 12), "outbreak", "决口之后"),
    )
    results = rerun_with_settings(workspace, event, StageSettings("manual", by_hand=stages))
    with use_language("en"):
        assert get_stage_names(results) == {1: "Latent", 2: "决口之后"}
    assert (
        set(results["posts"].read_table("posts")["stage"])
        == set(results["topics"].read_table("stage_words")["stage"])
        == {1, 2}
    )
    assert set(results["keywords"].read_table("keywords")["stage"]) == {0, 1, 2}


def test_word_counts_are_recomputed_for_filter(event):
    word_counts = load_word_statistics(event.load_results(), Selection(words="高考"))
    assert word_counts.get_stage_table("keywords").filter(method="tfidf")["word"][:5].is_in(["高考", "考生"]).any()


@pytest.mark.parametrize("selection", [Selection(), Selection(stage=2), Selection(polarities=("negative",))])
def test_report_sections_start_with_lead_and_contain_no_nan(event, selection):
    for build_section in (build_stages_section, build_topics_section, presenter.build_words_section):
        blocks = flatten_blocks(build_section(event.load_results(), selection).blocks)
        assert blocks[0].style == "lead"
        cells = [cell for block in blocks if isinstance(block, Table) for row in block.rows.rows() for cell in row]
        assert cells
        assert not any(isinstance(cell, float) and math.isnan(cell) for cell in cells)


def test_five_posts_have_stages_and_a_reason_for_no_topics(workspace):
    event = create_analysed_event(workspace, build_sample_csv(row_stride=6_100), targets=["keywords"])
    assert not event.load_results().published.failures
    assert len(get_stage_names(event.load_results())) == 1
    assert any("文字太少" in message.value for message in open_page("topics", event).info)

    results = rerun_with_settings(workspace, event, RelevanceSettings(include=("不会出现的词",)))
    for step in ("stages", "topics", "keywords"):
        with pytest.raises(InsufficientDataError):
            results[step]


def test_topic_pages_persist_analyst_edits(event):
    app = open_page("topics", event)
    next(widget for widget in app.text_input if widget.label == "话题名称").set_value("  *堤坝*  险情 ")
    topic_key = build_topic_keys(event.load_results())[1]
    app.button(key=f"topics.rename.{topic_key}").click().run()
    assert get_topic_names(event.load_results())[1] == "*堤坝* 险情"
    app.button(key=f"topics.hide.{topic_key}").click().run()
    assert event.load_settings(TopicEdits).hidden == (load_fitted_topics(event.load_results())[0].get_anchor(1),)

    app = open_page("stages", event)
    app.radio[0].set_value("manual").run().button(key="stages.apply").click().run()
    assert [stage.phase for stage in event.load_settings(StageSettings).by_hand][:2] == ["latent", "outbreak"]

    app = open_page("words", event)
    app.text_area[4].set_value("抽奖，电影")
    app.button(key="topics.lists.apply").click().run()
    assert event.load_settings(RelevanceSettings) == replace(RelevanceSettings(), exclude=("抽奖", "电影"))


def test_related_words_are_learned_on_request(workspace, event):
    assert "word_vectors" not in event.load_results()
    results = registry.run_pipeline(workspace, event, ["word_vectors"])
    assert "考生" in presenter.build_related_words_table(results, ("高考",)).rows.to_series()
    with pytest.raises(InsufficientDataError, match="火星"):
        presenter.build_related_words_table(results, ("火星",))
