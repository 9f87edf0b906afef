import polars as pl
import pytest

from pipeline.features.voices.algorithms.reactions import detect_reactions
from pipeline.features.voices.reactions import load_reactions
from pipeline.posts.selection import Selection, load_posts_by_row


def list_flags(text, emotion="neutral"):
    flags = detect_reactions(pl.DataFrame({"own_text": [text], "emotion": [emotion]}))
    return [column.name for column in flags.iter_columns() if column[0]]


@pytest.mark.parametrize(
    ("text", "emotion", "expected"),
    [
        ("希望大家都平安", "neutral", ["prayer"]),
        ("加油站排起了长队", "neutral", []),
        ("逝者安息[doge]", "sad", ["mourning"]),
        ("向消防员致敬", "happy", ["praise", "praised.firefighters"]),
        ("你们可真是辛苦了", "angry", []),
        ("监管部门必须追责", "angry", ["accountability", "blamed.regulators"]),
        ("大家不要害怕", "neutral", []),
        ("特别害怕", "fear", ["fear"]),
        ("以后再也不买了", "angry", ["boycott"]),
    ],
)
def test_reactions_follow_the_wording_and_the_emotion(text, emotion, expected):
    assert list_flags(text, emotion) == expected


def test_reactions_count_only_the_selected_posts_in_the_public_s_own_words(event):
    results = event.load_results()
    reaction = load_reactions(results, Selection(stage=2))[0]
    posts = load_posts_by_row(results, reaction.rows, ["stage", "text_origin"])
    assert posts.unique().rows() == [(2, "own")]
    assert reaction.post_count == len(posts) and not reaction.is_estimate
