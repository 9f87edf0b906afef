"""`guanchao train`: train a custom model and store it in the workspace."""

from argparse import Namespace

from ..core.errors import UserError
from ..core.formatting import format_number
from ..core.i18n import t
from ..features.sentiment.algorithms.custom_models import train_custom_model
from ..features.sentiment.algorithms.opinion_filters import train_opinion_filters
from ..features.sentiment.labelled_examples import read_examples
from ..features.sentiment.settings import TrainingOptions


def run_command(options: Namespace) -> None:
    """Train a sentiment model or opinion filters on `options.file` and print the outcome."""
    if options.model == "opinion-filters":
        print(
            t(
                "commands.trained_filters",
                name=train_opinion_filters(read_examples(options.file, "opinion"), options.pairs),
            )
        )
        return
    if not options.name:
        raise UserError("commands.needs_name")
    training_settings = TrainingOptions(
        options.epochs, options.vector_size, options.seed, from_shipped=not options.from_scratch
    )
    model_metadata = train_custom_model(
        options.name, options.model, read_examples(options.file, "polarity"), training_settings
    )
    formatted_metrics = {
        "n": format_number(model_metadata["tested_on"]),
        "f1": format_number(model_metadata["f1"], 3),
        "fast": format_number(model_metadata["default_f1"], 3),
    }
    print(t("commands.trained", name=options.name, **formatted_metrics))
