"""General-language cues for whether an excerpt can be quoted in a report, and for which polarity."""

import re
from functools import lru_cache

MIN_QUOTATION_LENGTH, PREFERRED_QUOTATION_LENGTH, MAX_PREFERRED_LENGTH = 8, 15, 45

_PROFANITY = (
    r"^靠|卧槽|我[操草艹靠擦日]|[他她特尼你]妈|尼玛|特么|逼逼|妈的|[傻煞沙装牛二懵][逼比批币bB]|脑残|脑子有|智障|狗日|畜[生牲]|去死"
    r"|[屎屌艹]|放屁|汉奸|卖国贼|精日|走狗|个屁|狗屁|[滚操草]$"
    r"|血妈|妈[呀的蛋耶]|[个有]毛(?![巾病发毯衣])|毛[用线]|屁|逼(?![近迫着得真问人捐])|老登|我[去丢趣][，！!]|狗东西|蛆|鲨|[噶嘎]腰|死全家|不得好死|[滚爬]出|婊|贱|蠢|傻|有病"
    r"|小日[本子]|漂亮国|丑国|阿美莉卡|脚盆|阿三|棒子|太君|毙了|恶臭|拉胯|烂人|死鸭子|死贵|[吃到]死|不咋|真香|狗都|喂狗|牛氓|白死|啥鸟|妈惹|吓鼠|搞死|毛子"
    r"|(?i:(?<![a-z])(?:[cw]?tmd?|sb|nmsl|cnm|mmp|md|wc|woc|nb|fuck|tnnd)(?![a-z]))"
)
_PROMOTION = (
    r"概念股|来源[：:]|抽奖|安利|播报|抽\d|私信|链接|下单|优惠|包邮|直播间|扫码|点击|评论区|请看到最后|看过来|请拨打|以下|如下"
    r"|戳[图视这]|详[情见]|[上下如见]图|图[一二三\d]|转发|转起|超话|打卡|来自|加[薇微vV]|代开|完整版|我在“|报名|求推荐"
)
#: Account mentions, masks, markup remnants and repeated characters.
_RESIDUE = (
    r"quot|(?<![A-Za-z])(?:O(?=[\u4e00-\u9fff]|\d+日)|L(?=[\u4e00-\u9fff]))|\d[a-z]+\d*$|[a-z]\d$|\?\?|\?[^?？!！]|，，|。[！？]|[！？!?]{3}|(?P<particle>[者的了是在])(?P=particle)|。（\w+）$|一图|视频集|‘’|"
    r"-\w+$|(?<!\d)\d{1,2}(?:、|\.(?!\d))|[，,、][。.]|[，,]\w$|@|〔|[【】\[\]|｜_]|(?P<run>[^\d.。…！!？?])(?P=run){3}"
    r"|[。！？][。！？，]$(?<![！？]{2})|[^\u4e00-\u9fff !-~，。！？、；：“”‘’（）《》…—～·％℃「」]"
)
#: Speculation on a person's identity.
_IDENTIFICATION = "是不?是?[他她]吗|就是[他她]$|音译|身份[是为]"
_REPETITION = (
    r"(?P<clause>\w{6}).*(?P=clause)|(?P<word>\w\w)(?P=word){2}|(?P<stutter>发生|已经|可以|我们|这个|就是)(?P=stutter)"
)
_UNQUOTABLE = re.compile(f"{_PROFANITY}|{_PROMOTION}|{_RESIDUE}|{_IDENTIFICATION}|{_REPETITION}")
#: An excerpt that starts with a connective or a pronoun depends on text that is not quoted.
_DEPENDENT_OPENING = re.compile(
    r"因为|首先|称|类似|为[了及]|其[中他]|是|的|严重，|请教|请问.{1,3}[，,]|同样|是的|对的|会的|我想说|通告里|懂了|对啊|还是|再说|不然|否则|而且|甚至|毕竟|反正|最后|至于|只是|能不|\d|却|上述|该|岁|[一二三]是"
    r"|但|可是|不过|而|所以|因此|然后|结果|于是|还有|另外|此外|其[中次实]|同时|并且|也|又|就|那|[他她它]|这[样些种也就是]|话说|说个|不需要|不能[容这]|在[^，。]{2,12}，给"
)
_MOCKERY = re.compile(
    r"哈哈|呵呵|嘿嘿|笑[死哭了话不出点cr而]|[好搞可偷坏憨]笑|doge|狗头|二哈|吃瓜|滑稽|允悲|摊手|费解|挖鼻|白眼|微笑\]|阴险|鄙视|辣眼|呲牙|妙啊|脱单|星星眼"
    r"|[😂🤣😅🙃🤡🐶😏🌚]|233|666|(?i:hhh|xswl)|乐[子了死]|绷不住|蚌埠|赢麻|麻了|典中典|孝|洗白|水军|公关|反讽|阴阳|段子|梗|小丑|活该"
    r"|真[是会有行敢]|可真|不愧|好一个|好家伙|厉害了|谢谢[你您][啊哦嘞]|我谢谢|多亏|原来|居然|竟然|果然|建议|倒闭|硬刚|别怂|[“”\"「？?（(]"
)
_APPROVAL = re.compile("感动|暖心|温暖|平安|众志成城|喜欢|满意|信赖|好[用吃看评]|不错|值得|[很真太好]棒")
_CHEERING = re.compile("支持|加油|挺住|感谢|感恩|致敬|辛苦了|点赞|好样的|给力|敬佩|佩服|英雄")
#: Markers that reverse a post's literal meaning. Cleaning removes most of them from the excerpt.
_IRONY = re.compile(r"doge|狗头|滑稽|[🐶🙃🤡😅]|对对对|是是是|真能|反讽|（bushi|[（(]不是")
_HEARSAY = re.compile("疑似|据说|听说|网传|据传|爆料|有人说|传言")
_DENIAL = re.compile("不实|谣言|否认|编造")
_RESERVATION = re.compile(
    r"不(?!错|少|断|懈|畏|顾)|没|别|但|却|可惜|然而|才怪|而已|罢了|反正|毕竟|以前|本来|曾经|死|骗|假|坑|贵|差|烂|奈何|吓|默哀|遇难|；|只是|比(?!较)"
)
_COMPLAINT = re.compile(
    r"为什么|为啥|凭什么|怎么[还就能办]|到底|难道|不[能该敢会让给够行好]|没[有人法水电]|无法|太[差贵慢难坑过]|失[望灵]|担心|揪心|心[疼痛寒]|害怕|难[受过吃用]"
    r"|气愤|愤怒|离谱|欺骗|骗|傲慢|严重|损失|投诉|问题|可惜|寒心|可怕|恐怖|吓人|痛心|不敢|谁[来管]|没人|隐患|糊弄|形式主义|应该追|必须|要求"
)
_CLAUSE_BREAK = re.compile("[，。！？；]+(?=.)")
_HYPOTHESIS = re.compile("如果|要是|假如|既然|就算")
_RUN_ON_CLAUSE = re.compile(r"\w{23}")
#: Unpunctuated words after the last sentence or space are usually a signature, a place or a former hashtag.
_TRAILING_LABEL = re.compile(r"[。！？!?～~ ]\w{1,6}$|^\w{2,4} |[！？。]\?")
#: A toll in a quotation may be outdated or unofficial.
_CASUALTY_FIGURE = re.compile(
    r"[\d一二两三四五六七八九十][余多]?(?:[死伤例]|[人名].{0,6}(?:死亡|遇难|身亡|丧生|受伤|失联|失踪))"
    r"|(?:死亡|遇难|受伤|失联|失踪)(?:人数)?.{0,3}\d|伤亡(?:不明|情况)|[无未].{0,4}伤亡"
)
_AMUSEMENT = re.compile(r"哈哈|嘿嘿|嘻嘻|233|(?i:hhh|xswl)|笑死")


# Report sections, and the runs after an append, score mostly the same excerpts.
@lru_cache(maxsize=20_000)
def score_quotability(excerpt: str) -> float:
    """Return how well `excerpt` reads by itself, from 0 (must not be quoted) to 1."""
    han_count = len(re.findall(r"[\u4e00-\u9fff]", excerpt))
    if han_count < max(MIN_QUOTATION_LENGTH, len(excerpt) / 2) or _UNQUOTABLE.search(excerpt):
        return 0.0
    if any(excerpt.count(opening) != excerpt.count(closing) for opening, closing in ("“”", "（）", "《》", "()")):
        return 0.0
    score = min(1.0, han_count / PREFERRED_QUOTATION_LENGTH)
    score *= 0.3 if has_casualty_figure(excerpt) else 1
    score *= 0.3 if _HEARSAY.search(excerpt) and not _DENIAL.search(excerpt) else 1
    score *= 0.6 if re.search("？！|\\.{3}|。{2}", excerpt) else 1
    score *= 0.7 if "你" in excerpt else 1
    score *= 0.6 if _HYPOTHESIS.search(excerpt) else 1
    score *= 0.3 if _DEPENDENT_OPENING.match(excerpt) else 1
    score *= 0.3 if _AMUSEMENT.search(excerpt) else 1
    score *= min(1.0, MAX_PREFERRED_LENGTH / len(excerpt)) ** 2
    score *= 0.4 if _RUN_ON_CLAUSE.search(excerpt) else 1
    score *= 0.4 if _TRAILING_LABEL.search(excerpt) else 1
    score *= 0.7 if excerpt.endswith("…") else 1
    score *= 0.8 ** max(0, len(_CLAUSE_BREAK.findall(excerpt)) - 2)
    return score * 0.85 ** max(0, excerpt.count(" ") - 1)


def has_profanity(text: str) -> bool:
    """Return whether `text` contains an obscenity or a common abbreviation of one."""
    return bool(re.search(_PROFANITY, text))


def has_casualty_figure(text: str) -> bool:
    """Return whether `text` states a number of casualties, or that there are none."""
    return bool(_CASUALTY_FIGURE.search(text))


def has_irony_marker(text: str) -> bool:
    """Return whether `text` is marked as ironic, so that an excerpt would misrepresent its author."""
    return bool(_IRONY.search(text))


def is_explicit_complaint(excerpt: str) -> bool:
    """Return whether `excerpt` has a word of criticism, demand or distress."""
    return bool(_COMPLAINT.search(excerpt))


def is_sincere_approval(excerpt: str, full_text: str, accepts_cheering: bool = True) -> bool:
    """Return whether `excerpt` states approval, with no reservation in it and no mockery cue in `full_text`.

    Sentiment models score mockery as positive, so a positive score alone does not qualify a post. `accepts_cheering`
    must be false in a dispute, where 支持 and 感谢 are often ironic or addressed to the opponent.
    """
    is_approving = _APPROVAL.search(excerpt) or (accepts_cheering and _CHEERING.search(excerpt))
    is_qualified = _RESERVATION.search(excerpt) or _COMPLAINT.search(excerpt)
    return bool(is_approving) and not (is_qualified or _MOCKERY.search(full_text))
