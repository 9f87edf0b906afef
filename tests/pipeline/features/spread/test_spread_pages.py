import polars as pl
import pytest

from pipeline.core.errors import InsufficientDataError
from pipeline.core.i18n import use_language
from pipeline.features import registry
from pipeline.features.spread.presenters.whatif import (
    build_validation_verdict,
    build_whatif_section,
    format_alpha_sensitivity,
)
from pipeline.features.spread.settings import WhatIfSettings
from tests.support import open_page


def test_the_simulation_runs_on_request_and_is_labelled(event, workspace):
    app = open_page("whatif", event, "en")
    assert "has not been run" in app.info[0].value
    app.slider[0].set_value(10.0)
    app.number_input[4].set_value(10)
    next(button for button in app.button if button.label == "Run the simulation").click().run()
    assert event.load_settings(WhatIfSettings).reach == 0.1
    registry.execute_run(workspace, workspace.run_queue.claim_next_run())

    app = open_page("whatif", event, "en")
    assert all("simulated" in metric.label for metric in app.metric)
    assert len(app.metric) == 4
    with use_language("en"):
        lead = build_whatif_section(event.load_results()).blocks[0].text
    assert lead.startswith("Simulation")
    assert lead.index("most reposted") < lead.index("decay rate α") < lead.index("paper's algorithm")


@pytest.mark.parametrize(("halved", "is_sensitive"), [(0.01, True), (0.18, False)])
def test_lead_states_when_the_result_depends_on_alpha(halved, is_sensitive):
    sensitivity = pl.DataFrame({"scenario": ["base", "alpha_low", "alpha_high"], "degree": [0.2, halved, 0.25]})
    text = format_alpha_sensitivity(sensitivity)
    assert ("取决于" in text) == is_sensitive
    assert f"{halved:.1%}" in text


@pytest.mark.parametrize(("error", "style"), [(4, "body"), (4.8, "warning")])
def test_verdict_warns_unless_simulation_outperforms_baseline(error, style):
    assert build_validation_verdict({"error": error, "unchanged_error": 5}).style == style


def test_the_report_says_that_no_simulation_was_run(event):
    with pytest.raises(InsufficientDataError, match="尚未"):
        build_whatif_section(event.load_results())
