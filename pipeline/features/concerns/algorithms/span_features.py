"""The features from which a linear model predicts whether a text raises a concern and can serve as a title."""

import numpy as np
import polars as pl

from ....text.sentence_vectors import FUNCTION_CHARACTERS, Matrix, load_aspects
from .sentences import DEMAND_WORDS, EXPLICIT_QUESTION_WORDS, NEED_WORDS, PROBLEM_PATTERN, QUESTION_WORDS

#: Patterns of general Chinese. The model learns the sign and weight of each.
_PATTERNS = {
    "explicit_question": "|".join(EXPLICIT_QUESTION_WORDS),
    "question": "|".join(map(pl.escape_regex, QUESTION_WORDS)),
    "interrogative": "[谁哪几]|多少|多大|如何|什么|[呢么]$",
    "final_question": "吗$|怎么办$|是什么$|在哪里?$",
    "inner_question": "^[^，]{2,}(?:为什么|为何|什么时候|何时|有没有|能不能|是不是|会不会|是否|能否|该不该)[^，]{2,}$",
    "need": "|".join(NEED_WORDS),
    "demand_word": "|".join(DEMAND_WORDS),
    "initial_demand": "^(?:希望|建议|要求|必须|呼吁|请|严[查惩]|彻查|急需|应[该当])",
    "inner_demand": "^[^，]{2,}(?:必须|应[该当]|要有|急需|需要|就要|就该)[^，]{2,}$",
    "prohibition": "^(?:别|不要|不能)",
    "complaint": "太[^太]{1,3}了?$|又.{1,2}又.{1,2}$|[得的]离谱|迟迟|至今|一直[不没]|还没|没人|无人"
    "|不通知|太轻|不到|不通|不开|不上|超标|过期|形同虚设|走过场|空话|毫无|根本[不没]|[都也却还]不[提说管给让敢]|虚高|缺.{1,2}缺"
    "|取消|延误|失灵|中断|严重|短缺|缺[乏少]|停运|涨价"
    "|不(?:安全|卫生|新鲜|透明|合理|公平|及时|到位|作为|合格|准|够|足|给|敢|能用|能退)",
    "problem": PROBLEM_PATTERN,
    "request": "|".join([*map(pl.escape_regex, QUESTION_WORDS), *DEMAND_WORDS, *NEED_WORDS, "[谁哪请]|多少|如何|什么"]),
    "first_person": "[我俺咱](?:[^们]|$)",
    "second_person": "[你您]",
    "third_person": "[他她它]|人家|有些人|有的人",
    "relative": "老[子娘公婆]|[哥姐爸妈姨叔]|朋友|同事|家里",
    "plural_person": "[我咱]们|大家",
    "demonstrative": "[这那](?:[^么]|$)|该[^不]|此",
    "initial_demonstrative": "^[这那]",
    "continuation": "^(?:再[^也怎]|[也又就还都才却而并更或和跟与但的了是且被把给让在从对]|不[然如是过]|只[是有能]"
    "|唯独|为了|除了|至于|确实|居然|竟然|比如|包括|以及|像|连|已经|一直)",
    "subordinate": "如果|要是|假如|虽然|即使|就算|哪怕|不管|无论|万一|的话$|的时候|因为|所以|但是",
    "open_ending": "[时后前地得在把被和中下上]$|^[^是怎谁哪]*的$|结果$",
    "conjecture": "知道|不清楚|看看|觉得|以为|听说|据说|想想|明白|可能|似乎|好像|估计|感觉"
    "|终于|记得|看到|应该[是会不没就也能]",
    "rhetorical": "(?:^|[^是])不是.*[吗么嘛]|难道|非得|非要|不就|岂不|不[行好香]吗|明明|好吗"
    "|所谓|哪来的|谁说|谁家|就是不?..$|而已|^什么[^时原]|^真的",
    "short_opening": "^.{1,3}[， ]",
    "reply": "^(?:好的|是的|对的?|不是|没错|确实|真的|所以|行吧)[， ]",
    "final_particle": "[吧嘛呗了]$",
    "inner_particle": "[啊呀吧哈呢吗啦哦].",
    "slang": "哈哈|笑死|呵呵|玩意|什么鬼|特么|[咋啥]|真[的是]|简直|[搞弄]|死",
    "mockery": "^建议.{0,6}(?:改名|改行|申遗|收入|列[入为]|写进|接管|直接|天天|出道|颁)|教科书|教材",
    "headline": "专家|记者|揭秘|起底|探访|直击|解读|科普"
    "|^(?:遇到|发生|[燃煤]气泄漏|着火|地震).{0,6}怎么办|如何(?:逃生|自救|避险|辨别)",
    "feeling": "可怕|恐怖|吓人|难过|心疼|可怜|无语|恶心|太惨|揪心|害怕",
    "wish": "平安|安息|加油|早日|顺利|辛苦|致敬|感谢|愿",
    "short_request": "^(?:有没有|是不是|能不能|什么时候|为什么|到底|必须|希望|怎么|建议|一定要?).{1,4}$",
    "date": "[今昨明][天晚早日]|[早晚]上|[上中下]午|刚刚|刚才|之前|以前",
    "digit": "[0-9]",
    "latin": "[a-z]",
    "comma": "[，,]",
    "address": ".[市县区镇乡].{1,6}[镇乡村路区]",
    "elliptical_question": "^[^为怎什哪谁何几多]*呢$",
    "dismissal": "不重要|没(?:什么|啥)?(?:问题|关系|必要|用)|不算|不建议|(?:不|没人)需要|别去?管"
    "|无所谓|凭什么不|很正常|也没|还没有?[断停]|还好|幸好|怎么看",
    "personal_question": "^谁还?[没有]|有没有人|^有谁|来得及|^要不要|别人"
    "|^有没有.*的(?:[说朋姐兄小]|$)|哪位|谁知道|有人知道",
    "reported_speech": "[说称讲]|看[到见]|发现|表示",
    "directive": "^(?:做好|确保|开展|加强|落实|提[高升]|请[不勿注大广市]|不要)|方法|汇总|合集|清单|公告",
    "contrast": "不是.+(?:而是|，是|就是)|而不是|不在于?.+在于?|不等于|不代表|才是|不是(?:问题|重点|理由|借口)",
    "diagnosis": "(?:问题|重点|核心|关键|本质|根源|根子|原因|责任|错)的?(?:就|并不|不|还)?[是在]",
    "stance": "支持|反对|抵制|赞成|同情|可以理解|不应|不该|没有?错|无辜|再也不|不会再|不敢",
    "incomplete_question": "^为[什啥何]么?[^不没还会要能都就才总却有是被把给让么样]*$",
    "advice_request": "怎么办$|是哪里$|是什么$",
    "tip": "可以?(?:[到去在]|试|联系|拨打|申请|领取)",
    "run_on": "[^，、 ]{16}",
    "two_requests": "(?:为什么|怎么|到底|是不是|希望|建议|吗|呢).*(?:为什么|怎么|到底|是不是|希望|建议)",
}
_LENGTH_THRESHOLDS = (5, 6, 7, 9, 12, 14, 16, 19)
#: A title is read without its post, and a bad one costs more than a missed one. These cues multiply its quality.
_TITLE_FACTORS = {
    "first_person": 0.2, "second_person": 0.2, "third_person": 0.2, "relative": 0.3, "plural_person": 0.6,
    "initial_demonstrative": 0.55, "continuation": 0.15, "subordinate": 0.4, "open_ending": 0.25, "reply": 0.2,
    "question": 0.65, "short_request": 0.4, "elliptical_question": 0.5, "incomplete_question": 0.4, "rhetorical": 0.6,
    "personal_question": 0.1, "advice_request": 0.5, "tip": 0.15, "directive": 0.4, "headline": 0.05,
    "conjecture": 0.5, "inner_particle": 0.4, "slang": 0.5, "date": 0.6, "address": 0.4, "run_on": 0.5,
    "wish": 0.2, "feeling": 0.5, "mockery": 0.02, "short_opening": 0.6, "dismissal": 0.6,
}  # fmt: skip
#: The factors for a span with up to 1, 2, 3 and 4 content characters, which lacks an object: 必须严惩, 什么时候停.
_CONTENT_FACTORS = (0.1, 0.2, 0.5, 0.8)
NON_CONTENT_PATTERN = "|".join(
    [*map(pl.escape_regex, QUESTION_WORDS), *DEMAND_WORDS, "什么|这么|那么|一定|请", f"[{FUNCTION_CHARACTERS}，]"]
)
CUE_NAMES = (*_PATTERNS, "aspect_word", *(f"longer_than_{length}" for length in _LENGTH_THRESHOLDS))


def extract_cues(texts: pl.Series) -> Matrix:
    """Return a 0/1 matrix with one row per text and one column per entry of `CUE_NAMES`."""
    text = pl.col("text")
    cues = [
        *(text.str.contains(pattern) for pattern in _PATTERNS.values()),
        text.str.contains_any(load_aspects()["words"].explode().to_list(), ascii_case_insensitive=True),
        *(text.str.len_chars() > length for length in _LENGTH_THRESHOLDS),
    ]
    table = texts.to_frame("text").select(cue.alias(name) for name, cue in zip(CUE_NAMES, cues, strict=True))
    return table.cast(pl.UInt8).to_numpy().astype(np.float32)


def compute_title_factors(texts: pl.Series, cues: Matrix) -> Matrix:
    """Return the factor on the title quality of each of `texts`, given their `cues`."""
    log_factors = np.log([_TITLE_FACTORS.get(name, 1) for name in CUE_NAMES], dtype=np.float32)
    content_lengths = texts.str.replace_all(NON_CONTENT_PATTERN, "").str.len_chars().clip(1, len(_CONTENT_FACTORS) + 1)
    factors = np.exp(cues @ log_factors)
    return (factors * np.array([*_CONTENT_FACTORS, 1])[content_lengths.to_numpy() - 1]).astype(np.float32)
