"""Regular expressions that indicate or rule out a help request.

No cue names a place or an event, so that the classifier generalises across emergencies.
"""

import polars as pl

#: A text with none of these is never a request. This prefilter skips cue extraction for most posts.
_TRIGGERS = """
救 援 缺 寻 捐 好心人 请帮 请大家 麻烦 走散 昏 晕倒 受困 流血 出血 求助 请求
求求 求支 求扩 求物 求大家 求转 求关注 恳请 跪求 急需 告急 需要 被困 困在 被埋 失联 失踪
走失 走丢 联系不 帮帮 帮忙 帮扩 帮转 来人 断粮 断水 没电 没吃 孕妇 被淹 全淹 淹到 急急
出不来 出不去 房顶上 屋顶上 呼吁 关注一 关注下 关注度 有没有船 🆘 SOS ‼ ❗ 奶粉 到脖 病人 儿童
拜托 失血 互助# 没消息 没有消息 的消息 没了消息 音讯 音信 打不通 接通 没接电话 未归 没回 不见了 下落 找人
留意 见过 见到 打听 线索 没找到 撑不住 坚持不住 没人管 没人去 没人来 压在 压住 没出来 没撤 下不去 下不了
动不了 进不来 滞留 堵在 冲走 卷走 药 床位 透析 献血 型血 只够 只剩 用完 用尽 耗尽 快没
没水 没饭 还差 不够 哪位 谁有 谁能 哪里能 有没有人 派人 派车 速来 速到 征集 发电机 帐篷 帮我们
老人 喘不 瘫痪 没下来 没跑 烧到 请附近 请快 淹了 进屋 塌 失去联系 送来 盼 上门 没地方 断了
提供 受伤 扛不住 转发求 〔电话〕 找不到人 没联系上 求消息 急找 失散
落水 捞人 没上来 没下楼 没挖 困了 火场 车顶 求一辆 无人照 没人应 埋了 被冲 水漫
〔姓名〕 〔账号〕 着火 起火 被砸 卡住 打不开 被压 快来 骨折 高烧
"""
TRIGGERS = _TRIGGERS.split()

_AID = (
    "救援|救助|支援|增援|援助|救治|营救|搜救|帮助|转移|撤离|物资|志愿者|人手|设备|船|艇|冲锋舟|车|挖掘机|挖机|水泵|抽水|"
    "发电|沙袋|沙包|食物|食品|吃的|饮用水|奶粉|卫生巾|帐篷|棉被|被褥|药|胰岛素|氧气|透析|床位|医生|血|口罩|防护服|"
    "被子|衣物|棉衣|燃油|电源|工具|器材|耗材|口粮|米面|蔬菜|净水|淡水|制氧机|呼吸机|住处"
)
_CLAUSE_CHARACTER = "[^，。！？,.!?；;]"

_METADATA = r"#[^#\n]{1,40}#|https?://[!-~]+|@[\p{Han}0-9A-Za-z_·-]+|[\u200b-\u200f\u202a-\u202e]"
# Phrases that contain a cue word but request nothing: conditionals, negations, and references to other requests.
_NON_REQUEST_PHRASES = (
    rf"(如果|如有|如您|如遇|如需|假如|若|万一|一旦){_CLAUSE_CHARACTER}{{0,24}}|有需要?|给急?需要|"
    rf"需要{_CLAUSE_CHARACTER}{{0,6}}的(人|朋友|地方|可以|请|群众)|(不|无|不再)(需要|急需|缺){_CLAUSE_CHARACTER}{{0,4}}|"
    r"(无一?人|没有人员?)(被困|失联|失踪)|急需一[顿杯场]|[最所](急需|需要|紧缺)|急需的|紧缺的|(求助|求救|求援|救援|救助)(信息|电话|通道|热线|渠道|方式|方法|平台|入口|"
    r"模板|微博|文案|信号|专线|者|帖)|[要追需寻谋力供诉苛祈强奢渴征]求|救命(文档|稻草|之恩|恩人|钱)|"
    rf"(接到|收到|接|应){_CLAUSE_CHARACTER}{{0,8}}(求助|求救|求援)"
)

VULNERABLE = (
    r"老人|老年人|小孩|孩子|儿童|婴儿|新生儿|宝宝|幼儿|孕妇|怀孕|产妇|残疾|瘫痪|病人|患者|学生|爷爷|奶奶|姥[姥爷]|外[公婆]|"
    r"[6-9][0-9]多?岁"
)
LIFE_AT_RISK = (
    r"被埋|埋在|昏迷|病危|临产|即将生产|羊水|[出失]血|缺氧|呼吸困难|呼吸机|失温|生命危险|危在旦夕|(撑|坚持)不住|生死|冲走|"
    r"[屋房车]顶上|[到过至](胸|脖|肩|二楼|2楼)|透析|ICU|icu|重伤|骨折|高烧|心脏"
)
#: Danger that leaves minutes or hours. It makes a request critical whatever else the text omits.
IMMINENT_DANGER = (
    rf"(撑|坚持|扛)不住|被埋|[压埋]在{_CLAUSE_CHARACTER}{{0,4}}下|压住|昏迷|病危|羊水|大出血|呼吸困难|喘不[上过]|失温|危在旦夕|"
    rf"水{_CLAUSE_CHARACTER}{{0,5}}[到过至](胸|脖|肩|头|[屋房车]顶)|火{_CLAUSE_CHARACTER}{{0,3}}烧到|快(不行|淹死|没命|没气)"
)
MISSING_PERSON = (
    rf"失联|失踪|走失|走丢|失去联系|联系不[上到]|下落|寻人|找人[，：！]|(没有?|无|没了)(任何|一点|[他她]们?的|回过?)?(消息|音讯|音信)|"
    rf"打不通|无法接通|[没不]接电话|未归|(至今|到现在|一直|再也?|后){_CLAUSE_CHARACTER}{{0,4}}没有?回|不见了|[还仍都今](没有?|未)[找查]到([^去回]|$)"
)
#: The form of a news item: a headline with a dateline, an attribution or a casualty count.
_NEWS_FORM = (
    rf"】\s*([0-9]+月[0-9]+日|[近昨今]日|日前|当地时间){_CLAUSE_CHARACTER}{{0,6}}，|记者|报道[，称:：]|通报[，称:：]|媒体称|据悉|获悉|"
    rf"新华社|接到?(报?警|群众)|网友[^】]{{0,6}}求[助救][^】]{{0,6}}】|"
    rf"[0-9]日电|据{_CLAUSE_CHARACTER}{{0,14}}(消息|介绍|统计|报道)|"
    rf"(造成|致){_CLAUSE_CHARACTER}{{0,8}}[0-9]+余?[人名]|[0-9两三四五六七八九十]人(死亡|遇难)|[0-9]死[0-9多]"
)
_ESSAY_FORM = (
    r"小时候|那年|那时|当年|当时|后来|经历|[去前]年|年前|想起|记得|回忆|反思|你们看过|每次|人性|制度|社会的|"
    r"电影|小说|纪录片|演练|新闻里|(看|刷)到[^，。！]{0,12}(求助|求救|视频|新闻|寻人)|"
    r"推文|推主"
)
#: These two are matched with hashtags and account names. A bulletin is news only if it has no plea.
_NEWS_CREDIT = r"(?i:via)\s*@|(据|[(（])[^，。()（）]{0,8}(新闻|发布|[日晚晨商时]报|新华社|央视)[，)）]"
_BULLETIN_FORM = r"^[^【]{0,40}【[^】]{6,}】.{12}|[0-9]+人(失联|失踪|遇难)|人数升至|有(居民|群众|村民|旅客|人员)被困"
#: Words that recount an episode which is over.
_RECOUNTING = "终于|只好|差点|幸好|幸亏|还好|好在|总算"
_PLEA = (
    r"求[助救援扩转求大]|[请恳跪急]求|救[救命]|急[需缺寻]|[亟紧]需|需要[^，。]{0,6}(救|船|艇|物资)|拜托|麻烦|帮[帮忙]|"
    r"请[^他她问]|告急|寻[人找]|扩散|🆘"
)
_CONTACT = r"联系(电话|方式|人|我|家[人属])|电话[:：]|〔电话〕|私信我|对接人"
ADDRESS = (
    r"地址|坐标|位置[:：]|[^农乡]村|[^城乡]镇|小区|社区|家园|花园|家属院|[0-9一二三四五六七八九十]号[楼院线]|单元|交叉口|"
    r"路口|街道|医院|学校|学院|列车|附近|〔门牌〕"
)
RESOLVED = (
    r"已经?(被|全部|成功|安全)*(获救|救出|脱困|脱险|得救|找到|联系上|解决)|解救成功|成功(获救|解救|救出|脱困)|"
    rf"已经?{_CLAUSE_CHARACTER}{{0,5}}得到了?救|已经?好转|不需要了|不[要用]再?(转发|扩散?)了|"
    rf"有救啦|已经有救援{_CLAUSE_CHARACTER}{{0,4}}(过去|来了|到)"
)

#: Wording that contradicts a statement of resolution in the same text.
_STILL_WAITING = (
    r"(没有?|未|无)人?(得到|等到|收到|被|去|来|前来|能)*(救|获救|脱困|脱险|解决|找到|转移|联系上)|没有?人(管|来|去|接)|"
    rf"(仍|还|依然|依旧|又){_CLAUSE_CHARACTER}{{0,6}}(被困|困在|失联|等|需要|急需|缺)|(救援|消防|船|物资){_CLAUSE_CHARACTER}{{0,4}}(没到|未到|没来|[进过]不[来去])"
)
_WISH_OR_QUESTION = (
    r"(希望|愿|是否|是不是|不知|如果|如有|若)[^，。！]*|[^，。！]*(吗|没有?[，。]|[？?])|(已经?获救|解决)(的|请)"
)
_LIST_ITEM = r"(?:^|[^0-9.:：])[1-9][0-9]?[.、．）)]\s*[\p{Han}A-Z]|[①-⑳]|[1-9]\x{FE0F}?\x{20E3}"
#: A statement of resolution counts within this many characters of the start. Later ones concern one case of several.
_MAX_RESOLUTION_OFFSET = 40
_RELAY_PHRASES = r"[求帮急速请]*(扩散|转发|帮转|扩)|拜托|谢谢|救命|\[[^\[\]]{1,8}\]|[^\p{Han}0-9A-Za-z]"

#: Matched after conditionals and negations are removed.
_REQUEST_CUES = {
    "urgent_plea": (
        rf"救救|救一下|请快点?来|请求{_CLAUSE_CHARACTER}{{0,4}}(捐|帮|解决)|"
        rf"拯救我们|(快|速|赶紧)来[人救]|寻人|寻找{_CLAUSE_CHARACTER}{{0,8}}(失联|失踪|走失)|紧急求[助救援]|"
        rf"(请求|恳请|急需|急缺|亟需|急求|急寻|紧急需要|紧急招募){_CLAUSE_CHARACTER}{{0,8}}({_AID})|"
        rf"求{_CLAUSE_CHARACTER}{{0,4}}(救援|支援|增援|救助|援助|物资)"
    ),
    "lack": (
        rf"(求|需要?|缺|招募|呼吁|争取){_CLAUSE_CHARACTER}{{0,6}}({_AID})|"
        rf"({_AID}|力量){_CLAUSE_CHARACTER}{{0,4}}(急缺|紧缺|告急|不足|不够|短缺|耗尽|缺乏|很少)"
    ),
    "waiting": (
        rf"(等待|待|盼|等)(救援|救助|营救)|(没有?|未|无人)(得到|等到|人来)?(救援|救助|支援|外援)|只能自救|给予(帮助|支援)|"
        rf"(请|希望|帮忙|麻烦|能不能|可以帮){_CLAUSE_CHARACTER}{{0,10}}(救援|搜救|营救|救人|报警|援助|帮助我)|"
        rf"(哪里?|谁|有没有人?)[有能]{_CLAUSE_CHARACTER}{{0,4}}({_AID}|水)"
    ),
    "cry": r"求助|求救|求援|呼救|急需|急缺|告急|🆘|SOS",
    # Mostly an exclamation, so it counts only beside a danger.
    "scream": "救命",
    "plea_for_others": r"(救救|帮帮)(他|她|我们|忙|这[位个些])",
    "begging": r"帮帮|求求|拜托|跪求|恳请|好心人|麻烦(大家|各位)|急急|十万火急|紧急情况|情况紧急",
    "relay": r"[求帮急速]扩|扩散|扩[扩！!，]|帮转|[求请]转|帮(忙|我)?(转|顶|找|联系|留意)",
    "attention": r"看看[^，。！!的这]{2,4}[吧‼❗！]|(求|请|呼吁)[^，。！]{0,4}关注|关注度|关注一?下",
    "trapped": r"被困|受困|围困|困[在于村家]|被埋|出不[来去]",
    "missing": MISSING_PERSON,
    "search": (
        r"留意|打听|线索|知情|有(谁|没有人|人)(见|看到|知道)|(见[过到]|看到|有消息|知道)[^，。！]{0,8}(请|联系|告[诉知])|"
        r"启事|身高|身穿|穿[^，。！]{0,2}色|重谢|帮[忙着]?(找|看看)"
    ),
    "running_out": (
        r"只[够剩]|仅[够剩]|[用吃喝耗][完尽光]|快没|见底|还差|缺[:：]|[药粮][^，。！]{0,5}断|断药|没[水饭][喝吃]|"
        r"所需[^，。！]{0,4}(清单|如下)|(需要|缺)(这些|以下|如下)"
    ),
    "who_can": (
        r"(哪位|谁|有没有|哪里|哪家|能不能)[^，。！]{0,10}(送|借|带|接|帮|去看|过去|来[^的]|匀|弄到|买到|调|支援|提供)|"
        r"[请快求盼][^，。！]{0,6}(派|送|过去|上门)|速[来到]|[想求]借|征集|帮我们"
    ),
    "immobile": (
        r"[下上进过][不][去来了]|动不了|[挖抬搬]不动|没[撤跑逃]?[出下]来|滞留|[堵躲]在|还在[^，。！]{0,4}[里下]|"
        r"路[^，。！]{0,3}(断|不通|冲毁|封)"
    ),
    "unattended": _STILL_WAITING,
    "imminent_danger": IMMINENT_DANGER,
    "cut_off": r"[断停没缺][水电粮网][、，\s]?[断停没缺]|没有?(食物|吃)|断粮|没有?信号",
    "flooded": r"被淹|全淹|淹[了没到]|进水|水深|水位|水已|决堤|漫堤|泄洪|倒灌|滑坡|倒塌|坍塌|重灾",
    "vulnerable": VULNERABLE,
    "life_at_risk": LIFE_AT_RISK,
    "address": ADDRESS,
    "district": r"[市县区乡庄]",
    "contact": _CONTACT,
    "kin": r"我们?的?(家|爸|妈|父|母|爷|奶|姥|外[公婆]|哥|姐|弟|妹|朋友|同学|亲|老[公婆家]|女?儿)|家人|家里|本人|我们",
    "acquaintance": (
        r"父亲|母亲|[舅叔伯姑姨婶]|表[哥姐弟妹]|丈夫|妻子|老[公婆]|同事|同学|邻居|室友|朋友的|爸妈|哥哥|弟弟|[姐妹]"
    ),
    "head_count": r"[0-9两几百千][多余]?[名位户]|[0-9两几百千][多余]?个?人",
    "alarm": r"[‼❗]|🙏|\[合十\]",
}
#: Matched against the full body, including conditionals.
NON_REQUEST_CUES = {
    "offer": (
        rf"免费|提供{_CLAUSE_CHARACTER}{{0,8}}(住|休息|热水|食|餐|充电|物资|帮助|救援|服务|空间|场所)|可以?[来到][我店]|可供|"
        r"可以?(前往|领取|收留|接收|参加|过来|求助)|"
        r"有需要?|给急?需要|需要的|这里有|安置点[！!]|互助群"
    ),
    "hotline": r"拨打|(救援|求助|求救)(电话|热线)|求助(通道|平台|渠道)|开通|上线|填写|扫[描码]|转需|一键",
    "donation": r"捐[款赠助了]|驰援|调拨|采[购买]|送达|发往|运抵|公益|基金会|致敬",
    "advice": r"指南|自救(方法|知识|信息|手册)|注意事项|方法|如何|科普|小贴士|辟谣|谣言|澄清|诈骗|尽量|切勿|避免",
    "news": (
        rf"记者|据{_CLAUSE_CHARACTER}{{0,14}}(消息|报道|了解)|据悉|近日|截至|接警|民警|指战员|消防员|"
        rf"经过?{_CLAUSE_CHARACTER}{{0,8}}(救援|奋战|抢救)"
    ),
    "warning": r"让出|让道|[绕避][行开]|注意|转告|预警|远离|提醒|不要去|漏电",
    "about_requests": (
        rf"(求助|求救|救援)(信息|微博|文案|者|帖)|不要{_CLAUSE_CHARACTER}{{0,6}}(转发|复制|带)|原博|tag|粉丝"
    ),
    "blessing": r"加油|平安|挺住|感动|辛苦",
    "banter": rf"哈哈|笑死|好看|好帅|可爱|游戏|剧情|抽奖|求求{_CLAUSE_CHARACTER}{{0,4}}[别不]要?再?下",
    "resolved": rf"{RESOLVED}|找到了|联系上[^，。！]{{0,3}}了|虚惊|出来了",
    "news_form": _NEWS_FORM,
    "headline": r"^\s*【[^】]{8,}】.{30}",
    "essay_form": _ESSAY_FORM,
    "third_person": r"男子|女子|一名|一位|将[其他她]|把[他她]|救[出下起]|送往|转运|赶赴|抵达|出动|暖心|紧急转移|众人",
    "exhortation": (
        r"(求求|拜托|恳请|呼吁|请)[^，。！]{0,6}(别|不要|不信|戴|待在)|^\s*(希望|愿)|[，。！]愿|祈祷|保佑|心疼"
    ),
}
_HASHTAG_CUES = {
    "aid_hashtag": r"(互助|求助|救援|寻人|寻人启事)(超话|\[超话\])?#",
    "plea_hashtag": r"(请求|急需)[^#，。\s]{0,12}#",
}
_CORE_CUES = (
    "urgent_plea",
    "lack",
    "waiting",
    "cry",
    "begging",
    "attention",
    "trapped",
    "missing",
    "cut_off",
    "life_at_risk",
    "running_out",
    "who_can",
    "imminent_danger",
)
_SHORT_TEXT_LENGTH, _LONG_TEXT_LENGTH = 45, 160
_MIN_ESSAY_LENGTH = 100
#: Phrases that long texts contain by chance. These cues are false beyond `_LONG_TEXT_LENGTH` characters.
_INCIDENTAL_CUES = ("search", "running_out", "who_can", "immobile", "acquaintance", "unattended")
_EMOTICON = r"\[(?:[^\[\]合]{1,6})\]"


def strip_metadata(text: pl.Expr) -> pl.Expr:
    """Replace hashtags, links and account names with spaces."""
    return text.str.replace_all(_METADATA, " ")


def strip_non_request_phrases(text: pl.Expr) -> pl.Expr:
    """Remove conditionals ("if you need rescue"), negations and references to other people's requests."""
    return text.str.replace_all(_NON_REQUEST_PHRASES, " ")


def normalize_request(text: pl.Expr) -> pl.Expr:
    """Return the normalised text that identifies a request. Only hashtags that contain an address are retained."""
    address_hashtags = (
        text.str.extract_all(r"#[^#\n]{1,40}#").list.filter(pl.element().str.contains(ADDRESS)).list.join("")
    )
    return (address_hashtags + strip_metadata(text)).str.replace_all(_RELAY_PHRASES, "")


def is_still_waiting(text: pl.Expr) -> pl.Expr:
    """Return whether the text states that help has not arrived."""
    return text.str.contains(_STILL_WAITING)


def is_digest(text: pl.Expr) -> pl.Expr:
    """Return whether the text lists several cases."""
    has_items = strip_metadata(text).str.count_matches(_LIST_ITEM) >= 2
    return has_items | text.str.contains("汇总|合集|(整理|收集|帮扩|帮转)了?(一些|几条|部分)")


def has_resolution_statement(text: pl.Expr) -> pl.Expr:
    """Return whether the text starts by stating that help arrived, with no later contradiction."""
    prefix = strip_metadata(text).str.head(_MAX_RESOLUTION_OFFSET).str.replace_all(_WISH_OR_QUESTION, "")
    return prefix.str.contains(RESOLVED) & ~is_still_waiting(text)


def is_narrative(text: pl.Expr) -> pl.Expr:
    """Return whether the text is news, an essay or a past episode with neither a contact nor a direct request."""
    body = strip_metadata(text)
    has_request_prefix = body.str.contains(r"^[^\p{Han}【]*(紧急)?(求助|求救|寻人|救命|救救|求扩|帮转)")
    is_direct_request = body.str.contains(r"救救我|帮帮我|求救援|地址[:：]|坐标") | body.str.contains(_CONTACT)
    is_essay = body.str.contains(_ESSAY_FORM) & (body.str.len_chars() > _MIN_ESSAY_LENGTH)
    is_account = (text.str.contains(_BULLETIN_FORM) | body.str.contains(_RECOUNTING)) & ~text.str.contains(_PLEA)
    is_news = body.str.contains(_NEWS_FORM) | text.str.contains(_NEWS_CREDIT)
    return (is_news | is_essay | is_account) & ~has_request_prefix & ~is_direct_request


def has_request_form(cue_table: pl.DataFrame) -> pl.Series:
    """Return whether each row of `cue_table` can be a request, regardless of its score.

    A short text needs a request cue, a person, a location or a danger. A medium text needs a request cue, or a
    danger with an address or an acquaintance. A long text needs a plea, and a location or a missing person.
    """
    is_tagged = pl.any_horizontal("aid_hashtag", "contact", "relay")
    is_plea = pl.any_horizontal("urgent_plea", "cry", "begging", "attention", "waiting", "plea_hashtag")
    has_request_cue = is_plea | pl.any_horizontal("lack", "scream", "plea_for_others", "who_can", "search", "alarm")
    has_location = pl.any_horizontal("address", "district")
    has_subject = has_location | pl.any_horizontal("kin", "acquaintance", "vulnerable", "head_count")
    is_in_danger = pl.any_horizontal("trapped", "life_at_risk", "imminent_danger", "running_out", "unattended")
    has_form = (
        pl.when("short")
        .then(has_request_cue | has_subject | is_in_danger)
        .when("long")
        .then(is_plea & (has_location | pl.col("missing")))
        .otherwise(has_request_cue | (is_in_danger & pl.col("address")) | pl.col("own_people"))
    )
    return cue_table.select(is_tagged | has_form).to_series()


def extract_ngram_features(texts: pl.Series, vocabulary: list[str]) -> pl.DataFrame:
    """Return `text` (index), `gram` and `value` for each character n-gram of `vocabulary` in each text.

    `value` decreases with text length, so that length alone cannot raise the score.
    """
    bodies = texts.to_frame("words").select(strip_metadata(pl.col("words")).str.replace_all(_EMOTICON, " "))
    return (
        bodies.select(
            gram=pl.col("words").str.extract_many(vocabulary, overlapping=True).list.unique(),
            value=1 / (2 * pl.col("words").str.len_chars()).sqrt(),
        )
        .with_row_index("text")
        .explode("gram")
    )


def extract_cue_features(texts: pl.Series) -> pl.DataFrame:
    """Return one Boolean column per cue, including interaction features such as a core cue in a short text."""
    return add_non_request_cues(extract_request_cues(texts))


def add_non_request_cues(request_cue_table: pl.DataFrame) -> pl.DataFrame:
    """Complete a table from `extract_request_cues` to that of `extract_cue_features`."""
    cue_table = request_cue_table.with_columns(
        pl.col("wording").str.contains(pattern).alias(name) for name, pattern in NON_REQUEST_CUES.items()
    )
    return cue_table.with_columns(resolved=pl.col("resolved") & ~pl.col("unattended")).drop("wording")


def extract_request_cues(texts: pl.Series) -> pl.DataFrame:
    """Return the cues that `has_request_form` reads, and `wording`: the text without metadata and emoticons."""
    length = pl.col("wording").str.len_chars()
    cue_table = (
        texts.to_frame("text")
        .with_columns(wording=strip_metadata(pl.col("text")).str.replace_all(_EMOTICON, ""))
        .with_columns(asking=strip_non_request_phrases(pl.col("wording")))
        .select(
            "wording",
            *(
                pl.col(column).str.contains(pattern).alias(name)
                for column, patterns in (("asking", _REQUEST_CUES), ("text", _HASHTAG_CUES))
                for name, pattern in patterns.items()
            ),
            short=length < _SHORT_TEXT_LENGTH,
            long=length > _LONG_TEXT_LENGTH,
        )
    )
    cue_table = cue_table.with_columns(pl.col(_INCIDENTAL_CUES) & ~pl.col("long"))
    is_in_danger = pl.any_horizontal("trapped", "missing", "life_at_risk", "imminent_danger")
    is_personal = pl.any_horizontal("kin", "acquaintance", "vulnerable")
    return cue_table.with_columns(
        person_sought=pl.col("search") & (pl.col("missing") | is_personal),
        own_shortage=pl.any_horizontal("running_out", "immobile", "cut_off") & is_personal,
        direct_question=pl.col("who_can") & (is_personal | pl.col("address")),
        core=pl.any_horizontal(*_CORE_CUES),
        short_core=pl.any_horizontal(*_CORE_CUES) & pl.col("short"),
        short_vulnerable=pl.col("vulnerable") & pl.col("short") & (pl.col("alarm") | pl.col("aid_hashtag")),
        own_people=is_in_danger & pl.any_horizontal("kin", "acquaintance", "contact"),
        plea_in_danger=pl.any_horizontal("urgent_plea", "lack", "waiting", "cry", "scream")
        & (is_in_danger | pl.col("cut_off")),
    )
