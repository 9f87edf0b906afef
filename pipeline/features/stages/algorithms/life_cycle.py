"""Assignment of life-cycle phases to the segments of a series."""

from itertools import pairwise

import numpy as np

from ....core.array_types import FloatArray
from ....posts.settings import Phase

#: A series whose maximum is less than this many times its minimum has no life cycle.
MIN_PEAK_RATIO = 1.5
#: A secondary peak must meet one pair: its height as a share of the highest peak, and its ratio to the trough that
#: separates it from any higher peak. A small earlier rise is usually still latent.
EARLIER_PEAK_THRESHOLDS = ((0.2, 2.0), (0.08, 8.0))
LATER_PEAK_THRESHOLDS = ((0.2, 2.0), (0.08, 3.0), (0.03, 10.0))
#: A lower secondary peak, in posts per bin, is counting noise.
MIN_PEAK_LEVEL = 5
#: With a latent stage, and a rise and a decline per wave, `MAX_WAVE_COUNT` waves fit into `MAX_STAGE_COUNT` stages.
MAX_WAVE_COUNT, MAX_STAGE_COUNT = 4, 9
#: Levels below this share of a peak are treated as equal.
MIN_BASELINE_SHARE = 0.01
#: Shares of a wave's height above which a bin belongs to its crest and to its plateau.
CREST_SHARE, PLATEAU_SHARE = 0.8, 0.4
#: A shorter plateau is merged into the preceding crest.
MIN_SPREAD_BIN_COUNT = 3


def _find_peaks(levels: FloatArray) -> list[int]:
    global_peak = int(levels.argmax())
    peaks = [global_peak]
    rise_indices = np.flatnonzero(np.diff(levels, prepend=-1) > 0)
    for index in sorted(rise_indices.tolist(), key=lambda index: -levels[index]):
        troughs = [levels[min(index, peak) : max(index, peak) + 1].min() for peak in peaks]
        if levels[index] >= MIN_PEAK_LEVEL and any(
            levels[index] >= max(share * levels[global_peak], prominence * max(troughs))
            for share, prominence in (EARLIER_PEAK_THRESHOLDS if index < global_peak else LATER_PEAK_THRESHOLDS)
        ):
            peaks.append(index)
    # The latest wave is always retained, since it determines the current stage.
    latest_peak = max(peaks)
    return sorted([latest_peak, *[peak for peak in peaks if peak != latest_peak][: MAX_WAVE_COUNT - 1]])


def _interpolate_level(levels: FloatArray, peak_level: float, fraction: float) -> float:
    """Return the level at `fraction` of the distance from the minimum of `levels` to `peak_level`, on a log scale."""
    return float(max(levels.min(), MIN_BASELINE_SHARE * peak_level) ** (1 - fraction) * peak_level**fraction)


def _find_first_true(mask: np.ndarray) -> int:
    """Return the index of the first true value in `mask`, or its length if there is none."""
    return int(mask.argmax()) if mask.any() else len(mask)


def _find_onset(levels: FloatArray, start_index: int, peak: int) -> int:
    """Return the index at which the rise to `peak` passes half its height on a log scale."""
    rising_levels = levels[start_index : peak + 1]
    if levels[peak] < MIN_PEAK_RATIO * rising_levels.min():
        return start_index
    threshold = _interpolate_level(rising_levels, levels[peak], 0.5)
    if not start_index:
        # An export that begins during the first wave has no latent stage.
        threshold = min(threshold, PLATEAU_SHARE * levels[peak])
    return peak + 1 - _find_first_true(rising_levels[::-1] < threshold)


def _label_wave(levels: FloatArray, peak: int, baseline: float, rise_phase: Phase) -> list[tuple[int, Phase]]:
    """Return the start index and phase of each stage of one wave that spans all of `levels`."""
    crest_end = peak + _find_first_true(levels[peak:] < CREST_SHARE * levels[peak])
    plateau_end = crest_end + _find_first_true(
        levels[crest_end:] < baseline + PLATEAU_SHARE * (levels[peak] - baseline)
    )
    if plateau_end - crest_end < MIN_SPREAD_BIN_COUNT:
        crest_end = plateau_end
    stable_start = plateau_end + _find_first_true(
        levels[plateau_end:] <= _interpolate_level(levels[peak:], levels[peak], 0.25)
    )
    if len(levels) - stable_start <= max(plateau_end, 2):  # the stable stage must be longer than the wave
        stable_start = len(levels)
    edges = (0, crest_end, plateau_end, stable_start, len(levels))
    phases: tuple[Phase, ...] = (rise_phase, "spread", "decline", "stable")
    return [(start, phase) for (start, end), phase in zip(pairwise(edges), phases, strict=True) if start < end]


def _limit_stage_count(stages: list[tuple[int, Phase]]) -> list[tuple[int, Phase]]:
    """Merge minor stages into their predecessors, earliest first, until `MAX_STAGE_COUNT` remain."""
    for phase_pair in (("resurgence", "spread"), ("decline", "stable"), ("outbreak", "spread")):
        mergeable_stages = [stage for previous, stage in pairwise(stages) if (previous[1], stage[1]) == phase_pair]
        merged_stages = mergeable_stages[: max(0, len(stages) - MAX_STAGE_COUNT)]
        stages = [stage for stage in stages if stage not in merged_stages]
    return stages


def label_life_cycle(levels: FloatArray) -> list[tuple[int, Phase]]:
    """Return the first bin index and the phase of each stage of the denoised `levels`."""
    if levels.max() <= MIN_PEAK_RATIO * levels.min():
        return [(0, "stable")]
    peaks = _find_peaks(levels)
    troughs = [
        0,
        *(left_peak + int(levels[left_peak:right_peak].argmin()) for left_peak, right_peak in pairwise(peaks)),
    ]
    onsets = [_find_onset(levels, trough, peak) for trough, peak in zip(troughs, peaks, strict=True)]
    stages: list[tuple[int, Phase]] = [(0, "latent")] if onsets[0] else []
    for peak, (start, end) in zip(peaks, pairwise([*onsets, len(levels)]), strict=True):
        rise_phase: Phase = "outbreak" if start == onsets[0] else "resurgence"
        stages += [
            (start + index, phase)
            for index, phase in _label_wave(levels[start:end], peak - start, levels.min(), rise_phase)
        ]
    return _limit_stage_count(stages)
