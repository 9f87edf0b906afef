"""Patterns of the text around a private person's name. Numbers in that text are already masked.

The uncompiled patterns are valid in both `re` and polars, so they have no lookarounds.
"""

import re

PERSON = "〔姓名〕"

HAN = "[一-鿿]"
NICKNAME_PREFIXES = "小老阿大"
NUMBER = "〔(?:电话|账号|证件号|卡号|邮箱)〕"
#: Any character other than a letter, a digit, a bracket of a mask, a sentence end, `#` and `@`. The scripts are given
#: as ranges because `\w` differs between `re` and polars, and is slow to compile in polars.
_SEPARATOR = "[^0-9A-Za-zÀ-ÖØ-öø-\u1fffぁ-ヺー-\ud7af０-９Ａ-Ｚａ-ｚ〔〕。！？!?#@]"
#: Up to four punctuation marks, spaces or emoji within one sentence.
GAP = f"{_SEPARATOR}{{0,4}}"
#: The number of characters before a name that are searched for an adjacent cue.
CONTEXT_LENGTH = 16
LABEL = (
    "联[系络]人员?|对接人|接头人|求助[人者]|收[件货款]人|发帖人|负责人|姓名|名字|户名|户主|失主|机主|名叫|名为|叫做|大名|全名|学名"
    "|(?:失联|失踪|走失|被困|受困|遇难)(?:人员|者|人)|名单|死者|伤者|逝者|受害[人者]"
)
#: Kinship terms of two characters, and those of one character after a pronoun.
KINSHIP = (
    "爸爸|妈妈|[父母]亲|家[父母兄姐]|爷爷|奶奶|姥[爷姥]|外[公婆甥孙]|祖[父母]|岳[父母]|[儿孙侄妻嫂婶]子|女儿|[孙侄闺]女|哥哥|姐姐|弟弟"
    "|妹妹|[表堂][哥姐弟妹嫂叔]|舅[舅妈]|[姑姨][姑父妈夫]|叔叔|伯[伯父母]|婶婶|公公|婆婆|阿[公嬷婆]|丈夫|[姐妹]夫|老[公婆伴]|爱人"
    "|媳妇|儿媳|女婿|大[伯姨舅]|[我他她俺]家?[大二三四小幺老]?[爸妈爹娘爷奶哥姐弟妹舅姑叔伯婶姨嫂]"
)
#: A private person's role, after which a full name is personal in any post.
PRIVATE_ROLE = (
    f"{KINSHIP}|[我他她]的?(?:同[学事]|朋友|学生|对象|闺蜜|发小)|[室工]友|邻居|[住租]户|户主|村民|患[者儿]|病人|[孕产]妇|老两口"
    "|老板娘|保姆|留守儿童|[我他她]叫|名叫|全名|大名"
)
RELATION = (
    f"{PRIVATE_ROLE}|宝宝|儿童|[楼家]长|小哥|保安|工人|护工|骑手|[牧渔]民|受灾户|我们村|[他她我]们?家"
    "|爸爸?|妈妈?|父亲?|母亲?|爷爷|奶奶|姥爷|姥姥|外[公婆]|[儿孙侄妻孩嫂长次其]子|女儿|[孙侄甥闺]女|外[甥孙]|哥哥?|姐姐?|弟弟?"
    "|妹妹?|舅舅?|姑姑?|叔叔?|伯伯?|婶婶?|阿?姨|公公|婆婆?|丈夫|[姐妹]夫|老[公伴人乡板师]|爱人|媳妇?|女婿|对象|闺蜜|发小"
    "|家[属人长]|亲[属戚]|[朋室好男女工驴战队网]友|同[学事]|邻居|[村居市]民|[业店车船园场群]主|主任|房东|租[客户]|[男女小]孩|[男女][童子生]"
    "|[学考]生|[孕产]妇|患者|病人|[乘游旅]客|司机|志愿者|[队村组站][长员]|支书|[船成职人务卖递]员|负责人|本人|我是|叫"
)
TITLE = (
    "先生|女士|小姐|老师|师傅|同学|医生|大夫|护士|经理|老板|店长|队长?|站长|村长|校长|院长|会长|主任|书记|支书|警官|教练"
    "|[科所组镇乡厂船班]长|主管|会计|干事|律师|阿[姨婆伯叔公]|大[爷妈娘哥姐叔伯婶]|奶奶|爷爷|婆婆|叔叔|妈妈|爸爸|老太|老汉"
    "|[哥姐叔姨婶嫂伯总工生]"
)
CHANNEL = "(?:联系)?(?:电话|手机|方式|微信|号码|身份证)号?码?|[Tt][Ee][Ll]|[VvWw][Xx]|QQ|qq"
PERSON_DETAILS = (
    rf"(?:{GAP}(?:[男女](?:性|[^一-鿿])|(?:今年|现年|年龄|约)?[:：]?[0-9一二两三四五六七八九十]{{1,3}}多?周?岁|身高|〔门牌)"
    rf"|{_SEPARATOR}{{0,3}}[(（][0-9]{{1,2}}[)）])"
)
_CONTACT_VERB = (
    "联系上?|联络|致电|拨打|打给|咨询|对接|找|寻[人亲](?:启事)?|寻|转告|告诉|通知|看看|救救?"
    "|打听(?:个人|一?下)?|问一?下|有没有|希望|接到|[请加替与送喊给帮代]"
)

#: Near one of these, a name needs no adjacent cue.
DISTRESS = (
    f"{NUMBER}|〔门牌〕|联[系络]人|求[助救援船扩转]|[被受]困|困在|失[联踪]|走[失丢散]|寻[人亲]|急[寻需求！!]|遇难|[冲卷]走|去救"
    "|需要(?:救援|转移)|🆘|SOS|sos|救命|救救|联系不[上到]|联系上|失去联系|下落不明|帮忙[找寻转扩]|帮转|留意|打不通|未归|被埋"
    "|没有?(?:消息|音[讯信]|找到)|[无有]消息|杳无|未(?:找到|转移)|落水|溺[水亡]|罹难|出不来|已核实|获救|，[男女]，"
)
_APPEAL_WORDING = (
    "求求|求消息|跪求|恳请|紧急(?:[求寻找扩需情联]|转发|[^一-鿿]|$)|好心人|麻烦(?:大家|各位)|帮帮|帮我(?:看|找|问)|打听|谁(?:有|能|家有)|哪位|有没有人|有(?:看|见)到|的消息"
    "|扩散|快来(?:[人救帮接啊呀吧个]|[^一-鿿]|$)|急找|已找到|回个(?:电话|消息)|回电话|你在哪|报个?平安|失散|在找|电话不通|缺(?:帐篷|[水粮药米])|没[跑逃]出|没有?上岸|看到过|没(?:人接|接过?电话|回[家来]|到家|出来|下来|上来|撤|人管)|到现在[还都]?没"
    "|还在(?:里面|家里|[山楼]上|屋里)|独居|瘫痪|卧床|透析|高烧|床位|救护车|[屋房车楼]顶上?|水(?:已经?|快|都)?(?:到|进|齐|漫)|还在涨"
    "|[挖救撤转][出移]来|动不了|下不来|过不去|进不[来去]|打不开|路[全都]?断|火场|救援队|安置点"
)
_PASSIVE_HARM = "被[^，。]{0,5}[埋砸压淹冲]"
#: An appeal, an enquiry or a danger. Near one of these, an adjacent cue or a full name is sufficient.
APPEAL = f"{_APPEAL_WORDING}|{_PASSIVE_HARM}"
#: The cues other than `DISTRESS` are frequent in ordinary posts, so a name needs an adjacent cue.
EMERGENCY = (
    f"{DISTRESS}|寻找|身亡|对接人|收[件货款]人|姓名|死者|伤者|逝者|受害[人者]|[请可]联系|联系(?:电话|方式)|[谁人](?:见过|见到|看到|认识)"
    "|没回[家来]|负责人[:：]|找不到人|帮帮|找人|不见了|离家|进水|被淹|水已|断[药粮]|救援|受伤|安置点|是否平安|报个?平安|关机"
)
#: Rows that match either pattern are scanned. Without an `EMERGENCY` cue, only full names are masked. In one pattern,
#: the counted repetition of the first would multiply the states of the second beyond the DFA cache of polars.
ROW_CUES = _PASSIVE_HARM, f"{EMERGENCY}|{_APPEAL_WORDING}|{PRIVATE_ROLE}|[，, ][0-9]{{1,2}}岁"

DISTRESS_NEARBY = re.compile(DISTRESS)
APPEAL_NEARBY = re.compile(APPEAL)
PLACEHOLDER = re.compile(r"某某|[某*＊xX×]{1,2}(?![A-Za-z])")
PRIVATE_ROLE_BEFORE = re.compile(rf"(?:{PRIVATE_ROLE})[是叫 :：(（]?$")
LABEL_BEFORE = rf"(?:^|[^〔])(?:{LABEL})(?:及?电话|[是为叫有]|[0-9一二三])?{GAP}$"
NUMBER_BEFORE = re.compile(rf"{NUMBER}(?:[(（][^()（）]{{1,8}}[)）])?{GAP}(?:找|转)?$")
NUMBER_AFTER = rf"(?:{TITLE}|家)?(?:[(（][^()（）]{{1,8}}[)）])?{GAP}(?:的?(?:{CHANNEL})[是为]?{GAP})?{NUMBER}"
CUE_BEFORE = (
    rf"(?:(?:{RELATION}|{_CONTACT_VERB}|[找寻系接]一?下|岁的?|见[过到着]|看到|认识|失联|〔门牌〕){GAP}|群众|{NUMBER}是"
    rf"|{PERSON}(?:{TITLE})?(?:[、，,/ ]+|[和与及跟]|或者?))$"
)
CUE_AFTER = (
    rf"{PERSON_DETAILS}|{GAP}(?:已|仍|还|至今|不幸)?(?:{DISTRESS}|{CHANNEL})"
    rf"|{GAP}(?:一[家行]|全家|[两三四五][位兄姐]|兄弟|姐妹"
    rf"|[昨前][天晚夜日]|独[居自]|一个人|住在)|家[里中有的人在 ]| [男女] |夫[妇妻]|老人|两口子|你在哪|是[我他她]|平安"
    rf"|等[0-9两三四五人]|先生|女士|老师|师傅|同学"
    rf"|的?(?:[爸妈父母儿女家]|{RELATION})|[、和与及跟/ ]{PERSON}"
    "|[和跟][我他她]|大[爷妈娘叔]|阿姨|的?消息|那[里儿]|看到[后请]"
)
OFFICE_BEFORE = re.compile(
    "(?:[省市县区州厅局部议外防]长|[省市县区州党纪工]委副?书记|副校长|[总支]队长|参谋长|政委|首相|议员|特首|行政长官|总经理|总书记|主席|总理|总统|大使|发言人|记者|通讯员|院士|教授|专家|董事长|总裁|创始人|CEO"
    "|演员|歌手|导演|艺人|明星|主持人|作家|艺术家|运动员|选手|预报员|分析师|[台飓]风)[ “:：]?$"
    f"|(?:记者|通讯员)[ :：]?(?:{HAN}{{2,3}}、)+$"
)
OFFICE_AFTER = re.compile("大使|总领事|副?(?:[省市县州部]长|总理|总统|主席|参谋长|[总支]队长)|院士|议员")
MISSING_PERSON = re.compile("寻[人亲找]|急[寻找]|失[联踪]|走[失丢散]|下落不明|联系不[上到]|失去联系|未归")
PLACE_AFTER = re.compile(
    "[家老新东西南北大]?(?:村(?![长民支主医书])|[庄寨屯镇乡县]|路(?![过上])|街|巷|桥|沟|湾|坝|社区|小区|花园|家园|新城|公寓|大厦"
    "|大?道(?![歉谢别])|附院|广场|公园|水库|隧道|酒店|宾馆|超市|[小中大]学(?!生)|学校|医院|公司|集团|基金|救援队|工作室|后援会|粉丝|超话|国?医馆"
    "|[区市站店厂园](?!长)|[邸苑府筑庭]|名[筑苑邸都]|[佳嘉雅锦御和][园苑庭](?!长)|华[庭府]|福[地邸]|之路|城社区|.?(?:大桥|水库))"
)
#: A company or brand that is named like a person, such as 康师傅 or 张小泉, with the wording that identifies it.
COMPANY = re.compile(
    f"{HAN}{{0,4}}客服(?:电话|热线)"
    f"|{HAN}{{2,3}}(?:官[网微]|官方回应|售后|旗舰店|品牌方|控股|股[份价]|公布|召回|下架|发布?(?:声明|公告)|致歉)"
    f"|(?:{HAN}{{2,4}}、){{0,3}}{HAN}{{2,4}}等(?:多家)?(?:车企|品牌|企业|公司|平台|厂商|乡镇|村庄|小区|地区|路段|站点)"
)
#: Weaker evidence of a place, which an adjacent personal cue overrides.
LIKELY_PLACE_BEFORE = "[省市区县镇乡村路街]$"
LIKELY_PLACE_INSIDE = (
    "[^\x00-\u4dff\ua000-\uffff在去到进从回往的是被和跟送住]{0,3}?"
    "(?:[村庄镇路街道河渠岗坊营垫庙园院线]|中心|高速|物流|[小社]区|超市|分店|[中大]队|华庭)"
)
#: Follows places more often than people.
LOCATIVE_AFTER = "那边|一带|附近|周边|片区|方向|路段|沿线"
#: Final characters of places and organisations.
PLACE_SUFFIXES = "村庄寨屯镇乡县市区州省路街巷桥沟湾坝坊店厂楼站队局园邸苑筑"
