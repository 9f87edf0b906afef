"""The watch list: validation, matching and its paragraph."""

from datetime import timedelta

import polars as pl
import pytest

from pipeline.core.errors import UserError
from pipeline.features.help.queries import load_requests
from pipeline.features.watch_list.edits import add_subject, remove_subject
from pipeline.features.watch_list.queries import load_subject_activity
from pipeline.features.watch_list.settings import WatchedSubject, WatchList
from pipeline.posts.new_posts import NewPosts, select_new_posts
from pipeline.posts.periods import get_event_period
from pipeline.posts.selection import Selection, select_posts
from tests.support import create_analysed_event


@pytest.mark.parametrize(
    "name",
    ["@小雨爱吃糖", "＠小雨", "用户1a2b3c4d", "13812345678", "weibo.com/u/123", "李建国", "王女士", "水务局，张局长"],
)
def test_people_and_accounts_are_rejected(workspace, name):
    with pytest.raises(UserError, match="人名、账号"):
        add_subject(workspace, "department", name)
    assert workspace.load_settings(WatchList) == WatchList()


def test_a_subject_is_replaced_and_removed_by_key(workspace):
    for names in ("水务局", "常庄水库", "水务局、 排水集团,,水务局"):
        add_subject(workspace, "department", names)
    assert [subject.terms for subject in workspace.load_settings(WatchList).subjects] == [
        ("水务局", "排水集团"),
        ("常庄水库",),
    ]
    for _ in range(2):
        remove_subject(workspace, "水务局")
    assert [subject.label for subject in workspace.load_settings(WatchList).subjects] == ["常庄水库"]


def test_counts_equal_those_of_the_equivalent_selection(event):
    results = event.load_results()
    adcode = select_posts(results).drop_nulls("place").collect()["place"].mode().min()
    since = get_event_period(results).end - timedelta(days=10)
    for subject, selection in (
        (WatchedSubject("district", adcode=adcode), Selection(place=adcode)),
        (WatchedSubject("facility", ("救援",)), Selection(words="救援")),
    ):
        (activity,) = load_subject_activity(results, (subject,), select_new_posts(results, since))
        expected = select_posts(results, selection.apply_filters(start=since)).collect()
        assert activity.rows == tuple(expected["row"]) != ()
        assert activity.negative_count == expected.filter(polarity="negative").height
        assert activity.total_count == select_posts(results, selection).collect().height
        assert activity.open_request_count == load_requests(results, selection).filter(status="open").height


def test_a_term_cannot_match_a_pseudonym(workspace):
    content = "正文,发布时间\n@小雨爱吃糖 郑州的雨太大了，Mate60泡水了,2021-07-20 10:00\n".encode()
    results = create_analysed_event(workspace, content, targets=["posts"]).load_results()
    code = select_posts(results).select(pl.col("text").str.extract("用户([0-9a-f]{8})")).collect().item()
    subjects = (WatchedSubject("product", ("mate60",)), WatchedSubject("product", (code,)))
    activities = load_subject_activity(results, subjects, NewPosts(get_event_period(results)))
    assert [activity.total_count for activity in activities] == [1, 0]
