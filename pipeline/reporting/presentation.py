"""Export of the presentation as PowerPoint."""

from collections.abc import Iterator

from ..core.i18n import t
from ..posts.periods import DAY, get_stage_periods
from ..posts.presenters import timeline
from ..posts.presenters.failures import format_failure_notice
from ..posts.presenters.overview import build_volume_chart
from ..posts.selection import Selection, get_time_range, summarize_selection_sentiment
from ..rendering.blocks import Chart
from ..rendering.graphics.canvas import MATPLOTLIB_LOCK
from ..rendering.graphics.maps import render_map_png
from ..rendering.writers.powerpoint import SlideContent, render_pptx
from ..storage.results import Results
from . import slides
from .applicability import list_notable_centres

#: A longer period has too many hours for a slide.
MAX_HOURLY_DURATION = 3 * DAY


def _build_volume_chart(results: Results, selection: Selection) -> Chart | None:
    if not summarize_selection_sentiment(results, selection)["posts"]:
        return None
    first, last = get_time_range(results, selection)
    unit = timeline.list_time_units(results, selection)[0] if last - first <= MAX_HOURLY_DURATION else "day"
    return build_volume_chart(results, timeline.compute_timeline(results, selection, unit), unit)


def _iter_slide_contents(results: Results) -> Iterator[SlideContent]:
    """Yield the presentation's slides, each stage's followed by a map of its centres if those are new."""
    mapped_centres: list[str] = []
    for slide in slides.build_slides(results):
        selection = Selection(stage=slide.stage)
        chart = _build_volume_chart(results, selection) if slide.figures else slide.chart
        yield SlideContent(slide.title, slide.subtitle, slide.figures, slide.lines, chart)
        centres = list_notable_centres(results, selection) if slide.stage else []
        if not slide.stage or set(centres) <= set(mapped_centres):
            continue
        if maps := slides.build_frame_maps(results, get_stage_periods(results)[slide.stage]):
            mapped_centres = centres
            with MATPLOTLIB_LOCK:
                png = render_map_png(*maps)
            subtitle = f"{slide.subtitle} · {t('geo.not_standard')}"
            yield SlideContent(t("editor.presentation.map", stage=slide.title), subtitle, png=png)


def render_presentation(results: Results) -> bytes:
    """Return the presentation as a PPTX file in the current language."""
    notices = (
        t("report.note.synthetic") if results.is_synthetic else "",
        format_failure_notice(results, sorted(results.published.failures)),
    )
    title = t("editor.presentation.title", event=results.title)
    return render_pptx(title, list(_iter_slide_contents(results)), " ".join(filter(None, notices)))
