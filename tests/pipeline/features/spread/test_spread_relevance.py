from pipeline.features.spread.algorithms.cascades import describe_cascades
from pipeline.features.spread.algorithms.trees import build_trees, select_spread_columns

OFF_TOPIC = {"counted": False}


def test_off_topic_trees_and_replies_are_not_counted(post_factory):
    posts = post_factory(
        *((f"fan{index}", "missing", f"F{index}", 0.5, 1, OFF_TOPIC) for index in range(5)),
        ("misjudged", "missing", "M", 0.5, 1),
        ("news", None, "A", 0.0, 1),
        ("reply", "news", "B", -0.5, 1),
        ("bare", "news", "C", None, None),
        *((f"advert{index}", "news", f"D{index}", 0.5, 1, OFF_TOPIC) for index in range(4)),
    )
    cascades = describe_cascades(build_trees(select_spread_columns(posts)))["cascades"]
    assert cascades.select("size", "has_origin").rows() == [(2, True)]
