"""A report's note on its data, and its annex on methods, written from the settings that were used."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import filterfalse

from ..core.formatting import format_date, format_datetime, format_list, format_number, join_sentences
from ..core.i18n import get_language, load_catalogue, t
from ..features.concerns.schema import CONCERNS_STEP
from ..features.forecast.schema import FORECAST_STEP
from ..features.geo.settings import HotspotSettings
from ..features.relevance.presenter import format_exclusion_note
from ..features.review.presenters.audit import build_audit_section
from ..features.sentiment.presenters.models import format_model_label
from ..features.spread.schema import SPREAD_STEP
from ..features.topics.settings import TopicSettings
from ..posts.event_course import HOUR
from ..posts.importing.presenter import build_data_note_section, format_coverage_warnings
from ..posts.periods import get_event_period
from ..posts.schema import CLASSIFY_STEP, HOTSPOTS_STEP, POSTS_STEP, STAGES_STEP, TOPICS_STEP
from ..posts.selection import ALL_POSTS, summarize_selection_sentiment
from ..posts.settings import StageSettings
from ..posts.window.queries import get_window_result
from ..rendering.blocks import Block, Heading, Section, Text, build_section_or_warning
from ..storage.import_schema import IMPORT_STEP
from ..storage.query_cache import cache_query
from ..storage.results import Results
from .document import DocumentSection, Item

MAX_LISTED_FILES = 2
#: A brief note mentions gaps only if they make up this share of the event's duration.
MIN_NOTED_GAP_SHARE = 0.05
#: The suffix of the `report.methods` message that describes each optional section.
_METHOD_KEY_BY_SECTION = {"stages": "stages", "regions": "centres", "outlook": "forecast", "spread": "spread"}


@cache_query
def list_source_names(results: Results) -> list[str]:
    """Return the distinct values of the posts' `source` column, in import order."""
    sources = results[IMPORT_STEP].scan_table("posts", ["source"]).unique(maintain_order=True)
    return sources.collect()["source"].to_list()


def _list_brief_details(results: Results) -> list[str]:
    excluded_count = results[IMPORT_STEP].metadata["posts"] - summarize_selection_sentiment(results)["posts"]
    gaps = get_window_result(results).read_table("gaps", ["start", "end"]).rows()
    gap_hours = sum((end - start) / HOUR for start, end in gaps)
    min_gap_hours = max(1, MIN_NOTED_GAP_SHARE * get_event_period(results).length / HOUR)
    return [
        t("briefing.note.excluded", n=format_number(excluded_count)) if excluded_count else "",
        t("briefing.note.gaps", hours=format_number(gap_hours)) if gap_hours >= min_gap_hours else "",
    ]


def format_data_note(results: Results, is_brief: bool = False) -> str:
    """Return the note on source files, post count, cut-off time and coverage warnings.

    With `is_brief`, the excluded posts and the gaps are given only as totals.
    """
    imported = results[IMPORT_STEP]
    post_count = format_number(imported.metadata["posts"])
    cutoff = (format_datetime if imported.metadata["has_clock"] else format_date)(
        datetime.fromisoformat(get_window_result(results).metadata["last"]), True
    )
    file_names = list_source_names(results)
    file_summary = (
        format_list(file_names)
        if len(file_names) <= MAX_LISTED_FILES
        else t("report.note.files", first=file_names[0], n=len(file_names))
    )
    details = (
        _list_brief_details(results)
        if is_brief
        else [*format_coverage_warnings(results, includes_outside=False), format_exclusion_note(results)]
    )
    return join_sentences(
        t("report.note.source", files=file_summary, n=post_count, until=cutoff),
        t("report.note.synthetic") if results.is_synthetic else "",
        *details,
        t("report.note.caveat"),
    )


def _describe_methods(results: Results) -> list[str]:
    model = format_model_label(results[CLASSIFY_STEP].metadata["model"])
    corrected_count = results[POSTS_STEP].scan_table("posts", ["corrected"]).sum().collect().item()
    paragraphs = [
        join_sentences(
            t("report.methods.sentiment", model=model),
            t("report.methods.corrected", n=format_number(corrected_count)) if corrected_count else "",
        )
    ]
    if STAGES_STEP in results:
        paragraphs.append(
            t("report.methods.stages", note=t(f"topics.method.{results.load_settings(StageSettings).method}.note"))
        )
    if HOTSPOTS_STEP in results:
        correction_note = t(
            f"report.methods.{'controlled' if results.load_settings(HotspotSettings).corrected else 'uncontrolled'}"
        )
        paragraphs.append(t("report.methods.centres", control=correction_note))
    if topics := results.get(TOPICS_STEP):
        count_note = t(f"report.methods.{'count_set' if results.load_settings(TopicSettings).count else 'count_found'}")
        topic_count, post_count = topics.read_table("fitted").height, format_number(topics.metadata["fitted_on"])
        paragraphs.append(t("report.methods.topics", count=topic_count, n=post_count, chosen=count_note))
    return paragraphs + [
        t(f"report.methods.{step}") for step in (CONCERNS_STEP, FORECAST_STEP, SPREAD_STEP) if step in results
    ]


def remove_unused_methods(document: Sequence[DocumentSection]) -> list[DocumentSection]:
    """Return `document` without the annex paragraphs on the methods of sections that it does not print."""
    printed_names = {section.name for section in document if section.items}
    # Every method's paragraph begins with a fixed label.
    prefixes = tuple(
        load_catalogue("report")[f"report.methods.{key}"][get_language()].partition("{")[0]
        for name, key in _METHOD_KEY_BY_SECTION.items()
        if name not in printed_names
    )

    def is_unused(item: Item) -> bool:
        return isinstance(item.block, Text) and item.block.text.startswith(prefixes)

    return [
        replace(section, items=list(filterfalse(is_unused, section.items))) if section.is_annex else section
        for section in document
    ]


def build_methods_section(results: Results) -> Section:
    """Build the annex on data, methods, accuracy and limitations."""
    blocks: list[Block] = [Heading(t("report.methods.data")), *build_data_note_section(results, ALL_POSTS).blocks]
    blocks += [Text(note, "note", "exclusions")] if (note := format_exclusion_note(results)) else []
    blocks += [Heading(t("report.methods.methods")), *map(Text, _describe_methods(results))]
    blocks += [
        Heading(t("report.methods.accuracy")),
        *build_section_or_warning("", lambda: build_audit_section(results)).blocks,
    ]
    blocks += [Heading(t("report.methods.limits")), Text(t("report.methods.sample")), Text(t("report.methods.privacy"))]
    return Section(t("report.part.methods"), blocks)
