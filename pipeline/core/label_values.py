"""Allowed values of categorical post columns, separate from the schema so that settings load without Polars."""

from typing import Literal

POST_KINDS = ("opinion", "report", "help", "noise")
POLARITIES = ("negative", "neutral", "positive")
EMOTIONS = ("angry", "sad", "fear", "surprise", "happy", "neutral")
#: The reasons that the relevance model predicts.
OFF_TOPIC_REASONS = ("spam", "lottery", "fan", "rider", "other_subject")
#: Why a post is not counted. `no_content` is a bare repost; `word_list` and `manual` are the analyst's decisions.
EXCLUSION_REASONS = (*OFF_TOPIC_REASONS, "no_content", "word_list", "manual", "outside_window")
INSTITUTION_TYPES = ("media", "official", "organisation")
ACCOUNT_TYPES = (*INSTITUTION_TYPES, "public")
TEXT_ORIGINS = ("own", "news", "relayed")


DateOrder = Literal["ymd", "dmy", "mdy"]
