"""The dependency graph of steps."""

from collections.abc import Callable, Iterable, Sequence
from graphlib import TopologicalSorter

from ..core.settings import SettingsGroup
from ..storage.event import Event
from ..storage.results import Results
from .step import Step, build_cache_key


class StepGraph:
    """Steps in topological order.

    A failure of one of `essential_steps`, or of one of their inputs, fails the whole run. `on_publish` is called
    before the results of a run are published.

    After a change of labels or of `edit_settings_types` alone, `edit_targets` are published ahead of the other steps;
    see `runner.publish_edits`.
    """

    def __init__(
        self,
        steps: Iterable[Step],
        essential_steps: Sequence[str],
        on_publish: Callable[[Event, Results], None] | None = None,
        edit_targets: Sequence[str] = (),
        edit_settings_types: Sequence[type[SettingsGroup]] = (),
    ) -> None:
        self.on_publish = on_publish
        self.edit_targets, self.edit_settings_types = edit_targets, edit_settings_types
        step_by_name: dict[str, Step] = {step.name: step for step in steps}
        sorter = TopologicalSorter(
            {name: step.required_steps + step.optional_steps for name, step in step_by_name.items()}
        )
        self.step_by_name = {name: step_by_name[name] for name in sorter.static_order()}
        self.essential_steps = {step.name for step in self.plan_steps(essential_steps)}
        #: The steps of the default analysis.
        self.default_targets = [step.name for step in self.step_by_name.values() if not step.on_demand]

    def plan_steps(self, targets: Sequence[str], excluded_steps: Sequence[str] = ()) -> list[Step]:
        """Return `targets` and their transitive inputs in execution order, less optional inputs in `excluded_steps`."""
        selected_names = set(targets)
        for step in reversed(self.step_by_name.values()):
            if step.name in selected_names:
                selected_names.update(step.required_steps, set(step.optional_steps) - set(excluded_steps))
        return [step for step in self.step_by_name.values() if step.name in selected_names]

    def sort_by_critical_path(self, steps: Sequence[Step]) -> list[Step]:
        """Return `steps`, which are in execution order, sorted by descending length of their chain of dependents."""
        chain_lengths = {step.name: 0 for step in steps}
        for step in reversed(steps):
            for name in chain_lengths.keys() & {*step.required_steps, *step.optional_steps}:
                chain_lengths[name] = max(chain_lengths[name], chain_lengths[step.name] + 1)
        return sorted(steps, key=lambda step: -chain_lengths[step.name])

    def compute_version(self) -> str:
        """Return the pipeline version: a digest of the revisions of all steps.

        Results published under another version may lack data that pages read, so they are recomputed before display.
        """
        return build_cache_key("steps", [(step.name, step.compute_revision()) for step in self.step_by_name.values()])
