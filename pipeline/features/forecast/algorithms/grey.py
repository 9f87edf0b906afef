"""Deng's grey model GM(1,1)."""

import numpy as np

from ....core.array_types import FloatArray


def forecast_grey_model(windows: FloatArray, horizon: int) -> FloatArray:
    """Fit x(k) + a·z(k) = b to each row of positive values by least squares, and continue it.

    z(k) is the mean of the running totals at k - 1 and k. The value k steps after the first is
    (b - a·x(1))·(e^a - 1)/a·e^(-a·k), which tends to b as a tends to 0.
    """
    totals = windows.cumsum(axis=1)
    z, x = (totals[:, 1:] + totals[:, :-1]) / 2, windows[:, 1:]
    centred = z - z.mean(axis=1, keepdims=True)
    a = -(centred * x).sum(axis=1) / (centred**2).sum(axis=1)
    b = x.mean(axis=1) + a * z.mean(axis=1)
    growth = np.divide(np.expm1(a), a, out=np.ones_like(a), where=np.abs(a) > 1e-12)
    steps = windows.shape[1] + np.arange(horizon)
    return ((b - a * windows[:, 0]) * growth)[:, None] * np.exp(-a[:, None] * steps)
