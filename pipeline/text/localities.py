"""Extraction of the village, housing estate or township that a text names.

No gazetteer lists villages and estates, so a name is recognised by its suffix. It starts after the preceding
administrative unit, function word or punctuation mark.
"""

from functools import cache

import polars as pl

_ESTATE_SUFFIX = "小区|社区|花园|家园|家属院|公寓|新村|苑"
_GENERIC_TERMS = (
    "[农乡全本该我俺咱各邻进出回]村|整个村|[这那一几多每两]个村|村(?:庄|民|子|里|干部|支书|书记)|[乡城全小该]镇|[家老城下]乡|乡[亲村]|"
    "(?:整个|[这那一几多每两]个|我们|他们|老旧|部分|很多|所在|居民|隔壁|众多|[本该各全])(?:小区|社区)|石家庄|枣庄|新乡市?|[整一]个镇?"
)
_NAME_DELIMITERS = (
    "地址|坐标|位置|位于|地点|求助|求救|救援|救命|紧急|急需|需要|被困|扩散|转发|帮忙|支援|关注|看看|附近|目前|现在|我们|他们|"
    "家住|老家|街道|办事处|[在的是有了请救从到与及往去我]"
)
#: A unit has at least two characters before its suffix, so 新乡村 and 中路村 are not split.
_PARENT_UNIT = r"(\p{Han}{2}[省市县区镇乡路街][镇乡]?)"
#: In order of preference.
_NAME_PATTERNS = (
    rf"[市县区镇]?(\p{{Han}}{{2,6}}?(?:{_ESTATE_SUFFIX})|\p{{Han}}{{2,4}}?村)(?:[^镇乡]|$)",
    r"[市县区镇]?(\p{Han}{1,3}[庄屯寨])(?:[^镇乡路街]|$)",
    r"[市县区]?(\p{Han}{2,3}[镇乡]) ",
)


@cache
def _build_prefix_pattern(unit_names: tuple[str, ...]) -> str:
    return rf"(?:{'|'.join(name for name in unit_names if len(name) > 1)})[省市县区]?(\p{{Han}}{{3}})"


def extract_localities(texts: pl.Series, unit_names: tuple[str, ...] = ()) -> pl.Series:
    """Return each text's first village or estate, otherwise its first township, otherwise null.

    `unit_names` are the short names of provinces, prefectures and counties. They are removed from the start of a
    name, so that 巩义米河镇 and 米河镇 are equal.
    """
    text = pl.col("text").str.replace_all(_GENERIC_TERMS, " ").str.replace_all(_NAME_DELIMITERS, " ")
    if unit_names:
        # Twice, because a prefecture and a county are often written together without suffixes.
        pattern = _build_prefix_pattern(unit_names)
        text = text.str.replace_all(pattern, " $1").str.replace_all(pattern, " $1")
    # NUL stands in for the 区 of 小区 and 社区, which does not end a district.
    text = text.str.replace_all(r"([小社])区", "${1}\0").str.replace_all(_PARENT_UNIT, "$1 ")
    candidates = (pl.col("text").str.extract(pattern) for pattern in _NAME_PATTERNS)
    segmented_texts = texts.to_frame("text").select(text.str.replace_all("\0", "区"))
    # 秀才庄村 and 秀才庄 are one village.
    return segmented_texts.select(locality=pl.coalesce(candidates).str.replace(r"^(..+[庄屯寨])村$", "$1")).to_series()
