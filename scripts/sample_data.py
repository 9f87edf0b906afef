"""Build the two invented events in sample_data/ from the material in scripts/sample_material/.

    python -m scripts.sample_data

A theme's `parts` are lists of sentences, one a line; a post takes one from each, so that it reads scene, detail,
reaction. In a sentence, `{a|b}` is a choice, `<3-9>` a number, and `<name>` a part of the post's place or an entry
of `[words]`. `spells` weigh a theme or an area over time. A repost comments with the reaction of a theme that
`answers` the original. As in weibo-search's files, `retweet_id` names the original and `//@` shows the way from it.
`supplements` are written after the other rows, like a second search: each is an institution's `text` with `count`
reposts, or `count` posts from `parts` over `hours`.
"""

import csv
import io
import random
import re
import tomllib
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

MATERIAL_DIRECTORY = Path(__file__).parent / "sample_material"
OUTPUT_DIRECTORY = Path(__file__).parent.parent / "sample_data"
HEADER = (
    "id,bid,user_id,用户昵称,微博正文,头条文章url,发布位置,艾特用户,话题,转发数,评论数,点赞数,发布时间,发布工具,"
    "微博图片url,微博视频url,retweet_id,ip,user_authentication,会员类型,会员等级"
)
SYNTHETIC_SOURCE_LABEL = "合成数据"
KEY_POST_REPOST_SHARE = 0.6  # of reposts; the rest go to ordinary posts

TomlTable = dict[str, Any]


@dataclass(frozen=True)
class Account:
    """A synthetic Weibo account."""

    name: str
    province: str
    badge: str = "普通用户"


@dataclass(eq=False)
class Post:
    """A synthetic original post or repost."""

    time: datetime
    account: Account
    text: str
    reply_themes: list[str]
    checkin: str = ""
    original: "Post | None" = None
    reposts: list["Post"] = field(default_factory=list)


def compute_day_weight(weighted_intervals: list[list[float]], day: float) -> float:
    """Sum the weights of the `(start, end, weight)` intervals that contain `day`."""
    return sum(weight for start, end, weight in weighted_intervals if start <= day < end)


def split_lines(text: str) -> list[str]:
    """Return the lines of `text` without surrounding blank lines."""
    return text.strip().splitlines()


class EventGenerator:
    """Generates one event from its TOML material, deterministically for a given seed."""

    def __init__(self, name: str) -> None:
        self.common = tomllib.loads((MATERIAL_DIRECTORY / "common.toml").read_text(encoding="utf-8"))
        self.event = tomllib.loads((MATERIAL_DIRECTORY / f"{name}.toml").read_text(encoding="utf-8"))
        self.themes: dict[str, TomlTable] = {
            key: self.common["themes"].get(key, {}) | theme for key, theme in self.event["themes"].items()
        }
        self.random = random.Random(self.event["seed"])
        self.start: datetime = self.event["start"]
        self.end = self.start + timedelta(days=len(self.event["daily_posts"]))
        self.provinces: list[str] = self.common["provinces"].split()
        self.accounts: dict[str, list[Account]] = {}
        self.account_count = 0
        self.used_combinations: set[tuple[str, ...]] = set()

    def fill_template(self, sentence: str, place: dict[str, str]) -> str:
        """Expand the `{a|b}` choices and `<...>` placeholders of `sentence`."""

        def fill_placeholder(match: re.Match[str]) -> str:
            if match[1][0].isdigit():
                low, high = match[1].split("-")
                return str(self.random.randint(int(low), int(high)))
            return place.get(match[1]) or str(self.random.choice(self.event["words"][match[1]].split()))

        expanded_sentence = re.sub(r"\{(.*?)\}", lambda match: self.random.choice(match[1].split("|")), sentence)
        return re.sub(r"<(.*?)>", fill_placeholder, expanded_sentence)

    def sample_place(self, theme: TomlTable, day: float) -> dict[str, str]:
        """Sample a province, city, river and county for `theme` on `day`."""
        options = [
            (place, compute_day_weight(area["spells"], day))
            for area in self.event["areas"]
            if area["group"] in theme.get("groups", [self.event["areas"][0]["group"]])
            for place in area["places"]
        ]
        names, weights = zip(*options, strict=True)
        province, city, river, *counties = (theme.get("place") or self.random.choices(names, weights)[0]).split()
        return {"province": province, "city": city, "river": river, "county": self.random.choice(counties)}

    def sample_account(self, community: str, province: str | None = None) -> Account:
        """Return a new account, or an existing one of `community` in proportion to its post count."""
        existing_accounts = self.accounts.setdefault(f"{community} {province}", [])
        if existing_accounts and self.random.random() > self.event["accounts"] / sum(self.event["daily_posts"]):
            account = self.random.choice(existing_accounts)
        else:
            self.account_count += 1
            badge = "黄V" if self.random.random() < 0.01 else "普通用户"
            account = Account(f"虚构用户{self.account_count:05}", province or self.random.choice(self.provinces), badge)
        existing_accounts.append(account)
        return account

    def add_mood_phrases(self, sentences: list[str], theme: TomlTable, probability: float) -> list[str]:
        """Add an opener and a closer of the theme's mood, each with `probability`."""
        if "mood" not in theme:
            return sentences
        opener, closer = (
            [self.random.choice(split_lines(self.common["moods"][theme["mood"]][end]))]
            * (self.random.random() < probability)
            for end in ("openers", "closers")
        )
        return opener + sentences + closer

    def sample_sentences(self, theme: TomlTable) -> list[str]:
        """Sample one sentence from each part of `theme`, trying up to 20 times for an unused combination."""
        for _ in range(20):
            selected_sentences = [self.random.choice(split_lines(part)) for part in theme["parts"]]
            if "mood" in theme and self.random.random() < 0.2:
                del selected_sentences[self.random.choice((1, 2))]
            if tuple(selected_sentences) not in self.used_combinations:
                break
        self.used_combinations.add(tuple(selected_sentences))
        return self.add_mood_phrases(selected_sentences, theme, 0.2)

    def create_original(self, time: datetime) -> Post:
        """Create an original post at `time`."""
        day = (time - self.start) / timedelta(days=1)
        weights = [compute_day_weight(theme.get("spells", []), day) for theme in self.themes.values()]
        key = self.random.choices(list(self.themes), weights)[0]
        theme = self.themes[key]
        place = self.sample_place(theme, day)
        text = "".join(self.sample_sentences(theme))
        if self.random.random() < 0.3:
            tag = f"#{self.random.choice(theme.get('hashtags', self.event['hashtags']))}#"
            text = tag + text if self.random.random() < 0.7 else text + tag
        is_local = ("groups" in theme or "place" in theme) and not theme.get("away")
        if theme.get("voice") == "news":
            name = self.random.choice(self.event["media"] + self.event["officials"])
            account = self.create_institution_account(name)
        else:
            is_resident = is_local and self.random.random() < 0.75
            account = self.sample_account(theme.get("mood", key), place["province"] if is_resident else None)
        has_checkin = is_local and account.province == place["province"] and self.random.random() < 0.08
        checkin = f"{place['city']}·{place['county']}" if has_checkin else ""
        return Post(
            time, account, self.fill_template(text, place), theme.get("answers", [key] * ("mood" in theme)), checkin
        )

    def create_institution_account(self, name: str) -> Account:
        """Create a verified account whose province is derived from `name`."""
        return Account(name, self.provinces[sum(map(ord, name)) % len(self.provinces)], "蓝V")

    def create_repost(self, original: Post) -> Post | None:
        """Create a repost of `original` or of one of its reposts. Return None if it falls after the event's end."""
        parent = original
        if original.reposts and self.random.random() < 0.45:
            # The power favours the first reposts, which become the hubs of the cascade.
            parent = original.reposts[int(len(original.reposts) * self.random.random() ** 2.5)]
        time = parent.time + timedelta(minutes=1 + int(self.random.lognormvariate(4.9, 1.25)))
        if self.random.random() * 45 > self.common["rhythm"][time.hour]:
            time += timedelta(minutes=self.random.randint(360, 600))  # read the next morning
        if time >= self.end:
            return None
        follows_parent = parent is not original and self.random.random() < 0.7
        key = self.random.choice(parent.reply_themes if follows_parent else original.reply_themes)
        theme = self.themes[key]
        if self.random.random() < 0.25:
            text = "" if parent is not original else self.random.choice(self.common["bare_reposts"])
        else:
            reactions = self.random.sample(split_lines(theme["parts"][-1]), self.random.choice((1, 2)))
            text = self.fill_template(
                "".join(self.add_mood_phrases(reactions, theme, 0.5)), self.sample_place(theme, 0)
            )
        if parent is not original:
            text += f"//@{parent.account.name}:{parent.text}"
        post = Post(time, self.sample_account(theme.get("mood", key)), text, [key], original=original)
        original.reposts.append(post)
        return post

    def sample_post_times(self) -> list[datetime]:
        """Sample the times of original posts, weighted by the daily volume and the hourly rhythm.

        Each day's volume applies from the hour `day_begins`.
        """
        daily_counts, day_start_hour, rhythm = (
            self.event["daily_posts"],
            self.event["day_begins"],
            self.common["rhythm"],
        )
        weights = [
            (count if hour >= day_start_hour else daily_counts[max(day - 1, 0)])
            * rhythm[hour]
            * self.random.lognormvariate(0, 0.1)
            for day, count in enumerate(daily_counts)
            for hour in range(24)
        ]
        hours = self.random.choices(
            range(len(weights)), weights, k=int(sum(daily_counts) * (1 - self.event["repost_share"]))
        )
        return sorted(self.start + timedelta(hours=hour, minutes=self.random.randrange(60)) for hour in hours)

    def create_posts(self) -> list[Post]:
        """Create the posts of the themes and moments, sorted by time."""
        originals = [self.create_original(time) for time in self.sample_post_times()]
        key_posts = [
            Post(
                key_post["time"],
                self.create_institution_account(key_post["account"]),
                key_post["text"],
                key_post["answers"],
            )
            for key_post in self.event["moments"]
        ]
        repost_count = sum(self.event["daily_posts"]) - len(originals)
        repostable_posts = [post for post in originals if post.reply_themes]
        repost_weights = [min(self.random.paretovariate(0.9), 400) for _ in repostable_posts]
        key_post_weights = [key_post["pull"] for key_post in self.event["moments"]]
        targets = self.random.choices(key_posts, key_post_weights, k=int(repost_count * KEY_POST_REPOST_SHARE))
        targets += self.random.choices(repostable_posts, repost_weights, k=repost_count - len(targets))
        reposts = [post for target in targets if (post := self.create_repost(target))]
        return sorted(originals + key_posts + reposts, key=lambda post: post.time)

    def create_supplementary_posts(self) -> list[Post]:
        """Create the posts of `supplements`: figures, a rumour, its correction and off-topic posts."""
        posts = []
        for entry in self.event["supplements"]:
            if "account" in entry:
                account = self.create_institution_account(entry["account"])
                original = Post(entry["time"], account, entry["text"], entry["answers"])
                posts += [original, *filter(None, (self.create_repost(original) for _ in range(entry["count"])))]
                continue
            for _ in range(entry["count"]):
                time = entry["time"] + timedelta(minutes=self.random.randrange(60 * entry["hours"]))
                text = self.fill_template("".join(self.sample_sentences(entry)), {})
                posts.append(Post(time, self.sample_account("supplement"), text, []))
        return sorted(posts, key=lambda post: post.time)

    def iter_posts(self) -> Iterator[Post]:
        """Yield all of the event's posts in file order."""
        yield from self.create_posts()
        yield from self.create_supplementary_posts()

    def build_csv(self) -> str:
        """Return the event as CSV text in weibo-search's format."""
        ids: dict[Post, str] = {}
        user_ids: dict[str, int] = {}
        buffer = io.StringIO()
        writer = csv.writer(buffer, lineterminator="\n")
        writer.writerow(HEADER.split(","))
        for index, post in enumerate(self.iter_posts()):
            ids[post] = str(9_000_000_000_000_000 + self.event["seed"] * 10**6 + index)
            reach = len(post.reposts) + self.random.random()
            account = post.account
            writer.writerow([
                ids[post], "", user_ids.setdefault(account.name, 9_900_000_001 + len(user_ids)),
                account.name, post.text, "", post.checkin, ",".join(re.findall(r"@(.*?):", post.text)),
                ",".join(re.findall(r"#(.*?)#", post.text)), len(post.reposts),
                int(reach * self.random.lognormvariate(0.3, 0.8)), int(reach * self.random.lognormvariate(1.8, 1)),
                f"{post.time:%Y-%m-%d %H:%M}", SYNTHETIC_SOURCE_LABEL, "", "",
                ids[post.original] if post.original else "", account.province, account.badge, "非会员", 0,
            ])  # fmt: skip
        return buffer.getvalue()


def write_sample_archive(name: str, directory: Path) -> None:
    """Write NAME.zip holding NAME.csv, with a fixed date so that a rebuild changes nothing."""
    with zipfile.ZipFile(directory / f"{name}.zip", "w") as archive:
        archive.comment = b"Synthetic data: every post and account is invented."
        entry = zipfile.ZipInfo(f"{name}.csv", (2020, 1, 1, 0, 0, 0))
        entry.external_attr = 0o644 << 16
        archive.writestr(entry, EventGenerator(name).build_csv().encode("utf-8-sig"), zipfile.ZIP_DEFLATED, 9)


if __name__ == "__main__":
    for event in ("flood", "brand"):
        write_sample_archive(event, OUTPUT_DIRECTORY)
