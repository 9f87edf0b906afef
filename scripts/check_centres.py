"""Check Gi* against its published answer on Getis and Ord's grid (`go_xyz` in the R package spData).

    python -m scripts.check_centres GRID.csv

The file has the columns x, y and val. With binary weights within distance 30, row 120 has G* = 1.45078.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

from pipeline.features.geo.algorithms.getis_ord import compute_z_scores

REFERENCE_ROW, MAX_DISTANCE, EXPECTED_Z_SCORE = 120, 30, 1.45078


def main() -> None:
    """Print Gi* of the reference row, and exit with 1 if it differs from the published value."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("grid", type=Path)
    grid = pl.read_csv(parser.parse_args().grid)
    points = grid.select("x", "y").to_numpy()
    weights = np.linalg.norm(points[:, None] - points, axis=2) <= MAX_DISTANCE
    z_score = compute_z_scores(grid["val"].to_numpy()[None], weights)[0, REFERENCE_ROW - 1]
    print(f"G* of row {REFERENCE_ROW}: {z_score:.5f}; known {EXPECTED_Z_SCORE}")
    raise SystemExit(round(z_score, 5) != EXPECTED_Z_SCORE)


if __name__ == "__main__":
    main()
