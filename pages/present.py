"""A stage-by-stage slide show for a projector. It advances automatically; the arrow keys and space bar control it."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from html import escape

import streamlit as st

from pages.components.rendering.blocks import render_blocks
from pages.components.shell.app_shell import start_page
from pages.components.shell.scripts import render_presenter_keys
from pages.components.widgets import create_fragment
from pipeline.core.i18n import t
from pipeline.posts.periods import Period, format_period
from pipeline.rendering import palette
from pipeline.reporting import slides
from pipeline.storage.results import Results

TICK_SECONDS = 2
#: Minimum display time of a slide, in ticks.
MIN_TICKS_PER_SLIDE = 5
#: A text slide with more characters, counting 20 for each line break, uses the smaller font.
MAX_LARGE_TEXT_LENGTH = 280


@dataclass
class PlaybackState:
    """The slide show's current slide and timer, stored in the session state."""

    slide_index: int = 0
    tick_count: int = 0
    is_playing: bool = True
    last_tick_time: float = 0

    def set_slide(self, slide_index: int) -> None:
        """Move to `slide_index`, wrapping around, and reset the timer."""
        self.slide_index, self.tick_count, self.last_tick_time = slide_index % total_slide_count, 0, time.monotonic()

    def toggle_playback(self) -> None:
        """Pause or resume playback."""
        self.is_playing = not self.is_playing

    def update_playback(self) -> None:
        """Advance the tick count and, when due, the slide.

        A key press also reruns the fragment, so ticks follow elapsed time.
        """
        if self.is_playing and time.monotonic() - self.last_tick_time >= 0.8 * TICK_SECONDS:
            self.tick_count, self.last_tick_time = self.tick_count + 1, time.monotonic()
        if self.slide_index >= total_slide_count or self.tick_count >= max(
            MIN_TICKS_PER_SLIDE, len(context.query_cached(slides.build_slide, self.slide_index).frames) + 1
        ):
            self.set_slide(self.slide_index + 1)


def format_scaled_text(
    text: str, font_size: float, colour: str = palette.INK, weight: int = 600, top_margin: float = 0
) -> str:
    """Return `text` as HTML that scales with the viewport, unlike the theme's fixed sizes.

    `font_size` and `top_margin` are in vw.
    """
    style = f"font-size:{font_size}vw;color:{colour};font-weight:{weight};line-height:1.3;margin-top:{top_margin}vw"
    return f'<div style="{style}">{escape(text)}</div>'


def format_flex_row(elements: Iterable[str]) -> str:
    """Return the HTML `elements` in a wrapping flex row."""
    return f'<div style="display:flex;flex-wrap:wrap;column-gap:3vw;align-items:baseline">{"".join(elements)}</div>'


def format_line_text(text: str, font_size: float) -> str:
    """Return the text of a slide's line as HTML, with any quotation below it in a smaller font."""
    first_paragraph, *quotations = text.split("\n")
    return format_scaled_text(first_paragraph, font_size, weight=500) + "".join(
        format_scaled_text(quotation, 0.8 * font_size, palette.MUTED, 400) for quotation in quotations
    )


def format_slide_body(slide: slides.Slide) -> str:
    """Return the slide's metrics and text lines as HTML."""
    metrics = format_flex_row(
        f"<div>{format_scaled_text(metric.label, 1.5, palette.MUTED, 400)}"
        f"{format_scaled_text(metric.value, 4.6, palette.PRIMARY, 700)}</div>"
        for metric in slide.figures
    )
    if slide.figures or slide.chart:
        return metrics + "".join(
            format_scaled_text(label, 1.5, palette.MUTED, 400, 1.2) + format_line_text(text, 1.9)
            for label, text in slide.lines
        )
    font_size = 2.3 if sum(len(text) + 20 for _, text in slide.lines) < MAX_LARGE_TEXT_LENGTH else 1.7
    cells = "".join(
        f"{format_scaled_text(label, 0.8 * font_size, palette.PRIMARY)}<div>{format_line_text(text, font_size)}</div>"
        for label, text in slide.lines
    )
    style = "display:grid;grid-template-columns:auto 1fr;gap:1vw 2vw;align-items:baseline"
    return f'<div style="{style};min-height:30vw;align-content:space-evenly">{cells}</div>'


def render_map_image(results: Results, frame: Period) -> bytes | None:
    """Return the map of `frame` as a PNG, or None.

    The print renderer is used because text in an image scales with the screen.
    """
    from pipeline.rendering.graphics.canvas import MATPLOTLIB_LOCK
    from pipeline.rendering.graphics.maps import render_map_png

    maps = slides.build_frame_maps(results, frame)
    with MATPLOTLIB_LOCK:
        return render_map_png(*maps) if maps else None


def render_playback_controls(playback: PlaybackState) -> None:
    """Render the slide counter and the back, play, next and exit buttons."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(
            f"{t('shell.synthetic') + ' · ' if context.results.is_synthetic else ''}"
            f"{playback.slide_index + 1} / {total_slide_count}"
        )
        for name, shortcut, action, arguments in (
            ("back", "Left", playback.set_slide, (playback.slide_index - 1,)),
            ("pause" if playback.is_playing else "play", "Space", playback.toggle_playback, ()),
            ("next", "Right", playback.set_slide, (playback.slide_index + 1,)),
        ):
            label = f":gray[{t(f'report.present.{name}')}]"
            st.button(label, key=shortcut, type="tertiary", shortcut=shortcut, on_click=action, args=arguments)
        if st.button(f":gray[{t('report.present.exit')}]", key="exit", type="tertiary", shortcut="Esc"):
            st.switch_page("pages/overview.py")


def render_current_slide() -> None:
    """Update the playback state and render the current slide."""
    playback: PlaybackState = st.session_state.setdefault(
        f"present.{context.event.id}", PlaybackState(last_tick_time=time.monotonic())
    )
    playback.update_playback()
    slide = context.query_cached(slides.build_slide, playback.slide_index)
    render_playback_controls(playback)
    st.html(
        format_flex_row(
            [
                format_scaled_text(slide.title, 3.6, weight=700),
                format_scaled_text(slide.subtitle, 2.2, palette.MUTED, 400),
            ]
        )
    )
    if not (slide.figures or slide.chart):
        st.html(format_slide_body(slide))
        return
    left, right = st.columns([2, 3], gap="large")
    left.html(format_slide_body(slide))
    with right:
        frame = slide.frames[min(playback.tick_count, len(slide.frames) - 1)] if slide.frames else None
        if frame and (image := context.query_cached(render_map_image, frame)):
            st.html(format_scaled_text(format_period(frame), 2.2, palette.PRIMARY))
            st.image(image, width="stretch")
        else:
            render_blocks([slide.chart or context.query_cached(slides.build_slide_chart, frame)], name="present")


context = start_page(title=False)
render_presenter_keys("Left", "Right")
total_slide_count = context.query_cached(slides.count_slides)
create_fragment(render_current_slide, run_every=TICK_SECONDS)()
