import polars as pl
import pytest

from pipeline.core.errors import InsufficientDataError
from pipeline.core.i18n import LANGUAGES
from pipeline.features import registry
from pipeline.features.review.algorithms.adaptation import adapt_and_evaluate
from pipeline.features.review.presenters.audit import build_audit_section, load_audit_result
from pipeline.features.review.settings import ComparisonSettings
from pipeline.features.sentiment.algorithms import cache
from pipeline.features.sentiment.settings import KindSettings, SentimentSettings
from tests.support import open_page


def run_queued_jobs(workspace, event):
    """Run the queued targets and the steps that the review pages require, and return the results."""
    while run := workspace.run_queue.claim_next_run():
        registry.run_pipeline(workspace, event, ["posts", "audit", "informative", *run.targets])
        workspace.run_queue.finish_run(run)
    return event.load_results()


def click_button(app, label):
    next(button for button in app.button if button.label == label).click().run()
    assert not app.exception
    assert not app.error


def open_task(event, task):
    app = open_page("labelling", event)
    app.button_group(key="task").set_value(task).run()
    return app


def test_an_audit_corrects_the_share_and_changes_no_post(workspace, event):
    before = event.load_results()
    with pytest.raises(InsufficientDataError, match="尚未完成随机抽检"):
        build_audit_section(before)
    sample = before["audit"].read_table("queue").head(60)
    event.set_labels([(post, "polarity", "negative") for post in sample["id"]], "audit")
    after = registry.run_pipeline(workspace, event, ["audit"])
    audit_result = load_audit_result(after)
    assert audit_result.error.value == pytest.approx((sample["polarity"] != "negative").mean())
    assert audit_result.negative.low > 0.9 > audit_result.model_share
    assert "低估" in build_audit_section(after).blocks[2].text
    assert after.published.keys["posts"] == before.published.keys["posts"]


def test_audit_form_saves_labels_and_advances(event):
    first_id, *_, eleventh_id = event.load_results()["audit"].read_table("queue")["id"].head(11)
    app = open_page("labelling", event)
    app.button_group(key=f"audit.{event.id}.{first_id}.None").set_value("positive")
    click_button(app, "保存并继续")
    assert event.read_labels("audit").rows() == [(first_id, "polarity", "positive")]
    assert event.read_labels("correction").is_empty()
    assert app.button_group(key=f"audit.{event.id}.{eleventh_id}.None").value is None


def test_adaptation_learns_event_labels_and_excludes_audit():
    rows = [
        (f"{index}号店又在{word}", label)
        for index in range(25)
        for word, label in (("发糖", "negative"), ("放鸽", "positive"))
    ]
    examples = pl.DataFrame(rows, schema=["text", "label"], orient="row")
    _, example_count, evaluations = adapt_and_evaluate(
        cache.get_engine("fast"), cache.get_default_engine(), examples, examples.head(10)
    )
    assert example_count == 40
    assert evaluations["posts"].to_list() == [40, 10]
    assert evaluations["accuracy_after"].min() >= 0.9 > evaluations["accuracy_before"].max()


def test_page_applies_and_reverts_adapted_model(workspace, event):
    click_button(open_task(event, "adapt"), "开始适配")
    run_queued_jobs(workspace, event)
    assert any("不够" in info.value for info in open_task(event, "adapt").info)

    informative_ids = event.load_results()["informative"].read_table("queue")["id"].head(60)
    event.set_labels(
        (post, "polarity", "neutral" if index % 6 else "positive") for index, post in enumerate(informative_ids)
    )
    click_button(open_task(event, "adapt"), "开始适配")
    previous_value = run_queued_jobs(workspace, event)["classify"].read_table("scores")["p_neutral"].mean()
    click_button(open_task(event, "adapt"), "采用适配后的模型并重新分析")
    assert run_queued_jobs(workspace, event)["classify"].read_table("scores")["p_neutral"].mean() > previous_value
    click_button(open_task(event, "adapt"), "改回默认模型")
    assert event.load_settings(SentimentSettings).model == "fast+bigru"


def test_choosing_a_filter_changes_kinds(workspace, event):
    previous_value = event.load_results()["classify"].read_table("scores")["kind"]
    app = open_task(event, "filter")
    app.radio[0].set_value("s_w2_nb").run()
    click_button(app, "应用并重新分析")
    assert event.load_settings(KindSettings).opinion_filter == "s_w2_nb"
    updated_value = run_queued_jobs(workspace, event)["classify"].read_table("scores")["kind"]
    assert set(updated_value.filter(updated_value != previous_value)) == {"opinion", "report"}


def test_comparison_page_evaluates_uploaded_file(workspace, event):
    event.save_settings(ComparisonSettings(trained=("svm",), ready=("lexicon",), folds=2))
    rows = "".join(f"第{index}站太失望了,负面\n第{index}站非常感谢,正面\n" for index in range(40))
    app = open_page("comparison", event)
    app.file_uploader[0].set_value(("标注.csv", f"正文,情感\n{rows}".encode(), "text/csv")).run()
    click_button(app, "开始对比")
    assert run_queued_jobs(workspace, event)["compare_models"].metadata["posts"] == 80
    event.set_labels([(event.load_results()["informative"].read_table("queue")["id"][0], "polarity", "neutral")])
    assert "compare_models" in registry.run_pipeline(workspace, event, ["posts"])
    for language in LANGUAGES:
        assert sorted(open_page("comparison", event, language).dataframe[0].value["F1"]) == [1, 1]
