"""The spread of an event, and the what-if simulation on its graph."""

import polars as pl

from ...engine.step import Step
from ...engine.step_context import StepContext
from ...posts.schema import POSTS_STEP, WINDOW_STEP
from ...posts.window.queries import IS_IN_WINDOW
from ...storage.import_schema import IMPORT_STEP
from ...storage.results import StepOutput
from .rounds import Rounds
from .schema import SPREAD_STEP, WHATIF_STEP
from .settings import SpreadSettings, WhatIfSettings


def _run_spread_step(context: StepContext) -> StepOutput:
    from .algorithms.event_spread import analyse_spread
    from .algorithms.trees import LINK_INPUT_COLUMNS, extract_text_links

    gaps, has_clock = context[WINDOW_STEP].read_table("gaps"), context[IMPORT_STEP].metadata["has_clock"]
    links = context.map_stored_posts(context[IMPORT_STEP], LINK_INPUT_COLUMNS, extract_text_links)
    # An original outside the window becomes a placeholder, so its reposts inside the window keep their tree.
    posts = pl.concat([context[POSTS_STEP].scan_table("posts"), links.lazy()], how="horizontal").filter(IS_IN_WINDOW)
    return StepOutput(*analyse_spread(posts, gaps, has_clock, context.load_settings(SpreadSettings)))


def _run_whatif_step(context: StepContext) -> StepOutput:
    from .algorithms.graph import Graph
    from .algorithms.whatif import simulate_interventions

    spread = context[SPREAD_STEP]
    graph = Graph(spread.read_table("nodes"), spread.read_table("edges"), spread.read_table("statements"))
    rounds, volume = Rounds(**spread.metadata["rounds"]), spread.read_table("heat")["posts"].to_numpy()
    return StepOutput(
        *simulate_interventions(
            graph,
            rounds,
            volume,
            context.load_settings(SpreadSettings),
            context.load_settings(WhatIfSettings),
            context.report_progress,
        )
    )


STEPS = (
    Step(
        SPREAD_STEP,
        _run_spread_step,
        required_steps=(IMPORT_STEP, WINDOW_STEP, POSTS_STEP),
        settings_types=(SpreadSettings,),
        version=2,
    ),
    Step(
        WHATIF_STEP,
        _run_whatif_step,
        required_steps=(SPREAD_STEP,),
        settings_types=(SpreadSettings, WhatIfSettings),
        on_demand=True,
    ),
)
