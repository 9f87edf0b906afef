"""Account types from an export's verification values, or from account names where it has none."""

import polars as pl

from ..core.schema import ACCOUNT_TYPE_DTYPE
from .account_names import classify_account_names

#: `verified` cells of institutions. In the API's `verified_type`, 1 is government, 3 media, and 2 to 7 others.
_INSTITUTION = r"(?i)^[1-7]$|蓝v|政[府务]|媒体|企业|机构|校园|团体|官方(?:微博|账号)$|法人微博$"
#: Cells of personal accounts, and prose or links that a shifted column put there.
_PERSON = r"(?i)自媒体|媒体人|个人|达人|博主|普通|[非未无]认?[证机蓝]|[黄橙红金]v|[，。！？#@]|://"
#: Cells that state a verification but not its type.
_UNSPECIFIED = r"(?i)^(?:true|yes|是|已?认证(?:用户)?)$"
#: Looser than `classify_account_names`, because they apply only to verified institutions.
_OFFICIAL_WORDS = (
    "发布|政务|政府|公安|警|消防|应急|气象|天气|水利|水务|防汛|共青团|法院|检察|司法|网信|卫健|疾控|市场监管|市监|交通|^平安"
    "|[局厅委办部]$"
)
_MEDIA_WORDS = (
    "报|新闻|电视|广播|卫视|电台|频道|传媒|媒体|资讯|周刊|杂志|视频|视点|财经|观察|[网社]$|央视|新华|(?i:news|tv)"
)
#: The table that `classify_authors` returns.
ACCOUNT_SCHEMA = pl.Schema({"file": pl.UInt32(), "author": pl.String(), "account_type": ACCOUNT_TYPE_DTYPE})
_ACCOUNT_KEY = ("file", "author")
#: An account publishes news if this share of its original posts has the form of news.
_MIN_NEWS_SHARE = 0.5


def _classify_verified_institutions(accounts: pl.DataFrame) -> pl.DataFrame:
    name, verification = pl.col("author"), pl.col("verified")
    type_by_name = classify_account_names(accounts["author"])
    account_type = (
        pl.when(verification.str.contains("^3$|媒体")).then(pl.lit("media"))
        .when(verification.str.contains("^1$|政[府务]")).then(pl.lit("official"))
        .when(name.is_in(list(type_by_name))).then(name.replace(type_by_name))
        .when(name.str.contains(_MEDIA_WORDS) & ~name.str.contains("发布|警|消防|预报")).then(pl.lit("media"))
        .when(name.str.contains(_OFFICIAL_WORDS)).then(pl.lit("official"))
        .otherwise(pl.lit("organisation"))
    )  # fmt: skip
    return accounts.sort("verified").select(*_ACCOUNT_KEY, account_type=account_type)


def _list_news_publishers(rows: pl.DataFrame) -> pl.DataFrame:
    """Return the accounts most of whose original posts have a headline or are marked as a notice."""
    originals = rows.filter("is_original")
    originals = originals.filter(pl.col("author").is_in(originals.filter("is_news")["author"].implode()))
    return originals.group_by(_ACCOUNT_KEY).agg(pl.mean("is_news")).filter(pl.col("is_news") >= _MIN_NEWS_SHARE)


def _classify_by_name(accounts: pl.DataFrame, posts_news: bool = False) -> pl.DataFrame:
    type_by_name = classify_account_names(accounts["author"], posts_news)
    institutions = accounts.filter(pl.col("author").is_in(list(type_by_name)))
    return institutions.select(*_ACCOUNT_KEY, account_type=pl.col("author").replace(type_by_name))


def classify_authors(posts: pl.LazyFrame) -> pl.DataFrame:
    """Return the type of each institution among each file's authors, and `public` for look-alikes verified as personal.

    `posts` has `file`, `author`, `verified`, `text`, `is_repost` and `is_comment`. A verification value overrides the
    name. Where other posts of the file have a value, a blank one means unverified.
    """
    verification = pl.col("verified")
    is_institution = verification.str.contains(_INSTITUTION) & ~verification.str.contains(_PERSON)
    rows = posts.drop_nulls("author").select(
        *_ACCOUNT_KEY, "is_comment",
        verified=pl.when(is_institution).then(verification),
        is_personal=~is_institution & ~verification.str.contains(_UNSPECIFIED),
        is_original=~pl.col("is_repost") & ~pl.col("is_comment"),
        is_news=pl.col("text").str.contains("【[^】]{8,80}】|记者|通[报告]"),
    ).collect(engine="streaming")  # fmt: skip
    verifying_files = rows["file"].filter(rows["is_personal"].is_not_null()).unique()
    is_unverified = pl.col("file").is_in(verifying_files.implode()) & ~pl.col("is_comment")
    verified = _classify_verified_institutions(rows.select(*_ACCOUNT_KEY, "verified").drop_nulls().unique())
    personal = rows.filter(pl.col("is_personal").fill_null(is_unverified)).select(_ACCOUNT_KEY)
    undecided = rows.join(personal, on=_ACCOUNT_KEY, how="anti") if personal.height else rows
    # In ascending order of precedence.
    classifications = [
        _classify_by_name(_list_news_publishers(undecided), posts_news=True),
        _classify_by_name(undecided),
        _classify_by_name(personal).with_columns(account_type=pl.lit("public")),
        verified,
    ]
    return pl.concat(classifications).unique(_ACCOUNT_KEY, keep="last").cast(ACCOUNT_SCHEMA)


def lookup_account_types(accounts: pl.DataFrame, names: pl.Series, files: pl.Series) -> pl.Series:
    """Return the type that `accounts`, from `classify_authors`, gives each of `names` in its file; null if none."""
    rows = pl.DataFrame({"file": files, "author": names})
    return rows.join(accounts, on=_ACCOUNT_KEY, how="left", maintain_order="left")["account_type"]
