"""Writes a report as an editable Word document, laid out after GB/T 9704. The fonts are named, not embedded."""

import io
from copy import deepcopy
from datetime import UTC, datetime
from functools import cache
from itertools import zip_longest

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH as Align
from docx.enum.text import WD_TAB_ALIGNMENT
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.oxml.xmlchemy import BaseOxmlElement
from docx.shared import Mm, Pt, RGBColor
from docx.styles.style import ParagraphStyle
from docx.text.paragraph import Paragraph

from ..fonts import remove_unsupported_symbols
from ..graphics.canvas import TEXT_WIDTH_MM
from ..layout import Image, Layout
from ..table_layout import Grid

XIAOBIAOSONG, FANGSONG, HEITI, KAITI, SONGTI = "方正小标宋简体", "仿宋", "黑体", "楷体", "宋体"
RED, BLACK, GREY = "D0121B", "000000", "555555"
_ALIGNMENTS = {"left": Align.LEFT, "center": Align.CENTER, "right": Align.RIGHT}
_OUTLINE_LEVELS = {"heading": 0, "annex": 0, "subheading": 1}
_LABEL_STYLE_NAME = "Run-in Heading"

Styles = dict[str, ParagraphStyle]


def _create_element(tag: str, *children: BaseOxmlElement, **attributes: object) -> BaseOxmlElement:
    element = OxmlElement(f"w:{tag}", {qn(f"w:{name}"): str(value) for name, value in attributes.items()})
    element.extend(children)
    return element


def _create_border(side: str, width_eighth_points: int, colour: str = BLACK) -> BaseOxmlElement:
    return _create_element(side, val="single", sz=width_eighth_points, space=0, color=colour)


def define_styles(document: Document, layout: Layout, retain_existing: bool = False) -> Styles:
    """Define the paragraph styles and return them by element style. `retain_existing` leaves a template's unchanged."""
    existing_names = {style.name for style in document.styles} if retain_existing else set()
    typography, is_chinese = layout.type, layout.language == "zh"
    indent, gap = 2 * typography.body * is_chinese, typography.gap

    def define_style(
        name: str,
        font: str,
        size: float,
        pitch: float | None = None,
        align: Align = Align.LEFT,
        *,
        colour: str = BLACK,
        first_line_indent: float = 0,
        space_before: float = 0,
        space_after: float = 0,
        keep_with_next: bool = False,
    ) -> ParagraphStyle:
        document_styles = document.styles
        paragraph_style: ParagraphStyle = (
            document_styles[name]
            if name in document_styles
            else document_styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        )
        if name in existing_names:
            return paragraph_style
        # The built-in styles come with theme fonts, colours and borders.
        paragraph_style.element._remove_rPr()
        paragraph_style.element._remove_pPr()
        paragraph_style.font.name, paragraph_style.font.size, paragraph_style.font.color.rgb = (
            "Times New Roman",
            Pt(size),
            RGBColor.from_string(colour),
        )
        paragraph_style.font.bold = not is_chinese and font in (HEITI, XIAOBIAOSONG)
        paragraph_style.element.rPr.rFonts.set(qn("w:eastAsia"), font)
        paragraph_style.element.rPr.rFonts.set(qn("w:hint"), "eastAsia" if is_chinese else "default")
        paragraph_style.element.rPr.append(_create_element("lang", val="en-GB", eastAsia="zh-CN"))
        paragraph_format = paragraph_style.paragraph_format
        paragraph_format.alignment, paragraph_format.first_line_indent, paragraph_format.keep_with_next = (
            align,
            Pt(first_line_indent),
            keep_with_next,
        )
        paragraph_format.line_spacing, paragraph_format.space_before, paragraph_format.space_after = (
            Pt(pitch or 1.4 * size),
            Pt(space_before),
            Pt(space_after),
        )
        paragraph_format.widow_control = True
        return paragraph_style

    body_alignment = Align.JUSTIFY if is_chinese else Align.LEFT
    styles = {
        "body": define_style(
            "Normal",
            FANGSONG,
            typography.body,
            typography.pitch,
            body_alignment,
            first_line_indent=indent,
            space_after=gap,
        ),
        "masthead": define_style(
            "Masthead", XIAOBIAOSONG, typography.masthead, None, Align.CENTER, colour=RED, space_after=6
        ),
        "issuer": define_style("Issuer", FANGSONG, typography.quote),
        "title": define_style(
            "Title", XIAOBIAOSONG, typography.title, None, Align.CENTER, space_before=10, space_after=6
        ),
        "heading": define_style(
            "Heading 1",
            HEITI,
            typography.body,
            typography.pitch,
            first_line_indent=indent,
            space_before=gap,
            keep_with_next=True,
        ),
        "annex": define_style("Annex", HEITI, typography.body, typography.pitch, keep_with_next=True),
        "lead_in": define_style(
            "Lead In", FANGSONG, typography.body, typography.pitch, first_line_indent=indent, keep_with_next=True
        ),
        "subheading": define_style(
            "Heading 2", KAITI, typography.body, typography.pitch, first_line_indent=indent, keep_with_next=True
        ),
        "quote": define_style("Quote", KAITI, typography.quote, 1.55 * typography.quote, keep_with_next=True),
        "source": define_style("Source", FANGSONG, typography.small, None, Align.RIGHT, colour=GREY, space_after=4),
        "note": define_style("Note", FANGSONG, typography.small, colour=GREY, space_after=4),
        "caption": define_style("Caption", HEITI, typography.small, None, Align.CENTER, space_after=4),
        "table": define_style(
            "Table Title",
            HEITI,
            typography.small,
            None,
            Align.CENTER,
            space_before=6,
            space_after=4,
            keep_with_next=True,
        ),
        "image": define_style(
            "Picture", FANGSONG, typography.small, None, Align.CENTER, space_before=6, keep_with_next=True
        ),
        "head": define_style("Table Head", HEITI, typography.table, space_before=2, space_after=2, keep_with_next=True),
        "cell": define_style("Table Text", SONGTI, typography.table, space_before=2, space_after=2),
        "figure": define_style("Key Figure", HEITI, typography.quote, keep_with_next=True),
        "gap": define_style("Gap", SONGTI, 4, 8),
        "footer": define_style("Footer", SONGTI, min(typography.body, 14)),
    }
    new_styles = {name: style for name, style in styles.items() if style.name not in existing_names}
    for name, style in new_styles.items():
        if name == "image":
            style.paragraph_format.line_spacing = 1.0  # a fixed pitch would clip the picture to one line
        elif name == "annex":
            style.paragraph_format.page_break_before = True
        elif name == "subheading":
            style.font.bold = not is_chinese
        elif name == "quote":
            style.paragraph_format.left_indent = Pt(2 * typography.body)
        elif name == "issuer":
            style.paragraph_format.tab_stops.add_tab_stop(Mm(TEXT_WIDTH_MM), WD_TAB_ALIGNMENT.RIGHT)
            style.element.pPr.find(qn("w:tabs")).addprevious(_create_element("pBdr", _create_border("bottom", 14, RED)))
        if name in _OUTLINE_LEVELS:
            style.element.pPr.append(_create_element("outlineLvl", val=_OUTLINE_LEVELS[name]))
    return styles


def configure_pages(document: Document, styles: Styles, margins: tuple[int, int]) -> None:
    """Set the A4 page size and `margins`, and add page numbers ("— 1 —") at the outer edge."""
    section = document.sections[0]
    section.page_width, section.page_height = Mm(210), Mm(297)
    section.top_margin, section.bottom_margin, section.left_margin, section.right_margin = map(Mm, (*margins, 28, 26))
    section.footer_distance = Mm(margins[1] - 11)
    document.settings.odd_and_even_pages_header_footer = True
    for footer, align in ((section.footer, Align.RIGHT), (section.even_page_footer, Align.LEFT)):
        paragraph = footer.paragraphs[0]
        paragraph.style, paragraph.alignment = styles["footer"], align
        paragraph.add_run("— ")
        paragraph._p.append(_create_element("fldSimple", _create_element("r", _create_element("t")), instr="PAGE"))
        paragraph.add_run(" —")


def _add_paragraph(document: Document, text: str, style: ParagraphStyle) -> Paragraph:
    paragraph = document.add_paragraph(text)
    # Passing the style to python-docx would search all the document's styles for the default one, on every call.
    paragraph._p.style = style.style_id
    return paragraph


def _add_table(document: Document, grid: Grid, styles: Styles, width_mm: float, has_note: bool) -> None:
    """Add a three-line table whose header repeats on each page and whose rows are never split.

    With `has_note`, the last row is kept on the page of the following paragraph.
    """
    caption = _add_paragraph(document, grid.caption, styles["table" if grid.caption else "gap"])
    # Without this, a preceding heading is kept only with the empty paragraph of an uncaptioned table.
    caption.paragraph_format.keep_with_next = True
    table = document.add_table(0, len(grid.widths))
    table.autofit = False
    borders = _create_element("tblBorders", _create_border("top", 8), _create_border("bottom", 8))
    if grid.style == "table":
        borders.append(_create_border("insideH", 2, "BBBBBB"))
    table._tbl.tblPr.find(qn("w:tblLayout")).addprevious(borders)
    for column, width_fraction in zip(table.columns, grid.widths, strict=True):
        column.width = Mm(width_mm * width_fraction)

    @cache
    def build_row_prototype(style_name: str, keep_with_next: bool) -> BaseOxmlElement:
        row = table.add_row()
        row._tr.get_or_add_trPr().extend(
            map(_create_element, ["cantSplit", "tblHeader"] if style_name == "head" else ["cantSplit"])
        )
        for cell, align in zip(row.cells, grid.aligns, strict=True):
            cell._tc.get_or_add_tcPr().append(_create_element("vAlign", val="center"))
            paragraph = cell.paragraphs[0]
            paragraph._p.style = styles[style_name].style_id
            paragraph.alignment = _ALIGNMENTS[align]
            paragraph.paragraph_format.keep_with_next = keep_with_next or None
            paragraph.add_run()
        table._tbl.remove(row._tr)
        return row._tr

    # Copying a formatted row is several times as fast as formatting each cell.
    for row_index, texts in enumerate(grid.rows):
        style_name = "head" if row_index == 0 else "figure" if (grid.style, row_index) == ("figures", 1) else "cell"
        # A split table leaves at least two rows on its first and last pages.
        is_at_edge = row_index in (1, len(grid.rows) - 2)
        keep_with_next = (grid.whole or is_at_edge) if row_index < len(grid.rows) - 1 else has_note
        row_element = deepcopy(build_row_prototype(style_name, keep_with_next))
        for run, text in zip(list(row_element.iter(qn("w:r"))), texts, strict=True):
            run.text = text
        table._tbl.append(row_element)
    _add_paragraph(document, "", styles["gap"]).paragraph_format.keep_with_next = has_note


def configure_document(document: Document) -> None:
    """Override python-docx's template, which selects Word 2010 compatibility mode and Japanese theme fonts."""
    settings = document.settings.element
    settings.xpath("w:compat/w:compatSetting[@w:name='compatibilityMode']")[0].set(qn("w:val"), "15")
    for language in (*settings.xpath("w:themeFontLang"), *document.styles.element.xpath("w:docDefaults//w:lang")):
        language.set(qn("w:eastAsia"), "zh-CN")


def _add_labelled_paragraph(document: Document, label: str, text: str, style: ParagraphStyle) -> None:
    if _LABEL_STYLE_NAME not in document.styles:
        label_style = document.styles.add_style(_LABEL_STYLE_NAME, WD_STYLE_TYPE.CHARACTER)
        label_style.font.bold = True
        label_style.element.rPr.get_or_add_rFonts().set(qn("w:eastAsia"), HEITI)
    paragraph = _add_paragraph(document, "", style)
    paragraph.add_run(label, _LABEL_STYLE_NAME)
    paragraph.add_run(text)


def add_elements(document: Document, layout: Layout, styles: Styles, width_mm: float) -> None:
    """Append the elements of `layout` to `document`, with tables and images `width_mm` wide."""
    existing_texts = set(document.element.iter(qn("w:t")))
    for element, next_element in zip_longest(layout.elements, layout.elements[1:]):
        if isinstance(element, Grid):
            _add_table(document, element, styles, width_mm, bool(next_element and next_element.style == "note"))
        elif isinstance(element, Image):
            run = _add_paragraph(document, "", styles["image"]).add_run()
            picture = run.add_picture(io.BytesIO(element.png), Mm(width_mm))._inline
            picture.attrib.update(dict.fromkeys(("distT", "distB", "distL", "distR"), "0"))
            picture.docPr.set("descr", element.caption)
            caption = _add_paragraph(document, element.caption, styles["caption"])
            if element.note:
                caption.paragraph_format.keep_with_next = True
                _add_paragraph(document, element.note, styles["note"])
        elif element.label:
            _add_labelled_paragraph(document, element.label, element.text, styles[element.style])
        else:
            _add_paragraph(document, element.text, styles[element.style])
    for text_element in set(document.element.iter(qn("w:t"))) - existing_texts:
        text_element.text = remove_unsupported_symbols(text_element.text or "")


def save_document(document: Document, layout: Layout) -> bytes:
    """Set the document properties from `layout`, and return the file's bytes."""
    properties = document.core_properties
    properties.title, properties.author = layout.title[:255], layout.issuer[:255]
    properties.comments = properties.last_modified_by = ""
    properties.created = properties.modified = datetime.now(UTC)
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def render_docx(layout: Layout) -> bytes:
    """Return `layout` as a DOCX document."""
    document = docx.Document()
    configure_document(document)
    styles = define_styles(document, layout)
    configure_pages(document, styles, layout.margins)
    _add_paragraph(document, layout.masthead, styles["masthead"])
    _add_paragraph(document, f"{remove_unsupported_symbols(layout.issuer)}\t{layout.date}", styles["issuer"])
    _add_paragraph(document, remove_unsupported_symbols(layout.title), styles["title"])
    add_elements(document, layout, styles, TEXT_WIDTH_MM)
    return save_document(document, layout)
