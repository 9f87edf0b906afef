"""The sentences of the summary for a file whose news items do not tell the event: what its authors say instead."""

from collections.abc import Iterable, Sequence
from datetime import date

from ...core.formatting import format_date, format_list, join_sentences
from ...core.i18n import t
from .schema import ChronologyMetadata, Development, SummarySentence


def _format_quotations(texts: Iterable[str]) -> str:
    return format_list(t("chronology.quoted", text=text.rstrip("。")) for text in texts)


def _format_party(names: Sequence[str]) -> str:
    return t("chronology.summary.alias", name=names[0], alias=names[1]) if len(names) > 1 else names[0]


def build_subject_sentences(metadata: ChronologyMetadata) -> list[SummarySentence]:
    """Build the opening sentence of a file in which no post states the event; empty if it has no subject either."""
    onset = format_date(date.fromisoformat(metadata["onset"]), include_year=True)
    if not metadata["name"]:
        return []
    if metadata.get("is_routine"):
        terms = _format_quotations(metadata["terms"])
        return [SummarySentence("subject", t("chronology.summary.routine", date=onset, terms=terms), ())]
    if len(parties := metadata.get("parties", [])) > 1:
        details = t("chronology.summary.parties", parties=format_list(map(_format_party, parties)))
    else:
        details = t("chronology.summary.places", places=format_list(metadata["places"])) if metadata["places"] else ""
    text = t("chronology.summary.subject", date=onset, name=metadata["name"], details=details)
    return [SummarySentence("subject", text, ())]


def _get_rows(developments: Iterable[Development]) -> tuple[int, ...]:
    return tuple(item.row for item in developments if item.row is not None)


def build_retelling_sentences(retellings: Sequence[Development], mentions: Sequence[str]) -> list[SummarySentence]:
    """Build the sentences that quote `retellings` and the phrases `mentions` as unverified; empty if there are none."""
    texts = [
        t(f"chronology.summary.{name}", clauses=_format_quotations(clauses))
        for name, clauses in (("retellings", [item.headline for item in retellings]), ("mentions", mentions))
        if clauses
    ]
    return [SummarySentence("retellings", join_sentences(*texts), _get_rows(retellings))] if texts else []


def build_term_sentences(metadata: ChronologyMetadata, stated_text: str) -> list[SummarySentence]:
    """Build the sentence on the distinctive terms that `stated_text` lacks; empty if there are none."""
    terms = [term for term in metadata.get("distinctive_terms", []) if term not in stated_text]
    text = t("chronology.summary.terms", terms=_format_quotations(terms))
    return [SummarySentence("terms", text, ())] if terms else []


def build_wave_sentences(metadata: ChronologyMetadata) -> list[SummarySentence]:
    """Build the sentence on later waves and their new terms; empty if there are none."""
    texts = []
    for wave in metadata.get("waves", []):
        start = date.fromisoformat(wave["start"])
        start_text = format_date(start, include_year=not metadata["onset"].startswith(str(start.year)))
        texts.append(t("chronology.summary.wave", date=start_text, terms=_format_quotations(wave["terms"])))
    return [SummarySentence("waves", join_sentences(*texts), ())] if texts else []


def build_remark_sentences(remarks: Sequence[tuple[int, str]], is_comment_file: bool) -> list[SummarySentence]:
    """Build the sentence that quotes `remarks`, which are pairs of a row and a text; empty if there are none."""
    key = "chronology.summary.commenters" if is_comment_file else "chronology.summary.posters"
    text = t(key, remarks=_format_quotations(text for _, text in remarks))
    return [SummarySentence("remarks", text, tuple(row for row, _ in remarks))] if remarks else []
