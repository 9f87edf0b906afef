"""The chronology of an invented earthquake, from the export to the report and the pages."""

import csv
import io
from datetime import datetime, timedelta

import pytest

from pipeline.core.formatting import CHINA_TIMEZONE
from pipeline.core.i18n import use_language
from pipeline.features import registry
from pipeline.features.chronology import queries
from pipeline.features.chronology.edits import override_development, save_addition
from pipeline.features.chronology.presenter import build_chronology_section, build_summary_blocks
from pipeline.features.chronology.settings import AddedDevelopment, AutomaticName, ChronologyEdits
from pipeline.features.response.queries import list_proposed_responses
from pipeline.features.response.settings import ResponseTimeline
from pipeline.posts.presenters.overview import build_overview_section
from pipeline.rendering.blocks import Chart, Table
from pipeline.reporting import slides
from pipeline.reporting.contents import compose_report
from pipeline.reporting.settings import ReportPlan
from tests.support import create_analysed_event, open_page

START = datetime(2024, 5, 6, 8)
TARGETS = ["chronology", "posts"]
NEWS = [
    (0, "云岭日报", "【云南大理发生6.1级地震】据中国地震台网测定，震源深度10千米。"),
    (2, "云岭应急发布", "【云南启动地震二级应急响应】救援力量正赶往大理。"),
    (4, "云岭应急发布", "【大理地震已致2人遇难】截至6日11时，大理地震造成2人遇难。"),
    (6, "云岭日报", "【大理多条道路因地震中断】请绕行。"),
    (8, "云岭应急发布", "【网传青龙水库震裂不实】网传“青龙水库大坝震裂”，经核实不实，大理地震未影响大坝。"),
    (9, "云岭日报", "【日本地震已致40人死亡】当地正在搜救。"),
    (10, "云岭应急发布", "【大理地震致5人遇难】截至6日17时，大理地震造成5人遇难、30人受伤。"),
]
OPINIONS = [
    f"大理地震{middle}，{end}"
    for middle in ("晃得厉害", "把人吓醒了", "之后还在停电", "震感很强", "让人揪心", "来得突然")
    for end in (
        "云南的朋友都还好吗",
        "帐篷什么时候能送到村里",
        "家里的墙裂开了",
        "学校已经停课",
        "今晚只能睡在车里",
        "希望救援快一点",
    )
]


def build_csv(news=(), opinions=()):
    rows = [(text, START + timedelta(hours=hours), author, "蓝V") for hours, author, text in news]
    rows += [
        (text, START + timedelta(minutes=5 + 17 * index), f"网友{index}", "普通用户")
        for index, text in enumerate(opinions)
    ]
    buffer = io.StringIO()
    csv.writer(buffer).writerows([("微博正文", "发布时间", "用户昵称", "user_authentication"), *rows])
    return buffer.getvalue().encode()


def list_headlines(event):
    return [item.headline for item in queries.load_developments(event.load_results())]


@pytest.fixture
def earthquake(workspace):
    return create_analysed_event(workspace, build_csv(NEWS, [*OPINIONS, "大理地震已经300人遇难了"]), targets=TARGETS)


def test_the_summary_chronology_and_report_say_what_happened(earthquake):
    results = earthquake.load_results()
    summary, day = build_summary_blocks(results)
    assert summary.text.startswith("据云岭日报5月6日消息，云南大理发生6.1级地震")
    assert "据云岭应急发布消息，截至5月6日17时，大理地震5人遇难、30人受伤" in summary.text
    assert day.text.startswith("5月6日消息，")
    assert "云南启动地震二级应急响应" in day.text
    assert not any(text in summary.text + day.text for text in ("2人遇难", "300", "日本"))

    table = queries.build_export_table(results)
    assert table.select("kind", "source_row").rows()[:2] == [("incident", 2), ("response", 3)]
    assert {"impact", "correction"} < set(table["kind"])
    (chart,) = (block for block in build_chronology_section(results).blocks if isinstance(block, Chart))
    assert (chart.marks[0].label, chart.marks[-1].label) == ("1", str(table.height))

    sections = compose_report(results, ReportPlan(sections=("event", "chronology"))).sections
    assert (sections[0].blocks[0].text, sections[-1].title) == (summary.text, "事件脉络")
    assert [slides.build_slide(results, index).title for index in (0, 1)] == ["测试事件", "事件脉络"]
    with use_language("en"):
        assert "According to 云岭应急发布" in build_summary_blocks(results)[0].text


def test_an_institution_is_dated_by_its_own_post(workspace):
    content = build_csv(
        [(hours + 24, author, text) for hours, author, text in NEWS], ["#云南大理发生6.1级地震#", *OPINIONS]
    )
    results = create_analysed_event(workspace, content, targets=TARGETS).load_results()
    assert f"{queries.load_developments(results)[0].time:%H:%M}" == "08:05"
    assert "据云岭日报5月7日消息" in build_summary_blocks(results)[0].text


def test_edits_survive_an_append(workspace, earthquake):
    first, second, *_ = queries.load_developments(earthquake.load_results())
    edits = override_development(ChronologyEdits(), first, headline="大理6.1级地震")
    edits = override_development(override_development(edits, first, is_pinned=True), second, is_hidden=True)
    entry = AddedDevelopment("a", START.replace(hour=23, tzinfo=CHINA_TIMEZONE), "response", "州政府召开发布会")
    earthquake.save_settings(save_addition(edits, entry))
    variants = [(-1, "云岭晚报", f"【云南大理发生6.1级强烈地震】震感强烈{index}") for index in range(3)]
    earthquake.add_source("more.csv", io.BytesIO(build_csv(variants)))
    registry.run_pipeline(workspace, earthquake, TARGETS)
    headlines = list_headlines(earthquake)
    assert (headlines[0], headlines[-1]) == ("大理6.1级地震", "州政府召开发布会")
    assert second.headline not in headlines


def test_only_an_unnamed_event_takes_the_proposed_name(workspace, earthquake):
    earthquake.save_settings(AutomaticName("export"))
    assert registry.run_pipeline(workspace, earthquake, TARGETS).title == "测试事件"
    earthquake.rename("export")
    assert registry.run_pipeline(workspace, earthquake, TARGETS).title == "大理地震"
    assert workspace.get_event(earthquake.id).name == "大理地震"


def test_a_file_without_news_says_so_and_quotes_its_authors(workspace):
    results = create_analysed_event(workspace, build_csv(opinions=OPINIONS), targets=TARGETS).load_results()
    blocks = build_chronology_section(results).blocks
    assert "不足以梳理事件脉络" in blocks[0].text
    assert not any(isinstance(block, Table) for block in blocks)
    (summary,) = build_summary_blocks(results)
    assert "网民的代表性说法" in summary.text
    assert any(f"“{text}”" in summary.text for text in OPINIONS)


def test_the_pages_hide_an_entry_add_one_and_accept_a_response(earthquake):
    first = queries.load_developments(earthquake.load_results())[0]
    page = open_page("chronology", earthquake)
    page.button(key="summary.tolls").click().run()
    assert any("30人受伤" in text.value for text in page.text)
    page.button(key=f"hide.{earthquake.id}.{first.key}").click().run()
    page.text_input(key=f"add.{earthquake.id}.text").set_value("州政府召开发布会")
    assert page.datetime_input[0].value is None
    page.datetime_input[0].set_value(first.time.astimezone(CHINA_TIMEZONE).replace(tzinfo=None, second=0))
    page.button(key=f"add.{earthquake.id}.save").click().run()
    assert first.headline not in list_headlines(earthquake)
    assert "州政府召开发布会" in list_headlines(earthquake)

    proposals = list_proposed_responses(earthquake.load_results())
    assert [proposal.kind for proposal in proposals] == ["press", "answer", "answer"]
    page = open_page("response", earthquake)
    [button for button in page.button if button.label == "加入时间线"][1].click().run()
    assert earthquake.load_settings(ResponseTimeline).responses == (proposals[1],)
    assert proposals[1].title == ""
    assert proposals[1] not in list_proposed_responses(earthquake.load_results())
    assert any("云南启动地震二级应急响应" in element.value for element in page.markdown)


def test_overview_of_an_event_abroad_names_no_domestic_top_places(earthquake):
    results = earthquake.load_results()
    domestic_body, overseas_body = (
        build_overview_section(results, is_overseas=value).blocks[1].text for value in (False, True)
    )
    assert "提到最多的地方" in domestic_body
    assert "提到最多的地方" not in overseas_body
