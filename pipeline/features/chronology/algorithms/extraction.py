"""The whole chronology of an event, as the tables and metadata of its step."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from ....core.errors import InsufficientDataError
from ....core.schema import COMPACT_STRINGS
from ....posts.sampling import sample_rows
from ....posts.selection import ENGAGEMENT
from ....storage.results import StepOutput
from ....text.corpus import Corpus
from ....text.segmenting import HASHTAG
from ...voices.schema import Party
from ..schema import MIN_DEVELOPMENT_COUNT, ChronologyMetadata, Development, WaveMetadata
from .attention import measure_attention
from .corrections import find_corrections
from .developments import MEMBER_SCHEMA, find_developments
from .distinctive_terms import count_word_posts, list_distinctive_terms
from .documents import select_documents
from .event_name import (
    find_earthquake_name,
    find_hazard_name,
    find_latin_name,
    group_party_names,
    list_main_terms,
    propose_subject_name,
)
from .patterns import MatchFinder
from .remarks import REMARK_SCHEMA, select_remarks
from .retellings import Retelling, build_retelling, select_retellings
from .subject import Subject, build_subject, list_main_places
from .tolls import find_tolls
from .waves import Wave, find_waves

_SAMPLE_SIZE = 7_000
_TERM_COUNT, _WORD_COUNT = 150, 4_000
_PLACE_COUNT = 4
_MAX_INCIDENT_LENGTH = 22
#: A file with no news, no hazard and a lower share of negative posts is everyday discussion, and has no event.
_MIN_DISPUTE_SHARE = 0.15


def _sample_posts(posts: pl.LazyFrame) -> pl.DataFrame:
    """Return a uniform sample of up to `_SAMPLE_SIZE` posts (`is_regular`), plus the most liked posts."""
    likes = posts.select("row", "likes").collect()
    if likes.is_empty():
        raise InsufficientDataError("posts.none")
    regular_rows = sample_rows(posts, _SAMPLE_SIZE).implode()
    liked_rows = likes.top_k(1_000, by=["likes", "row"])["row"].implode()
    is_regular = pl.col("row").is_in(regular_rows)
    return (
        posts.filter(is_regular | pl.col("row").is_in(liked_rows))
        .select(
            *("row", "own_text", "likes", "is_comment", "time", "has_clock"),
            engagement=ENGAGEMENT,
            is_negative=pl.col("polarity") == "negative",
            is_regular=is_regular,
            sampled_share=min(1, _SAMPLE_SIZE / likes.height),
            is_public_opinion=(pl.col("text_origin") == "own") & (pl.col("kind") != "help"),
            subject_text=pl.concat_str("own_text", "quoted", separator=" ", ignore_nulls=True),
        )
        .with_columns(COMPACT_STRINGS)
        .collect(engine="streaming")
    )


def _list_frequent_words(corpus: Corpus, rows: pl.Series) -> list[str]:
    frequent_ids = count_word_posts(corpus, rows).sort("count", "id", descending=[True, False])["id"].head(_WORD_COUNT)
    return corpus.vocabulary["word"].gather(frequent_ids).to_list()


def _build_table(records: Sequence[Any]) -> pl.DataFrame:
    return pl.DataFrame(list(map(vars, records)), infer_schema_length=None) if records else pl.DataFrame({"row": []})


def _find_wave_remarks(posts: pl.DataFrame, waves: Sequence[Wave], subject: Subject) -> list[Retelling]:
    """Return the central remark of each of `waves` that has one of its new terms. It is shown only if it is pinned."""
    remarks = []
    for wave in waves:
        wave_posts = posts.filter(pl.col("row").is_in(wave.rows))
        best_remark = pl.concat(select_remarks(wave_posts, subject, [term]) for term in wave.terms[:2]).head(1)
        for text, row, *time in (
            best_remark.join(wave_posts, on="row").select("text", "row", "time", "has_clock").rows()
        ):
            development = build_retelling(text.rstrip("。"), "reaction", row, *time)
            remarks.append(Retelling(replace(development, is_selected=False, score=0.01), [row]))
    return remarks


def _find_incident_headline(developments: Sequence[Development], lead_keys: set[str], subject: Subject) -> str:
    """Return the most widely posted incident headline up to the day of the onset or of the lead; "" if none."""
    last_date = max([subject.onset, *(item.time.date() for item in developments if item.key in lead_keys)])
    incidents = [
        item
        for item in developments
        if item.score and item.role == "incident" and item.time.date() <= last_date
        if len(item.headline) <= _MAX_INCIDENT_LENGTH
    ]
    return max(incidents, key=lambda item: item.post_count).headline if incidents else ""


def _propose_name(texts: pl.Series, subject: Subject, terms: list[str], incident: str, is_routine: bool) -> str:
    brand_name = next(iter(subject.party_names), "")
    suffix = "" if is_routine else "争议" if brand_name and not incident else "事件"
    hazard_name = "" if brand_name else find_earthquake_name(texts, subject) or find_hazard_name(texts)
    if hazard_name or brand_name or not (latin_name := find_latin_name(texts)):
        return hazard_name or propose_subject_name(texts, terms, brand_name, incident, suffix)
    name = propose_subject_name(texts, terms, "", incident, suffix) or suffix
    return name if latin_name.lower() in name.lower() or incident else latin_name + name


def extract_chronology(
    posts: pl.LazyFrame,
    news_texts: pl.DataFrame,
    match_finder: MatchFinder,
    corpus: Corpus,
    party_names: Mapping[Party, Sequence[str]],
) -> StepOutput:
    """Return the developments, tolls, corrections, remarks and name of the labelled `posts`.

    `news_texts` is `describe_news_texts` of `posts`.
    """
    sample = _sample_posts(posts.filter("counted"))
    # A bare repost is not counted, but it spreads a news item and may hold the file's only copy of it.
    posts = posts.filter("relevant")
    regular_sample, opinions = sample.filter("is_regular"), sample.filter("is_public_opinion")
    texts, names = regular_sample["subject_text"], (*party_names.get("brand", ()), *party_names.get("critics", ()))
    words = _list_frequent_words(corpus, regular_sample["row"])
    subject = build_subject(texts, regular_sample["time"], words[:_TERM_COUNT], names)
    attention = measure_attention(regular_sample, words, regular_sample["sampled_share"][0])
    documents = select_documents(posts, news_texts)
    tolls, additional_tolls = find_tolls(documents, subject)
    latest_toll = next((toll for toll in (*tolls, *additional_tolls) if toll.is_latest), None)
    developments, excerpts, members = find_developments(posts, documents, subject, attention, latest_toll, match_finder)

    is_thin = len(excerpts) < MIN_DEVELOPMENT_COUNT
    is_comment_file = 2 * regular_sample["is_comment"].sum() > regular_sample.height
    is_calm = regular_sample["is_negative"].sum() < _MIN_DISPUTE_SHARE * regular_sample.height
    is_routine = is_thin and is_calm and not (subject.hazards or tolls or any(item.is_lead for item in excerpts))
    is_retold = is_thin and not is_routine
    waves = find_waves(regular_sample, corpus, subject.onset) if is_retold else []
    retellings, mentions = select_retellings(opinions, subject) if is_retold else ([], [])
    retellings += _find_wave_remarks(opinions, waves, subject)

    lead_keys = {excerpt.key for excerpt in excerpts if excerpt.is_lead}
    terms = list_main_terms(texts, subject)
    name = _propose_name(texts, subject, terms, _find_incident_headline(developments, lead_keys, subject), is_routine)
    metadata = ChronologyMetadata(
        name=name,
        onset=subject.onset.isoformat(),
        places=[place for place in list_main_places(subject) if place not in name][:_PLACE_COUNT],
        terms=terms,
        is_comment_file=is_comment_file,
        has_story=True,
        is_routine=is_routine,
        parties=group_party_names(opinions["own_text"].str.replace_all(HASHTAG, "").unique(), names) if is_thin else [],
        waves=[WaveMetadata(start=wave.start.isoformat(), terms=wave.terms) for wave in waves],
        mentions=mentions,
        distinctive_terms=list_distinctive_terms(opinions, corpus, [name, *names]) if is_retold else [],
    )
    retold_members = [(row, item.development.key) for item in retellings for row in item.rows]
    tables = {
        "developments": _build_table([*developments, *(item.development for item in retellings)]),
        "members": pl.concat([members, pl.DataFrame(retold_members, MEMBER_SCHEMA, orient="row")]),
        "excerpts": _build_table(excerpts),
        "tolls": _build_table(tolls),
        "additional_tolls": _build_table(additional_tolls),
        "corrections": _build_table(find_corrections(posts, documents, subject)),
        "remarks": select_remarks(opinions, subject) if is_retold else REMARK_SCHEMA.to_frame(),
    }
    return StepOutput(tables, metadata)
