"""Names that a topic takes verbatim from the hashtags and headlines of its posts."""

import re
from collections import Counter
from collections.abc import Iterator

import polars as pl

from ....text.claims import DOUBT_WORDS, has_doubt_word
from ....text.quotability import has_profanity
from ....text.segmenting import HASHTAG

MIN_TITLE_LENGTH, MAX_TITLE_LENGTH = 6, 18
#: A title is a rumour if a higher share of the posts that contain it express doubt.
MAX_DOUBTING_SHARE = 0.2

_HEADLINE = re.compile(r"[【『]([^【】『』]{4,60})[】』]")
#: Dates, tolls and first-person statements do not describe a group of posts, and a mask marks a personal detail.
_UNSUITABLE = re.compile(
    r"\d+(?:[年月日时点分]|[余多]?[人名]|死|伤)|[一二两三四五六七八九十]+[死伤]|\d{4}|[我你您咱俺他她它]|[@〔]|^、|、$|超话|某|[今昨明][天日晚早]|哈哈"
    r"|回复|转发|微博|视频|直播$|[\d.]+(?:[千公厘毫]?米|公里|[万亿]?元|[万亿%度℃克])"
)
#: A dependent clause, a definition (X是Y), a quotation or a question is no heading.
_MALFORMED_TITLE = re.compile(
    r"^(?:但|可是|不过|而|所以|因|然后|结果|如果|虽然|还有|另|其|同时|并|也|又|就|都|那|这|或|和|与|及|以|从|在|对|把|被|说|据|的|了|所谓|网传)"
    r"|(?:[的地得啊呀吧呢啦哦嘛哈呐哇嘞着在有和与等吗]|时候?|的话|之?[后前])$|[是为系]|什么|怎么|如何|哪|[^\w、“”]"
)


def get_display_length(text: str) -> float:
    """Return the length of `text` in Han characters, of which a Latin letter is a third."""
    return len(text.encode()) / 3


def is_suitable(text: str) -> bool:
    """Return whether `text` has no date, toll, pronoun, mask or obscenity."""
    return not (_UNSUITABLE.search(text) or has_profanity(text))


def _split_titles(text: str) -> Iterator[str]:
    """Yield the hashtags of `text`, and the first clause of each of its headlines."""
    yield from (hashtag.strip("# ") for hashtag in re.findall(HASHTAG, text))
    for headline in _HEADLINE.findall(text):
        yield re.split(r"[#，,！!？?：:；;。|｜丨\s]+", headline.strip("# "))[0]


def extract_titles(documents: pl.DataFrame, max_count: int) -> list[str]:
    """Return up to `max_count` well-formed hashtags and headlines of `documents` (text, copies), commonest first."""
    counts: Counter[str] = Counter()
    for text, copy_count in documents.select("text", "copies").rows():
        counts.update(dict.fromkeys(_split_titles(text), copy_count))
    return [
        title
        for title, _ in counts.most_common()
        if MIN_TITLE_LENGTH <= get_display_length(title) <= MAX_TITLE_LENGTH
        and not _MALFORMED_TITLE.search(title)
        and is_suitable(title)
    ][:max_count]


def is_reliable(title: str, sample: pl.DataFrame) -> bool:
    """Return whether `title` may be stated: a news item of `sample` contains it, and few posts doubt it."""
    posts = sample.filter(pl.col("text").str.contains(title, literal=True))
    doubting_count = 0 if has_doubt_word(title) else posts["text"].str.contains_any(list(DOUBT_WORDS)).sum()
    return posts["is_news"].any() and doubting_count <= MAX_DOUBTING_SHARE * posts.height
