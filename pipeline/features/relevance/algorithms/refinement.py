"""Evidence that is too expensive for every post: meaning, places, time and promotional cues of the borderline posts."""

import tomllib
from dataclasses import dataclass
from datetime import timedelta
from functools import cache

import numpy as np
import polars as pl

from ....core.paths import ASSETS_DIRECTORY
from ....posts.window.onset import find_onset_index
from ....text.sentence_vectors import normalize_vectors
from ....text.static_encoder import encode_texts
from ...sentiment.algorithms.linear import FloatArray
from .duplicates import IS_ORIGINAL, ContentGroups
from .event_model import PROMOTION_MIDPOINT, EventModel, compute_sigmoid
from .features import compute_burst_weight
from .ngrams import HASHTAG_PATTERN, LEAD_LENGTH, MARKUP_PATTERN, TEXT_COLUMNS
from .post_texts import PostTexts
from .region import select_elsewhere_score
from .weights import RelevanceWeights

#: What each unit of a feature adds to the model's logit and to the promotion score.
FEATURE_COEFFICIENTS = {
    "dissimilarity": (0.8, 0.0),
    "dissociation": (0.8, 0.0),
    "event_elsewhere": (4.0, 0.0),
    "late_keyword": (0.6, 0.0),
    "repeated_keyword": (-0.4, 0.0),
    "no_keyword": (-1.0, 0.0),
    "hashtag_only": (1.0, 0.0),
    "homonym": (1.2, 0.0),
    "background_chat": (1.2, 0.0),
    "no_hashtag": (0.7, 0.0),
    "campaign": (0.9, 0.0),
    "digest": (2.5, 0.0),
    "illicit": (4.0, 3.0),
    "solicitation": (1.1, 0.5),
    "fan": (3.2, 0.0),
    "safety_concern": (-3.0, 0.0),
}
_SCORE_COLUMNS = ("content_length", "body_length", "is_comment", "agreement", "off_topic_genre", "negativity")
#: A content is borderline if its logit has at most this magnitude. The closest `_MAX_BORDERLINE_COUNT` are refined.
_MAX_BORDERLINE_LOGIT, _MAX_BORDERLINE_COUNT = 5.0, 10_000
_MAX_REFERENCE_SIZE = 2_000
_MAX_TEXT_LENGTH = 400
#: A longer post that names an illicit service usually reports on it.
_MAX_ILLICIT_LENGTH = 60
#: A leading keyword is in at least this share of as many core posts as the most frequent keyword.
_MIN_RELATIVE_KEYWORD_SHARE, _MAX_LEADING_KEYWORD_COUNT = 0.3, 8
#: A leading keyword within this number of characters opens the post.
_MAX_OPENING_OFFSET = 15
#: Repeated keywords show the subject of a text above this length, and stuff a shorter one. Their count saturates.
_MAX_SHORT_LENGTH, _MAX_KEYWORD_COUNT = 60, 6
#: Below these lengths, a single keyword may be a homonym, and a post with none may be the background of a burst.
_MAX_HOMONYM_LENGTH, _MAX_CHAT_LENGTH = 45, 25
#: A shorter text that names another place is usually a remark by a witness there.
_MIN_REPORT_LENGTH = 15
_RIDGE_PENALTY = 3.0
#: A shorter text, such as a slogan, recurs without coordination. Evidence saturates at `_MAX_CAMPAIGN_SIZE` copies.
_MIN_CAMPAIGN_LENGTH, _MAX_CAMPAIGN_SIZE = 8, 12
#: The onset is searched for among this many leading posts, and counts only after `_MIN_BACKGROUND_POST_COUNT` of them.
_MAX_LEADING_POST_COUNT, _MIN_BACKGROUND_POST_COUNT = 300, 8
#: Witnesses post before the event has a name, so only posts this long before the onset get `_BEFORE_ONSET_LOGIT`.
_ONSET_TOLERANCE, _BEFORE_ONSET_LOGIT = timedelta(minutes=30), 2.5


@cache
def _load_cue_patterns() -> dict[str, str]:
    cues = tomllib.loads((ASSETS_DIRECTORY / "relevance" / "cues.toml").read_text(encoding="utf-8"))
    return {name: "|".join(patterns.split()) for name, patterns in cues.items()}


def prepare_texts(posts: pl.DataFrame) -> pl.DataFrame:
    """Return the `whole` text of `posts` (`TEXT_COLUMNS`), their `content` without own hashtags, and `has_mention`."""
    own_text, *forwarded_texts = (pl.col(name).fill_null("").str.head(_MAX_TEXT_LENGTH) for name in TEXT_COLUMNS)
    return posts.select(
        whole=pl.concat_str(own_text, *forwarded_texts, separator=" "),
        content=pl.concat_str(own_text.str.replace_all(HASHTAG_PATTERN, " "), *forwarded_texts, separator=" "),
        has_mention=own_text.str.contains("[^/复 ] ?@"),
    ).with_columns(pl.col("whole", "content").str.replace_all(MARKUP_PATTERN, " ").str.strip_chars())


@dataclass(frozen=True)
class Reference:
    """A sample of distinct `posts` from `prepare_texts`, and the probability that each is about the event."""

    posts: pl.DataFrame
    core_weights: FloatArray

    def compute_core_mean(self, expression: pl.Expr) -> float:
        """Return the mean of `expression` over `posts`, weighted by `core_weights`."""
        return float(np.average(self.posts.select(expression).to_series(), weights=self.core_weights))

    def subtract_core_mean(self, expression: pl.Expr) -> pl.Expr:
        """Return `expression` centred on its mean in the core posts."""
        return expression.cast(pl.Float32) - self.compute_core_mean(expression)

    def find_leading_keywords(self, keywords: list[str]) -> list[str]:
        """Return those of `keywords` that are most frequent in the core posts, and therefore name the event."""
        texts = self.posts["whole"].str.to_lowercase()
        counts = np.array([self.core_weights @ texts.str.contains(word, literal=True).to_numpy() for word in keywords])
        indices = np.argsort(-counts, kind="stable")[:_MAX_LEADING_KEYWORD_COUNT]
        return [keywords[index] for index in indices if counts[index] >= _MIN_RELATIVE_KEYWORD_SHARE * counts.max()]


def _compare_sentence_vectors(
    contents: pl.Series, reference: Reference, keywords: list[str], weights: RelevanceWeights
) -> tuple[FloatArray, FloatArray]:
    """Return the dissimilarity and dissociation of `contents`, ignoring `keywords`, which a homonym also has.

    Dissimilarity is 0 for a text as similar to the core posts' centroid as they are, and 1 for an unrelated text.
    Dissociation is 0 for wording that occurs with `keywords` at the average rate, and 1 for wording that never does.
    """
    masked_texts = pl.concat([contents, reference.posts["content"]]).str.replace_many(
        keywords, [" "], ascii_case_insensitive=True
    )
    vectors = encode_texts(masked_texts)
    vectors = normalize_vectors((vectors - weights.everyday_mean) @ weights.whitening) * vectors.any(1, keepdims=True)
    vectors, reference_vectors = vectors[: len(contents)], vectors[len(contents) :]
    centroid = reference.core_weights @ reference_vectors / reference.core_weights.sum()
    dissimilarities = 1 - vectors @ centroid / max(float(centroid @ centroid), 1e-3)
    has_keyword = reference.posts["whole"].str.contains_any(keywords, ascii_case_insensitive=True).to_numpy()
    gram_matrix = reference_vectors.T @ reference_vectors + _RIDGE_PENALTY * np.eye(vectors.shape[1])
    coefficients = np.linalg.solve(gram_matrix, reference_vectors.T @ (has_keyword.mean() - has_keyword))
    return dissimilarities.clip(-2, 1.5), vectors @ coefficients.astype(np.float32) / max(has_keyword.mean(), 0.1)


def _select_keyword_features(
    reference: Reference, leading_keywords: list[str], event: EventModel
) -> dict[str, pl.Expr]:
    """Return the features that describe where and how often a post has the keywords. Comments have none."""
    whole, length, is_post = pl.col("whole"), pl.col("content_length"), ~pl.col("is_comment")
    pattern = f"(?i:{'|'.join(map(pl.escape_regex, leading_keywords))})"
    has_keyword, has_hashtag = whole.str.contains(pattern), whole.str.contains(f"#[^#]*{pattern}[^#]*#")
    matches = whole.str.extract_many(event.keywords, ascii_case_insensitive=True)
    content_has_keyword = pl.col("content").str.contains_any(event.keywords, ascii_case_insensitive=True)
    keyword_count = whole.str.count_matches(pattern).clip(1, _MAX_KEYWORD_COUNT)
    opening = whole.str.replace(f"(?s){pattern}.*", "")
    keyword_delay = (opening.str.len_chars() / _MAX_OPENING_OFFSET).clip(1).log()
    missing_hashtag = (IS_ORIGINAL & ~has_hashtag) * reference.compute_core_mean(has_hashtag)
    is_involved = whole.str.contains(_load_cue_patterns()["involvement"])
    is_report = (has_keyword | (pl.col("off_topic_genre") < 0)) & ~is_involved & (length >= _MIN_REPORT_LENGTH)
    # Without a burst, the posts were found by searching for the keywords, so merely having one is no evidence.
    burst_weight = compute_burst_weight(event)
    search_features = {
        "late_keyword": reference.subtract_core_mean(keyword_delay) * IS_ORIGINAL,
        "repeated_keyword": keyword_count.log() * (length > _MAX_SHORT_LENGTH),
        "no_keyword": reference.subtract_core_mean(~has_keyword),
        # A short reply needs no keyword besides its hashtag.
        "hashtag_only": (has_hashtag & ~content_has_keyword) * (length.log1p() - 3).clip(0, 1.2),
        "homonym": missing_hashtag * ((matches.list.len() == 1) & (length < _MAX_HOMONYM_LENGTH)),
    }
    features = {
        **{name: feature * (1 - burst_weight) for name, feature in search_features.items()},
        "background_chat": ((matches.list.len() == 0) & (length < _MAX_CHAT_LENGTH)) * burst_weight,
        "no_hashtag": missing_hashtag,
        "event_elsewhere": select_elsewhere_score(whole, opening, reference.posts["whole"], reference.core_weights)
        * is_report,
    }
    return {name: feature * is_post for name, feature in features.items()}


def _compute_features(
    posts: pl.DataFrame, reference: Reference, event: EventModel, weights: RelevanceWeights
) -> pl.DataFrame:
    """Return the `FEATURE_COEFFICIENTS` columns of `posts`: `prepare_texts`, `_SCORE_COLUMNS` and `original_count`."""
    whole, length, burst_weight = pl.col("whole"), pl.col("content_length"), compute_burst_weight(event)
    leading_keywords = reference.find_leading_keywords(event.keywords)
    dissimilarities, dissociations = _compare_sentence_vectors(posts["content"], reference, leading_keywords, weights)
    # A news item, which has a bracketed headline, is also pasted by many accounts.
    is_headline = whole.str.head(LEAD_LENGTH).str.contains("【")
    is_unsupported = ~is_headline & (length >= _MIN_CAMPAIGN_LENGTH) & (pl.col("agreement") < 0)
    copy_score = pl.col("original_count").clip(1, _MAX_CAMPAIGN_SIZE).log()
    # A keyword is no cue: the event may be about fake orders or a file host.
    cues, content = _load_cue_patterns(), pl.col("content").str.replace_many(event.keywords, [" "])
    features = posts.lazy().select(
        **_select_keyword_features(reference, leading_keywords, event),
        # A short reply is dissimilar whatever its subject.
        dissimilarity=pl.Series(dissimilarities) * (length.log1p() / 2 - 1).clip(0, 1),
        dissociation=pl.Series(dissociations) * pl.when("is_comment").then(1).otherwise(burst_weight),
        campaign=copy_score * is_unsupported * (1 - pl.col("negativity")).clip(0, 1),
        digest=whole.str.head(LEAD_LENGTH).str.contains(cues["digest"]),
        illicit=content.str.contains(cues["illicit"]) & (content.str.len_chars() <= _MAX_ILLICIT_LENGTH),
        solicitation=content.str.extract_all(cues["solicitation"]).list.n_unique().clip(0, 3),
        fan=pl.col("has_mention") * whole.str.extract_all(cues["endearment"]).list.n_unique().clip(0, 2),
        safety_concern=content.str.contains(cues["safety"]) * burst_weight,
    )
    return features.cast(pl.Float32).collect()


def _select_borderline_indices(logits: FloatArray, promotion_scores: FloatArray) -> np.ndarray:
    # A comment's logit is low whatever it says, so promotional wording also makes a post borderline.
    distances = np.abs(np.maximum(logits, promotion_scores - PROMOTION_MIDPOINT))
    max_distance = _MAX_BORDERLINE_LOGIT
    if len(distances) > _MAX_BORDERLINE_COUNT:
        max_distance = min(max_distance, np.partition(distances, _MAX_BORDERLINE_COUNT)[_MAX_BORDERLINE_COUNT])
    return np.flatnonzero(distances < max_distance)


def _count_posts_before_onset(scores: pl.DataFrame, texts: PostTexts, reference: Reference) -> int:
    """Return the number of leading posts that predate the event, where they are too few to fill a period."""
    times = scores["time"].head(_MAX_LEADING_POST_COUNT)
    leading_texts = prepare_texts(texts.read_rows(list(range(len(times)))))["whole"]
    onset_index = find_onset_index(leading_texts, reference.posts["whole"])
    hashtag_indices = scores["has_event_hashtag"].head(onset_index).arg_true()
    onset_time = times[hashtag_indices[0] if len(hashtag_indices) else onset_index]
    post_count = int((times < onset_time - _ONSET_TOLERANCE).sum()) if onset_time else 0
    return post_count if post_count >= _MIN_BACKGROUND_POST_COUNT else 0


def refine_logits(
    post_logits: FloatArray,
    scores: pl.DataFrame,
    groups: ContentGroups,
    texts: PostTexts,
    event: EventModel,
    weights: RelevanceWeights,
) -> tuple[FloatArray, FloatArray]:
    """Return the refined logit of each of `groups`, and the addition to its promotion score."""
    reference_rows = groups.first_rows[:: 1 + len(groups.first_rows) // _MAX_REFERENCE_SIZE]
    reference = Reference(
        prepare_texts(texts.read_rows(reference_rows.tolist())),
        compute_sigmoid(-1 - post_logits[reference_rows]) + 1e-6,
    )
    is_before_onset = np.arange(scores.height) < _count_posts_before_onset(scores, texts, reference)
    logits = groups.compute_means(post_logits + _BEFORE_ONSET_LOGIT * is_before_onset)
    additions = np.zeros((2, len(logits)), np.float32)
    indices = _select_borderline_indices(logits, scores["promotion"].to_numpy()[groups.first_rows])
    if len(rows := groups.first_rows[indices]):
        posts = prepare_texts(texts.read_rows(rows.tolist())).with_columns(
            *scores.select(_SCORE_COLUMNS)[rows],
            original_count=groups.original_counts[indices],
        )
        features = _compute_features(posts, reference, event, weights).select(*FEATURE_COEFFICIENTS)
        additions[:, indices] = (features.to_numpy() @ [*FEATURE_COEFFICIENTS.values()]).T
    return logits + additions[0], additions[1]
