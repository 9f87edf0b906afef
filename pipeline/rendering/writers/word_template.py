"""Writes a report into an office's own Word document, at placeholders such as `{{title}}` and `{{body}}`."""

import io
import re
from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import replace
from itertools import accumulate

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.opc.constants import CONTENT_TYPE
from docx.oxml.ns import qn
from docx.oxml.xmlchemy import BaseOxmlElement
from docx.shared import Length, Twips
from docx.styles.style import ParagraphStyle
from docx.text.paragraph import Paragraph

from ...core.errors import UserError
from ...core.formatting import format_list
from ...core.i18n import get_language
from ...storage.readers.compression import open_zip
from ...storage.readers.limits import check_size
from ..fonts import remove_unsupported_symbols
from ..layout import Layout, Typography
from . import word

#: Limits the file and its unpacked contents.
MAX_TEMPLATE_BYTES = 50 * 2**20
#: The Chinese name of each placeholder. Either name may be used.
PLACEHOLDER_NAMES = {
    "body": "正文",
    "title": "标题",
    "masthead": "报头",
    "organisation": "单位",
    "issue": "期号",
    "date": "日期",
    "event": "事件",
    "period": "时段",
}
_FIELD_BY_NAME = {name: field for field, chinese_name in PLACEHOLDER_NAMES.items() for name in (field, chinese_name)}
_PLACEHOLDER_PATTERN = re.compile(r"[{｛]{2}([^{}｛｝]*)[}｝]{2}")
_UNMATCHED_BRACES_PATTERN = re.compile(r"[{｛]{2}[^{｛]{0,12}|[{｛]?[^{}｛｝]{0,12}[}｝]{2}")
#: The longest text around the issue placeholder that is only its label, such as 第…期 or "Issue …".
_MAX_ISSUE_LABEL_LENGTH = 6
_BODY_STYLE_NAME = "Report Body"
#: The body size, in points, that the typography of a template without any font size is derived from.
_DEFAULT_BODY_SIZE = 10.5


def format_placeholder(field: str) -> str:
    """Return the placeholder of `field` in the current language."""
    return "{{" + (PLACEHOLDER_NAMES[field] if get_language() == "zh" else field) + "}}"


def _get_field(match: re.Match[str]) -> str | None:
    return _FIELD_BY_NAME.get("".join(match[1].split()).lower())


def _iter_paragraphs(document: Document) -> Iterator[tuple[BaseOxmlElement, list[BaseOxmlElement]]]:
    """Yield each paragraph of the body, tables, text boxes, headers and footers, with its own `w:t` elements."""
    content_types = (CONTENT_TYPE.WML_DOCUMENT_MAIN, CONTENT_TYPE.WML_HEADER, CONTENT_TYPE.WML_FOOTER)
    for part in document.part.package.iter_parts():
        if part.content_type in content_types:
            for paragraph in list(part.element.iter(qn("w:p"))):
                texts = paragraph.iter(qn("w:t"))
                yield paragraph, [text for text in texts if next(text.iterancestors(qn("w:p"))) is paragraph]


def _join_texts(text_elements: list[BaseOxmlElement]) -> str:
    return "".join(element.text or "" for element in text_elements)


def _open_template(content: bytes, name: str) -> Document:
    check_size(name, len(content), MAX_TEMPLATE_BYTES)
    try:
        with open_zip(name, io.BytesIO(content)) as archive:
            check_size(name, sum(member.file_size for member in archive.infolist()), MAX_TEMPLATE_BYTES)
        return docx.Document(io.BytesIO(content))
    except UserError:
        raise
    except Exception as error:
        raise UserError("editor.template.error.unreadable", file=name) from error


def _find_body_paragraph(document: Document, name: str) -> tuple[BaseOxmlElement, set[str]]:
    """Validate every placeholder, and return the paragraph of the body placeholder and the set of fields used."""
    body_paragraphs, fields = [], set()
    for paragraph, text_elements in _iter_paragraphs(document):
        text = _join_texts(text_elements)
        for match in _PLACEHOLDER_PATTERN.finditer(text):
            if not (field := _get_field(match)):
                supported = format_list(map(format_placeholder, PLACEHOLDER_NAMES))
                raise UserError("editor.template.error.unknown", file=name, placeholder=match[0], supported=supported)
            fields.add(field)
            if field == "body":
                containers = {ancestor.tag for ancestor in paragraph.iterancestors()}
                if text.strip() != match[0]:
                    raise UserError("editor.template.error.inline_body", file=name, placeholder=match[0])
                if qn("w:body") not in containers or qn("w:txbxContent") in containers:
                    raise UserError("editor.template.error.misplaced_body", file=name, placeholder=match[0])
                body_paragraphs.append(paragraph)
        if unmatched := _UNMATCHED_BRACES_PATTERN.search(_PLACEHOLDER_PATTERN.sub("", text)):
            raise UserError("editor.template.error.unclosed", file=name, placeholder=unmatched[0])
    if len(body_paragraphs) != 1:
        reason = "repeated_body" if body_paragraphs else "missing_body"
        raise UserError(f"editor.template.error.{reason}", file=name, placeholder=format_placeholder("body"))
    return body_paragraphs[0], fields


def validate_template(content: bytes, name: str) -> None:
    """Raise `UserError`, naming the file `name` and the placeholder, unless `content` is a usable template."""
    _find_body_paragraph(_open_template(content, name), name)


def _substitute_placeholders(text_elements: list[BaseOxmlElement], values: Mapping[str, str]) -> None:
    """Replace each placeholder, which Word may have split over several runs, in the format of its first run."""
    offsets = [0, *accumulate(len(element.text or "") for element in text_elements)]
    text = _join_texts(text_elements)
    matches = list(_PLACEHOLDER_PATTERN.finditer(text))
    # Without an issue number, its line would read 第期.
    is_issue_line = (
        len(matches) == 1
        and _get_field(matches[0]) == "issue"
        and len(text) - len(matches[0][0]) <= _MAX_ISSUE_LABEL_LENGTH
    )
    if is_issue_line and not values.get("issue"):
        for element in text_elements:
            element.text = ""
        return
    for match in reversed(matches):
        value = remove_unsupported_symbols(values.get(_get_field(match) or "", ""))
        for element, start, end in zip(text_elements, offsets, offsets[1:], strict=False):
            if start < match.end() and end > match.start():
                text = element.text or ""
                element.text = text[: max(0, match.start() - start)] + value + text[match.end() - start :]
                element.set(qn("xml:space"), "preserve")
                value = ""


def _define_body_style(document: Document, paragraph: Paragraph) -> ParagraphStyle:
    """Return a style with the style and the direct formatting of the body placeholder's `paragraph`."""
    name = _BODY_STYLE_NAME
    while name in document.styles:
        name += " Text"
    style: ParagraphStyle = document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
    style.base_style = paragraph.style
    for properties in (paragraph._p.pPr, *paragraph._p.xpath("(.//w:r[w:t])[1]/w:rPr")):
        if properties is not None:
            style.element.append(copied_properties := deepcopy(properties))
            for tag in ("w:pStyle", "w:rStyle", "w:sectPr", "w:rPr", "w:pPrChange", "w:rPrChange", "w:pageBreakBefore"):
                for child in copied_properties.findall(qn(tag)):
                    copied_properties.remove(child)
    return style


def _derive_typography(document: Document, body_style: ParagraphStyle) -> Typography:
    """Return sizes in proportion to `body_style`, for the styles that the template does not define."""
    styles = [body_style]
    while styles[-1].base_style is not None and styles[-1].base_style not in styles:
        styles.append(styles[-1].base_style)
    sizes = [style.font.size.pt for style in styles if style.font.size]
    sizes += [int(value) / 2 for value in document.styles.element.xpath("w:docDefaults//w:sz/@w:val")]
    size = next(iter(sizes), _DEFAULT_BODY_SIZE)
    spacing = next((spacing for style in styles if (spacing := style.paragraph_format.line_spacing)), None)
    pitch = max(spacing.pt, 1.2 * size) if isinstance(spacing, Length) else 1.6 * size
    return Typography(
        masthead=40, title=size + 6, body=size, pitch=pitch, quote=max(size - 2, 9), small=min(size, 10.5)
    )


def _measure_text_width_mm(document: Document, paragraph: BaseOxmlElement) -> float:
    """Return the width of the table cell or the page section that contains `paragraph`."""
    section = document.sections[min(len(paragraph.xpath("preceding::w:sectPr")), len(document.sections) - 1)]
    width_mm = word.TEXT_WIDTH_MM
    if section.page_width:
        width_mm = Length(section.page_width - (section.left_margin or 0) - (section.right_margin or 0)).mm
    cell_widths = paragraph.xpath("parent::w:tc/w:tcPr/w:tcW[@w:type='dxa']/@w:w")
    return min(width_mm, Twips(int(cell_widths[0])).mm - 4) if cell_widths else width_mm


def render_docx_from_template(layout: Layout, content: bytes, name: str) -> bytes:
    """Return the template `content` with its placeholders filled from `layout`. `name` is used in errors."""
    document = _open_template(content, name)
    anchor, fields = _find_body_paragraph(document, name)
    body_style = _define_body_style(document, Paragraph(anchor, document))
    values = {**layout.fields, "title": layout.title, "date": layout.date, "masthead": layout.masthead}
    # Substituted before the body is inserted, so that braces in a post remain text.
    for _, text_elements in _iter_paragraphs(document):
        _substitute_placeholders(text_elements, values)
    layout = replace(layout, type=_derive_typography(document, body_style))
    styles = word.define_styles(document, layout, retain_existing=True) | {"body": body_style}
    existing_elements = set(document.element.body)
    if "title" not in fields:
        document.add_paragraph(remove_unsupported_symbols(layout.title), styles["title"])
    word.add_elements(document, layout, styles, _measure_text_width_mm(document, anchor))
    for element in [element for element in document.element.body if element not in existing_elements]:
        anchor.addprevious(element)
    # The emptied paragraph is retained if it holds a section break, a page break or an anchored picture.
    if not anchor.xpath("w:pPr/w:sectPr | .//w:br | .//w:drawing | .//w:pict"):
        anchor.getparent().remove(anchor)
    return word.save_document(document, layout)
