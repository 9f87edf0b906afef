"""Unique display names for an event's source files, so that a file name and a row number identify one row."""

import re
from collections.abc import Callable, Sequence
from itertools import count

_STEM_AND_EXTENSIONS = re.compile(r"(.*?)((?:\.[A-Za-z]+)*)\Z", re.DOTALL)


def make_unique_name(name: str, is_taken: Callable[[str], bool]) -> str:
    """Return `name`, or if it is taken, `name` with the lowest free number before its extensions: `a (2).csv.gz`."""
    if not is_taken(name):
        return name
    candidates = (_STEM_AND_EXTENSIONS.sub(rf"\1 ({number})\2", name, count=1) for number in count(2))
    return next(candidate for candidate in candidates if not is_taken(candidate))


def deduplicate_names(names: Sequence[str]) -> list[str]:
    """Number each repetition in `names`. The first occurrence of every name is unchanged."""
    taken_names = set(names)
    if len(taken_names) == len(names):
        return list(names)
    unique_names: list[str] = []
    for name in names:
        unique_names.append(make_unique_name(name, taken_names.__contains__) if name in unique_names else name)
        taken_names.add(unique_names[-1])
    return unique_names
