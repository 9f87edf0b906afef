"""`guanchao compare`: models cross-validated on a labelled table."""

import sys
from argparse import Namespace

from ..core.i18n import t
from ..features.review.algorithms.comparison import compare_models_on_file
from ..features.review.settings import OPINION_MODELS, ComparisonSettings


def _show_progress(completed: float, total: float) -> None:
    if sys.stderr.isatty():
        print(f"{t('workflow.step.compare_models')} {completed:.0f}/{total:.0f}", end="\r", file=sys.stderr, flush=True)


def run_command(options: Namespace) -> None:
    """Cross-validate models on `options.file`, write the tables to `options.out` and print the summary."""
    default_settings = (
        ComparisonSettings() if options.task == "polarity" else ComparisonSettings(trained=OPINION_MODELS, ready=())
    )
    settings = ComparisonSettings(
        task=options.task,
        trained=default_settings.trained if options.train is None else options.train,
        ready=default_settings.ready if options.ready is None else options.ready,
        folds=options.folds,
        posts=options.posts,
        learning_curve=options.learning_curve,
        vector_sizes=options.vector_sizes,
        pairs=options.pairs,
        seed=options.seed,
    )
    comparison = compare_models_on_file(options.file, options.out, settings, _show_progress)
    print(comparison.tables["summary"].write_csv(separator="\t", float_precision=3))
    for name, reason in comparison.skipped.items():
        print(t("review.comparison.skipped", model=name, reason=reason), file=sys.stderr)
    print(t("commands.written", path=options.out))
