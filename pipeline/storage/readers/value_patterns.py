"""What the values of each kind of column look like. The patterns suit both `re` and polars."""

from collections.abc import Iterable

import polars as pl

#: What tools write for "no value".
BLANKS = [
    "",
    "无",
    "--",
    "-",
    "—",
    "None",
    "none",
    "null",
    "NULL",
    "Null",
    "nan",
    "NaN",
    "N/A",
    "n/a",
    "NA",
    "\\N",
    "#N/A",
    # Spreadsheet errors: a text that starts with `-`, `=`, `+` or `@` is evaluated as a formula and lost.
    *("#NAME?", "#VALUE!", "#REF!", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#FIELD!", "#ERROR!", "#名称?"),
    *(f"Err:{code}" for code in range(501, 541)),
]
_BLANK_VALUES = pl.lit(pl.Series([BLANKS]))
_BLANK_SET = frozenset(BLANKS)

CLOCK = r"^\s*(?:[上下中]午|凌晨|早上|晚上)?\s*\d{1,2}[:：点时]\d{0,2}分?(?::\d\d)?\s*(?i:[ap]m)?\s*$"
DATE = (
    r"(?i)^\W*(?:[a-z]{3,9}\W+|[发编][布表辑]于\s*)?"
    r"(?:\d\d?\.\d\d?\s+\D{0,2}\d\d?[:：点]|\d{1,4}\s*[-/.年]\s*\d{1,2}\s*[-/.月]\s*\d|\d{1,2}\s*月\s*\d|\d{1,2}[-/]\d{1,2}(?:\s|$)"
    r"|(?:\d{1,2}\W)?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W+\d|20\d\d[01]\d[0-3]\d(?:T?\d{4,6}Z?)?\s*$"
    r"|刚刚|[今昨前]天\s*(?:\d|$)|\d+\s*(?:秒|分钟|小时|天)前)"
)
#: Epoch seconds or milliseconds, or a spreadsheet's day number. Only a header can tell these from ids and counts.
STAMP = r"^\s*(?:1\d{9}(?:\d{3})?|[345]\d{4})(?:\.\d+)?\s*$"
TIME = f"{DATE}|{STAMP}"
COUNT = r"^[\s转发评论点赞\[(（]*(?:\d[\d,.' ]{0,11}(?:[eE]\+?0?\d)?\s*[万亿千wWkK]?\+?)?[\s\])）]*$"
FLAG = r"(?i)^\s*(?:true|false|[01]|yes|no|[是否]|原[创創].*|[转轉][发發].*|评论)\s*$"
MID = r"^\s*[3-9]\d{15}\s*$"
ID = r"^\s*'?[\w.+=\x22-]+\s*$"
POST_URL = r"weibo\.c(?:om|n)/(?:\d+|detail|status|comment)/([0-9A-Za-z]{9,16})(?:[?#/\s]|$)"
#: A notice matches only as a whole text built of these phrases, so a complaint about a deletion stays a post.
_NOTICE_SUBJECT = r"(?:[该此本原]|这条|当前|目前|[你您]访问的)条?(?:微博|博文|内容|评论|[账帐]号|用户)(?:内容)?"
_NOTICE_CAUSE = r"(?:由于|根据|因)?(?:博主|作者|用户)的?已?(?:隐私)?设置[^，,。]{0,16}"
_NOTICE_STATE = (
    r"(?:目前|现已|已经?|暂时?)*(?:不可见|无法(?:查看|显示|访问)|不存在|不适宜对外公开|被?(?:作者|博主|原作者)?(?:删除|隐藏|屏蔽)"
    r"|(?:没有|无)(?:这条微博的)?(?:查看|访问)权限哦?|仅.{1,6}可见)"
)
_NOTICE = (
    rf"(?:抱歉[，,] ?)?(?:{_NOTICE_CAUSE}[，,] ?(?:[你您]|内容|{_NOTICE_SUBJECT})?"
    rf"|{_NOTICE_SUBJECT}(?:因.{{1,50}}?)?|微博|[你您])"
    rf"{_NOTICE_STATE}(?:[或，,]{_NOTICE_STATE})?[。.!！\s\u200b]*(?:(?:查看帮助|如需帮助).{{0,60}})?$"
    r"|暂无(?:查看|访问)权限[。!！]?$|(?:博主|作者)已?设置仅展示.{1,8}微博.{0,16}$"
    r"|(?i:Sorry, )?(?i:this (?:weibo|post|weibo post) (?:has been deleted|is (?:unavailable|not available))).{0,60}$"
)
#: Weibo's notice in place of a post that was deleted or hidden.
WITHDRAWN = (
    r"^\s*(?:Content of \w+ lost$|抱歉，(?:此微博已|由于作者设置|作者已设置|根据作者设置|该内容)"
    rf"|该账号因.{{0,50}}无法查看|该微博因.{{0,50}}(?:删除|无法查看)|{_NOTICE})"
)
PROSE = r"[一-鿿]|[A-Za-z] [A-Za-z]"


def normalize_cells(cells: pl.Expr) -> pl.Expr:
    """Cells trimmed, with null for every spelling of "no value"."""
    trimmed = cells.str.strip_chars()
    return pl.when(~trimmed.is_in(_BLANK_VALUES)).then(trimmed)


def list_filled_cells(cells: Iterable[str | None]) -> list[str]:
    """The non-null values of `normalize_cells`. For a sample of a column, a loop is faster than a query."""
    return [value for cell in cells if cell and (value := cell.strip()) not in _BLANK_SET]


def drop_empty_cells(cells: pl.Series) -> pl.Series:
    return pl.Series(cells.name, list_filled_cells(cells.to_list()), pl.String)


def compute_match_fraction(cells: pl.Series, pattern: str) -> float:
    """The share of filled cells that match; 0 when none is filled."""
    values = drop_empty_cells(cells)
    return int(values.str.contains(pattern).sum()) / len(values) if len(values) else 0.0
