"""A static sentence encoder: the weighted sum of token vectors distilled from a transformer. See assets/concerns."""

import sys
from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from ..core.paths import ASSETS_DIRECTORY
from .sentence_vectors import Matrix, normalize_vectors

TOKEN_VECTORS_PATH = ASSETS_DIRECTORY / "concerns" / "token_vectors.parquet"


@dataclass(frozen=True)
class TokenTable:
    """The `tokens` by descending length, their unit `vectors`, and their `weights` in a sentence (median 1)."""

    tokens: pl.Series
    vectors: Matrix
    weights: Matrix
    #: The first and last character of each token.
    edge_code_points: NDArray[np.int64]


@cache
def load_token_table() -> TokenTable:
    """Load the bundled token vectors."""
    table = pl.read_parquet(TOKEN_VECTORS_PATH)
    vectors = normalize_vectors(table["vector"].to_numpy().astype(np.float32))
    edge_code_points = np.array([(ord(token[0]), ord(token[-1])) for token in table["token"].to_list()])
    return TokenTable(table["token"], vectors, table["norm"].to_numpy(), edge_code_points)


def extract_token_ids(texts: pl.Series) -> pl.Series:
    """Return the list of token indices of each of `texts`, by leftmost-longest match. Other characters are skipped."""
    table = load_token_table()
    # The matcher takes longer to build than a few texts take to scan, so it only gets the tokens that can occur.
    is_present = np.zeros(sys.maxunicode + 1, bool)
    is_present[np.frombuffer("".join(texts.to_list()).encode("utf-32-le"), np.uint32)] = True
    token_ids = pl.Series(np.flatnonzero(is_present[table.edge_code_points].all(1)), dtype=pl.UInt32)
    tokens = table.tokens.gather(token_ids)
    matches = texts.str.extract_many(tokens.to_list() or [table.tokens[0]], leftmost=True)
    return matches.list.eval(pl.element().replace_strict(tokens, token_ids, return_dtype=pl.UInt32))


def build_token_matrix(token_ids: pl.Series, weights: Matrix | None = None) -> sparse.csr_array:
    """Return the (text, token) counts of `token_ids`, multiplied by the tokens' `weights` if given."""
    offsets = np.concatenate([[0], token_ids.list.len().to_numpy().cumsum()]).astype(np.int32)
    columns = token_ids.explode(empty_as_null=False).to_numpy().astype(np.int32)
    values = np.ones(len(columns), np.float32) if weights is None else weights[columns]
    return sparse.csr_array((values, columns, offsets), (len(token_ids), len(load_token_table().tokens)))


def encode_texts(texts: pl.Series, weights: Matrix | None = None) -> Matrix:
    """Return a unit vector per text; a zero vector if it has no token. `weights` replace those of the token table."""
    table = load_token_table()
    token_matrix = build_token_matrix(extract_token_ids(texts), table.weights if weights is None else weights)
    return normalize_vectors(token_matrix @ table.vectors)
