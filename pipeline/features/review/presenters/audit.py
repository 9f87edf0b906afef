"""Presenters for the model's audited accuracy and the effect of adaptation."""

import msgspec
import polars as pl

from ....core.errors import InsufficientDataError
from ....core.formatting import format_number, format_percent, join_sentences
from ....core.i18n import t
from ....core.label_values import POLARITIES
from ....posts.selection import ALL_POSTS, Selection, load_posts_by_row
from ....rendering.blocks import Block, Metric, MetricGroup, Section, Table, Text
from ....storage.results import Results
from ..schema import ADAPT_STEP, AUDIT_STEP, AuditResult, ShareEstimate
from ..settings import MIN_AUDIT_LABELS

SIGNIFICANCE_LEVEL = 0.05


def load_audit_result(results: Results) -> AuditResult | None:
    """Return the audit result, or None if there are too few labels."""
    result = results.get(AUDIT_STEP)
    return msgspec.convert(result.metadata["audit"], AuditResult | None) if result else None


def _format_interval(share: ShareEstimate) -> str:
    return t("review.audit.interval", low=format_percent(share.low), high=format_percent(share.high))


def _build_agreement_table(queue: pl.DataFrame) -> Table:
    names = {polarity: t(f"posts.polarity.{polarity}") for polarity in POLARITIES}
    rows = [
        {t("review.audit.analyst"): name}
        | {
            t("review.audit.model_says", polarity=names[predicted]): len(queue.filter(label=label, polarity=predicted))
            for predicted in names
        }
        for label, name in names.items()
    ]
    return Table(t("review.audit.agreement"), pl.DataFrame(rows))


def build_audit_section(results: Results, selection: Selection = ALL_POSTS) -> Section:
    """Build the audit section.

    It covers the whole event, from which the sample was drawn, regardless of `selection`.
    """
    queue, audit = results[AUDIT_STEP].read_table("queue"), load_audit_result(results)
    if audit is None and queue["label"].count():
        # An append inserts unlabelled posts into the random order, so the label total can exceed the minimum.
        raise InsufficientDataError("review.audit.incomplete", n=queue["label"].head(MIN_AUDIT_LABELS).null_count())
    if audit is None:
        raise InsufficientDataError(
            "review.audit.none" if len(queue) else "review.audit.no_posts", minimum=MIN_AUDIT_LABELS
        )
    negative = audit.negative
    lead = t(
        "review.audit.lead",
        n=format_number(audit.labels),
        error=format_percent(audit.error.value),
        share=format_percent(negative.value),
        interval=_format_interval(negative),
    )
    verdict = "over" if audit.model_share > negative.high else "under" if audit.model_share < negative.low else "fits"
    metrics = [
        Metric(
            t("review.audit.labels"),
            format_number(audit.labels),
            t("review.audit.of", n=format_number(audit.population)),
        ),
        Metric(t("review.audit.error"), format_percent(audit.error.value), _format_interval(audit.error)),
        Metric(t("review.audit.model_share"), format_percent(audit.model_share)),
        Metric(
            t("review.audit.corrected"),
            format_percent(negative.value),
            _format_interval(negative),
            t("review.audit.method"),
        ),
    ]
    note = join_sentences(
        t("review.audit.note"),
        t("review.audit.whole_event") if selection != ALL_POSTS else "",
        t("review.audit.unlabelled", n=audit.unlabelled) if audit.unlabelled else "",
    )
    blocks: list[Block] = [
        Text(lead, "lead"),
        MetricGroup(metrics),
        Text(t(f"review.audit.{verdict}", share=format_percent(audit.model_share))),
        _build_agreement_table(queue.head(audit.labels + audit.unlabelled)),
        Text(note, "note"),
    ]
    return Section(t("review.audit.title"), blocks)


def build_adaptation_section(results: Results) -> Section:
    """Build the adaptation section.

    A sufficiently large audit determines the verdict, because other labels are not a random sample.
    """
    result = results[ADAPT_STEP]
    evaluations = result.read_table("tests")
    primary_evaluation = evaluations.filter(
        (pl.col("tested_on") == "held_out") | (pl.col("posts") >= MIN_AUDIT_LABELS)
    ).row(-1, named=True)
    direction = "better" if primary_evaluation["fixed"] > primary_evaluation["broken"] else "worse"
    lead = t(
        f"review.adapt.{direction if primary_evaluation['p'] < SIGNIFICANCE_LEVEL else 'unclear'}",
        examples=format_number(result.metadata["examples"]),
        n=format_number(primary_evaluation["posts"]),
        before=format_percent(primary_evaluation["accuracy_before"]),
        after=format_percent(primary_evaluation["accuracy_after"]),
    )
    test_set_labels = pl.col("tested_on").replace_strict(
        {key: t(f"review.adapt.on.{key}") for key in ("held_out", "audit")}
    )
    rows = evaluations.with_columns(test_set_labels).drop("p").rename(lambda column: t(f"review.adapt.column.{column}"))
    percent_columns = [t(f"review.adapt.column.accuracy_{phase}") for phase in ("before", "after")]
    table = Table(t("review.adapt.table"), rows, percent_columns, digits=3, note=t("review.adapt.note"))
    return Section(t("review.adapt.title"), [Text(lead, "lead"), table])


def load_posts_to_label(results: Results, rows: list[int]) -> list[tuple[str, str, str | None]]:
    """Return each post's id, its own text and the first 120 characters of the quoted post."""
    return (
        load_posts_by_row(results, rows, ["id", "own_text", "quoted"])
        .with_columns(pl.col("quoted").str.head(120))
        .rows()
    )
