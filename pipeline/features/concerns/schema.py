"""The identifier and result types of the concerns step."""

import math
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, TypedDict

from ...core.formatting import format_list
from ...core.i18n import t
from ...posts.tendency import Z95
from ...storage.results import StepId
from .settings import ConcernOverride

NEGATIVE_EMOTIONS = ("angry", "sad", "fear")
#: An emotion is listed when at least this share of a concern's original posts has it.
_MIN_EMOTION_SHARE = 0.25
_MIN_NEW_POST_COUNT = 3

#: `deferred` means that the subject is mentioned with an `Evasion`. It counts as unanswered.
Verdict = Literal["answered", "deferred", "unanswered"]
Evasion = Literal["promise", "courtesy", "threat", "refusal"]
Stance = Literal["critical", "neutral", "defending", "approving"]
#: How a concern ages in a disaster: a relief need must be followed up, a transient one lapses, any other stays open.
Lifetime = Literal["relief", "transient"]
Trend = Literal["new", "rising", "falling", "steady", "quiet"]


class ConcernsMetadata(TypedDict):
    """The point count, the share of posts sampled, and the words too frequent to distinguish concerns."""

    concerns: int
    share_read: float
    common: list[str]
    #: The number of source texts when the titles were last chosen, and a digest of the settings used.
    fitted_on: int
    fit_key: str


CONCERNS_STEP = StepId[ConcernsMetadata]("concerns")


@dataclass(frozen=True)
class StatementMatch:
    """A statement's `verdict` on a concern, and the `sentence` that answers or evades it (otherwise empty)."""

    sentence: str
    verdict: Verdict
    evasion: Evasion | None = None

    @property
    def answered(self) -> bool:
        """Whether `verdict` is `answered`."""
        return self.verdict == "answered"


@dataclass(frozen=True)
class Answer:
    """A `sentence` that answers a concern: from post `row` by `author`, or from the statement if `row` is None."""

    sentence: str
    #: None for a statement without a publication time.
    time: datetime | None
    author: str | None = None
    row: int | None = None


@dataclass(frozen=True)
class Concern:
    """A concern or, if `is_viewpoint`, a viewpoint within a selection. A viewpoint is never checked for an answer.

    `own_count` counts original posts, which `emotion_counts` splits by emotion. `headline` is a sentence of post `row`.
    """

    id: int
    #: Identifies the concern across runs, unlike `id`.
    key: str
    #: The title: a question, demand, need, complaint or viewpoint in the public's words.
    subject: str
    #: The English name of its aspect, if it has one.
    aspect: str | None
    #: The translated tag, and the kind of department or company team that would answer.
    category: str | None
    department: str
    headline: str
    row: int
    #: Whether `headline` may be quoted in a report.
    quotable: bool
    own_count: int
    copy_count: int
    media_count: int
    emotion_counts: dict[str, int]
    #: Original posts in the last trend window of the selection, and in the preceding window.
    recent_count: int
    earlier_count: int
    #: The first original post in the event, regardless of the selection.
    first_time: datetime
    #: Whether `first_time` is in the last trend window, which is not the event's first.
    is_recent: bool
    #: The adcode of the prefecture that its posts mainly name, if any.
    place: str | None
    #: None without a statement.
    match: StatementMatch | None
    #: The analyst's verdict.
    override: ConcernOverride | None
    #: The earliest answer found by the program; see `answer`.
    detected_answer: Answer | None
    #: Whether an institution's post states a fact on the concern's subject, even if it is not detected as an answer.
    is_covered: bool
    is_viewpoint: bool = False
    #: The side that a viewpoint's aspect takes toward those responsible, if it has an aspect.
    stance: Stance | None = None
    lifetime: Lifetime | None = None

    @property
    def needs_review(self) -> bool:
        """Whether a post on its subject may answer it, so that a report must not call it unanswered."""
        return self.is_covered and not (self.detected_answer or self.match or self.override)

    @property
    def is_checked(self) -> bool:
        """Whether a report may state that no answer was seen. Posts are searched reliably only for an aspect."""
        return bool(self.aspect or self.match or self.override) and not self.needs_review

    @property
    def answered(self) -> bool:
        """Whether the statement or an institution's post answers the concern, with `override` taking precedence."""
        return self.override.answered if self.override else self.detected_answer is not None

    @property
    def answer(self) -> Answer | None:
        """The `detected_answer`, unless the analyst rejected it."""
        return self.detected_answer if self.answered else None

    @property
    def verdict(self) -> Verdict:
        """`answered`; `deferred` if the statement only evades the concern; otherwise `unanswered`."""
        if self.answered:
            return "answered"
        return "deferred" if self.match and self.match.evasion and not self.override else "unanswered"

    @property
    def trend(self) -> Trend:
        """`new` if first raised in the last window; `rising` or `falling` by a 95% sign test; `steady` or `quiet`."""
        if self.is_recent and self.recent_count >= _MIN_NEW_POST_COUNT:
            return "new"
        change, total = self.recent_count - self.earlier_count, self.recent_count + self.earlier_count
        if abs(change) > Z95 * math.sqrt(total):
            return "rising" if change > 0 else "falling"
        return "steady" if self.recent_count else "quiet"

    @property
    def emotion_label(self) -> str:
        """The translated list of dominant negative emotions, most frequent first."""
        dominant_emotions = sorted(
            (name for name in NEGATIVE_EMOTIONS if self.emotion_counts[name] >= _MIN_EMOTION_SHARE * self.own_count),
            key=self.emotion_counts.__getitem__,
        )
        return format_list(t(f"posts.emotion.{name}") for name in reversed(dominant_emotions)) or t(
            "voices.concerns.calm"
        )
