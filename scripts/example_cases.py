"""Write the invented case table that demonstrates the antecedent analysis.

    python -m scripts.example_cases

Two paths to intense negative opinion are planted: a public-safety event answered slowly, and an enterprise event
taken up by opinion leaders. Both need the media. No row describes a real event.
"""

import numpy as np
import polars as pl

from pipeline.features.antecedents.case_files import EXAMPLE_CASES_PATH
from pipeline.features.antecedents.settings import EVENT_TYPES, OUTCOME, SUBJECT_TYPES

CASE_COUNT = 120


def main() -> None:
    """Generate the case table and write it as CSV."""
    rng = np.random.default_rng(0)
    event_type, subject = (
        rng.choice(3, CASE_COUNT, p=[0.25, 0.55, 0.2]),
        rng.choice(4, CASE_COUNT, p=[0.25, 0.5, 0.12, 0.13]),
    )
    high_mask = rng.permuted(np.tile(np.arange(CASE_COUNT) % 2 == 0, (5, 1)), axis=1)
    path_mask = high_mask[0] & (event_type == 1) | high_mask[2] & (subject == 1)
    high_mask[4] = (path_mask + rng.random(CASE_COUNT)).argsort().argsort() >= CASE_COUNT // 2
    response_delay, parties, leaders, activity, media = np.where(high_mask, 1, -1) + rng.normal(
        0, 0.25, high_mask.shape
    )
    path_scores = np.maximum(np.where(event_type == 1, response_delay, -1), np.where(subject == 1, leaders, -1))
    columns = {
        "case": [f"Invented {number:03}" for number in range(1, CASE_COUNT + 1)],
        **{name: (event_type == index).astype(int) for index, name in enumerate(EVENT_TYPES)},
        **{name: (subject == index).astype(int) for index, name in enumerate(SUBJECT_TYPES)},
        "response_hours": (14 + 8 * response_delay).round(1),
        "parties_blamed": (2.5 + parties).round().astype(int),
        "leader_reach": (60_000 + 35_000 * leaders).round(-2).astype(int),
        "activity": (1.8 + 0.4 * activity).round(2),
        "media": (40 + 22 * media).round().astype(int),
        OUTCOME: (20_000 + 11_000 * np.minimum(path_scores, media) + rng.normal(0, 1500, CASE_COUNT))
        .round(-1)
        .astype(int),
    }
    pl.DataFrame(columns).write_csv(EXAMPLE_CASES_PATH)


if __name__ == "__main__":
    main()
