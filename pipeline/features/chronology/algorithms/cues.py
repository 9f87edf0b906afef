"""General-language patterns of Chinese news. None is specific to one event."""

import re

#: Nouns that can name an event, in families whose members occur in the same events.
HAZARD_FAMILIES = (
    "暴雨|强降雨|降雨|水灾|洪水|洪灾|洪涝|山洪|内涝|台风|龙卷风|冰雹|决口|溃堤|溃坝|泥石流|滑坡|塌方|塌陷",
    "暴雪|冻雨|寒潮|干旱|沙尘暴",
    "地震|海啸|泥石流|滑坡|塌方|坍塌|倒塌|垮塌",
    "山火|火灾|大火|起火|自燃|爆炸|爆燃|燃爆|泄漏|坍塌|倒塌|垮塌|矿难|事故",
    "坠机|坠毁|坠江|坠河|沉船|侧翻|相撞|追尾|车祸|脱轨|踩踏|起火|事故",
    "泄漏|泄露|中毒|污染",
    "枪击|袭击",
    "疫情|确诊病例",
)
HAZARD = "|".join(HAZARD_FAMILIES)
#: The hazards that have one site, unlike weather, earthquakes and epidemics.
ACCIDENT = "|".join(HAZARD_FAMILIES[3:-1]) + "|塌方|塌陷|滑坡"
#: These verbs make a sentence of a name alone, so a headline that ends in one may be short.
FINAL_VERB = "道歉|致歉|回应|被查|被罚|被立案|召回|停业|下架|被捕|被抓|掉粉|停播|跌停|辞职"
DENIAL = (
    "辟谣|不实|[系是为属]谣[言传]|纯属(?:谣言|捏造|虚构|造谣)|[系是为](?:虚假|假)(?:信息|消息)|"
    "不属实|与事实不符|并无此事|系误传|[系为](?:旧[图闻]|旧视频|拼接|AI[生合]成)|澄清|否认|[？?] ?(?:假的|谣言)"
)
#: A party's denial of an accusation is its statement, and does not establish that the accusation is false.
PARTY_DENIAL = re.compile("^(?!.*(?:辟谣|谣[言传]|网传|传[言闻]|不实|官方|警方)).*否认")
DATE = re.compile(r"(?<![\d.])(?:(\d{1,2})月)?(\d{1,2})日(?![元均])")
DISPUTE = re.compile("质疑|不满|争议|抵制|追问|被[指批曝]")
RELATIVE_DATE = re.compile(r"[今昨明][天日晚晨夜早起]|过去\d+小时")
#: The future, which in a report of an incident or its effects is a forecast.
FUTURE = re.compile("将(?:[有迎现达于在至会受给以向]|出现|持续|继续|逐[渐步]|明显|影响)|即将|未来|会(?:有|出现)")
#: An institution that writes about itself uses the first person, or omits the subject.
UNNAMED_SPEAKER = re.compile("我[们局司院校部]|本公司|^(?:已|决定|即日|立即|对|向)")
#: A quantity, as opposed to a date, a time or a model number.
FIGURE = re.compile(
    r"\d+(?:\.\d+)?[余多]?(?:[万亿%％级岁人名户家个辆台起项条座间架趟批倍元米]|毫米|km|千米|公[里顷]|小时)|[三四五六七八九]成"
)
_VAGUE_HEADLINE = re.compile(
    r"(?:回应|通报|发声|发文|声明|说明|公布|(?<!预警)发布|披露|曝光|查明|出炉|发布会|进展|详情|细节|原因|道歉|致歉|解读)$"
    r"|(?:公布|发布|出台)\w{0,6}(?:办法|方案|结果|措施)$"
    r"|^[^：:，称 ]*(?:回应|通报|解读|(?<![约座会])谈)[^：:，称 ]*$"
)
#: The title of a notice, which does not name its author.
NOTICE_TITLE = re.compile(
    "^(?:关于.*的(?:情况)?)?(?:情况|警情|严正)?(?:回答|答复|说明|声明|通报|公告|致歉信|道歉信|公开信)$"
)
#: The occurrence of the event itself.
ONSET = re.compile("(?:发生|突发|登陆|遭遇|迎来?|被曝|曝光(?=..)|引发?(?:争议|热议))(?![后前])")
#: Advice, appeals, greetings and programme titles, which report no development.
NOT_NEWS = re.compile(
    "如何|怎么|怎样|为什么|为啥|为何|什么|哪些|多大|多少|有多(?![人名个家处辆地项条次起位])|这[些份条几样]|指南|"
    "攻略|技巧|科普|知识|须知|提示|注意|警惕|梳理|收好|收藏|牢记|一定|千万|务必|不要|避免|(?<![邀申聘])请|"
    "迎战|众志成城|同舟共济|齐心协力|惊艳|[美帅萌燃][炸哭翻爆呆]|泪目|"
    "加油|挺住|平安|祈福|致敬|谢谢|感动|暖心|最美|逆行|求助|求救|互助|"
    "电话|热线|联系方式|通道|汇总|大全|盘点|一览|直播|直击|视频|动图|组图|实况|"
    r"\d秒|超话|抽奖|打卡|早安|晚安|[早晚]报|早班车|更新|转发|避险信息|都要|自救|导图|动态|最好|一线$|在行动|"
    r"[我你您咱]|[吗呢吧啊呀啦哦]|[？?]$|〔|@|用户[0-9a-f]{4}"
)
#: A figure or headline in such a sentence is hypothetical, unconfirmed or about an earlier event.
NOT_CURRENT = re.compile(
    "如果|假如|一旦|可能|或将|或致|恐[致有将]|预计|演练|模拟|网传|"
    "据传|传言|听说|据说|去年|前年|当年|曾|历史上|年前|周年|每年|回顾"
)
#: Words whose scope is the rest of their sentence, which is then not a fact.
HEARSAY = re.compile(
    "如果|假如|一旦|演练|模拟|网传|据传|传言|听说|据说|去年|前年|当年|年前|回顾|网[友民]称|网友爆料|质疑|怀疑|担心"
)
#: A title opens its post, at most after hashtags or emoticons. Brackets elsewhere are emphasis.
TITLE = re.compile(r"^(?:#[^#]{1,40}#|\[[^\[\]]{1,8}\]|[^\w【])*【([^【】]{2,70})】")
_YEAR = re.compile(r"(?<![超过比])((?:19|20)\d\d)年(?!以来|来|历史|后)")
#: The source of a whole post, by its unmasked account or in a closing credit.
CREDIT = re.compile(
    r"(?:据@|via[.:：]? ?@|来源[：:] ?@?)(?!用户[0-9a-f]{4}|网[络友]|视频|图)([\w·]{2,14})"
    r"|[（(](?:来源[：:])?(\w{1,12}(?:[日晚时早商年市]报|新闻网?|发布|管理[部局厅]|新华社|电视台|广播))[）)]"
)
#: A witness's or a named private person's account, which is no development.
ANECDOTE = re.compile("告诉.{0,4}记者|讲述|回忆|目击|亲历|幸存者|居民发声|先生|女士|一[名位].{1,6}[说称]，")
#: An editorial's demand or an article's subject, as opposed to a report.
EDITORIAL = re.compile(
    "^[^：称]*(?:[^该]该.{1,6}了$|不等于|能否|是否|会不会|岂[能可]|莫让|别让|不能|必须|亟[待须]|何时|背后|之殇|[三五十]问|追踪$)"
)
#: A private person's deed.
HUMAN_STORY = re.compile(
    r"见义勇为|(?:小伙|小哥|老人|大爷|大叔|[男女][子孩]|少年|司机|老师|村民|市民|妈妈|[父母]亲|夫妇|店主|老板)"
    r".{0,10}(?:救[出人下起了]|勇救|拦车|示警|护住|背出|献血|免费)"
)
#: A bulletin of unrelated items, or a review of earlier events.
DIGEST = re.compile(
    r"②|[；。 ]2[.、]\D.*[；。 ]3[.、]\D|早报|早班车|新闻早|要闻|早知道|晚间新闻"
    "|【[^】]*(?:盘点|近年(?!来?最)|近[几十]年|历[次年]|[类相]似[事案]|那些年)"
)


def is_vague(text: str) -> bool:
    """Return whether `text` says that something was announced, without saying what."""
    return bool(_VAGUE_HEADLINE.search(text))


def is_about_earlier_year(text: str, year: int) -> bool:
    """Return whether `text` dates something to before `year`. Comparisons such as 1998年以来 do not count."""
    return "年" in text and any(int(match) < year for match in _YEAR.findall(text))
