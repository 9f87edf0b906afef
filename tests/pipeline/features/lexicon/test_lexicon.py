import io
import math
import random

import polars as pl
import pytest
from openpyxl import Workbook

from pages.components.lexicon.forms import WordDecision, validate_seed_pairs
from pipeline.core.errors import InsufficientDataError, UserError
from pipeline.features import registry
from pipeline.features.lexicon.algorithms.discovery import compute_so_pmi, find_seed_occurrences, suggest_words
from pipeline.features.lexicon.queries import load_event_lexicon, load_pending_suggestions
from pipeline.features.lexicon.settings import DiscoverySettings, RejectedWords
from pipeline.text.lexicon import (
    STRENGTHS,
    build_event_lexicon,
    load_base_lexicon,
    load_default_seeds,
    parse_dutir_entries,
)
from pipeline.text.lexicon_scoring import score_texts
from pipeline.text.settings import LexiconSettings, LexiconWord
from tests.support import open_page

DUTIR = [
    ["词语", "词性种类", "词义数", "词义序号", "情感分类", "强度", "极性", "辅助情感分类", "强度", "极性"],
    ["怒发冲冠", "idiom", 1, 1, "NA", 9, 2, "ND", 5, 1],
    ["骁勇", "adj", 1, 1, "PH", 7, 1],
    ["诧异", "adj", 1, 1, "PC", 5, 0],
    ["开心", "adj", 1, 1, "PA", 3, 1],
]


def compute_totals(*texts, lexicon=None):
    return score_texts(pl.Series(texts, dtype=pl.String), load_base_lexicon() if lexicon is None else lexicon)[
        "total"
    ].to_list()


def test_the_base_lexicon_is_large_and_on_dutirs_scale():
    lexicon = load_base_lexicon()
    sentiment_words = lexicon.filter(role="feeling")
    assert sentiment_words["word"].str.contains(r"^\p{Han}+$").sum() >= 2000
    assert set(sentiment_words["value"].abs()) == set(STRENGTHS)
    assert lexicon["word"].is_unique().all()
    assert len(validate_seed_pairs(load_default_seeds())) == 30


@pytest.mark.parametrize(
    ("text", "expected_total"),
    [
        ("喜欢", 5),
        ("非常喜欢", 7.5),
        ("很不喜欢", -7.5),
        ("不太喜欢", -2.5),
        ("不，喜欢", 5),
        ("不去了[泪]", -7),
        ("好像下雨了", 0),
        ("#加油#@快乐小狗 YYDS", 9),
        ("喜欢但是有点担心", 2),
        (None, 0),
    ],
)
def test_scores_match_manual_calculation(text, expected_total):
    assert compute_totals("不", text) == [0, pytest.approx(expected_total)]


def test_the_emotion_follows_the_strongest_word():
    scores = score_texts(pl.Series(["有点烦，吓死了", "气死我了", "下雨", "开心"]), load_base_lexicon())
    assert scores["emotion"].to_list() == ["fear", "angry", "neutral", "happy"]
    assert scores.select(pl.sum_horizontal("^p_.*$")).to_series().to_list() == pytest.approx([1] * 4)


def test_an_analysts_words_override_the_base():
    lexicon = build_event_lexicon(LexiconSettings(accepted=(LexiconWord("破防", -7), LexiconWord("开心麻花", 0))))
    assert compute_totals("真的破防", "开心麻花", lexicon=lexicon) == [-10.5, 0]


def test_so_pmi_matches_manual_calculation():
    texts = pl.Series(["喜欢甲", "喜欢甲", "喜欢甲", "喜欢", "愤怒甲", "愤怒", "愤怒", "愤怒", "不喜欢", "无关"])
    uses = pl.DataFrame({"post": pl.Series([0, 1, 2, 4], dtype=pl.UInt32), "word": "甲"})
    result = compute_so_pmi(uses, find_seed_occurrences(texts, (("喜欢", "愤怒"),)), 10).row(0, named=True)
    # Each seed is in 4 posts of 10 and the word in 4, so 1.6 are expected together; 3 and 1 are seen.
    assert result["so_pmi"] == pytest.approx(math.log2(4 / 2.6) - math.log2(2 / 2.6)) == pytest.approx(1)
    assert (result["with_positive"], result["with_negative"], result["strength"]) == (3, 1, 5)


def test_neologism_gets_polarity_and_subject_word_does_not():
    rng = random.Random(0)
    filler = ["".join(chr(0x5200 + rng.randrange(900)) for _ in range(20)) for _ in range(400)]
    phrases = ["太齁腻，失望", "齁腻，添加剂，恶心", "喜欢这家店", "满意，支持"]
    texts = pl.Series([f"{words}，{phrases[n % 4]}" for n, words in enumerate(filler)])
    result = {row["word"]: row for row in suggest_words(texts, ["添加剂"], DiscoverySettings()).to_dicts()}
    assert (result["齁腻"]["origin"], result["齁腻"]["verdict"]) == ("new", "negative")
    assert result["齁腻"]["value"] in (-5, -7)
    assert (result["添加剂"]["verdict"], result["添加剂"]["value"]) == ("subject", 0)
    with pytest.raises(InsufficientDataError, match="900"):
        suggest_words(texts, [], DiscoverySettings(min_posts=900))


@pytest.mark.parametrize("texts", [[], ["下雨了"] * 50, ["喜欢"] * 50])
def test_suggest_words_raises_on_insufficient_text(texts):
    with pytest.raises(InsufficientDataError, match="文字太少"):
        suggest_words(pl.Series(texts, dtype=pl.String), [], DiscoverySettings())


@pytest.mark.parametrize(
    ("rows", "expected_message"), [([("好", None)], "成对"), ([], "成对"), ([("好", "好")], "不止一次")]
)
def test_invalid_seeds_are_rejected(rows, expected_message):
    with pytest.raises(UserError, match=expected_message):
        validate_seed_pairs(rows)


def test_table_without_dutir_columns_is_rejected():
    with pytest.raises(UserError, match="缺少“情感分类、强度、极性”"):
        parse_dutir_entries(pl.DataFrame({"词语": ["好"]}), "words.csv")


def test_decided_words_are_not_suggested_again(workspace, event):
    def get_pending_words():
        return set(pl.concat(load_pending_suggestions(event.load_results()).values())["word"])

    registry.run_pipeline(workspace, event, ["posts", "lexicon"])
    first, second, *remaining_words = sorted(get_pending_words())
    event.save_settings(LexiconSettings(accepted=(LexiconWord(first, -3),)))
    event.save_settings(RejectedWords((second,)))
    assert get_pending_words() == set(remaining_words)
    assert compute_totals(first, lexicon=load_event_lexicon(event)) == [-3]
    page = open_page("lexicon", event)
    assert f"{len(remaining_words):,}个待定的词" in "".join(text.value for text in page.markdown)


def test_dutir_is_imported_on_the_page(event):
    workbook, content = Workbook(), io.BytesIO()
    for row in DUTIR:
        workbook.active.append(row)
    workbook.save(content)
    page = open_page("lexicon", event)
    uploader = next(widget for widget in page.file_uploader if "官方表格" in widget.label)
    uploader.upload("情感词汇本体.xlsx", content.getvalue()).run()
    next(button for button in page.button if button.label == "导入").click().run()
    imported = load_event_lexicon(event).filter(source="dutir").select("word", "value", "emotion")
    assert imported.rows() == [("怒发冲冠", -9, "angry"), ("骁勇", 7, "happy")]


def test_unsaved_decision_survives_a_change_of_group(workspace, event):
    groups = load_pending_suggestions(registry.run_pipeline(workspace, event, ["posts", "lexicon"]))
    group, other_group = sorted(groups, key=lambda name: -groups[name].height)[:2]
    word, page = groups[group]["word"][0], open_page("lexicon", event)

    def select_group(name):
        next(widget for widget in page.button_group if widget.value in groups).set_value(name).run()

    select_group(other_group)
    page.session_state[f"lexicon.pending.{event.id}"] = {word: WordDecision(True, -5, False)}
    select_group(group)
    select_group(other_group)
    next(button for button in page.button if button.label == "保存决定").click().run()
    assert event.load_settings(LexiconSettings).accepted == (LexiconWord(word, -5),)
