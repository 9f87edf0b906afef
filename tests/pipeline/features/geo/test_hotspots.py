import math
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from esda.getisord import G_Local
from libpysal.weights import W
from scipy.stats import kendalltau

from pipeline.core.admin_units import load_units
from pipeline.features.geo.algorithms import evolution
from pipeline.features.geo.algorithms.getis_ord import (
    adjust_p_values,
    compute_analytic_p_values,
    compute_permutation_p_values,
    compute_z_scores,
)
from pipeline.features.geo.algorithms.hotspots import compute_hotspots, compute_shrunk_shares
from pipeline.features.geo.algorithms.weights import build_spatial_weights, compute_distance_km
from pipeline.features.geo.settings import HotspotSettings

AREAS = list(load_units().values())
ADCODE_BY_NAME = {area.short_name: area.adcode for area in AREAS}
SETTINGS = HotspotSettings()
QUEEN_WEIGHTS = build_spatial_weights(AREAS, SETTINGS)
WUHAN = ("武汉", "孝感", "黄冈", "鄂州", "咸宁", "黄石")
POYANG = ("九江", "上饶", "南昌", "景德镇", "池州", "安庆")


def compute_formula_z(x, weights):
    n, mean = len(x), sum(x) / len(x)
    s = math.sqrt(sum(value**2 for value in x) / n - mean**2)
    return [
        (sum(w * value for w, value in zip(row, x, strict=True)) - mean * sum(row))
        / (s * math.sqrt((n * sum(w**2 for w in row) - sum(row) ** 2) / (n - 1)))
        for row in weights.astype(int).tolist()
    ]


def compute_esda_z(x, weights, transform):
    graph = W({i: [j for j in np.flatnonzero(row) if j != i] for i, row in enumerate(weights)}, silence_warnings=True)
    return G_Local(x, graph, transform, permutations=0, star=True).Zs


def simulate_daily_hotspots(injected_counts, background=1.0, seed=0, **options):
    """One day for each dict of extra posts by city, over Poisson noise."""
    rng, rows = np.random.default_rng(seed), []
    for offset, extra in enumerate(injected_counts):
        for area, noise in zip(AREAS, rng.poisson(background, len(AREAS)).tolist(), strict=True):
            rows.append(
                (date(2020, 7, 1) + timedelta(offset), area.adcode, noise + extra.get(area.short_name, 0), 0, 0)
            )
    counts = pl.DataFrame(rows, ["date", "adcode", "posts", "negative", "help"], orient="row")
    return compute_hotspots(counts, "date", AREAS, HotspotSettings(**options))


def get_centre_names(table):
    return {load_units()[code].short_name for code in table.filter((pl.col("level") > 0) & pl.col("raised"))["adcode"]}


@pytest.mark.filterwarnings("ignore:The weights")
def test_z_matches_the_formula_and_esda():
    x = np.random.default_rng(1).gamma(2, 10, len(AREAS))
    z = compute_z_scores(x[None], QUEEN_WEIGHTS)[0]
    assert z == pytest.approx(compute_formula_z(x, QUEEN_WEIGHTS))
    assert z == pytest.approx(compute_esda_z(x, QUEEN_WEIGHTS, "B"))


@pytest.mark.filterwarnings("ignore:Gi", "ignore:The weights")
def test_z_is_correct_where_esda_flips_sign_or_scale():
    x = np.random.default_rng(2).normal(-1, 0.3, len(AREAS))
    z = compute_z_scores(x[None], QUEEN_WEIGHTS)[0]
    assert z == pytest.approx(compute_formula_z(x, QUEEN_WEIGHTS))
    assert compute_esda_z(x, QUEEN_WEIGHTS, "B") == pytest.approx(-z)
    assert compute_esda_z(x + 5, QUEEN_WEIGHTS, "R").std() < 0.6 * z.std()


def test_z_matches_known_values():
    chain = np.abs(np.subtract.outer(range(5), range(5))) <= 1
    z = compute_z_scores(np.array([[10.0, 10, 0, 0, 0]]), chain)[0]
    assert z == pytest.approx([2, 4 / 3, -1 / 3, -2, -4 / 3])
    assert compute_analytic_p_values(z)[0] == pytest.approx(0.0455, abs=1e-4)


def test_z_excludes_missing_areas():
    x = np.random.default_rng(3).random(len(AREAS))
    valid_mask = np.arange(len(AREAS)) % 3 > 0
    z = compute_z_scores(np.where(valid_mask, x, np.nan)[None], QUEEN_WEIGHTS)[0]
    assert z[valid_mask] == pytest.approx(
        compute_formula_z(x[valid_mask], QUEEN_WEIGHTS[np.ix_(valid_mask, valid_mask)])
    )
    assert not z[~valid_mask].any()
    assert not compute_z_scores(np.full((1, len(AREAS)), 0.1), QUEEN_WEIGHTS).any()


def test_p_values_are_adjusted_per_period_over_tested_areas():
    p = np.array([[0.01, 0.04, 0.03, 0.001]] * 3)
    tested_mask = np.array([[True, True, True, False], [False, True, False, False], [False] * 4])
    expected = np.array([[0.03, 0.04, 0.04, 1], [1, 0.04, 1, 1], [1, 1, 1, 1]])
    assert adjust_p_values(p, tested_mask) == pytest.approx(expected)


def test_permutations_detect_cluster_and_ignore_zero_regions():
    x = np.array([50.0 * (area.short_name in WUHAN) for area in AREAS])
    p = dict(zip(ADCODE_BY_NAME, compute_permutation_p_values(x[None], QUEEN_WEIGHTS, 499)[0], strict=True))
    assert p["武汉"] == pytest.approx(2 / 500)
    assert p["拉萨"] == 1


@pytest.mark.parametrize("weights", ["contiguity", "nearest", "distance"])
def test_injected_cities_are_centres(weights):
    assert get_centre_names(simulate_daily_hotspots([dict.fromkeys(WUHAN, 80)], weights=weights)) == set(WUHAN)
    assert build_spatial_weights(AREAS, HotspotSettings(weights=weights)).sum(axis=1).min() >= 2


@pytest.mark.parametrize("background", [0.02, 0.5, 10])
def test_noise_gives_under_one_hot_spot_a_day(background):
    table = simulate_daily_hotspots([{}] * 40, background)
    assert (table["level"] > 0).sum() < 40
    assert background < 1 or (table["level_uncorrected"] > 0).sum() > 400


def test_low_count_neighbours_are_not_centres():
    table = simulate_daily_hotspots([{"北京": 6000, "保定": 40}])
    assert (table["level"] > 0).sum() == 6
    assert get_centre_names(table) == {"北京"}


def test_small_samples_shrink_most():
    numerators, denominators = np.array([[2.0, 900, 100, 0]]), np.array([[2.0, 1000, 1000, 0]])
    shares = compute_shrunk_shares(numerators, denominators)[0]
    assert 0.5 < shares[0] < shares[1] == pytest.approx(0.9, abs=0.01)
    assert np.isnan(shares[3])


def test_share_and_rate_measures_are_independent_of_volume():
    rows = [
        (1, a.adcode, 900 if a.short_name in WUHAN else 100, 80 if a.short_name in POYANG else 20, 0) for a in AREAS
    ]
    counts = pl.DataFrame(rows, ["period", "adcode", "posts", "negative", "help"], orient="row")
    assert get_centre_names(compute_hotspots(counts, "period", AREAS, SETTINGS, "negative_share")) == set(POYANG)
    population = {a.adcode: 9e6 if a.short_name in WUHAN else 1e5 if a.short_name in POYANG else 1e6 for a in AREAS[1:]}
    per_head = compute_hotspots(counts, "period", AREAS, SETTINGS, "per_head", population)
    assert get_centre_names(per_head) == set(POYANG)
    assert per_head["value"].head(2).to_list() == [None, 10]


@pytest.mark.parametrize(
    ("days", "pattern"),
    [
        ("000000000h", "new"),
        ("0000000hhh", "consecutive"),
        ("hhhhhhhhhh", "persistent"),
        ("0h00h0000h", "sporadic"),
        ("0c00h0000h", "oscillating"),
        ("hhhhhhhhh0", "historical"),
        ("00hhh00000", "earlier"),
        ("++++++++++", "intensifying"),
        ("----------", "diminishing"),
    ],
)
def test_patterns_are_classified(days, pattern):
    table = pl.DataFrame(
        {
            "date": [date(2020, 7, 1 + n) for n in range(10)],
            "level": [99 * (day in "h+-") for day in days],
            "cold_level": [99 * (day == "c") for day in days],
            "z": [{"+": 3.0 + n, "-": 20.0 - n}.get(day, 3.0) for n, day in enumerate(days)],
        }
    ).with_columns(adcode=pl.lit("420100"), posts=9, raised=True)
    assert evolution.classify_patterns(table)["pattern"].to_list() == [pattern]


def test_mann_kendall_agrees_with_kendalls_test():
    series = np.random.default_rng(5).normal(size=200) + np.arange(200) / 300
    p = kendalltau(np.arange(200), series, method="asymptotic").pvalue
    assert compute_analytic_p_values(np.array(evolution.compute_mann_kendall_z(series))) == pytest.approx(p, rel=0.02)


def test_tracks_link_moving_cluster_and_separate_distant_one():
    distant_counts = dict.fromkeys(("成都", "德阳", "眉山", "资阳"), 100)
    days = [
        dict.fromkeys(WUHAN, 100),
        dict.fromkeys(("黄石", "九江", "咸宁", "黄冈"), 100),
        dict.fromkeys(POYANG, 100) | distant_counts,
    ]
    moving_track, distant_track = evolution.track_clusters(simulate_daily_hotspots(days), AREAS, QUEEN_WEIGHTS)
    assert (len(moving_track.clusters), len(distant_track.clusters)) == (3, 1)
    assert moving_track.direction == "south_east"
    assert moving_track.spread_direction in ("east", "south_east")
    assert distant_track.direction is distant_track.spread_direction is None
    assert compute_distance_km(116.4, 39.9, 121.47, 31.23) == pytest.approx(1067, abs=5)


def test_surges_exclude_event_wide_growth():
    uniform_counts = dict.fromkeys(ADCODE_BY_NAME, 60)
    surge_rows = evolution.detect_surges(simulate_daily_hotspots([{}, {}, {"拉萨": 60}, uniform_counts], background=5))
    assert surge_rows.select("date", "adcode").rows() == [(date(2020, 7, 3), ADCODE_BY_NAME["拉萨"])]
