"""Counts of concerns and viewpoints, trends and statement coverage for a selection."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl

from ...core.digests import hash_text
from ...core.errors import InsufficientDataError
from ...core.i18n import get_language, t
from ...core.label_values import POST_KINDS
from ...core.schema import TIMEZONE_NAME
from ...posts.event_type import get_event_type
from ...posts.schema import EventType
from ...posts.selection import ALL_POSTS, Selection, get_time_range, select_posts
from ...storage.import_schema import IMPORT_STEP
from ...storage.query_cache import cache_query
from ...storage.results import Results
from ...text.sentence_vectors import load_aspects
from .algorithms.sentences import DEMAND_WORDS, NEED_WORDS, QUESTION_WORDS
from .algorithms.statement import match_statement
from .schema import CONCERNS_STEP, NEGATIVE_EMOTIONS, Answer, Concern, StatementMatch
from .settings import ConcernEdit, ConcernEdits, ConcernOverride, Statement

#: A concern has a main place if this many of its original posts, and this share of them, name the place.
_MIN_PLACE_POST_COUNT, _MIN_PLACE_SHARE = 3, 0.2
_COPIED_FIELDS = (
    "key", "headline", "row", "quotable", "own_count", "copy_count", "media_count", "recent_count", "earlier_count",
    "first_time", "is_recent", "place",
)  # fmt: skip
_WINDOWS = tuple(timedelta(hours=hours) for hours in (1, 3, 6, 12, 24, 72, 168))
#: The time of a concern's first post, ignoring the earliest 2%, so that stray posts before the event do not date it.
CONCERN_ONSET = pl.col("time").sort().get(pl.len() // 50)


def is_request(title: str) -> bool:
    """Return whether `title` asks a question, or states a demand or a need."""
    return any(word in title for word in (*QUESTION_WORDS, *DEMAND_WORDS, *NEED_WORDS, "谁", "什么", "多少"))


def include_noise_posts(selection: Selection) -> Selection:
    """Extend the default post types of `selection` to noise: a bare repost may forward a concern."""
    return selection.apply_filters(kinds=selection.kinds or POST_KINDS)


@cache_query
def _load_distinct_members(results: Results) -> pl.DataFrame:
    members = results[CONCERNS_STEP].read_table("members")
    # A repost can raise a concern both in its own words and in those that it forwards.
    members = members.sort(
        pl.col("speaker") == "own", "quotation_score", descending=True, nulls_last=True, maintain_order=True
    )
    return members.unique(["row", "concern"], keep="first", maintain_order=True)


@cache_query
def scan_concern_members(results: Results, selection: Selection) -> pl.LazyFrame:
    """Return the concern members within `selection`, with their `time` and `place`; one per post and concern."""
    members = _load_distinct_members(results)
    posts = select_posts(results, include_noise_posts(selection)).filter(pl.col("row").is_in(members["row"].implode()))
    return members.lazy().join(posts.select("row", "time", "place"), on="row", maintain_order="left").collect().lazy()


def get_concern_rows(
    results: Results, selection: Selection, concern: int, speaker: str, emotion: str | None = None
) -> tuple[int, ...]:
    """Return the sorted post rows of `concern` and `speaker` within `selection`.

    `emotion` restricts them to one of `NEGATIVE_EMOTIONS`, or with any other value to the remaining posts.
    """
    members = scan_concern_members(results, selection).filter(concern=concern, speaker=speaker)
    if emotion in NEGATIVE_EMOTIONS:
        members = members.filter(emotion=emotion)
    elif emotion:
        members = members.filter(~pl.col("emotion").is_in(NEGATIVE_EMOTIONS).fill_null(False))
    return tuple(members.select("row").collect()["row"].sort())


def list_usable_windows(results: Results) -> tuple[timedelta, ...]:
    """Return the standard window lengths; whole days only if the posts have no time of day."""
    return tuple(window for window in _WINDOWS if window.days or results[IMPORT_STEP].metadata["has_clock"])


def choose_trend_window(results: Results, selection: Selection) -> tuple[datetime, timedelta]:
    """Return the end time of `selection` and a standard window of about one sixth of its duration."""
    start_time, end_time = get_time_range(results, selection)
    usable_windows = list_usable_windows(results)
    return end_time, max(
        (window for window in usable_windows if window <= (end_time - start_time) / 6), default=usable_windows[0]
    )


def _load_concern_keys(results: Results) -> dict[int, list[str]]:
    """Return each concern's key followed by its aliases, by concern id."""
    concerns = results[CONCERNS_STEP].read_table("concerns")
    # A result stored by an earlier version is read until the event is analysed again.
    return {row["concern"]: [row["key"], *row.get("aliases", ())] for row in concerns.iter_rows(named=True)}


def _resolve_overrides(results: Results, statement: Statement) -> dict[int, ConcernOverride]:
    if not statement.rulings:
        return {}
    result = results[CONCERNS_STEP]
    sentences = result.read_table("members", ["sentence", "concern", "fit"]).drop_nulls().sort("fit", "concern")
    keys = [(key, concern) for concern, keys in _load_concern_keys(results).items() for key in keys]
    concern_by_digest = {hash_text(text): concern for text, concern in [*sentences.drop("fit").rows(), *keys]}
    return {
        concern_by_digest[override.sentence_digest]: override
        for override in statement.rulings
        if override.sentence_digest in concern_by_digest
    }


@cache_query
def _summarize_members(results: Results, selection: Selection) -> pl.DataFrame:
    """Return one row per concern with original posts in `selection`: its counts, headline and main place."""
    end, window = choose_trend_window(results, selection)
    is_own, age = pl.col("speaker") == "own", end - pl.col("time")

    def count_posts(*conditions: pl.Expr) -> pl.Expr:
        return pl.col("weight").filter(*conditions).sum().round().cast(pl.Int64)

    headline_index = pl.when(is_own).then(pl.col("quotation_score") + 0.001 * pl.col("fit")).arg_max()
    places = pl.col("place").filter(is_own).drop_nulls()
    main_place = places.mode().min()
    place_count = (places == main_place).sum()
    has_main_place = (place_count >= _MIN_PLACE_POST_COUNT) & (place_count >= _MIN_PLACE_SHARE * is_own.sum())
    first_time, event_start = pl.col("first_time"), get_time_range(results, ALL_POSTS)[0]
    first_times = (
        scan_concern_members(results, ALL_POSTS).filter(is_own).group_by("concern").agg(first_time=CONCERN_ONSET)
    )
    return (
        scan_concern_members(results, selection)
        .sort("row")
        .group_by("concern")
        .agg(
            *(count_posts(is_own, pl.col("emotion") == name).alias(name) for name in NEGATIVE_EMOTIONS),
            headline=pl.col("sentence").get(headline_index),
            row=pl.col("row").get(headline_index),
            quotable=pl.col("quotation_score").get(headline_index) > 0,
            own_count=count_posts(is_own),
            copy_count=count_posts(pl.col("speaker") == "copy"),
            media_count=count_posts(pl.col("speaker") == "media"),
            recent_count=count_posts(is_own, age < window),
            earlier_count=count_posts(is_own, age >= window, age < 2 * window),
            place=pl.when(has_main_place).then(main_place),
        )
        .filter(pl.col("own_count") > 0)
        .join(first_times, on="concern")
        .with_columns(is_recent=(end - first_time < window) & (first_time - event_start >= window))
        .join(results[CONCERNS_STEP].scan_table("concerns"), on="concern")
        .sort("own_count", "concern", descending=[True, False])
        .collect()
    )


def _load_institution_answers(results: Results, first_times: dict[int, datetime]) -> dict[int, Answer]:
    """Return, by concern id, the earliest answer posted since the concern's entry in `first_times`."""
    answers = results[CONCERNS_STEP].read_table("answers").sort("time", "row", "sentence", descending=True)
    return {
        concern: Answer(sentence, time, author, row)
        for concern, sentence, time, author, row in answers.select(
            "concern", "sentence", "time", "author", "row"
        ).rows()
        if concern in first_times and time >= first_times[concern]
    }


def _choose_earliest_answer(
    post_answer: Answer | None, match: StatementMatch | None, statement: Statement
) -> Answer | None:
    if not (match and match.answered):
        return post_answer
    published = statement.published and statement.published.replace(tzinfo=ZoneInfo(TIMEZONE_NAME))
    if post_answer and post_answer.time and (published is None or post_answer.time < published):
        return post_answer
    return Answer(match.sentence, published)


def _format_department(aspect: dict[str, str], event_type: EventType) -> str:
    """Return who would answer for `aspect` (a row of `load_aspects`, or empty): in a brand event, a company team."""
    if event_type == "brand" and (aspect.get("team") or not aspect):
        return t(f"concerns.team.{aspect.get('team', 'relations')}")
    return t(f"concerns.department.{aspect.get('department') or 'responsible'}")


def load_concern_edits(results: Results) -> dict[int, tuple[str, ConcernEdit]]:
    """Return each concern's extracted title and current edit by concern id, including hidden concerns."""
    edits = {edit.key_digest: edit for edit in results.load_current_settings(ConcernEdits).edits}
    concerns = results[CONCERNS_STEP].read_table("concerns", ["concern", "title"])
    digests = {concern: list(map(hash_text, keys)) for concern, keys in _load_concern_keys(results).items()}
    return {
        concern: (
            title,
            next((edits[digest] for digest in digests[concern] if digest in edits), ConcernEdit(digests[concern][0])),
        )
        for concern, title in concerns.iter_rows()
    }


def _load_points(results: Results, selection: Selection, is_viewpoint: bool) -> list[Concern]:
    result, statement = results[CONCERNS_STEP], results.load_current_settings(Statement)
    edits = {concern: edit for concern, (_, edit) in load_concern_edits(results).items() if not edit.hidden}
    table = _summarize_members(results, selection).filter(pl.col("concern").is_in(list(edits)))
    table = table.filter(table.get_column("is_viewpoint", default=pl.Series([False])) == is_viewpoint)
    matches: Sequence[StatementMatch | None] = (
        match_statement(table["typical"].to_list(), statement.text, result.metadata["common"])
        if statement.text and table.height and not is_viewpoint
        else [None] * table.height
    )
    overrides = _resolve_overrides(results, statement)
    post_answers = _load_institution_answers(results, dict(table.select("concern", "first_time").rows()))
    concerns = []
    for row, match in zip(table.iter_rows(named=True), matches, strict=True):
        aspect = {} if row["aspect"] is None else load_aspects().row(row["aspect"], named=True)
        concerns.append(
            Concern(
                id=row["concern"],
                subject=edits[row["concern"]].title or row["title"],
                aspect=aspect.get("en"),
                category=aspect.get(get_language()),
                department=_format_department(aspect, get_event_type(results)),
                emotion_counts={name: row[name] for name in NEGATIVE_EMOTIONS},
                match=match,
                is_covered=row.get("is_covered", False),
                is_viewpoint=is_viewpoint,
                stance=aspect.get("stance"),
                lifetime=aspect.get("lifetime"),
                override=overrides.get(row["concern"]),
                detected_answer=_choose_earliest_answer(post_answers.get(row["concern"]), match, statement),
                **{name: row[name] for name in _COPIED_FIELDS},
            )
        )
    return concerns


def load_concerns(results: Results, selection: Selection = ALL_POSTS) -> list[Concern]:
    """Return the visible concerns with original posts in `selection`, by descending post count."""
    if concerns := _load_points(results, selection, is_viewpoint=False):
        return concerns
    raise InsufficientDataError("voices.concerns.none_selected")


def load_viewpoints(results: Results, selection: Selection = ALL_POSTS) -> list[Concern]:
    """Return the visible viewpoints with original posts in `selection`, by descending post count."""
    if viewpoints := _load_points(results, selection, is_viewpoint=True):
        return viewpoints
    raise InsufficientDataError("concerns.viewpoints.none")


def build_concerns_export(results: Results) -> pl.DataFrame:
    """Return the rows of concerns.csv; none if the step has no result or every concern is hidden."""
    concerns = _load_points(results, ALL_POSTS, is_viewpoint=False) if CONCERNS_STEP in results else []
    rows = [(concern.subject, concern.headline, concern.own_count) for concern in concerns]
    return pl.DataFrame(rows, {"name": pl.String, "question": pl.String, "posts": pl.Int64}, orient="row")


def count_posts_by_bin(
    results: Results, selection: Selection, start_time: datetime, bin_width: timedelta
) -> dict[tuple[int, int], int]:
    """Return the original post count by concern id and bin index, for bins of `bin_width` from `start_time`."""
    bin_index = (pl.col("time") - start_time).dt.total_seconds() // int(bin_width.total_seconds())
    members = scan_concern_members(results, selection).filter(speaker="own")
    weights = members.group_by("concern", bin_index).agg(pl.sum("weight")).collect()
    return {(concern, index): round(weight) for concern, index, weight in weights.iter_rows()}
