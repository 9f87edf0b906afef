"""Derive assets/privacy/homographs.parquet, the words, brands and places that are spelled like a personal name.

    python -m scripts.build_name_homographs PATH_TO_JIEBA_DICT_TXT DATA_DIRECTORY

Run it after `scripts.build_name_model`, whose log probabilities it reads.
"""

import math
import re
import sys
import tomllib
from collections import Counter
from pathlib import Path

import polars as pl

from pipeline.core.paths import ASSETS_DIRECTORY
from pipeline.text.name_cues import HAN, NICKNAME_PREFIXES
from pipeline.text.name_model import load_name_model

#: A token with a higher log probability as a name is not a homograph, since many people have that name.
MAX_NAME_SCORE = -12.0
#: The files of ordinary posts, and the number of distinct posts that must contain a bigram.
POST_FILES, MIN_BIGRAM_POST_COUNT = ("unlabelled.csv.gz", "polarity_2018.csv.gz"), 8


def list_frequent_bigrams(data_directory: Path) -> set[str]:
    """Return the bigrams that at least `MIN_BIGRAM_POST_COUNT` distinct posts of `POST_FILES` contain."""
    texts = pl.concat(pl.read_csv(data_directory / name, infer_schema=False)["text"] for name in POST_FILES)
    counts = Counter(
        bigram for text in texts.drop_nulls().unique() for bigram in set(re.findall(f"(?=({HAN}{{2}}))", text))
    )
    return {bigram for bigram, count in counts.items() if count >= MIN_BIGRAM_POST_COUNT}


def has_name_initial(token: str) -> bool:
    """Whether `token` has two to four Chinese characters, and starts with a surname or a nickname's prefix."""
    is_initial = token[:1] in load_name_model().surnames or token[:1] in NICKNAME_PREFIXES
    return is_initial and bool(re.fullmatch(f"{HAN}{{2,4}}", token))


def score_given_name(name: str) -> float:
    """Return the log probability of the given name `name`; minus infinity if it has an unknown character."""
    model = load_name_model()
    character_score = sum(model.given_characters.get(character, -math.inf) for character in name)
    return max(character_score, model.given_names.get(name, -math.inf))


def is_common_name(token: str) -> bool:
    """Whether `token` has the form of a nickname, or a log probability as a name of at least `MAX_NAME_SCORE`."""
    model = load_name_model()
    if token[0] in NICKNAME_PREFIXES:
        return len(token) == 2 and (token[1] in model.surnames or token[0] == "阿")
    return model.surnames[token[0]] + score_given_name(token[1:]) >= MAX_NAME_SCORE


def build_homographs(dictionary_path: Path, data_directory: Path) -> pl.DataFrame:
    """Return each homograph's `token`, and as `is_ambiguous` whether its only source is a jieba entry tagged as a name.

    jieba gives that tag both to people and to words such as 罗汉果.
    """
    name_lists = tomllib.loads((ASSETS_DIRECTORY / "privacy/names.toml").read_text(encoding="utf-8"))
    gazetteer = pl.read_parquet(ASSETS_DIRECTORY / "geo/gazetteer.parquet")
    entries = [line.split() for line in dictionary_path.read_text(encoding="utf-8").splitlines()]
    # The log odds of a name already account for the words of the name model.
    known_words = load_name_model().words.keys()
    tagged_names = {word for word, _, tag in entries if tag.startswith("nr")} - known_words
    words = ({word for word, _, _ in entries} | list_frequent_bigrams(data_directory)) - known_words - tagged_names
    # An entry with an ordinary given name is a person, whatever the surname, and may have private namesakes.
    tagged_names = {name for name in tagged_names if score_given_name(name[1:]) < MAX_NAME_SCORE}
    words |= set(gazetteer["name"].str.replace("(?:镇|乡|街道)$", ""))
    # Posts name these far more often than they name any private person with the same spelling.
    prominent_words = {
        *gazetteer.filter(pl.col("kind").is_in(["county", "prefecture"]))["name"],
        *name_lists["homographs"].split(),
    }
    words |= prominent_words
    tokens = sorted(filter(has_name_initial, words | tagged_names))
    tokens = [token for token in tokens if token in prominent_words or not is_common_name(token)]
    return pl.DataFrame({"token": tokens, "is_ambiguous": [token not in words for token in tokens]})


if __name__ == "__main__":
    build_homographs(Path(sys.argv[1]), Path(sys.argv[2])).write_parquet(
        ASSETS_DIRECTORY / "privacy/homographs.parquet", compression_level=19
    )
