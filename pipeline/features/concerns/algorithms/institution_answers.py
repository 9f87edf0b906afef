"""Search of the institutions' posts in an export for answers to the concerns.

Thousands of sentences are compared with each concern, so the criteria are stricter than for a pasted statement.
"""

import re
from collections.abc import Collection

import polars as pl

from . import answer_cues
from .sentence_model import build_keyword_matrix
from .sentences import NEED_WORDS, is_question, remove_markup
from .statement import compute_word_coverage, extract_factual_text, has_required_detail, split_sentences

MAX_POST_COUNT, MAX_SENTENCES_PER_CONCERN = 3_000, 300
_MIN_SENTENCE_LENGTH, _MAX_SENTENCE_LENGTH = 8, 120
#: The minimum share of the title's words that an answer must cover. The word of a need is its whole point, whereas
#: a complaint's subject may be only its location (安置点厕所太少).
_MIN_NEED_COVERAGE, _MIN_COMPLAINT_COVERAGE, _MIN_QUESTION_COVERAGE = 0.4, 0.6, 0.8


def _extract_institution_sentences(posts: pl.LazyFrame) -> pl.DataFrame:
    """Return the sentences of the institutions' posts that state a fact, whose subject may be only in the headline.

    `can_answer` excludes the sentences without a fact, and media that cite no institution.
    """
    account_type, sentence = pl.col("account_type"), pl.col("sentence")
    is_primary = account_type.is_in(["official", "organisation"])
    can_answer = is_primary | pl.col("own_text").str.contains(answer_cues.ATTRIBUTION)
    is_factual = sentence.str.contains(answer_cues.FIRM_FACT)
    return (
        posts.filter("counted", is_primary | (account_type == "media"), pl.col("kind") != "help")
        .select("row", "time", "author", "own_text", is_primary=is_primary, can_answer=can_answer)
        .top_k(
            MAX_POST_COUNT,
            by=["is_primary", "can_answer", pl.col("own_text").hash(), "row"],
            reverse=[False, False, False, True],
        )
        .select(
            "row",
            "time",
            "author",
            "can_answer",
            sentence=split_sentences(remove_markup(pl.col("own_text")).str.replace_all("[【】]", "\n")),
        )
        .explode("sentence")
        .with_columns(sentence.str.strip_chars())
        .filter(sentence.str.len_chars().is_between(_MIN_SENTENCE_LENGTH, _MAX_SENTENCE_LENGTH), ~is_question(sentence))
        .filter(is_factual.any().over("row"))
        .with_columns(pl.col("can_answer") & is_factual)
        .sort(~pl.col("can_answer"), "row", "sentence")
        .unique("sentence", keep="first", maintain_order=True)
        .collect()
    )


def _is_responsive(title: str, factual_text: str, coverage: float) -> bool:
    """Return whether `factual_text` reports a remedy or explains, rather than restating the problem in `title`."""
    is_need = any(word in title for word in (*NEED_WORDS, "怎么办"))
    if is_need or not pl.select(is_question(pl.lit(title))).item():
        min_coverage = _MIN_NEED_COVERAGE if is_need else _MIN_COMPLAINT_COVERAGE
        return coverage >= min_coverage and bool(re.search(answer_cues.REMEDY, factual_text))
    if coverage < _MIN_QUESTION_COVERAGE:
        return False
    if re.search(answer_cues.CAUSE_QUESTION, title):
        return bool(re.search(answer_cues.EXPLANATION, factual_text))
    if re.search(answer_cues.CONFIRMATION_QUESTION, title):
        return bool(re.search(answer_cues.CONFIRMATION, factual_text))
    return has_required_detail(title, factual_text)


def find_institution_answers(
    posts: pl.LazyFrame, concerns: pl.DataFrame, common_words: Collection[str]
) -> tuple[pl.DataFrame, list[int]]:
    """Return `row, time, author, sentence, concern` for each institutional sentence that answers one of `concerns`,
    and the ids of the concerns on whose subject an institution states any fact.
    """
    sentences = _extract_institution_sentences(posts)
    keywords = build_keyword_matrix(sentences["sentence"])
    answers = [sentences.clear().with_columns(concern=pl.lit(0, pl.UInt32))]
    covered_ids = []
    for concern, key, title, aspect in concerns.select("concern", "key", "title", "aspect").rows():
        has_subject = (
            sentences["sentence"].str.contains(key, literal=True) if aspect is None else keywords[:, aspect] > 0
        )
        if has_subject.any():
            covered_ids.append(concern)
        candidates = sentences.filter(has_subject, "can_answer").head(MAX_SENTENCES_PER_CONCERN)
        if candidates.is_empty():
            continue
        factual_texts = pl.Series([extract_factual_text(sentence) for sentence in candidates["sentence"]])
        coverages = compute_word_coverage(pl.Series([title]), factual_texts, common_words)[0]
        is_answer = [
            _is_responsive(title, text, float(coverage))
            for text, coverage in zip(factual_texts, coverages, strict=True)
        ]
        answers.append(candidates.filter(is_answer).with_columns(concern=pl.lit(concern, pl.UInt32)))
    return pl.concat(answers).drop("can_answer"), covered_ids
