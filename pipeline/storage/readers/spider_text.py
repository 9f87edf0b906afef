"""Reads weiboSpider's `.txt` output: a profile, then each post's text followed by `label: value` lines."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import TextIO

import polars as pl

from ...core.errors import UserError
from . import limits
from .sheets import BATCH_ROWS, ROW, Sheet

SPIDER_TEXT_START = re.compile(r"用户信息[:：]?\s*用户昵称[:：]|(?:原创)?微博内容[:：] *\n")
#: The column that each label fills.
_COLUMNS = {
    "用户昵称": "用户昵称",
    "用户id": "用户id",
    "微博位置": "发布位置",
    **{label: label for label in ("发布时间", "点赞数", "转发数", "评论数", "发布工具")},
}
_SCHEMA = pl.Schema({ROW: pl.UInt32(), **dict.fromkeys(("微博正文", *_COLUMNS.values()), pl.String())})
_FIELD = re.compile(rf"({'|'.join(_COLUMNS)})[:：] *(.*?)(?= +(?:转发|评论)数[:：]|$)")
_PROFILE_START = re.compile(r"用户信息[:：]?")
_POSTS_START = re.compile(r"(?:原创)?微博内容[:：]")
_FIELDS_START = re.compile(r"微博位置[:：]|发布时间[:：] *\d{4}-\d\d-\d\d \d\d:\d\d(?::\d\d)?$")

Record = dict[str, str | int]


def read_spider_text(name: str, stream: TextIO) -> Iterator[Sheet]:
    """One sheet, whose `ROW` is the line on which each post starts."""
    records = _parse_records(name, stream)
    batches = (pl.DataFrame(chunk, schema=_SCHEMA) for chunk in iter(lambda: list(islice(records, BATCH_ROWS)), []))
    yield Sheet(name, next(batches, _SCHEMA.to_frame()), batches)


def _parse_records(name: str, stream: TextIO) -> Iterator[Record]:
    profile: Record = {}
    fields: Record = {}
    text_lines: list[str] = []
    in_profile, first_line_number, text_length = False, 0, 0
    lines = iter(lambda: stream.readline(limits.CELL_CHARACTERS + 1), "")
    for line_number, raw_line in enumerate(chain(lines, [""]), 1):
        line = raw_line.strip("\ufeff \t\n")
        if (fields and not _FIELD.match(line)) or (text_lines and not raw_line):
            yield {ROW: first_line_number, "微博正文": "\n".join(text_lines), **profile, **fields}
            fields, text_lines, text_length = {}, [], 0
        if not text_lines and not fields:
            first_line_number = line_number
        if not text_lines and _PROFILE_START.fullmatch(line):
            in_profile, profile = True, {}
        elif not text_lines and _POSTS_START.fullmatch(line):
            in_profile = False
        elif in_profile:
            profile |= _parse_fields(line)
        elif fields or _FIELDS_START.match(line):
            fields |= _parse_fields(line)
        elif line:
            text_lines.append(line)
            if (text_length := text_length + len(line)) > limits.CELL_CHARACTERS:
                raise UserError("ingest.error.long_cell", file=name, row=line_number, limit=limits.CELL_CHARACTERS)


def _parse_fields(line: str) -> Record:
    return {_COLUMNS[label]: value for label, value in _FIELD.findall(line)}
