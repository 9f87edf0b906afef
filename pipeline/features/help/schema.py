"""The identifier and result metadata of the help step."""

from typing import TypedDict

from ...storage.results import StepId


class HelpMetadata(TypedDict):
    """The number of distinct help requests."""

    requests: int


HELP_STEP = StepId[HelpMetadata]("help")
