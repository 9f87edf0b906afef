import io

import polars as pl
import pytest

from pipeline.core.digests import hash_text
from pipeline.core.errors import InsufficientDataError
from pipeline.core.schema import EMOTION_DTYPE, KIND_DTYPE, POLARITY_DTYPE
from pipeline.features import registry
from pipeline.features.concerns.algorithms import source_texts
from pipeline.features.concerns.algorithms.clusters import Cluster
from pipeline.features.concerns.algorithms.grouping import PreviousFit, _find_tag, _raises_concern, find_concerns
from pipeline.features.concerns.algorithms.space import ConcernSpace
from pipeline.features.concerns.algorithms.spans import score_sentences
from pipeline.features.concerns.queries import build_concerns_export, is_request, load_concerns
from pipeline.features.concerns.schema import CONCERNS_STEP
from pipeline.features.concerns.settings import ConcernEdit, ConcernEdits, ConcernSettings
from pipeline.posts.selection import load_posts_by_row
from pipeline.text.sentence_vectors import load_aspects
from tests.support import build_sample_csv, open_page

WATER = ["什么时候才能来水？", "小区停水三天了怎么还没人管", "到底几点恢复供水啊", "家里一直没水，太难受了"]
REFUND = ["会员卡里的钱怎么退款？", "为什么不给退钱", "请问余额能退吗"]
OTHERS = ["今天的晚霞真好看", "谁知道这首歌叫什么名字？", "太离谱了", "真是离谱", "也太离谱了吧"]


def build_posts(texts, institutions=(), account_type="media", polarity="negative"):
    is_institution = pl.col("text").is_in(list(institutions))
    table = pl.DataFrame({"text": texts}).with_row_index("row")
    return table.lazy().with_columns(
        own_text=pl.col("text").str.replace("//@.*", ""),
        quoted=pl.lit(None, pl.String),
        time=pl.datetime(2024, 8, 1),
        author=pl.lit("账号"),
        is_repost=pl.col("text").str.contains("//@"),
        copy_group=pl.col("row").min().over("text"),
        copies=pl.len().over("text"),
        account_type=pl.when(is_institution).then(pl.lit(account_type)).otherwise(pl.lit("public")),
        text_origin=pl.when(is_institution).then(pl.lit("news")).otherwise(pl.lit("own")),
        kind=pl.lit("opinion", KIND_DTYPE),
        polarity=pl.lit(polarity, POLARITY_DTYPE),
        emotion=pl.lit("angry", EMOTION_DTYPE),
        counted=True,
        relevant=True,
    )


def count_members(result):
    names = result.concerns.select("concern", pl.col("key").str.strip_prefix("aspect:"))
    sums = result.members.join(names, on="concern").group_by("key", "speaker").agg(pl.sum("weight").round())
    return {(name, speaker): total for name, speaker, total in sums.iter_rows()}


def test_paraphrases_cluster_and_subjectless_complaints_do_not():
    result = find_concerns(build_posts(WATER + REFUND + OTHERS), ConcernSettings())
    assert count_members(result) == {("Water supply", "own"): 4, ("Refunds", "own"): 3}


def test_title_is_the_question_rather_than_the_category():
    texts = ["这么大的事，为什么没有媒体报道？", "为什么没有媒体报道啊", "怎么一点报道都没有", "热搜呢？"]
    assert find_concerns(build_posts(texts), ConcernSettings()).concerns["title"].to_list() == ["为什么没有媒体报道"]


@pytest.mark.parametrize(
    "sentence", ["我妈问我停水了没有", "如果停水的话", "必须严惩", "〔姓名〕家被困", "水厂位于城东"]
)
def test_narration_masks_and_demands_without_an_object_are_not_titles(sentence):
    assert score_sentences(pl.Series([sentence]))["quality"].item() < 0.06


def test_neutral_reports_of_need_form_a_concern():
    texts = ["柳湾镇全镇停电", "河西村停电两天", "整个小区断电", "我们这边没有停电"]
    result = find_concerns(build_posts(texts, polarity="neutral"), ConcernSettings(), "disaster")
    assert count_members(result) == {("Power supply", "own"): 3}


@pytest.mark.parametrize(
    ("event_type", "expected_keys"), [("disaster", {"Refunds", "Supplies"}), ("brand", {"Refunds"})]
)
def test_categories_depend_on_the_event_type(event_type, expected_keys):
    texts = [*REFUND, "为什么买不到蔬菜？", "方便面什么时候能送到？", "物资为什么还没到？"]
    result = find_concerns(build_posts(texts), ConcernSettings(), event_type)
    assert {key for key, _ in count_members(result)} == expected_keys


def test_subject_outside_the_categories_forms_a_concern():
    texts = [
        f"{prefix}，座椅为什么不是真皮？"
        for prefix in ("想问下", "刚提车", "看了半天", "有点怀疑", "销售说不清", "求解答")
    ]
    result = find_concerns(build_posts(texts + OTHERS), ConcernSettings(), "brand")
    assert result.concerns.select("title", "aspect").rows() == [("座椅为什么不是真皮", None)]


def test_copies_and_media_are_counted_separately():
    news = "城区何时恢复供水？"
    result = find_concerns(build_posts([*WATER, *[WATER[0]] * 40, news], [news]), ConcernSettings())
    assert count_members(result) == {
        ("Water supply", "own"): 4,
        ("Water supply", "copy"): 40,
        ("Water supply", "media"): 1,
    }


def test_copied_blessings_do_not_affect_concerns():
    baseline = find_concerns(build_posts(WATER + REFUND), ConcernSettings())
    result_with_blessings = find_concerns(
        build_posts(["希望大家平安，一定会好起来的，加油！"] * 5000 + WATER + REFUND), ConcernSettings()
    )
    assert result_with_blessings.concerns.equals(baseline.concerns)
    assert count_members(result_with_blessings) == count_members(baseline)


def test_copies_of_one_question_form_no_concern():
    with pytest.raises(InsufficientDataError, match="没有发现反复出现"):
        find_concerns(build_posts([WATER[0]] * 500), ConcernSettings())


def test_words_that_exist_only_inside_reposts_are_read():
    chains = [f"转//@用户{n}:{text}" for n, text in enumerate([*WATER, WATER[0]])]
    assert count_members(find_concerns(build_posts(chains), ConcernSettings())) == {
        ("Water supply", "own"): 4,
        ("Water supply", "copy"): 1,
    }


def test_a_sample_estimates_the_full_count(monkeypatch):
    monkeypatch.setattr(source_texts, "MAX_SAMPLE_SIZE", 500)
    result = find_concerns(build_posts([f"{n}栋。{WATER[n % 3]}" for n in range(2000)]), ConcernSettings())
    assert result.sample_share == 0.25
    assert count_members(result)["Water supply", "own"] == pytest.approx(2000, rel=0.15)


@pytest.mark.parametrize(
    ("previous_title", "previous_text_count", "is_retained"),
    [("家里一直没水", 7, True), ("家里一直没水", 3, False), ("已删除的停水微博", 7, False)],
)
def test_previous_title_is_retained_after_a_small_change(previous_title, previous_text_count, is_retained):
    previous_fit = PreviousFit(
        [Cluster(previous_title, ("什么时候才能来水", "小区停水三天了"), "aspect:Water supply")], previous_text_count
    )
    result = find_concerns(build_posts(WATER + REFUND), ConcernSettings(), previous_fit=previous_fit)
    assert (result.concerns["title"][0] == previous_title) is is_retained
    assert count_members(result)["Refunds", "own"] == 3


@pytest.mark.parametrize(
    ("text", "account_type", "answer_count"),
    [
        ("城区已于今天18时全部恢复供水。", "official", 1),
        ("据市水务局消息，城区已于今天18时全部恢复供水。", "media", 1),
        ("我们高度重视，正在全力恢复供水。", "official", 0),
        ("城区已有3万户停水。", "official", 0),
        ("城区已于今天18时全部恢复供水。", "public", 0),
    ],
)
def test_institution_posts_answer_only_with_facts(text, account_type, answer_count):
    questions = ["什么时候恢复供水？", "到底什么时候恢复供水啊", "请问几点恢复供水"]
    result = find_concerns(build_posts([*questions, text], [text], account_type), ConcernSettings(), "disaster")
    assert result.answers.height == answer_count


@pytest.mark.parametrize(
    ("text", "account_type", "is_covered"),
    [
        ("城区供水管网已于今天18时检出3处破损。", "official", True),
        ("城区供水管网已于今天18时检出3处破损。", "organisation", True),
        ("城区供水管网已于今天18时检出3处破损。", "media", True),
        ("城区公交已于今天18时全部恢复运营。", "official", False),
    ],
)
def test_concern_is_covered_by_a_notice_on_its_subject(text, account_type, is_covered):
    questions = ["什么时候恢复供水？", "到底什么时候恢复供水啊", "请问几点恢复供水"]
    result = find_concerns(build_posts([*questions, text], [text], account_type), ConcernSettings(), "disaster")
    assert result.concerns["is_covered"].to_list() == [is_covered]


def test_concerns_have_verbatim_headlines_and_briefing_fields(event):
    results = event.load_results()
    concerns = load_concerns(results)
    stored_texts = load_posts_by_row(results, [concern.row for concern in concerns], ["text", "quoted"]).rows()
    for concern, (text, quoted_text) in zip(concerns, stored_texts, strict=True):
        assert concern.headline in f"{text} {quoted_text}"
    assert len({concern.subject for concern in concerns}) == len(concerns) >= 5
    assert {concern.category: concern.department for concern in concerns}["供电"] == "供电部门"
    export = build_concerns_export(results)
    assert export.row(0, named=True) == {
        "name": concerns[0].subject,
        "question": concerns[0].headline,
        "posts": concerns[0].own_count,
    }


def test_small_append_reuses_the_titles(workspace, event):
    previous_result = event.load_results()[CONCERNS_STEP]
    event.add_source("appended.csv", io.BytesIO(build_sample_csv(row_stride=151)))
    result = registry.run_pipeline(workspace, event, [CONCERNS_STEP])[CONCERNS_STEP]
    assert result.read_table("members").height > previous_result.read_table("members").height
    assert result.metadata["fitted_on"] == previous_result.metadata["fitted_on"]
    assert set(previous_result.read_table("concerns")["title"][:8]) <= set(result.read_table("concerns")["title"])


def test_renamed_and_hidden_concerns_persist_after_an_append(workspace, event):
    first_concern, second_concern = load_concerns(event.load_results())[:2]
    page = open_page("concerns", event)
    next(field for field in page.text_input if field.label.startswith("标题")).set_value("新标题")
    next(button for button in page.button if button.label == "保存").click().run()
    edits = event.load_settings(ConcernEdits).edits
    event.save_settings(ConcernEdits((*edits, ConcernEdit(hash_text(second_concern.key), hidden=True))))
    event.add_source("appended.csv", io.BytesIO(build_sample_csv(row_stride=151)))
    titles = {concern.key: concern.subject for concern in load_concerns(registry.run_pipeline(workspace, event))}
    assert titles[first_concern.key] == "新标题" and second_concern.key not in titles


@pytest.mark.parametrize("sentence", ["建议写进公关反面教材", "专家分析大桥为何垮塌", "遇到路面塌陷怎么办"])
def test_mockery_headlines_and_safety_tips_are_not_titles(sentence):
    assert score_sentences(pl.Series([sentence]))["quality"].item() < 0.05


def test_a_headline_repeated_by_the_public_counts_as_media():
    headline = "城区供水为什么迟迟不能恢复"
    news = f"【{headline}】水厂仍在抢修。"
    result = find_concerns(build_posts([*WATER, headline, news], [news]), ConcernSettings())
    assert count_members(result)["Water supply", "own"] == len(WATER)


def test_an_edit_stored_under_an_alias_applies(event):
    concerns = event.load_results()[CONCERNS_STEP].read_table("concerns").explode("aliases").drop_nulls("aliases")
    concern_id, alias = concerns.select("concern", "aliases").row(0)
    event.save_settings(ConcernEdits((ConcernEdit(hash_text(alias), "新标题"),)))
    assert {concern.id: concern.subject for concern in load_concerns(event.load_results())}[concern_id] == "新标题"


@pytest.mark.parametrize(
    ("sentences", "expected"),
    [
        (["昨晚去看了演唱会", "周末在演唱会上遇到了同学", "好想去看演唱会", "演唱会门票为什么不能退"], False),
        (["演唱会门票为什么不能退", "演唱会取消了也不通知", "希望主办方尽快退票"], True),
    ],
)
def test_sentences_that_only_mention_a_subject_raise_no_concern(sentences, expected):
    members = score_sentences(pl.Series(sentences)).with_columns(sentence=pl.Series(sentences), speaker=pl.lit("own"))
    assert _raises_concern(members) == expected


def test_an_aspect_is_a_tag_only_if_its_words_occur():
    space = ConcernSpace.fit(pl.Series(WATER), range(load_aspects().height))
    school = load_aspects()["en"].index_of("School and exams")
    title = "为什么还让学生进馆训练"
    assert _find_tag(space, title, pl.Series(["学生怎么还在里面", "学校太不小心了"])) is None
    assert _find_tag(space, title, pl.Series(["为什么不停课", "什么时候复课"])) == school


def test_only_a_question_demand_or_need_is_a_request():
    titles = ["电梯为什么还没修", "希望尽快修好电梯", "小区停水了", "电池本来就没有绝对安全"]
    assert list(map(is_request, titles)) == [True, True, True, False]
