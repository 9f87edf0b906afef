"""Whether the sentences of an official text answer a concern.

A sentence answers if its factual clauses match the concern's aspects and words. A sentence that matches only through
a promise, a courtesy, a threat or a refusal is an evasion.
"""

import re
from collections.abc import Collection, Sequence

import numpy as np
import polars as pl

from ....text.sentence_vectors import Matrix, embed_words, extract_aspect_words, extract_distinct_words
from ....text.static_encoder import encode_texts
from ..schema import Evasion, StatementMatch
from . import answer_cues
from .sentence_model import build_keyword_matrix, load_subject_weights, predict_aspects
from .sentences import DEMAND_WORDS, QUESTION_WORDS, is_question

MIN_ANSWER_SCORE = 0.24
#: The weights of shared words, of the cosine between sentence vectors, and of the predicted aspects in a score.
_WORD_WEIGHT, _COSINE_WEIGHT, _PREDICTED_ASPECT_WEIGHT = 0.4, 0.2, 0.4
#: The share of a score that comes from aspects, for a question that names any.
_ASPECT_SHARE = 0.5
_LAST_ASPECT_WEIGHT = 3
#: Smaller probabilities are ignored, since their square roots add up for any two sentences.
_MIN_ASPECT_PROBABILITY = 0.02
#: Word cosines are rescaled from this range to 0..1: unrelated words lie below it and synonyms above.
_UNRELATED_COSINE, _SYNONYM_COSINE = 0.25, 0.75
#: The similarity of two words whose characters are the same; partial overlap has a proportional value.
_CHARACTER_SIMILARITY = 0.9
_EVASION_PATTERNS: dict[Evasion, re.Pattern[str]] = {
    "threat": re.compile(answer_cues.THREAT),
    "refusal": re.compile(answer_cues.REFUSAL),
    "promise": re.compile(answer_cues.PROMISE),
    "courtesy": re.compile(f"{answer_cues.COURTESY}|{answer_cues.APOLOGY}"),
}


def split_sentences(text: pl.Expr) -> pl.Expr:
    """Return the list of sentences of an official `text`."""
    return text.str.extract_all(r"[^。！？!?；;\n]+[。！？!?；;]?")


def _find_evasion(text: str) -> Evasion | None:
    return next((evasion for evasion, pattern in _EVASION_PATTERNS.items() if pattern.search(text)), None)


def extract_factual_text(sentence: str) -> str:
    """Return the clauses of `sentence` that are not evasive; empty if they state no fact."""
    clauses = re.split("[，,]|并(?=将|会)", sentence)
    retained_clauses = [
        clause
        for clause, next_clause in zip(clauses, [*clauses[1:], ""], strict=True)
        # A deadline turns a promise into an answer.
        if not _find_evasion(clause) or re.search(answer_cues.DEADLINE, f"{clause}，{next_clause}")
    ]
    assertions = "，".join(clause for clause in retained_clauses if not re.match(answer_cues.LEAD_IN, clause))
    fact_pattern = answer_cues.FIRM_FACT if _find_evasion(sentence) else answer_cues.FACT
    return "，".join(retained_clauses) if re.search(fact_pattern, assertions) else ""


def _compute_character_overlap(question_words: list[str], answer_words: list[str]) -> Matrix:
    """Return, per pair of words, the number of shared characters divided by the length of the longer word."""
    characters = sorted(set("".join(question_words)))
    question_matrix, answer_matrix = (
        np.array([[character in word for character in characters] for word in words], np.float32).reshape(
            len(words), len(characters)
        )
        for words in (question_words, answer_words)
    )
    lengths = np.maximum.outer([len(word) for word in question_words], [len(word) for word in answer_words])
    return question_matrix @ answer_matrix.T / lengths


def compute_word_coverage(questions: pl.Series, answers: pl.Series, common_words: Collection[str]) -> Matrix:
    """Return, per question and answer, the weighted share of question words with a similar word in the answer."""
    ignored_words = [*common_words, *QUESTION_WORDS, *DEMAND_WORDS]
    question_words = extract_distinct_words(questions).filter(~pl.col("word").is_in(ignored_words))
    answer_words = extract_distinct_words(answers)
    vocabulary = answer_words["word"].unique().sort().to_list()
    vectors, weights = embed_words(question_words["word"].to_list())
    similarities = np.maximum(
        (vectors @ embed_words(vocabulary)[0].T - _UNRELATED_COSINE) / (_SYNONYM_COSINE - _UNRELATED_COSINE),
        _CHARACTER_SIMILARITY * _compute_character_overlap(question_words["word"].to_list(), vocabulary),
    ).clip(0, 1)
    max_similarities = np.zeros((len(answers), len(vectors)), np.float32)
    word_ids = (answer_words["word"].rank("dense") - 1).to_numpy()
    np.maximum.at(max_similarities, answer_words["text"].to_numpy(), similarities.T[word_ids])
    word_weights = (question_words["text"].to_numpy() == np.arange(len(questions))[:, None]) * weights
    return word_weights @ max_similarities.T / np.maximum(word_weights.sum(1, keepdims=True), 1e-9)


def _score_relevance(concerns: Sequence[Sequence[str]], answers: pl.Series, common_words: Collection[str]) -> Matrix:
    """Return a (concern, answer) score, in which a concern's title weighs as much as its other sentences."""
    questions = pl.Series([sentence for concern in concerns for sentence in concern], dtype=pl.String)
    coverage = compute_word_coverage(questions, answers, common_words)
    aspect_matrix = build_keyword_matrix(questions)
    # Chinese states the topic first and the request last: 大棚被淹了有没有补偿 asks about compensation.
    question_mask = questions.to_frame("text").select(is_question(pl.col("text"))).to_series()
    last_aspects = extract_aspect_words(questions).unique("text", keep="last")
    last_aspects = last_aspects.filter(question_mask.gather(last_aspects["text"]))
    aspect_matrix[last_aspects["text"], last_aspects["aspect"]] = _LAST_ASPECT_WEIGHT
    aspect_counts = aspect_matrix.sum(1, keepdims=True)
    answer_matrix = build_keyword_matrix(answers, include_answer_words=True)
    aspect_overlap = aspect_matrix @ answer_matrix.T / np.maximum(aspect_counts, 1)
    # A report may list several needs, and meeting one of them addresses it.
    aspect_overlap = np.where(question_mask.to_numpy()[:, None], aspect_overlap, np.sqrt(aspect_overlap))
    scores = np.where(aspect_counts > 0, _ASPECT_SHARE * aspect_overlap + (1 - _ASPECT_SHARE) * coverage, coverage)
    question_vectors, answer_vectors = (encode_texts(texts, load_subject_weights()) for texts in (questions, answers))
    question_aspects = predict_aspects(question_vectors, build_keyword_matrix(questions))
    scores = (
        _WORD_WEIGHT * scores
        + _COSINE_WEIGHT * question_vectors @ answer_vectors.T
        + _PREDICTED_ASPECT_WEIGHT
        * np.sqrt(question_aspects * (question_aspects >= _MIN_ASPECT_PROBABILITY))
        @ np.sqrt(predict_aspects(answer_vectors, answer_matrix)).T
    )
    ends = np.cumsum([len(concern) for concern in concerns])
    return np.array([(rows[0] + rows.mean(0)) / 2 for rows in np.split(scores, ends)[:-1]])


def has_required_detail(question: str, answer: str) -> bool:
    """Return whether `answer` has the kind of detail that `question` asks for, such as a time or a number."""
    return all(
        re.search(detail_pattern, answer)
        for question_pattern, detail_pattern in answer_cues.REQUIRED_DETAILS
        if re.search(question_pattern, question)
    )


def _is_requested_apology(question: str, sentence: str) -> bool:
    is_apology = re.search(answer_cues.APOLOGY, sentence) and _find_evasion(sentence) not in ("threat", "refusal")
    return bool(is_apology and re.search(f"{answer_cues.APOLOGY}|认错", question))


def match_statement(
    concerns: Sequence[Sequence[str]], statement: str, common_words: Collection[str] = ()
) -> list[StatementMatch]:
    """Return one match per concern, given as its title followed by typical sentences. `common_words` are ignored."""
    sentences = pl.select(split_sentences(pl.lit(statement)).explode().str.strip_chars()).to_series()
    sentences = sentences.filter(sentences.str.len_chars() > 1)
    if sentences.is_empty():
        return [StatementMatch("", "unanswered") for _ in concerns]
    factual_texts = pl.Series([extract_factual_text(sentence) for sentence in sentences])
    all_scores = _score_relevance(concerns, pl.concat([factual_texts, sentences]), common_words)
    is_evasive = np.array([_find_evasion(sentence) is not None for sentence in sentences])
    matches = []
    for (title, *_), scores in zip(concerns, all_scores, strict=True):
        factual_scores, sentence_scores = np.split(scores, 2)
        answer_scores = np.maximum(
            factual_scores * [has_required_detail(title, text) for text in factual_texts],
            [_is_requested_apology(title, sentence) for sentence in sentences],
        )
        evasion_scores = sentence_scores * is_evasive
        if answer_scores.max() >= MIN_ANSWER_SCORE:
            matches.append(StatementMatch(sentences[int(answer_scores.argmax())], "answered"))
        elif evasion_scores.max() >= MIN_ANSWER_SCORE:
            sentence = sentences[int(evasion_scores.argmax())]
            matches.append(StatementMatch(sentence, "deferred", _find_evasion(sentence)))
        else:
            matches.append(StatementMatch("", "unanswered"))
    return matches
