"""Derive assets/geo/gazetteer.parquet and word_odds.parquet.

    pip install --no-deps jionlp==1.5.31
    python -m scripts.build_gazetteer

Townships and former names come from jionlp's tables (Apache-2.0), which are read as files: jionlp is never imported.
Word frequencies come from jieba's dictionary (MIT). The rest is in assets/geo.
"""

import math
import re
import tomllib
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path
from typing import NamedTuple

import polars as pl
from ahocorasick_rs import AhoCorasick

from pipeline.core.admin_units import ADMIN_LEVELS, GEO_DIRECTORY, load_units
from pipeline.features.geo.gazetteer import ENTRY_SCHEMA

#: A name is taken to be at least this frequent in jieba's corpus, which holds little about small places.
MIN_NAME_FREQUENCY = {"province": 8000, "prefecture": 4000, "county": 400, "nickname": 400, "landmark": 400}
#: Dongguan and Zhongshan have towns for counties, each far better known than its namesakes.
TOWN_LEVEL_CITIES = ("441900", "442000")
MAX_HOMONYM_COUNT = 12
MIN_COMMON_WORD_COUNT = 300
TOWNSHIP_PATTERN = re.compile(r"([一-鿿]{1,6}?)(?:[一-鿿]{1,4}族)*(镇|乡|街道|苏木)")
#: These words extend a name ending in 县 or 市, so they never count as overlapping words that invalidate the match.
NAME_CONTINUATION_WORDS = (
    "县城 县委 县长 县政 县内 县里 市区 市民 市委 市长 市政 市内 市里 市郊 区委 区长 区内 区里 镇长 镇上 镇区 乡长"
)

WordDictionary = dict[str, tuple[int, str]]


class GazetteerEntry(NamedTuple):
    """One place that a name may denote."""

    name: str
    kind: str
    #: A prefecture's adcode, or for a province its own.
    place: str
    county: str | None = None
    is_unambiguous: bool = True


def locate_package_file(package: str, name: str) -> Path:
    """Return the path of the file `name` in an installed package, without importing the package."""
    return Path(str(distribution(package).locate_file(f"{package}/{name}")))


def load_jieba_dictionary() -> WordDictionary:
    """Return jieba's dictionary as word -> (count, part-of-speech tag)."""
    lines = locate_package_file("jieba", "dict.txt").read_text(encoding="utf-8").splitlines()
    return {word: (int(count), tag) for word, count, tag in map(str.split, lines)}


def iter_administrative_names() -> Iterator[GazetteerEntry]:
    """Yield the full and short names of every province, prefecture and county."""
    for level in ADMIN_LEVELS:
        for unit in load_units(level).values():
            if level == "province" and unit.adcode in load_units("prefecture"):
                continue
            county = unit.adcode if level == "county" else None
            for name in sorted({unit.name, unit.short_name}):
                yield GazetteerEntry(name, level, unit.prefecture or unit.adcode, county)


def iter_colloquial_names() -> Iterator[GazetteerEntry]:
    """Yield colloquial 县 names: 北川县 for 北川羌族自治县, and those of counties that became cities or districts."""
    official_names = {unit.name for unit in load_units("county").values()}
    for unit in load_units("county").values():
        if (
            len(unit.short_name) in (2, 3)
            and unit.short_name != unit.name
            and f"{unit.short_name}县" not in official_names
        ):
            yield GazetteerEntry(f"{unit.short_name}县", "county", unit.prefecture, unit.adcode)


def iter_listed_names(file_name: str, kind: str) -> Iterator[GazetteerEntry]:
    """Yield the names listed in `file_name`, whose lines have the form `city[/county]: names`."""
    cities = {unit.short_name: unit.adcode for unit in load_units("prefecture").values()}
    counties = {(unit.prefecture, unit.name): unit.adcode for unit in load_units("county").values()}
    for line in (GEO_DIRECTORY / file_name).read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            location, _, names = line.partition(": ")
            city, _, county = location.partition("/")
            for name in names.split():
                yield GazetteerEntry(name, kind, cities[city], counties[cities[city], county] if county else None)


def iter_township_names(words: WordDictionary) -> Iterator[GazetteerEntry]:
    """Yield full township names, and stems that are long or that jieba tags as rare places."""
    with zipfile.ZipFile(locate_package_file("jionlp", "dictionary/china_location.zip")) as archive:
        lines = archive.read("china_location.txt").decode().splitlines()
    higher_level_names = {unit.short_name for level in ADMIN_LEVELS for unit in load_units(level).values()}
    county_by_name = {(unit.province[:2], unit.name): unit for unit in load_units("county").values()}
    city, county = "", None
    for line in lines:
        depth, fields = len(line) - len(line.lstrip("\t")), [*line.split(), ""]
        if depth == 1:
            city = fields[1]
        elif depth == 2:
            county = load_units("county").get(fields[1]) or county_by_name.get((city[:2], fields[0]))
        elif (
            depth == 3
            and (name_match := TOWNSHIP_PATTERN.fullmatch(fields[0]))
            and (county or city in load_units("prefecture"))
        ):
            place, county_adcode = (county.prefecture, county.adcode) if county else (city, None)
            stem, rank = name_match.groups()
            count, tag = words.get(stem, (0, ""))
            if stem in higher_level_names and rank != "镇":
                continue
            is_ambiguous = (
                len(stem) == 1 or stem[-1] in "城古小重家老" or (count >= MIN_COMMON_WORD_COUNT and rank != "镇")
            )
            for name in sorted({fields[0], stem + rank}):
                yield GazetteerEntry(name, "township", place, county_adcode, not is_ambiguous)
            if (
                stem not in higher_level_names
                and count < 50
                and (tag == "ns" or (len(stem) > 2 and not tag))
                and len(stem) > 1
            ):
                yield GazetteerEntry(stem, "township", place, county_adcode, False)


def iter_former_names() -> Iterator[GazetteerEntry]:
    """Yield the former names of counties that were renamed or became districts, as far as jionlp lists them."""
    cities = {unit.name: unit.adcode for unit in load_units("prefecture").values()}
    counties = {(unit.prefecture, unit.name): unit.adcode for unit in load_units("county").values()}
    for line in locate_package_file("jionlp", "dictionary/china_location_change.txt").read_text("utf-8").splitlines():
        old_fields, new_fields = (side.split() for side in line.split("=>"))
        if (
            len(old_fields) == 8
            and len(new_fields) == 3
            and (county := counties.get((cities.get(new_fields[1], ""), new_fields[2])))
        ):
            yield GazetteerEntry(old_fields[6], "county", cities[new_fields[1]], county)


def iter_containing_words(words: WordDictionary, unambiguous_by_name: dict[str, bool]) -> Iterator[str]:
    """Yield dictionary words that contain a place name but do not denote the place, such as 孙中山 or 大同小异."""
    names = list(unambiguous_by_name)
    automaton = AhoCorasick(names)
    for word, (count, tag) in words.items():
        if len(word) < 3 or word in unambiguous_by_name or word[0] in "在到去从和向往于对给为自经来回" or count < 3:
            continue
        contained_names = [
            (names[index], start) for index, start, _ in automaton.find_matches_as_indexes(word, overlapping=True)
        ]
        is_named_place = any(
            unambiguous_by_name[name] and (start == 0 or tag in ("ns", "nt")) for name, start in contained_names
        )
        is_named_place |= word[-1] in "县市镇区" and any(start == 0 for _, start in contained_names)
        if contained_names and (tag == "i" or (count >= 5 and not is_named_place)):
            yield word


def resolve_name_entries(entries: list[GazetteerEntry]) -> list[GazetteerEntry]:
    """Return one entry per place that a name may denote. Any other entry type takes precedence over townships."""
    non_township_entries = [entry for entry in entries if entry.kind != "township"]
    if provinces := [entry for entry in non_township_entries if entry.kind == "province"]:
        return provinces
    entry_by_place: dict[str, GazetteerEntry] = {}
    for entry in non_township_entries or entries:
        first_entry = entry_by_place.setdefault(entry.place, entry)
        if first_entry.kind == entry.kind and first_entry.county != entry.county:
            entry_by_place[entry.place] = first_entry._replace(county=None)
    for entry in entries:
        if (
            entry.place in entry_by_place
            and entry_by_place[entry.place].kind == "landmark"
            and not entry_by_place[entry.place].county
        ):
            entry_by_place[entry.place] = entry_by_place[entry.place]._replace(county=entry.county)
    return list(entry_by_place.values()) if len(entry_by_place) <= MAX_HOMONYM_COUNT else []


def main() -> None:
    """Write the gazetteer and the word log-probabilities."""
    guards = tomllib.loads((GEO_DIRECTORY / "guards.toml").read_text(encoding="utf-8"))
    excluded_names, ambiguous_names, generic_names, non_place_words = (
        set(guards[key].split()) for key in ("never", "unsure", "generic", "not_places")
    )
    cities = {unit.short_name: unit.adcode for unit in load_units("prefecture").values()}
    default_places = {name: cities[city] for city, names in guards["usual"].items() for name in names.split()}
    words = load_jieba_dictionary()
    total_count = sum(count for count, _ in words.values())

    entries_by_name: defaultdict[str, list[GazetteerEntry]] = defaultdict(list)
    for entry in (
        *iter_administrative_names(),
        *iter_colloquial_names(),
        *iter_former_names(),
        *iter_listed_names("former_names.txt", "county"),
        *iter_listed_names("nicknames.txt", "nickname"),
        *iter_listed_names("landmarks.txt", "landmark"),
        *iter_township_names(words),
    ):
        entries_by_name[entry.name].append(entry)

    rows, unambiguous_by_name = [], {}
    for name, entries in entries_by_name.items():
        if name in non_place_words or name in excluded_names or not (resolved_entries := resolve_name_entries(entries)):
            continue
        # A township that shares its stem with a landmark, as 横店镇 does, usually means that landmark.
        prominent_places = [entry.place for entry in entries_by_name.get(name[:-1], []) if entry.kind == "landmark"]
        prominent_places += [entry.place for entry in resolved_entries if entry.place in TOWN_LEVEL_CITIES]
        prefecture_places = [entry.place for entry in resolved_entries if entry.kind == "prefecture"]
        default_place = default_places.get(name) or next(
            iter([resolved_entries[0].place] if len(resolved_entries) == 1 else prefecture_places + prominent_places),
            None,
        )
        unambiguous_by_name[name] = (
            name not in ambiguous_names
            and name not in generic_names
            and all(entry.is_unambiguous for entry in resolved_entries)
        )
        if name in generic_names or (not unambiguous_by_name[name] and name.endswith(("街道", "乡"))):
            default_place = None
        min_frequency = MIN_NAME_FREQUENCY.get(resolved_entries[0].kind, 100) / (1 if unambiguous_by_name[name] else 4)
        log_probability = math.log(max(words.get(name, (0, ""))[0], min_frequency) / total_count)
        rows += [
            (
                name,
                entry.kind,
                int(entry.place),
                entry.county,
                unambiguous_by_name[name],
                entry.place == default_place,
                log_probability,
            )
            for entry in resolved_entries
        ]
    rows += [(word, "none", 0, None, False, False, 0.0) for word in sorted(non_place_words)]
    rows += [
        (word, "none", 0, None, False, False, math.log(max(words[word][0], 100) / total_count))
        for word in iter_containing_words(words, unambiguous_by_name)
        if word not in non_place_words
    ]
    table = pl.DataFrame(rows, ENTRY_SCHEMA.names(), orient="row", infer_schema_length=None).cast(ENTRY_SCHEMA)
    table.sort("name", "place").write_parquet(GEO_DIRECTORY / "gazetteer.parquet", compression_level=19)

    short_word_rows = [
        (word, round(math.log(count / total_count), 1))
        for word, (count, _) in sorted(words.items())
        if len(word) <= 2 and count >= 20 and word not in NAME_CONTINUATION_WORDS.split()
    ]
    word_odds = pl.DataFrame(short_word_rows, {"word": pl.String, "odds": pl.Float32}, orient="row")
    word_odds.write_parquet(GEO_DIRECTORY / "word_odds.parquet", compression_level=19)
    print(table.group_by("kind").agg(pl.col("name").n_unique()).sort("kind"))


if __name__ == "__main__":
    main()
