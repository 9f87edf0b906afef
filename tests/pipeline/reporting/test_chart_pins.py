import io
from datetime import date, datetime

import pytest

from pipeline.core.formatting import CHINA_TIMEZONE
from pipeline.features import registry
from pipeline.posts.selection import Selection
from pipeline.rendering.block_codec import decode_graphic, encode_graphic
from pipeline.rendering.blocks import Chart, Cloud, GraphicBlock, Series, flatten_blocks
from pipeline.reporting import chart_pins
from pipeline.reporting.contents import CHARTS_SECTION, build_document, compose_report
from pipeline.reporting.context import ReportContext
from pipeline.reporting.export import render_report_files
from pipeline.reporting.settings import ReportPlan
from tests.pipeline.reporting.support import extract_document_text
from tests.support import open_page

CHART = Chart(
    "各区来电", [Series("来电", [date(2020, 7, 7), date(2020, 7, 8)], [3, None], "bar", keys=["原文", "原文"])]
)


def list_pinned_items(event, plan):
    document = build_document(ReportContext(event.load_results(), plan))
    return [item for section in document if section.name == CHARTS_SECTION for item in section.items]


def test_codec_retains_value_types_and_omits_click_keys():
    times = [datetime(2020, 7, 7, 8, tzinfo=CHINA_TIMEZONE), date(2020, 7, 8), "2020-07-09"]
    content = encode_graphic(Chart("图", [Series("", times, [1, 2.5, None], keys=["secret"] * 3)]))
    assert decode_graphic(content).series[0].x == times and b"secret" not in content
    cloud = Cloud("词", {"type": 2.0})
    assert decode_graphic(encode_graphic(cloud)) == cloud


def test_codec_rejects_an_unknown_type():
    with pytest.raises(KeyError):
        decode_graphic(b'{"type": "Path"}')


def test_every_graphic_of_a_full_report_survives_encoding(event):
    sections = compose_report(event.load_results(), ReportPlan("full")).sections
    blocks = [block for section in sections for block in flatten_blocks(section.blocks)]
    contents = [encode_graphic(block) for block in blocks if isinstance(block, GraphicBlock)]
    assert len(contents) > 5 and [encode_graphic(decode_graphic(content)) for content in contents] == contents


def test_pinned_chart_is_printed_with_its_filters_except_in_a_past_report(event):
    chart_pins.pin_chart(event, event.load_results(), CHART, Selection(words="停电"))
    report = compose_report(event.load_results(), ReportPlan("briefing"))
    text = extract_document_text("docx", render_report_files(report, ["docx"])["docx"])
    assert "各区来电" in text and "筛选条件" in text and "本图数据截至" in text
    assert list_pinned_items(event, ReportPlan("stage", 1)) == []


def test_pinned_chart_is_stale_after_an_append_until_pinned_again(event, workspace):
    chart_pins.pin_chart(event, event.load_results(), CHART, Selection())
    event.add_source("more.csv", io.BytesIO("正文,发布时间\n暴雨让江边的水位又涨了,2020-07-10 10:00\n".encode()))
    results = registry.run_pipeline(workspace, event, ["posts"])
    (chart,) = chart_pins.list_pinned_charts(results)
    assert chart_pins.is_chart_stale(results, chart)
    chart_pins.pin_chart(event, results, CHART, Selection())
    assert [item.is_stale for item in list_pinned_items(event, ReportPlan("briefing"))] == [False]


def test_chart_pinned_on_a_page_is_unpinned_in_the_editor(event):
    app = open_page("overview", event)
    next(button for button in app.button if (button.key or "").endswith(".pin_chart")).click().run()
    (chart,) = chart_pins.list_pinned_charts(event.load_results())
    app = open_page("report", event)
    next(button for button in app.button if (button.key or "").endswith(f"{chart.key}.unpin")).click().run()
    assert chart_pins.list_pinned_charts(event.load_results()) == ()
    assert not event.get_attachment_path(chart.attachment).exists()
