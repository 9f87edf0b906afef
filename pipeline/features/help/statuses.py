"""Reading and setting the status of help requests. Only an analyst's action changes a status."""

from collections.abc import Sequence

import polars as pl

from ...storage.event import Event
from ...storage.results import Results
from .settings import REQUEST_STATUSES, RequestStatus, RequestStatuses

ACTIVE_STATUSES = ("open", "handed_over")
_STATUS_TYPE = pl.Enum(REQUEST_STATUSES)


def get_statuses(results: Results, requests: pl.DataFrame) -> pl.Series:
    """Return each request's status.

    An append can merge requests, so the status is looked up under all `variant_keys`. Where they disagree, the
    earliest in `REQUEST_STATUSES` applies.
    """
    status_by_key = results.load_current_settings(RequestStatuses).by_key
    index_by_key = {key: REQUEST_STATUSES.index(status) for key, status in status_by_key.items()}
    index = pl.element().replace_strict(index_by_key, default=None, return_dtype=pl.UInt8)
    indices = requests["variant_keys"].list.eval(index).list.min().fill_null(0)
    return pl.Series("status", REQUEST_STATUSES, _STATUS_TYPE).gather(indices.cast(pl.UInt32))


def set_status(event: Event, key: str, variant_keys: Sequence[str], status: RequestStatus) -> None:
    """Set one request's status in a transaction. Idempotent; "open" removes the stored entries."""

    def replace_entries(stored_statuses: RequestStatuses) -> RequestStatuses:
        other_entries = {
            stored_key: value
            for stored_key, value in stored_statuses.by_key.items()
            if stored_key != key and stored_key not in variant_keys
        }
        return RequestStatuses(other_entries if status == "open" else {**other_entries, key: status})

    event.update_settings(RequestStatuses, replace_entries)
