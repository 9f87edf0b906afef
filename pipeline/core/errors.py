"""User-facing errors. Their texts are in the message catalogues and state how to resolve the problem."""

from functools import partial
from typing import Any

from .i18n import Message, t


class UserError(Exception):
    """Invalid input or an exceeded limit. Displayed as one message, without a traceback."""

    def __init__(self, key: str, /, **fields: Any) -> None:
        super().__init__(key)
        self.message = Message(key, fields)

    def __str__(self) -> str:
        return str(self.message)

    def __reduce__(self) -> tuple[Any, ...]:
        # The error must be picklable, because batches run in child processes.
        return partial(type(self), self.message.key, **self.message.fields), ()


class InsufficientDataError(UserError):
    """The data is insufficient for one analysis.

    Other analyses continue, and its page or section shows the reason.
    """


class StepFailedError(UserError):
    """`step` raised an error, so its result is unknown. It must be reported as a failure, never as an empty result."""

    def __init__(self, step: str, cause: Message) -> None:
        super().__init__(cause.key, **cause.fields)
        self.step = step

    def __str__(self) -> str:
        return t("workspace.step_failed", step=t(f"workflow.step.{self.step}"), cause=self.message)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.step, self.message)
