"""The measurement record and the timing helpers of all benchmarks."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Measurement:
    """A measured `value` in `unit`.

    `limit` bounds its ratio to `baseline`, or without a baseline the value itself.
    """

    name: str
    value: float
    baseline: float | None = None
    baseline_name: str = ""
    limit: float | None = None
    unit: str = "s"


def measure_seconds(function: Callable[[], object]) -> float:
    """Call `function` and return the elapsed wall-clock time in seconds."""
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def estimate_jieba_seconds(texts: Sequence[str], sample_size: int = 20_000) -> float:
    """Return the baseline J: the seconds that `jieba.lcut` needs for `texts` on one core.

    The time is extrapolated from an evenly spaced sample and excludes loading the dictionary.
    """
    import jieba

    jieba.setLogLevel("ERROR")
    jieba.initialize()
    sampled_texts = texts[:: max(1, len(texts) // sample_size)]
    return measure_seconds(lambda: [jieba.lcut(text) for text in sampled_texts]) * len(texts) / len(sampled_texts)
