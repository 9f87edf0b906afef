"""The report section that lists the largest concerns, each with its status, and quotes the first ones."""

import re

from ..core.admin_units import get_unit_label
from ..core.formatting import format_list, format_number, join_sentences
from ..core.i18n import t
from ..features.concerns.presenter import format_concern_verdict, format_quoted_list
from ..features.concerns.queries import choose_trend_window, get_concern_rows, load_concerns, load_viewpoints
from ..features.concerns.schema import Concern
from ..posts.periods import DAY
from ..posts.quotations import load_quotations
from ..rendering.blocks import Block, Quote, Quotes, Section, Text
from ..storage.results import Results
from .assessment import MIN_CONCERN_COUNT, KeyConcern, load_key_concerns, run_query
from .context import ReportContext

#: A briefing's quotations are taken from the `QUOTED_CONCERN_COUNT` largest concerns.
MAX_QUOTATION_COUNT, QUOTED_CONCERN_COUNT = 2, 3
MAX_OTHER_COUNT = 3
MAX_VIEWPOINT_COUNT = 4
#: The concerns, and the viewpoints, in the lead of a full report.
MAX_LEAD_COUNT = 3
#: A viewpoint is reported only with this fraction of the largest one's posts, unless it is the largest of its side.
MIN_VIEWPOINT_RATIO = 0.15
_SIDES = (("critical",), ("defending", "approving"))
#: From this many concerns that are all unanswered, one sentence says so.
MIN_SHARED_VERDICT_COUNT = 3
#: With fewer posts in the largest concern, all are listed in one sentence as scattered questions.
MIN_LEADING_COUNT = 10
#: A quotation needs this many characters, and this many besides the title.
MIN_QUOTATION_LENGTH, MIN_ADDED_LENGTH = 12, 10
#: An ASCII question mark often stands for a lost emoji.
_IRREGULAR_PUNCTUATION = r"\?|。。|？？|！！"


def _list_tags(concern: Concern) -> list[str]:
    """Return the category, which is what the count covers, unless the title has half of its characters."""
    characters = set(concern.category or "")
    return [concern.category or ""] if 2 * len(characters.intersection(concern.subject)) < len(characters) else []


def _format_status(
    context: ReportContext, item: KeyConcern, has_daily_trend: bool, has_place: bool, has_verdict: bool
) -> str:
    concern = item.concern
    details = [*_list_tags(concern), t("briefing.concern.similar_count", n=format_number(concern.own_count))]
    if (
        has_place
        and concern.place
        and (place := get_unit_label(concern.place)) not in context.results.title + concern.subject
    ):
        details.append(t("briefing.concern.place", place=place))
    # Over windows shorter than a day, a rise or fall may only reflect the hour of day.
    if concern.trend == "new" or (has_daily_trend and concern.trend in ("rising", "falling")):
        details.append(t(f"briefing.concern.{concern.trend}"))
    if concern.verdict == "deferred":
        details.append(format_concern_verdict(concern))
    elif concern.answered:
        author = concern.answer and concern.answer.author
        details.append(t("briefing.concern.answered_by", name=author) if author else t("briefing.concern.answered"))
    elif item.is_unanswered and has_verdict:
        details.append(t("briefing.concern.unanswered"))
    return t("report.comma").join(details)


def _select_quotation(results: Results, concern: Concern, quoted_texts: list[str]) -> list[Quote]:
    """Return the concern's headline, if it may be quoted and says more than the title."""
    text = concern.headline
    is_informative = len(text) >= MIN_QUOTATION_LENGTH and len(text.replace(concern.subject, "")) >= MIN_ADDED_LENGTH
    if not (concern.quotable and is_informative) or text in quoted_texts or re.search(_IRREGULAR_PUNCTUATION, text):
        return []
    # Only the headline was scored, so an excerpt that includes other sentences of the post is rejected.
    quotes = Quotes.from_posts("", load_quotations(results, [concern.row], [text], len(text) + 1)).items
    return [quote for quote in quotes if len(quote.text) >= MIN_QUOTATION_LENGTH and quote.text[:-1] in text]


def _build_other_concerns(context: ReportContext, items: list[KeyConcern]) -> list[Block]:
    """Build one sentence on the largest concerns besides `items`, for a briefing, which has no table of concerns."""
    listed_ids = {item.concern.id for item in items}
    concerns = [
        concern
        for concern in load_concerns(context.results, context.selection)
        if concern.id not in listed_ids and concern.own_count >= MIN_LEADING_COUNT
    ][:MAX_OTHER_COUNT]
    if context.plan.kind != "briefing" or not concerns:
        return []
    subjects = format_list(
        t(
            "briefing.concern.item",
            subject=concern.subject,
            status=t("briefing.concern.similar_count", n=format_number(concern.own_count)),
        )
        for concern in concerns
    )
    rows = [
        row for concern in concerns for row in get_concern_rows(context.results, context.selection, concern.id, "own")
    ]
    return [Text(t("briefing.concern.others", subjects=subjects), key="others", rows=rows)]


def select_key_viewpoints(context: ReportContext) -> list[Concern]:
    """Return the largest viewpoints by descending size, always with the largest critical and supportive ones."""
    viewpoints = load_viewpoints(context.results, context.selection)
    viewpoints = [item for item in viewpoints if item.own_count >= MIN_CONCERN_COUNT]
    side_leaders = [item for side in _SIDES for item in [item for item in viewpoints if item.stance in side][:1]]
    others = [
        item
        for item in viewpoints
        if item not in side_leaders and item.own_count >= MIN_VIEWPOINT_RATIO * viewpoints[0].own_count
    ]
    selected = [*side_leaders, *others][:MAX_VIEWPOINT_COUNT]
    return [item for item in viewpoints if item in selected]


def build_concern_lead(context: ReportContext) -> list[Block]:
    """Build one paragraph with the titles of the key concerns and viewpoints, unless they are only scattered."""
    items: list[KeyConcern] = run_query(
        "concerns", lambda: load_key_concerns(context.results, context.selection), [], {}
    )
    concerns = [item.concern for item in items] if items and items[0].concern.own_count >= MIN_LEADING_COUNT else []
    viewpoints: list[Concern] = run_query("concerns", lambda: select_key_viewpoints(context), [], {})
    groups = {
        "briefing.concern.lead": concerns[:MAX_LEAD_COUNT],
        "concerns.viewpoints.lead": viewpoints[:MAX_LEAD_COUNT],
    }
    text = join_sentences(
        *(
            t(key, subjects=format_quoted_list([item.subject for item in group]))
            for key, group in groups.items()
            if group
        )
    )
    rows = {
        row
        for group in groups.values()
        for item in group
        for row in get_concern_rows(context.results, context.selection, item.id, "own")
    }
    return [Text(text, key="concerns", rows=sorted(rows))] if text else []


def build_key_concerns_section(context: ReportContext) -> Section:
    """Build one numbered paragraph per key concern, and quotations that support them."""
    items = load_key_concerns(context.results, context.selection)
    if not items:
        return Section("", [])
    if items[0].concern.own_count < MIN_LEADING_COUNT:
        subjects = format_quoted_list([item.concern.subject for item in items[:3]])
        text = t("briefing.concern.scattered", subjects=subjects, n=MIN_LEADING_COUNT)
        return Section("", [Text(text, key="scattered", rows=[row for item in items[:3] for row in item.rows])])
    has_daily_trend = choose_trend_window(context.results, context.selection)[1] >= DAY
    # A place that every concern shares is that of the event.
    has_place = len({item.concern.place for item in items}) > 1
    has_verdict = len(items) < MIN_SHARED_VERDICT_COUNT or not all(
        item.is_unanswered and item.concern.verdict == "unanswered" for item in items
    )
    blocks: list[Block] = []
    quoted_texts: list[str] = []
    for item in items:
        concern = item.concern
        text = t(
            "briefing.concern.item",
            subject=concern.subject,
            status=_format_status(context, item, has_daily_trend, has_place, has_verdict),
        )
        blocks.append(Text(text, "item", f"concern.{concern.key}", rows=item.rows))
        has_room = len(quoted_texts) < MAX_QUOTATION_COUNT and item in items[:QUOTED_CONCERN_COUNT]
        if (has_room or context.plan.kind in ("stage", "full")) and not item.is_need:
            quotes = _select_quotation(context.results, concern, quoted_texts)
            quoted_texts += [quote.text for quote in quotes]
            blocks += [Quotes("", quotes, f"quotation.{concern.key}", rows=item.rows)] if quotes else []
    if not has_verdict:
        rows = [row for item in items for row in item.rows]
        blocks.append(Text(t("briefing.concern.all_unanswered"), key="unanswered", rows=rows))
    return Section("", [*blocks, *_build_other_concerns(context, items)])
