"""Training examples for the forecasters: real cascades, and larger events built from them or simulated.

A single cascade dies within a day or two, while an event is many cascades at once. Trained on cascades alone,
a model would expect every event to collapse.
"""

import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from scipy.signal import lfilter

from pipeline.features.forecast.algorithms.windows import (
    HOURS_PER_DAY,
    FloatArray,
    build_future_windows,
    build_input_windows,
)

HourlyCounts = tuple[FloatArray, int]  # Hourly counts, and the hour of day of the first.

FIRST_ISSUE_HOUR = 8
EVENT_HOURS = 6 * HOURS_PER_DAY


@dataclass(frozen=True)
class ForecastExamples:
    """Input windows with their targets and loss weights, one row per issue hour."""

    steps: FloatArray
    targets: FloatArray  # Distance of each later hour from the base forecast; 0 where it has no weight.
    weights: FloatArray


def assign_split(name: str) -> str:
    """Assign a series to test (20%), development (15%) or train by a checksum of `name`."""
    bucket = zlib.crc32(name.encode()) % 20
    return "test" if bucket < 4 else "development" if bucket < 7 else "train"


def read_series(path: Path, splits: list[str]) -> list[HourlyCounts]:
    """Read the series that belong to `splits` from the CSV file at `path`."""
    table = pl.read_csv(path, try_parse_dates=True).sort("series", "time")
    return [
        (rows["count"].to_numpy().astype(float), rows["time"][0].hour)
        for (name,), rows in table.group_by("series", maintain_order=True)
        if assign_split(str(name)) in splits
    ]


def fit_rhythm(series: list[HourlyCounts]) -> FloatArray:
    """Return the relative volume by hour of day, controlling for cascade age.

    The Poisson regression is solved by iterative proportional fitting.
    """
    counts = np.concatenate([values[6:] for values, _ in series])
    age = np.concatenate([np.arange(len(values) - 6) for values, _ in series])
    hour = np.concatenate([(start_hour + np.arange(6, len(values))) % HOURS_PER_DAY for values, start_hour in series])
    rhythm = np.ones(HOURS_PER_DAY)
    for _ in range(20):
        rate_by_age = np.bincount(age, counts) / np.bincount(age, rhythm[hour])
        rhythm = np.bincount(hour, counts) / np.bincount(hour, rate_by_age[age])
    smoothed_rhythm = np.exp(0.7 * np.log(rhythm) + 0.15 * np.log(np.roll(rhythm, 1) * np.roll(rhythm, -1)))
    return np.asarray(smoothed_rhythm / smoothed_rhythm.mean())


def resample_cascade(series: HourlyCounts, rng: np.random.Generator) -> HourlyCounts:
    """Return the cascade with posts randomly dropped or, with probability 0.05, scaled up."""
    counts, start_hour = series
    if rng.random() < 0.05:
        return rng.poisson((counts + 0.3) * np.exp(rng.uniform(1, 6))).astype(float), start_hour
    return rng.binomial(counts.astype(int), rng.uniform(0.5, 1)).astype(float), start_hour


def combine_cascades(series: list[HourlyCounts], rng: np.random.Generator) -> HourlyCounts:
    """Sum random cascades, each at its own hour of day, on days weighted by a random walk."""
    day_count = EVENT_HOURS // HOURS_PER_DAY + 2
    interest = np.exp(np.cumsum(rng.normal(0, 0.7, day_count)))
    total_counts = np.zeros(day_count * HOURS_PER_DAY + HOURS_PER_DAY + max(len(counts) for counts, _ in series))
    for day in rng.choice(day_count, int(np.exp(rng.uniform(2.5, 6))), p=interest / interest.sum()):
        counts, start_hour = series[rng.integers(len(series))]
        total_counts[day * HOURS_PER_DAY + start_hour :][: len(counts)] += counts
    start_hour = int(rng.integers(HOURS_PER_DAY))
    event_counts = total_counts[HOURS_PER_DAY + start_hour :][:EVENT_HOURS].astype(int)
    return rng.binomial(event_counts, np.exp(rng.uniform(-3, 0))).astype(float), start_hour


def simulate_event(rhythm: FloatArray, rng: np.random.Generator) -> HourlyCounts:
    """Simulate Poisson counts from a daily rhythm, a drifting level and decaying shocks."""
    start_hour = int(rng.integers(HOURS_PER_DAY))
    shift = rng.integers(HOURS_PER_DAY) if rng.random() < 0.1 else rng.integers(-1, 2)
    log_rhythm = np.roll(np.log(rhythm), shift) * rng.uniform(0.2, 1.2) + rng.normal(0, 0.07, HOURS_PER_DAY)
    shocks = (rng.random(EVENT_HOURS) < 0.015) * rng.exponential(0.8, EVENT_HOURS)
    log_rate = (
        log_rhythm[(start_hour + np.arange(EVENT_HOURS)) % HOURS_PER_DAY]
        + lfilter([1], [1, -0.99], rng.normal(0, np.exp(rng.uniform(-4, -1.7)), EVENT_HOURS))
        + lfilter([0.6, 0.4], [1, -rng.uniform(0.8, 0.98)], shocks)
        + rng.normal(0, np.exp(rng.uniform(-4, -1.7)), EVENT_HOURS)
    )
    return rng.poisson(np.exp(log_rate + rng.uniform(1, 9))).astype(float), start_hour


def insert_random_gap(series: HourlyCounts, rng: np.random.Generator) -> HourlyCounts:
    """With probability 0.08, replace up to nine consecutive hours with NaN."""
    counts, start_hour = series
    if rng.random() < 0.08:
        counts = counts.copy()
        counts[rng.integers(1, len(counts)) :][: rng.integers(1, 10)] = np.nan
    return counts, start_hour


def build_training_examples(
    series: list[HourlyCounts], rhythm: FloatArray, rng: np.random.Generator
) -> ForecastExamples:
    """Build training examples, weighting busy hours and near horizons more.

    Counts are jittered by up to half a post, so that their quantiles are continuous (Machado and Santos Silva).
    """
    cascades = series * 3 + [resample_cascade(item, rng) for item in series * 4]
    events = [combine_cascades(series, rng) for _ in range(120)] + [simulate_event(rhythm, rng) for _ in range(220)]
    steps, targets, weights = [], [], []
    for counts, start_hour in (insert_random_gap(item, rng) for item in cascades + events):
        windows = build_input_windows(counts, start_hour, rhythm)
        residuals = (
            np.log1p(build_future_windows(counts, HOURS_PER_DAY) + rng.uniform(-0.5, 0.5, (len(counts), HOURS_PER_DAY)))
            - windows.base
        )
        weight = (
            np.minimum(np.exp(0.6 * windows.base[:, :1]), 6) / np.arange(1, HOURS_PER_DAY + 1) * ~np.isnan(residuals)
        )
        steps.append(windows.steps[FIRST_ISSUE_HOUR:-1])
        targets.append(np.nan_to_num(residuals[FIRST_ISSUE_HOUR:-1]))
        weights.append(weight[FIRST_ISSUE_HOUR:-1] * (1 if len(steps) <= len(cascades) else 0.5))
    return ForecastExamples(*(np.concatenate(part, dtype=np.float32) for part in (steps, targets, weights)))
