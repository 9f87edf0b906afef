"""Each post's kind (opinion, report, help or noise), and whether it expresses a view or feeling.

Both are linear in the n-grams that the sentiment model has already computed, plus a few cues; `opinion`
also reads that model's answer. Help comes from
`text.help_requests`, so that a post's kind agrees with the list of requests. See assets/models/kind/README.md.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl
from safetensors.numpy import load_file
from scipy.sparse import csr_array

from ....core.label_values import POST_KINDS
from ....core.paths import ASSETS_DIRECTORY
from ....core.schema import KIND_DTYPE
from ....core.softmax import compute_softmax
from ....storage.files import compute_digest
from ....text import help_requests
from ..model_store import unpack_json
from ..settings import KindSettings
from .engine import Prediction
from .linear import FloatArray
from .ngrams import BUCKET_COUNT

WEIGHTS_PATH = ASSETS_DIRECTORY / "models" / "kind" / "weights.safetensors"
#: Noise is excluded from all statistics, so being the most probable of the four kinds is not sufficient.
NOISE_THRESHOLD = 0.5
#: Compensates for the share of opinions in the training posts.
REPORT_WEIGHT = 1.5

_FILLER_PATTERN = r"@[\w·-]+|[\s/,.:;，。：；、~～]|转发|轉發|微博|分享图片|分享视频|网页链接|(?i:repost)"
_ADVERTISING_PATTERN = (
    r"抽奖|[抽揪送]\s*[\d一两三五十]+\s*[位个名]|开奖|关注\s*[+＋并加]\s*转|转发\s*[+＋并加]|转评赞|包邮|优惠券|领券|券后|秒杀|"
    r"下单|限时|特价|折起|促销|招代理|代购|加[微vV薇]|私信.{0,4}(咨询|领|了解)|[戳点].{0,3}链接|免费领|红包|兼职|日结"
)
_CONCERN_PATTERN = r"[求救]|急需|扩散|告急|物资|被困|遇难|加油|平安|注意|🆘|🙏"
_FANDOM_PATTERN = r"打榜|签到|应援|打卡|代言人|阳光信用|每日一善|投票|守护|生日快乐"


def is_filler_only(texts: pl.Series) -> pl.Series:
    """Return a mask of texts that are empty or contain only mentions, punctuation and platform boilerplate."""
    return texts.fill_null("").str.contains(f"^(?:{_FILLER_PATTERN})*$")


def build_cue_features(posts: pl.DataFrame, features: csr_array, sentiment_words: list[str]) -> FloatArray:
    """Return features that unit-length n-grams lack: a constant, length, the sentiment word count and surface cues."""
    text = pl.col("own_text").fill_null("")
    sentiment_word_count = pl.col("feelings")
    cue_columns = posts.with_columns(feelings=text.str.extract_many(sentiment_words).list.len()).select(
        feelings=sentiment_word_count.log1p(),
        any_feeling=sentiment_word_count > 0,
        exclaims=text.str.contains_any(["!", "！"]) * 0.4,
        judges=text.str.contains_any(["太", "很", "好", "真", "喜欢", "觉得"]) * 0.4,
        emoticon=text.str.contains("[", literal=True) * 0.4,
        first_person=text.str.contains("我", literal=True) * 0.4,
        repost=pl.col("is_repost").fill_null(False),
        only_tags=text.str.contains(rf"^(?:#[^#]{{1,40}}#|{_FILLER_PATTERN})*$"),
        headline=text.str.contains("【", literal=True),
        hashtags=text.str.count_matches("#", literal=True).clip(0, 8) / 8,
        selling=text.str.count_matches(_ADVERTISING_PATTERN).clip(0, 3) / 2,
        caring=text.str.contains(_CONCERN_PATTERN),
        fandom=text.str.count_matches(_FANDOM_PATTERN).clip(0, 3) / 3,
    )
    ngram_counts = np.diff(features.indptr)
    columns = [
        np.ones(len(ngram_counts)),
        np.log1p(ngram_counts) / 5,
        ngram_counts < 12,
        ngram_counts < 30,
        cue_columns.cast(pl.Float32).to_numpy(),
    ]
    return np.column_stack(columns).astype(np.float32)


def build_sentiment_features(prediction: Prediction) -> FloatArray:
    """Return scaled sentiment log-probabilities as features.

    The sentiment model has ten times as many training posts as `opinion`.
    """
    assert prediction.emotion is not None
    return np.log(np.hstack([prediction.polarity, prediction.emotion]) + np.float32(0.02)) / np.float32(4)


@dataclass(frozen=True)
class KindModel:
    """Five columns of weights: one per kind, then the log-odds of `opinion`."""

    ngram_weights: FloatArray
    cue_weights: FloatArray
    #: For `opinion` only.
    sentiment_weights: FloatArray
    #: The lexicon as it was in training.
    sentiment_words: list[str]

    def predict_probabilities(
        self, posts: pl.DataFrame, features: csr_array, prediction: Prediction
    ) -> tuple[FloatArray, FloatArray]:
        """Return the kind probabilities, in the order of `KINDS`, and the probability of an opinion."""
        logits = (
            features @ self.ngram_weights + build_cue_features(posts, features, self.sentiment_words) @ self.cue_weights
        )
        opinion_logits = logits[:, -1] + build_sentiment_features(prediction) @ self.sentiment_weights
        return compute_softmax(logits[:, :-1]), (1 + np.tanh(opinion_logits / 2)) / 2


@cache
def load_kind_model() -> KindModel:
    """Load and cache the bundled kind model."""
    tensors = load_file(WEIGHTS_PATH)
    ngram_weights = np.zeros((BUCKET_COUNT, len(POST_KINDS) + 1), np.float32)
    ngram_weights[tensors["buckets"]] = tensors["by_ngram"]
    return KindModel(ngram_weights, tensors["by_cue"], tensors["by_feeling"], unpack_json(tensors["feeling_words"]))


@cache
def get_kind_revision() -> str:
    """Return a revision derived from the weights.

    Increment its prefix when a rule here or in help request detection changes.
    """
    return f"1-{compute_digest(WEIGHTS_PATH)[:12]}-{compute_digest(help_requests.WEIGHTS_PATH)[:12]}"


def predict_kind(
    posts: pl.DataFrame, features: csr_array, prediction: Prediction, settings: KindSettings | None = None
) -> pl.DataFrame:
    """Return `kind` and `opinion` for posts with `own_text` and `is_repost`.

    `features` and `prediction` come from `FastEngine.predict_with_features` on `own_text`.
    """
    texts = posts["own_text"]
    kind_probabilities, opinion_probabilities = load_kind_model().predict_probabilities(posts, features, prediction)
    probabilities_by_kind = dict(zip(POST_KINDS, kind_probabilities.T, strict=True))
    # A plea too vague to be a request, such as a lone "save them", still voices a feeling.
    subjective_mask = (
        probabilities_by_kind["opinion"] + probabilities_by_kind["help"]
        >= REPORT_WEIGHT * probabilities_by_kind["report"]
    )
    if settings and settings.opinion_filter != "default":
        from .opinion_filters import load_selected_filters

        opinion_probabilities = load_selected_filters(settings).predict_probabilities(settings.opinion_filter, texts)
        subjective_mask = opinion_probabilities > 0.5
    filler_mask = is_filler_only(texts)
    kind = (
        pl.when(help_requests.is_help_request(texts))
        .then(pl.lit("help", KIND_DTYPE))
        .when(filler_mask | pl.Series(probabilities_by_kind["noise"] > NOISE_THRESHOLD))
        .then(pl.lit("noise", KIND_DTYPE))
        .when(pl.Series(subjective_mask))
        .then(pl.lit("opinion", KIND_DTYPE))
        .otherwise(pl.lit("report", KIND_DTYPE))
    )
    return pl.select(kind=kind, opinion=(pl.Series(opinion_probabilities > 0.5) & ~filler_mask).cast(pl.Int8))
