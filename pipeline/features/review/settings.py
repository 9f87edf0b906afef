"""Settings of the opinion filter, of adapting the fast model, and of comparing models."""

from dataclasses import dataclass
from typing import Literal

from ...core.settings import SettingsGroup
from ..sentiment.settings import ClassificationTask, KindSettings, OpinionFilterName, PairSource

OPINION_FILTERS: tuple[OpinionFilterName, ...] = ("nb", "w2_nb", "s_w2_nb")
OPINION_MODELS: tuple[Literal["default"] | OpinionFilterName, ...] = ("default", *OPINION_FILTERS)
#: The minimum number of labelled posts for adaptation.
MIN_ADAPTATION_EXAMPLES = 30
#: Fewer audit labels give no estimate, unless they are the whole event.
MIN_AUDIT_LABELS = 30
RECOMMENDED_AUDIT_LABELS = 200


@dataclass(frozen=True)
class AdaptationSettings(SettingsGroup):
    """Settings for adapting the `fast` model to an event."""

    section = "adaptation"

    #: An attached table of labelled posts, used beside the event's corrections.
    examples: str = ""


@dataclass(frozen=True)
class ComparisonSettings(SettingsGroup):
    """The models, examples and cross-validation options of a comparison."""

    section = "model_comparison"

    task: ClassificationTask = "polarity"
    #: An attached table of labelled posts.
    examples: str = ""
    #: Whether that table was uploaded, as opposed to a snapshot of the event's labels.
    uploaded: bool = False
    #: Models trained from scratch on every fold.
    trained: tuple[str, ...] = ("fast", "svm")
    #: Pretrained models, evaluated on the same folds.
    ready: tuple[str, ...] = ("fast", "lexicon")
    folds: int = 5
    #: A larger table is sampled down to this many posts.
    posts: int = 3000
    learning_curve: bool = True
    #: Word-vector sizes to try with BiGRU-Att.
    vector_sizes: tuple[int, ...] = ()
    pairs: PairSource = "patterns"
    seed: int = 0


@dataclass(frozen=True)
class FilterTrainingRequest:
    """Run parameters: train the opinion filter that `settings` selects on the attachment `examples`."""

    examples: str
    settings: KindSettings
