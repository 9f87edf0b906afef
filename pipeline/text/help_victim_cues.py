"""Cues of a help request that identifies a person and a danger, often with no explicit plea.

The public training data omits such requests, so `scripts/train_help.py` fits these weights in a second stage.
"""

import polars as pl

from .name_cues import NUMBER, PERSON, PERSON_DETAILS, PRIVATE_ROLE, RELATION

_HAZARD = (
    "[着起失]火|[浓是]烟|火势|[山大]火|爆炸|泄漏|塌[了方陷]|[垮震压]塌|泥石流|山洪|雪崩|封[路山]|[侧吹掀]翻|涨水|落水|触电|中毒"
    "|被[^，。！？]{0,5}[砸压冲卷烧]|卡[住在]|打不开|[受烧砸摔]伤|[流吐]血|晕倒|抽搐|快生了|危房|透水|开裂|震中"
)
_UNREACHABLE = (
    "关机|没有?(?:到家|回[家来]|上[来岸]|下[楼山来]|信号|人[接应]|开门)"
    "|电话不通|[走失]散|急[疯死]|占线|回个?电话|的消息|没挖"
)
_HELPLESS = "独居|无人照|瘫|聋哑|卧床|安置点|水来|水太|捞人"
#: Single words of lack or harm. They are frequent in ordinary posts, but not beside a private name or number.
_PROBLEM = "[缺困求断倒泡压淹塌血]|需要|(?:^|[， ])要|没[有了]?[^事错]|不[上住通回]|一个人|还在|[房屋楼]顶|确诊"
_NAME_ENQUIRY = (
    rf"(?:(?:谁|哪位|有没有人?|帮[我忙]|[求请]问)[^，。！]{{0,6}}(?:找|[看见]到?过?|认识|联系上)"
    rf"|^急?寻[找人亲]?|求问)[：: ]?{PERSON}"
)
_NAMED_RELATIVE = rf"(?:{PRIVATE_ROLE})[是叫 :：(（]?{PERSON}"
_NAME_SOUGHT = (
    rf"(?:寻[找人亲]?|有没有|找一?下?|[看见]到?过|见到|认识|打听|联系上)[：: ]?{PERSON}|{PERSON}{PERSON_DETAILS}"
)
#: A lost animal, an advertisement or a joke can have the same cues.
_NO_VICTIM = (
    r"[寻小橘家的][猫狗]|猫咪|狗狗|转让|出售|代购|店铺|包邮|小说|演唱会|[男女]主"
    r"|\[(?:doge|二哈|允悲|吃瓜|笑cry|偷笑|哈哈)\]"
)
#: An offer of a resource or a service also gives a name and a number.
_OFFER = (
    "(?:我们?|本人|[厂店家]里|我家)[还这]?有[^，。！]{0,6}[船艇舟车房箱台]|可以?(?:帮|捐|出车|提供|协助|上门|支援|接送)|能(?:住|提供)"
    "|义务|不收钱|待命|多出来|过来[住吃]|招聘|出租[^屋房车]|回收|维修|价格|理赔|通知|检修"
)
_NON_REQUEST_CUES = ("offer", "hotline", "donation", "resolved", "news_form", "headline")
_NEED_CUES = (
    *("trapped", "missing", "life_at_risk", "imminent_danger", "flooded", "immobile", "unattended", "cut_off"),
    *("running_out", "lack", "search", "cry", "urgent_plea", "who_can"),
)


def may_have_victim_cue(texts: pl.Series) -> pl.Series:
    """Return whether each text has a name, a number or a hazard. Every victim cue needs one of them."""
    return texts.str.contains(f"{PERSON}|{NUMBER}|{_HAZARD}")


def extract_victim_features(texts: pl.Series, cue_table: pl.DataFrame) -> pl.DataFrame:
    """Return one Boolean column per cue for masked `texts`, given their `extract_cue_features` table.

    A masked name counts only with a second personal cue, because masking also replaces some public names.
    """
    contains = pl.col("text").str.contains
    has_name, has_number, has_hazard = contains(PERSON), contains(NUMBER), contains(_HAZARD)
    is_personal = pl.any_horizontal("kin", "acquaintance", "vulnerable")
    has_detail = pl.any_horizontal("address", "head_count") | contains(f"(?:{RELATION}){PERSON}")
    is_in_need = pl.any_horizontal(_NEED_CUES) | has_hazard | contains(f"{_UNREACHABLE}|{_HELPLESS}")
    features = {
        "named_in_need": has_name & is_in_need & (is_personal | has_detail),
        "relative_in_need": contains(_NAMED_RELATIVE) & is_in_need,
        "name_sought": contains(_NAME_SOUGHT) & is_in_need,
        "number_in_need": has_number & is_in_need,
        "named_contact": has_name & has_number & (is_in_need | contains(_PROBLEM) | pl.col("head_count")),
        "contact_with_problem": has_number & contains(_PROBLEM),
        "relative_with_problem": contains(_NAMED_RELATIVE) & contains(_PROBLEM) & ~is_in_need,
        "name_enquiry": contains(_NAME_ENQUIRY),
        "own_hazard": has_hazard & is_personal & pl.any_horizontal("core", "scream", "immobile"),
    }
    is_eligible = (
        (has_number | ~pl.col("long")) & ~contains(f"{_NO_VICTIM}|{_OFFER}") & ~pl.any_horizontal(_NON_REQUEST_CUES)
    )
    # A lazy query evaluates each repeated search once.
    query = cue_table.with_columns(text=texts).lazy()
    return query.select(**{name: cue & is_eligible for name, cue in features.items()}).collect()
