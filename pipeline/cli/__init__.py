"""The command-line interface. Command modules are imported lazily, so that `--help` is fast."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from ..core.errors import UserError
from ..core.garbage_collection import reduce_garbage_collection
from ..core.i18n import LANGUAGES, t, use_language
from ..features.review.settings import OPINION_MODELS, ComparisonSettings
from ..features.sentiment.settings import TRAINABLE_MODELS, SentimentSettings, TrainingOptions
from ..reporting.settings import PRESENTATION_FORMAT, REPORT_FORMATS, REPORT_KINDS

_EXPORT_FORMATS = (*REPORT_FORMATS, PRESENTATION_FORMAT)
#: The options that resolve an error. Its message omits them, because the dashboard shows it too.
_FLAGS_BY_ERROR_KEY = {
    "ingest.error.needs_year": "--year, --crawled-at",
    "ingest.error.needs_crawled_at": "--crawled-at",
    "ingest.error.needs_date_order": "--date-order {ymd,dmy,mdy}",
}


def _parse_names(text: str) -> tuple[str, ...]:
    return () if text == "none" else tuple(dict.fromkeys(name.strip() for name in text.split(",")))


def _parse_positive_integer(text: str) -> int:
    if not (text.isdecimal() and int(text)):
        raise argparse.ArgumentTypeError(f"{text}: give a whole number above 0")
    return int(text)


def _parse_sizes(text: str) -> tuple[int, ...]:
    return tuple(map(_parse_positive_integer, _parse_names(text)))


def _parse_label_mapping(text: str) -> tuple[str, str]:
    label, _, meaning = text.rpartition("=")
    if not label:
        raise argparse.ArgumentTypeError(f"{text}: write it as LABEL_0=negative")
    return label, meaning


def _parse_formats(text: str) -> tuple[str, ...]:
    names = _parse_names(text)
    if unknown_formats := set(names) - set(_EXPORT_FORMATS):
        raise argparse.ArgumentTypeError(
            f"{', '.join(sorted(unknown_formats))}: choose from {', '.join(_EXPORT_FORMATS)}, or none"
        )
    return names


class _AppendFormatsAction(argparse.Action):
    """Collects the formats of a repeated option. Unlike the `extend` action, it discards the default."""

    def __call__(
        self, parser: argparse.ArgumentParser, namespace: argparse.Namespace, values: Any, option: str | None = None
    ) -> None:
        formats = getattr(namespace, self.dest)
        previous_formats = () if formats is self.default else formats
        setattr(namespace, self.dest, tuple(dict.fromkeys([*previous_formats, *values])))


def _parse_port(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) < 65536):
        raise argparse.ArgumentTypeError(f"{text}: a port is a number from 1 to 65535")
    return int(text)


def _add_model_options(subparser: argparse.ArgumentParser) -> None:
    sentiment_help = "fast+bigru (the default), fast, bert, fast+bert, bigru, snownlp, lexicon, or a name or folder"
    subparser.add_argument("--sentiment", default=SentimentSettings.model, metavar="NAME", help=sentiment_help)
    default_budget = SentimentSettings.budget_seconds
    subparser.add_argument(
        "--budget",
        type=_parse_positive_integer,
        default=default_budget,
        metavar="SECONDS",
        help="BERT's time in fast+bert, at 50 texts a second",
    )
    label_help = "what a Hugging Face classifier's label means, such as LABEL_0=negative"
    subparser.add_argument(
        "--label", type=_parse_label_mapping, action="append", default=[], metavar="LABEL=MEANING", help=label_help
    )
    subparser.add_argument("--precision", choices=["auto", "full", "int8"], default="auto", help="of BERT on a CPU")
    subparser.add_argument("--opinion-filter", choices=OPINION_MODELS, default="default")
    subparser.add_argument("--trained-filter", default="", metavar="NAME", help="filters made by `train`")


def build_parser() -> argparse.ArgumentParser:
    """Build the argument parser with all subcommands."""
    parser = argparse.ArgumentParser(
        prog="guanchao",
        description="Guanchao (观潮): offline analysis of Weibo exports. Alone, it opens the dashboard.",
    )
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND")

    def add_command(name: str, summary: str, output_metavar: str | None = "DIR") -> argparse.ArgumentParser:
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        subparser.add_argument("--lang", choices=LANGUAGES, default="zh", help="language of messages and reports")
        if output_metavar:
            subparser.add_argument(
                "--out", type=Path, required=True, metavar=output_metavar, help="where to write the results"
            )
        return subparser

    serve_parser = add_command("serve", "open the dashboard", output_metavar=None)
    serve_parser.add_argument("--port", type=_parse_port, help="default: the first free one from 8501")
    serve_parser.add_argument(
        "--host", default="127.0.0.1", help="address to listen on; beyond loopback it needs sign-in"
    )
    serve_parser.add_argument(
        "--name", action="append", default=[], help="a host name that browsers use for this server"
    )
    serve_parser.add_argument("--import-folder", type=Path, metavar="DIR", help="offer this folder's files for import")
    serve_parser.add_argument("--viewer", action="store_true", help="read-only for everyone")
    serve_parser.add_argument("--no-browser", action="store_true", help="do not open a browser")

    analyze_parser = add_command("analyze", "run the whole analysis on one or more exports, then write the report")
    analyze_parser.add_argument("files", type=Path, nargs="+", metavar="FILE")
    analyze_parser.add_argument("--until", choices=["import"], help="stop after reading and cleaning")
    analyze_parser.add_argument(
        "--crawled-at", metavar="TIME", help="when the pages were saved, for times such as 3小时前"
    )
    analyze_parser.add_argument("--date-order", choices=["ymd", "dmy", "mdy"], help="how to read 01/02/2021")
    analyze_parser.add_argument(
        "--comments", action="store_true", help="keep comments that share a row with their post"
    )
    analyze_parser.add_argument("--name", help="the event's name in the report; default: proposed from the posts")
    analyze_parser.add_argument(
        "--report",
        type=_parse_formats,
        action=_AppendFormatsAction,
        default=("docx",),
        help=f"any of {','.join(_EXPORT_FORMATS)}, or none; may be repeated",
    )
    analyze_parser.add_argument(
        "--report-kind",
        choices=[kind for kind in REPORT_KINDS if kind != "stage"],
        default="full",
        help="the report type; daily and weekly cover the latest period; default: full",
    )

    score_parser = add_command("score", "label each row of any table that has a text column", output_metavar="OUT.csv")
    score_parser.add_argument("file", type=Path, metavar="FILE")
    for subparser in (analyze_parser, score_parser):
        _add_model_options(subparser)

    forecast_parser = add_command(
        "forecast", "forecast and backtest hourly counts: columns time, count and optionally series"
    )
    forecast_parser.add_argument("file", type=Path, metavar="SERIES.csv")
    for subparser in (analyze_parser, forecast_parser):
        subparser.add_argument("--year", type=int, help="the year of dates that have none")

    antecedents_parser = add_command(
        "antecedents", "find the conditions of an outcome; the first column names the case"
    )
    antecedents_parser.add_argument("file", type=Path, metavar="CASES.csv")
    antecedents_parser.add_argument("--outcome", required=True, metavar="NAME", help="the outcome's column")
    antecedents_parser.add_argument(
        "--cutoff", type=float, default=0.8, help="the consistency that a configuration needs"
    )

    train_parser = add_command(
        "train", "train a model on a labelled table and keep it in the workspace", output_metavar=None
    )
    train_parser.add_argument("--model", choices=[*TRAINABLE_MODELS, "opinion-filters"], default="fast")
    train_parser.add_argument("--name", help="what to call a sentiment model")
    train_parser.add_argument("--epochs", type=_parse_positive_integer, help="default: the model's own")
    train_parser.add_argument(
        "--vector-size", type=_parse_positive_integer, default=TrainingOptions.vector_size, help="of word2vec"
    )
    train_parser.add_argument("--from-scratch", action="store_true", help="do not start from the shipped weights")

    models_parser = add_command("models", "list the sentiment models, or download one", output_metavar=None)
    models_parser.add_argument("--fetch", metavar="NAME", help="download this model now")

    compare_parser = add_command("compare", "cross-validate models on a labelled table")
    compare_parser.add_argument("--task", choices=["polarity", "opinion"], default="polarity")
    compare_parser.add_argument(
        "--train", type=_parse_names, metavar="A,B", help="models to train on each fold, or none"
    )
    compare_parser.add_argument(
        "--ready", type=_parse_names, metavar="A,B", help="models to score as they are, or none"
    )
    compare_parser.add_argument("--folds", type=int, choices=range(2, 11), default=ComparisonSettings.folds)
    compare_parser.add_argument(
        "--posts", type=_parse_positive_integer, default=ComparisonSettings.posts, help="sample down to this many"
    )
    compare_parser.add_argument("--vector-sizes", type=_parse_sizes, default=(), metavar="25,50", help="for BiGRU-Att")
    compare_parser.add_argument("--no-learning-curve", dest="learning_curve", action="store_false")
    for subparser in (train_parser, compare_parser):
        subparser.add_argument("file", type=Path, metavar="FILE")
        subparser.add_argument("--seed", type=int, default=0)
    for subparser in (analyze_parser, score_parser, train_parser, compare_parser):
        subparser.add_argument(
            "--pairs", choices=["patterns", "dependency"], default="patterns", help="source of word pairs"
        )
    return parser


def _restart_in_utf8_mode() -> None:
    """Under an ASCII locale, non-ASCII arguments are decoded to surrogates, which SQLite and polars reject."""
    is_ascii_locale = sys.getfilesystemencoding() == "ascii" and os.environ.get("PYTHONUTF8") != "1"
    if is_ascii_locale and not all(map(str.isascii, [str(Path.cwd()), *sys.argv])):
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], {**os.environ, "PYTHONUTF8": "1"})


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command in `arguments` (by default `sys.argv`, and `serve` if none is named) and return the exit code."""
    if arguments is None:
        _restart_in_utf8_mode()
        reduce_garbage_collection()
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Match stderr: a character outside the stream's encoding is escaped instead of raising UnicodeEncodeError.
        sys.stdout.reconfigure(errors="backslashreplace")
    command_line = list(sys.argv[1:] if arguments is None else arguments)
    if not command_line or (command_line[0].startswith("-") and command_line[0] not in ("-h", "--help")):
        command_line.insert(0, "serve")
    options = build_parser().parse_args(command_line)
    options.is_main_program = arguments is None
    with use_language(options.lang):
        try:
            for path in getattr(options, "files", [options.file] if "file" in options else []):
                if not path.is_file():
                    raise UserError("commands.no_file", file=str(path))
            import_module(f"{__package__}.{options.command}").run_command(options)
        except KeyboardInterrupt:
            return 130
        except Exception as error:
            from ..engine.runner import format_error

            flags = _FLAGS_BY_ERROR_KEY.get(error.message.key) if isinstance(error, UserError) else None
            print(format_error(error), *([t("commands.option_hint", options=flags)] if flags else []), file=sys.stderr)
            return 1
    return 0
