"""The duty officer's list of help requests, grouped by village or estate."""

from collections.abc import Mapping
from typing import Any

import polars as pl
import streamlit as st

from pages.components.posts.post_list import open_correction_dialog, render_pin_button
from pages.components.shell.context import EventContext
from pages.components.widgets import bind_language, escape_markdown
from pipeline.core.formatting import format_date, format_datetime, format_number
from pipeline.core.i18n import get_language, t
from pipeline.engine.step import build_cache_key
from pipeline.features.help.presenter import (
    build_request_table,
    format_request_area,
    list_copy_sources,
    list_need_labels,
    list_urgency_labels,
)
from pipeline.features.help.queries import attach_sources, filter_requests, load_requests, sort_for_triage
from pipeline.features.help.settings import REQUEST_STATUSES, RequestStatus
from pipeline.features.help.statuses import set_status
from pipeline.posts.selection import Selection

_BADGE_COLOURS = {"critical": "red", "urgent": "orange", "ordinary": "gray"}
_PAGE_SIZE = 8
_MAX_QUOTED_LENGTH = 200
_MAX_DOWNLOAD_ROWS = 20_000
_MAX_COPY_SOURCES = 5


def _get_pinned_keys(list_id: str) -> set[str]:
    """Return the keys of the requests whose status was set since the list `list_id` was opened.

    They keep their position, so that a second click cannot hit another request and a mistake can be undone in place.
    """
    if st.session_state.get("help.pinned", (None,))[0] != list_id:
        st.session_state["help.pinned"] = (list_id, set())
    return st.session_state["help.pinned"][1]


def _update_status(context: EventContext, request: Mapping[str, Any], status: RequestStatus) -> None:
    set_status(context.event, request["key"], request["variant_keys"], status)
    st.session_state["help.pinned"][1].add(request["key"])


def _render_actions(context: EventContext, request: Mapping[str, Any]) -> None:
    """Every action has a fixed position and a widget key that names its request and its target status."""
    with st.container(horizontal=True, gap="xsmall"):
        for status in (*REQUEST_STATUSES[1:], REQUEST_STATUSES[0]):
            st.button(
                t(f"voices.help.action.{status}"),
                key=f"request.{request['key']}.{status}",
                on_click=_update_status,
                args=(context, request, status),
                disabled=status == request["status"],
            )
        render_pin_button(context, request["id"], f"request.{request['key']}")
        if st.button(t("posts.correct"), key=f"request.{request['key']}.correct", type="tertiary"):
            open_correction_dialog(context, request["id"], request["area"] or "")


def _render_request(context: EventContext, request: Mapping[str, Any]) -> None:
    format_time = format_datetime if request["has_clock"] else format_date
    badges = [
        f":{_BADGE_COLOURS[request['level']]}-badge[{t('voices.level.' + request['level'])}]",
        *(f":blue-badge[{need}]" for need in list_need_labels(request)),
        f"**{escape_markdown(format_request_area(request))}**",
        f":gray[{' · '.join(list_urgency_labels(request))}]" if list_urgency_labels(request) else "",
        f":violet-badge[{t('voices.help.resolution_hint')}]" if request["resolution_hint"] else "",
        f":green-badge[{t('voices.help.status.' + request['status'])}]" if request["status"] != "open" else "",
    ]
    copy_sources = list_copy_sources(context.results, request, _MAX_COPY_SOURCES) if request["posts"] > 1 else []
    metadata = [
        format_time(request["time"]),
        t("voices.help.carried", n=format_number(request["posts"]), last=format_time(request["last"]))
        if request["posts"] > 1
        else "",
        t(f"voices.help.part.{request['part']}") if request["part"] != "own" else "",
        t("posts.source", file=request["source"], row=request["source_row"]),
        t("voices.help.copy_sources", sources=" / ".join(copy_sources)) if copy_sources else "",
    ]
    with st.container(gap="xsmall"):
        st.markdown(" ".join(badges))
        st.text(request["text"])
        if request["quoted"] and request["part"] != "quoted":
            st.caption(escape_markdown(t("posts.quoting", text=request["quoted"][:_MAX_QUOTED_LENGTH])))
        st.caption(escape_markdown(" · ".join(filter(None, metadata))))
        if context.can_edit:
            _render_actions(context, request)


def _select_page_offset(item_count: int, key: str) -> int:
    """Draw the pagination and return the index of the page's first item. The page is clamped when the list shrinks."""
    page_count = -(-item_count // _PAGE_SIZE)
    if page_count <= 1:
        return 0
    if st.session_state.get(key, 1) > page_count:
        st.session_state[key] = page_count
    return (st.pagination(page_count, key=key) - 1) * _PAGE_SIZE


def _render_group(context: EventContext, requests: pl.DataFrame, list_id: str) -> None:
    """Draw the most urgent request of one village or estate, and the others in an expander."""
    (first_request,) = attach_sources(context.results, requests.head(1))
    with st.container(border=True):
        _render_request(context, first_request)
        if other_count := requests.height - 1:
            key = f"{list_id}.{first_request['group']}"
            with st.expander(
                escape_markdown(
                    t("voices.help.same_locality", locality=first_request["locality"], n=format_number(other_count))
                )
            ):
                body = st.container(gap="medium")
                offset = _select_page_offset(other_count, key)
                with body:
                    for request in attach_sources(context.results, requests.slice(1 + offset, _PAGE_SIZE)):
                        _render_request(context, request)


def render_request_list(context: EventContext, selection: Selection, clicked_value: Mapping[str, str] | None) -> None:
    """Render the paginated help requests of the selected status, with a download button."""
    requests = filter_requests(context.query_cached(load_requests, selection), clicked_value)
    card = st.card(t("voices.help.list"), caption=t("voices.help.list_note"))
    with card:
        # The counts are not in the labels: a label that changes would reset the control's selection.
        labels = {status: t(f"voices.help.status.{status}") for status in REQUEST_STATUSES}
        status = card.header_extras.segmented_control(
            t("voices.help.show"),
            REQUEST_STATUSES,
            default="open",
            required=True,
            format_func=labels.__getitem__,
            key=f"help.shown.{get_language()}",
            label_visibility="collapsed",
        )
        counts = (f"{label} {format_number(requests.filter(status=name).height)}" for name, label in labels.items())
        st.caption(" · ".join(counts))
        list_id = build_cache_key("help.page", context.event.id, selection, status, clicked_value)
        visible_requests = requests.filter(
            (pl.col("status") == status) | pl.col("key").is_in(list(_get_pinned_keys(list_id)))
        )
        if visible_requests.is_empty():
            st.info(t("voices.help.empty_list"))
            return
        # Sorted as if all had `status`, so that a request keeps its position when its status is set.
        uniform_status = pl.lit(status, requests["status"].dtype)
        groups = sort_for_triage(visible_requests.with_columns(status=uniform_status))["group"].unique(
            maintain_order=True
        )
        body = st.container()
        with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
            offset = _select_page_offset(len(groups), list_id)

            def build_workbook() -> bytes:
                from pipeline.rendering.writers.excel import render_tables_xlsx

                rows = sort_for_triage(visible_requests).head(_MAX_DOWNLOAD_ROWS)
                return render_tables_xlsx([build_request_table(context.results, rows)])

            st.download_button(
                t("voices.help.download"), bind_language(build_workbook), "help_requests.xlsx", on_click="ignore"
            )
        with body:
            for group in groups.slice(offset, _PAGE_SIZE):
                _render_group(context, visible_requests.filter(group=group), list_id)
