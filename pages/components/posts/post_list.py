"""The paginated post list and the dialog that corrects a post's labels."""

from collections.abc import Mapping
from typing import Any

import polars as pl
import streamlit as st

from pages.components.shell import fold
from pages.components.shell.context import EventContext
from pages.components.widgets import create_dialog, create_fragment, escape_markdown
from pipeline.core import admin_units
from pipeline.core.formatting import format_date, format_datetime, format_number
from pipeline.core.i18n import t
from pipeline.core.label_values import EMOTIONS, POLARITIES
from pipeline.posts.presenters import listing
from pipeline.posts.presenters.naming import get_kind_names
from pipeline.posts.schema import POSTS_STEP
from pipeline.posts.selection import Selection, load_posts_by_row
from pipeline.rendering.blocks import Quote
from pipeline.reporting import pins
from pipeline.reporting.settings import PinnedPosts

_BADGE_COLOURS = {"negative": "red", "neutral": "gray", "positive": "blue"}
#: In pixels, for a post of one line with the gap below it.
_MIN_QUOTE_HEIGHT = 62


def _list_place_options() -> dict[str, str]:
    """Return the label of every prefecture and county by adcode, each county after its prefecture."""
    prefectures = admin_units.get_unit_labels()
    counties = {adcode: admin_units.format_full_name(adcode) for adcode in admin_units.load_units("county")}
    return {"": t("posts.no_place"), **dict(sorted((counties | prefectures).items()))}


def open_correction_dialog(context: EventContext, post_id: str, displayed_place: str | None = None) -> None:
    """Open the correction dialog.

    `displayed_place` is the adcode to preselect ("" for none) instead of the post's own.
    """
    create_dialog(t("posts.correct_title"), _render_correction_form, width="medium")(context, post_id, displayed_place)


def _render_correction_form(context: EventContext, post_id: str, displayed_place: str | None) -> None:
    matching_rows = (
        context.results[POSTS_STEP].scan_table("posts", ["row", "id"]).filter(pl.col("id") == post_id).collect()
    )
    post = load_posts_by_row(context.results, matching_rows["row"].to_list()).row(0, named=True)
    st.text(post["text"])
    names_by_field = {
        "kind": get_kind_names(context.results),
        "polarity": {polarity: t(f"posts.polarity.{polarity}") for polarity in POLARITIES},
        "emotion": {emotion: t(f"posts.emotion.{emotion}") for emotion in EMOTIONS},
    }
    selected_labels = {
        field: st.segmented_control(
            t(f"posts.field.{field}"),
            list(names),
            default=post[field],
            format_func=names.__getitem__,
        )
        for field, names in names_by_field.items()
    }
    places = _list_place_options()
    post["place"] = (post["county"] or post["place"]) if displayed_place is None else displayed_place
    index = list(places).index(post["place"]) if post["place"] in places else 0
    selected_labels["place"] = st.selectbox(t("posts.field.place"), list(places), index, places.__getitem__)
    with st.container(horizontal=True):
        if st.button(t("posts.save"), type="primary"):
            changed_labels = {
                field: new_value
                for field, new_value in selected_labels.items()
                if new_value is not None and new_value != (post[field] or "")
            }
            context.event.set_labels((post_id, field, value) for field, value in changed_labels.items())
            context.request_analysis()
        if post["corrected"] and st.button(t("posts.undo")):
            context.event.set_labels((post_id, field, None) for field in selected_labels)
            context.request_analysis()


def _set_post_pinned(context: EventContext, post_id: str, is_pinned: bool) -> None:
    pins.set_post_pinned(context.event, context.results, post_id, is_pinned)
    # A fragment reruns with the same context.
    context.results.sections.update(context.event.read_stored_sections())


def render_pin_button(context: EventContext, post_id: str, key: str) -> None:
    """Render the button that pins the post `post_id` for reports, or unpins it."""
    pinned_posts = context.results.load_current_settings(PinnedPosts)
    is_pinned = bool(pinned_posts.keys) and post_id in context.query_cached(pins.list_pinned_ids, pinned_posts)
    st.button(
        t("editor.unpin" if is_pinned else "editor.pin"),
        key=f"{key}.pin",
        on_click=_set_post_pinned,
        args=(context, post_id, not is_pinned),
        type="tertiary",
        icon=":material/push_pin:" if is_pinned else None,
    )


def render_quote_card(
    quote: Quote, context: EventContext | None, key: str, quoted_text: str | None = None, is_in_dialog: bool = False
) -> None:
    """Render one post as plain text, with pin and correction buttons for analysts. Dialogs cannot be nested."""
    with st.container(gap="xxsmall"):
        st.text(quote.text or t("posts.no_words"))
        if quoted_text:
            st.caption(
                escape_markdown(t("posts.quoting", text=quoted_text[:200] + ("…" if len(quoted_text) > 200 else "")))
            )
        metadata = [
            quote.author,
            format_datetime(quote.time) if quote.has_clock else format_date(quote.time),
            quote.note,
            t("posts.source", file=quote.source, row=quote.source_row),
        ]
        badge = (
            f":{_BADGE_COLOURS[quote.polarity]}-badge[{t(f'posts.polarity.{quote.polarity}')}] "
            if quote.polarity
            else ""
        )
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.caption(badge + escape_markdown(" · ".join(filter(None, metadata))))
            if context and context.can_edit:
                render_pin_button(context, quote.id, key)
                if not is_in_dialog and st.button(t("posts.correct"), key=key, type="tertiary"):
                    open_correction_dialog(context, quote.id)


def _render_post_page(
    context: EventContext,
    selection: Selection,
    key: str,
    page_size: int,
    rows: tuple[int, ...] | None,
    is_in_dialog: bool,
) -> None:
    post_count = context.query_cached(listing.count_posts, selection, rows)
    card = st.card(
        t("posts.list_title", n=format_number(post_count)),
        caption=escape_markdown(context.query_cached(listing.format_selection, selection)),
    )
    with card:
        if not post_count:
            st.info(t("posts.none"))
            return
        sort_orders = context.query_cached(listing.list_sort_orders)
        order = card.header_extras.segmented_control(
            t("posts.order"),
            sort_orders,
            default=sort_orders[0],
            required=True,
            format_func={order: t(f"posts.order.{order}") for order in sort_orders}.__getitem__,
            key=f"{key}.order",
            label_visibility="collapsed",
        )
        body = st.container()
        page_count = -(-min(post_count, listing.MAX_LISTED_POST_COUNT) // page_size)
        page = (
            st.pagination(page_count, key=f"{key}.page.{hash((selection, order, rows, page_count))}")
            if page_count > 1
            else 1
        )
        with body:
            for quote, quoted_text in context.query_cached(
                listing.load_post_page, selection, rows, order, page - 1, page_size
            ):
                if fold.is_below_fold():
                    break
                render_quote_card(quote, context, f"{key}.{quote.id}", quoted_text, is_in_dialog)
                fold.add_height(_MIN_QUOTE_HEIGHT)


def render_post_list(
    context: EventContext,
    selection: Selection,
    clicked_value: Mapping[str, Any] | None = None,
    *,
    key: str = "posts",
    page_size: int = 5,
    rows: tuple[int, ...] | None = None,
    is_in_dialog: bool = False,
) -> None:
    """Render the selected posts with pagination.

    `clicked_value` adds filter conditions; `rows` restricts the list to those rows.
    """
    fold.stop_below_fold()
    fold.add_height(80)
    with context.drilldown_containers.pop() if clicked_value and context.drilldown_containers else st.container():
        create_fragment(_render_post_page)(
            context, selection.narrow_filters(**clicked_value or {}), key, page_size, rows, is_in_dialog
        )
    # Outside the fragment, so that the placeholder requests the whole page.
    fold.stop_below_fold()
