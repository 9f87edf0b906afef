from datetime import datetime

import polars as pl
import pytest

from pipeline.features.concerns.algorithms.institution_answers import find_institution_answers


@pytest.mark.parametrize(
    ("text", "expected_ids"),
    [
        ("【云岭全面排查老旧电梯】当地已要求所有物业停机自查。", [7]),
        ("【云岭老旧电梯引发关注】不少居民对此表示担忧。", []),
    ],
)
def test_a_notice_covers_the_subject_of_its_headline_only_if_it_states_a_fact(text, expected_ids):
    posts = pl.LazyFrame(
        {"row": [0], "time": datetime(2024, 5, 6), "author": "云岭日报", "own_text": text}
        | {"account_type": "media", "kind": "report", "counted": True}
    )
    concerns = pl.DataFrame({"concern": [7], "key": "电梯", "title": "电梯还安全吗", "aspect": None})
    answers, covered_ids = find_institution_answers(posts, concerns, ())
    assert (answers.height, covered_ids) == (0, expected_ids)


@pytest.mark.parametrize(("title", "answer_count"), [("安置点厕所太少", 0), ("安置点停电了", 1)])
def test_a_remedy_at_the_same_location_answers_only_its_own_need(title, answer_count):
    posts = pl.LazyFrame(
        {
            "row": [0],
            "time": datetime(2024, 5, 6),
            "author": "云岭供电",
            "own_text": "停电用户已恢复用电，安置点同步通电。",
        }
        | {"account_type": "official", "kind": "report", "counted": True}
    )
    concerns = pl.DataFrame({"concern": [7], "key": "安置点", "title": title, "aspect": None})
    assert find_institution_answers(posts, concerns, ())[0].height == answer_count
