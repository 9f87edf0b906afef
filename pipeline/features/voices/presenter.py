"""Presenters for volume and sentiment per voice, for stance and for reactions."""

from collections.abc import Sequence

import polars as pl

from ...core.errors import InsufficientDataError
from ...core.formatting import format_list, format_number, format_percent, join_sentences
from ...core.i18n import t
from ...core.label_values import INSTITUTION_TYPES, POLARITIES
from ...posts.event_type import get_event_type
from ...posts.presenters import timeline
from ...posts.quotations import has_engagement_counts
from ...posts.selection import ALL_POSTS, Selection, summarize_sentiment_by
from ...rendering import palette
from ...rendering.blocks import Axis, Block, Chart, Quotes, Section, Series, Table, Text
from ...storage.results import Results
from . import queries
from .reactions import Reaction, list_blamed_groups, list_praised_groups, load_reactions
from .schema import STANCE_STEP, STANCES

_INSTITUTION_COUNT = 10
_LEADING_POST_COUNT = 3
#: The lead sentence omits voices with a smaller share of posts.
_MIN_LEAD_SHARE = 0.001
_MAX_GROUP_COUNT = 2
_STANCE_COLOURS = dict(zip(STANCES, (palette.POLARITY[name] for name in POLARITIES), strict=True))


def format_voice_shares(voices: pl.DataFrame) -> str:
    """Return a sentence on the share of posts of each of `voices`, from `summarize_voices`."""
    shares = [
        t("speakers.share", voice=t(f"speakers.voice.{voice}").lower(), share=format_percent(share))
        for voice, share in voices.sort("posts", descending=True, maintain_order=True).select("voice", "share").rows()
        if share >= _MIN_LEAD_SHARE
    ]
    post_count = format_number(int(voices["posts"].sum()))
    return t("speakers.lead", n=post_count, shares=format_list(shares))


def build_voice_table(results: Results, voices: pl.DataFrame, has_share_column: bool = True) -> Table:
    """Build the table of the volume and sentiment of `voices`, from `summarize_voices`."""
    columns = {
        t("speakers.column.voice"): [t(f"speakers.voice.{voice}") for voice in voices["voice"]],
        t("overview.posts"): voices["posts"],
        **({t("speakers.column.share"): voices["share"]} if has_share_column else {}),
        **{t(f"posts.polarity.{name}"): voices[name] / voices["posts"] for name in POLARITIES},
    }
    percent_columns = list(columns)[2:]
    if has_engagement_counts(results):
        columns[t("speakers.column.engagement")] = voices["engagement"]
    keys = [queries.VOICE_FILTERS[voice] for voice in voices["voice"]]
    return Table(t("speakers.table"), pl.DataFrame(columns), percent_columns, keys=keys, note=t("speakers.table_note"))


def _build_volume_chart(results: Results, selection: Selection, voices: pl.DataFrame) -> Chart:
    unit = timeline.list_time_units(results, selection)[0]
    periods, period_length = timeline.compute_timeline(results, selection, unit), timeline.UNIT_DURATIONS[unit]
    x_values = (periods["time"] if unit == "hour" else periods["time"].dt.date()).to_list()
    series = []
    for voice in voices["voice"]:
        filters = queries.VOICE_FILTERS[voice]
        summaries = summarize_sentiment_by(results, selection.apply_filters(**filters), period_length)
        counts = periods.select("time").join(summaries, on="time", how="left", maintain_order="left")["posts"]
        keys = [{"start": start, "end": start + period_length, **filters} for start in periods["time"]]
        colour = palette.get_category_colour(list(queries.VOICE_FILTERS).index(voice))
        series.append(Series(t(f"speakers.voice.{voice}"), x_values, counts.to_list(), "bar", colour, keys=keys))
    return Chart(
        t(f"speakers.volume.{unit}"),
        series,
        y=Axis(t("overview.unit")),
        stacked=True,
        spans=timeline.build_break_spans(periods, unit),
    )


def build_institution_blocks(
    results: Results,
    selection: Selection,
    institution_count: int = _INSTITUTION_COUNT,
    quoted_types: Sequence[str] = INSTITUTION_TYPES,
    quotation_count: int = _LEADING_POST_COUNT,
) -> list[Block]:
    """Build the table of the leading institutions, and the leading posts of each of `quoted_types`; empty if none."""
    institutions = queries.list_leading_institutions(results, selection, institution_count)
    if institutions.is_empty():
        return []
    has_counts = has_engagement_counts(results)
    columns = {
        t("speakers.column.account"): institutions["author"],
        t("speakers.column.type"): [t(f"speakers.voice.{name}") for name in institutions["account_type"]],
        t("overview.posts"): institutions["posts"],
        **({t("speakers.column.engagement"): institutions["engagement"]} if has_counts else {}),
    }
    keys = [{"institution": author} for author in institutions["author"]]
    blocks: list[Block] = [Table(t("speakers.institutions"), pl.DataFrame(columns), keys=keys)]
    for account_type in quoted_types:
        if (posts := queries.select_leading_posts(results, selection, account_type, quotation_count)).height:
            title_key = "speakers.leading.engagement" if has_counts else "speakers.leading.copies"
            blocks.append(Quotes.from_posts(t(title_key, voice=t(f"speakers.voice.{account_type}")), posts))
    return blocks


def build_voices_section(results: Results, selection: Selection = ALL_POSTS) -> Section:
    """Build the volume and sentiment of each voice, the leading institutions and their leading posts."""
    voices = queries.summarize_voices(results, selection)
    if voices.is_empty():
        raise InsufficientDataError("posts.none")
    blocks: list[Block] = [
        Text(format_voice_shares(voices), "lead"),
        build_voice_table(results, voices),
        _build_volume_chart(results, selection, voices),
    ]
    blocks += build_institution_blocks(results, selection) or [Text(t("speakers.no_institutions"), "note")]
    return Section(t("shell.page.voices"), blocks)


def format_stances(shares: pl.DataFrame, brand_name: str) -> str:
    """Return a sentence per party of `shares`, from `filter_reliable_stances`. It omits null and zero shares."""
    sentences = []
    for row in shares.iter_rows(named=True):
        clauses = [
            t(f"speakers.stance.share.{stance}", share=format_percent(row[stance], 0))
            for stance in sorted(("criticised", "defended"), key=lambda stance: -(row[stance] or 0))
            if round(row[stance] or 0, 2) > 0
        ]
        is_brand = row["party"] == "brand"
        sentences.append(
            t(
                "speakers.stance.sentence" if is_brand else "speakers.stance.explicit",
                party=brand_name if is_brand and brand_name else t(f"speakers.party.{row['party']}"),
                n=format_number(row["posts"]),
                shares=t("speakers.stance.separator").join(clauses),
            )
        )
    return join_sentences(*sentences)


def _format_party_label(party: str, brand_name: str) -> str:
    if party != "brand":
        return t("speakers.party.explicit", party=t(f"speakers.party.{party}"))
    return t("speakers.party.named", name=brand_name) if brand_name else t("speakers.party.brand")


def build_stance_section(results: Results, selection: Selection = ALL_POSTS) -> Section:
    """Build the shares of posts that criticise or defend each party. It names only the brand, and lists no posts."""
    if get_event_type(results) != "brand":
        raise InsufficientDataError("speakers.stance.not_brand")
    shares = queries.compute_stance_shares(results, selection)
    if shares.is_empty():
        raise InsufficientDataError("speakers.stance.too_few", n=queries.MIN_PARTY_POST_COUNT)
    title, shares = t("speakers.stance.title"), queries.filter_reliable_stances(shares)
    if shares.is_empty():
        return Section(title, [Text(t("speakers.stance.none"), "lead")])
    brand_name = results[STANCE_STEP].metadata["brand_name"]
    lead = Text(format_stances(shares, brand_name), "lead")
    # A single bar would only repeat the sentence.
    if shares.height == 1:
        return Section(title, [lead])
    labels = [_format_party_label(party, brand_name) for party in shares["party"]]
    series = [
        Series(t(f"speakers.stance.{name}"), labels, shares[name].fill_null(0).to_list(), "bar", _STANCE_COLOURS[name])
        for name in STANCES
        if shares[name].count()
    ]
    chart = Chart(
        t("speakers.stance.chart"),
        series,
        y=Axis(percent=True),
        stacked=True,
        horizontal=True,
        note=t("speakers.stance.note"),
    )
    return Section(title, [lead, chart])


def format_reaction(results: Results, selection: Selection, reaction: Reaction) -> str:
    """Return the name of `reaction`. Praise also names the groups that it mostly addresses."""
    groups = list_praised_groups(results, selection)[:_MAX_GROUP_COUNT] if reaction.name == "praise" else []
    if groups:
        return t(
            "briefing.reaction.praise_of", groups=format_list(t(f"briefing.group.{group.name}") for group in groups)
        )
    return t(f"briefing.reaction.{reaction.name}")


def format_reaction_counts(results: Results, selection: Selection, reactions: list[Reaction]) -> str:
    """Return the names of `reactions`, each with its post count."""
    return t("briefing.separator").join(
        t(
            "briefing.reactions.estimate" if reaction.is_estimate else "briefing.reactions.count",
            reaction=format_reaction(results, selection, reaction),
            n=format_number(reaction.post_count),
        )
        for reaction in reactions
    )


def _format_reactions(results: Results, selection: Selection, reactions: list[Reaction]) -> str:
    """Return sentences on `reactions` and on whom angry posts name; empty if there are none."""
    counts = format_reaction_counts(results, selection, reactions)
    groups = [t(f"briefing.group.{group.name}") for group in list_blamed_groups(results, selection)[:_MAX_GROUP_COUNT]]
    return join_sentences(
        t("briefing.reactions.lead", counts=counts) if counts else "",
        t("briefing.reactions.blamed", groups=format_list(groups)) if groups else "",
    )


def build_reactions_section(results: Results, selection: Selection = ALL_POSTS) -> Section:
    """Build the shares of the public's own posts with each reaction."""
    reactions = load_reactions(results, selection)
    blocks: list[Block] = [
        Text(_format_reactions(results, selection, reactions) or t("briefing.reactions.none"), "lead")
    ]
    if reactions:
        labels = [t(f"briefing.reaction.{reaction.name}") for reaction in reactions]
        series = Series(t("speakers.column.share"), labels, [reaction.share for reaction in reactions], "bar")
        title, note = t("briefing.reactions.chart"), t("briefing.reactions.note")
        blocks.append(Chart(title, [series], y=Axis(percent=True), horizontal=True, note=note))
    return Section(t("report.part.reactions"), blocks)
