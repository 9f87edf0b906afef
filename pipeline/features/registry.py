"""The graph of all pipeline steps, and the engine's entry points bound to it."""

from functools import partial

from ..engine import runner, worker
from ..engine.step_graph import StepGraph
from ..posts import steps as posts_steps
from ..posts import text_steps
from ..posts.importing import steps as importing_steps
from ..posts.schema import LABELLED_STEP, POSTS_STEP
from ..posts.settings import TopicEdits
from ..posts.window import steps as window_steps
from .antecedents import steps as antecedents_steps
from .chronology import steps as chronology_steps
from .chronology.naming import apply_proposed_name
from .concerns import steps as concerns_steps
from .forecast import steps as forecast_steps
from .geo import steps as geo_steps
from .help import steps as help_steps
from .keywords import steps as keywords_steps
from .lexicon import steps as lexicon_steps
from .relevance import steps as relevance_steps
from .review import steps as review_steps
from .review.schema import AUDIT_STEP
from .sentiment import steps as sentiment_steps
from .spread import steps as spread_steps
from .stages import steps as stages_steps
from .topics import steps as topics_steps
from .voices import steps as voices_steps

_STEPS = (
    *antecedents_steps.STEPS,
    *chronology_steps.STEPS,
    *concerns_steps.STEPS,
    *forecast_steps.STEPS,
    *geo_steps.STEPS,
    *help_steps.STEPS,
    *keywords_steps.STEPS,
    *lexicon_steps.STEPS,
    *relevance_steps.STEPS,
    *review_steps.STEPS,
    *sentiment_steps.STEPS,
    *spread_steps.STEPS,
    *stages_steps.STEPS,
    *topics_steps.STEPS,
    *voices_steps.STEPS,
    *posts_steps.STEPS,
    *importing_steps.STEPS,
    *text_steps.STEPS,
    *window_steps.STEPS,
)
# Every page reads the labelled posts.
STEP_GRAPH = StepGraph(
    _STEPS,
    essential_steps=[LABELLED_STEP],
    on_publish=apply_proposed_name,
    edit_targets=[POSTS_STEP, AUDIT_STEP],
    edit_settings_types=[TopicEdits],
)

run_pipeline = partial(runner.run_pipeline, STEP_GRAPH)
publish_edits = partial(runner.publish_edits, STEP_GRAPH)
execute_run = partial(worker.execute_run, STEP_GRAPH)
