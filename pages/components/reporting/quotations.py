"""The editor's controls for quotations: replace, add, remove and pin."""

from collections.abc import Callable, Sequence

import streamlit as st

from pages.components.shell.context import EventContext
from pages.components.widgets import create_dialog, escape_markdown
from pipeline.core.i18n import t
from pipeline.rendering.blocks import Quote, Quotes
from pipeline.reporting import pins
from pipeline.reporting.document import Item
from pipeline.reporting.drafts import DraftEditor
from pipeline.reporting.settings import PinnedPosts


def _render_quote(quote: Quote) -> None:
    from pipeline.rendering.layout import format_quote_source

    st.text(f"“{quote.text}”")
    st.caption(escape_markdown(format_quote_source(quote)))


def _render_candidates(
    context: EventContext,
    item: Item,
    quoted_ids: Sequence[str],
    replaced_id: str | None,
    select: Callable[[Quote], None],
) -> None:
    words = st.text_input(t("editor.quotes.search"), key="report.quotes.search")
    pinned_ids = pins.list_pinned_ids(context.results, context.event.load_settings(PinnedPosts))
    groups = {
        "pinned": [] if words else pins.load_quotes_by_id(context.results, pinned_ids),
        "suggested": context.query_cached(pins.suggest_quotes, item.selection, item.rows, replaced_id, words),
    }
    for group, quotes in groups.items():
        quotes = [quote for quote in quotes if quote.id not in quoted_ids]
        if quotes:
            st.markdown(f"**{t(f'editor.quotes.{group}')}**")
        elif group == "suggested":
            st.info(t("posts.none"))
        for quote in quotes:
            with st.container(border=True, gap="xxsmall"):
                _render_quote(quote)
                if st.button(t("editor.quotes.use"), key=f"report.quotes.{group}.{quote.id}"):
                    select(quote)
                    st.rerun()


def render_quotations(context: EventContext, editor: DraftEditor, item: Item, block: Quotes, key: str) -> None:
    """Render the quotations of `item`. Any change fixes the list, so that an append does not replace it."""
    post_ids = [quote.id for quote in block.items]
    is_pinned_section = item.key.startswith("pinned/")

    def save_quotes(quotes: Sequence[Quote]) -> None:
        editor.set_quotations(item.key, context.results, quotes)

    def open_dialog(replaced_id: str | None) -> None:
        def select(new_quote: Quote) -> None:
            quotes = [new_quote if quote.id == replaced_id else quote for quote in block.items]
            save_quotes(quotes if replaced_id else [*quotes, new_quote])

        create_dialog(t("editor.quotes.choose"), _render_candidates, width="medium")(
            context, item, post_ids, replaced_id, select
        )

    if block.title:
        st.caption(escape_markdown(block.title))
    for quote in block.items:
        with st.container(border=True, gap="xxsmall"):
            _render_quote(quote)
            with st.container(horizontal=True):
                if is_pinned_section:
                    arguments = (context.event, context.results, quote.id, False)
                    st.button(
                        t("editor.unpin"),
                        f"{key}.unpin.{quote.id}",
                        on_click=pins.set_post_pinned,
                        args=arguments,
                        type="tertiary",
                    )
                    continue
                if st.button(t("editor.quotes.swap"), f"{key}.swap.{quote.id}", type="tertiary"):
                    open_dialog(quote.id)
                other_quotes = [other for other in block.items if other.id != quote.id]
                st.button(
                    t("editor.remove"),
                    f"{key}.remove.{quote.id}",
                    on_click=save_quotes,
                    args=(other_quotes,),
                    type="tertiary",
                )
    if is_pinned_section:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button(t("editor.quotes.add"), f"{key}.add", type="tertiary", icon=":material/add:"):
            open_dialog(None)
        if item.is_edited:
            st.button(
                t("editor.quotes.restore"),
                f"{key}.restore",
                on_click=editor.restore_item,
                args=(item.key,),
                type="tertiary",
                icon=":material/undo:",
            )
        else:
            st.button(
                t("editor.quotes.fix"),
                f"{key}.fix",
                t("editor.quotes.fix_help"),
                save_quotes,
                (block.items,),
                type="tertiary",
                icon=":material/push_pin:",
            )
