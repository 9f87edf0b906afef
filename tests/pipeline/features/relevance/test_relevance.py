import io

import numpy as np
import polars as pl
import pytest

from pipeline.core.i18n import use_language
from pipeline.features.registry import run_pipeline
from pipeline.features.relevance.algorithms import classifier, exclusion, scoring, segments
from pipeline.features.relevance.algorithms.ngrams import PostNgrams, build_length_weights
from pipeline.features.relevance.algorithms.post_texts import PostTexts
from pipeline.features.relevance.presenter import format_exclusion_note, format_no_event_warning
from pipeline.features.relevance.queries import count_exclusions
from pipeline.features.relevance.schema import LABEL_FIELD, LABEL_ORIGIN, OFF_TOPIC, ON_TOPIC
from pipeline.features.relevance.settings import ExclusionSettings
from pipeline.posts.schema import LABELLED_STEP, POSTS_STEP, RELEVANCE_STEP
from pipeline.reporting.methods import format_data_note
from tests.pipeline.features.relevance.exports import (
    COMPLAINTS,
    EVERYDAY_POSTS,
    EXPLOSION_POSTS,
    HOTLINE_SPAM,
    RIDERS,
    TRAVEL_POSTS,
    build_csv,
    interleave,
)
from tests.support import create_analysed_event, open_page


def create_event(workspace, texts, step=LABELLED_STEP):
    return create_analysed_event(workspace, build_csv(texts), targets=[step])


def load_posts(workspace, event):
    return run_pipeline(workspace, event, [LABELLED_STEP])[LABELLED_STEP].read_table("posts")


def get_reasons(workspace, event, first_index, count):
    return load_posts(workspace, event)["exclusion_reason"].slice(first_index, count).to_list()


def test_ngrams_separate_body_hashtags_and_forwarded_text():
    posts = pl.DataFrame(
        {
            "own_text": ["#大雨#停水😢了[泪] @某人 http://t.cn/a", ""],
            "relayed": [None, "扩散"],
            "quoted": [None, "通知"],
        }
    )
    lengths = PostNgrams.from_posts(posts).sum_weights(build_length_weights())
    assert lengths.tolist() == [[3, 0], [2, 0], [0, 4]]


def test_hotline_spam_is_excluded_and_complaints_about_the_hotline_are_counted(workspace):
    posts = load_posts(workspace, create_event(workspace, interleave(COMPLAINTS, HOTLINE_SPAM)))
    is_spam = pl.col("text").str.contains("400|〔")
    assert posts.filter(is_spam)["exclusion_reason"].to_list() == ["spam"] * len(HOTLINE_SPAM)
    assert posts.filter(~is_spam)["counted"].to_list() == [True] * len(COMPLAINTS)


def test_sarcasm_and_notices_in_the_vocabulary_of_spam_are_counted(workspace):
    texts = [
        "瑞丰全国统一客服热线永远占线，24小时服务就是个笑话",
        "瑞丰官方维修网点说不在保修范围，好一个全国联保",
        "瑞丰转发抽奖送热水器，谁敢要啊哈哈哈",
        "瑞丰公布召回热线400-800-1234，涉事型号可预约免费上门检测",
    ]
    event = create_event(workspace, texts + interleave(COMPLAINTS, HOTLINE_SPAM))
    assert get_reasons(workspace, event, 0, 4) == [None] * 4


def test_hashtag_riders_are_excluded_with_their_reason(workspace):
    event = create_event(workspace, [*RIDERS, *(f"#瑞丰热水器起火#{text}" for text in COMPLAINTS)])
    reasons = get_reasons(workspace, event, 0, 6)
    assert {*reasons[:2]} <= {"rider", "spam"}
    assert reasons[2:] == ["spam", "lottery", "fan", None]


def test_a_burst_is_separated_from_the_background_of_a_place_search(workspace):
    event = create_event(
        workspace, TRAVEL_POSTS[::3] + TRAVEL_POSTS[1::3] + interleave(TRAVEL_POSTS[2::3], EXPLOSION_POSTS)
    )
    posts = load_posts(workspace, event)
    is_event = pl.col("text").str.contains("爆炸")
    assert posts.filter(is_event)["counted"].all()
    assert posts.filter(~is_event)["counted"].mean() < 0.2
    assert event.load_results()[RELEVANCE_STEP].metadata["keywords"][0] == "爆炸"


@pytest.mark.parametrize("texts", [COMPLAINTS, EXPLOSION_POSTS, EXPLOSION_POSTS[:5], COMPLAINTS[:1]], ids=len)
def test_an_export_without_off_topic_posts_loses_nothing(workspace, texts):
    event = create_event(workspace, [*texts, "唉", "[蜡烛][蜡烛]", "哈哈哈离谱"])
    posts = load_posts(workspace, event)
    assert posts["counted"].all()
    assert "noise" not in posts["kind"]
    assert not format_no_event_warning(event.load_results())


def test_help_requests_are_never_excluded_by_the_model(workspace):
    request = "求助！河西村三位老人被困屋顶，急需救援船，联系电话13800001111"
    assert get_reasons(workspace, create_event(workspace, [request, *COMPLAINTS]), 0, 1) == [None]


def test_an_export_without_an_event_says_so_and_keeps_its_posts(workspace):
    results = create_event(workspace, EVERYDAY_POSTS, POSTS_STEP).load_results()
    assert "没有共同谈论的事件" in format_no_event_warning(results)
    assert sum(count_exclusions(results).values()) <= 2


def test_restoring_a_post_generalises_to_similar_posts_and_survives_an_append(workspace):
    event = create_event(workspace, [*HOTLINE_SPAM[:3], RIDERS[2], *COMPLAINTS])
    event.set_labels([(load_posts(workspace, event)["id"][0], LABEL_FIELD, ON_TOPIC)], LABEL_ORIGIN)
    event.add_source(
        "later.csv", io.BytesIO(build_csv(["瑞丰热水器售后维修热线，各区网点就近上门，全天受理，修不好不收费"], 84))
    )
    assert get_reasons(workspace, event, 0, 4) == [None, None, None, "spam"]
    assert get_reasons(workspace, event, 84, 1) == [None]


def test_excluding_a_post_does_not_exclude_the_event(workspace):
    event = create_event(workspace, ["瑞丰大厦十二层写字楼今天消防演习", *COMPLAINTS])
    event.set_labels([(load_posts(workspace, event)["id"][0], LABEL_FIELD, OFF_TOPIC)], LABEL_ORIGIN)
    assert get_reasons(workspace, event, 0, 81) == ["manual", *[None] * 80]


def test_the_report_note_counts_each_reason(workspace):
    results = create_event(workspace, [*HOTLINE_SPAM[:3], "转发微博", *COMPLAINTS], POSTS_STEP).load_results()
    assert "未计入统计的有4条：广告和垃圾信息3条、无评论转发1条。" in format_data_note(results)
    with use_language("en"):
        assert format_exclusion_note(results) == "4 posts are not counted: adverts and spam (3), bare reposts (1)."


def test_the_ledger_restores_a_group_or_a_post_and_undoes_both(workspace):
    event = create_event(workspace, [*HOTLINE_SPAM[:3], *COMPLAINTS], POSTS_STEP)
    open_page("excluded", event).button(key="excluded.restore_all.spam").click().run()
    assert event.load_settings(ExclusionSettings).restored_reasons == ("spam",)
    assert not count_exclusions(run_pipeline(workspace, event, [POSTS_STEP]))

    open_page("excluded", event, "en").button(key="excluded.undo_reason.spam").click().run()
    assert count_exclusions(run_pipeline(workspace, event, [POSTS_STEP])) == {"spam": 3}

    post_id = load_posts(workspace, event)["id"][0]
    open_page("excluded", event).button(key=f"excluded.restore.{post_id}").click().run()
    assert event.read_labels(LABEL_ORIGIN).rows() == [(post_id, LABEL_FIELD, ON_TOPIC)]
    open_page("excluded", event).button(key=f"excluded.undo.{post_id}").click().run()
    assert event.read_labels(LABEL_ORIGIN).is_empty()


def test_a_rider_is_excluded_by_its_body_and_a_route_notice_is_counted(workspace):
    texts = [
        "#化工厂爆炸#外婆留下的那只旧木箱里装着几封泛黄的书信和一枚铜纽扣，每次翻开都能闻到樟脑的气味，童年的夏天仿佛又回来了",
        "#化工厂爆炸#受爆炸事故影响，公交3路、17路、25路、61路、88路、102路、215路、306路、417路、520路临时停运",
    ]
    posts = load_posts(workspace, create_event(workspace, [*texts, *RIDERS, *EXPLOSION_POSTS]))
    assert posts["counted"].head(2).to_list() == [False, True]


@pytest.mark.parametrize(("appended_count", "expected_scored_count"), [(4, 7), (20, 103)])
def test_an_append_equals_a_fresh_import_and_rescores_only_the_latest_posts(
    workspace, monkeypatch, appended_count, expected_scored_count
):
    monkeypatch.setattr(segments, "MIN_PREFIX_SIZE", 80)
    texts = [*HOTLINE_SPAM[3:6], *COMPLAINTS]
    appended_texts = [f"瑞丰热水器{remark}，厂家到底管不管" for remark in EXPLOSION_POSTS[:appended_count]]
    expected_logits = (
        create_event(workspace, texts + appended_texts).load_results()[RELEVANCE_STEP].read_table("logits")
    )
    event = create_event(workspace, texts)
    scored_counts, build_batch_scorer = [], scoring.build_batch_scorer

    def build_counting_scorer(*arguments):
        scorer = build_batch_scorer(*arguments)
        return lambda posts: scored_counts.append(posts.height) or scorer(posts)

    monkeypatch.setattr(scoring, "build_batch_scorer", build_counting_scorer)
    event.add_source("later.csv", io.BytesIO(build_csv(appended_texts, len(texts))))
    assert run_pipeline(workspace, event, [RELEVANCE_STEP])[RELEVANCE_STEP].read_table("logits").equals(expected_logits)
    assert sum(scored_counts) == expected_scored_count


def test_a_later_phase_without_the_first_keywords_is_counted(workspace):
    later_posts = [
        f"{subject}{remark}"
        for subject in ("安置点的村民说", "受灾商户反映", "家属表示", "附近居民问", "志愿者说", "有网友质疑")
        for remark in (
            "补偿标准至今没有公布",
            "捐款的去向应该公开",
            "房子成了危房没人来鉴定",
            "保险公司不肯理赔",
            "调查报告为什么还不出",
            "过冬的棉被还不够",
            "责任人不能只免职了事",
            "重建要等到明年",
        )
    ]
    posts = load_posts(workspace, create_event(workspace, EXPLOSION_POSTS + later_posts))
    assert posts["counted"].all()


def test_short_adverts_under_the_hashtag_are_excluded_and_short_complaints_are_counted(workspace):
    adverts = [
        "坚果礼盒厂家直发，第二件半价",
        "暑假游泳班招生，报名立减一百",
        "哥哥新剧好帅，超话签到",
        "转发关注，抽两位送耳机",
    ]
    complaints = ["年年检查年年出事", "领导又该鞠躬道歉了", "三条人命就值这几行字", "当初是谁批的手续"]
    texts = [f"#化工厂爆炸#{text}" for text in adverts + complaints]
    posts = load_posts(workspace, create_event(workspace, [*texts, *EXPLOSION_POSTS]))
    assert posts["counted"].head(8).to_list() == [False] * 4 + [True] * 4


def test_a_similar_event_in_a_distant_province_is_excluded(workspace):
    texts = [
        "昆明一仓库爆炸，附近道路封闭，原因还在调查",
        "昆明的救援队赶到盐城爆炸现场了",
        "山东也能看到爆炸的浓烟",
    ]
    event = create_event(workspace, [*(f"盐城{text}" for text in EXPLOSION_POSTS), *texts, *RIDERS])
    assert get_reasons(workspace, event, len(EXPLOSION_POSTS), 3) == ["other_subject", None, None]


def test_an_illicit_service_is_excluded_unless_it_is_the_subject_of_the_event(workspace):
    event = create_event(workspace, ["化工厂爆炸最新消息本地刻章办证x7k2", *EXPLOSION_POSTS])
    assert get_reasons(workspace, event, 0, 1) == ["spam"]
    texts = [f"云舟网盘{text}" for text in COMPLAINTS] + ["云舟网盘里的照片都没了"]
    assert load_posts(workspace, create_event(workspace, texts))["counted"].all()


def test_repeated_characters_do_not_make_a_post_promotion(workspace):
    event = create_event(workspace, ["#化工厂爆炸#天呐" + "啊" * 20, *RIDERS, *EXPLOSION_POSTS])
    assert get_reasons(workspace, event, 0, 1) == [None]


@pytest.mark.parametrize(("borderline_count", "expected_threshold"), [(20, 6.5), (100, 0.5)])
def test_the_threshold_rises_if_on_topic_posts_could_explain_all_high_logits(borderline_count, expected_threshold):
    logits = np.append(np.full(1000 - borderline_count, -4.0), np.full(borderline_count, 1.0))
    assert classifier._select_threshold(logits) == expected_threshold


def test_only_a_clearly_off_topic_request_without_urgency_can_be_excluded():
    texts = ["求求，有没有姐妹知道哥哥几点落地", "求求，有没有人知道几点来电", "求助！三位老人被困屋顶，急需救援船"]
    posts = pl.DataFrame({"own_text": texts}).with_columns(relayed=pl.lit(None, pl.String), quoted=pl.lit(""))
    kinds, logits = pl.Series(["help"] * 3), pl.Series([6.0, 2.0, 6.0])
    assert exclusion._mark_help_requests(kinds, logits, PostTexts.from_table(posts)).to_list() == [False, True, True]
