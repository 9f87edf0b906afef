"""An HTML approximation of a Word file: its text, images and tables with their fonts, colours and alignment."""

import base64
import html
import io
from collections.abc import Iterator
from typing import Any

import docx
from docx.blkcntnr import BlockItemContainer
from docx.table import Table
from docx.text.paragraph import Paragraph
from docx.text.run import Run

_TWIPS_PER_POINT, _EMU_PER_POINT = 20, 12_700
_ALIGNMENTS = {"center": "center", "right": "right", "end": "right", "both": "justify", "distribute": "justify"}
_PAGE_STYLE = (
    "body { margin: 16px; background: white; color: black } p { margin: 0; min-height: 1em; white-space: pre-wrap }"
    "img { max-width: 100% } table { width: 100%; border-collapse: collapse } td { border-bottom: 1px solid #ddd }"
)


def _list_style_elements(item: Paragraph | Run) -> list[Any]:
    """Return the XML elements of `item` and of the styles that it inherits from, in order of precedence."""
    elements, style = [item._element], item.style
    while style is not None and style.element not in elements:
        elements.append(style.element)
        style = style.base_style
    return elements


def _find_property(elements: list[Any], path: str) -> str:
    """Return the first value at the XPath `path` under `elements`, or an empty string."""
    return next((str(value) for element in elements for value in element.xpath(path)), "")


def _format_points(value: str, units_per_point: int) -> str:
    return f"{int(value) / units_per_point:g}pt" if value.isdecimal() else ""


def _format_colour(value: str) -> str:
    return f"#{value}" if len(value) == 6 and value.isalnum() else ""


def _format_style(declarations: dict[str, str]) -> str:
    return html.escape(";".join(f"{name}:{value}" for name, value in declarations.items() if value))


def _render_run(run: Run, paragraph_elements: list[Any]) -> Iterator[str]:
    elements = [*_list_style_elements(run), *paragraph_elements[1:]]
    font_name = "".join(
        filter(lambda c: c.isalnum() or c in " _-", _find_property(elements, "w:rPr/w:rFonts/@w:eastAsia"))
    )
    bold_elements = [bold for element in elements for bold in element.xpath("w:rPr/w:b")]
    style = {
        "font-family": font_name and f"'{font_name}', serif",
        "font-size": _format_points(_find_property(elements, "w:rPr/w:sz/@w:val"), 2),
        "font-weight": "bold" if bold_elements and bold_elements[0].val else "",
        "color": _format_colour(_find_property(elements, "w:rPr/w:color/@w:val")),
    }
    yield f'<span style="{_format_style(style)}">{html.escape(run.text)}</span>'
    width = _format_points(_find_property([run._element], ".//wp:extent/@cx"), _EMU_PER_POINT)
    for relationship_id in run._element.xpath(".//a:blip/@r:embed"):
        image = run.part.related_parts[relationship_id]
        source = html.escape(f"data:{image.content_type};base64,{base64.b64encode(image.blob).decode()}")
        yield f'<img style="{_format_style({"width": width})}" src="{source}">'


def _render_paragraph(paragraph: Paragraph) -> str:
    elements = _list_style_elements(paragraph)
    border_colour = _format_colour(_find_property(elements, "w:pPr/w:pBdr/w:bottom/@w:color"))
    lengths = {
        "margin-top": "w:spacing/@w:before",
        "margin-bottom": "w:spacing/@w:after",
        "margin-left": "w:ind/@w:left",
        "text-indent": "w:ind/@w:firstLine",
    }
    style = {
        "text-align": _ALIGNMENTS.get(_find_property(elements, "w:pPr/w:jc/@w:val"), ""),
        "border-bottom": border_colour and f"2px solid {border_colour}",
        **{
            name: _format_points(_find_property(elements, f"w:pPr/{path}"), _TWIPS_PER_POINT)
            for name, path in lengths.items()
        },
    }
    runs = (Run(element, paragraph) for element in paragraph._element.xpath("w:r|w:hyperlink/w:r"))
    return (
        f'<p style="{_format_style(style)}">{"".join(part for run in runs for part in _render_run(run, elements))}</p>'
    )


def _render_table(table: Table) -> str:
    # A merged cell is repeated for each column that it spans.
    rows = ({cell._tc: cell for cell in row.cells}.values() for row in table.rows)
    cell_rows = ("".join(f'<td colspan="{cell.grid_span}">{_render_blocks(cell)}</td>' for cell in row) for row in rows)
    return f"<table>{''.join(f'<tr>{cells}</tr>' for cells in cell_rows)}</table>"


def _render_blocks(container: BlockItemContainer | docx.document.Document) -> str:
    return "".join(
        _render_table(block) if isinstance(block, Table) else _render_paragraph(block)
        for block in container.iter_inner_content()
    )


def render_word_preview(content: bytes) -> str:
    """Return the Word file `content` as one HTML page, with the first section's header and footer and no script."""
    document = docx.Document(io.BytesIO(content))
    section = document.sections[0]
    header = section.first_page_header if section.different_first_page_header_footer else section.header
    body = "".join(_render_blocks(container) for container in (header, document, section.footer))
    policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
    return (
        f'<!doctype html><meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="{policy}">'
        f"<style>{_PAGE_STYLE}</style>{body}"
    )
