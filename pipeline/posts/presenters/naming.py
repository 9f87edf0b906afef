"""Localised display names of stages and topics. An analyst's custom name takes precedence."""

from collections import Counter

import polars as pl

from ...core.formatting import format_list
from ...core.i18n import t
from ...core.label_values import POST_KINDS
from ...storage.results import Results
from ..event_type import get_event_type
from ..schema import STAGES_STEP, TOPICS_STEP
from ..settings import StageSettings, TopicNames
from ..topic_edits import FittedTopics


def get_list_separator() -> str:
    """Return the current language's list separator."""
    return format_list(["", ""])


def translate_headers(table: pl.DataFrame) -> pl.DataFrame:
    """Return `table` with its columns renamed to localised headers."""
    return table.rename(lambda name: t(f"topics.column.{name}"))


def _deduplicate_names(names: dict[int, str]) -> dict[int, str]:
    """Number the second and later uses of a name, so that charts keep them apart."""
    occurrence_counts: Counter[str] = Counter()
    unique_names = {}
    for key, name in names.items():
        occurrence_counts[name] += 1
        unique_names[key] = (
            name if occurrence_counts[name] == 1 else t("topics.again", name=name, n=occurrence_counts[name])
        )
    return unique_names


def get_kind_names(results: Results) -> dict[str, str]:
    """Return the display name of each of `POST_KINDS`. A brand event has its own name for the kind `help`."""
    names = {kind: t(f"posts.kind.{kind}") for kind in POST_KINDS}
    return names | {"help": t("posts.kind.brand_help")} if get_event_type(results) == "brand" else names


def get_stage_names(results: Results) -> dict[int, str]:
    """Return the display name of each stage, in time order; empty if there are no stages."""
    if not (result := results.get(STAGES_STEP)):
        return {}
    rows = result.read_table("stages", ["stage", "phase", "name"]).rows()
    method = results.load_settings(StageSettings).method
    if len(rows) == 1 and rows[0][1] == "stable" and method not in ("weeks", "manual"):
        return {rows[0][0]: t("topics.stages.only")}
    message_group = "week" if method == "weeks" else "phase"
    names: dict[int, str] = {}
    wave = 1
    for stage, phase, custom_name in rows:
        wave += phase == "resurgence" and bool(names)
        if wave > 1:
            name = t(f"window.{'second' if wave == 2 else 'later'}_wave", wave=wave, trend=t(f"window.trend.{phase}"))
        else:
            name = t(f"topics.{message_group}.{phase}")
        names[stage] = custom_name or name
    return _deduplicate_names(names)


def load_fitted_topics(results: Results) -> tuple[FittedTopics, pl.DataFrame]:
    """Return the fitted topics that edits refer to, and the table that maps each to its displayed topic."""
    fitted = results[TOPICS_STEP].read_table("fitted")
    return FittedTopics(fitted["words"].to_list()), fitted


def get_topic_names(results: Results) -> dict[int, str]:
    """Return the display name of each topic, by descending size; empty if there are no topics."""
    if not (result := results.get(TOPICS_STEP)):
        return {}
    fitted_topics, fitted = load_fitted_topics(results)
    names_by_fitted_topic = fitted_topics.resolve_names(results.load_current_settings(TopicNames))
    custom_names = {
        topic: names_by_fitted_topic[fitted_topic]
        for fitted_topic, topic in fitted.select("fitted", "topic").rows()[::-1]
        if fitted_topic in names_by_fitted_topic
    }

    rows = result.read_table("topics", ["topic", "name"]).iter_rows()
    return _deduplicate_names({topic: custom_names.get(topic) or name for topic, name in rows})
