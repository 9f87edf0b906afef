"""Labelled examples from an upload or from the event's stored labels."""

import io

import polars as pl
import streamlit as st

from pages.components.shell.context import EventContext
from pages.components.widgets import escape_markdown, write_temporary_upload
from pipeline.core.formatting import format_number
from pipeline.core.i18n import t
from pipeline.features.sentiment.settings import ClassificationTask
from pipeline.storage.import_schema import IMPORT_STEP


def upload_examples(task: ClassificationTask, key: str) -> pl.DataFrame | None:
    """Render an uploader and return the file's cleaned, masked `text` and `label`, or None.

    An invalid file raises `UserError`.
    """
    upload = st.file_uploader(t("review.file.upload"), key=key)
    st.caption(escape_markdown(t(f"review.file.layout.{task}")))
    if upload is None:
        return None
    cached_key, examples = st.session_state.get(f"{key}.read", (None, None))
    if cached_key != (upload.file_id, task):
        from pipeline.features.sentiment.labelled_examples import read_examples

        with write_temporary_upload(upload) as path:
            examples = read_examples(path, task, upload.name)
        st.session_state[f"{key}.read"] = (upload.file_id, task), examples
    st.success(t("review.file.read", n=format_number(len(examples))))
    return examples


def load_event_examples(context: EventContext, task: ClassificationTask) -> pl.DataFrame:
    """Return a snapshot of the event's labels, so that later corrections do not invalidate a long comparison."""
    from pipeline.features.sentiment.labelled_examples import load_event_examples

    labels = pl.concat([context.event.read_labels("audit"), context.event.read_labels("correction")])
    return load_event_examples(context.results[IMPORT_STEP], labels, task)


def attach_examples(context: EventContext, examples: pl.DataFrame) -> str:
    """Store `examples` as an event attachment and return its name. The raw upload is not stored."""
    buffer = io.BytesIO()
    examples.write_parquet(buffer)
    buffer.seek(0)
    return context.event.add_attachment("examples.parquet", buffer)
