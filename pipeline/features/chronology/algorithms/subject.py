"""The event's subject: its frequent terms and places, which separate its news from other news in the file."""

import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import cache, cached_property
from heapq import nlargest
from typing import Any

import polars as pl
from ahocorasick_rs import AhoCorasick, Implementation, MatchKind

from ....core.admin_units import load_units
from ....core.foreign_places import load_foreign_places
from .cues import HAZARD, HAZARD_FAMILIES, ONSET

#: The most frequent place restricts the event's area only if this share of the posts names it.
_MIN_MAIN_AREA_SHARE = 0.2
#: A place is in the event's area with at least this fraction of the most frequent place's posts.
_MIN_RELATIVE_AREA_SHARE = 0.12
#: Likewise for hazards.
_MIN_MAIN_HAZARD_SHARE, _MIN_RELATIVE_HAZARD_SHARE = 0.1, 0.03
_CORE_TERM_COUNT = 12
_MIN_RELATED_RELEVANCE = 0.15
#: The onset is the first date with this fraction of the busiest date's posts.
_ONSET_SHARE = 0.15
_MAGNITUDE = r"(\d\.\d)级"
#: Agencies revise a magnitude by up to this amount.
_MAGNITUDE_TOLERANCE = 0.25
_MIN_MAGNITUDE_SHARE = 0.015
_HAZARD = re.compile(HAZARD)


@cache
def _load_regions() -> dict[str, str]:
    """Return the province or country of each place name."""
    provinces = load_units("province")
    region_by_name = {unit.name: provinces[unit.province].short_name for unit in load_units("county").values()}
    # A county name that several provinces share identifies none.
    name_counts = Counter(unit.name for unit in load_units("county").values())
    region_by_name = {name: region for name, region in region_by_name.items() if name_counts[name] == 1}
    region_by_name |= {unit.short_name: provinces[unit.province].short_name for unit in load_units().values()}
    region_by_name |= {unit.short_name: unit.short_name for unit in provinces.values()}
    return region_by_name | load_foreign_places()


@cache
def _build_place_matcher() -> AhoCorasick:
    return AhoCorasick(_load_regions(), MatchKind.LeftmostLongest, implementation=Implementation.ContiguousNFA)


def find_place_names(text: str) -> list[str]:
    """Return the names of provinces, prefectures, counties and countries in `text`, in order."""
    return _build_place_matcher().find_matches_as_strings(text)


def get_region(text: str) -> str | None:
    """Return the province or country of the places in `text`; None unless there is exactly one."""
    regions = {_load_regions()[name] for name in find_place_names(text)}
    return regions.pop() if len(regions) == 1 else None


def is_foreign_place(name: str) -> bool:
    """Return whether `name`, from `find_place_names`, is a foreign country or city."""
    return name in load_foreign_places()


@dataclass(frozen=True)
class Subject:
    """`term_shares` maps the frequent terms to their share of posts, in descending order."""

    term_shares: dict[str, float]
    #: Provinces and countries, most frequent first. Empty if the event is not tied to an area.
    regions: tuple[str, ...]
    #: The number of sampled posts on each date.
    daily_counts: dict[date, int]

    #: The hazards that the posts often name, and their families. Empty if the event has none.
    hazards: tuple[str, ...]
    #: The first date on which many posts about the event appear.
    onset: date
    #: The share of the posts that contain each frequent place name, in descending order.
    place_shares: dict[str, float] = field(default_factory=dict)
    #: The brand's name and the names of the people in its dispute.
    party_names: tuple[str, ...] = ()
    #: The most frequently stated magnitude, if the event is an earthquake.
    magnitude: float | None = None

    def is_named_in(self, text: str) -> bool:
        """Return whether `text` names a party, a hazard of the event or one of its most frequent terms.

        With a hazard, a province or prefecture does not name the event, since other news of the area has it too.
        """
        terms = [term for term in self.core_terms[:2] if not find_place_names(term)]
        names = (*self.hazards, *(terms if self.hazards else self.core_terms[:3]), *self.party_names)
        return any(name.lower() in text.lower() for name in names)

    def is_onset(self, text: str) -> bool:
        """Return whether the incident `text` restates the event itself, as opposed to a consequence of it."""
        return bool(ONSET.search(text)) or any(name in text for name in self.hazards[:2])

    def is_related(self, text: str, time: datetime) -> bool:
        """Return whether `text` has enough of the event's terms and names no other hazard.

        On a quiet day, other news of the area predominates, so one of the terms must be central.
        """
        if self.compute_relevance(text) < _MIN_RELATED_RELEVANCE or self.is_other_hazard(text):
            return False
        is_central = self.is_named_in(text) or not self._central_terms.isdisjoint(self._find_terms(text.lower()))
        return is_central or self.get_daily_share(time) >= _ONSET_SHARE

    def is_other_earthquake(self, text: str) -> bool:
        """Return whether `text` states only magnitudes that differ from the event's, and no aftershock."""
        if self.magnitude is None or "余震" in text:
            return False
        differences = [abs(float(value) - self.magnitude) for value in re.findall(_MAGNITUDE, text)]
        return min(differences, default=0) > _MAGNITUDE_TOLERANCE

    def is_other_event(self, extract: str, text: str) -> bool:
        """Return whether `extract`, a part of `text`, is about another area, hazard or earthquake."""
        is_other_hazard = self.is_other_hazard(text) or self.is_other_hazard(extract)
        return is_other_hazard or self.is_elsewhere(extract, text) or self.is_other_earthquake(extract)

    def compute_place_share(self, text: str) -> float:
        """Return the summed shares of the places in `text`, relative to the most frequent place, capped at 1.5."""
        total_share = sum(self.place_shares.get(name, 0) for name in set(find_place_names(text)))
        return min(1.5, total_share / next(iter(self.place_shares.values()), 1.0))

    def is_other_hazard(self, text: str) -> bool:
        """Return whether `text` names hazards, but none of the event's."""
        names = set(_HAZARD.findall(text)) if self.hazards else set()
        return bool(names) and names.isdisjoint(self.hazards)

    def get_daily_share(self, time: datetime) -> float:
        """Return the number of posts on the day of `time` or the next, whichever is higher, relative to the peak."""
        post_count = max(self.daily_counts.get(time.date() + timedelta(days=offset), 0) for offset in (0, 1))
        return (post_count + 1) / (max(self.daily_counts.values()) + 1)

    @property
    def core_terms(self) -> list[str]:
        """The most frequent terms."""
        return list(self.term_shares)[:_CORE_TERM_COUNT]

    def is_elsewhere(self, *texts: str) -> bool:
        """Return whether the first of `texts` that names any place names only places outside the event's area."""
        names = next(filter(None, map(find_place_names, texts)), []) if self.regions else []
        return bool(names) and not any(_load_regions()[name] in self.regions for name in names)

    @cached_property
    def _term_weights(self) -> dict[str, float]:
        return {term: share * (0.1 if find_place_names(term) else 1) for term, share in self.term_shares.items()}

    @cached_property
    def _central_terms(self) -> set[str]:
        return set(nlargest(_CORE_TERM_COUNT, self._term_weights, key=self._term_weights.__getitem__))

    @cached_property
    def _term_matcher(self) -> AhoCorasick:
        return AhoCorasick(self.term_shares)

    @cached_property
    def _relevance_by_text(self) -> dict[str, float]:
        return {}

    def _find_terms(self, text: str) -> list[str]:
        return list(dict.fromkeys(self._term_matcher.find_matches_as_strings(text, overlapping=True)))

    def compute_relevance(self, text: str) -> float:
        """Return the summed shares of the terms in `text`, relative to the most frequent term, capped at 1.

        A place name counts for little, since all other news from the area has it too.
        """
        if text not in self._relevance_by_text:
            total_share = sum(map(self._term_weights.__getitem__, self._find_terms(text.lower())))
            self._relevance_by_text[text] = min(1.0, total_share / max(self._term_weights.values(), default=1.0))
        return self._relevance_by_text[text]


def build_subject(texts: pl.Series, times: pl.Series, terms: list[str], party_names: tuple[str, ...] = ()) -> Subject:
    """Measure the shares of `terms` and of the regions in `texts`, a sample of the counted posts."""
    term_counts = texts.str.to_lowercase().str.extract_many(terms, overlapping=True).list.unique().explode()
    term_shares = {term: count / len(texts) for term, count in count_values(term_counts)}
    region_by_name = _load_regions()
    places = texts.str.extract_many(list(region_by_name)).list.unique()
    regions = places.list.eval(pl.element().replace(region_by_name))
    region_counts = count_values(regions.list.unique().explode())
    top_count = region_counts[0][1] if region_counts else 0
    event_regions = tuple(region for region, count in region_counts if count >= _MIN_RELATIVE_AREA_SHARE * top_count)
    is_regional = top_count >= _MIN_MAIN_AREA_SHARE * len(texts)
    hazard_counts = count_values(texts.str.extract_all(HAZARD).list.unique().explode())
    hazards: tuple[str, ...] = ()
    if hazard_counts and hazard_counts[0][1] >= _MIN_MAIN_HAZARD_SHARE * len(texts):
        hazards = tuple(
            name for name, count in hazard_counts if count >= _MIN_RELATIVE_HAZARD_SHARE * hazard_counts[0][1]
        )
        families = [family.split("|") for family in HAZARD_FAMILIES if hazard_counts[0][0] in family.split("|")]
        hazards += tuple(name for family in families for name in family)
    onset_counts = count_values((times.filter(texts.str.contains(hazards[0])) if hazards else times).dt.date())
    magnitudes = count_values(texts.str.extract(_MAGNITUDE)) if hazards[:1] == ("地震",) else []
    return Subject(
        term_shares,
        event_regions if is_regional else (),
        dict(count_values(times.dt.date())),
        hazards,
        onset=min(day for day, count in onset_counts if count >= _ONSET_SHARE * onset_counts[0][1]),
        place_shares={name: count / len(texts) for name, count in count_values(places.explode())},
        party_names=party_names,
        magnitude=float(magnitudes[0][0])
        if magnitudes and magnitudes[0][1] >= _MIN_MAGNITUDE_SHARE * len(texts)
        else None,
    )


def list_main_places(subject: Subject) -> list[str]:
    """Return the place names of the event's area that at least 3% of the posts contain, the most frequent first."""
    return [
        name
        for name, share in subject.place_shares.items()
        if subject.regions and share >= 0.03 and not subject.is_elsewhere(name)
    ]


def count_values(values: pl.Series) -> list[tuple[Any, int]]:
    """Return each non-null value and its count, the most frequent first."""
    return values.alias("value").drop_nulls().value_counts().sort("count", "value", descending=[True, False]).rows()
