"""The rule that decides whether two rows are the same post.

Rows with one id are one post, unless their content shows that the id is not unique. Rows with different ids are one
post when author, time and text agree and no two Weibo ids contradict it. The order of the files has no effect.
"""

import polars as pl

from . import ids

#: Leading characters compared to detect an id collision.
_COLLISION_PREFIX_LENGTH = 12
#: Leading characters that candidates are sorted by; fewer than any export tool keeps of a truncated text.
_SORT_PREFIX_LENGTH = 60
#: Trailing characters of a truncated text that may differ: a number or name cut in half is masked differently.
_TRUNCATION_TOLERANCE = 16
#: Shorter texts, such as 加油, are posted by many accounts in the same minute.
_DISTINCTIVE_TEXT_LENGTH = 10
#: Each candidate is compared with this many successors in sort order, which keeps the work linear.
_COMPARISON_WINDOW = 8

MINUTE = pl.col("time").dt.epoch("s") // 60
DAY = (pl.col("time").dt.epoch("s") + 8 * 3600) // 86_400
#: An archive's pseudonyms were keyed with another workspace's secret, so a difference proves nothing.
HAS_COMPARABLE_AUTHOR = pl.col("author").is_not_null() & ~pl.col("is_archived")
_COMPARED_COLUMNS = (
    "id", "table_index", "source_row", "time", "has_clock", "author", "account", "is_archived", "is_comment", "text",
    "quoted", "truncated",
)  # fmt: skip


def assign_post_ids(rows: pl.DataFrame) -> pl.Series:
    """Return the id of each row's post. `table_index` identifies the tables that the rows were read from."""
    rows = rows.select(_COMPARED_COLUMNS).with_row_index("index")
    rows = rows.with_columns(id=_split_id_collisions(rows))
    rows = rows.with_columns(is_exact_mid=ids.is_exact_mid(rows["id"]))
    replacements = _cluster_matches(_find_matches(rows), rows)
    return rows["id"].replace(replacements) if replacements else rows["id"]


def _normalize_text(column: str) -> pl.Expr:
    """Letters and digits only. Mentions are dropped, since they change with nicknames and workspaces."""
    return pl.col(column).str.replace_all(r"^转发微博|@[\w\-·•・]+|\W", "")


def _split_id_collisions(rows: pl.DataFrame) -> pl.Series:
    """Return `id`, with derived ids for rows that share an id but differ in content. A more reliable id tolerates more
    differences.

    Some tables use row numbers as ids, a spreadsheet zeroes an id's last digit, and a list of comments may carry
    only its post's id.
    """
    shared_id_rows = rows.filter(rows["id"].hash().is_duplicated())
    content = pl.struct("time", "author", "text", "quoted", "is_comment").hash()
    shared_id_rows = shared_id_rows.with_columns(content=content).filter(
        (pl.col("content").min() != pl.col("content").max()).over("id")
    )
    if shared_id_rows.is_empty():
        return rows["id"]
    shared_id_rows = shared_id_rows.with_columns(
        words=_normalize_text("text").str.head(_COLLISION_PREFIX_LENGTH),
        quoted=_normalize_text("quoted").str.head(_COLLISION_PREFIX_LENGTH),
        comparable_author=pl.when(HAS_COMPARABLE_AUTHOR).then("author"),
        comparable_account=pl.when(HAS_COMPARABLE_AUTHOR).then("account"),
    ).sort("is_comment", ~pl.col("has_clock"), "time", "truncated", "source_row", "words", "author")

    def get_reference(column: str) -> pl.Expr:
        return pl.col(column).first(ignore_nulls=True).over("id")

    def is_different(column: str) -> pl.Expr:
        return (pl.col(column) != get_reference(column)).fill_null(False)

    words, reference_words = pl.col("words"), get_reference("words")
    is_prefix = pl.col("truncated") & reference_words.str.starts_with(words)
    is_prefix |= get_reference("truncated") & words.str.starts_with(reference_words)
    words_differ = is_different("words") & ~is_prefix
    same_account = (pl.col("comparable_account") == get_reference("comparable_account")).fill_null(False)
    author_differs = is_different("comparable_author") & ~same_account
    tolerance = pl.when("has_clock").then(pl.duration(minutes=2)).otherwise(pl.duration(hours=12))
    time_differs = (pl.col("time") - get_reference("time")).abs() > tolerance
    is_collision = (
        pl.when(ids.is_derived(pl.col("id")))
        .then(is_different("quoted"))
        .when(ids.is_exact_mid(shared_id_rows["id"]))
        .then(pl.sum_horizontal(words_differ, author_differs, time_differs, is_different("is_comment")) >= 2)
        .when(ids.extract_id_times(shared_id_rows["id"]).is_not_null())
        .then(words_differ | author_differs & (time_differs | (words == "")))
        .otherwise(words_differ | author_differs | time_differs)
    )
    collisions = shared_id_rows.filter(is_collision)
    if collisions.is_empty():
        return rows["id"]
    # The key numbers the authors, because their pseudonyms differ between workspaces.
    key = pl.concat_str("id", pl.col("time").dt.epoch("s"), "words", "quoted", separator="\n", ignore_nulls=True)
    collisions = collisions.with_columns(key=key).with_row_index("position")
    collisions = collisions.with_columns(pl.col("position").min().over("key", "author"))
    keys = collisions.select(pl.concat_str("key", pl.col("position").rank("dense").over("key"), separator="\n"))
    return rows["id"].scatter(collisions["index"], ids.derive_ids(keys.to_series()))


def _find_matches(rows: pl.DataFrame) -> pl.DataFrame:
    """Pairs of different ids that `_is_same_post` accepts, the strongest evidence first."""
    matches = []
    for period in (MINUTE,) if rows["has_clock"].all() else (MINUTE, DAY):
        for column in ("author", "account"):
            identified_rows = rows.drop_nulls(column)
            matches += _compare_candidates(identified_rows, pl.struct(period, column), needs_undated=period is DAY)
        if rows["table_index"].n_unique() > 1 and not rows.select(HAS_COMPARABLE_AUTHOR.all()).item():
            has_author = HAS_COMPARABLE_AUTHOR
            unmatched = rows.filter((has_author.all() | ~has_author.any()).over("id"))
            unmatched = unmatched.filter(((pl.col("table_index").n_unique() > 1) & ~has_author.all()).over(period))
            matches += _compare_candidates(unmatched, period, needs_undated=period is DAY)
    if not matches:
        return pl.DataFrame()
    strongest_first = pl.concat(matches).sort(
        "same_table", "same_author", "same_text", "same_time", "id", "id_other", descending=[True] * 4 + [False] * 2
    )
    return strongest_first.select("id", "id_other", "same_table").unique(maintain_order=True)


def _compare_candidates(rows: pl.DataFrame, block_key: pl.Expr, needs_undated: bool) -> list[pl.DataFrame]:
    """The matches among rows with equal `block_key`. With `needs_undated`, only blocks that hold a date-only row."""
    rows = rows.with_columns(block=block_key.hash(), id_hash=pl.col("id").hash()).filter(
        pl.col("block").is_duplicated()
    )
    may_match = (pl.col("id_hash").min() != pl.col("id_hash").max()) & ~pl.col("is_exact_mid").all()
    rows = rows.filter((may_match & ~pl.col("has_clock").all() if needs_undated else may_match).over("block"))
    if rows.is_empty():
        return []
    rows = rows.with_columns(
        text=_normalize_text("text"),
        quoted=_normalize_text("quoted").str.head(_COLLISION_PREFIX_LENGTH),
        truncated=pl.col("truncated") | pl.col("text").str.contains(r"(?:\.{3}|…)$"),
        mid=pl.when(ids.extract_id_times(rows["id"]).is_not_null()).then(pl.col("id").cast(pl.Int64, strict=False)),
        has_comparable_author=HAS_COMPARABLE_AUTHOR,
        minute=MINUTE,
        day=DAY,
    ).with_columns(prefix=pl.col("text").str.head(_SORT_PREFIX_LENGTH))
    # Interleaves the tables, so that the nth copy of a text in one lies beside the nth copy in another.
    copy_index = pl.int_range(pl.len()).over("block", "prefix", "table_index")
    rows = rows.sort("text", "time", "id").with_columns(copy_index=copy_index)
    rows = rows.sort("block", "prefix", "copy_index", "id")
    evidence = {f"same_{name}": _is_equal(name) for name in ("author", "text", "time")}
    is_same_post, matches = _is_same_post(), []
    for offset in range(1, _COMPARISON_WINDOW + 1):
        indices = (rows["block"] == rows["block"].shift(-offset)).arg_true()
        if indices.is_empty():
            break
        pairs = rows[indices].hstack(rows[indices + offset].rename(lambda name: f"{name}_other"))
        matches.append(
            pairs.filter(is_same_post).select("id", "id_other", same_table=_is_equal("table_index"), **evidence)
        )
    return matches


def _get_pair(column: str) -> tuple[pl.Expr, pl.Expr]:
    return pl.col(column), pl.col(f"{column}_other")


def _is_equal(column: str) -> pl.Expr:
    return (pl.col(column) == pl.col(f"{column}_other")).fill_null(False)


def _is_same_post() -> pl.Expr:
    """Whether a row and the row in the `_other` columns, which has another id, are one post."""
    text, other_text = _get_pair("text")
    truncated, other_truncated = _get_pair("truncated")
    both_derived = pl.all_horizontal(map(ids.is_derived, _get_pair("id")))

    def is_truncation(short: pl.Expr, long: pl.Expr) -> pl.Expr:
        length = short.str.len_chars().cast(pl.Int64)
        prefix = short.str.head(length - (length // 3).clip(upper_bound=_TRUNCATION_TOLERANCE))
        return (length > 0) & long.str.starts_with(prefix)

    is_truncated_copy = (
        pl.when(truncated & other_truncated)
        .then(text.str.starts_with(other_text) | other_text.str.starts_with(text))
        .otherwise(truncated & is_truncation(text, other_text) | other_truncated & is_truncation(other_text, text))
    )
    texts_agree = (_is_equal("text") | is_truncated_copy) & pl.Expr.eq(*_get_pair("quoted")).fill_null(True)

    lacks_seconds = pl.any_horizontal(time.dt.epoch("s") % 60 == 0 for time in _get_pair("time"))
    times_agree = _is_equal("time") | _is_equal("minute") & lacks_seconds
    times_agree |= _is_equal("day") & ~pl.all_horizontal(_get_pair("has_clock"))

    same_author = _is_equal("author") | _is_equal("account")
    # A derived id hashes author, time and text: where the last two are equal, different ids mean different authors.
    ids_imply_other_author = both_derived & _is_equal("time") & _is_equal("text") & (truncated == other_truncated)
    ids_imply_other_author &= pl.all_horizontal(author.is_not_null() for author in _get_pair("author"))
    ids_imply_other_author &= text.str.len_chars() < _DISTINCTIVE_TEXT_LENGTH
    authors_agree = same_author | ~pl.all_horizontal(_get_pair("has_comparable_author")) & ~ids_imply_other_author

    mid, other_mid = _get_pair("mid")
    is_rounded = (mid % 1000 == 0) | (other_mid % 1000 == 0)
    mids_conflict = pl.all_horizontal(_get_pair("is_exact_mid")) | ((mid - other_mid).abs() >= 10) & ~is_rounded

    # One table lists a post twice only when crawls were pasted together, or in an archive of format 1.
    is_recrawled = both_derived & same_author & _is_equal("time")
    is_recrawled &= (truncated != other_truncated) | ~_is_equal("author")
    return (
        (pl.col("id") != pl.col("id_other"))
        & texts_agree
        & times_agree
        & authors_agree
        & ~mids_conflict.fill_null(False)
        & (~_is_equal("table_index") | is_recrawled)
    )


def _cluster_matches(matches: pl.DataFrame, rows: pl.DataFrame) -> dict[str, str]:
    """Each matched id, mapped to the most reliable id of its cluster.

    Matching is one-to-one: a cluster never joins two exact mids, or two posts that one table keeps apart.
    """
    if matches.is_empty():
        return {}
    matched_rows = rows.filter(pl.col("id").is_in(pl.concat([matches["id"], matches["id_other"]]).implode()))
    nodes = matched_rows.group_by("id").agg(pl.col("table_index").unique(), pl.col("is_exact_mid", "truncated").all())
    nodes = nodes.sort(~pl.col("is_exact_mid"), ids.is_derived(pl.col("id")), "truncated", "id")
    node_ids, is_exact_mid = nodes["id"].to_list(), nodes["is_exact_mid"].to_list()
    tables = nodes["table_index"].to_list()
    parents = list(range(nodes.height))

    def find_root(node: int) -> int:
        while parents[node] != node:
            node = parents[node]
        return node

    positions = pl.col("id", "id_other").replace_strict(nodes["id"], pl.int_range(nodes.height, eager=True))
    for first, second, same_table in matches.with_columns(positions).iter_rows():
        root, child = sorted((find_root(first), find_root(second)))
        if root != child and not is_exact_mid[child] and (same_table or set(tables[root]).isdisjoint(tables[child])):
            parents[child] = root
            tables[root] += tables[child]
    return {node_id: node_ids[find_root(node)] for node, node_id in enumerate(node_ids) if parents[node] != node}
