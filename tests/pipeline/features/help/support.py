"""Texts and event builders shared by the tests of help requests."""

import csv
import io
from datetime import datetime, timedelta

from pipeline.features.help.queries import load_requests
from tests.support import create_analysed_event

TRAPPED = "求助！鄱阳县油墩街镇荷塘村有两位老人被困在屋顶上，水还在涨，急需救援，电话13812345678"
SUPPLIES = "永修县三角乡安置点急需饮用水和帐篷，请大家帮忙扩散"
TARGETS = ["posts", "help"]
VILLAGES = [f"{name}湾村" for name in "赵钱孙李周吴郑王冯"]


def build_export_csv(texts, **columns):
    start = datetime(2020, 7, 10, 8)
    table = io.StringIO()
    rows = zip(range(len(texts)), texts, *columns.values(), strict=True)
    csv.writer(table).writerows(
        [["id", "用户昵称", "发布时间", "微博正文", *columns]]
        + [[1000 + n, f"网友{n}", start + timedelta(minutes=n), *extra_cells] for n, *extra_cells in rows]
    )
    return table.getvalue().encode()


def create_event(workspace, texts):
    return create_analysed_event(workspace, build_export_csv(texts), targets=TARGETS)


def list_statuses(event):
    return load_requests(event.load_results())["status"].to_list()
