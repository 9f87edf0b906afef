"""The six invented posts that the files in `cases/` hold."""

from pathlib import Path

CASES_DIRECTORY = Path(__file__).parent / "cases"
TEXTS = [
    "小区门口积水到小腿了", "地铁口已经封了别过去", "救援队刚到，大家都很感激", "家里停电两个小时了", "河水还在往上涨",
    "超市的矿泉水卖光了",
]  # fmt: skip
TIMES = [f"2023-07-30 {clock}" for clock in ("08:15", "09:22", "10:29", "11:36", "12:43", "13:50")]


def format_times(posts):
    return posts["time"].dt.strftime("%Y-%m-%d %H:%M").to_list()
