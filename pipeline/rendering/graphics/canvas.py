"""Matplotlib setup shared by all static graphics: font, figure width, labels and legend."""

import io
import threading
from collections.abc import Mapping, Sequence
from typing import cast

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.image import imsave
from matplotlib.patches import Patch

from .. import palette
from ..document_text import measure_width_ems
from ..fonts import SANS_FONT_PATH, replace_missing_glyphs

TEXT_WIDTH_MM = 156
SMALL_FONT_SIZE = 7.5
_SMALL_EM_MM = SMALL_FONT_SIZE * 25.4 / 72
#: Held while drawing: Matplotlib is not thread-safe, and each browser session has its own thread.
MATPLOTLIB_LOCK = threading.Lock()

fontManager.addfont(SANS_FONT_PATH)
mpl.rcParams.update(
    {
        "font.family": "Noto Sans SC",
        "font.size": 8.5,
        "text.parse_math": False,
        "text.color": palette.INK,
        "axes.labelcolor": palette.MUTED,
        "axes.edgecolor": palette.MUTED,
        "axes.linewidth": 0.6,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "grid.color": palette.GRID,
        "xtick.color": palette.MUTED,
        "ytick.color": palette.MUTED,
        "xtick.labelcolor": palette.INK,
        "ytick.labelcolor": palette.INK,
        "legend.frameon": False,
    }
)


def truncate_label(text: object, max_width_ems: float = 16) -> str:
    """Return `text` with missing glyphs replaced, truncated to `max_width_ems`."""
    label = truncated = replace_missing_glyphs(str(text))[:200]
    while measure_width_ems(truncated) > max_width_ems:
        truncated = truncated[:-1]
    return label if truncated == label else truncated[:-1] + "…"


def measure_label_width_mm(text: str) -> float:
    """Estimate the width of `text` at `SMALL_FONT_SIZE`. The font's Latin letters are wider than half an em."""
    return _SMALL_EM_MM * (measure_width_ems(text) + 0.07 * sum(char.isascii() for char in text))


def select_non_overlapping_labels(labels: Sequence[tuple[float, float, str]]) -> list[int]:
    """Return the indices of `labels` that overlap no earlier selected label.

    Each label is `(x, y, text)`, with its centre in millimetres.
    """
    selected_indices: list[int] = []
    for index, (x, y, text) in enumerate(labels):
        placed_labels = (labels[other_index] for other_index in selected_indices)
        if all(
            abs(y - other_y) > 1.1 * _SMALL_EM_MM
            or abs(x - other_x) > (measure_label_width_mm(text) + measure_label_width_mm(other_text)) / 2 + 1
            for other_x, other_y, other_text in placed_labels
        ):
            selected_indices.append(index)
    return selected_indices


def create_axes(height_mm: float) -> Axes:
    """Create the axes of a figure that is `TEXT_WIDTH_MM` wide and `height_mm` high."""
    figure = Figure(figsize=(TEXT_WIDTH_MM / 25.4, height_mm / 25.4), dpi=180, layout="constrained")
    FigureCanvasAgg(figure)
    return figure.add_subplot()


def create_legend_patches(colours: Mapping[str, str]) -> dict[str, Patch]:
    """Return a colour patch for each label in `colours`."""
    return {label: Patch(color=colour) for label, colour in colours.items()}


def add_legend(axes: Axes, handles: Mapping[str, Artist], is_at_side: bool = False) -> None:
    """Add a legend below the figure in as many columns as fit, or in one column on its right if `is_at_side`."""
    labels = [truncate_label(label, 22) for label in handles]
    if labels:
        column_count = (
            len(labels)
            if sum(measure_width_ems(label) + 3 for label in labels) < 52
            else int(52 / (max(map(measure_width_ems, labels)) + 3))
        )
        axes.figure.legend(
            list(handles.values()), labels, fontsize=8, ncols=1 if is_at_side else column_count,
            loc="outside right center" if is_at_side else "outside lower center",
            handlelength=1.2, handletextpad=0.5, columnspacing=1.2,
        )  # fmt: skip


def encode_png(axes: Axes) -> bytes:
    """Return the root figure of `axes` as PNG bytes."""
    buffer = io.BytesIO()
    figure = axes.get_figure(root=True)
    assert figure
    # `print_figure` would traverse the figure twice, once for the layout and once for the pixels.
    canvas = cast(FigureCanvasAgg, figure.canvas)
    canvas.draw()
    imsave(buffer, canvas.buffer_rgba(), format="png", dpi=figure.dpi, pil_kwargs={"compress_level": 3})
    return buffer.getvalue()
