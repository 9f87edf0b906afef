"""The developments of an event: candidates with their posts, sources, scores and wording."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from functools import partial
from heapq import nlargest

import polars as pl

from ....core.digests import hash_text
from ....posts.selection import ENGAGEMENT
from ....text.excerpts import compute_overlap, extract_bigrams
from ..schema import KIND_BY_ROLE, Development, Excerpt, Toll
from .attention import Attention
from .candidates import Candidate, find_candidates
from .cues import DATE, is_vague
from .documents import IS_INSTITUTION, Document
from .figures import states_subgroup, states_total
from .passages import Passage, add_hazard_hashtag, find_stated_date, list_passages, qualify_text, remove_restated_title
from .patterns import MatchFinder, find_matches
from .priors import compute_credibility
from .ranking import Option, PassageSelection
from .roles import MODEL_ROLES, get_news_role
from .subject import Subject

_LEADING_DATE = re.compile(r"^(?:(?:当地时间|截至)?[\d月日时分:：许凌晨上中下午晚间左右]{2,}，)+")
MEMBER_SCHEMA = pl.Schema({"row": pl.UInt32(), "key": pl.String()})
#: Citations are searched for this many developments, which include all that the analyst can pin.
_CITED_COUNT = 60
#: Passages are listed for this many candidates.
_MAX_RANKED_COUNT = 250
_MIN_TRIGGER_POST_COUNT = 20
#: A headline with this bigram overlap with the lead can stand for it in the chronology.
_MIN_LEAD_OVERLAP = 0.3


def _find_members(posts: pl.LazyFrame, candidates: Sequence[Candidate], match_finder: MatchFinder) -> pl.DataFrame:
    """Return each post that contains a candidate's pattern, or reposts such a post, with the candidate's `index`."""
    pairs = {(item.pattern, index) for index, candidate in enumerate(candidates) for item in candidate.headlines}
    indices = pl.DataFrame(sorted(pairs), {"pattern": pl.String, "index": pl.UInt32}, orient="row")
    matches = match_finder(indices["pattern"].unique().to_list()).join(indices, on="pattern").drop("pattern").unique()
    columns = ("row", "time", "has_clock")
    institution = pl.when(IS_INSTITUTION & ~pl.col("is_repost")).then("author")
    carriers = (
        posts.select(*columns, "id", engagement=ENGAGEMENT, institution=institution)
        .join(matches.lazy(), on="row")
        .collect(engine="streaming")
    )
    reposts = (
        posts.filter(pl.col("parent").is_not_null())
        .select(*columns, "parent", engagement=ENGAGEMENT)
        .join(carriers.lazy().select("index", parent="id"), on="parent")
        .collect(engine="streaming")
    )
    # An institution that only appends a hashtag to another subject is not the source of that hashtag's news.
    tags = [
        (index, item.document.row)
        for index, candidate in enumerate(candidates)
        for item in candidate.headlines
        if item.document.institution and item.is_unrelated_tag()
    ]
    tag_table = pl.DataFrame(tags, {"index": pl.UInt32, "row": pl.UInt32}, orient="row")
    carriers = carriers.update(
        tag_table.unique().with_columns(institution=pl.lit(None, pl.String)), on=["index", "row"], include_nulls=True
    )
    members = pl.concat([carriers.drop("id"), reposts.drop("parent")], how="diagonal")
    return members.unique(["index", "row"], keep="first").sort("index", "row")


def _summarize_members(members: pl.DataFrame) -> list[dict]:
    """Return the first post, first institution and volume of each candidate, in the order of `index`."""
    institutions, is_institution = pl.col("institution").drop_nulls(), pl.col("institution").is_not_null()
    return (
        members.group_by("index", maintain_order=True)
        .agg(
            pl.col("row", "time", "has_clock").first(),
            pl.col("engagement").sum(),
            institutions.first(),
            institution_time=pl.col("time").filter(is_institution).first(),
            institution_row=pl.col("row").filter(is_institution).first(),
            institution_count=institutions.n_unique(),
            post_count=pl.len(),
        )
        .to_dicts()
    )


def _promote_trigger(candidates: list[Candidate], statistics: Sequence[dict], subject: Subject) -> None:
    """Make the most widely posted title from the onset of a dispute an incident, in `candidates`.

    A dispute can start with any words or deed, so its trigger is found by time and volume instead of by wording.
    """
    indices = [
        index
        for index, item in enumerate(candidates)
        if item.role in ("incident", "cause", "reaction") or item.variants[0].news_probability < 0.5
        if item.role not in ("statement", "correction") and statistics[index]["time"].date() <= subject.onset
        if statistics[index]["post_count"] >= _MIN_TRIGGER_POST_COUNT and subject.is_named_in(item.text)
        if any(headline.form == "title" for headline in item.headlines) and not subject.hazards
    ]
    if indices:
        index = max(indices, key=lambda index: statistics[index]["post_count"])
        candidates[index] = Candidate([replace(item, role="incident") for item in candidates[index].variants])


def _has_total(candidate: Candidate) -> bool:
    """Return whether `candidate` counts casualties in general, which the tolls state and may supersede."""
    is_count = candidate.role == "casualty" and re.search(r"[\d多数][余多万]*[人名死]|伤亡|人数", candidate.text)
    is_specific = states_subgroup(candidate.text) or re.search("[无未].{0,6}伤亡|牺牲", candidate.text)
    return states_total(candidate.text) or bool(is_count and not is_specific)


def _list_digests(candidate: Candidate) -> tuple[str, ...]:
    """Return the digests of each wording with and without its leading date, so that an edit applies to both."""
    texts = [variant.text for variant in candidate.variants]
    return tuple(map(hash_text, dict.fromkeys([*texts, *(_LEADING_DATE.sub("", text) for text in texts)])))


def _build_development(candidate: Candidate, statistics: dict, subject: Subject) -> Development:
    credibility = compute_credibility(candidate, statistics, subject)
    return Development(
        key=hash_text(candidate.text),
        kind=KIND_BY_ROLE.get(candidate.role, "reaction"),
        headline=candidate.text,
        is_cited=False,
        **{name: value for name, value in statistics.items() if name in Development.__dataclass_fields__},
        score=credibility,
        has_total=bool(credibility) and _has_total(candidate),
        digests=_list_digests(candidate),
        is_selected=False,
        role=candidate.role,
    )


def _add_citation(development: Development, candidate: Candidate) -> Development:
    if development.institution:
        return development
    headlines = [item for item in candidate.headlines if item.form != "hashtag"][:5]
    name = next(filter(None, (headline.find_citation() for headline in headlines)), None)
    return replace(development, institution=name, is_cited=name is not None)


def _find_lead_entry(
    developments: Sequence[Development], lead_index: int, onset: date, excluded_indices: set[int]
) -> int:
    """Return the index of the incident that stands for the lead: similar, widely posted and not much later."""
    lead = developments[lead_index]
    bigrams = extract_bigrams(lead.headline)
    scores = {
        index: overlap * item.post_count**0.5 * item.score * (2 if item.time.date() <= onset else 1)
        for index, item in enumerate(developments)
        if item.score and item.role == "incident" and item.time <= lead.time + timedelta(hours=1)
        if index not in excluded_indices
        if (overlap := compute_overlap(bigrams, extract_bigrams(item.headline))) >= _MIN_LEAD_OVERLAP
    }
    return max(scores, key=scores.__getitem__, default=lead_index)


def _build_excerpt(key: str, passage: Passage, is_lead: bool) -> Excerpt:
    # The lead's title names the event, which its body may not.
    text, document = (passage if is_lead else remove_restated_title(passage)).text, passage.headline.document
    stated_date = find_stated_date(text, document.time.date())
    if stated_date and not re.search(r"\d月", text):
        text = DATE.sub(rf"{stated_date.month}月\g<0>", text, count=1)
    return Excerpt(
        key=key,
        text=text,
        row=document.row,
        time=document.time,
        is_dated=stated_date is not None,
        institution=document.institution or passage.headline.find_citation(),
        is_cited=document.institution is None,
        is_news=document.is_news,
        is_lead=is_lead,
        stated_date=stated_date,
    )


def _list_options(
    candidates: Sequence[Candidate], developments: Sequence[Development], subject: Subject
) -> list[Option]:
    """Return the passages of the `_MAX_RANKED_COUNT` best-supported credible candidates."""
    indices = nlargest(
        _MAX_RANKED_COUNT,
        (index for index, item in enumerate(developments) if item.score),
        key=lambda index: (
            developments[index].score
            * (1 + developments[index].post_count) ** 0.5
            * (0.2 + candidates[index].variants[0].news_probability)
        ),
    )
    return [Option(index, passage) for index in indices for passage in list_passages(candidates[index], subject)]


def _find_toll_option(selection: PassageSelection, toll: Toll | None) -> int | None:
    """Return the position of the best option that states `toll`, or None."""
    number = re.compile(rf"(?<![\d.]){toll.value:g}[余多]?[人名死]") if toll else None
    positions = [
        position
        for position, item in enumerate(selection.developments)
        if number and item.has_total and number.search(selection.texts[position])
    ]
    return max(positions, key=selection.initial_gains.__getitem__, default=None)


def _score_developments(
    developments: Sequence[Development], candidates: Sequence[Candidate], selection: PassageSelection
) -> list[Development]:
    """Return `developments` with the gain of their best passage, and the wording of that or of the selected one."""
    scored = [replace(item, score=0) for item in developments]
    positions = selection.initial_gains.argsort(kind="stable").tolist()
    scores = {selection.options[position].index: selection.initial_gains[position] for position in positions}
    positions += selection.selected
    for index, position in {selection.options[position].index: position for position in positions}.items():
        candidate, role, headline = candidates[index], candidates[index].role, selection.texts[position]
        # An incident's own headline may name the event.
        if role == "incident" and not (candidate.is_sentence or is_vague(candidate.text)):
            headline = qualify_text(candidate.text, candidate.variants[0].best_occurrence)
        # The whole passage determines the role if its headline does not.
        elif role in MODEL_ROLES and role != "statement" and candidate.variants[0].news_probability < 0.5:
            role = get_news_role(selection.probabilities[position])
        scored[index] = replace(
            scored[index], headline=headline, score=float(scores[index]), role=role, kind=KIND_BY_ROLE[role]
        )
    return scored


def find_developments(
    posts: pl.LazyFrame,
    documents: Sequence[Document],
    subject: Subject,
    attention: Attention,
    latest_toll: Toll | None,
    match_finder: MatchFinder | None = None,
) -> tuple[list[Development], list[Excerpt], pl.DataFrame]:
    """Return every candidate as a development, the excerpts of those selected, best first, and the table of posts."""
    if not (candidates := find_candidates(documents, subject)):
        return [], [], MEMBER_SCHEMA.to_frame()
    members = _find_members(posts, candidates, match_finder or partial(find_matches, posts))
    statistics = _summarize_members(members)
    _promote_trigger(candidates, statistics, subject)
    developments = [_build_development(*pair, subject) for pair in zip(candidates, statistics, strict=True)]
    members = members.select("row", pl.Series("key", [item.key for item in developments]).gather(members["index"]))
    if not (options := _list_options(candidates, developments, subject)):
        return [replace(item, score=0) for item in developments], [], members
    selection = PassageSelection(options, developments, attention, subject)
    if (lead_position := selection.find_lead()) is not None:
        selection.select_lead(lead_position)
    if (toll_position := _find_toll_option(selection, latest_toll)) is not None:
        selection.select_option(toll_position)
    selection.select_remaining()

    developments = _score_developments(developments, candidates, selection)
    passages = {options[position].index: options[position].passage for position in selection.selected}
    entry_index = None
    if lead_position is not None:
        lead_index = options[lead_position].index
        lead = passages.pop(lead_index)
        entry_index = _find_lead_entry(developments, lead_index, subject.onset, set(passages))
        passages = {entry_index: add_hazard_hashtag(lead, candidates[lead_index], candidates[entry_index]), **passages}
    best_indices = nlargest(_CITED_COUNT, range(len(candidates)), key=lambda index: developments[index].score)
    for index in {*passages, *best_indices}:
        developments[index] = replace(
            _add_citation(developments[index], candidates[index]), is_selected=index in passages
        )
    excerpts = [_build_excerpt(developments[index].key, item, index == entry_index) for index, item in passages.items()]
    return developments, excerpts, members
