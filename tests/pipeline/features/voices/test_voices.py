"""Voices, the headline sentiment and the effects of the event type, on analysed events."""

import pytest

from pipeline.core.errors import InsufficientDataError
from pipeline.features import registry
from pipeline.features.help.queries import load_requests
from pipeline.features.voices.queries import VOICE_FILTERS, summarize_voices
from pipeline.posts.event_type import EventTypeSettings, get_event_type
from pipeline.posts.presenters.tone import classify_leaning, format_leaning, format_tone
from pipeline.posts.selection import Selection, select_posts, summarize_selection_sentiment
from pipeline.reporting.contents import ReportContext, list_default_sections
from pipeline.reporting.settings import ReportPlan
from tests.support import build_sample_csv, create_analysed_event, open_page


def build_summary(negative, neutral, positive):
    return {"negative": negative, "neutral": neutral, "positive": positive, "posts": negative + neutral + positive}


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ((270, 630, 100), "neutral_negative"),
        ((190, 630, 180), "neutral"),
        ((600, 300, 100), "mostly_negative"),
        ((450, 400, 150), "negative"),
        ((100, 300, 600), "mostly_positive"),
        ((3, 0, 1), "even"),
        ((0, 10, 0), "none"),
    ],
)
def test_leaning_follows_the_counts(counts, expected):
    assert classify_leaning(build_summary(*counts)) == expected


@pytest.mark.parametrize("counts", [(100, 300, 600), (200, 400, 400), (100, 600, 300)])
def test_disaster_is_never_described_as_positive(event, counts):
    assert "正面" not in format_leaning(event.load_results(), build_summary(*counts))


def test_voices_partition_the_posts_and_headline_separates_news(event):
    results = event.load_results()
    voices = summarize_voices(results)
    assert voices["posts"].sum() == summarize_selection_sentiment(results)["posts"]
    for voice, post_count in voices.select("voice", "posts").rows():
        assert summarize_selection_sentiment(results, Selection(**VOICE_FILTERS[voice]))["posts"] == post_count
    own_share = voices.filter(voice="own")["negative_share"].item()
    assert f"（负面占{own_share:.1%}，新闻和机构消息为" in format_tone(results)


def test_private_account_cannot_be_selected(event):
    results = event.load_results()
    author = select_posts(results, Selection(account_type="public")).select("author").head(1).collect().item()
    assert summarize_selection_sentiment(results, Selection(institution=author))["posts"] == 0


def test_brand_event_has_stance_and_no_help_list_until_its_type_changes(workspace):
    event = create_analysed_event(workspace, build_sample_csv("brand", 30))
    results = event.load_results()
    sections = list_default_sections(ReportContext(results, ReportPlan(kind="full")))
    assert get_event_type(results) == "brand"
    assert {"stance", "help"} & set(sections) == {"stance"}
    with pytest.raises(InsufficientDataError):
        load_requests(results)

    app = open_page("voices", event)
    assert [tab.label for tab in app.tabs] == ["各方声量", "网民反应", "各方立场"]
    app.radio(f"event_type.{event.id}.None").set_value("disaster")
    app.button("event_type.apply").click().run()
    assert event.load_settings(EventTypeSettings).event_type == "disaster"

    results = registry.run_pipeline(workspace, event, None)
    assert get_event_type(results) == "disaster"
    assert "stance" not in list_default_sections(ReportContext(results, ReportPlan(kind="full")))
    assert "urgency" in load_requests(results).columns
