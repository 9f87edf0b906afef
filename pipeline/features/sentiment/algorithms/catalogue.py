"""Load or train an engine by name. Each engine's libraries are imported lazily."""

import polars as pl

from ....core.errors import UserError
from ....core.progress import ProgressCallback, ignore_progress
from .. import hub
from ..model_store import CARD_FILENAME, Model, find_model_directory, get_bundled_directory
from ..settings import BUILT_IN_MODELS, FINE_TUNABLE_MODELS, TRAINABLE_MODELS, SentimentSettings, TrainingOptions
from .engine import Engine
from .targets import TrainingSet


def load_engine(settings: SentimentSettings, progress: ProgressCallback = ignore_progress) -> Engine:
    """Load a new engine; `cache.get_engine` is the cached form. `progress` reports any download."""
    if settings.model == "lexicon":
        from ....text.lexicon import load_base_lexicon
        from .lexicon_engine import LexiconEngine

        return LexiconEngine(load_base_lexicon())
    if settings.model == "snownlp":
        from .snownlp_engine import SnowNlpEngine

        return SnowNlpEngine()
    directory = find_model_directory(settings.model)
    if settings.model not in BUILT_IN_MODELS and not (directory and (directory / CARD_FILENAME).is_file()):
        directory = hub.fetch_model(hub.ModelSource(settings.model), progress)
        from .hub_classifier import HubClassifier

        return HubClassifier(directory, settings)
    assert directory
    try:
        return _create_engine(Model.from_directory(directory), settings, progress)
    except (KeyError, ValueError, IndexError) as error:
        raise UserError("models.damaged", folder=str(directory)) from error


def _create_engine(model: Model, settings: SentimentSettings, progress: ProgressCallback) -> Engine:
    match model.card.family:
        case "fast":
            from .fast import FastEngine

            return FastEngine(model)
        case "network" if model.card.config["kind"] == "bigru":
            from .bigru import BiGruEngine

            return BiGruEngine(model)
        case "network":
            from .network import WordNetworkEngine

            return WordNetworkEngine(model)
        case "bert":
            from .bert import BertEngine

            return BertEngine(model, settings.precision, progress)
        case "snownlp":
            from .snownlp_engine import SnowNlpEngine

            return SnowNlpEngine(model)
    raise KeyError(model.card.family)


def train_engine(
    model_type: str,
    labelled_posts: pl.DataFrame,
    training: TrainingOptions,
    progress: ProgressCallback = ignore_progress,
) -> Engine:
    """Train one of `TRAINABLE_MODELS` on the columns `text`, `polarity` and optionally `emotion`.

    Unlabelled rows train only word vectors.
    """
    if model_type not in TRAINABLE_MODELS:
        raise UserError("models.not_trainable", name=model_type, choices=", ".join(TRAINABLE_MODELS))
    examples = TrainingSet.from_frame(labelled_posts, training.seed)
    initial_model = (
        Model.from_directory(get_bundled_directory(model_type))
        if training.from_shipped and model_type in FINE_TUNABLE_MODELS
        else None
    )
    match model_type:
        case "fast":
            from .fast import FastEngine
            from .fast_training import adapt_fast_model, train_fast_model

            return (
                adapt_fast_model(FastEngine(initial_model), labelled_posts)
                if initial_model
                else train_fast_model(examples, training, progress)
            )
        case "snownlp":
            from .snownlp_engine import train_snownlp

            return train_snownlp(examples, progress)
        case "bert" | "plain-bert" | "xlm-r":
            from .bert_training import train_bert

            base = hub.XLM_R if model_type == "xlm-r" else hub.BERT
            return train_bert(examples, training, progress, base, model_type != "plain-bert", initial_model)
    from .network_training import train_network

    return train_network(model_type, examples, training, progress, initial_model)
