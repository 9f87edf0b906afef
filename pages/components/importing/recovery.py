"""The offer to recover uploads that the workspace database does not list."""

import streamlit as st

from pages.components.shell.context import PageContext
from pipeline.core.i18n import t
from pipeline.storage.recovery import delete_recoverable_event, list_recoverable_events, recover_event


def render_recoverable_events(context: PageContext) -> None:
    """Render recover and delete buttons for each event missing from the database. Analysts only."""
    if not (context.can_edit and (recoverable_events := list_recoverable_events(context.workspace))):
        return
    with st.card(t("storage.recovery.title"), caption=t("storage.recovery.note")):
        for recoverable in recoverable_events:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.text(recoverable.name, width="stretch")
                contents = "with_record" if recoverable.record else "files_only"
                st.caption(t(f"storage.recovery.{contents}", n=len(recoverable.uploads)), width="content")
                if st.button(t("storage.recovery.recover"), key=f"recovery.recover.{recoverable.id}", type="primary"):
                    context.select_event(recover_event(context.workspace, recoverable))
                    st.rerun()
                with st.popover(t("storage.recovery.delete")):
                    if st.button(t("storage.recovery.delete_confirm"), key=f"recovery.delete.{recoverable.id}"):
                        delete_recoverable_event(context.workspace, recoverable)
                        st.rerun()
