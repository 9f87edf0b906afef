"""Whether a text asks for help, what it needs, and how urgent it is.

A request asks for rescue, people or supplies for particular people or a particular place; missing persons count.
Offers, hotline lists, advice, news of finished rescues and general appeals are not requests. The decision is a
logistic regression over the cues in `help_cues` and `help_victim_cues` and some character n-grams;
`scripts/train_help.py` fits its weights.
"""

import json
from functools import cache

import polars as pl

from ..core.paths import ASSETS_DIRECTORY
from .help_cues import (
    ADDRESS,
    IMMINENT_DANGER,
    LIFE_AT_RISK,
    MISSING_PERSON,
    TRIGGERS,
    VULNERABLE,
    add_non_request_cues,
    extract_ngram_features,
    extract_request_cues,
    has_request_form,
    is_narrative,
    strip_metadata,
    strip_non_request_phrases,
)
from .help_victim_cues import extract_victim_features, may_have_victim_cue

Weights = dict[str, dict[str, float]]
WEIGHTS_PATH = ASSETS_DIRECTORY / "help" / "weights.json"
#: Matches any of `TRIGGERS`, twice as fast as `contains_any`.
TRIGGER_PATTERN = "|".join(map(pl.escape_regex, TRIGGERS))

NEED_PATTERNS = {
    "trapped": (
        r"被困|受困|围困|困[在于]|困[村家楼车]|被埋|埋在|压在|出不[来去]|无法(出去|撤离|转移)|[屋房楼]顶上|在[屋房楼]顶|待救援|"
        r"(需|求)[^，。！]{0,6}(救援|转移|撤离|船|艇|冲锋舟)"
    ),
    "medical": (
        r"孕妇|怀孕|临产|待产|羊水|受伤|重伤|伤员|骨折|昏迷|发烧|高烧|病人|患者|病危|重症|心脏|糖尿病|高血压|透析|"
        r"氧气|缺氧|吸氧|胰岛素|药|救护车|就医|送医|床位|[献型出失]血|失温|呼吸困难|呼吸机|ICU|icu|哮喘"
    ),
    "missing": rf"{MISSING_PERSON}|人被冲走|生死(不明|未卜)",
    "supplies": (
        r"物资|食物|食品|[没缺断无]有?(水|粮|吃)|停水|饮用水|进食|奶粉|尿不湿|卫生巾|帐篷|棉被|被褥|沙[袋包土]|水泵|"
        r"抽水|排涝|救生衣|消毒|口罩|防护服"
    ),
    "power": r"[停断没缺无]有?电|发电|供电|电量|[没无]有?(网|信号)|断网|信号(不|中断|很差)|通[讯信]中断",
}
URGENCY_PATTERNS = {
    "life_at_risk": f"{LIFE_AT_RISK}|{IMMINENT_DANGER}",
    "vulnerable": VULNERABLE,
    "worsening": (
        r"[水雨][^，。！]{0,7}(上涨|在涨|上升|猛涨)|决堤|漫堤|滑坡|倒塌|快没电|电量不足|[0-9]\s*(个多?)?小时|[两二三四五0-9]天"
    ),
    "address": ADDRESS,
}
_NEED_POINTS = {"trapped": 3, "medical": 3, "missing": 3, "supplies": 1, "power": 1}
_INDICATOR_POINTS = {"life_at_risk": 3, "vulnerable": 2, "worsening": 1, "address": 1}
_IMMINENT_MIN_URGENCY = 8


@cache
def _load_weights() -> Weights:
    return json.loads(WEIGHTS_PATH.read_text(encoding="utf-8"))


def has_trigger(texts: pl.Series) -> pl.Series:
    """Return whether each text contains one of `TRIGGERS`; false for null."""
    return texts.str.contains(TRIGGER_PATTERN).fill_null(False)


def compute_wording_log_odds(texts: pl.Series, cue_table: pl.DataFrame, weights: Weights) -> pl.Series:
    """Return the log odds of a request from the cues in `cue_table` and the n-grams, without the victim cues."""
    ngram_weights = weights["grams"]
    weighted_value = pl.col("gram").replace_strict(ngram_weights, return_dtype=pl.Float64) * pl.col("value")
    ngram_scores = extract_ngram_features(texts, list(ngram_weights)).group_by("text").agg(weighted_value.sum())
    cue_scores = _sum_weights(cue_table.with_columns(bias=True), weights["cues"])
    return cue_scores + pl.zeros(len(texts), eager=True).scatter(ngram_scores["text"], ngram_scores["gram"])


def _sum_weights(features: pl.DataFrame, weight_by_cue: dict[str, float]) -> pl.Series:
    return features.select(pl.sum_horizontal(pl.col(cue) * weight for cue, weight in weight_by_cue.items())).to_series()


def _filter_requests(texts: pl.Series) -> pl.Series:
    """Return the requests among `texts`. Each test reads only the texts that passed the previous one."""
    weights, cue_table = _load_weights(), extract_request_cues(texts)
    candidate_mask = has_request_form(cue_table) | may_have_victim_cue(texts)
    if not candidate_mask.any():
        return texts.clear()
    texts, cue_table = texts.filter(candidate_mask), add_non_request_cues(cue_table.filter(candidate_mask))
    victim_scores = _sum_weights(extract_victim_features(texts, cue_table), weights["victim_cues"])
    form_mask = has_request_form(cue_table) | (victim_scores > 0)
    texts = texts.filter(form_mask)
    log_odds = compute_wording_log_odds(texts, cue_table.filter(form_mask), weights) + victim_scores.filter(form_mask)
    return texts.filter(log_odds > 0).to_frame("text").filter(~is_narrative(pl.col("text"))).to_series()


def is_help_request(texts: pl.Series) -> pl.Series:
    """Return whether each text is a help request; false for null. `texts` must include their hashtags."""
    trigger_mask = has_trigger(texts)
    # Compiling the cue patterns is the main cost of a small batch, even an empty one.
    if not trigger_mask.any():
        return trigger_mask
    candidates = texts.filter(trigger_mask)
    requests = _filter_requests(candidates.unique())
    return trigger_mask.clone().scatter(trigger_mask.arg_true(), candidates.is_in(requests.implode()))


def describe_requests(texts: pl.Series) -> pl.DataFrame:
    """Return one Boolean column per need and per urgency indicator, and `urgency` from 0 to 10.

    `urgency` is the points of the most severe need plus those of each indicator, and at least
    `_IMMINENT_MIN_URGENCY` for imminent danger. Likes and reposts do not affect it.
    """
    request_text = strip_non_request_phrases(strip_metadata(pl.col("text")))
    features = (
        texts.to_frame("text")
        .select(request_text)
        .select(
            *(
                pl.col("text").str.contains(pattern).alias(name)
                for name, pattern in (NEED_PATTERNS | URGENCY_PATTERNS).items()
            ),
            min_urgency=pl.col("text").str.contains(IMMINENT_DANGER) * _IMMINENT_MIN_URGENCY,
        )
    )
    max_need_points = pl.max_horizontal(pl.col(need) * points for need, points in _NEED_POINTS.items())
    indicator_points = pl.sum_horizontal(pl.col(indicator) * points for indicator, points in _INDICATOR_POINTS.items())
    return features.with_columns(
        urgency=pl.max_horizontal(max_need_points + indicator_points, "min_urgency").cast(pl.Int8)
    ).drop("min_urgency")
