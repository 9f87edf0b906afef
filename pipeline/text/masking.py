"""Masking of contact details and private addresses. Public numbers and ordinary quantities are retained."""

import re
import unicodedata

import polars as pl

from .conditional_rewrite import replace_pattern, transform_matching, transform_rows, vectorize_transform
from .name_cues import PERSON
from .name_masking import mask_names

PHONE, IDENTITY, EMAIL, HANDLE, CARD, DOOR, PLATE = (
    f"〔{label}〕" for label in ("电话", "证件号", "邮箱", "账号", "卡号", "门牌", "车牌")
)
#: Matches any of the marks that replace a detail.
MASK = "|".join((PHONE, IDENTITY, EMAIL, HANDLE, CARD, DOOR, PERSON, PLATE))

_EMAIL = r"[A-Za-z0-9][A-Za-z0-9._%+\-]{0,63} ?[@＠] ?[A-Za-z0-9\-]+(?:\.[A-Za-z0-9\-]+)*\.[A-Za-z]{2,10}"
_ARABIC_DIGITS = "0-9０-９"
_DIGITS = f"{_ARABIC_DIGITS}①-⑨⓪❶-❾零〇幺一二三四五六七八九壹贰叁肆伍陆柒捌玖"
_DIGIT_SEPARATORS = r" \-－—–~～_·.*＊()（）\ufe0f\u20e3"
_DIGIT_RUN_PREFILTER = rf"(?:[{_DIGITS}][{_DIGIT_SEPARATORS}]{{0,4}}){{6}}[{_DIGITS}]"
#: Arabic digits are matched first, so that the 一 of a following word is not read as one more digit.
_DIGIT_RUNS = tuple(
    re.compile(rf"[+＋(（]?[{digits}](?:[{_DIGIT_SEPARATORS}]{{0,4}}[{digits}]){{6,}}[\ufe0f\u20e3]*[Xx]?")
    for digits in (_ARABIC_DIGITS, _DIGITS)
)
_ASCII_TRANSLATION = str.maketrans(
    "零〇幺一二三四五六七八九壹贰叁肆伍陆柒捌玖❶❷❸❹❺❻❼❽❾—–", "001123456789123456789123456789--", "\ufe0f\u20e3"
)
_GAP = r"[ \-~_·.]{1,3}"
_NUMBERS = tuple(
    (re.compile(rf"(?<!\d)(?:{pattern})(?!\d)"), mark)
    for pattern, mark in (
        (r"[1-8]\d{5}[ -]?(?:19|20)\d\d[ -]?[01]\d[ -]?[0-3]\d[ -]?\d{3}[\dXx]", IDENTITY),
        (r"[1-8]\d{5}(?:\d{0,4}\*{4,8}\d{3}[\dXx]|[3-9]\d(?:0[1-9]|1[0-2])[0-3]\d{4})", IDENTITY),
        (r"[3-69]\d{3}(?:[ -]?\d{4}){3}(?:[ -]?\d{1,3})?", CARD),
        (
            rf"(?:\(?(?:\+|00)?86\)?[ -]?)?(?:1[3-9]\d(?:{_GAP})?[\d*]{{4}}(?:{_GAP})?\d{{4}}"
            rf"|1[3-9]\d\d{_GAP}\d{{4}}{_GAP}\d{{3}}|1[3-9]\d\d{_GAP}\d{{3}}{_GAP}\d{{4}}"
            rf"|1[3-9]\d{_GAP}\d{{3}}{_GAP}\d{{3}}(?:{_GAP})?\d\d|1[ -][3-9](?:[ -]\d){{9}})",
            PHONE,
        ),
        (r"\(?0(?:10|2\d|[3-9]\d\d)\)?[ \-~]{0,3}[2-8]\d{2,3}[ -]?\d{4}", PHONE),
        (r"(?:\(?(?:\+|00)85[23]\)?[ -]?|\(?85[23][) -]{1,2})\d{4}[ -]?\d{4}", PHONE),
        (r"(?:\(?(?:\+|00)?886\)?[ -]?0?|0)9\d\d[ -]?\d{3}[ -]?\d{3}|\(?\+\d{1,3}\)?(?:[ -]?\d){8,12}", PHONE),
        # Exports that drop spaces concatenate adjacent numbers.
        (r"(?<!\d\.)\d{0,4}1[3-9]\d{9,}|1[3-9]\d[ -]\d{4}[ -]\d{4,}|0\d{2,3}-\d{7,}", PHONE),
    )
)
_LOCAL_PHONE_NUMBER = re.compile(r"[2-9]\d{2,3}[ -]?\d{4}")
_PHONE_CUE_BEFORE = re.compile(r"(?i)(?:电话|手机|座机|致电|拨打|联[系络]|号码|tel|whatsapp|☎|📞|📱)\D{0,5}$")
#: A mobile number grouped by punctuation that otherwise separates figures.
_PUNCTUATED_MOBILE = r"(^|[^0-9.,，、/])1[3-9][0-9](?:[,，、/|。;；+] ?[0-9]{4}){2}([^0-9]|$)"
_LABEL_GAP = r"(?:号码?|[是为]|[\s:：(（【\[，,]){0,5}"
_PHONE_LABEL = r"(?i:电话|手机|座机|致电|拨打|联[系络](?:方式)?|号码|热线|tel|phone|whatsapp|☎\ufe0f?|📞|📱)"
#: Pattern and mark of the numbers that only a label identifies. Group 1 is the label, group 2 the next character.
_LABELLED_NUMBERS = (
    (
        rf"((?:身份证|证件|护照|通行证|回乡证|台胞证|居住证|驾驶证|驾照"
        rf"|社保卡?|医保卡?|学号|工号|住院号|(?i:passport)){_LABEL_GAP})"
        r"[A-Za-z]{0,2}[0-9](?:[ -]?[0-9*]){5,17}(?:[Xx]|[(（][0-9A][)）])?([^0-9]|$)",
        IDENTITY,
    ),
    (rf"((?:银行卡|卡号|账号|帐号|账户){_LABEL_GAP})[0-9](?:[ ,，-]?[0-9]){{11,20}}([^0-9元]|$)", CARD),
    (
        rf"({_PHONE_LABEL}(?:[^0-9〔〕]{{0,5}}))"
        r"(?:1[3-9](?:[ ,，、/|.-]{0,2}[0-9oO]){7,10}|0[0-9]{1,3}[ ,，、/)）-]{1,2}[0-9]{3,4}[ -]?[0-9]{4})"
        r"([^0-9元人万台部]|$)",
        PHONE,
    ),
    (rf"({PHONE} ?[/、，,或]者? ?)[235-9][0-9]{{2,3}}[ -]?[0-9]{{4}}([^0-9元人万]|$)", PHONE),
)
#: Passports, and Hong Kong and Taiwan identity cards, whose formats need no label.
_LETTERED_IDENTITY = (
    r"(^|[^0-9A-Za-z/_=-])(?:[EG][0-9]{8}|E[A-HJ-NP-Z][0-9]{7}|[A-Z][12][0-9]{8}|[A-Z]{1,2}[0-9]{6}[(（][0-9A][)）])"
    r"([^0-9A-Za-z]|$)"
)
_HANDLE_WORD = (
    r"(?i:微信|威信|薇信|[微薇]x|v信|[加+➕]我?[v微薇]|(?-u:\b)(?:vx|wx|wechat|weixin|qq|telegram|line id)"
    r"|(?-u:\b)v[:：]|扣扣|企鹅|支付宝|钉钉|(?:抖音|快手|小红书)号)"
)
_HANDLE_GAP = r"(?:群?号码?|群|账号|(?i:id)|联系|搜索?|添?加|好友|同号|我|[是为就请:：\s(（【\[“「👉→]){0,6}"
_HANDLES = (
    rf"({_HANDLE_WORD}{_HANDLE_GAP})"
    r"(?:[1-9][0-9]{4,11}|[A-Za-z][A-Za-z_\-]*[0-9_][A-Za-z0-9_\-]*)",
    rf"((?:{_HANDLE_WORD}(?:号|账号| ?(?i:id))?\s?[:：(（]"
    rf"|微信号|微信搜索?|加我?微信(?:好友)?|加我?[vV]\s){_HANDLE_GAP})"
    r"[A-Za-z][A-Za-z0-9_\-]{4,19}",
)
_NUMBER = "[0-9０-９A-Za-z一二三四五六七八九十]{1,4}"
_BUILDING = f"{_NUMBER}(?:号楼|[#＃]楼|栋|幢|座)[ ，,-]?"
_FLOOR = f"{_NUMBER}[楼层][ -]?"
_ROOM = "(?:[0-9]{1,2}[A-Z][0-9]{0,2}[室房户号]?|[0-9０-９]{3,4}[室房户号]?|[0-9]{1,2}[室号]|[东西南北中]户)"
_DOOR_NUMBERS = (
    f"{_BUILDING}{_NUMBER}(?:单元|门)[ ，,-]?(?:{_FLOOR})?{_ROOM}|{_BUILDING}{_NUMBER}单元[ -]?(?:{_FLOOR})?"
    f"|{_NUMBER}单元[ -]?(?:{_FLOOR}{_ROOM}?|{_ROOM})"
    f"|(?:{_BUILDING}(?:{_FLOOR}{_ROOM}|(?:[0-9]{{1,2}}-)?[0-9]{{3,4}}[室房号]?|[0-9]{{1,2}}[A-H]室?)"
    f"|[0-9]{{1,3}}[#＃][0-9]{{1,2}}-[0-9]{{3,4}}室?|[0-9]{{1,2}}[楼层][0-9]{{3,4}}[室房]?|[0-9]{{3,4}}(?:室|号?房间))"
    "(?<after>[^0-9人名户个多余米元年万内外温平]|$)"
)
_ESTATE = "(?:小区|花园|家园|公寓|新村|[苑园府城湾庭居院里期区]|地址[:：]?|住在?)"
_STREET = "(?:[^铁公线道网套思]路|大道|[街巷弄]|胡同)"
#: Patterns of house numbers that follow a place. Group 1 is the end of the place, group 2 the next character.
_HOUSE_NUMBERS = (
    rf"({_ESTATE} ?)[A-Z]?[0-9]{{1,3}}[-－—#](?:[0-9]{{1,2}}[-－—][0-9]{{3,4}}|[0-9]{{1,2}}0[1-9])室?"
    "([^0-9人名户米元毫年-]|$)",
    rf"({_STREET}|[村庄屯寨])(?:[0-9]{{1,4}}弄|{_NUMBER}[组队社排巷])[0-9]{{1,4}}号(?:[0-9]{{3,4}}室?)?([^线]|$)",
    rf"({_STREET}|[村庄屯寨]|门牌号?[是:：]?)[甲乙丙]?(?:[0-9]{{1,4}}(?:-[0-9]{{1,3}})?|[一二三四五六七八九十百]{{2,5}})号"
    r"(?:附[0-9]{1,3}号|[0-9]{3,4}室?)?(院|[^线口出晚早上下凌楼台]|$)",
    r"((?:门牌|房间?)号[是为:： ]{0,2})[A-Z]?[0-9]{1,4}(?:-[0-9]{1,4}){0,2}([^0-9]|$)",
)
_PLATE = (
    "[京津沪渝冀豫云辽黑湘皖鲁新苏浙赣鄂桂甘晋蒙陕吉闽贵粤青藏川宁琼][A-HJ-NP-Z][·.]?"
    "(?:[0-9][A-Z0-9]{4,5}|[A-Z][A-Z0-9][0-9][A-Z0-9]{2,3})"
)
#: Every detail other than a name contains one of these, so one pass rules out most posts.
_DETAIL_PREFILTER = f"[0-9A-Za-z][0-9A-Za-z号.]|{_DIGIT_RUN_PREFILTER}|单元|[一二三四五六七八九十]号"


def mask_emails(texts: pl.Series) -> pl.Series:
    """Replace e-mail addresses with `EMAIL`."""
    return replace_pattern(texts, _EMAIL, EMAIL, prefilter=("[@＠]", r"[@＠] ?[A-Za-z0-9\-]+\."))


def mask_contacts(texts: pl.Series) -> pl.Series:
    """Replace phone, ID and card numbers, e-mail addresses, chat handles, door numbers, plates and private names."""
    return mask_names(transform_matching(texts, _DETAIL_PREFILTER, _mask_details))


def _mask_details(texts: pl.Series) -> pl.Series:
    texts = transform_matching(mask_emails(texts), _DIGIT_RUN_PREFILTER, vectorize_transform(_mask_numbers))
    texts = transform_matching(texts, "[0-9]{3}", _mask_labelled_numbers)
    texts = transform_matching(texts, _HANDLE_WORD, _mask_handles)
    texts = transform_matching(texts, "号|[0-9][-－—#][0-9]", _mask_house_numbers)
    texts = replace_pattern(texts, _DOOR_NUMBERS, DOOR + "${after}", prefilter="单元|[楼层栋幢座室]|房间|[0-9][#＃]")
    return replace_pattern(texts, _PLATE, PLATE, prefilter="[A-Z][·.]?[0-9]")


def _mask_labelled_numbers(texts: pl.Series) -> pl.Series:
    # A match consumes the separator before the next number, so a list needs two passes.
    masked_texts = _mask_labelled_numbers_once(texts)
    return transform_rows(masked_texts, (masked_texts != texts).arg_true(), _mask_labelled_numbers_once)


def _mask_labelled_numbers_once(texts: pl.Series) -> pl.Series:
    for pattern, mark in ((_PUNCTUATED_MOBILE, PHONE), *_LABELLED_NUMBERS, (_LETTERED_IDENTITY, IDENTITY)):
        texts = replace_pattern(texts, pattern, f"${{1}}{mark}${{2}}")
    return texts


def _mask_house_numbers(texts: pl.Series) -> pl.Series:
    for pattern in _HOUSE_NUMBERS:
        texts = replace_pattern(texts, pattern, f"${{1}}{DOOR}${{2}}")
    return texts


def _mask_handles(texts: pl.Series) -> pl.Series:
    for pattern in _HANDLES:
        texts = replace_pattern(texts, pattern, f"${{1}}{HANDLE}")
    return texts


def _mask_numbers(text: str) -> str:
    def mask_digit_run(match: re.Match[str]) -> str:
        normalized_digits = result = unicodedata.normalize("NFKC", match[0].translate(_ASCII_TRANSLATION))
        if len(set(re.findall(r"\d", normalized_digits))) <= 2 and not re.fullmatch(r"1[3-9]\d{9}", normalized_digits):
            return match[0]  # 2333333 and 66666 are laughter, and 100000000 is a figure
        if match.string.startswith("元", match.end()) and len(normalized_digits) > 11 and normalized_digits.isdigit():
            return match[0]
        for pattern, mark in _NUMBERS:
            result = pattern.sub(mark, result)
        if _LOCAL_PHONE_NUMBER.fullmatch(result) and _PHONE_CUE_BEFORE.search(
            match.string[max(0, match.start() - 10) : match.start()]
        ):
            return PHONE
        return match[0] if result == normalized_digits else result

    return _DIGIT_RUNS[1].sub(mask_digit_run, _DIGIT_RUNS[0].sub(mask_digit_run, text))
