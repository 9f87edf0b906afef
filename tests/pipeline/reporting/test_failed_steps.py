"""A failed step is reported as a failure in every report and page, never as an empty result."""

import pickle
from dataclasses import replace

import pytest

from pipeline.core.errors import InsufficientDataError, StepFailedError
from pipeline.core.i18n import Message, t
from pipeline.features import registry
from pipeline.features.registry import STEP_GRAPH
from pipeline.rendering.blocks import Text, flatten_blocks
from pipeline.reporting.changes import build_changes_section
from pipeline.reporting.contents import compose_report
from pipeline.reporting.export import generate_report_files
from pipeline.reporting.settings import REPORT_FORMATS, REPORT_KINDS, ReportPlan
from tests.pipeline.reporting.support import extract_document_text, remove_whitespace
from tests.support import run_page

FAILURE_MESSAGE = Message("workflow.unexpected", {"error": "RuntimeError"})
PART_BY_STEP = {
    "help": "help",
    "concerns": "concerns",
    "hotspots": "regions",
    "forecast": "outlook",
    "spread": "spread",
    "topics": "topics",
    "keywords": "words",
    "stages": "stages",
}


def publish_failure(event, step):
    published = event.load_results().published
    keys = {name: key for name, key in published.keys.items() if name != step}
    event.publish_results(replace(published, keys=keys, failures={step: FAILURE_MESSAGE}))
    return event.load_results()


def get_text(*sections):
    return "".join(
        block.text for section in sections for block in flatten_blocks(section.blocks) if isinstance(block, Text)
    )


def raise_runtime_error(*arguments):
    raise RuntimeError


def test_a_failure_is_distinct_from_insufficient_data(event):
    with pytest.raises(StepFailedError, match=t("workflow.step.help")) as error_info:
        publish_failure(event, "help")["help"]
    assert not isinstance(error_info.value, InsufficientDataError)
    assert str(pickle.loads(pickle.dumps(error_info.value))) == str(error_info.value)


@pytest.mark.parametrize(("step", "part"), PART_BY_STEP.items())
def test_the_full_report_keeps_the_section_of_a_failed_step(step, part, event):
    report = compose_report(publish_failure(event, step), ReportPlan())
    section = next(section for section in report.sections if section.title == t(f"report.part.{part}"))
    assert "分析失败" in get_text(section)
    summary = next(section for section in report.sections if section.title == t("report.part.summary"))
    assert t(f"workflow.step.{step}") in get_text(summary)


@pytest.mark.parametrize("kind", REPORT_KINDS)
def test_failed_help_step_is_first_advice_item(kind, event):
    report = compose_report(publish_failure(event, "help"), ReportPlan(kind))
    advice = next(section for section in report.sections if section.title == t("report.part.advice"))
    assert t("workspace.advice_failed.help") in advice.blocks[0].text


def test_every_format_names_the_failure_even_without_its_section(event):
    plan = ReportPlan("briefing", sections=("tone",))
    expected = remove_whitespace(t("workspace.steps_failed", steps=t("workflow.step.help")))
    for suffix, content in generate_report_files(publish_failure(event, "help"), REPORT_FORMATS, plan).items():
        assert expected in extract_document_text(suffix, content), suffix


def test_an_exception_in_a_query_is_not_reported_as_zero_requests(event, monkeypatch):
    for module in ("reporting.assessment", "reporting.applicability", "features.attention.queries"):
        monkeypatch.setattr(f"pipeline.{module}.load_requests", raise_runtime_error)
    text = get_text(*compose_report(event.load_results(), ReportPlan("briefing")).sections)
    assert t("workspace.advice_failed.help") in text
    assert "RuntimeError" in text


def test_the_comparison_of_periods_names_a_failed_input(event):
    text = get_text(build_changes_section(publish_failure(event, "hotspots")))
    assert t("workspace.steps_failed", steps=t("workflow.step.hotspots")) in text


def test_a_step_that_needs_a_failed_step_also_fails(event, workspace, monkeypatch):
    monkeypatch.setitem(
        STEP_GRAPH.step_by_name, "words", replace(STEP_GRAPH.step_by_name["words"], version=-1, run=raise_runtime_error)
    )
    results = registry.run_pipeline(workspace, event, ["keywords"])
    assert results.published.failures["keywords"] == FAILURE_MESSAGE


@pytest.mark.parametrize("page", ["overview", "help", "report", "present", "events"])
def test_a_page_names_the_failed_step_and_offers_a_retry(page, event):
    publish_failure(event, "help")
    app = run_page(page, event)
    assert not app.exception
    assert t("workflow.step.help") in app.error[0].value
    assert app.button(key="run.retry")
