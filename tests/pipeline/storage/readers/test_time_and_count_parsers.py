import random
import string
from datetime import UTC, datetime, timedelta, timezone

import polars as pl
import pytest

from pipeline.core.formatting import CHINA_TIMEZONE
from pipeline.posts.importing.ids import extract_id_times, recover_ids
from pipeline.storage.readers.counts import parse_counts
from pipeline.storage.readers.times import NAIVE, parse_times, resolve_times

BASE62 = string.digits + string.ascii_letters
SPELLINGS = [
    lambda t: f"{t:%Y-%m-%d %H:%M:%S}",
    lambda t: f"{t.year}/{t.month}/{t.day} {t.hour}:{t:%M:%S}\xa0",
    lambda t: f"{t:%Y.%m.%d %H:%M:%S} 来自 iPhone 12",
    lambda t: f"{t:%Y年%m月%d日 %H时%M分%S秒}",
    lambda t: f"{t:%Y年%m月%d日} 星期三 {'下午' if t.hour >= 12 else '上午'}{t:%I：%M：%S}",
    lambda t: f"{t:%Y%m%d%H%M%S}",
    lambda t: f"{t:%a %b %d %H:%M:%S %z %Y}",
    lambda t: f"{t.astimezone(UTC):%a %b %d %H:%M:%S %z %Y}",
    lambda t: f"{t.astimezone(UTC):%a, %d %b %Y %H:%M:%S} GMT",
    lambda t: f"{t.astimezone(UTC):%Y-%m-%dT%H:%M:%S}.250Z",
    lambda t: t.astimezone(timezone(timedelta(hours=-3, minutes=-30))).isoformat(),
    lambda t: f"{t:%B %d, %Y %I:%M:%S %p}",
    lambda t: f"{t:%d-%b-%y %H:%M:%S}",
    lambda t: f"{t:%d.%m.%Y %H:%M:%S}",
    lambda t: f"{t:%y-%m-%d %H:%M:%S}",
    lambda t: str(int(t.timestamp())),
    lambda t: f"{t.timestamp() * 1000:.1f}",
    lambda t: repr((t - datetime(1899, 12, 30, tzinfo=CHINA_TIMEZONE)) / timedelta(days=1)),
]


@pytest.mark.parametrize("number", range(len(SPELLINGS)))
def test_any_time_survives_any_spelling(number):
    rng = random.Random(number)
    start = datetime(rng.randrange(2010, 2030), 11, 1, 0, 0, 1, tzinfo=CHINA_TIMEZONE)
    times = [start + timedelta(seconds=rng.randrange(150 * 86_400)) for _ in range(200)]
    assert parse_times(pl.Series([SPELLINGS[number](time) for time in times])).to_list() == times


@pytest.mark.parametrize(
    ("cell", "time"),
    [
        ("刚刚", "2021-01-01 00:30"),
        ("21秒前", "2021-01-01 00:29:39"),
        ("1小时前 转赞人数超过100", "2020-12-31 23:30"),
        ("今天00:09", "2021-01-01 00:09"),
        ("昨天 23:10 @某人 赞过", "2020-12-31 23:10"),
        ("3天前", "2020-12-29"),
        ("12月31日 12:00", "2020-12-31 12:00"),
        ("9-26", "2020-09-26"),
        ("2月29日 下午3点半", "2020-02-29 15:30"),
    ],
)
def test_times_count_back_from_the_crawl(cell, time):
    saved = pl.Series([datetime(2021, 1, 1, 0, 30)])
    found = resolve_times(pl.Series([cell]), pl.Series([None], dtype=NAIVE), saved)
    assert found.select("time", "has_clock").row(0) == (datetime.fromisoformat(time), len(time) > 10)


def test_what_is_not_a_whole_time_is_null():
    cells = ["", "2021", "2021-02-30", "2021-07-20 25:61", "1970-01-01", "12", "7月20日", "刚刚", "2021-13-01", "0"]
    assert parse_times(pl.Series(cells)).null_count() == len(cells)
    assert parse_times(pl.Series(["2月29日"]), year=2021).item() is None


def test_any_count_survives_any_spelling():
    rng = random.Random(0)
    counts = [rng.randrange(10 ** rng.randrange(1, 10)) for _ in range(300)]
    for spell in ("{}", "{:,}", "{}.0", "转发 {}", "赞[{}]", "{}+", "{:.10E}"):
        assert parse_counts(pl.Series([spell.format(count) for count in counts])).to_list() == counts
    assert parse_counts(pl.Series([f"{n / 10:.1f}万" for n in counts[:99] if n < 10**8])).to_list() == [
        n * 1000 for n in counts[:99] if n < 10**8
    ]


def test_counts_in_words():
    known = {
        "100万+": 10**6,
        "1.2亿": 12 * 10**7,
        "3.5w": 35_000,
        "1.921": 1921,
        "1.921万": 19_210,
        "１２": 12,
        "评论": 0,
    }
    assert parse_counts(pl.Series(list(known))).to_list() == list(known.values())
    assert parse_counts(pl.Series(["", "None", "-1", "1.5", "很多", "1e99", "9" * 30, None])).null_count() == 8


def bid_of(mid):
    def base62(number, width):
        return "".join(BASE62[number // 62**power % 62] for power in reversed(range(width)))

    return base62(mid // 10**14, 1) + base62(mid // 10**7 % 10**7, 4) + base62(mid % 10**7, 4)


def test_any_mid_is_recovered_from_its_bid_or_link_and_holds_its_time():
    rng = random.Random(1)
    seconds = [rng.randrange(1_320_000_000, 1_900_000_000) for _ in range(300)]
    mids = [((second - 515_483_463) << 22) + rng.randrange(1 << 22) for second in seconds]
    nothing = pl.Series([None] * len(mids), dtype=pl.String)
    bids, exact = pl.Series([bid_of(mid) for mid in mids]), pl.Series([str(mid) for mid in mids])
    for ruin in ("{:.5E}".format, "{:.2e}".format, lambda mid: str(mid // 10 * 10), lambda mid: None):
        ruined = pl.Series([ruin(mid) for mid in mids], dtype=pl.String)
        assert recover_ids(ruined, bids, nothing)["id"].equals(exact)
        assert recover_ids(ruined, nothing, "https://weibo.com/123/" + bids + "?refer=1")["id"].equals(exact)
    for guard in ("{}.0", "'{}", '="{}"', "{:.15e}"):
        assert recover_ids(pl.Series([guard.format(mid) for mid in mids]), nothing, nothing)["id"].equals(exact)
    assert extract_id_times(exact).to_list() == [
        datetime.fromtimestamp(s, CHINA_TIMEZONE).replace(tzinfo=None) for s in seconds
    ]
