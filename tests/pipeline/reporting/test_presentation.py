import io
import re

import pptx

from pipeline.posts.selection import Selection, summarize_selection_sentiment
from pipeline.rendering import slide_layout
from pipeline.reporting import slides
from pipeline.reporting.assessment import load_key_concerns
from pipeline.reporting.export import generate_report_files
from pipeline.reporting.settings import ParagraphEdit, ReportDraft, ReportDrafts


def test_powerpoint_has_editable_text_and_native_charts(event):
    draft = ReportDraft("briefing", paragraphs={"summary/judgement": ParagraphEdit("我的<研判>\x07")})
    event.save_settings(ReportDrafts({"briefing.zh": draft}))
    results = event.load_results()
    deck = list(pptx.Presentation(io.BytesIO(generate_report_files(results, ["pptx"])["pptx"])).slides)
    titles = [slide.title for slide in slides.build_slides(results)]
    assert [slide.shapes.title.text for slide in deck if slide.shapes.title.text in titles] == titles
    shapes = [shape for slide in deck for shape in slide.shapes]
    chart = next(shape.chart for shape in shapes if shape.has_chart)
    chart_total = sum(value or 0 for series in chart.series for value in series.values)
    assert chart_total == summarize_selection_sentiment(results)["posts"]
    assert all(re.fullmatch(r"\d+月\d+日", category.label) for category in chart.plots[0].categories)
    text_cells = [row.cells[1] for shape in shapes if shape.has_table for row in shape.table.rows]
    assert "我的<研判>" in [cell.text for cell in text_cells]
    assert min(cell.text_frame.paragraphs[0].runs[0].font.size.pt for cell in text_cells) >= slide_layout.MIN_FONT_SIZE


def test_slides_list_concerns_and_topics_and_omit_minor_stages(event, monkeypatch):
    results = event.load_results()
    monkeypatch.setattr(slides, "MIN_STAGE_POST_COUNT", 300)
    slide_by_title = {slide.title: slide for slide in slides.build_slides(results)}
    concern, concern_lines = load_key_concerns(results, Selection())[0].concern, slide_by_title["主要关切"].lines
    assert concern.subject in concern_lines[0][1] and f"{concern.own_count}条" in concern_lines[0][1]
    assert any("\n网民原话" in text for _, text in concern_lines)
    assert slide_by_title["网民观点与话题"].chart.horizontal
    stages = [slide.stage for slide in slide_by_title.values() if slide.stage]
    assert 0 < len(stages) < results["stages"].read_table("stages").height
    assert all(summarize_selection_sentiment(results, Selection(stage=stage))["posts"] >= 300 for stage in stages)


def test_long_text_is_split_evenly_without_loss():
    lines = [("7月1日", f"{index}{'进展' * 30}") for index in range(11)]
    pages = slide_layout.paginate_lines(lines)
    assert [line for page in pages for line in page] == lines
    assert len(pages) > 1 and max(map(len, pages)) - min(map(len, pages)) <= 1
    assert slide_layout.paginate_lines([]) == []
