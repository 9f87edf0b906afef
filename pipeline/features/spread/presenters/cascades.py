"""How the event spread: its cascades, and whose posts were passed on."""

import re

import polars as pl

from ....core.errors import InsufficientDataError
from ....core.formatting import format_date, format_datetime, format_number, format_percent, join_sentences
from ....core.i18n import t
from ....posts.presenters.tone import MIN_GROUP_POST_COUNT
from ....posts.quotation_scores import MIN_QUOTABILITY
from ....posts.schema import WORDS_STEP
from ....posts.selection import ALL_POSTS, Selection, load_posts_by_row
from ....posts.tendency import compute_wilson_interval
from ....rendering import palette
from ....rendering.blocks import Axis, Block, Chart, Metric, MetricGroup, Row, Section, Series, Table, Text
from ....rendering.document_text import truncate_text
from ....storage.import_schema import IMPORT_STEP
from ....storage.results import Results
from ....text.excerpts import extract_excerpt
from ....text.quotability import score_quotability
from ..schema import DETAILED_CASCADE_COUNT, MAX_DISPLAY_DEPTH, SPREAD_STEP

TOP_ACCOUNT_COUNT = 10
MIN_NEGATIVE_LINKS = 30  # Fewer responses to negative posts say nothing about how concentrated they are.
MIN_RESPONDED_ACCOUNT_COUNT = 2 * TOP_ACCOUNT_COUNT
MIN_OPPOSED_SHARE = 0.01
MAX_EXCERPT_LENGTH = 50
#: A report lists at most this many cascades, each of at least this size.
MAX_REPORT_CASCADE_COUNT, MIN_REPORT_CASCADE_SIZE = 5, 20
#: A listed excerpt contains one of this many most frequent words of the event.
EVENT_WORD_COUNT = 20
MAX_GROWTH_POINTS = 200
_CHAIN_LINK_PATTERN = re.compile(r"//\s?@[^\s:：/@]+[:：]?")


def translate_spread_headers(rows: pl.DataFrame) -> pl.DataFrame:
    """Translate the column names of `rows`."""
    return rows.rename(lambda name: t(f"spread.column.{name}"))


def _format_account_type(account_type: str | None) -> str:
    return t(f"spread.voice.{account_type or 'unknown'}")


def _has_concentration(results: Results) -> bool:
    """Return whether enough accounts drew responses to negative posts for the top accounts' share to be informative."""
    spread = results[SPREAD_STEP]
    shares = spread.read_table("concentration").filter(pl.col("accounts") >= MIN_RESPONDED_ACCOUNT_COUNT)["share"]
    return spread.metadata["negative_links"] >= MIN_NEGATIVE_LINKS and bool((shares < 1).any())


def _format_lead(results: Results) -> str:
    spread = results[SPREAD_STEP]
    size = spread.read_table("cascades", ["size"])["size"][0]
    lead = t("spread.lead", accounts=format_number(spread.metadata["accounts"]), size=format_number(size))
    if not _has_concentration(results):
        return lead
    share = format_percent(spread.read_table("concentration")["share"][TOP_ACCOUNT_COUNT - 1], 0)
    return join_sentences(lead, t("spread.lead_negative", n=TOP_ACCOUNT_COUNT, share=share))


def build_spread_summary_blocks(results: Results) -> list[Block]:
    """Build the summary sentence and metrics of the event's spread."""
    spread = results[SPREAD_STEP]
    metadata, cascades = spread.metadata, spread.read_table("cascades", ["size", "depth"])
    opposed_share = metadata["opposed_edges"] / metadata["edges"]
    edges_note = t(
        "spread.figure.opposed_edges" if opposed_share >= MIN_OPPOSED_SHARE else "spread.figure.edges",
        n=format_number(metadata["edges"]),
        share=format_percent(opposed_share, 0),
    )
    metric_rows = [
        ("accounts", metadata["accounts"], edges_note),
        (
            "cascades",
            len(cascades),
            t("spread.figure.cascades_note", n=format_number(cascades["size"].to_numpy().sum())),
        ),
        ("deepest", cascades["depth"].to_numpy().max(), t("spread.figure.deepest_note")),
    ]
    communities = Metric(
        t("spread.figure.communities"),
        format_number(len(spread.read_table("communities"))),
        t("spread.figure.communities_note", n=metadata["least_community"]),
        t("spread.figure.communities_help"),
    )
    items = [Metric(t(f"spread.figure.{name}"), format_number(value), note) for name, value, note in metric_rows]
    return [
        Text(_format_lead(results), "lead"),
        MetricGroup([*items, communities]),
        Text(t("spread.whole_event"), "note"),
    ]


def _load_top_cascades(results: Results) -> pl.DataFrame:
    """Return the largest cascades, with the `excerpt` of the text that each passes on; empty if it has no words.

    For a missing original, that is the quoted text or else the earliest link of the repost chain.
    """
    cascades = results[SPREAD_STEP].scan_table("cascades").head(DETAILED_CASCADE_COUNT).collect()
    texts = load_posts_by_row(results, cascades["row"].to_list(), ["text", "quoted"]).fill_null("")
    source_texts = [
        text if has_origin else quoted or _CHAIN_LINK_PATTERN.split(text)[-1]
        for has_origin, (text, quoted) in zip(cascades["has_origin"], texts.rows(), strict=True)
    ]
    # A text that consists of hashtags has no excerpt.
    excerpts = [
        extract_excerpt(text, max_length=MAX_EXCERPT_LENGTH) or truncate_text(text.strip(), MAX_EXCERPT_LENGTH)
        for text in source_texts
    ]
    return cascades.with_columns(excerpt=pl.Series(excerpts, dtype=pl.String))


def _build_table(results: Results, cascades: pl.DataFrame, labels: list[str], note: str, has_half_time: bool) -> Table:
    format_time = format_datetime if results[IMPORT_STEP].metadata["has_clock"] else format_date
    opinion_counts = results[SPREAD_STEP].read_table("depths").filter(pl.col("depth") > 0).group_by("cascade").sum()
    rows = cascades.join(opinion_counts["cascade", "opinions"], on="cascade", how="left", maintain_order="left").select(
        pl.Series("post", labels),
        pl.Series("start", [format_time(time) for time in cascades["time"]]),
        "size",
        half="half_hours",
        negative=pl.when(pl.col("opinions") >= MIN_GROUP_POST_COUNT).then("negative"),
    )
    percent_columns, keys = [t("spread.column.negative")], cascades["cascade"].to_list()
    rows = translate_spread_headers(rows if has_half_time else rows.drop("half"))
    return Table(t("spread.cascades.title"), rows, percent_columns, 1, keys, note)


def build_cascades_table(results: Results) -> Table:
    """Build the table of the largest cascades, keyed by cascade number."""
    cascades = _load_top_cascades(results)
    labels = [
        f"{cascade}. {excerpt if has_origin else t('spread.cascades.absent', text=excerpt)}"
        for cascade, has_origin, excerpt in cascades["cascade", "has_origin", "excerpt"].rows()
    ]
    return _build_table(results, cascades, labels, t("spread.cascades.note"), has_half_time=True)


def get_cascade_rows(results: Results, cascade: int) -> tuple[int, ...]:
    """Return the row indices of the reposts and replies in `cascade`, which its size counts."""
    spread = results[SPREAD_STEP]
    origins = spread.scan_table("cascades").filter("has_origin", cascade=cascade)
    members = spread.scan_table("members").filter(cascade=cascade)
    return tuple(members.join(origins, on="row", how="anti", maintain_order="left").collect()["row"])


def build_cascade_blocks(results: Results, cascade: int) -> list[Block]:
    """Build the growth and sentiment-by-depth charts of `cascade`."""
    spread = results[SPREAD_STEP]
    growth = spread.scan_table("members").filter(cascade=cascade).with_row_index("total", offset=1).collect()
    growth = growth.reverse().gather_every(len(growth) // MAX_GROWTH_POINTS + 1).reverse()
    curve = Series(t("spread.cascades.total"), growth["time"].to_list(), growth["total"].to_list(), "step")

    low, high = compute_wilson_interval(pl.col("negative"), pl.when(pl.col("depth") > 0).then("opinions"))
    levels = (
        spread.read_table("depths").filter(cascade=cascade).with_columns(low=low, high=high).to_dict(as_series=False)
    )
    names = [
        t(f"spread.cascades.{ {0: 'origin', MAX_DISPLAY_DEPTH: 'deeper'}.get(depth, 'level') }", n=depth)
        for depth in levels["depth"]
    ]
    sentiment_series = Series(
        "", names, levels["negative"], "points", palette.POLARITY["negative"], levels["low"], levels["high"]
    )
    share = Axis(t("spread.column.negative"), percent=True, limits=(-0.04, 1.04))
    charts = [
        Chart(t("spread.cascades.growth", n=cascade), [curve], y=Axis(t("spread.cascades.total"))),
        Chart(t("spread.cascades.tone", n=cascade), [sentiment_series], y=share, note=t("spread.cascades.tone_note")),
    ]
    return [Row(charts)]


def _build_concentration_chart(results: Results) -> Chart | Text:
    spread = results[SPREAD_STEP]
    concentration_data = spread.read_table("concentration").to_dict(as_series=False)
    if not _has_concentration(results):
        return Text(t("spread.reach.few", n=spread.metadata["negative_links"]))
    return Chart(
        t("spread.reach.chart"),
        [Series("", concentration_data["accounts"], concentration_data["share"], colour=palette.POLARITY["negative"])],
        Axis(t("spread.reach.x"), log=True),
        Axis(t("spread.reach.y"), percent=True, limits=(0, 1.02)),
        note=t(
            "spread.reach.note",
            accounts=format_number(concentration_data["accounts"][-1]),
            links=format_number(spread.metadata["negative_links"]),
        ),
    )


def _build_account_type_chart(results: Results) -> Chart | Text:
    account_types = results[SPREAD_STEP].read_table("voices")
    if not (account_types["account_type"] != "public").any():
        return Text(t("spread.voices.none"))
    names = [_format_account_type(account_type) for account_type in account_types["account_type"]]
    series = [
        Series(
            t(f"spread.voices.{name}"),
            names,
            (account_types[name] / max(account_types[name].sum(), 1)).to_list(),
            "bar",
            colour,
        )
        for name, colour in (("posts", palette.SOFT), ("links", palette.PRIMARY))
    ]
    return Chart(t("spread.voices.chart"), series, y=Axis(percent=True), note=t("spread.voices.note"))


def build_reach_blocks(results: Results) -> list[Block]:
    """Build the concentration and account type charts and the organisation table."""
    organisation_rows = results[SPREAD_STEP].read_table("organisations")
    account_types = pl.Series(
        "account_type",
        [_format_account_type(account_type) for account_type in organisation_rows["account_type"]],
        dtype=pl.String,
    )
    rows = organisation_rows.select(pl.col("account").alias("organisation"), account_types, "posts", size="links")
    table = [Table(t("spread.voices.organisations"), translate_spread_headers(rows))] if len(rows) else []
    return [Row([_build_concentration_chart(results), _build_account_type_chart(results)]), *table]


def build_spread_section(results: Results, selection: Selection = ALL_POSTS) -> Section:
    """Build the report section. `selection` is ignored, because filtering would disconnect the repost trees.

    It lists the large cascades whose excerpt names the event and reads without context. Raise
    `InsufficientDataError` if there are fewer than two.
    """
    cascades = _load_top_cascades(results).filter(pl.col("size") >= MIN_REPORT_CASCADE_SIZE)
    event_words = results[WORDS_STEP].scan_table("vocabulary").head(EVENT_WORD_COUNT).collect()["word"].to_list()
    quotable_mask = pl.Series(
        [score_quotability(text) >= MIN_QUOTABILITY for text in cascades["excerpt"]], dtype=pl.Boolean
    )
    cascades = cascades.filter(quotable_mask, pl.col("excerpt").str.to_lowercase().str.contains_any(event_words))
    if len(cascades) < 2:
        raise InsufficientDataError("spread.no_large_cascade", n=MIN_REPORT_CASCADE_SIZE)
    cascades = cascades.head(MAX_REPORT_CASCADE_COUNT)
    note = t("spread.cascades.report_note")
    table = _build_table(results, cascades, cascades["excerpt"].to_list(), note, has_half_time=False)
    return Section(t("spread.title"), [Text(_format_lead(results), "lead"), table])
