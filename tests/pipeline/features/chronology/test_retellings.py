"""Accounts of an event that are extracted from invented comments."""

from datetime import datetime

import polars as pl
import pytest

from pipeline.features.chronology.algorithms.retellings import select_retellings
from pipeline.features.chronology.algorithms.subject import Subject

START = datetime(2024, 5, 6, 8)
SUBJECT = Subject({"青禾": 0.6, "车主": 0.3, "刹车": 0.2}, (), {}, (), START.date())
BACKGROUND = [f"{text}{index}" for text in ("道歉有用吗", "投诉也没用") for index in range(5)]


def list_retellings(*texts):
    posts = pl.DataFrame({"own_text": [*texts, *BACKGROUND]}).with_row_index("row")
    posts = posts.with_columns(likes=0, time=START, has_clock=True)
    return [item.development.headline for item in select_retellings(posts, SUBJECT)[0]]


def test_past_actions_are_retold_in_their_usual_order():
    assert list_retellings("青禾已经发文道歉了，可是问题还在", "其实车主最初投诉了刹车异响，一直没人管") == [
        "车主最初投诉了刹车异响",
        "青禾已经发文道歉了",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "如果当初态度好一点，青禾已经道歉了",
        "青禾已经道歉了吗？",
        "青禾已经诚恳道歉了[doge]",
        "邻居已经上门道歉了",
        "省流：别买，别指望道歉",
        "青禾老总已经被刑拘了",
    ],
)
def test_conditions_questions_irony_other_parties_and_rare_claims_are_not_retold(text):
    assert list_retellings(text) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("省流：一家店，一个投诉一个退款", "一家店，一个投诉一个退款"),
        ("声明里说已向顾客道歉，真没诚意", "声明里说已向顾客道歉"),
    ],
)
def test_a_recapitulation_or_a_relayed_publication_needs_no_actor(text, expected):
    assert list_retellings(text) == [expected]


def test_an_action_without_a_factual_clause_is_only_mentioned():
    texts = ["凭什么起诉车主", "起诉车主有用吗", "还想起诉车主呢", "别起诉了"]
    posts = pl.DataFrame({"own_text": texts}).with_row_index("row").with_columns(likes=0, time=START, has_clock=True)
    assert select_retellings(posts, SUBJECT) == ([], ["起诉车主"])
