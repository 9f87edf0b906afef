"""A logistic model of whether an excerpt is a serious, self-contained statement that a report can quote.

Its features are general language, so it applies to any event. `scripts/train_usability.py` fits the weights.
"""

import json
import re
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from ..core.paths import ASSETS_DIRECTORY

WEIGHTS_PATH = ASSETS_DIRECTORY / "quotations" / "weights.json"

_PATTERNS = {
    "first_person": "[我俺咱](?![们国])",
    "second_person": "[你您]",
    "third_person": "(?<!其)[他她它]|人家",
    "relative": "[我俺][爸妈哥姐家一]|朋友(?![们圈])|同[学事]|姐妹|大[哥佬娘]|小伙|宝[儿宝]|老[公婆]",
    "particle": r"[呀啦哦咯哒嘛呗喽捏哇呐滴噢耶哈](?!\w)|[～~]|^[咦嗯诶哎唉叮哇]",
    "soft_particle": r"[啊吧呢](?!\w)",
    "question": "^(?!.*(?:为什么|为何|由谁|谁来|什么时候|何时)).*(?:[？吗]|么$|是不是)",
    "stray_question_mark": r"\?",
    "exclamation": "[！!]{2}|[？?]{2}|？！|！？",
    "ellipsis": r"…|\.\.|。。",
    "space": r"\S \S",
    "label": r"^[^，。！？]{1,6}[：:]",
    "bracket": "[（(“「《]",
    "latin": "(?<![A-Za-z0-9])[a-z]{2,}|[+=]",
    "conjecture": "应该[是在不就也]|可能|大概|估计|好像|似乎|貌似|看来|怀疑|感觉|不知道|岂不|会不会",
    "simile": "就?像[是一这]?|似的|一样|仿佛",
    "anecdote": "当年|当时|之前|以前|上次|第一次|那天|早知道|想起|记得|[昨今]天.{0,6}我|刚[到睡看刚]",
    "reply": r"^(?:不是|是啊|是[，的]|对啊|都不|来了|拉倒|想太多|有|何况|"
    r"说[个是别]|问就|这[波下个还可让会么]|看[来看过了]|别的|另一|肯定|好看|啥|还|多大)",
    "slang": "咋|啥|玩意|[搞弄整]|怼|喷|[吃的]瓜|梗|阴间|炸裂|离谱|"
    "服了|佛了|无语|吊打|拉满|滑跪|作死|神人|一绝|战绩|逆天|硬[刚杠]|一波|寂寞|溜",
    "abuse": "蠢|傻|憨|神经病|有毛病|要脸|枪毙|你爹|活该|无知|鞭尸|流氓|太君|大佐",
    "demand": "希望|呼吁|请(?!问|[你我她他])|恳请|必须|应当|应该(?![是在不就也])|需要|建议|尽快|一定要|务必",
    "argument": "而是|问题(?:是|在|出)|关键|核心|重点|但是?|不仅|只要|才能|导致|影响|因为|由于",
    "explicit_question": "为什么|为何|凭什么|如何|怎么能|由谁|谁来|什么时候|何时",
    "feeling": "担心|害怕|可怕|恐怖|心疼|痛心|难过|失望|寒心|不敢|恐慌|反感|可怜|无辜|严重|辛苦|致敬|感谢",
    "public_interest": "消费者|顾客|游客|市民|群众|百姓|居民|人员|政府|部门|官方|警方|"
    "国家|安全|责任|法律|标准|价格|保障|知情|损失",
    "formal": "已经?|将|目前|表示|发布|进行|及时|正在|出现|发生|以及|或者|其中",
    "sarcasm": "懂了|行了吧|好了吧|不就|怎么了|算啥|难道|还不是|真[是的]?[会行]|居然|竟然|感恩|原来|绝了|天塌|遥遥领先",
    "recency": "刚刚|刚才|昨[天晚]|今[天晚早]|刷到|看到|朋友圈|小红[书薯]|热搜|评论|视频",
    "demonstrative": "这[种个样些事波下]|那[种个样些边]",
    "hyperbole": "[烦气闷急累热冷]死|死了|绝绝子|巨[^大响额]|超级|贼",
    "report": "^据|称|通报|记者|部门|已被|启动|开展|依法|预计",
    "wish": "平安|加油|早日|默哀|愿|注意",
    "full_stop": "。$",
    "unpunctuated_run": r"\w{19}",
    "no_comma": "^[^，,]*$",
}
_COMPILED_PATTERNS = [re.compile(pattern) for pattern in _PATTERNS.values()]
FEATURE_NAMES = (*_PATTERNS, "length", "shortness", "long_excerpt")


@lru_cache(maxsize=10_000)
def _extract_feature_row(excerpt: str) -> tuple[float, ...]:
    return (
        *(bool(pattern.search(excerpt)) for pattern in _COMPILED_PATTERNS),
        min(len(excerpt), 45) / 15,
        max(0, 20 - len(excerpt)) / 5,
        len(excerpt) > 50,
    )


def extract_usability_features(excerpts: Sequence[str]) -> NDArray[np.float64]:
    """Return a matrix with one row per excerpt and one column per entry of `FEATURE_NAMES`."""
    rows = list(map(_extract_feature_row, excerpts))
    return np.array(rows, np.float64).reshape(len(excerpts), len(FEATURE_NAMES))


@cache
def _load_weights() -> tuple[NDArray[np.float64], float]:
    weights = json.loads(WEIGHTS_PATH.read_text(encoding="utf-8"))
    return np.array([weights[name] for name in FEATURE_NAMES]), weights["intercept"]


def predict_usability(excerpts: Sequence[str]) -> list[float]:
    """Return for each of `excerpts` the probability that a report can quote it unchanged."""
    coefficients, intercept = _load_weights()
    return list(map(float, 1 / (1 + np.exp(-extract_usability_features(excerpts) @ coefficients - intercept))))
