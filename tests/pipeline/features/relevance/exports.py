"""Invented exports. None of their texts is in the relevance model's training data."""

import csv
import io
from datetime import datetime, timedelta
from itertools import product

_CITIES = """
杭州 苏州 无锡 宁波 济南 青岛 重庆 天津 福州 南昌 贵阳 大连 洛阳 徐州 温州 烟台 珠海 东莞 保定 芜湖 常州 绍兴 潍坊
"""
_ACTIVITIES = """
烤了红薯 学会游泳 剪了短发 弄丢钥匙 捡到小猫 背完单词 爬上山顶 看见彩虹 买了球鞋 拼好积木 煮糊米饭 收到明信片
练习书法 种下月季 错过末班车 修好台灯 织了围巾 逛了书店 包了饺子 钓到鲫鱼 换了窗帘 跑完五公里 拔掉智齿 听了相声
画了水彩 参加婚礼 搬进新家 擦了玻璃 下了象棋 喂了鸽子 腌了萝卜 弹了吉他 晒了被子 交了房租 量了血压 滑了旱冰 放了风筝
摘了草莓 蒸了馒头 理了书架 染了指甲 补了轮胎 写完论文 考过驾照 领了工资 配了眼镜 办了护照 打了篮球 泡了温泉 炖了鸡汤
挖了竹笋 折了纸鹤 养了金鱼 刷了墙壁 缝了扣子 榨了橙汁 看了话剧 坐了轮渡 骑了骆驼 堆了雪人 捏了陶罐 酿了梅酒 磨了咖啡
剥了栗子 洗了地毯 贴了春联 订了蛋糕 抄了菜谱 唱了京剧 跳了街舞 喝了豆浆 炒了青菜 铺了床单 寄了包裹 借了雨衣 找到发卡
拍了晚霞 数了星星 削了铅笔 吹了口琴 翻了相册 扫了落叶 熬了果酱 做了灯笼 玩了魔方 下载游戏 整理衣柜 打扫阳台 忘带饭卡
睡过了头 梦见外婆 想吃火锅 路过母校 遇到熟人
"""
_TRAVEL_REMARKS = """
夜市的芒果饭太好吃了 海边日落好美 这家咖啡馆拍照很出片 民宿的小猫好可爱 买了一堆伴手礼 演唱会现场超开心 按摩真舒服
火锅排队两小时也值 古镇的手工银饰真漂亮 坐缆车看云海
"""
_EXPLOSION_REMARKS = """
已致三人遇难 消防员还在搜救 浓烟有没有毒 伤者已送医救治 附近居民连夜疏散 安全监管去哪了 窗户玻璃全震碎了
希望不要再有伤亡 负责人已被控制 事故原因正在调查 太可怕了愿平安 空气监测结果何时公布
"""

COMPLAINTS = [
    f"{opening}{fault}，{demand}"
    for opening, fault, demand in product(
        ["我家的瑞丰热水器", "去年买的瑞丰热水器", "瑞丰这款热水器又", "邻居家瑞丰热水器也"],
        ["半夜漏电跳闸", "冒烟把墙都熏黑了", "洗澡时突然起火", "内胆裂开漏了一地水"],
        [
            "售后电话一直打不通",
            "必须召回给个说法",
            "维修师傅还要收上门费，太过分了",
            "现在全家都不敢用了",
            "厂家到底管不管",
        ],
    )
]
HOTLINE_SPAM = [
    pattern.format(city=city, number=1000 + 37 * index)
    for index, (pattern, city) in enumerate(
        product(
            [
                "{city}瑞丰热水器售后维修热线400-665-{number}，各区网点就近上门，全天受理",
                "瑞丰热水器{city}服务中心24小时报修电话：400-118-{number}（官方认证）",
                "【{city}】瑞丰热水器全国统一客服号码4008{number}66，专业维修保养清洗，欢迎咨询",
            ],
            _CITIES.split(),
        )
    )
]
RIDERS = [
    "#瑞丰热水器起火#科幻巨制《深空回响》首支预告震撼来袭，国庆档与你相约大银幕",
    "#瑞丰热水器起火#三岁前是宝宝语言发育关键期，妈妈每天这样陪孩子读绘本，效果看得见",
    "#瑞丰热水器起火#今晚意甲那不勒斯对拉齐奥，主胜赔率1.72，看好让球打出，方案私我",
    "#瑞丰热水器起火#转发并关注，明晚抽两位送出音箱一台，平台开奖",
    "#瑞丰热水器起火#周予安[超话] 哥哥新舞台好帅，姐妹们快去打榜投票",
]
EVERYDAY_POSTS = [f"我今天{activity}" for activity in _ACTIVITIES.split()]
TRAVEL_POSTS = [
    f"{opening}三亚，{remark}"
    for opening in (
        "终于来到",
        "假期打卡",
        "和闺蜜一起逛",
        "好喜欢",
        "下次还要来",
        "第一次去",
        "带爸妈玩",
        "周末自驾到",
    )
    for remark in _TRAVEL_REMARKS.split()
]
EXPLOSION_POSTS = [
    f"{opening}{remark}"
    for opening in (
        "化工厂爆炸，",
        "#化工厂爆炸#",
        "看到化工厂爆炸的新闻，",
        "爆炸现场传来消息，",
        "这次爆炸事故，",
        "突发爆炸！",
        "园区爆炸后，",
        "关于爆炸，",
    )
    for remark in _EXPLOSION_REMARKS.split()
]


def interleave(*groups):
    """Return the texts of `groups`, each group spread evenly over the result."""
    positions = [((index + 0.5) / len(group), text) for group in groups for index, text in enumerate(group)]
    return [text for _, text in sorted(positions)]


def build_csv(texts, first_index=0):
    """Return an export of `texts`, one every five minutes."""
    buffer, start = io.StringIO(), datetime(2025, 3, 4, 7)
    rows = [
        (5000 + index, text, f"{start + index * timedelta(minutes=5):%Y-%m-%d %H:%M}")
        for index, text in enumerate(texts, first_index)
    ]
    csv.writer(buffer).writerows([("id", "微博正文", "发布时间"), *rows])
    return buffer.getvalue().encode()
