import jieba
import polars as pl
import pytest

from pipeline.core.errors import UserError
from pipeline.text.copies import compute_signatures, group_copies
from pipeline.text.phrases import build_corpus
from pipeline.text.relevance import is_relevant
from pipeline.text.segmenting import extract_content_words, tokenize_texts
from pipeline.text.settings import RelevanceSettings
from pipeline.text.word_lists import parse_words

NOTICE = "市气象台发布暴雨红色预警，未来三小时城区降雨量将超过一百毫米，请市民尽量不要外出，远离河道和低洼地带"


def create_corpus(texts, retained_words=()):
    texts = pl.Series(texts, dtype=pl.String)
    return build_corpus(extract_content_words(texts), texts, retained_words)


def test_tokenization_returns_one_row_per_text():
    texts = pl.Series(["雨下\r\n太久", None, "", "\n\n", "心情 很不好\r"] * 50)
    assert ["".join(words) for words in tokenize_texts(texts)] == ["雨下太久", "", "", "", "心情很不好"] * 50


def test_tokenization_matches_jieba():
    text = "杭州的雨下太久了心情很不好，道路积水导致公交车绕行"
    assert tokenize_texts(pl.Series([text])).to_list() == [jieba.lcut(text)]


def test_content_words_exclude_boilerplate_names_masks_and_quantities():
    text = "@用户1a2b3c4d 转发微博 我们 三天 没有 安置点 帐篷[泪] 联系〔电话〕 https://t.cn/abc 展开全文 iPhone"
    assert extract_content_words(pl.Series([text])).to_list() == [["安置点", "帐篷", "联系", "iphone"]]


def test_the_user_dictionary_keeps_words_whole_and_does_not_leak():
    text = pl.Series(["京广北路隧道口和小米SU7都淹了"])
    assert {"京广北路隧道", "小米su7"} <= set(extract_content_words(text, ("京广北路隧道", "小米SU7"))[0])
    assert "京广北路隧道" not in extract_content_words(text)[0].to_list()


def test_phrase_merging_skips_copied_sentences_and_lists():
    context_words = ["支持", "购买", "感谢", "喜欢", "推荐", "夸奖"], ["产品", "老板", "球鞋", "衣服", "库存", "店铺"]
    texts = [f"{a}鸿星尔克{b}" for a, b in zip(*context_words, strict=True)]
    texts += [f"{a}，棉被、帐篷，{b}" for a, b in zip(*context_words, strict=True)]
    words = create_corpus([*texts, *["河水漫过石桥"] * 8, *[f"暴雨 {n}" for n in range(200)]]).decode_words().to_list()
    assert words[0] == ["支持", "鸿星尔克", "产品"]
    assert words[6] == ["支持", "棉被", "帐篷", "产品"]
    assert len(words[12]) == 3


def test_the_matrix_counts_words_and_search_words_are_not_usable():
    corpus = create_corpus(["暴雨，地铁，地铁", "", *["暴雨"] * 30, "帐篷，地铁"])
    assert corpus.vocabulary.rows() == [("暴雨", 31, True), ("地铁", 2, False), ("帐篷", 1, False)]
    assert corpus.build_matrix(use_counts=True).toarray()[[0, 1, -1]].tolist() == [[1, 2, 0], [0, 0, 0], [0, 1, 1]]
    assert corpus.build_matrix().toarray()[0].tolist() == [1, 1, 0]
    assert corpus.select_words(corpus.get_usable_word_ids(["帐篷"])).decode_words()[-1].to_list() == ["地铁"]


def test_search_word_variants_are_marked_unless_retained():
    texts = [*["河南，暴雨"] * 30, "河南省，大暴雨，地铁"]
    assert [create_corpus(texts).words[word] for word in create_corpus(texts).get_usable_word_ids()] == ["地铁"]
    assert create_corpus(texts, ("暴雨",)).vocabulary.filter("search_word")["word"].to_list() == ["河南", "河南省"]


def test_posts_without_words_give_an_empty_vocabulary():
    corpus = create_corpus(["", "！！", None])
    assert (len(corpus), corpus.words) == (3, [])


def test_near_copies_are_grouped_under_their_first_post():
    texts = [
        "加油",
        NOTICE,
        "地铁停运了，只好走路回家",
        f"@某某 {NOTICE}！[泪]",
        "",
        f"转：{NOTICE[:-2]}",
        "加油！",
        "",
        "加水",
    ]
    copies = group_copies(compute_signatures(pl.Series(texts)), 0.7)
    assert copies["copy_group"].to_list() == [0, 1, 2, 1, 4, 1, 0, 7, 8]
    assert copies["copies"].to_list() == [2, 3, 1, 3, 1, 3, 2, 1, 1]


def test_a_signature_does_not_depend_on_its_batch():
    assert compute_signatures(pl.Series(["好", NOTICE, "地铁"])).row(1) == compute_signatures(pl.Series([NOTICE])).row(
        0
    )


@pytest.mark.parametrize(
    ("include", "exclude", "expected"),
    [
        ((), (), [True, True, True, True]),
        (("暴雨", "su7"), (), [True, True, True, False]),
        (("暴雨",), ("(电影",), [True, False, False, False]),
        ((), (".*",), [True, True, True, True]),
    ],
)
def test_relevance_words_match_literally(include, exclude, expected):
    posts = pl.DataFrame({"text": ["转发", "暴雨(电影)", "SU7", "晴天"], "quoted": ["暴雨来了", None, None, None]})
    assert posts.select(is_relevant(RelevanceSettings(include, exclude)))["relevant"].to_list() == expected


def test_word_lists_take_any_separator_and_jieba_dictionaries():
    assert parse_words("鸿星尔克 3 nz\n地铁，隧道、地铁 ;\n\n") == ("鸿星尔克", "地铁", "隧道")
    with pytest.raises(UserError, match="30"):
        parse_words("长" * 31)
