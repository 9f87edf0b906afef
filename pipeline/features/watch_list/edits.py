"""Validated changes to the watch list. It accepts subjects only, never people or accounts."""

import re

import polars as pl

from ...core import admin_units
from ...core.errors import UserError
from ...storage.workspace import Workspace
from ...text.cleaning import normalize_unicode
from .settings import SubjectKind, WatchedSubject, WatchList

MAX_SUBJECT_COUNT = 50
MAX_TERM_COUNT = 10
MIN_TERM_LENGTH, MAX_TERM_LENGTH = 2, 30
_TERM_SEPARATOR = re.compile(r"[,，、;；\n]")
#: A mention, a pseudonym, a user id, a profile link, a mask, or a personal title.
_ACCOUNT_OR_TITLE = re.compile(
    r"[@＠〔〕]|用户[0-9a-f]{4}|^用户$|^[0-9]{7,}$|weibo\.c|://"
    r"|(?:先生|女士|小姐|同学|老师|医生|律师|书记|主任|经理|[局市县区镇乡村校院处科队所]长|某某?)$",
    re.IGNORECASE,
)
_MIN_NAME_LOG_ODDS = 1.5
_LANDFORM_SUFFIXES = "咀嘴甸岗塘圩垸堤闸港铺堡屿"


def _is_personal_name(term: str) -> bool:
    """Return whether the whole of `term` is a known person, or is more probable as a name than as ordinary words."""
    from ...text.name_candidates import compute_full_name_log_odds
    from ...text.name_cues import PLACE_SUFFIXES
    from ...text.name_model import load_name_model

    if term in load_name_model().public_figures:
        return True
    has_place_suffix = term[-1] in PLACE_SUFFIXES + _LANDFORM_SUFFIXES
    return not has_place_suffix and compute_full_name_log_odds(term) >= _MIN_NAME_LOG_ODDS


def _validate_term(term: str) -> None:
    from ...text.masking import mask_contacts

    if not MIN_TERM_LENGTH <= len(term) <= MAX_TERM_LENGTH:
        raise UserError("watch_list.error.length", low=MIN_TERM_LENGTH, high=MAX_TERM_LENGTH)
    if _ACCOUNT_OR_TITLE.search(term) or _is_personal_name(term) or mask_contacts(pl.Series([term]))[0] != term:
        raise UserError("watch_list.error.person", term=term)


def add_subject(workspace: Workspace, kind: SubjectKind, names: str, adcode: str | None = None) -> WatchedSubject:
    """Add the subject with the comma-separated `names`, or replace the one with the same key, and return it.

    Raise `UserError` if a name identifies a person or an account, or if a limit is exceeded.
    """
    parts = normalize_unicode(pl.Series(_TERM_SEPARATOR.split(names)))
    terms = tuple(dict.fromkeys(filter(None, (" ".join(part.split()) for part in parts))))
    if not (admin_units.find_unit(adcode) if adcode else terms):
        raise UserError("watch_list.error.empty")
    if len(terms) > MAX_TERM_COUNT:
        raise UserError("watch_list.error.term_count", limit=MAX_TERM_COUNT)
    for term in terms:
        _validate_term(term)
    subject = WatchedSubject(kind, terms, adcode)

    def insert_subject(stored: WatchList) -> WatchList:
        subjects = {other.key: other for other in (*stored.subjects, subject)}
        if len(subjects) > MAX_SUBJECT_COUNT:
            raise UserError("watch_list.error.subject_count", limit=MAX_SUBJECT_COUNT)
        return WatchList(tuple(subjects.values()))

    workspace.update_settings(WatchList, insert_subject)
    return subject


def remove_subject(workspace: Workspace, key: str) -> None:
    """Remove the subject with `key`, if it is still listed."""
    workspace.update_settings(
        WatchList, lambda stored: WatchList(tuple(subject for subject in stored.subjects if subject.key != key))
    )
