"""Self-contained HTML export: images are embedded, with no scripts or external requests."""

from base64 import b64encode
from html import escape

from ...core.paths import ASSETS_DIRECTORY
from ..layout import Element, Image, Layout
from ..table_layout import Grid

_CONTENT_SECURITY_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_TAG_BY_STYLE = {"heading": "h2", "annex": "h2", "subheading": "h3", "quote": "blockquote"}


def _render_tag(tag: str, text: str, css_class: str) -> str:
    return f'<{tag} class="{css_class}">{escape(text)}</{tag}>'


def _render_grid(grid: Grid) -> str:
    caption = _render_tag("caption", grid.caption, "center") if grid.caption else ""
    columns = "".join(f'<col style="width:{width:.1%}">' for width in grid.widths)
    rows = "".join(
        "<tr>"
        + "".join(_render_tag("td" if index else "th", *cell) for cell in zip(row, grid.aligns, strict=True))
        + "</tr>"
        for index, row in enumerate(grid.rows)
    )
    return f'<table class="{grid.style}">{caption}{columns}{rows}</table>'


def _render_element(element: Element) -> str:
    if isinstance(element, Grid):
        return _render_grid(element)
    if isinstance(element, Image):
        image = f'<img alt="{escape(element.caption)}" src="data:image/png;base64,{b64encode(element.png).decode()}">'
        note = _render_tag("p", element.note, "note") if element.note else ""
        return f"<figure>{image}{_render_tag('figcaption', element.caption, 'center')}</figure>{note}"
    if element.label:
        return f'<p class="{element.style}">{_render_tag("b", element.label, "label")}{escape(element.text)}</p>'
    return _render_tag(_TAG_BY_STYLE.get(element.style, "p"), element.text, element.style)


def render_html(layout: Layout) -> bytes:
    """Return `layout` as a UTF-8 HTML document."""
    lines = [
        f'<!doctype html><html lang="{layout.language}"><head><meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{_CONTENT_SECURITY_POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(layout.title)}</title>",
        f"<style>{(ASSETS_DIRECTORY / 'report' / 'report.css').read_text(encoding='utf-8')}</style></head><body>",
        _render_tag("div", layout.masthead, "masthead"),
        f'<div class="issuer">{_render_tag("span", layout.issuer, "left")}'
        f"{_render_tag('span', layout.date, 'right')}</div>",
        _render_tag("h1", layout.title, "center"),
        *map(_render_element, layout.elements),
        "</body></html>",
    ]
    return "\n".join(lines).encode()
