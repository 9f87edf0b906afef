import json

import polars as pl
import pytest

from pipeline.posts.importing.preparation import read_texts
from pipeline.text.stored_masking import mask_stored_posts


def test_posts_masked_by_format_1_are_masked_again():
    old_text = "@用户0123abcd・乙 联系张建国〔电话〕，虚构花园2-1-1401"
    posts = pl.DataFrame(dict.fromkeys(("text", "own_text", "relayed", "quoted", "checkin"), (old_text, None)))
    expected = "@用户0123abcd 联系〔姓名〕〔电话〕，虚构花园〔门牌〕"
    assert mask_stored_posts(posts).rows() == [(expected,) * 5, (None,) * 5]


@pytest.mark.parametrize("suffix", ["csv", "json"])
def test_nickname_is_retained_only_when_verification_columns_agree(tmp_path, suffix):
    columns = ("screen_name", "verified_type", "verified", "text")
    rows = [
        ("某市应急发布", "1", "true", "请注意防范暴雨"),
        ("私人甲", "3", "-1", "小区门口积水了"),
        ("私人乙", "媒体", "false", "地铁口已经封了"),
        ("私人丙", "感谢政府，辛苦了", "true", "河水还在往上涨"),
    ]
    path = tmp_path / f"posts.{suffix}"
    if suffix == "csv":
        pl.DataFrame(rows, columns, orient="row").write_csv(path)
    else:
        path.write_text(json.dumps([dict(zip(columns, row, strict=True)) for row in rows]), encoding="utf-8")
    authors = read_texts(path, "secret")["author"]
    assert authors[0] == "某市应急发布"
    assert authors[1:].str.contains("^用户[0-9a-f]{8}$").all()
