"""Conversion of a report's blocks to the numbered paragraphs, tables and images that Word, PDF and HTML share."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Literal

from ..core.formatting import format_date, format_datetime, format_number, join_sentences, require_year
from ..core.i18n import Language, get_language, t, use_language
from . import blocks
from .document_text import nest_quotation_marks, normalize_spacing, sanitize_text, truncate_text
from .graphics.canvas import MATPLOTLIB_LOCK, TEXT_WIDTH_MM
from .graphics.charts import CHART_HEIGHT_MM, render_chart_png
from .graphics.diagrams import render_heatmap_png, render_network_png, render_sankey_png
from .graphics.maps import render_map_png
from .graphics.word_cloud import render_cloud_png
from .map_block import Map
from .report import Report
from .table_layout import TABLE_FONT_SIZE, Grid, build_metric_grids, build_table_grid

logger = logging.getLogger(__name__)

MAX_QUOTE_LENGTH = 160
BRIEFING_CHART_HEIGHT_MM = 32
_PSEUDONYM_PATTERN = re.compile("用户[0-9a-f]{8}")


@dataclass(frozen=True)
class Paragraph:
    """A paragraph of text with a named style."""

    style: Literal["heading", "annex", "subheading", "body", "lead_in", "note", "quote", "source"]
    text: str
    #: A run-in heading, printed before `text` in the heading font.
    label: str = ""


@dataclass(frozen=True)
class Image:
    """A captioned PNG image."""

    caption: str
    png: bytes
    note: str
    style: Literal["image"] = "image"

    @property
    def height_mm(self) -> float:
        """The height in millimetres when scaled to the text width."""
        width, height = (int.from_bytes(self.png[offset : offset + 4]) for offset in (16, 20))
        return TEXT_WIDTH_MM * height / width


Element = Paragraph | Grid | Image


@dataclass(frozen=True)
class Typography:
    """Font sizes and the body line pitch, in points."""

    masthead: float
    title: float
    body: float
    pitch: float
    quote: float
    small: float
    table: float = TABLE_FONT_SIZE
    #: Between paragraphs.
    gap: float = 0


#: GB/T 9704 sets 22 lines of 16 pt on a page.
OFFICIAL_TYPOGRAPHY = Typography(masthead=40, title=22, body=16, pitch=28.5, quote=14, small=10.5)
ENGLISH_TYPOGRAPHY = Typography(masthead=28, title=18, body=12, pitch=17, quote=11, small=9.5, gap=6)


@dataclass(frozen=True)
class Layout:
    """A report's header, elements and typography, ready for a writer."""

    masthead: str
    #: Above the red rule: who issues it on the left, the date on the right.
    issuer: str
    date: str
    title: str
    elements: list[Element]
    type: Typography
    #: At the top and the bottom, in millimetres.
    margins: tuple[int, int] = (37, 35)
    language: str = field(default_factory=get_language)
    fields: dict[str, str] = field(default_factory=dict)


def format_ordinal(count: int) -> str:
    """Format `count` (1 to 99) as Chinese numerals in Chinese, and as digits otherwise."""
    if get_language() != "zh":
        return str(count)
    digits = ["", *"一二三四五六七八九"]
    tens, ones = divmod(count, 10)
    return (digits[tens] if tens > 1 else "") + ("十" if tens else "") + digits[ones]


def format_quote_source(quote: blocks.Quote, is_brief: bool = False) -> str:
    """Return the attribution of `quote`: its author, time and note, and its source file and row in parentheses.

    A pseudonym is replaced by a generic noun. `is_brief` omits the time of day and the note.
    """
    author = quote.author if quote.author and not _PSEUDONYM_PATTERN.fullmatch(quote.author) else ""
    timestamp = format_datetime(quote.time) if quote.has_clock and not is_brief else format_date(quote.time)
    author = author or (t("report.quote.private_author") if quote.author else "")
    return t(
        "report.quote.source",
        details=t("report.comma").join(filter(None, (author, timestamp, "" if is_brief else quote.note))),
        location=t("posts.source", file=quote.source, row=quote.source_row),
    )


def _render_graphic(block: blocks.GraphicBlock, chart_height_mm: float = CHART_HEIGHT_MM) -> bytes:
    with MATPLOTLIB_LOCK:
        match block:
            case blocks.Chart():
                return render_chart_png(block, chart_height_mm)
            case blocks.Heatmap():
                return render_heatmap_png(block)
            case blocks.Network():
                return render_network_png(block)
            case blocks.Sankey():
                return render_sankey_png(block)
            case blocks.Cloud():
                return render_cloud_png(block)
            case Map():
                return render_map_png(block)


@dataclass(frozen=True)
class _BlockReference:
    """Compares by the identity of `block`, which is unhashable. Holding the block prevents reuse of its id."""

    identity: int
    block: blocks.GraphicBlock = field(compare=False)


@lru_cache(maxsize=48)
def _render_graphic_cached(reference: _BlockReference, chart_height_mm: float, language: str) -> bytes:
    """Cache the graphics of the editor's sections, which are laid out again after every edit."""
    return _render_graphic(reference.block, chart_height_mm)


def _render_graphic_in_language(block: blocks.GraphicBlock, chart_height_mm: float, language: Language) -> bytes:
    with use_language(language):
        return _render_graphic(block, chart_height_mm)


class _LayoutBuilder:
    """Converts blocks to elements, numbering headings, figures and tables."""

    def __init__(self, report: Report) -> None:
        self.counts: Counter[str] = Counter()
        self.report = report
        self.chart_height_mm = BRIEFING_CHART_HEIGHT_MM if report.one_page else CHART_HEIGHT_MM
        self.future_by_block_id: dict[int, Future[bytes]] = {}

    def delegate_graphics(self, report: Report, executor: Executor) -> None:
        """Submit every second graphic of `report` to `executor`."""
        sections = (*report.sections, *report.annexes)
        all_blocks = blocks.flatten_blocks(block for section in sections for block in section.blocks)
        for block in [block for block in all_blocks if isinstance(block, blocks.GraphicBlock)][::2]:
            self.future_by_block_id[id(block)] = executor.submit(
                _render_graphic_in_language, block, self.chart_height_mm, get_language()
            )

    def format_numbered_title(self, element_type: str, title: str) -> str:
        """Return `title` prefixed with the next number for `element_type`."""
        self.counts[element_type] += 1
        count = self.counts[element_type]
        return t(
            f"report.numbered.{element_type}", n=count, ordinal=format_ordinal(count), title=normalize_spacing(title)
        )

    def layout_table(self, block: blocks.Table) -> Iterator[Element]:
        """Yield the table's grid and note; yield nothing if it has no rows."""
        if block.rows.is_empty():
            return
        yield (grid := build_table_grid(self.format_numbered_title("table", block.title), block))
        visible_row_count, row_count = len(grid.rows) - 1, block.rows.height
        truncation_note = (
            t("report.table_cut", shown=visible_row_count, rows=format_number(row_count))
            if visible_row_count < row_count
            else ""
        )
        yield Paragraph("note", normalize_spacing(join_sentences(block.note, truncation_note)))

    def layout_graphic(self, block: blocks.GraphicBlock) -> Iterator[Element]:
        """Yield the rendered image, or a note if rendering fails."""
        try:
            if future := self.future_by_block_id.get(id(block)):
                png = future.result()
            else:
                png = _render_graphic_cached(_BlockReference(id(block), block), self.chart_height_mm, get_language())
        except Exception:
            logger.exception("failed to render a graphic block")
            yield Paragraph("note", t("report.picture_failed", title=sanitize_text(block.title)))
        else:
            yield Image(self.format_numbered_title("figure", block.title), png, normalize_spacing(block.note))

    def layout_block(self, block: blocks.Block) -> Iterator[Element]:
        """Yield the elements of one block."""
        match block:
            case blocks.Row():
                for child_block in block.blocks:
                    yield from self.layout_block(child_block)
            case blocks.Text(style="item"):
                self.counts["item"] += 1
                yield Paragraph("body", normalize_spacing(t("report.item", n=self.counts["item"], text=block.text)))
            case blocks.Text():
                yield Paragraph("note" if block.style == "note" else "body", normalize_spacing(block.text))
            case blocks.Heading():
                yield Paragraph("subheading", self.format_numbered_title("subheading", block.text))
            case blocks.MetricGroup():
                yield from build_metric_grids(block)
            case blocks.Table():
                yield from self.layout_table(block)
            case blocks.Quotes():
                if block.items and block.title:
                    title = sanitize_text(block.title)
                    has_colon = ":" in title or "：" in title
                    yield Paragraph("lead_in", title if has_colon else t("report.quotes_title", title=title))
                for quote in block.items:
                    yield Paragraph("quote", f"“{truncate_text(sanitize_text(quote.text), MAX_QUOTE_LENGTH)}”")
                    with require_year(self.report.spans_years):
                        source = format_quote_source(quote, self.report.one_page)
                    yield Paragraph("source", normalize_spacing(t("report.quote.attribution", source=source)))
            case _:
                yield from self.layout_graphic(block)

    def layout_report(self, report: Report) -> Iterator[Element]:
        """Yield the elements of every section and annex, and the data note."""
        sections_by_style: dict[Literal["heading", "annex"], Sequence[blocks.Section]] = {
            "heading": report.sections,
            "annex": report.annexes,
        }
        for style, sections in sections_by_style.items():
            for section in sections:
                self.counts["subheading"] = self.counts["item"] = 0
                section_blocks = _unnumber_single_item(section.blocks)
                elements = [element for block in section_blocks for element in self.layout_block(block)]
                if report.one_page:
                    yield from _add_run_in_heading(section.title, elements, is_list=self.counts["item"] > 1)
                else:
                    yield Paragraph(style, self.format_numbered_title(style, section.title))
                    yield from elements
        yield Paragraph("note", normalize_spacing(report.note))


def _unnumber_single_item(section_blocks: Sequence[blocks.Block]) -> Sequence[blocks.Block]:
    """Return `section_blocks` with a list of one item converted to a body paragraph."""
    items = [block for block in section_blocks if isinstance(block, blocks.Text) and block.style == "item"]
    if len(items) != 1:
        return section_blocks
    return [replace(items[0], style="body") if block is items[0] else block for block in section_blocks]


def _add_run_in_heading(title: str, elements: list[Element], is_list: bool) -> list[Element]:
    """Set `title` as the label of the first paragraph, or on its own line before a list or any other element."""
    label = t("editor.run_in_heading", title=sanitize_text(title))
    if elements and isinstance(elements[0], Paragraph) and elements[0].style == "body" and not is_list:
        return [replace(elements[0], label=label), *elements[1:]]
    return [Paragraph("lead_in", "", label), *elements]


def build_layout(report: Report, executor: Executor | None = None) -> Layout:
    """Lay out `report` in the current language, rendering its graphics, half of them in `executor` if given."""
    builder = _LayoutBuilder(report)
    if executor:
        builder.delegate_graphics(report, executor)
    return Layout(
        masthead=report.masthead or t("report.masthead.briefing" if report.one_page else "report.masthead.report"),
        issuer=sanitize_text(report.issuer),
        date=format_date(report.date, include_year=True),
        title=sanitize_text(report.title),
        elements=[
            replace(element, text=nest_quotation_marks(element.text)) if isinstance(element, Paragraph) else element
            for element in builder.layout_report(report)
            if not isinstance(element, Paragraph) or element.text or element.label
        ],
        fields={name: sanitize_text(value) for name, value in report.fields.items()},
        type=OFFICIAL_TYPOGRAPHY if get_language() == "zh" else ENGLISH_TYPOGRAPHY,
    )


def build_text_layout(report: Report) -> Layout:
    """Lay out `report` without its graphics, for measuring its text."""
    sections = [
        replace(section, blocks=[block for block in section.blocks if not isinstance(block, blocks.GraphicBlock)])
        for section in report.sections
    ]
    return build_layout(replace(report, sections=sections))
