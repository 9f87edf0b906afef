"""`guanchao models`: list the sentiment models, or fetch one ahead of its first use."""

from argparse import Namespace

import polars as pl

from ..core.i18n import t
from ..features.sentiment import hub, model_choices
from ..features.sentiment.cache_status import load_cache_status
from ..features.sentiment.presenters.models import build_bundled_models_table, build_custom_models_table
from ..storage.workspace import Workspace


def run_command(options: Namespace) -> None:
    """Download the model `options.fetch` if given, otherwise print the available models."""
    if options.fetch:
        if source := hub.XLM_R if options.fetch == "xlm-r" else model_choices.get_required_download(options.fetch):
            hub.fetch_model(source)
        print(t("models.ready", name=options.fetch))
        return
    table_config = pl.Config(tbl_hide_dataframe_shape=True, tbl_hide_column_data_types=True, tbl_rows=-1, tbl_cols=-1)
    with table_config, pl.Config(float_precision=2, tbl_width_chars=160, fmt_str_lengths=60):
        for table in filter(
            None, [build_bundled_models_table(load_cache_status(Workspace())), build_custom_models_table()]
        ):
            print(table.title, table.rows, table.note, sep="\n")
