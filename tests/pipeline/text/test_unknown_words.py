import polars as pl
import pytest

from pipeline.text.phrases import build_corpus
from pipeline.text.segmenting import extract_content_words
from pipeline.text.unknown_words import build_placeholders, find_unknown_words, insert_placeholders

TEMPLATES = ["台风{}登陆上海", "今晚{}带来暴雨", "听说{}要来了", "受{}影响停课", "看看{}最新消息", "这次{}太厉害了"]


@pytest.mark.parametrize("name", ["温比亚", "杜苏芮", "格美", "胖东来", "蜜雪冰城"])
def test_unknown_name_is_one_word_in_every_context(name):
    texts = pl.Series([template.format(name) for template in TEMPLATES])
    word_by_placeholder = build_placeholders(find_unknown_words(texts))
    words = extract_content_words(insert_placeholders(texts, word_by_placeholder))
    corpus = build_corpus(words, texts, (), word_by_placeholder)
    assert all(name in post_words for post_words in corpus.decode_words())
    assert not [word for word in corpus.words if word.isascii()]


def test_copied_sentence_and_dictionary_word_yield_no_unknown_word():
    assert find_unknown_words(pl.Series([f"台风温比亚登陆上海{index}" for index in range(20)])) == []
    texts = pl.Series([template.format("温比亚") for template in TEMPLATES])
    assert find_unknown_words(texts, ("台风温比亚",)) == []


def test_empty_texts_yield_no_unknown_word():
    assert find_unknown_words(pl.Series(["", None], dtype=pl.String)) == []
