"""Event intensity H = e^(-αt) (ANSEC-MM's equations 3 to 5), fitted wave by wave because the formula only falls."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

_ALPHA_GRID = np.concatenate([[0], np.geomspace(1e-4, 3, 300)])


@dataclass(frozen=True)
class Wave:
    """One wave, with times in hours. H is 1 from `start` to `peak`, then decays at the hourly rate `alpha`."""

    start: int
    peak: int
    alpha: float


def smooth_counts(counts: np.ndarray) -> np.ndarray:
    """Return a centred moving average of hourly `counts`: over 24 hours if they span over three days, else 3 hours."""
    width = 24 if len(counts) > 72 else min(3, len(counts))
    return np.pad(np.convolve(counts, np.ones(width) / width, "valid"), (width // 2, (width - 1) // 2), "edge")


def fit_decay(counts: np.ndarray) -> float:
    """Return the Poisson maximum-likelihood α ≥ 0 of counts ∝ e^(-αt), which matches their observed mean time."""
    hours = np.arange(len(counts))
    if len(counts) < 2 or not counts.any():
        return 0.0
    curves = np.exp(-np.outer(_ALPHA_GRID, hours))
    mean_times = curves @ hours / curves.sum(axis=1)
    return round(float(np.interp(-(counts @ hours) / counts.sum(), -mean_times, _ALPHA_GRID)), 6)


def find_waves(counts: np.ndarray) -> list[Wave]:
    """Split `counts` into waves.

    A new one begins when volume has fallen 15% from a peak and risen 50% from the trough.
    """
    volume = smooth_counts(counts)
    waves, start, peak, trough, noise_margin = [], 0, 0, 0, 0.05 * volume.max() + 1
    for hour, value in enumerate(volume):
        has_fallen = volume[trough] < 0.85 * volume[peak]
        if has_fallen and value >= 1.5 * volume[trough] + noise_margin:
            waves.append(Wave(start, peak, fit_decay(volume[peak:hour])))
            start = peak = trough = hour
        elif value > volume[peak] and not has_fallen:
            peak = trough = hour
        elif value <= volume[trough]:
            trough = hour
    return [*waves, Wave(start, peak, fit_decay(volume[peak:]))]


def compute_intensity(waves: Sequence[Wave], hours: np.ndarray, decay_factor: float = 1.0) -> np.ndarray:
    """Return H at `hours`, with every α multiplied by `decay_factor`. The last wave decays indefinitely."""
    starts, peaks, alphas = np.array([(wave.start, wave.peak, wave.alpha) for wave in waves]).T
    wave = np.searchsorted(starts, hours, side="right") - 1
    return np.asarray(np.exp(-decay_factor * alphas[wave] * np.maximum(hours - peaks[wave], 0)))
