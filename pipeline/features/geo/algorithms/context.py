"""Context rules that decide whether a name denotes a place and how much its vote weighs."""

import polars as pl

from ....core.admin_units import load_units

_PROVINCE = "|".join(province.short_name for province in load_units("province").values())
_CLAUSE = r"[^，。！？；,.!?;\n#【】]"

_ROAD = (
    r"[东西南北中]?(?:路(?:[^面况网政人过上边口段]|$)|大街(?:[^小上]|$)|大道|胡同)"
    r"|[东西南北中]路|街(?:[^头道上边区巷面坊]|$)"
)
_DISH = (
    "(?:牛肉|羊肉|正宗|手工|特色|老|大|小)?(?:拉面|牛肉面|小面|烩面|板面|热干面|担担面|刀削面|炸酱面|冷面|臊子面|米粉|米线|螺蛳粉|酸辣粉|肠粉|老友粉|炒粉|"
    "炒饭|小吃|烤鸭|板鸭|盐水鸭|鸭脖|鸭血|烧鸡|扒鸡|鸡公煲|大盘鸡|黄焖鸡|火锅|串串|麻辣烫|麻辣香锅|烧烤|烤鱼|烤肉|烤串|火腿|红肠|香肠|腊肠|腊肉|排骨|"
    "汤包|笼包|包子|灌汤包|生煎|锅贴|煎饼|烧饼|馄饨|水饺|汤圆|粽子|肉粽|月饼|麻花|凉皮|肉夹馍|泡馍|臭豆腐|豆腐|豆干|榨菜|辣酱|牛肉汤|羊肉汤|胡辣汤|瓦罐|"
    "牛肉丸|鱼丸|龙虾|闸蟹|啤酒|黄酒|老酒|米酒|白酒|二锅头|老窖|陈醋|香醋|酸奶|龙井|毛尖|毛峰|白茶|红茶|绿茶|大米|苹果|蜜桔|蜜橘|脐橙|香梨|板栗|枸杞|"
    "牌档|菜馆|饭馆|面馆|菜系|风味|口味|布鞋|紫砂|瓷器|陶瓷|刺绣|丝绸)"
)
_BRAND = (
    "时间|银行|证券|航空[^港]|现代|吉普|奔驰|牌|烟[^花雨台]|话[^题说]|腔|方言|"
    "国安|申花|恒大|男篮|女篮|男排|女排|队[^伍员]|舰|号[^线]|犬|狗|瘫|条约|事变|会战"
)
_MEDIA_OUTLET = (
    "市?(?:日报|晚报|晨报|早报|商报|时报|快报|周报|都市报|青年报|新闻[^发通]|卫视|电视台|广播|电台|广电|经视|交通广播|交通台|"
    "融媒|头条|在线|新闻网|日报社|报业|网[^友民约络格红点上]|发布[)）】])"
)
_NOT_A_PLACE = f"^(?:{_DISH}|{_BRAND}|{_MEDIA_OUTLET})"
#: 两天水 and 三万年 count something. Tianjin is never meant that way.
_NUMBER, _UNIT = r"[\d一二两三四五六七八九十几半]$", "^(?:天[^津]|[万千百].)$"
#: The letters are given as ranges, because a reverse search for `\w` takes milliseconds to start.
_ACCOUNT = r"(?:@[0-9A-Za-zぁ-ー㐀-鿿가-힣_-]*|美国|日本|韩国)$"
#: 北京路上 is a road or a city's roads; a video's credit names an account, which may be about its own city.
_AMBIGUOUS = rf"^(?:路[上边口段]|街[边区]|{_CLAUSE}{{0,9}}的(?:微博|秒拍)视频)"

_WEATHER = (
    "暴雨|大雨|降雨|雷雨|阵雨|下雨|的雨|洪水|洪灾|洪涝|洪峰|山洪|内涝|水灾|汛情|灾情|积水|进水|被淹|淹了|受淹|受灾|灾区|告急|决堤|决口|溃堤|泄洪|涨水|"
    "泥石流|滑坡|塌方|地震|台风|冰雹|被困|停电|停水|失联|求助|求救|加油|挺住|发生|突发|遭遇|遭受"
)
_AFFECTED_AFTER = f"^(?:{_CLAUSE}{{0,6}}(?:{_WEATHER}|严重)|才[是叫真]|却)"
_AFFECTED_BEFORE = (
    "(?:(?:驰援|支援|增援|援助|救援|援建|捐助|捐赠|捐款|赶到|赶赴|赶往|奔赴|开赴|[送运发开飞派前调销]往|[送运飞寄开来回]到|抵达|到达|捐给|送给|送去|[送运飞寄]抵|直奔|"
    "重创|登陆|袭击|突袭|困在|心在|心系|牵挂|担心|祈福|老家|家乡|围困的|受灾的|被淹的)了?|[向给愿])"
    f"(?:(?:{_PROVINCE})省?)?$"
)
_SOURCE_BEFORE = (
    "(?:从|[^理自缘]由|来自|人在|身在|远在|不在|离开|不是|不像|不比|相比|比起|[^对]比|不如|"
    "新华社|中新网|中新社|人民网|央广网)$"
)
_SOURCE_AFTER = (
    f"^(?:{_CLAUSE}{{0,12}}(?:驰援|支援|增援|援助|援豫|捐|派出|派来|调拨|调集|筹集|赶赴|赶往|赶到|赶来|奔赴|开赴|出发|启程|发车|[送运寄]来|[送运发]往)"
    f"|[市县]?的?(?:人[^民员行防工]|籍|网友|朋友|同学|同事|游客|小伙|姑娘|司机|企业|商会|专家|志愿者|爱心|[^，。\n]{{0,3}}(?:救援队|抢修队|医疗队|车队))"
    f"|{_CLAUSE}{{0,4}}(?:没下|没雨|没有下|不下雨|没事|没啥事|晴天|放晴|大太阳|艳阳|晴空|风平浪静|安然无恙|还好|还行|只是|不算|不大)"
    r"|\d+月\d+日[电讯])"
)

_PLACE_BEFORE = "(?:[在到去回]|位于|坐标|途经|前往|赶赴|抵达|驰援|支援|老家|家住|地处)$"
_PLACE_AFTER = (
    f"^(?:(?:这边|那边|今天|今晚|今早|昨晚|昨夜|现在|目前|已经|多地|部分|特大|突降|[又也已的强])*(?:{_WEATHER}|下大|下了|开始下)"
    "|[城市山景]区|[县古老]城|境内|街头|一带|等地|地区|附近|周边|这边|那边|市民|村民|气象|天气|消防|交警|警方|防汛|水位|火车站|高铁站|地铁站|机场|站|大桥|山里)"
)

#: The subject of a clause about the weather: 于都河水暴涨, but not 日照不足.
_CLAUSE_START, _ABOUT_WEATHER = (
    r"[\s，。！？；：,!?;#【】]$",
    f"^{_CLAUSE}{{0,6}}(?:{_WEATHER}|[河江湖]水|[下刮][雨风雪]|[大狂]风|[淹泡]了)",
)

#: The object of eating or drinking, as in 请你吃沙县.
_CONSUMPTION_BEFORE = "(?:吃|喝)(?:[个点顿份碗杯瓶了过]|[得不]起|一[顿份碗杯瓶次])?$"
_PRODUCT_AFTER = f"^(?:{_DISH}|牌|{_CLAUSE}{{0,3}}(?:套餐|料理|好[吃喝]|难[吃喝]|饭店|酒店|门店|加盟|外卖|味道))"

#: Predicates on the columns `before` and `after`, which hold the text around a name.
HAS_PRODUCT_CONTEXT = pl.col("before").str.contains(_CONSUMPTION_BEFORE) | pl.col("after").str.contains(_PRODUCT_AFTER)
HAS_PLACE_CONTEXT = (
    pl.col("before").str.contains(_PLACE_BEFORE)
    | pl.col("after").str.contains(_PLACE_AFTER)
    | (pl.col("before").str.contains(_CLAUSE_START) & pl.col("after").str.contains(_ABOUT_WEATHER))
)
#: A place context that also fits a restaurant named after the place: 请你去沙县, 在沙县吃饭.
HAS_VENUE_CONTEXT = (pl.col("before").str.contains("[去到]$") & ~pl.col("after").str.contains(_PLACE_AFTER)) | pl.col(
    "after"
).str.contains("^[吃喝]")

#: How much a vote counts when the place sends help or is only compared, and when it is struck or receives help.
SOURCE_WEIGHT, AFFECTED_WEIGHT = 0.3, 1.6


def classify_mentions(mentions: pl.DataFrame) -> pl.DataFrame:
    """Return the mentions that may be places, with the vote weight `context_weight` and three flags.

    `has_place_context`: the context implies a place. `is_ambiguous`: the context is ambiguous.
    `is_road`: the name is part of a road name. `has_place_context` is computed only where `is_sure` is false or the
    context is ambiguous, and is false elsewhere.
    """
    # Few contexts match these patterns, so their union is searched first, and the others become null.
    rare_before = f"{_ACCOUNT}|{_NUMBER}|{_SOURCE_BEFORE}|{_AFFECTED_BEFORE}|{_CONSUMPTION_BEFORE}"
    rare_after = f"{_NOT_A_PLACE}|{_AMBIGUOUS}|^(?:{_ROAD})"
    mentions = mentions.with_columns(
        rare_before=pl.when(pl.col("before").str.contains(rare_before)).then("before"),
        rare_after=pl.when(pl.col("after").str.contains(rare_after)).then("after"),
    )

    def contains(column: str, pattern: str) -> pl.Expr:
        return pl.col(column).str.contains(pattern).fill_null(False)

    is_quantity = contains("rare_before", _NUMBER) & contains("word", _UNIT)
    mentions = mentions.filter(
        ~contains("rare_after", _NOT_A_PLACE) & ~contains("rare_before", _ACCOUNT) & ~is_quantity
    )
    mentions = mentions.with_columns(
        context_weight=pl.when(contains("rare_before", _SOURCE_BEFORE)).then(SOURCE_WEIGHT)
        .when(contains("rare_before", _AFFECTED_BEFORE)).then(AFFECTED_WEIGHT)
        .when(contains("after", _SOURCE_AFTER)).then(SOURCE_WEIGHT)
        .when(contains("after", _AFFECTED_AFTER)).then(AFFECTED_WEIGHT)
        .otherwise(1.0),
        is_ambiguous=contains("rare_after", _AMBIGUOUS) | contains("rare_before", _CONSUMPTION_BEFORE),
        is_road=contains("rare_after", f"^(?:{_ROAD})"),
    )  # fmt: skip
    needs_context = ~pl.col("is_sure") | pl.col("is_ambiguous")
    return (
        mentions.with_columns(pl.when(needs_context).then(pl.col("before", "after")))
        .with_columns(has_place_context=HAS_PLACE_CONTEXT.fill_null(False))
        .drop("before", "after", "rare_before", "rare_after", "is_sure")
    )
