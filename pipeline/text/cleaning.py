"""Removal of page boilerplate from posts, and separation of a reposter's text from the quoted post."""

from functools import cache

import polars as pl
from opencc import OpenCC

from ..storage.readers.value_patterns import WITHDRAWN
from .conditional_rewrite import replace_pattern, transform_distinct, transform_matching, vectorize_transform
from .escapes import decode_escapes, remove_lost_emoji
from .masking import mask_contacts

#: An account's name: Weibo allows Chinese characters, letters, digits, `_` and `-`.
ACCOUNT_NAME_CHARACTER = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}A-Za-z0-9_\-·•丶ー]"
_INVISIBLE = "[\x00-\x08\x0e-\x1f\x7f\u00ad\u200b\u200c\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff\ufffc\ufffd]"
_NONSTANDARD_SPACE = "[\t-\r\u0085\u00a0\u2000-\u200a\u2028\u2029\u202f\u3000\ue000-\uf8ff\U000f0000-\U0010ffff]"
_COMBINING = "[\\u0300-\\u036f]"
_LINK_CARD = (
    r"<a\s[^<>]*>\s*<span[^<>]*>\s*<img[^<>]*timeline_card_small_{}[^<>]*>\s*</span>"
    r"\s*<span[^<>]*>([^<]*)</span>\s*</a>"
)
#: A tag's content starts with `name=value`, which distinguishes it from a comparison such as `A<B and C>D`.
_TAG = r"(?i)</?(?:a|span|img|p|div|i|b|u|em|strong|font|wbr)(?:\s+(?:data-[a-z-]+\s+)*[a-z][a-z:-]*\s?=[^<>]*)?\s*/?>"
_SITE_TIME = r"(?:\d{1,2}月\d\d日 \d\d:\d\d|今天 \d\d:\d\d|\d+分钟前|\d{4}-\d\d-\d\d \d\d:\d\d(?::\d\d)?)"
_SITE_FOOTER = (
    rf"(?:\s+{_SITE_TIME}(?:\s+来自.{{1,40}}?)?\s+(?:关注[他她]\s+|已关注\s+)?举报\s+收藏\s+操作"
    r"|\s*赞\[\d+\]\s*转发\[\d+\]\s*评论\[\d+\].{0,80})$"
)
_SITE_REPOST = r"^(?:\S+\s+)?转发了\s*(?:@?(?<author>\S+)\s*的)?微博[:：](?<quoted>.*?)转发理由[:：](?<text>.*)$"
_SITE_COUNTS = r"(?:赞|原文转发|原文评论)\[\d+\]"
_SPIDER_REPOST = r"^转发理由[:：](?<text>.*?)(?:\s*原始用户[:：]\s*(?<author>\S*))?\s*转发内容[:：](?<quoted>.*)$"
#: A video credit or a check-in can follow the marker, and `全文：` is followed by the linked account's name.
_TRUNCATION_MARKER = (
    r"(?:(?:\st)?(?:\.{2,}|…+)\s*(?:展开)?(?:全文c?|展开c?)|\s*展开(?:全文c?|c))(?:[:：]\s*(?:[Oo]\S{0,30}|\S{0,12}))?"
    r"(\s+(?:[L2¡O]\S.{0,60})?)?$"
)
_VIDEO = "的(?:微博|秒拍|美拍|酷燃|快手)(?:视频号?|直播)"
_URL_CHARACTER = "[[!-~]--[@#]]"
#: Pattern, replacement, and a cheaper prefilter pattern.
_BOILERPLATE_RULES = (
    (r"(?i)(https?)：//", "$1://", "：//"),
    (
        rf"(?i)(?:https?://|(?-u:\b))t\.cn/[0-9a-z]+|https?://{_URL_CHARACTER}*?(//@)|https?://{_URL_CHARACTER}*",
        " $1",
        "://|t\\.cn/",
    ),
    (
        r"O?网页链接|O(?:绿洲|抽奖详情|查看图片|评论配图|微博[问视][答频]号?)|(?:^|\s|¡)(?:查看图片|评论配图|查看动图)(?:\s|$)",
        " ",
        "网页链接|绿洲|抽奖详情|查看[图动]|评论配图|O微博",
    ),
    (r"(^|\s)[OL]([\p{Han}--型形码号]\p{Han}{3})", "$1$2", r"(?:^| )[OL]\p{Han}"),
    (
        r"\[组图共\d+张\](?:\s*原图)?|\s显示地图(?:\s|$)|\s\s原图\s*$|\s*收起(?:全文)?d\s*$|\s收起全文\s*$",
        " ",
        "组图共|显示地图|原图|收起",
    ),
    (r"(#[^#\s]{1,30})\[超话\]#", "${1}超话#", r"\[超话\]"),
    (r"(#[^#]{1,40})\[(?:地点|音乐|电影|图书)\]#", "${1}#", r"\]#"),
    (r"(^|[\s#])\ufe0f+", "$1", r"\ufe0f"),
    (r"^ *[^\s#，。！？]{2,15}超话\s", "", "超话 "),
)
#: `2` is the pin icon of the search page; before a measure word it is a numeral.
_MEASURE_WORDS = "号个天小分秒年月日点人名位次条米万千百亿元块岁楼层级倍周件种只家辆张套度公毫厘斤吨期"
_PIN_LABEL = rf"\p{{Han}}{{2,9}} ?· ?[^\s·]{{1,40}}|[\p{{Han}}--[{_MEASURE_WORDS}]]\p{{Han}}{{1,8}}"
_PINNED_CHECKIN = rf"(?:\s+2({_PIN_LABEL}))+\s*$"
_DOTTED_CHECKIN = r"\s(\p{Han}{2,5}·[^\s·，。！？]{2,30})\s*$"
_EMOTICON = r"\[[0-9]{0,4}[\p{Han}A-Za-z][\p{Han}A-Za-z0-9]{0,7}\]|\[666\]|\[[\p{Han}A-Za-z0-9]{1,12}_[^\[\]\s]{1,10}\]"
_LABEL = (
    r"\[(求助|紧急|紧急求助|辟谣|通知|公告|预警|提醒|寻人|扩散|更新|置顶|已核实|已解决|\p{Han}{1,6}[省市县区镇乡村])\]"
)
_BARE_REPOST = r"^(?:(?:转发|轉發|快转)(?:微博)?|(?i:repost))[。. ]*$"


def clean_posts(posts: pl.DataFrame) -> pl.DataFrame:
    """Clean `text`, `quoted`, `parent_author` and `checkin`, and add `truncated`. Also requires `author`.

    Emoticons and names are retained. A check-in label is removed from the text and fills a null `checkin`.
    """
    texts = _normalize_characters(posts["text"].fill_null(""))
    checkin = posts["checkin"].fill_null(_extract_first_group(texts, "small_location", _LINK_CARD.format("location")))
    texts = _remove_markup(texts)
    texts, quoted_texts, parent_author = _split_reposts(texts)
    quoted_texts = transform_distinct(
        posts["quoted"], lambda distinct_texts: _remove_markup(_normalize_characters(distinct_texts))
    ).fill_null(quoted_texts)
    parent_author = posts["parent_author"].fill_null(parent_author)
    texts = _remove_byline(texts, posts["author"])
    truncated_mask = _extract_first_group(texts, "全文|展开", f"({_TRUNCATION_MARKER})").is_not_null()
    texts = _remove_boilerplate(texts, posts["author"])
    texts, checkin = _extract_checkin(texts, checkin)
    quoted_texts = transform_distinct(
        quoted_texts,
        lambda distinct_texts: _collapse_spaces(_remove_boilerplate(distinct_texts, parent_author)),
        parent_author,
    )
    return posts.with_columns(
        text=_collapse_spaces(remove_lost_emoji(texts)),
        quoted=quoted_texts.replace("", None),
        parent_author=parent_author,
        checkin=_collapse_spaces(_normalize_characters(checkin)),
        truncated=truncated_mask,
    )


def convert_to_simplified(texts: pl.Series) -> pl.Series:
    """Convert traditional Chinese script to simplified."""
    converter, traditional_pattern = _load_script_converter()
    return transform_matching(texts, traditional_pattern, vectorize_transform(converter.convert))


def normalize_unicode(texts: pl.Series) -> pl.Series:
    """Apply NFC normalisation. macOS writes accents as separate combining marks."""
    return transform_matching(texts, _COMBINING, lambda matching_texts: matching_texts.str.normalize("NFC"))


def remove_emoticons(texts: pl.Series) -> pl.Series:
    """Remove Weibo emoticons such as `[泪]`. Labels such as `[求助]` are retained."""

    def transform_texts(matching_texts: pl.Series) -> pl.Series:
        return _collapse_spaces(replace_pattern(matching_texts, _LABEL, "【$1】").str.replace_all(_EMOTICON, ""))

    return transform_matching(texts, r"\[", transform_texts)


def extract_own_part(texts: pl.Series) -> pl.Series:
    """Return the author's text before the first `//@`; empty for a bare repost."""
    texts = replace_pattern(texts, r"\s*//\s?@.*$", prefilter="// ?@")
    texts = replace_pattern(texts, rf"^回复 ?@{ACCOUNT_NAME_CHARACTER}+ ?[:：]\s*", prefilter="^回复")
    return replace_pattern(texts, _BARE_REPOST)


def extract_repost_chain(texts: pl.Series) -> pl.Series:
    """Return the `//@` repost chain, or null."""
    return _extract_first_group(texts, "// ?@", r"(// ?@.*)$")


def is_relayed(texts: pl.Series) -> pl.Series:
    """Return whether each text contains a repost marker."""
    return texts.str.contains("// ?@") | texts.str.contains("^(?:转发微博|快转微博|Repost)")


def extract_own_text(texts: pl.Series) -> pl.Series:
    """Convert raw texts to the model input `own_text`, without pseudonymising account names."""
    null_string = pl.lit(None, pl.String)
    posts = texts.to_frame("text").with_columns(
        author=null_string, checkin=null_string, quoted=null_string, parent_author=null_string
    )
    return extract_own_part(mask_contacts(convert_to_simplified(clean_posts(posts)["text"]))).alias(texts.name)


@cache
def _load_script_converter() -> tuple[OpenCC, str]:
    """Return the OpenCC converter and a pattern for the traditional-only characters that it converts."""
    converter = OpenCC("t2s")
    non_gb2312_characters = [
        character for character in map(chr, range(0x4E00, 0x9FA6)) if not character.encode("gb2312", "ignore")
    ]
    converted_characters = converter.convert("\n".join(non_gb2312_characters)).split("\n")
    traditional_characters = "".join(
        old
        for old, new in zip(non_gb2312_characters, converted_characters, strict=True)
        if new.encode("gb2312", "ignore")
    )
    return converter, f"[{traditional_characters}]"


def _extract_first_group(texts: pl.Series, prefilter: str, pattern: str) -> pl.Series:
    """Return the first group of `pattern` in each text that matches `prefilter`, otherwise null."""
    rows = texts.str.contains(prefilter).arg_true()
    null_texts = texts.clear(len(texts))
    # Polars compiles the pattern even for an empty series.
    return null_texts if rows.is_empty() else null_texts.scatter(rows, texts.gather(rows).str.extract(pattern))


def _normalize_characters(texts: pl.Series) -> pl.Series:
    def transform_texts(matching_texts: pl.Series) -> pl.Series:
        return normalize_unicode(
            matching_texts.str.replace_all(_INVISIBLE, "").str.replace_all(_NONSTANDARD_SPACE, " ")
        )

    return transform_matching(texts, f"{_INVISIBLE}|{_NONSTANDARD_SPACE}|{_COMBINING}", transform_texts)


def _collapse_spaces(texts: pl.Series) -> pl.Series:
    return transform_matching(
        replace_pattern(texts, "  +", " ", prefilter="  "),
        "^ | $",
        lambda matching_texts: matching_texts.str.strip_chars(" "),
    )


def _remove_markup(texts: pl.Series) -> pl.Series:
    """Remove known HTML tags, then decode entities, so that `<30厘米` is retained."""

    def transform_texts(matching_texts: pl.Series) -> pl.Series:
        return (
            matching_texts.str.replace_all(_LINK_CARD.format("super"), "#${1}超话#")
            .str.replace_all(_LINK_CARD.format("(?:location|video)"), " ")
            .str.replace_all(r"""<img\s[^<>]*alt=["']?(\[[^\]<>]+\])[^<>]*>""", "$1")
            .str.replace_all(r"(?i)<br\s*/?>", " ")
            .str.replace_all(_TAG, "")
        )

    return transform_matching(
        transform_matching(texts, "<[/A-Za-z]", transform_texts),
        r"[;\\]|_x",
        lambda matching_texts: _normalize_characters(decode_escapes(matching_texts)),
    )


def _split_reposts(texts: pl.Series) -> tuple[pl.Series, pl.Series, pl.Series]:
    """Return own text, quoted text and quoted author from the two single-cell repost formats of weibo.cn scrapes."""
    texts = replace_pattern(texts, _SITE_FOOTER, prefilter=r"举报 +收藏|评论\[")
    rows = texts.str.contains("转发理由[:：]").arg_true()
    if rows.is_empty():
        return texts, texts.clear(len(texts)), texts.clear(len(texts))
    matching_texts = texts.gather(rows)
    parsed_formats = [
        matching_texts.str.extract_groups(pattern).struct.unnest() for pattern in (_SPIDER_REPOST, _SITE_REPOST)
    ]
    own_texts, quoted_texts, quoted_authors = (
        parsed_formats[0][group_name].fill_null(parsed_formats[1][group_name])
        for group_name in ("text", "quoted", "author")
    )
    own_texts = own_texts.fill_null(matching_texts.str.replace("^转发理由[:：]", ""))
    quoted_texts = replace_pattern(replace_pattern(quoted_texts, _SITE_COUNTS), f"{WITHDRAWN}.*").str.strip_chars_end()
    null_texts = texts.clear(len(texts))
    return (
        texts.clone().scatter(rows, own_texts),
        null_texts.clone().scatter(rows, quoted_texts),
        null_texts.scatter(rows, quoted_authors.replace("", None)),
    )


def _remove_byline(texts: pl.Series, authors: pl.Series) -> pl.Series:
    """Remove the author name and colon that weibo.cn prepends to a post."""
    texts = replace_pattern(texts, rf"^ *{ACCOUNT_NAME_CHARACTER}{{1,30}} {{2,}}:")
    rows = pl.select(pl.lit(texts).str.starts_with(pl.lit(authors)) & (authors != "")).to_series().arg_true()
    suffixes = texts.gather(rows).str.strip_prefix(authors.gather(rows))
    is_byline = suffixes.str.contains("^ ?[:：]")
    return texts.clone().scatter(rows.filter(is_byline), suffixes.filter(is_byline).str.replace("^ ?[:：]", ""))


def _remove_boilerplate(texts: pl.Series, authors: pl.Series) -> pl.Series:
    # A video's credit names an account, and nothing but the icon `L` marks where the name starts.
    rows = texts.str.contains(_VIDEO).arg_true()
    if len(rows):
        credit = (authors.gather(rows) + "的微博视频").fill_null("\0")
        matching_texts = texts.gather(rows).str.split("L" + credit).list.join(" ").str.split(credit).list.join(" ")
        matching_texts = matching_texts.str.replace_all(rf"L+(?:[{ACCOUNT_NAME_CHARACTER}--L]{{1,30}}?){_VIDEO}", " ")
        matching_texts = matching_texts.str.replace_all(rf"{ACCOUNT_NAME_CHARACTER}{{1,16}}{_VIDEO}(?:\s|$)", " ")
        texts = texts.clone().scatter(rows, matching_texts)
    for pattern, replacement, prefilter in _BOILERPLATE_RULES:
        texts = replace_pattern(texts, pattern, replacement, prefilter)
    return replace_pattern(texts, _TRUNCATION_MARKER, "$1", prefilter="全文|展开")


def _extract_checkin(texts: pl.Series, checkin: pl.Series) -> tuple[pl.Series, pl.Series]:
    rows = checkin.is_not_null().arg_true()
    if len(rows):
        label = checkin.gather(rows)
        matching_texts = (
            (" " + texts.gather(rows) + " ").str.split(" 2" + label + " ").list.join(" ").str.strip_chars_end()
        )
        texts = texts.clone().scatter(rows, matching_texts.str.strip_suffix(" " + label))
    for prefilter, pattern in ((r" 2\p{Han}", _PINNED_CHECKIN), ("·", _DOTTED_CHECKIN)):
        rows = texts.str.contains(prefilter).arg_true()
        if rows.is_empty():
            continue
        matching_texts = texts.gather(rows)
        suffixes, labels = matching_texts.str.extract_groups(f"({pattern})").struct.unnest()
        texts = texts.clone().scatter(rows, matching_texts.str.strip_suffix(suffixes.fill_null("")))
        label = texts.clear(len(texts)).scatter(rows, labels)
        checkin = checkin.fill_null(label.str.replace(" ?· ?", "·"))
    return texts, checkin
