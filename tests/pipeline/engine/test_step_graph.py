"""The order in which ready steps start."""

from pipeline.features.registry import STEP_GRAPH


def test_steps_with_long_chains_of_dependents_start_first():
    steps = STEP_GRAPH.sort_by_critical_path(STEP_GRAPH.plan_steps(STEP_GRAPH.default_targets))
    index_by_name = {step.name: index for index, step in enumerate(steps)}
    assert index_by_name["classify"] < index_by_name["words"]
    assert index_by_name["topics"] < min(index_by_name["concerns"], index_by_name["chronology"])
    assert all(index_by_name[name] < index_by_name[step.name] for step in steps for name in step.required_steps)
