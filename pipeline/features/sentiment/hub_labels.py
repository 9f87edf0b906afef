"""Map the labels of a Hugging Face classifier to polarities and emotions."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from ...core.errors import UserError
from ...core.label_values import EMOTIONS, POLARITIES

TARGET_LABELS = tuple(dict.fromkeys(POLARITIES + EMOTIONS))
_LABEL_PATTERNS = {
    "negative": r"(very )?neg(ative)?\b.*|[12] stars?|负面|负向|消极",
    "neutral": r"neu(tral)?|3 stars|中性|中立",
    "positive": r"(very )?pos(itive)?\b.*|[45] stars|正面|正向|积极",
    "angry": r"anger|angry|disgust|愤怒|厌恶",
    "sad": r"sad(ness)?|悲伤",
    "fear": r"fear|恐惧",
    "surprise": r"surprise|惊讶|惊奇",
    "happy": r"joy|happy|happiness|love|高兴|开心|喜悦",
}


def read_label_names(directory: Path) -> list[str]:
    """Return the label names in output order. transformers omits the two default labels from `config.json`."""
    try:
        names = json.loads((directory / "config.json").read_bytes()).get("id2label") or {"0": "LABEL_0", "1": "LABEL_1"}
        return [str(names[str(index)]) for index in range(len(names))]
    except (OSError, ValueError, KeyError, AttributeError, TypeError) as error:
        raise UserError("models.damaged", folder=str(directory)) from error


def infer_target_label(label: str) -> str | None:
    """Infer a polarity or emotion from `label`.

    Return None for names like `LABEL_0`, because class order varies between models.
    """
    normalized_label = label.lower().replace("_", " ")
    return next(
        (target_label for target_label, pattern in _LABEL_PATTERNS.items() if re.fullmatch(pattern, normalized_label)),
        None,
    )


def map_labels(labels: list[str], overrides: Mapping[str, str]) -> list[str]:
    """Return each label's polarity or emotion, from `overrides` or else inferred from its name."""
    mapped_labels = [overrides.get(label) or infer_target_label(label) or "" for label in labels]
    unresolved_labels = [
        label for label, target_label in zip(labels, mapped_labels, strict=True) if target_label not in TARGET_LABELS
    ]
    if unresolved_labels := unresolved_labels + [label for label in overrides if label not in labels]:
        raise UserError(
            "models.unclear_labels", unclear=", ".join(unresolved_labels), labels=", ".join(labels), first=labels[0]
        )
    if len(set(mapped_labels)) < 2:
        raise UserError("models.one_meaning")
    return mapped_labels
