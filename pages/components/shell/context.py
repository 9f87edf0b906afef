"""The context objects that pages and components receive."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pipeline.core.errors import UserError
from pipeline.core.i18n import get_language
from pipeline.core.settings import SettingsGroup
from pipeline.engine.step import build_cache_key
from pipeline.posts.selection import Selection
from pipeline.storage.event import Event
from pipeline.storage.results import Results, StepId
from pipeline.storage.workspace import Workspace

R = TypeVar("R")


@dataclass(frozen=True)
class PageContext:
    """The context of a page that needs no event.

    If `can_edit` is false, render no control that uploads, changes or deletes.
    """

    workspace: Workspace
    can_edit: bool
    selected_event: Event | None

    def select_event(self, event: Event) -> None:
        """Select `event` for all pages, from the next script run."""
        st.session_state["event"] = event.id


@st.cache_resource(max_entries=256, show_spinner=False)
def _compute_cached(key: str, _compute: Callable[[], Any]) -> Any:
    return _compute()


@dataclass(frozen=True)
class EventContext(PageContext):
    """The context of a page about one event with published results."""

    event: Event
    results: Results
    #: The title's row, which has room for one small control.
    heading: DeltaGenerator
    #: Containers directly below each clicked block, for the matching posts.
    drilldown_containers: list[DeltaGenerator] = field(default_factory=list)
    #: The selection of the filter bar, once the page has rendered it.
    filter_selections: list[Selection] = field(default_factory=list)

    @cached_property
    def _state_digest(self) -> str:
        results = self.results
        return build_cache_key(self.event.id, results.title, results.published, results.sections)

    def query_cached(self, function: Callable[..., R], *arguments: Any) -> R:
        """Return `function(results, *arguments)`, cached across sessions until the results, settings or language
        change.

        `arguments` must be JSON values or dataclasses. The return value is shared and must not be mutated.
        """
        name = f"{function.__module__}.{function.__qualname__}"
        key = build_cache_key(name, self._state_digest, get_language(), arguments)
        return _compute_cached(key, lambda: function(self.results, *arguments))

    def queue_analysis(
        self,
        *changed_settings: SettingsGroup,
        targets: tuple[str, ...] = (),
        parameters: Mapping[str, object] | None = None,
    ) -> None:
        """Save `changed_settings` and queue a run that includes the on-demand `targets`. Usable in a callback."""
        if not self.can_edit:
            raise UserError("shell.read_only")
        for settings in changed_settings:
            self.event.save_settings(settings)
        self.workspace.run_queue.enqueue_run(self.event.id, targets, parameters)

    def request_analysis(self, *changed_settings: SettingsGroup, **options: Any) -> None:
        """Call `queue_analysis` with `changed_settings` and `options`, and rerun the page."""
        self.queue_analysis(*changed_settings, **options)
        st.rerun()

    def request_step(self, step: StepId, parameters: object) -> None:
        """Queue a run that executes the on-demand `step` with the dataclass `parameters`, and rerun the page."""
        self.request_analysis(targets=(step,), parameters={str(step): parameters})
