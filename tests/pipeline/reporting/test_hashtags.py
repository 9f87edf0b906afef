import pytest

from pipeline.reporting.hashtags import select_hashtags

SUMMARY = "云岭多地发生山火，应急管理部已派出工作组。"


def list_selected(*counts, claims=()):
    return [text for text, _ in select_hashtags(counts, 1_000, "云岭山火", [SUMMARY], claims)]


def test_hashtags_that_add_a_fact_are_listed_once_in_order():
    counts = [("#云岭摩托骑士送物资#", 90), ("#摩托骑士送物资上山#", 60), ("#云岭人用头灯筑起防线#", 20)]
    assert list_selected(*counts) == ["云岭摩托骑士送物资", "云岭人用头灯筑起防线"]


@pytest.mark.parametrize(
    "hashtag",
    [
        "#云岭山火#",
        "#云岭山火路径#",
        "#云岭人民一定加油#",
        "#应急管理部派出工作组#",
        "#云岭山火已致3名村民死亡#",
        "#云岭因灾死亡29人#",
        "#网传云岭大学校区被烧#",
        "#云岭水库大坝被烧裂#",
    ],
)
def test_labels_stated_facts_tolls_and_rumours_are_omitted(hashtag):
    assert list_selected((hashtag, 200), claims=["水库大坝被烧裂"]) == []


def test_a_hashtag_without_the_event_name_needs_more_posts():
    assert list_selected(("#某明星新剧开播#", 20), ("#外卖小哥停单上山#", 40)) == ["外卖小哥停单上山"]
