"""The actions that many private posts retell, which give an account of an event that has no news items."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import polars as pl

from ....core.digests import hash_text
from ....core.schema import POST_DATE
from ....text.connectives import ANY_CONNECTIVE
from ....text.excerpts import extract_bigrams, split_passages
from ....text.quotability import has_irony_marker, has_profanity
from ....text.segmenting import get_tokenizer
from ..schema import KIND_BY_ROLE, Development, Role
from .cues import HAZARD, NOT_CURRENT
from .subject import Subject, count_values

#: The role and the verbs of each kind of action, in the order in which a crisis usually unfolds.
_ACTIONS: tuple[tuple[Role, str], ...] = (
    ("incident", f"(?:发生|突发|遭遇)了?.{{0,4}}(?:{HAZARD})|(?:{HAZARD})了|吃出|喝出|检出|查出|撞上"),
    ("incident", "打人|殴打|动手|泼[人水了粉]|辱骂|推搡|扇耳光"),
    ("incident", "吐槽|曝光|被曝|爆料|举报|投诉|指控"),
    ("incident", "涨价|抄袭|造假|欠薪|拒载|拒赔|封号|删帖"),
    ("damage", "被淹|淹了|塌了|停电|停水|断电|断水|冲走|冲毁"),
    ("measure", "停课|停运|撤离|转移|疏散|泄洪|封城"),
    ("statement", "否认|不承认|拒绝|声称|宣称|坚称|回应|说.{0,5}不是"),
    ("statement", "起诉|报警|报案|律师函|悬赏"),
    ("remedy", "开放|参观|送检"),
    ("penalty", "立案|约谈|通报|处罚|罚款|被罚|刑拘|逮捕|免职|查封"),
    ("penalty", "开除|辞退|停职|解约|封禁"),
    ("statement", "道歉|致歉"),
    ("remedy", "召回|下架|停业|退款|赔偿|整改"),
    ("market", "股价|跌停|关店|闭店|裁员"),
    ("statement", "和解|撤诉"),
)
#: An action is retold only if this number and share of the posts name it, since a rare one may be a rumour.
_MIN_POST_COUNT, _MIN_POST_SHARE = 4, 0.002
#: An action dates from the first day with this fraction of the mentions of its busiest day.
_BURST_SHARE = 0.15
_MAX_POST_COUNT, _ACTOR_TERM_COUNT, _MAX_MENTION_COUNT = 300, 20, 4
_MIN_LENGTH, _MAX_LENGTH = 7, 32
_GENERAL_ACTORS = ("官方", "警方", "监管部门", "市监局", "超市")
_LEADING_FILLER = re.compile(f"^(?:{ANY_CONNECTIVE}|那|人家?)+")
_SENTENCE, _CLAUSE = re.compile("[^。！？!?；;]+[。！？!?；;]?"), re.compile(r"[^，,。！!；;\s]+")
#: A post that recapitulates the event, and a clause that relays a publication.
_RECAP = re.compile("^(?:省流|前情提要|事情经过|起因|简单来?说)[是：:，]")
_RELAY = re.compile("^(?:报道|新闻|声明|通报|公告)[里中上]?(?:说|称|写)")
#: A condition, wish, command, question or conjecture makes its clause and the rest of the sentence non-factual.
_NON_FACTUAL_SCOPE = re.compile(
    "[？?吗]|要是|但凡|假设|只要|就算|哪怕|除非|估计|感觉|怀疑|说不定|应该|建议|希望|的话|(?:^|[，：:])(?:别|不要)"
)
#: Negation, modality, evaluation, subordination and references to the speakers.
_NON_FACTUAL_CLAUSE = re.compile(
    "[不没别想会能该要得敢就才也还都真太很挺死呢吧啊嘛我你他她它这那@〔：“”]|的$|时候?$|[之以][前后]|[前后]$|听说|所以|(?<!只)是|[一两]个"
)
_PAST_CUE = re.compile("已经?|了|最初|最?开始|此前|昨[天晚日]|否认|不承认|[坚声宣]称|说.{0,5}不是")


@dataclass(frozen=True)
class Retelling:
    """A `development` in a private post's words, and the `rows` of the sampled posts that name its action."""

    development: Development
    rows: list[int]


def _is_factual(clause: str, action: re.Pattern[str], actors: tuple[str, ...]) -> bool:
    """Return whether `clause` reports a past `action` of one of `actors`, or relays a publication's report of one."""
    has_source = _RELAY.match(clause) or (clause.lower().startswith(actors) and _PAST_CUE.search(clause))
    # The action's own words may hold a negation, as a denial does.
    remainder, match_count = action.subn("·", clause)
    return bool(has_source and match_count and not _NON_FACTUAL_CLAUSE.search(remainder))


def _extract_clauses(text: str, action: re.Pattern[str], actors: tuple[str, ...]) -> Iterator[str]:
    """Yield the factual clauses of `text` that report `action`, and a sentence that recapitulates the event with it."""
    for sentence in (sentence for passage in split_passages(text) for sentence in _SENTENCE.findall(passage)):
        if _RECAP.match(sentence) and action.search(sentence) and not _NON_FACTUAL_SCOPE.search(sentence):
            yield "，".join(_CLAUSE.findall(_RECAP.sub("", sentence)))
            continue
        raw_clauses = _CLAUSE.findall(sentence)
        # An irony marker applies to the clause that it follows.
        for raw_clause in raw_clauses[:-1] if has_irony_marker(text) else raw_clauses:
            if _NON_FACTUAL_SCOPE.search(raw_clause) or NOT_CURRENT.search(raw_clause):
                break
            if _is_factual(clause := _LEADING_FILLER.sub("", raw_clause), action, actors):
                yield clause


def _list_actors(subject: Subject) -> tuple[str, ...]:
    terms = (
        term
        for term in list(subject.term_shares)[:_ACTOR_TERM_COUNT]
        if not get_tokenizer().tag(term)[-1][1].startswith(("v", "d"))
    )
    return tuple(dict.fromkeys([*terms, *map(str.lower, subject.party_names), *_GENERAL_ACTORS]))


def _retell_action(posts: pl.DataFrame, role: Role, pattern: str, actors: tuple[str, ...]) -> Retelling | None:
    """Return the factual clause of `posts` whose wording the others share most, or None.

    Its time is the burst of the posts that name both its action and its actor.
    """
    liked_posts = posts.top_k(_MAX_POST_COUNT, by=["likes", "row"]).select("row", "own_text", "likes").rows()
    bigram_counts = Counter(bigram for text in {post[1] for post in liked_posts} for bigram in extract_bigrams(text))
    candidates = [
        (
            sum(math.log(bigram_counts[bigram] or 1) for bigram in extract_bigrams(clause)) / len(clause) ** 0.5
            + sum(actor in clause.lower() for actor in actors)
            + math.log1p(like_count) / 2,
            clause,
            row,
        )
        for row, text, like_count in liked_posts
        for clause in _extract_clauses(text, re.compile(pattern), actors)
        if _MIN_LENGTH <= len(clause) <= _MAX_LENGTH and not has_profanity(clause)
    ]
    if not candidates:
        return None
    _, clause, row = max(candidates)
    if clause.lower().startswith(actors) or _RELAY.match(clause):
        posts = posts.filter(pl.col("own_text").str.contains_any([clause[:2]], ascii_case_insensitive=True))
    daily_count = pl.len().over(POST_DATE)
    burst = posts.filter(daily_count >= _BURST_SHARE * daily_count.max()).sort("time").row(0, named=True)
    development = build_retelling(clause, role, row, burst["time"], burst["has_clock"])
    # An edit applies to whichever clause retells the action after an append.
    digests = dict.fromkeys([development.key, *(hash_text(item[1]) for item in sorted(candidates))])
    return Retelling(replace(development, post_count=posts.height, digests=tuple(digests)), posts["row"].to_list())


def _find_mention(texts: pl.Series, pattern: str, terms: Sequence[str]) -> str:
    """Return the most frequent verb of `pattern` with one of `terms` as its object; "" unless two texts have it."""
    objects = "|".join(map(pl.escape_regex, sorted(terms, key=len, reverse=True)))
    counts = count_values(texts.unique().str.extract(f"(?:{pattern})(?:{objects})", 0)) if terms else []
    return counts[0][0] if counts and counts[0][1] >= 2 else ""


def select_retellings(posts: pl.DataFrame, subject: Subject) -> tuple[list[Retelling], list[str]]:
    """Return at most one clause per kind of action, in their usual order, and a phrase for actions that have none.

    `posts` has `row`, `time`, `has_clock`, `own_text` and `likes`.
    """
    actors, posts = _list_actors(subject), posts.with_columns(pl.col("likes").fill_null(0).clip(0))
    nouns = [term for term in subject.term_shares if get_tokenizer().tag(term)[-1][1][:1] in "nsjx"]
    retellings: dict[str, Retelling] = {}
    mentions = []
    for role, pattern in _ACTIONS:
        matching_posts = posts.filter(pl.col("own_text").str.contains(pattern))
        if matching_posts["own_text"].n_unique() < max(_MIN_POST_COUNT, _MIN_POST_SHARE * posts.height):
            continue
        if retelling := _retell_action(matching_posts, role, pattern, actors):
            # The score keeps the usual order, which the times of the posts do not show.
            development = replace(retelling.development, score=1 / (1 + len(retellings)))
            retellings.setdefault(development.key, Retelling(development, retelling.rows))
        else:
            mentions.append(_find_mention(matching_posts["own_text"], pattern, nouns))
    return list(retellings.values()), list(filter(None, mentions))[:_MAX_MENTION_COUNT]


def build_retelling(text: str, role: Role, row: int, time: datetime, has_clock: bool) -> Development:
    """Return the unverified development `text`, from the private post `row`."""
    key = hash_text(text)
    return Development(
        key, time, has_clock, KIND_BY_ROLE[role], text, 1, None, False, row, digests=(key,), role=role, is_retold=True
    )
