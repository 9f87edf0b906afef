"""Central, much-liked sentences of the public, which summarise a file that has no news items.

The selection follows SumBasic (Nenkova and Vanderwende, 2005): a term's weight falls once a selected sentence has it.
"""

import math
import re
from collections.abc import Sequence
from heapq import nlargest

import polars as pl

from ....text.excerpts import list_excerpts
from ....text.quotability import score_quotability
from ....text.usability import predict_usability
from .cues import NOT_CURRENT
from .subject import Subject

MAX_REMARK_COUNT = 3
#: With fewer public posts, no sentence is central.
_MIN_POST_COUNT = 30
_CANDIDATE_POST_COUNT, _RESCORED_COUNT = 600, 200
_MAX_REMARK_LENGTH = 55
#: Truncated sentences, replies that depend on their thread, and speculation.
_ASIDE = re.compile("…$|^(?:要是|因为|不是|是的|对啊)|嘛|貌似|好像|估计|说不定|楼[上主]")
#: A sentence that says what the dispute is about.
_DIAGNOSIS = re.compile("问题(?:是|在|就是|出在)|本质|核心|关键|在于|而是")
REMARK_SCHEMA = pl.Schema({"row": pl.UInt32(), "text": pl.String()})


def select_remarks(posts: pl.DataFrame, subject: Subject, required_terms: Sequence[str] = ()) -> pl.DataFrame:
    """Return up to `MAX_REMARK_COUNT` excerpts of `posts` (`row`, `own_text`, `likes`), the most central first.

    Each has one of `required_terms`, by default the two most frequent terms.
    """
    weights = {term: math.sqrt(share) for term, share in subject.term_shares.items()}
    weights |= dict.fromkeys(required_terms, max(weights.values(), default=1))
    if posts.height < _MIN_POST_COUNT or not weights:
        return REMARK_SCHEMA.to_frame()
    text = pl.col("own_text")
    terms = text.str.to_lowercase().str.extract_many(list(weights)).list.unique()
    centrality = terms.list.eval(pl.element().replace_strict(weights, return_dtype=pl.Float64)).list.sum()
    ranked_posts = posts.with_columns(popularity=1 + pl.col("likes").fill_null(0).clip(0).log1p() / 3).top_k(
        _CANDIDATE_POST_COUNT, by=[centrality * pl.col("popularity") / (text.str.len_chars() + 30).sqrt(), "row"]
    )
    candidates, main_terms = [], set(required_terms or subject.core_terms[:2])
    for row, post_text, popularity in ranked_posts.sort("row").select("row", "own_text", "popularity").rows():
        for excerpt in list_excerpts(post_text, _MAX_REMARK_LENGTH)[:4]:
            quality = 0 if NOT_CURRENT.search(excerpt) or _ASIDE.search(excerpt) else score_quotability(excerpt)
            lower_excerpt = excerpt.lower()
            excerpt_terms = [term for term in weights if term in lower_excerpt] if quality else []
            # A sentence that names none of the main subjects cannot be read out of its thread.
            if len(excerpt_terms) >= 3 and not main_terms.isdisjoint(excerpt_terms):
                quality *= (1.4 if _DIAGNOSIS.search(excerpt) else 1) * (1.3 if main_terms <= set(excerpt_terms) else 1)
                candidates.append((row, excerpt, excerpt_terms, quality * popularity / (len(excerpt) + 30) ** 0.5))
    candidates = nlargest(
        _RESCORED_COUNT, candidates, key=lambda item: item[3] * sum(map(weights.__getitem__, item[2]))
    )
    candidates = [
        (row, excerpt, excerpt_terms, score * usability**2)
        for (row, excerpt, excerpt_terms, score), usability in zip(
            candidates, predict_usability([item[1] for item in candidates]), strict=True
        )
    ]
    remarks: list[tuple[int, str]] = []
    while candidates and len(remarks) < MAX_REMARK_COUNT:
        row, excerpt, excerpt_terms, _ = max(
            candidates, key=lambda item: item[3] * sum(map(weights.__getitem__, item[2]))
        )
        remarks.append((row, excerpt))
        weights |= {term: weights[term] * 0.35 for term in excerpt_terms}
        candidates = [item for item in candidates if item[0] != row and item[1] != excerpt]
    return pl.DataFrame(remarks, REMARK_SCHEMA, orient="row")
