"""The step that builds the help request list."""

from functools import partial

from ...core.errors import InsufficientDataError
from ...engine.step import Step
from ...engine.step_context import StepContext
from ...posts.schema import EVENT_TYPE_STEP, LABELLED_STEP
from ...storage.results import StepOutput
from ..geo.settings import PlaceSettings
from .schema import HELP_STEP, HelpMetadata

#: Each batch compiles the regular expressions of the help cues again.
_BATCH_SIZE = 120_000


def _run_help_step(context: StepContext) -> StepOutput:
    if (result := context.get(EVENT_TYPE_STEP)) and result.metadata["event_type"] == "brand":
        raise InsufficientDataError("speakers.no_help")
    from .algorithms.mentions import INPUT_COLUMNS, describe_request_texts, extract_mentions
    from .algorithms.request_list import find_requests

    relocated_ids = context.read_labels().filter(field="place")["id"]
    requests, members = find_requests(
        context[LABELLED_STEP].scan_table("posts"),
        context.map_stored_posts(context[LABELLED_STEP], INPUT_COLUMNS, extract_mentions, batch_size=_BATCH_SIZE),
        context.load_settings(PlaceSettings),
        relocated_ids,
        partial(
            context.map_posts,
            function=describe_request_texts,
            name="requests",
            executor_type="here",
            progress=lambda *_: None,
        ),
    )
    return StepOutput({"requests": requests, "members": members}, HelpMetadata(requests=requests.height))


STEPS = (
    Step(
        HELP_STEP,
        _run_help_step,
        assets=("geo/*", "help/weights.json"),
        required_steps=(LABELLED_STEP,),
        optional_steps=(EVENT_TYPE_STEP,),
        settings_types=(PlaceSettings,),
        label_origins=("correction",),
        version=5,
    ),
)
