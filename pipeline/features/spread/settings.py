"""Settings of the spread model and of the what-if simulation."""

from dataclasses import dataclass
from datetime import datetime

from ...core.settings import SettingsGroup


@dataclass(frozen=True)
class SpreadSettings(SettingsGroup):
    """Parameters of the expression capacity model."""

    section = "spread"

    eta: float = 10.0  # η, the scale factor of expression capacity
    theta: int = 1  # θ, the expression capacity from which a node is active
    influencer_share: float = 0.05  # the most reposted accounts that count as influencer nodes


@dataclass(frozen=True)
class WhatIfSettings(SettingsGroup):
    """The intervention and its assumed strengths, none of which can be fitted from an export."""

    section = "whatif"

    answer_at: datetime | None = None  # by default, once a quarter of the accounts have joined
    reach: float = 0.02  # k, as a share of all accounts
    stages: int = 3  # l
    stage_rounds: int = 2  # T
    boost: float = 0.5  # the response moves an opinion by this fraction of its distance to +1
    nudge: float = 0.5  # a nudge takes this share of a node's expression capacity for one round
    nudge_after: int = 2  # rounds of negative expression before a nudge
    bound: float = 1.5  # opinions further apart than this do not move each other
    runs: int = 30
    seed: int = 0
