"""Settings of the sentiment and kind models, and trial and training requests."""

from dataclasses import dataclass, field
from typing import Literal

from ...core.label_values import POLARITIES
from ...core.settings import SettingsGroup

BUILT_IN_MODELS = ("fast", "bert", "bigru", "snownlp", "lexicon")
DEFAULT_MODEL, BERT_CASCADE_MODEL = "fast+bigru", "fast+bert"
#: Each cascade's second model. `fast` scores every post, and the second model rescores the least certain ones.
CASCADE_MODELS = {DEFAULT_MODEL: "bigru", BERT_CASCADE_MODEL: "bert"}
#: The texts that the default cascade rescores, in an event of up to and of over `LARGE_EVENT_TEXT_COUNT` texts.
#: In a large event any affordable count is a negligible share, so it covers only the most copied texts.
RESCORED_TEXT_COUNT, LARGE_EVENT_RESCORED_TEXT_COUNT = 30_000, 8_000
LARGE_EVENT_TEXT_COUNT = 100_000
#: Converts `budget_seconds` to a number of texts. It is a constant, so that labels do not depend on the machine.
BERT_REFERENCE_TEXTS_PER_SECOND = 50
#: The selectable models first, then the papers' baselines.
TRAINABLE_MODELS = (
    *("fast", "bert", "bigru", "snownlp", "xlm-r"),
    *("svm", "bpnn", "cnn", "lstm", "bilstm", "plain-bigru", "plain-bert"),
)
#: Models whose training can start from bundled weights.
FINE_TUNABLE_MODELS = ("fast", "bert", "bigru")
MIN_TRAINING_EXAMPLES = 50

Precision = Literal["auto", "full", "int8"]
PRECISIONS: tuple[Precision, ...] = ("auto", "full", "int8")


@dataclass(frozen=True)
class SentimentSettings(SettingsGroup):
    """The event's sentiment model. `model` is a built-in name, a custom model, a directory or a Hugging Face name."""

    section = "sentiment"

    model: str = DEFAULT_MODEL
    #: For `fast+bert`: BERT's time at `BERT_REFERENCE_TEXTS_PER_SECOND`.
    budget_seconds: int = 120
    #: For a Hugging Face classifier: what each of its labels means, as a polarity or an emotion.
    labels: dict[str, str] = field(default_factory=dict)
    #: On a CPU, `auto` uses int8 for a model whose card says that this keeps its accuracy.
    precision: Precision = "auto"

    def get_rescoring_limit(self, text_count: int) -> int:
        """Return how many of an event's `text_count` distinct texts the cascade rescores."""
        if self.model == BERT_CASCADE_MODEL:
            return min(text_count, self.budget_seconds * BERT_REFERENCE_TEXTS_PER_SECOND)
        is_large = text_count > LARGE_EVENT_TEXT_COUNT
        return min(text_count, LARGE_EVENT_RESCORED_TEXT_COUNT if is_large else RESCORED_TEXT_COUNT)


def get_final_model(name: str) -> str:
    """Return the second model of the cascade `name`, or `name` itself if it is not a cascade."""
    return CASCADE_MODELS.get(name, name)


@dataclass(frozen=True)
class TrialRequest:
    """Run parameters: test the `sentiment` model on `text` and a sample of posts."""

    sentiment: SentimentSettings = field(default_factory=SentimentSettings)
    text: str = ""


@dataclass(frozen=True)
class TrainingOptions:
    """Training hyperparameters.

    `epochs=None` uses the model's default. `vector_size` is the word2vec dimension; the paper uses 25.
    """

    epochs: int | None = None
    vector_size: int = 25
    seed: int = 0
    #: Start from the shipped weights, where there are any.
    from_shipped: bool = False


@dataclass(frozen=True)
class TrainingRequest:
    """Run parameters: train a model on the event's corrections and on the labelled texts in the attachment `file`."""

    name: str = ""
    kind: str = "fast"
    file: str = ""
    training: TrainingOptions = TrainingOptions()


OpinionFilterName = Literal["nb", "w2_nb", "s_w2_nb"]


PairSource = Literal["patterns", "dependency"]


ClassificationTask = Literal["polarity", "opinion"]


TASK_CLASSES: dict[ClassificationTask, tuple[str, ...]] = {"polarity": POLARITIES, "opinion": ("none", "opinion")}


MIN_FILTER_LABEL_COUNT = 60


@dataclass(frozen=True)
class KindSettings(SettingsGroup):
    """Settings of the post kind classifier."""

    section = "kind"

    #: The classifier that separates opinions from reports. It does not affect help and noise detection.
    opinion_filter: Literal["default"] | OpinionFilterName = "default"
    #: Where word pairs come from; `dependency` needs spaCy and its Chinese model.
    pairs: PairSource = "patterns"
    #: The generated name of custom-trained filters; empty for the bundled filters.
    trained: str = ""
