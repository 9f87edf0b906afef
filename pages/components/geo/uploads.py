"""Custom place names and uploads of points of interest, population, incidents and boundaries."""

import io
from dataclasses import replace

import polars as pl
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from pages.components.shell.context import EventContext
from pages.components.widgets import display_errors, escape_markdown, write_temporary_upload
from pipeline.core import admin_units
from pipeline.core.errors import UserError
from pipeline.core.formatting import format_number
from pipeline.core.i18n import t
from pipeline.features.geo import side_tables
from pipeline.features.geo.settings import MapFiles, PlaceSettings
from pipeline.posts.selection import ALL_POSTS, get_time_range
from pipeline.storage.readers.tables import read_table

_TABLE_SUFFIXES = ["csv", "tsv", "txt", "xlsx", "xls", "json", "zip", "gz"]
_SUFFIXES_BY_FILE_TYPE = {
    "poi": _TABLE_SUFFIXES,
    "population": _TABLE_SUFFIXES,
    "incidents": _TABLE_SUFFIXES,
    "boundaries": ["geojson", "json", "gpkg", "zip"],
}


def _list_place_labels() -> dict[str, str]:
    cities = admin_units.get_unit_labels()
    counties = {
        adcode: f"{cities[county.prefecture]} · {county.label}"
        for adcode, county in admin_units.load_units("county").items()
    }
    return cities | {adcode: name for adcode, name in counties.items() if adcode not in cities}


def render_custom_place_names(context: EventContext) -> None:
    """Render the form for custom and blocked place names."""
    settings, places = context.event.load_settings(PlaceSettings), _list_place_labels()
    with st.card(t("geo.names.own")), st.form(f"geo.names.{hash(settings)}", border=False):
        with st.grid(2, min_column_width=260):
            new_names_text = st.text_input(t("geo.names.new"), max_chars=300, placeholder=t("geo.names.new_example"))
            place = st.selectbox(
                t("geo.names.place"), places, None, places.__getitem__, placeholder=t("geo.names.find")
            )
        custom_labels = {name: f"{name} → {places.get(adcode, adcode)}" for name, adcode in settings.added}
        retained_names = (
            st.multiselect(t("geo.names.added"), custom_labels, list(custom_labels), custom_labels.__getitem__)
            if custom_labels
            else []
        )
        blocked_text = st.text_input(
            t("geo.names.blocked"), " ".join(settings.blocked), help=t("geo.names.blocked_help")
        )
        checkins = st.checkbox(t("geo.names.checkins"), settings.checkins)
        if st.form_submit_button(t("geo.names.save"), type="primary"):
            with display_errors():
                names = side_tables.parse_place_names(new_names_text)
                blocked_words = side_tables.parse_place_names(blocked_text)
                if names and not place:
                    raise UserError("geo.names.no_place")
                adcode_by_name = {
                    name: adcode for name, adcode in settings.added if name in retained_names
                } | dict.fromkeys(names, place)
                pairs = tuple((name, adcode) for name, adcode in adcode_by_name.items() if adcode)
                context.request_analysis(replace(settings, added=pairs, blocked=blocked_words, checkins=checkins))


def _read_upload(context: EventContext, file_type: str, upload: UploadedFile) -> tuple[pl.DataFrame, int]:
    """Return the valid rows of `upload` and its total row count."""
    with write_temporary_upload(upload) as path:
        if file_type == "boundaries":
            from pipeline.features.geo.boundary_files import read_boundaries

            zones = read_boundaries(path, upload.name)
            return zones, zones.height
        table = read_table(path, upload.name)
    if file_type == "incidents":
        year = context.query_cached(get_time_range, ALL_POSTS)[0].year
        return side_tables.parse_incidents(table, upload.name, year), table.height
    reader = side_tables.parse_points_of_interest if file_type == "poi" else side_tables.parse_population
    return reader(table, upload.name), table.height


def _set_attachment(context: EventContext, file_type: str, attachment: str) -> None:
    if file_type == "poi":
        context.request_analysis(replace(context.event.load_settings(PlaceSettings), poi=attachment))
    context.event.update_settings(MapFiles, lambda stored_files: replace(stored_files, **{file_type: attachment}))
    st.rerun()


def _render_file_card(context: EventContext, file_type: str) -> None:
    attachment = getattr(context.event.load_settings(PlaceSettings if file_type == "poi" else MapFiles), file_type)
    row_count_key = f"geo.files.{context.event.id}.{file_type}.rows"
    st.caption(escape_markdown(t(f"geo.files.{file_type}.about")))
    if attachment:
        used_row_count = (
            pl.scan_parquet(context.event.get_attachment_path(attachment), glob=False).select(pl.len()).collect().item()
        )
        st.success(t("geo.files.in_use", n=format_number(used_row_count)))
        if skipped_row_count := st.session_state.get(row_count_key, used_row_count) - used_row_count:
            st.warning(t("geo.files.left_out", n=format_number(skipped_row_count)))
        if st.button(t("geo.files.remove"), key=f"geo.remove.{file_type}"):
            st.session_state.pop(row_count_key, None)
            _set_attachment(context, file_type, "")
        return
    upload = st.file_uploader(
        t(f"geo.files.{file_type}.title"),
        _SUFFIXES_BY_FILE_TYPE[file_type],
        key=row_count_key + "file",
        label_visibility="collapsed",
        max_upload_size=500,
    )
    if upload:
        with st.spinner(t("geo.files.reading")):
            rows, st.session_state[row_count_key] = _read_upload(context, file_type, upload)
            buffer = io.BytesIO()
            rows.write_parquet(buffer)
        buffer.seek(0)
        _set_attachment(context, file_type, context.event.add_attachment(f"{file_type}.parquet", buffer))


def render_map_file_uploads(context: EventContext) -> None:
    """Render one upload card per map file type."""
    with st.grid(2, min_column_width=340):
        for file_type in _SUFFIXES_BY_FILE_TYPE:
            with st.card(t(f"geo.files.{file_type}.title")), display_errors():
                _render_file_card(context, file_type)
