"""Extraction of the sentences in which a post may make a point."""

import polars as pl

#: Interrogatives that request a cause, a time, a quantity or a decision.
EXPLICIT_QUESTION_WORDS = [
    "为什么", "为啥", "为何", "凭什么", "凭啥", "什么时候", "啥时", "何时", "几点", "多久", "能不能", "能否", "是否",
    "有没有", "是不是", "会不会", "要不要", "算不算", "怎么办", "怎么还", "怎么没", "怎么不", "谁来", "什么原因",
]  # fmt: skip
# A half-width question mark is not a cue: some exports turn every emoji into one.
QUESTION_WORDS = [
    *EXPLICIT_QUESTION_WORDS,
    "？",
    "吗",
    "怎么",
    "咋",
    "到底",
    "请问",
    "求问",
    "在哪",
    "去哪",
    "呢?",
    "么?",
]
DEMAND_WORDS = [
    "希望",
    "建议",
    "要求",
    "必须",
    "应该",
    "应当",
    "呼吁",
    "赶紧",
    "尽快",
    "请求",
    "恳请",
    "严查",
    "严惩",
    "彻查",
]
#: A plain report of a need, which counts in a post of any polarity.
NEED_WORDS = [
    "被困", "受困", "困在", "失联", "联系不上", "停水", "断水", "没水", "停电", "断电",
    "没电", "停气", "停暖", "断网", "没信号", "没有信号", "断粮", "没吃的", "没有吃的", "没有食物",
    "急需", "急缺", "紧缺", "短缺", "告急", "被淹", "淹了", "滞留", "漏雨", "漏水",
    "打不通", "没人管", "没人接", "退不了", "不给退", "不退", "买不到", "打不到车", "需要救援", "需要物资",
]  # fmt: skip
PROBLEM_PATTERN = (
    r"[不没无未]|取消|停|关[门闭了]|漏|淹|堵|坏|塌|断|晚点|延误|滞留|居然|竟然|却|结果|根本|一直|迟迟|又|太|贵|[0-9]天"
)
_RHETORICAL = r"(不|没|再|无论|不管|该)怎么|怎么(这么|那么)(好|可爱|帅|美)|(你们|大家)(觉得|喜欢|知道|会)|到底还是"
#: Safety advice, a question to the readers, a wish for others' safety, or a need that has been met.
_NON_CONCERN = (
    r"请您|请(大家|市民)[^，]{0,4}(注意|避免|减少)|注意[^，]{0,4}安全|教你|戳图|建议市民|如何(自救|应对|防范|避险|注意)"
    r"|你们?那[里边儿]|你们?怎么看|(你们|大家)(觉得|认为)|希望.{0,12}(平安|安全$|没事|安好)|希望(不要|没有|别).{0,6}(伤|有事)|祈祷"
    r"|(没有?|未|不会)(停[水电]|被[困淹])|(成功|已经?|全部)(获救|救出|解救|脱险)"
)
_NON_CONTENT = r"#[^#\n]{1,40}#|@[\p{Han}0-9A-Za-z_·-]+|回复[:：]?|\[[^\[\]]{1,8}\]|https?://[!-~]+|[.。]{2,}"
# Many authors separate clauses with a space, so a single space does not end a sentence.
_SENTENCE = r"[^。！？!?；;…～~\n【】]+[。！？!?]?"
_CLAUSE = "[^，, ]"
MIN_SENTENCE_LENGTH, MAX_SENTENCE_LENGTH = 3, 48
MAX_CANDIDATES_PER_POST = 8
#: A longer text that is not negative is mostly a notice or a diary.
_MAX_REMARK_LENGTH = 100
_NEUTRAL_GRIEVANCE = 0.5


def can_contain_concern() -> pl.Expr:
    """Return a cheap prefilter for posts: the public's own words, or any text with a cue."""
    cue_pattern = "|".join(map(pl.escape_regex, QUESTION_WORDS + DEMAND_WORDS + NEED_WORDS))
    return (pl.col("text_origin") != "news") | pl.col("own_text").str.contains(cue_pattern)


def remove_markup(text: pl.Expr, replacement: str = " ") -> pl.Expr:
    """Replace the hashtags, mentions, emoticons and links in `text` with `replacement`."""
    return text.str.replace_all(_NON_CONTENT, replacement)


def is_question(text: pl.Expr) -> pl.Expr:
    """Return whether `text` contains an interrogative outside a rhetorical phrase."""
    return text.str.replace_all(_RHETORICAL, "").str.contains_any(QUESTION_WORDS)


def extract_candidate_sentences(texts: pl.DataFrame) -> pl.DataFrame:
    """Return `said` (text index), `sentence`, `question`, `polarity` and `grievance` per verbatim sentence.

    Every sentence of a negative `text` qualifies, and of any short one. So does a question or a need in any
    text, and a demand unless the text is positive. `grievance`, from 0 to 1, is how far the polarity and wording allow
    a concern.
    """
    sentence, polarity = pl.col("sentence"), pl.col("polarity")
    is_demand = (polarity != "positive") & sentence.str.contains_any(DEMAND_WORDS)
    is_explicit = pl.col("question") | is_demand | sentence.str.contains_any(NEED_WORDS)
    is_short = remove_markup(pl.col("text")).str.len_chars() <= _MAX_REMARK_LENGTH
    is_remark = (polarity == "negative") | is_short
    text = remove_markup(pl.col("text"), "\n").str.replace_all(r"\s{2,}|[^\S ]", "\n")
    grievance = (
        pl.when(polarity == "positive")
        .then(is_explicit * _NEUTRAL_GRIEVANCE)
        .when((polarity == "negative") | is_explicit)
        .then(1.0)
        .otherwise(_NEUTRAL_GRIEVANCE)
    )
    # A run-on sentence is cut into pairs of clauses.
    clause_pairs = pl.when(sentence.str.len_chars() > MAX_SENTENCE_LENGTH).then(
        sentence.str.extract_all(f"{_CLAUSE}+(?:[，, ]{_CLAUSE}+)?")
    )
    return (
        texts.lazy()
        .select("said", "polarity", is_remark=is_remark, sentence=text.str.extract_all(_SENTENCE))
        .explode("sentence")
        .with_columns(sentence=clause_pairs.otherwise(pl.concat_list(sentence)))
        .explode("sentence")
        .with_columns(sentence.str.strip_chars("，,、：: "))
        .filter(sentence.str.len_chars().is_between(MIN_SENTENCE_LENGTH, MAX_SENTENCE_LENGTH))
        .with_columns(question=is_question(sentence))
        .filter(is_explicit | pl.col("is_remark"), ~sentence.str.contains(_NON_CONCERN))
        .filter(pl.int_range(pl.len()).over("said") < MAX_CANDIDATES_PER_POST)
        .select("said", "sentence", "question", "polarity", grievance=grievance)
        .collect()
    )
