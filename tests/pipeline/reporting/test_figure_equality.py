"""Every figure of a report equals the one that a page displays under the same scope."""

import re
from datetime import timedelta

import pytest

from pipeline.core.admin_units import get_unit_label
from pipeline.core.formatting import format_number, format_percent
from pipeline.features.attention.presenter import format_attention
from pipeline.features.attention.queries import load_attention
from pipeline.features.concerns.queries import load_concerns
from pipeline.features.geo.queries import list_centre_adcodes
from pipeline.features.help.queries import load_requests
from pipeline.features.keywords.queries import load_word_statistics
from pipeline.posts.periods import Period, get_event_period
from pipeline.posts.selection import ALL_POSTS, Selection
from pipeline.rendering.blocks import MetricGroup, Table, Text
from pipeline.reporting import slides
from pipeline.reporting.changes import build_changes_section
from pipeline.reporting.contents import build_document
from pipeline.reporting.context import ReportContext
from pipeline.reporting.settings import REPORT_KINDS, ReportPlan
from tests.pipeline.reporting.page_figures import build_page_blocks, extract_block_figures, extract_text_figures

#: The sections that print part of a page. The others are worded by the report, and checked phrase by phrase.
PAGE_BY_SECTION = {
    "event": "chronology",
    "chronology": "chronology",
    "stages": "stages",
    "tone": "sentiment",
    "voices": "voices",
    "regions": "map",
    "topics": "topics",
    "words": "words",
    "concerns": "concerns",
    "help": "help",
    "outlook": "forecast",
    "spread": "spread",
}


def get_metrics(results, page, selection):
    groups = [block for block in build_page_blocks(results, page, selection) if isinstance(block, MetricGroup)]
    return {metric.label: metric.value for group in groups for metric in group.items}


def get_table_column(results, page, selection, name_column, value_column):
    tables = [block.rows for block in build_page_blocks(results, page, selection) if isinstance(block, Table)]
    return {
        re.sub(r"^\d+\. ", "", name): format_number(value)
        for table in tables
        if {name_column, value_column} <= set(table.columns)
        for name, value in table.select(name_column, value_column).rows()
    }


def list_overview_phrases(results, selection):
    metrics = get_metrics(results, "overview", selection)
    peak = metrics.get("每日峰值") or metrics.get("每小时峰值")
    return [
        f"相关微博{metrics['微博数']}条",
        f"{peak}条）",
        f"。负面占{metrics['负面占比']}",
        f"网民自己的发言中为{metrics.get('网民负面占比')}",
    ]


def list_final_day_phrases(context):
    """Return the phrases on the 24 hours before the end of the report's period, which a page selects by time."""
    results, end = context.results, context.period.end
    selection = Period(end - timedelta(days=1), end).selection
    total, own, news = (
        get_metrics(results, "overview", selection.apply_filters(text_origin=origin))
        for origin in (None, "own", "news")
    )
    return [
        f"24小时声量达{total['微博数']}条",
        f"24小时声量激增，达{total['微博数']}条",
        f"）有{total['微博数']}条",
        f"网民发言中负面占{own['负面占比']}",
        f"新闻和机构消息{news.get('微博数')}条",
    ]


def list_concern_phrases(results, selection):
    counts = get_table_column(results, "concerns", selection, "关切", "原话条数")
    tags = {concern.subject: f"{concern.category}，" for concern in load_concerns(results, selection)}
    return [
        f"{title}”{prefix}{count}条"
        for title, count in counts.items()
        for prefix in ("等", "（同类", f"（{tags[title]}同类")
    ]


def list_hashtag_phrases(results, selection):
    hashtags = load_word_statistics(results, selection).get_stage_table("hashtags")
    return [f"{hashtag}（{count:,}条" for hashtag, count in hashtags.select("word", "posts").rows()]


def list_cumulative_concern_phrases(context):
    counts = get_table_column(context.results, "concerns", Selection(end=context.period.end), "关切", "原话条数")
    leading_count = counts[load_concerns(context.results)[0].subject]
    phrases = [f"{title}”等同类问题（累计{count}条" for title, count in counts.items()]
    return [*phrases, f"首要关切持续受到关注（累计{leading_count}条"]


def list_reaction_phrases(results, selection):
    counts = get_table_column(results, "viewpoints", selection, "观点", "原话条数")
    lead = build_page_blocks(results, "reactions", selection)[0].text
    return [*(f"{title}”（同类{count}条" for title, count in counts.items()), *re.findall("[^：；]+条）", lead)]


def list_request_phrases(results, selection):
    metrics, requests = get_metrics(results, "help", selection), load_requests(results, selection)
    phrases = [
        f"求助信息{metrics.get('求助')}条",
        f"的{metrics.get('特急')}条特急求助",
        f"{metrics.get('特急')}条特急求助待转办",
    ]
    phrases.append(f"累计{get_metrics(results, 'help', Selection(end=selection.end))['特急']}条特急求助")
    for level, label in (("urgent", "紧急"), ("ordinary", "一般")):
        phrases.append(f"的{len(requests.filter(level=level))}条{label}求助")
    return phrases


def list_area_phrases(results, selection):
    """Return the phrases on the requests per prefecture and urgency, counted in the list of the help page."""
    counts = load_requests(results, selection).drop_nulls("place").group_by("place", "level").len()
    return [f"{get_unit_label(area)}{count}条" for area, _, count in counts.rows()]


def list_duration_phrases(context):
    """Return the ages of the concerns at the period's end, from the first times that the concerns page lists."""
    ages = [context.period.end - concern.first_time for concern in load_concerns(context.results)]
    return [phrase for age in ages for phrase in (f"提出{age.days}天", f"提出{age // timedelta(hours=1)}小时")]


def remove_phrases(text, phrases):
    for phrase in sorted(phrases, key=len, reverse=True):
        text = text.replace(phrase, "”" * phrase.count("”") + " ")
    return text


def count_posts(results, selection):
    return int(get_metrics(results, "overview", selection)["微博数"].replace(",", ""))


def get_comparison_figures(results, selections):
    """Return the figures of the pages under two equally long periods, and the ratios and differences between them."""
    earlier_count, count = (count_posts(results, selection) for selection in selections)
    figures = {format_percent(abs(count / earlier_count - 1), 0), format_percent(0)}
    for selection in selections:
        for page in ("overview", "topics"):
            figures |= extract_block_figures(build_page_blocks(results, page, selection))
        total = count_posts(results, selection)
        figures |= {format_percent(concern.own_count / total) for concern in load_concerns(results, selection)}
    earlier_centres, centres = (set(list_centre_adcodes(results, selection)) for selection in selections)
    groups = (centres - earlier_centres, centres & earlier_centres, earlier_centres - centres)
    return figures | {str(len(group)) for group in groups}


def get_page_figures(context, section):
    """Return the figures of the pages that `section` may print without a phrase of its own."""
    results, selection = context.results, context.selection
    if section.name in PAGE_BY_SECTION:
        scope = ALL_POSTS if section.name == "event" else selection
        blocks = build_page_blocks(results, PAGE_BY_SECTION[section.name], scope)
        tables = [block.rows for block in blocks if isinstance(block, Table) and section.name == "event"]
        cell_text = " ".join(str(cell) for rows in tables for row in rows.rows() for cell in row)
        return extract_block_figures(blocks) | extract_text_figures(cell_text)
    if section.name == "changes" and context.comparison_periods:
        return get_comparison_figures(results, [period.selection for period in context.comparison_periods])
    if section.name == "changes":
        return extract_block_figures(build_changes_section(results, context.stage).blocks)
    return set()


@pytest.mark.parametrize("kind", REPORT_KINDS)
def test_every_figure_equals_the_pages_under_the_same_scope(kind, event):
    context = ReportContext(event.load_results(), ReportPlan(kind, stage=2))
    results, selection = context.results, context.selection
    overview_blocks = build_page_blocks(results, "overview", selection)
    phrases = [
        *list_overview_phrases(results, selection),
        *list_final_day_phrases(context),
        *list_concern_phrases(results, selection),
        *list_cumulative_concern_phrases(context),
        *list_reaction_phrases(results, selection),
        *list_hashtag_phrases(results, selection),
        *list_request_phrases(results, selection),
        *list_area_phrases(results, selection),
        *list_duration_phrases(context),
        *(f"量{change}" for change in re.findall(r"(?:减少|增加)\d+%", overview_blocks[0].text)),
        *(block.text for block in build_page_blocks(results, "forecast", selection) if isinstance(block, Text)),
        "均不足10条",
    ]
    unmatched, figure_count = {}, 0
    for section in build_document(context):
        if section.name in ("note", "methods"):
            continue
        page_figures = get_page_figures(context, section)
        for item in section.items:
            figures = extract_block_figures([item.block])
            figure_count += len(figures)
            if section.name not in PAGE_BY_SECTION and isinstance(item.block, Text):
                figures = extract_text_figures(remove_phrases(item.block.text, phrases))
            if section.name == "trend" and isinstance(item.block, Text):
                counts = [count_posts(results, scope) for scope in (item.selection, selection)]
                figures -= {format_number(counts[0]), format_percent(counts[0] / counts[1], 0)}
            elif section.name in ("summary", "trend") and not isinstance(item.block, Text):
                figures -= extract_block_figures(overview_blocks)
            if figures := figures - page_figures:
                unmatched[item.key] = (figures, getattr(item.block, "text", None) or getattr(item.block, "title", ""))
    assert unmatched == {} and figure_count > 20


def test_the_note_accounts_for_every_imported_post(event):
    results = event.load_results()
    note = build_document(ReportContext(results, ReportPlan("briefing")))[0].items[0].block.text
    total, excluded = (int(figure.replace(",", "")) for figure in re.findall(r"([\d,]+)条", note))
    assert format_number(total - excluded) == get_metrics(results, "overview", ALL_POSTS)["微博数"]


def test_slide_figures_equal_the_overview_of_their_stage(event):
    results = event.load_results()
    slide_list = slides.build_slides(results)
    for slide in (slide for slide in slide_list if slide.figures):
        metrics = get_metrics(results, "overview", Selection(stage=slide.stage))
        assert all(metrics[metric.label] == metric.value for metric in slide.figures)
    level_text = format_attention(results, load_attention(results, get_event_period(results)))
    assert level_text in [text for slide in slide_list for _, text in slide.lines]
