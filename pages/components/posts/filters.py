"""The filter bar, which shows and changes the filters in the URL."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

import polars as pl
import streamlit as st

from pages.components.posts.parameters import MAX_TEXT_LENGTH, decode_conditions, parse_dates
from pages.components.shell import fold, view_state
from pages.components.shell.context import EventContext
from pages.components.shell.view_options import select_option
from pages.components.widgets import escape_markdown
from pipeline.core import admin_units
from pipeline.core.i18n import get_language, t
from pipeline.core.label_values import POLARITIES
from pipeline.features.help.schema import HELP_STEP
from pipeline.posts.presenters import listing, timeline
from pipeline.posts.presenters.naming import get_kind_names, get_stage_names
from pipeline.posts.schema import POSTS_STEP, STAGES_STEP
from pipeline.posts.selection import ALL_POSTS, Selection
from pipeline.posts.window.queries import get_window_result
from pipeline.storage.results import Results

#: All counties of this many leading prefectures can be searched, including those that no post mentions.
_EXPANDED_PREFECTURE_COUNT = 3
#: The filters that have no widget in the bar, and are shown as buttons that remove them.
_CHIP_PARAMETERS = ("period", "place_name", "topic", "emotion", "account", "origin", "institution")


@dataclass(frozen=True)
class _FilterOptions:
    first_date: date
    last_date: date
    stages: dict[int, str]
    places: dict[str, str]


def _load_filter_options(results: Results) -> _FilterOptions:
    """Load the options. Places are ordered by descending count, followed by provinces and unmentioned counties."""
    first_time, last_time = (
        datetime.fromisoformat(get_window_result(results).metadata[edge]) for edge in ("first", "last")
    )
    # A forwarded help request can be located where no post is.
    tables = [results[POSTS_STEP].scan_table("posts")]
    tables += [results[HELP_STEP].scan_table("requests")] if HELP_STEP in results else []
    adcodes = pl.concat(table.select(adcode=column) for table in tables for column in ("place", "county"))
    counts = adcodes.drop_nulls().group_by("adcode").len().sort("len", "adcode", descending=[True, False])
    places = counts.collect()["adcode"].to_list()
    prefectures = [place for place in places if place in admin_units.load_units()][:_EXPANDED_PREFECTURE_COUNT]
    counties = [unit.adcode for unit in admin_units.load_units("county").values() if unit.prefecture in prefectures]
    codes = [*places, *(f"{place[:2]}0000" for place in places), *counties]
    return _FilterOptions(
        first_time.date(),
        last_time.date(),
        get_stage_names(results) if STAGES_STEP in results else {},
        {code: admin_units.format_full_name(code) for code in codes},
    )


def _bind_filter(name: str, value: Any, to_text: Callable[[Any], str]) -> dict[str, Any]:
    """Set the widget state to `value` and return the keyword arguments that bind it to the filter parameter `name`."""
    key = f"filter.{st.session_state['event']}.{get_language()}.{name}"
    st.session_state[key] = value

    def handle_change() -> None:
        # Streamlit also reports a change of type, such as a list of dates that returns as a tuple.
        if (text := to_text(st.session_state[key])) != to_text(value):
            view_state.set_filter(name, text)

    return {"label": t(f"posts.field.{name}"), "key": key, "on_change": handle_change}


def render_choice_filter(name: str, labels: Mapping[Any, str], value: Any, **options: Any) -> None:
    """Render a searchable select box with `labels` for the filter parameter `name`; nothing without labels."""
    if labels:
        st.selectbox(
            options=list(labels),
            index=None,
            format_func=labels.__getitem__,
            placeholder=t("posts.all"),
            **_bind_filter(name, value if value in labels else None, lambda new: "" if new is None else str(new)),
            **options,
        )


def _render_choices_filter(name: str, labels: Mapping[str, str], values: tuple[str, ...]) -> None:
    st.multiselect(
        options=list(labels),
        format_func=labels.__getitem__,
        placeholder=t("posts.all"),
        **_bind_filter(name, list(values), ",".join),
    )


def _render_date_filter(days: list[date], options: _FilterOptions) -> None:
    whole_range = [options.first_date, options.last_date]

    def to_text(selected_days: Sequence[date]) -> str:
        # The whole range is no filter, so that it grows when a file is appended.
        return "" if list(selected_days) == whole_range else ",".join(map(str, selected_days))

    st.date_input(
        min_value=min(*whole_range, *days),
        max_value=max(*whole_range, *days),
        format="YYYY-MM-DD",
        width=235,
        **_bind_filter("dates", tuple(days or whole_range), to_text),
    )


def render_chip(label: str, key: str, parameter: str) -> None:
    """Render a button that names the filter or click `parameter`, and removes it."""
    st.button(
        escape_markdown(label),
        key=key,
        icon=":material/close:",
        icon_position="right",
        size="small",
        on_click=view_state.update_parameters,
        args=({parameter: None},),
    )


def format_conditions(context: EventContext, conditions: Mapping[str, Any]) -> str:
    """Return the `Selection` fields in `conditions` as display text."""
    return context.query_cached(listing.format_selection, Selection(**conditions)) or t("posts.unknown_filter")


def _render_chips(context: EventContext, parameters: Mapping[str, str], names: Sequence[str]) -> None:
    chips = {name: decode_conditions({name: parameters[name]}) for name in names if name in parameters}
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="filter_chips"):
        for name, conditions in (chips | view_state.list_filter_clicks(parameters)).items():
            if conditions:
                render_chip(format_conditions(context, conditions), f"chip.{name}", name)
        st.button(t("posts.clear_filters"), key="filter.clear", on_click=view_state.clear_filters, type="tertiary")


def render_filter_bar(context: EventContext, page_filters: Sequence[str] = ()) -> Selection:
    """Render the filter bar and return its selection, without the clicks on this page.

    `page_filters` are the filter parameters for which the page renders its own widget.
    """
    parameters, options = view_state.get_parameters(), context.query_cached(_load_filter_options)
    selection = Selection(**decode_conditions(parameters))
    chip_names = [name for name in _CHIP_PARAMETERS if name not in page_filters]
    chip_names += ["stage"] if selection.stage not in options.stages else []
    selected_place = {selection.place: admin_units.format_full_name(selection.place)} if selection.place else {}
    with st.container(gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
            _render_date_filter(parse_dates(parameters.get("dates", "")), options)
            render_choice_filter("stage", options.stages, selection.stage)
            render_choice_filter("place", options.places | selected_place, selection.place)
            _render_choices_filter("kind", context.query_cached(get_kind_names), selection.kinds)
            polarity_names = {polarity: t(f"posts.polarity.{polarity}") for polarity in POLARITIES}
            _render_choices_filter("polarity", polarity_names, selection.polarities)
            st.text_input(max_chars=MAX_TEXT_LENGTH, **_bind_filter("words", selection.words, str.strip))
        if selection != ALL_POSTS or any(name.startswith(view_state.CLICK_PREFIX) for name in parameters):
            _render_chips(context, parameters, chip_names)
            fold.add_height(35)
    fold.add_height(75)
    context.filter_selections.append(selection)
    return selection


def select_time_unit(context: EventContext, selection: Selection) -> timeline.TimeUnit:
    """Return the time unit, rendering a selector if `selection` supports both hours and days."""
    labels = {unit: t(f"overview.by_unit.{unit}") for unit in context.query_cached(timeline.list_time_units, selection)}
    with context.heading:
        return select_option("unit", t("overview.by"), labels, is_label_hidden=True)
