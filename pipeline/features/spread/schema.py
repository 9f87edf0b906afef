"""Identifiers, result metadata and shared constants of the spread steps."""

from typing import TypedDict

from ...storage.results import StepId

NEGATIVE_THRESHOLD = -0.2  # Opinions run from -1 to 1, and one below this is negative.
DETAILED_CASCADE_COUNT = 20
MAX_DISPLAY_DEPTH = 6
MAX_DISPLAY_COMMUNITIES = 24
#: The strategy that headlines a simulation. It outperforms the paper's staged selection on real repost trees.
LEAD_STRATEGY = "degree"
STRATEGIES = (LEAD_STRATEGY, "staged", "random")


class RoundsMetadata(TypedDict):
    """The fields of `rounds.Rounds`."""

    start: int
    hours: int
    count: int


class SpreadMetadata(TypedDict):
    """The simulation's time axis, and counts that describe the account graph."""

    rounds: RoundsMetadata
    accounts: int
    edges: int
    opposed_edges: int  # edges with a negative weight
    negative_links: int
    influencers: int
    least_community: int  # the minimum community size
    mean_phi: float
    one_post: int  # accounts with at most one post
    default_phi: int  # accounts whose φ is the default
    inherited: int  # posts with a stance but no opinion of their own
    no_opinion: int


class WhatIfMetadata(TypedDict):
    """The intervention's size and round, the validation errors and the fitted parameters."""

    nodes: int
    round: int
    error: float  # the mean absolute error of the negative node count over the second half
    unchanged_error: float  # the same error for the no-change baseline
    beta: float
    mu: float
    alpha: float
    mu_is_assumed: bool


SPREAD_STEP = StepId[SpreadMetadata]("spread")
WHATIF_STEP = StepId[WhatIfMetadata]("whatif")
