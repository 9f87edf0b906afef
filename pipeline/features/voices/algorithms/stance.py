"""Classification of each post's stance towards the parties that it mentions."""

from collections.abc import Mapping, Sequence

import polars as pl

from ..schema import PARTIES, STANCES, Party
from .vocabulary import load_pattern

#: With no cue, a post's polarity decides its stance towards the brand if the probability reaches this value.
MIN_POLARITY_PROBABILITY = 0.6
_NEGATION = "(?:(?:不|没有?|并非|[^特]别)(?:是|会|算|太|怎么|那么|再|能)?)"
#: Replace a party's terms, so that one set of patterns serves all parties. Import removes private-use characters.
_TARGET, _OTHER_PARTY = "\ue000", "\ue001"
#: What may separate the brand from a cue: the rest of a short clause, such as a product's name.
_CLAUSE_GAP = f"[^，。！？,.!?；;:： {_OTHER_PARTY}]{{0,8}}?"
_SHORT_CLAUSE_GAP = _CLAUSE_GAP.replace("{0,8}", "{0,4}")
#: Other parties are usually the subject of reported speech (博主说难吃), so only adverbs may precede their cues.
_ADVERB_GAP = (
    "(?:这次|这波|这人|这事|就是|真是|也是|纯属|确实|真的|明显|已经|属于|可能|还是|互联网|[就也又还都全在真太很才是])*"
)
#: The start of a clause whose subject is the author, unlike 某某也支持.
_OWN_CLAUSE_START = (
    r"(?:^|[\s，。！？,.!?；;]|我们?|这[波次事]|反正)"
    "(?:还是|依然|继续|坚决|永远|完全|必须|一直|选择|真心|[也就很都请])*"
)
#: What may separate another party from a cue that can only be about its conduct.
_CONDUCT_GAP = f"[，,]?[^，。！？,.!?；;:： {_OTHER_PARTY}]{{0,10}}?"


def _count_cues(texts: pl.Expr, stance: str, gap: str) -> tuple[pl.Expr, pl.Expr]:
    """Return the number of plain and of negated cues of `stance` that refer to `_TARGET`."""
    before, after = load_pattern("stance", stance, "before"), load_pattern("stance", stance, "after")
    total = texts.str.count_matches(f"{before}(?:一下)?{_TARGET}(?:[^的]|$)|{_TARGET}{gap}{_NEGATION}?{after}")
    negated = texts.str.count_matches(f"{_NEGATION}{before}{_TARGET}(?:[^的]|$)|{_TARGET}{gap}{_NEGATION}{after}")
    return total.cast(pl.Int32) - negated.cast(pl.Int32), negated.cast(pl.Int32)


def _score_other_party(texts: pl.Expr) -> pl.Expr:
    """Return 1 if the cues defend `_TARGET`, a party other than the brand, -1 if they criticise it, and otherwise 0."""
    defending, praising = (_count_cues(texts, stance, _ADVERB_GAP) for stance in ("defended", "praised"))
    justifying, accusing = (
        texts.str.count_matches(f"{_TARGET}{_CONDUCT_GAP}{load_pattern('stance', stance, 'after')}").cast(pl.Int32)
        for stance in ("justified", "accused")
    )
    criticising, _ = _count_cues(texts, "criticised", _ADVERB_GAP)
    return (defending[0] + praising[0] + justifying - defending[1] - praising[1] - criticising - accusing).sign()


def _score_brand(texts: pl.Expr) -> pl.Expr:
    """Return the score of the brand from its cues in `texts`, the post's polarity and the other parties' scores."""
    is_negative, is_positive = (pl.col(name) >= MIN_POLARITY_PROBABILITY for name in ("p_negative", "p_positive"))
    is_under_attack = is_negative.filter(texts.is_not_null()).sum() > is_positive.filter(texts.is_not_null()).sum()
    defending, negated_defending = _count_cues(texts, "defended", _SHORT_CLAUSE_GAP)
    praising, negated_praising = _count_cues(texts, "praised", _CLAUSE_GAP)
    criticising = _count_cues(texts, "criticised", _CLAUSE_GAP)[0] + negated_defending + negated_praising
    # A cue against another party, or against the brand's detractors in general, explains a negative polarity.
    criticises_other_party = pl.any_horizontal(
        pl.col("text").str.contains(load_pattern("stance", "cues", "objection")),
        *((pl.col(party) < 0).fill_null(False) for party in PARTIES[1:]),
    )
    # Under attack, praise is usually ironic, so only taking the brand's side counts, and only with no mark of irony.
    is_sincere = ~pl.col("text").str.contains(load_pattern("stance", "cues", "irony")) & (criticising == 0)
    before, after = (load_pattern("stance", "defended", position) for position in ("before", "after"))
    takes_side = texts.str.contains(f"{_OWN_CLAUSE_START}{before}{_TARGET}|{_TARGET}{_SHORT_CLAUSE_GAP}{after}")
    is_defended = (
        pl.when(is_under_attack)
        .then(takes_side & (defending > 0) & is_sincere & (pl.col("critics") <= 0).fill_null(True))
        .otherwise((defending + praising > criticising) | (is_positive & (criticising == 0)))
    )
    is_criticised = (criticising > defending + praising) | (is_negative & ~criticises_other_party)
    return pl.when(texts.is_not_null()).then(pl.when(is_defended).then(1).when(is_criticised).then(-1).otherwise(0))


def classify_stances(posts: pl.DataFrame, names: Mapping[Party, Sequence[str]]) -> pl.DataFrame:
    """Return `row`, `party` and `stance` for each party that a post mentions.

    `posts` has `row`, `text`, `p_negative` and `p_positive`. A cue next to the party's term decides. Otherwise the
    post's polarity does, for the brand only: an angry post that mentions a critic or the media is rarely angry at them.
    """
    patterns = {
        party: "(?i)" + "|".join([*map(pl.escape_regex, names.get(party, ())), load_pattern("stance", "terms", party)])
        for party in PARTIES
    }
    for party, pattern in patterns.items():
        other_patterns = "|".join(other for other in patterns.values() if other != pattern)
        marked_texts = pl.col("text").str.replace_all(pattern, _TARGET).str.replace_all(other_patterns, _OTHER_PARTY)
        posts = posts.with_columns(pl.when(pl.col("text").str.contains(pattern)).then(marked_texts).alias(party))
        # A comparison (比某某好吃) and a question (有没有错) state no stance towards their subject.
        assertions = pl.col(party).str.replace_all(f"(?:比|不如){_TARGET}|有没有", " ")
        posts = posts.with_columns(assertions.alias(party))
    posts = posts.with_columns(_score_other_party(pl.col(party)).alias(party) for party in PARTIES[1:])
    posts = posts.with_columns(brand=_score_brand(pl.col("brand")))
    scores = posts.unpivot(list(PARTIES), index="row", variable_name="party").drop_nulls("value")
    stance = pl.col("value").replace_strict([-1, 0, 1], list(STANCES), return_dtype=pl.String)
    return scores.select("row", "party", stance=stance)
