"""Identifiers and result metadata of the steps that build the post table or that several features read."""

from typing import Literal, TypedDict

from ..storage.results import StepId

#: The `stage` value that denotes the entire event.
ALL_STAGES = 0

EventType = Literal["disaster", "brand", "general"]


class EmptyMetadata(TypedDict):
    """The metadata of a step that stores only tables."""


class CopiesMetadata(TypedDict):
    """`distinct` is the number of near-duplicate groups."""

    distinct: int


class RelevanceMetadata(TypedDict):
    """`irrelevant` is the number of posts that the analyst's include and exclude words leave out."""

    irrelevant: int
    #: The words that characterise the event, the most characteristic first.
    keywords: list[str]
    #: Whether the posts share no subject.
    lacks_event: bool


class WindowMetadata(TypedDict):
    """The event's time window. Times are ISO 8601 timestamps."""

    #: Midnight of the first day, and midnight after the last day.
    start: str
    end: str
    #: The times of the first and last post in the window.
    first: str
    last: str
    covered_until: str
    last_hour_cut: bool
    #: The numbers of posts outside the window.
    posts_before: int
    posts_after: int
    #: Whether the analyst's bounds differ from the detected ones.
    is_manual: bool


class ClassifyMetadata(TypedDict):
    """The sentiment `model`, the number of `texts` it scored and the number `rescored` by a cascade."""

    model: str
    texts: int
    rescored: int


class TopicFitMetadata(TypedDict):
    """The fitted and `suggested` topic counts, the sample size (`fitted_on`) and the model's quality metrics."""

    count: int
    suggested: int
    fitted_on: int
    #: The number of counted posts at the time of the fit.
    counted_posts: int
    coherence: float
    diversity: float


class TopicsMetadata(TopicFitMetadata):
    """`unassigned` is the share of counted posts without a topic."""

    unassigned: float


class KeywordsMetadata(TypedDict):
    """`hours` is the length of the periods in which bursts are detected."""

    hours: int


class EventTypeMetadata(TypedDict):
    """The `event_type` in force, the `detected_type`, and the share of posts with each type's vocabulary."""

    event_type: EventType
    detected_type: EventType
    disaster_share: float
    brand_share: float
    has_casualties: bool
    #: The share of positive posts with prayers, encouragement or thanks.
    solidarity_share: float


WORDS_STEP = StepId[EmptyMetadata]("words")
COPIES_STEP = StepId[CopiesMetadata]("copies")
RELEVANCE_STEP = StepId[RelevanceMetadata]("relevance")
WINDOW_STEP = StepId[WindowMetadata]("window")
CLASSIFY_STEP = StepId[ClassifyMetadata]("classify")
PLACE_STEP = StepId[EmptyMetadata]("place")
HOTSPOTS_STEP = StepId[EmptyMetadata]("hotspots")
LABELLED_STEP = StepId[EmptyMetadata]("labelled")
EVENT_TYPE_STEP = StepId[EventTypeMetadata]("event_type")
STAGES_STEP = StepId[EmptyMetadata]("stages")
TOPICS_STEP = StepId[TopicsMetadata]("topics")
POSTS_STEP = StepId[EmptyMetadata]("posts")
KEYWORDS_STEP = StepId[KeywordsMetadata]("keywords")
