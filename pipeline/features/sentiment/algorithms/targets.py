"""Training targets from labelled texts, and calibration on a holdout set."""

import zlib
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ....core.errors import InsufficientDataError
from ....core.label_values import EMOTIONS, POLARITIES
from ....core.softmax import compute_softmax
from .engine import EMOTION_SLICE, POLARITY_SLICE
from .linear import FloatArray, fit_softmax

MIN_LABEL_COUNT = 20
CALIBRATION_SHARE = 0.12


@dataclass(frozen=True)
class TrainingSet:
    """Texts and their `targets`: polarity probabilities, then emotion probabilities, multiplied by the row's weight.

    Zeros denote a missing label, so an unlabelled text trains only word vectors and topics. Rows in `holdout_mask`
    are used only for calibration.
    """

    texts: pl.Series
    targets: FloatArray
    holdout_mask: NDArray[np.bool_]

    @classmethod
    def from_frame(cls, labelled_posts: pl.DataFrame, seed: int = 0) -> "TrainingSet":
        """Build a training set from `text`, `polarity` and optionally `emotion`. Labels may be null."""
        labels = labelled_posts["polarity"].drop_nulls()
        if len(labels) < MIN_LABEL_COUNT or labels.n_unique() < 2:
            raise InsufficientDataError("models.too_few_labels", found=len(labels), needed=MIN_LABEL_COUNT)
        targets = encode_targets(labelled_posts)
        return cls(
            labelled_posts["text"],
            targets,
            sample_by_hash(labelled_posts["text"], CALIBRATION_SHARE, seed) & targets.any(axis=1),
        )

    def with_examples(self, texts: pl.Series, targets: FloatArray) -> "TrainingSet":
        """Return a copy with `texts` and `targets` appended as training rows."""
        holdout_mask = np.concatenate([self.holdout_mask, np.zeros(len(texts), dtype=bool)])
        return TrainingSet(pl.concat([self.texts, texts]), np.vstack([self.targets, targets]), holdout_mask)

    @property
    def training_indices(self) -> NDArray[np.intp]:
        """The indices of the labelled rows outside the holdout set."""
        return np.flatnonzero(self.targets.any(axis=1) & ~self.holdout_mask)

    @property
    def has_emotions(self) -> bool:
        return int(self.targets[:, EMOTION_SLICE].any(axis=1).sum()) >= MIN_LABEL_COUNT

    @property
    def holdout_texts(self) -> pl.Series:
        return self.texts.filter(self.holdout_mask)

    def fit_calibration(
        self, features: FloatArray, initial_matrix: FloatArray | None = None, penalty: float = 10
    ) -> FloatArray:
        """Fit the matrix for `apply_calibration` on the holdout rows' logits and any further features.

        This is matrix scaling (Guo et al., "On Calibration of Modern Neural Networks"), regularised toward
        `initial_matrix` so that a few rows have little effect. The default passes the first three features through.
        """
        inputs = _append_bias_column(features)
        initial_matrix = (
            np.eye(inputs.shape[1], len(POLARITIES), dtype=np.float32) if initial_matrix is None else initial_matrix
        )
        return initial_matrix + fit_softmax(
            inputs, self.targets[self.holdout_mask, POLARITY_SLICE], penalty, inputs @ initial_matrix
        )


def apply_calibration(features: FloatArray, calibration: FloatArray) -> FloatArray:
    """Return polarity probabilities from `features` and a `calibration` matrix."""
    return compute_softmax(_append_bias_column(features) @ calibration)


def _append_bias_column(features: FloatArray) -> FloatArray:
    return np.column_stack([features, np.ones(len(features), dtype=np.float32)])


def encode_targets(labelled_posts: pl.DataFrame) -> FloatArray:
    """Return one-hot rows for `TrainingSet.targets`."""
    emotion = pl.col("emotion") if "emotion" in labelled_posts.columns else pl.lit(None)
    columns = [pl.col("polarity").cast(pl.String) == name for name in POLARITIES]
    columns += [emotion.cast(pl.String) == name for name in EMOTIONS]
    one_hot = labelled_posts.select(column.fill_null(False).alias(str(index)) for index, column in enumerate(columns))
    return one_hot.to_numpy().astype(np.float32)


def sample_by_hash(texts: pl.Series, share: float, seed: int) -> NDArray[np.bool_]:
    """Return a mask that selects about `share` of `texts` by seeded hash, so that duplicates are in the same split."""
    checksums = np.array([zlib.crc32((text or "").encode()) for text in texts], dtype=np.uint64)
    # The checksum is linear, so it is the multiplier that makes draws with different seeds unrelated.
    multiplier = np.random.default_rng(seed).integers(1 << 63, dtype=np.uint64) | np.uint64(1)
    return np.asarray((checksums * multiplier) >> np.uint64(32) < share * 2**32)
