"""The format 2 migration that replaces post text in stored settings by digests."""

import json
from contextlib import suppress
from pathlib import Path

import polars as pl

from ..core.digests import hash_text


def _mask_texts(texts: list[str]) -> pl.Series:
    """Apply the current masks, as the rebuilt results will have them. Format 1 did not mask names."""
    from ..text.masking import mask_contacts

    return mask_contacts(pl.Series(texts, dtype=pl.String))


def _recover_texts(keys: list[str], results_directory: Path | None) -> list[str]:
    """Return a text for each format 1 request key, with the punctuation that masking depends on.

    It is the request's cached text where that is readable, otherwise the key with its contact fields punctuated.
    """
    text_by_key: dict[str, str] = {}
    for path in results_directory.glob("help-*/requests.parquet") if results_directory else ():
        with suppress(pl.exceptions.PolarsError, OSError):
            cached_requests = pl.read_parquet(path, columns=["key", "text"], glob=False)
            # A short request's key ends with its author's pseudonym, which its text lacks.
            text_by_key.update(cached_requests.filter(~pl.col("key").str.contains("用户[0-9a-f]+$")).iter_rows())
    return [
        text_by_key.get(key)
        or key.replace("联系人", "，联系人：").replace("电话", "，电话").replace("联系，", "，联系")
        for key in keys
    ]


def _compute_request_keys(texts: list[str]) -> list[str]:
    from ..text.help_cues import normalize_request

    normalized_texts = _mask_texts(texts).to_frame("text").select(normalize_request(pl.col("text")))
    return [hash_text(normalized_text) for normalized_text in normalized_texts.to_series()]


def replace_post_text(sections: dict[str, str], results_directory: Path | None) -> None:
    """Convert `help_dismissed` to `help_status`, and each ruling's `sentence` to `sentence_digest`, in place."""
    if "help_dismissed" in sections:
        texts = _recover_texts(json.loads(sections.pop("help_dismissed")).get("keys", []), results_directory)
        sections["help_status"] = json.dumps({"by_key": dict.fromkeys(_compute_request_keys(texts), "dismissed")})
    statement = json.loads(sections.get("statement", "{}"))
    if overrides := [override for override in statement.get("rulings", []) if "sentence" in override]:
        for override, sentence in zip(
            overrides, _mask_texts([override["sentence"] for override in overrides]), strict=True
        ):
            del override["sentence"]
            override["sentence_digest"] = hash_text(sentence)
        sections["statement"] = json.dumps(statement, ensure_ascii=False)
