"""The identifier and result types of the chronology step."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal, NotRequired, TypedDict, get_args

from ...storage.results import StepId

DevelopmentKind = Literal["incident", "impact", "response", "finding", "recovery", "correction", "reaction"]
DEVELOPMENT_KINDS: tuple[DevelopmentKind, ...] = get_args(DevelopmentKind)
#: What a headline or sentence contributes to the account of an event. See assets/chronology/roles.toml.
Role = Literal[
    "incident",
    "casualty",
    "damage",
    "measure",
    "statement",
    "remedy",
    "cause",
    "investigation",
    "penalty",
    "market",
    "recovery",
    "reaction",
    "forecast",
    "other",
    "correction",
    "story",
]
ROLES: tuple[Role, ...] = get_args(Role)
#: Forecasts and other texts, which are absent here, report no development.
KIND_BY_ROLE: dict[Role, DevelopmentKind] = {
    "incident": "incident",
    "casualty": "impact",
    "damage": "impact",
    "measure": "response",
    "statement": "response",
    "remedy": "response",
    "cause": "finding",
    "investigation": "response",
    "penalty": "response",
    "market": "impact",
    "recovery": "recovery",
    "reaction": "reaction",
    "story": "reaction",
    "correction": "correction",
}
CASUALTY_MEASURES = ("dead", "missing", "injured", "ill")
#: With fewer developments, the file is reported as too thin for a chronology.
MIN_DEVELOPMENT_COUNT = 3


class WaveMetadata(TypedDict):
    """A later wave of discussion: its ISO 8601 `start` and its new `terms`."""

    start: str
    terms: list[str]


class ChronologyMetadata(TypedDict):
    """The proposed event `name` (empty if there is none) and the most frequent `places` and `terms`.

    A result of an earlier version, which is shown until the next run ends, lacks the fields that are not required.
    """

    name: str
    #: The ISO 8601 date from which posts are frequent.
    onset: str
    places: list[str]
    terms: list[str]
    is_comment_file: bool
    #: Whether the tables `excerpts` and `additional_tolls` exist.
    has_story: NotRequired[bool]
    #: Whether the posts are everyday discussion, with no incident and no dispute.
    is_routine: NotRequired[bool]
    #: The name of each party to a brand's dispute, followed by its usual alias if it has one.
    parties: NotRequired[list[list[str]]]
    #: Only for a file without news items.
    waves: NotRequired[list[WaveMetadata]]
    #: Actions with their objects (起诉某人) that many posts name but none retells as a fact. Only without news items.
    mentions: NotRequired[list[str]]
    #: Terms that are far more frequent than in general text. Only without news items.
    distinctive_terms: NotRequired[list[str]]


CHRONOLOGY_STEP = StepId[ChronologyMetadata]("chronology")


@dataclass(frozen=True)
class Development:
    """A group of equivalent headlines, or an entry that the analyst added.

    `time` is the first appearance in the file, and `row` is that post (None for an added entry).
    """

    #: The `hash_text` of the headline, or the id of an added entry.
    key: str
    time: datetime
    has_clock: bool
    kind: DevelopmentKind
    headline: str
    post_count: int
    #: The first institution that posted it, otherwise the one that its posts cite, otherwise None.
    institution: str | None
    #: Whether `institution` is only cited in another account's post.
    is_cited: bool
    row: int | None
    #: The time and row of the first post by `institution`, unless it is only cited.
    institution_time: datetime | None = None
    institution_row: int | None = None
    score: float = 0
    #: The `hash_text` of every headline in the group. Edits refer to any one of them.
    digests: tuple[str, ...] = ()
    #: Whether the headline gives a total that a later report may supersede.
    has_total: bool = False
    is_selected: bool = True
    is_pinned: bool = False
    is_hidden: bool = False
    is_edited: bool = False
    #: `other` if only `kind` is known.
    role: Role = "other"
    #: Whether the headline is a private account's unverified retelling, in a file without news items.
    is_retold: bool = False


@dataclass(frozen=True)
class Excerpt:
    """The `text` with which the summary states the development `key`, and the post that it is from."""

    key: str
    text: str
    row: int | None
    time: datetime
    #: Whether `text` states a date of its own.
    is_dated: bool
    institution: str | None
    is_cited: bool
    #: Whether the post is by an institution or has the form of a news item.
    is_news: bool
    #: Whether `text` states the event itself.
    is_lead: bool
    #: The first date in `text`. None also in a result of an earlier version.
    stated_date: date | None = None


@dataclass(frozen=True)
class Toll:
    """A figure that an institution reported. `phrase` is verbatim, such as 302人遇难."""

    #: A key of `algorithms.figures.MEASURE_WORDS`, such as `dead`.
    measure: str
    value: float
    phrase: str
    #: The place that the sentence names for the figure, or an empty string.
    area: str
    #: The time of the first post with this report.
    time: datetime
    has_clock: bool
    #: The report's own "as of" phrase, verbatim, or an empty string.
    as_of: str
    #: Empty for an unverified figure, which no institution posted or is cited for.
    institution: str
    is_cited: bool
    row: int
    #: Whether this is the figure in force for its measure.
    is_latest: bool


@dataclass(frozen=True)
class Correction:
    """A `claim` that an institution denied in `statement`, and the counts of posts repeating it around `time`."""

    claim: str
    statement: str
    time: datetime
    has_clock: bool
    institution: str
    is_cited: bool
    row: int
    count_before: int
    count_after: int


@dataclass(frozen=True)
class SummarySentence:
    """A sentence of the event summary, or the developments of one `day`, and the rows of the posts behind it."""

    role: Literal["subject", "event", "tolls", "development", "retellings", "terms", "waves", "remarks"]
    text: str
    rows: tuple[int, ...]
    day: date | None = None
