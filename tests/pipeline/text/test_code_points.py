import numpy as np
import polars as pl

from pipeline.text import code_points
from pipeline.text.code_points import JoinedTexts, ScoreTable, build_lattice, score_prefixes, score_suffixes


def test_score_table_agrees_with_a_dictionary():
    codes = np.random.default_rng(0).integers(0x4E00, 0x4E40, 20_000)
    text = "".join(map(chr, codes))
    tokens = sorted({text[start : start + 1 + start % 4] for start in range(10_000)})
    score_by_token = {token: -float(index) for index, token in enumerate(tokens)}
    table = ScoreTable(pl.Series(tokens), pl.Series(list(score_by_token.values())))
    joined = JoinedTexts.from_series(pl.Series([text]))
    keys = joined.get_keys(joined.row_starts[0] + np.arange(len(text) - 4))
    for length in (1, 2, 3, 4):
        expected_scores = [score_by_token.get(text[start : start + length], -np.inf) for start in range(len(keys))]
        assert table.get_scores(keys, length).tolist() == expected_scores


def test_positions_count_characters_beyond_the_basic_plane_once():
    joined = JoinedTexts.from_series(pl.Series(["🌧雨", "", "水\n雨"]))
    positions = np.flatnonzero(joined.codes == ord("雨"))
    assert [joined.text[position] for position in positions] == ["雨", "雨"]
    assert joined.find_rows(positions).tolist() == [0, 2]


def test_best_segmentations_of_prefixes_and_suffixes():
    table = ScoreTable(pl.Series(["今天", "天水", "水位"]), pl.Series([-1.0, -3.0, -2.0]), unknown_character_score=-10)
    joined = JoinedTexts.from_series(pl.Series(["今天水位"]))
    lattice = build_lattice(table, joined.get_keys(joined.row_starts + np.arange(4)[:, None]))
    assert score_prefixes(lattice).ravel().tolist() == [0, -10, -1, -11, -3]
    assert score_suffixes(lattice).ravel().tolist() == [-3, -12, -2, -10, 0]


def test_trie_finds_nested_and_overlapping_tokens_across_batches(monkeypatch):
    monkeypatch.setattr(code_points, "_BATCH_CHARACTER_COUNT", 3)
    tokens, joined = (
        ["大连", "五大连池", "连池", "池", "大同"],
        JoinedTexts.from_series(pl.Series(["去五大连池", "大", "同"])),
    )
    matches = code_points.TokenTrie(pl.Series(tokens)).find_matches(joined).tolist()
    assert sorted((tokens[index], joined.text[start:end]) for index, start, end in matches) == [
        (token, token) for token in sorted(tokens[:4])
    ]


def test_split_clauses_returns_offsets_within_each_text():
    clauses = code_points.split_clauses(pl.Series(["🌧雨，水位。", "", "涨了"]))
    assert clauses.select("row", "offset", "clause").rows() == [
        (0, 0, "🌧雨"),
        (0, 3, "水位"),
        (0, 6, ""),
        (1, 0, ""),
        (2, 0, "涨了"),
    ]


def test_trie_with_bigram_filter_finds_matches_across_batch_boundaries(monkeypatch):
    monkeypatch.setattr(code_points, "_BATCH_CHARACTER_COUNT", 3)
    joined = JoinedTexts.from_series(pl.Series(["去五大连池和大同"]))
    matches = code_points.TokenTrie(pl.Series(["五大连池", "大连", "大同"])).find_matches(joined).tolist()
    assert sorted(joined.text[start:end] for _, start, end in matches) == ["五大连池", "大同", "大连"]
