import polars as pl
import pytest

from pipeline.core.errors import InsufficientDataError
from pipeline.features import registry
from pipeline.features.help.presenter import build_help_section, build_request_table
from pipeline.features.help.queries import load_requests
from pipeline.posts.selection import Selection
from pipeline.text.help_requests import describe_requests, is_help_request
from pipeline.text.settings import RelevanceSettings
from tests.pipeline.features.help.support import SUPPLIES, TRAPPED, build_export_csv
from tests.support import create_analysed_event


def analyse_requests(workspace, texts, **columns):
    return load_requests(
        create_analysed_event(workspace, build_export_csv(texts, **columns), targets=["posts", "help"]).load_results()
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (TRAPPED, True),
        (SUPPLIES, True),
        ("我哥哥昨晚在河堤上失联了，有看到的请联系我们，拜托大家", True),
        ("我们酒店免费提供住宿和热水，被困的朋友可以来", False),
        ("如需救援请拨打以下电话，转给需要的人", False),
        ("记者了解到，被困的20名村民已全部获救", False),
        ("希望灾区的人都平安，需要大家一起加油", False),
        ("救命，这只猫太可爱了哈哈", False),
        ("", False),
        (None, False),
    ],
)
def test_requests_are_distinguished_from_offers_and_news(text, expected):
    assert is_help_request(pl.Series([text], dtype=pl.String)).to_list() == [expected]


def test_urgency_matches_manual_calculation():
    trapped, supplies = describe_requests(pl.Series([TRAPPED, SUPPLIES])).iter_rows(named=True)
    # trapped 3 + on a roof 3 + old people 2 + rising water 1 + a village 1
    assert (trapped["urgency"], trapped["trapped"], trapped["supplies"]) == (10, True, False)
    assert (supplies["urgency"], supplies["trapped"], supplies["supplies"]) == (1, False, True)


def test_copies_merge_into_one_request(workspace):
    copies = [f"{('', '求扩散！', '#暴雨#', '好担心，')[n % 4]}{SUPPLIES}{'！' * (n % 3)}" for n in range(500)]
    requests = analyse_requests(workspace, [*copies, TRAPPED], 点赞数=[9999] * 500 + [0])
    assert requests.select("posts", "level", "county").rows() == [
        (1, "critical", "361128"),
        (500, "ordinary", "360425"),
    ]


def test_requests_sharing_a_template_are_not_merged(workspace):
    request_text = "求救助！鄱阳县{}全村进水，住户全部被淹，没水没电，很多老人孩子被困，急需救援，请大家帮忙转发"
    assert (
        analyse_requests(
            workspace, [request_text.format("荷塘村"), request_text.format("桂湖村"), request_text.format("")]
        ).height
        == 3
    )


def test_short_requests_and_distinct_address_hashtags_are_not_merged(workspace):
    request_text = "全村进水，很多老人孩子被困，急需救援"
    assert (
        analyse_requests(
            workspace, ["我们被困了，急需救援"] * 2 + [f"#荷塘村#{request_text}", f"#桂湖村#{request_text}"]
        ).height
        == 4
    )


def test_reposts_count_toward_forwarded_request(workspace):
    texts = [TRAPPED, "转发微博", f"有老人被困‼️//@路人甲:{TRAPPED}", f"扩//@路人乙:{SUPPLIES}"]
    requests = analyse_requests(workspace, texts, retweet_id=["", "1000", "1000", ""])
    assert requests.select("posts", "part").rows() == [(3, "own"), (1, "chain")]


def test_quoted_requests_are_extracted_with_resolution_hint(workspace):
    texts = [
        f"转发理由:{comment} 原始用户:某人 转发内容:{request_text}"
        for comment, request_text in (("已获救", TRAPPED), ("已经解决了吗", SUPPLIES))
    ]
    requests = analyse_requests(workspace, texts)
    assert requests.select("part", "resolution_hint", "status").rows() == [
        ("quoted", True, "open"),
        ("quoted", False, "open"),
    ]


def test_requests_ignore_content_filters_and_cite_source_row(workspace):
    event = create_analysed_event(workspace, build_export_csv(["今天雨好大", TRAPPED]), targets=["posts", "help"])
    event.save_settings(RelevanceSettings(exclude=("屋顶",)))
    results = registry.run_pipeline(workspace, event, ["posts", "help"])
    requests = load_requests(results, Selection(kinds=("opinion",), polarities=("positive",)))
    (row,) = build_request_table(results, requests).rows.rows(named=True)
    assert "13812345678" not in str(build_help_section(results))
    assert row["来源"] == "第3行"
    assert load_requests(results, Selection(place="360400")).is_empty()


def test_help_section_raises_without_requests(workspace):
    results = create_analysed_event(
        workspace, build_export_csv(["今天雨好大", "天晴了"]), targets=["posts", "help"]
    ).load_results()
    with pytest.raises(InsufficientDataError, match="没有发现求助"):
        build_help_section(results)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("同事的父亲两天没消息了，有哮喘，请大家留意", True),
        ("我姑姑三天没有音讯了，她一个人住，有知情的请告诉我", True),
        ("寻人：〔姓名〕，女，80岁，今早离家未归，身穿灰色外套", True),
        ("西河村急需以下药品：退烧药、胰岛素、消炎药", True),
        ("已联系上，但一直没人去救，我家两位老人还被困在屋里", True),
        ("【山体滑坡冲毁两个村庄】东坪乡上湾村、下湾村大量房屋被埋，12人失联。", False),
        ("清水河水位暴涨，西桥镇有居民被困楼顶，急需船只。（江城日报）", False),
        ("我们一家被困在商场两个小时，孩子吓哭了，幸好最后没事", False),
        ("【辉县市占城镇小学被困二楼，急需食物】求扩散", True),
        ("被困在公交车上，水越来越高，打不通报警电话，请帮忙报警", True),
        ("【村庄被淹 老人孕妇被困屋顶急需救援】7月21日，记者从镇政府获悉，水位还在上涨", False),
        ("那年村里发大水，我们家老人孩子被困在房顶上等待救援，没水没电。" + "水退以后日子照旧过下去，" * 12, False),
    ],
)
def test_missing_persons_and_shortages_are_requests_and_narratives_are_not(text, expected):
    assert is_help_request(pl.Series([text])).to_list() == [expected]


@pytest.mark.parametrize("text", ["救命，水快到房顶，撑不住了", "救命，我被压在楼板下面", "求救，孩子昏迷了"])
def test_imminent_danger_is_critical_without_other_details(workspace, text):
    assert analyse_requests(workspace, [text])["level"].to_list() == ["critical"]


def test_request_with_only_a_phone_number_as_its_trigger_is_detected():
    assert is_help_request(pl.Series(["小区封了14天，宝宝高烧抽搐，120排队三百多号，爸爸〔姓名〕〔电话〕"])).item()
