"""`guanchao score`: one row of labels for each row of a table."""

from argparse import Namespace

from ..core.csv_format import encode_csv
from ..core.errors import UserError
from ..core.i18n import t
from ..features.geo.algorithms.locating import locate_posts
from ..features.sentiment.algorithms.scoring import classify_posts
from ..posts.importing.preparation import read_texts
from ..storage.output_files import write_output_files
from ..storage.workspace import Workspace
from . import shared_options

OUTPUT_COLUMNS = ("kind", "opinion", "polarity", "emotion", "sentiment", "place")


def run_command(options: Namespace) -> None:
    """Classify and locate each row of `options.file` and write the labels to `options.out`."""
    if options.out.exists() and options.out.samefile(options.file):
        raise UserError("commands.same_file", file=str(options.file))
    posts = read_texts(options.file, Workspace().secret)
    scores = classify_posts(
        posts, shared_options.build_sentiment_settings(options), shared_options.build_kind_settings(options)
    ).hstack(locate_posts(posts))
    write_output_files(
        options.out.parent, {options.out.name: encode_csv(scores.select(OUTPUT_COLUMNS), float_precision=4)}
    )
    print(t("commands.written", path=options.out))
