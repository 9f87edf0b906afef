"""Static rendering of heat maps, networks and Sankey diagrams."""

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import PercentFormatter

from ...core.formatting import format_number, format_percent
from .. import geometry, palette
from ..blocks import Heatmap, Network, Sankey
from .canvas import (
    SMALL_FONT_SIZE,
    add_legend,
    create_axes,
    create_legend_patches,
    encode_png,
    select_non_overlapping_labels,
    truncate_label,
)

MAX_LABELLED_NODES = 45


def render_heatmap_png(block: Heatmap) -> bytes:
    """Render `block` as PNG, with cell values if it is small and a colour bar otherwise."""
    values = np.array(block.values, dtype=float)
    axes = create_axes(min(28 + 5 * len(block.rows), 140))
    colour_map = LinearSegmentedColormap.from_list("", ["#F4F8FB", palette.PRIMARY])
    image = axes.imshow(values, cmap=colour_map, aspect="auto")
    column_step, row_step = len(block.columns) // 26 + 1, len(block.rows) // 32 + 1
    column_labels = [truncate_label(name, 10) for name in block.columns[::column_step]]
    axes.set_xticks(
        range(0, len(block.columns), column_step), column_labels, rotation=40, ha="right", rotation_mode="anchor"
    )
    axes.set_yticks(range(0, len(block.rows), row_step), [truncate_label(name) for name in block.rows[::row_step]])
    axes.tick_params(length=0, labelsize=SMALL_FONT_SIZE)
    axes.spines[:].set_visible(False)
    low, high = image.get_clim()
    if len(block.columns) <= 14 and len(block.rows) <= 20:
        for row, column in np.argwhere(np.isfinite(values)):
            value = float(values[row, column])
            text = format_percent(value, 0) if block.percent else format_number(value, 0 if value.is_integer() else 2)
            colour = "white" if value > low + 0.6 * (high - low) else palette.INK
            axes.text(column, row, text, ha="center", va="center", size=SMALL_FONT_SIZE, color=colour)
    else:
        axes.figure.colorbar(image, format=PercentFormatter(1) if block.percent else None, aspect=30)
    return encode_png(axes)


def render_network_png(block: Network) -> bytes:
    """Render `block` as PNG, labelling the largest nodes whose labels do not overlap."""
    axes = create_axes(95)
    axes.set_axis_off()
    points = np.array([(node.x, node.y) for node in block.nodes], dtype=float).reshape(-1, 2)
    sizes = np.array(geometry.normalize_magnitudes([node.size for node in block.nodes]))
    edges = LineCollection(
        [points[[link.source, link.target]] for link in block.links],
        colors=[link.colour or palette.SOFT for link in block.links],
        linewidths=[
            0.3 + 1.5 * scale for scale in geometry.normalize_magnitudes([link.weight for link in block.links])
        ],
        alpha=0.6,
        zorder=1,
    )
    axes.add_collection(edges)
    areas = 6 + 220 * sizes
    axes.scatter(
        points[:, 0], points[:, 1], areas, [node.colour for node in block.nodes], lw=0.4, edgecolors="white", zorder=2
    )
    labelled_indices = [index for index in np.argsort(-sizes, kind="stable") if block.nodes[index].label][
        :MAX_LABELLED_NODES
    ]
    positions_mm = points * (140, 85) / np.maximum(np.ptp(points, axis=0), 1e-9)
    labels = [
        (positions_mm[index, 0], positions_mm[index, 1], truncate_label(block.nodes[index].label, 10))
        for index in labelled_indices
    ]
    for label_index in select_non_overlapping_labels(labels):
        index, label = labelled_indices[label_index], labels[label_index][2]
        label_offset = (0, float(np.sqrt(areas[index])) / 2 + 1)
        axes.annotate(label, points[index], label_offset, textcoords="offset points", ha="center", size=SMALL_FONT_SIZE)
    add_legend(axes, create_legend_patches(block.legend))
    return encode_png(axes)


def render_sankey_png(block: Sankey) -> bytes:
    """Render `block` as PNG, with each node's height proportional to its flow."""
    flows = np.zeros((2, len(block.nodes)))
    for link in block.links:
        flows[0, link.source] += link.weight
        flows[1, link.target] += link.weight
    sizes = flows.max(axis=0)
    columns = np.array([node.x for node in block.nodes])
    max_column_height = max((sizes[columns == column].sum() for column in set(columns)), default=0) or 1
    tops = np.zeros(len(sizes))
    for column in set(columns):
        slot_heights = sizes[columns == column] + 0.04 * max_column_height
        tops[columns == column] = np.cumsum(slot_heights) - slot_heights
    axes = create_axes(95)
    axes.set_axis_off()
    axes.invert_yaxis()
    curve_fraction = np.linspace(0, 1, 30)
    outgoing_offsets, incoming_offsets = tops.copy(), tops.copy()
    for link in block.links:
        source, target = block.nodes[link.source], block.nodes[link.target]
        edge = outgoing_offsets[link.source] + (
            incoming_offsets[link.target] - outgoing_offsets[link.source]
        ) * curve_fraction**2 * (3 - 2 * curve_fraction)
        x = source.x + (target.x - source.x) * curve_fraction
        axes.fill_between(x, edge, edge + link.weight, color=link.colour or source.colour, alpha=0.3, lw=0)
        outgoing_offsets[link.source] += link.weight
        incoming_offsets[link.target] += link.weight
    axes.bar(columns, sizes, 0.05, tops, color=[node.colour for node in block.nodes])
    last_column = columns.max(initial=1)
    for node, top, size in zip(block.nodes, tops, sizes, strict=True):
        label_offset, alignment = (-0.04, "right") if node.x == last_column else (0.04, "left")
        label = truncate_label(node.label, 52 / last_column / (2.2 if node.x >= last_column - 1 else 1.1))
        axes.text(node.x + label_offset, top + size / 2, label, ha=alignment, va="center", size=SMALL_FONT_SIZE)
    for column, name in enumerate(block.columns):
        axes.text(
            column, 1.01, truncate_label(name, 40 / last_column), transform=axes.get_xaxis_transform(), ha="center"
        )
    return encode_png(axes)
