"""Controls shared by the map pages: measure and level selectors, the place card and the hotspot settings."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar, get_args

import streamlit as st

from pages.components.posts.post_list import render_post_list
from pages.components.rendering.blocks import render_blocks
from pages.components.shell import view_state
from pages.components.shell.context import EventContext
from pages.components.shell.view_options import select_option
from pages.components.widgets import bind_language, display_errors, escape_markdown, open_lazy_expander
from pipeline.core import admin_units
from pipeline.core.i18n import t
from pipeline.features.geo.presenters.centres import build_city_section
from pipeline.features.geo.presenters.evolution import build_export_layers
from pipeline.features.geo.queries import HotspotScope, find_dominant_city, get_map_region, list_granularities
from pipeline.features.geo.settings import HotspotSettings, Measure, PValueMethod, WeightsType
from pipeline.posts.event_type import get_event_type
from pipeline.posts.selection import Selection

Option = TypeVar("Option", bound=str)


def select_geo_option(name: str, options: Sequence[Option], is_label_hidden: bool = False) -> Option:
    """Render a selector labelled by the messages `geo.NAME.OPTION` and return its value.

    A single option is returned without rendering.
    """
    labels = {option: t(f"geo.{name}.{option}") for option in options}
    return select_option(name, t(f"geo.choose.{name}"), labels, is_label_hidden)


def select_map_region(context: EventContext, selection: Selection) -> Selection:
    """Return the selection to map. For a one-city event, render a selector that defaults to that city."""
    if not (city := context.query_cached(find_dominant_city, selection)):
        return selection
    labels = {"city": admin_units.get_unit_label(city), "nation": t("geo.nation")}
    region = select_option("region", t("geo.choose.region"), labels)
    return selection.apply_filters(place=city) if region == "city" else selection


def select_scope(context: EventContext, selection: Selection) -> HotspotScope:
    """Render the measure and level selectors and return the scope."""
    is_brand_event = get_event_type(context.results) == "brand"
    measures = tuple(name for name in get_args(Measure) if name != "help" or not is_brand_event)
    return HotspotScope(
        measure=select_geo_option("measure", measures),
        granularity=select_geo_option("grain", list_granularities(context.results, selection)),
    )


def _render_place_button(label: str, place: str, key: str) -> None:
    def select_place() -> None:
        # A new region replaces the click, so that its period does not become a filter.
        clicks = {name: None for name in st.query_params if name.startswith(view_state.CLICK_PREFIX)}
        view_state.update_parameters({**clicks, "place": place, **({} if place else {"region": "nation"})})

    st.button(escape_markdown(label), key=f"geo.go.{key}", on_click=select_place)


def render_parent_region_buttons(selection: Selection) -> None:
    """Render buttons that widen the place filter to the province or the nation."""
    if region := get_map_region(selection):
        if region.province != region.adcode:
            _render_place_button(
                t("geo.go.back", place=admin_units.get_unit_label(region.province)),
                region.province,
                "province",
            )
        _render_place_button(t("geo.go.back", place=t("geo.nation")), "", "nation")


def _render_place_card(context: EventContext, selection: Selection, place: admin_units.AdminUnit) -> Mapping[str, Any]:
    """Render the card of `place` and return the filter conditions of the element clicked on it."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(escape_markdown(place.label), anchor=False, width="content")
        for adcode in () if place.level == "county" else dict.fromkeys((place.province, place.adcode)):
            if adcode != selection.place:
                _render_place_button(t("geo.go.into", place=admin_units.get_unit_label(adcode)), adcode, adcode)
    with display_errors():
        return (
            render_blocks(
                context.query_cached(build_city_section, selection.apply_filters(place=place.adcode)), context
            )
            or {}
        )
    return {}


def render_place_details(
    context: EventContext, selection: Selection, clicked_value: Mapping[str, Any], period_conditions: Mapping[str, Any]
) -> None:
    """Render, below the clicked block, the place's card for the whole selection and then the posts of the period."""
    place = admin_units.find_unit(clicked_value.get("place", ""))
    conditions = {
        **period_conditions,
        **{name: value for name, value in clicked_value.items() if place or name != "place"},
    }
    with context.drilldown_containers.pop() if clicked_value and context.drilldown_containers else st.container():
        if place and (card_conditions := _render_place_card(context, selection, place)):
            conditions = {"place": place.adcode, **card_conditions}
        # The map shows a selected county's neighbours too, so a click replaces the place.
        render_post_list(context, selection.apply_filters(place=None) if place else selection, conditions)


def _render_hotspot_form(context: EventContext) -> None:
    settings = context.event.load_settings(HotspotSettings)

    def select_setting(name: str, options: tuple[str, ...]) -> Any:
        names = {option: t(f"geo.settings.{name}.{option}") for option in options}
        index = options.index(getattr(settings, name))
        return st.selectbox(t(f"geo.settings.{name}"), options, index, names.__getitem__)

    def read_integer_setting(name: str, min_value: int, max_value: int) -> int:
        return st.number_input(t(f"geo.settings.{name}"), min_value, max_value, getattr(settings, name))

    with st.form("geo.method", border=False):
        with st.grid(3, min_column_width=200):
            new_settings = replace(
                settings,
                weights=select_setting("weights", get_args(WeightsType)),
                neighbours=read_integer_setting("neighbours", 1, 30),
                distance_km=read_integer_setting("distance_km", 30, 2000),
                p_values=select_setting("p_values", get_args(PValueMethod)),
                permutations=read_integer_setting("permutations", 99, 19_999),
                least_posts=read_integer_setting("least_posts", 1, 10_000),
                corrected=st.checkbox(t("geo.settings.corrected"), settings.corrected),
            )
        if st.form_submit_button(t("geo.settings.apply"), type="primary"):
            context.request_analysis(new_settings)


def render_method_panel(context: EventContext, selection: Selection, scope: HotspotScope) -> None:
    """Render the method description, the hotspot settings and the GeoPackage download."""

    def build_geopackage() -> bytes:
        from pipeline.features.geo.boundary_files import encode_geopackage

        return encode_geopackage(build_export_layers(context.results, selection, scope))

    if not (expander := open_lazy_expander("settings", t("geo.settings.title"))):
        return
    with expander:
        st.caption(t("geo.settings.about"))
        if context.can_edit:
            _render_hotspot_form(context)
        mime_type = "application/geopackage+sqlite3"
        st.download_button(
            t("geo.export"), bind_language(build_geopackage), "centres.gpkg", mime_type, help=t("geo.export_help")
        )
