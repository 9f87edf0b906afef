"""Word segmentation with rjieba, the Rust port of jieba."""

import threading
from functools import cache, lru_cache
from string import ascii_lowercase, ascii_uppercase
from typing import TYPE_CHECKING

import polars as pl

from ..core.paths import ASSETS_DIRECTORY
from .conditional_rewrite import transform_matching
from .corpus import build_list_series, compute_list_offsets, flatten_lists

if TYPE_CHECKING:
    import rjieba

#: Content words are held as categories: a quarter of the memory of strings.
WORD_DTYPE = pl.Categorical(pl.Categories("words"))

HASHTAG = r"#[^#\n]{2,40}#"

_TOKENIZER_LOCK = threading.Lock()
_MIN_COMMENT_LENGTH = 10
_BATCH_SIZE = 200
_CLAUSE_MARKS = list("，。！？；：、【】")
_TERM_FREQUENCY = 2_000
_USER_FREQUENCY = 200_000  # above all but function words, so that an analyst's word takes precedence
_NON_CONTENT = r"https?://[!-~]+|@[\w-]+|\[[^\[\]\s]{1,8}\]|〔[^〔〕]{1,4}〕"
_WORDLIKE = r"^(?:\p{Han}[\p{Han}a-z0-9]+|[a-z][\p{Han}a-z0-9+]{1,19}|[0-9]+[a-z\p{Han}]{2,})$"
_NUMERAL = "[0-9零一二两三四五六七八九十百千万亿几半多数]+"
_QUANTITY = (
    rf"^[第这那每上]?{_NUMERAL}[个位名只条张件次场天年月日号点时分秒周岁元块米种份家台辆句段些遍度级人杯口双趟步]?$"
)
_INTERJECTION = r"^[哈啊呵嘿呜嗷哦噢嘻啦呀吧呢吗嘛哇了的]+$"
_PRONOUN_BIGRAM = r"^[我你他她咱这].$"  # 我读, 这雨: what the segmenter makes of two stray characters


def _read_word_list(file_name: str) -> frozenset[str]:
    lines = (ASSETS_DIRECTORY / "words" / file_name).read_text(encoding="utf-8").splitlines()
    return frozenset(word for line in lines if not line.startswith("#") for word in line.split())


@cache
def load_stop_words() -> frozenset[str]:
    """Load the built-in stop words. They include negators, so never apply them before sentiment scoring."""
    return _read_word_list("stop_words.txt")


def get_tokenizer(dictionary: tuple[str, ...] = ()) -> "rjieba.Jieba":
    """Return a cached tokenizer with the bundled terms and `dictionary`, in original and lower case."""
    # The lock keeps concurrent steps from each building the tokenizer.
    with _TOKENIZER_LOCK:
        return _build_tokenizer(dictionary)


@lru_cache(maxsize=2)
def _build_tokenizer(dictionary: tuple[str, ...]) -> "rjieba.Jieba":
    # The import builds a dictionary, which a process that only presents results does not need.
    import rjieba

    jieba = rjieba.Jieba()
    for term in sorted(_read_word_list("terms.txt")):
        jieba.add_word(term, max(jieba.suggest_freq(term), _TERM_FREQUENCY), None)
    for word in sorted({spelling for entry in dictionary for spelling in (entry, entry.lower())}):
        jieba.add_word(word, max(jieba.suggest_freq(word), _USER_FREQUENCY), None)
    return jieba


def _tokenize_raw(texts: pl.Series, dictionary: tuple[str, ...]) -> pl.Series:
    """Return each text's tokens, including blank ones."""
    jieba = get_tokenizer(dictionary)
    lines = texts.fill_null("").str.replace_all("\n", " ", literal=True).to_list()
    tokenized_lines: list[str] = []
    # Batching the texts and collecting strings instead of lists halves the run time.
    for start in range(0, len(lines), _BATCH_SIZE):
        tokenized_lines += " ".join(jieba.cut("\n".join(lines[start : start + _BATCH_SIZE]))).split("\n")
    return pl.Series("words", tokenized_lines, pl.String).str.split(" ")


def tokenize_texts(texts: pl.Series, dictionary: tuple[str, ...] = ()) -> pl.Series:
    """Return each text's non-blank tokens in order. A null text gives an empty list."""
    return _tokenize_raw(texts, dictionary).list.filter(pl.element().str.strip_chars() != "")


def select_display_text() -> pl.Expr:
    """Return an expression for the author's own text or, for a bare repost, the quoted text."""
    own_text = pl.col("own_text")
    return pl.when(own_text != "").then(own_text).otherwise(pl.col("quoted")).fill_null("").alias("said")


def select_subject_text() -> pl.Expr:
    """Return an expression for the own text, followed by the quoted text if the comment is short (扩散！)."""
    own_text, quoted_text = pl.col("own_text"), pl.col("quoted")
    comment = pl.when(quoted_text.is_not_null()).then(own_text).str.replace_all(rf"{HASHTAG}|{_NON_CONTENT}|\W", "")
    return (
        pl.when(comment.str.len_chars() < _MIN_COMMENT_LENGTH)
        .then(own_text + " " + quoted_text)
        .otherwise(own_text)
        .alias("subject")
    )


def normalize_texts(texts: pl.Series) -> pl.Series:
    """Convert `texts` to lower case and remove links, mentions, emoticons and masks."""
    return transform_matching(
        texts.fill_null("").str.replace_all(_NON_CONTENT, " "),
        "[A-Z]",
        lambda matching_texts: matching_texts.str.replace_many(list(ascii_uppercase), list(ascii_lowercase)),
    )


def extract_content_words(texts: pl.Series, dictionary: tuple[str, ...] = ()) -> pl.Series:
    """Return each text's content words, excluding single characters, quantities and stop words.

    A word of `dictionary` is always retained unless it is a single character.
    """
    # The segmenter never looks across these marks, and posts repeat their hashtags and their sources' clauses.
    clauses = normalize_texts(texts).str.replace_many(_CLAUSE_MARKS, [" "]).str.split(" ")
    all_clauses = clauses.explode(empty_as_null=False)
    clause_hashes = all_clauses.hash()
    is_first = clause_hashes.is_first_distinct()
    clause_indices = clause_hashes.replace_strict(
        clause_hashes.filter(is_first), pl.int_range(int(is_first.sum()), eager=True)
    )
    words = _extract_clause_words(all_clauses.filter(is_first), dictionary).gather(clause_indices)
    word_offsets = compute_list_offsets(words)[compute_list_offsets(clauses)]
    word_ids = build_list_series(flatten_lists(words)[0], word_offsets)
    return word_ids.list.eval(pl.element().cat.to(WORD_DTYPE))


def _extract_clause_words(clauses: pl.Series, dictionary: tuple[str, ...]) -> pl.Series:
    words = _tokenize_raw(clauses, dictionary).list.filter(pl.element().str.len_chars() > 1).cast(pl.List(WORD_DTYPE))
    distinct_words = words.explode().drop_nulls().unique().cast(pl.String)
    content_mask = (
        distinct_words.str.contains(_WORDLIKE)
        & ~distinct_words.str.contains(f"{_QUANTITY}|{_INTERJECTION}|{_PRONOUN_BIGRAM}")
        & ~distinct_words.is_in(list(load_stop_words()))
    )
    retained_words = distinct_words.filter(content_mask | distinct_words.is_in([word.lower() for word in dictionary]))
    return words.list.filter(pl.element().is_in(retained_words.cast(WORD_DTYPE).implode()))
