"""Identifier and result metadata of the import step, which stored labels and every later step depend on."""

from typing import Any, TypedDict

from .results import StepId


class TableMetadata(TypedDict):
    """The stored form of `TableSummary`. `left_out` is the encoded `Message` that says why a table was skipped."""

    name: str
    layout: str | None
    mapping: dict[str, str]
    rows: int
    left_out: dict[str, Any] | None


class ImportMetadata(TypedDict):
    """Counts and time range of an import. `first`, `last` and `covered_until` are ISO 8601 timestamps."""

    rows_read: int
    posts: int
    #: Row count by skip reason.
    skipped: dict[str, int]
    tables: list[TableMetadata]
    #: Absent from results of format 1.
    source_digests: list[str]
    #: Repair count by repair type.
    repairs: dict[str, int]
    first: str
    last: str
    #: Whether most posts have a time of day.
    has_clock: bool
    without_clock: int
    covered_until: str
    last_hour_cut: bool
    truncated_share: float


IMPORT_STEP = StepId[ImportMetadata]("import")
