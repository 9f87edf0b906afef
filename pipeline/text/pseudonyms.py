"""Consistent pseudonyms for account names. Only institutions retain their names."""

import hashlib
from dataclasses import dataclass, field
from functools import partial
from itertools import starmap

import numpy as np
import polars as pl

from .account_names import classify_account_names
from .account_types import ACCOUNT_SCHEMA, lookup_account_types
from .cleaning import ACCOUNT_NAME_CHARACTER, normalize_unicode
from .conditional_rewrite import transform_rows

#: `ACCOUNT_NAME_CHARACTER`, and the separators and combining marks that nicknames also contain.
NICKNAME_CHARACTER = (
    rf"[{ACCOUNT_NAME_CHARACTER}・･‧∙⋅＿－０-９Ａ-Ｚａ-ｚ"
    r"\p{Latin}\p{Greek}\p{Cyrillic}\p{Thai}\p{Bopomofo}\u0300-\u036f]"
)
#: A Chinese character counts twice.
_MAX_NAME_WIDTH = 30


@dataclass(frozen=True)
class Pseudonymizer:
    """Replaces account names with keyed hashes. Without `secret`, a name cannot be tested against a pseudonym."""

    secret: str
    #: The result of `classify_authors`, which takes precedence over what a name suggests.
    accounts: pl.DataFrame = field(default_factory=ACCOUNT_SCHEMA.to_frame)
    #: Each file with a name that it lists as mentioned. Some tools drop the space after a name, joining it to the next
    #: words.
    mentioned: frozenset[tuple[int, str]] = frozenset()

    def replace_account_names(self, names: pl.Series, files: pl.Series | None = None) -> pl.Series:
        """Replace each name that is not an institution's with its pseudonym. `files` holds each name's file index."""
        if names.null_count() == len(names):
            return names
        is_institution = names.is_in(list(classify_account_names(names)))
        if files is not None and self.accounts.height:
            is_institution = (lookup_account_types(self.accounts, names, files) != "public").fill_null(is_institution)
        rows = (~is_institution).arg_true()
        key = hashlib.sha256(self.secret.encode()).hexdigest()[:32]
        keyed_names = (key + normalize_unicode(names.gather(rows))).cast(pl.Binary).to_list()
        digests = np.frombuffer(b"".join([hashlib.blake2s(name).digest() for name in keyed_names]), "<u4")[::8]
        codes = np.frombuffer(digests.tobytes().hex().encode(), "S8")
        return names.clone().scatter(rows, "用户" + pl.Series(codes.tolist(), dtype=pl.Binary).cast(pl.String))

    def replace_mentions(self, texts: pl.Series, files: pl.Series | None = None) -> pl.Series:
        """Replace the account name of each @mention with its pseudonym. `files` holds each text's file index."""
        files = pl.zeros(len(texts), pl.UInt32, eager=True) if files is None else files
        rows = texts.str.contains(f"[@＠]{NICKNAME_CHARACTER}").arg_true()
        return transform_rows(texts, rows, partial(self._replace_mentions, files.gather(rows)))

    def _replace_mentions(self, files: pl.Series, texts: pl.Series) -> pl.Series:
        pieces = texts.str.replace_all("＠", "@", literal=True).str.split("@")
        table = pl.DataFrame({"file": files, "piece": pieces}).with_row_index().explode("piece")
        name_run = pl.when(pl.col("index") == pl.col("index").shift()).then(
            pl.col("piece").str.extract(f"^({NICKNAME_CHARACTER}+)")
        )
        table = table.with_columns(run=name_run).with_columns(rest=pl.col("piece").str.strip_prefix(pl.col("run")))
        # In a chain the colon shows where the name ends.
        table = table.with_columns(
            key=pl.col("run") + pl.when(pl.col("rest").str.contains("^[:：]")).then(pl.lit(":")).otherwise(pl.lit(""))
        )
        keys = table.select("file", "key").drop_nulls().unique()
        names, words = map(pl.Series, zip(*starmap(self._split_mention, keys.iter_rows()), strict=True))
        keys = keys.with_columns(
            replacement=(self.replace_account_names(names, keys["file"]) + " " + words).str.strip_chars_end()
        )
        table = table.join(keys, on=["file", "key"], how="left", maintain_order="left")
        piece = pl.coalesce(pl.col("replacement") + pl.col("rest"), "piece")
        grouped_pieces = table.select("index", piece=piece).group_by("index", maintain_order=True).agg("piece")
        return grouped_pieces["piece"].list.join("@")

    def _split_mention(self, file: int, key: str) -> tuple[str, str]:
        """Split a run of name characters into the account name and the trailing text."""
        name_run = key.removesuffix(":")
        if name_run != key:
            return name_run, ""
        length = len(name_run.encode("gb18030")[:_MAX_NAME_WIDTH].decode("gb18030", "ignore"))
        if self.mentioned:
            length = next((end for end in range(length, 1, -1) if (file, name_run[:end]) in self.mentioned), length)
        return name_run[:length], name_run[length:]
