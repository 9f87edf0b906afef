"""Content blocks that presenters build and that both pages and reports render.

Every string is plain text in the current language; the renderer escapes it. A `key` is the value that a click on a
bar, row or node returns to the page, and is never displayed.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

import polars as pl

from ..core.errors import InsufficientDataError, StepFailedError
from .map_block import Map

#: The columns that `Quotes.from_posts` reads.
QUOTE_COLUMNS = ("id", "text", "author", "time", "has_clock", "source", "source_row", "polarity")


@dataclass(frozen=True)
class Text:
    """A paragraph. Style `lead` is a section's opening conclusion; `note` is small print; reports number `item`."""

    text: str
    style: Literal["lead", "body", "item", "note", "warning"] = "body"
    #: Identifies the paragraph within its report section, independently of its figures and its index.
    key: str = field(default="", compare=False)
    #: The `Selection` of the posts behind the paragraph; by default the report's. `rows` restricts it further.
    selection: Any = field(default=None, compare=False)
    rows: Sequence[int] | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Heading:
    """A subheading within a section."""

    text: str


@dataclass(frozen=True)
class Metric:
    """A labelled headline value, already formatted."""

    label: str
    value: str
    #: Shown under the value, such as its interval.
    note: str = ""
    #: A page's tooltip, for the method.
    help: str = ""


@dataclass(frozen=True)
class MetricGroup:
    """Metrics displayed side by side."""

    items: Sequence[Metric]


@dataclass(frozen=True)
class Table:
    """A table whose column names are its headings. Numbers stay numeric for sorting and Excel export."""

    title: str
    rows: pl.DataFrame
    #: Columns of shares from 0 to 1. Other floats are displayed with `digits` decimal places.
    percent: Sequence[str] = ()
    digits: int = 2
    keys: Sequence[Any] | None = None
    note: str = ""
    #: Whether a printed report has every row, instead of only the first ones.
    is_printed_whole: bool = False


@dataclass(frozen=True)
class Quote:
    """A stored post, quoted verbatim."""

    id: str
    text: str
    author: str | None
    time: datetime
    has_clock: bool
    source: str
    source_row: int
    polarity: str | None = None
    note: str = ""


@dataclass(frozen=True)
class Quotes:
    """A titled list of quoted posts."""

    title: str
    items: Sequence[Quote]
    #: As in `Text`. The report editor offers replacements from these posts.
    key: str = field(default="", compare=False)
    selection: Any = field(default=None, compare=False)
    rows: Sequence[int] | None = field(default=None, compare=False)

    @classmethod
    def from_posts(cls, title: str, posts: pl.DataFrame) -> "Quotes":
        """Build the block from the `QUOTE_COLUMNS` of `posts`, plus its `note` column if present."""
        columns = [*QUOTE_COLUMNS, *(["note"] if "note" in posts.columns else [])]
        return cls(title, [Quote(**post) for post in posts.select(columns).iter_rows(named=True)])


@dataclass(frozen=True)
class Series:
    """`x` holds times, numbers or category names. None in `y` is missing, and breaks a line."""

    name: str
    x: Sequence[Any]
    y: Sequence[float | None]
    kind: Literal["line", "dashed", "step", "bar", "area", "points"] = "line"
    #: One colour, or one for each bar or point. By default the next of `palette.category`.
    colour: str | Sequence[str] | None = None
    #: An interval: a band around a line, whiskers on bars and points.
    low: Sequence[float | None] | None = None
    high: Sequence[float | None] | None = None
    #: Drawn against the chart's `second` axis.
    second: bool = False
    keys: Sequence[Any] | None = None
    hover: Sequence[str] | None = None


@dataclass(frozen=True)
class Axis:
    """The label, format, limits and scale of a chart axis."""

    label: str = ""
    percent: bool = False
    limits: tuple[float, float] | None = None
    log: bool = False


@dataclass(frozen=True)
class Span:
    """A shaded interval of the x axis. A `break` is cut out of a time axis, with the values in it."""

    start: Any
    end: Any
    label: str
    kind: Literal["stage", "gap", "break"] = "stage"


@dataclass(frozen=True)
class Mark:
    """A labelled line across the chart, at a value of one axis."""

    at: Any
    label: str
    axis: Literal["x", "y"] = "x"
    colour: str | None = None


@dataclass(frozen=True)
class Chart:
    """A plot of one or more series. With `horizontal`, `x` still holds the categories, ordered top to bottom."""

    title: str
    series: Sequence[Series]
    x: Axis = Axis()
    y: Axis = Axis()
    second: Axis = Axis()
    stacked: bool = False
    horizontal: bool = False
    spans: Sequence[Span] = ()
    marks: Sequence[Mark] = ()
    note: str = ""


@dataclass(frozen=True)
class Heatmap:
    """`values[row][column]`, with rows from top to bottom."""

    title: str
    rows: Sequence[str]
    columns: Sequence[str]
    values: Sequence[Sequence[float | None]]
    percent: bool = False
    note: str = ""


@dataclass(frozen=True)
class Node:
    """A graph node. `size` is a positive weight that the renderer scales; in a Sankey, `x` is the column index."""

    label: str
    colour: str
    x: float = 0
    y: float = 0
    size: float = 1
    hover: str = ""
    key: Any = None


@dataclass(frozen=True)
class Link:
    """A weighted edge between the nodes at indices `source` and `target`."""

    source: int
    target: int
    weight: float = 1
    colour: str | None = None


@dataclass(frozen=True)
class Network:
    """A graph with precomputed node positions. `legend` maps a label to its colour."""

    title: str
    nodes: Sequence[Node]
    links: Sequence[Link]
    legend: Mapping[str, str] = field(default_factory=dict)
    note: str = ""


@dataclass(frozen=True)
class Sankey:
    """A flow diagram whose nodes are arranged in `columns`."""

    title: str
    nodes: Sequence[Node]
    links: Sequence[Link]
    columns: Sequence[str] = ()
    note: str = ""


@dataclass(frozen=True)
class Cloud:
    """A word cloud with a weight and an optional colour per word."""

    title: str
    weights: Mapping[str, float]
    colours: Mapping[str, str] = field(default_factory=dict)
    note: str = ""


GraphicBlock = Chart | Heatmap | Network | Sankey | Cloud | Map


@dataclass(frozen=True)
class Row:
    """Blocks rendered side by side on a page and sequentially in a report."""

    blocks: Sequence["Block"]


Block = Text | Heading | MetricGroup | Table | Quotes | Row | GraphicBlock


@dataclass(frozen=True)
class Section:
    """A titled sequence of blocks."""

    title: str
    blocks: Sequence[Block]


def flatten_blocks(blocks: Iterable[Block]) -> list[Block]:
    """Return `blocks` with every `Row` recursively replaced by its children."""
    return [
        child_block
        for block in blocks
        for child_block in (flatten_blocks(block.blocks) if isinstance(block, Row) else [block])
    ]


def build_section_or_warning(title: str, build_section: Callable[[], Section]) -> Section:
    """Return `build_section()`, or a warning section if the data are insufficient or a step failed."""
    try:
        return build_section()
    except (InsufficientDataError, StepFailedError) as error:
        return Section(title, [Text(str(error), "warning")])
