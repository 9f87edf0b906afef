"""Grouping near-copies by MinHash over character 3-grams (Broder, 1997).

Each hash keeps one byte (Li and König, 2010), so a post's signature is 32 bytes. Posts that agree in a whole band
of four are candidates, and are copies when enough of the signature agrees.
"""

import numpy as np
import polars as pl

from .segmenting import normalize_texts

HASH_COUNT = 32
BAND_COLUMNS = tuple(f"band_{band}" for band in range(HASH_COUNT // 4))
_BATCH_SIZE = 1_000  # keeps each batch in the CPU cache
#: Whether each code point is a letter or a digit. There is none beyond the first four planes.
_IS_LETTER = np.strings.isalnum(np.arange(0x40000, dtype="<u4").view("<U1"))


def _hash_uint64(values: np.ndarray) -> np.ndarray:
    """Apply the SplitMix64 finaliser."""
    values = (values ^ values >> 30) * 0xBF58476D1CE4E5B9
    values = (values ^ values >> 27) * 0x94D049BB133111EB
    return values ^ values >> 31


_MULTIPLIERS = _hash_uint64(np.arange(1, HASH_COUNT + 1, dtype=np.uint64)).astype(np.uint32) | 1


def _extract_letters(texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Return the concatenated code points of the letters and digits of `texts`, and their number in each text."""
    characters = np.frombuffer("".join(texts).encode("utf-32-le"), "<u4")
    letter_indices = np.flatnonzero(_IS_LETTER.take(characters, mode="clip"))
    ends = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)))
    return characters.take(letter_indices), np.diff(np.searchsorted(letter_indices, ends), prepend=0)


def _compute_min_hashes(letters: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Return one byte of each hash function's minimum per text. A text is padded to one 3-gram with spaces."""
    padding_lengths = np.maximum(3 - lengths, 0)
    characters = np.insert(letters, np.repeat(np.cumsum(lengths), padding_lengths), ord(" ")).astype(np.uint64)
    lengths = lengths + padding_lengths
    ends = np.cumsum(lengths)
    trigram_hashes = _hash_uint64(characters[:-2] << 42 | characters[1:-1] << 21 | characters[2:]).astype(np.uint32)
    trigram_hashes = np.delete(trigram_hashes, np.concatenate([ends[:-1] - 2, ends[:-1] - 1]))
    starts = ends - lengths - 2 * np.arange(len(lengths))
    min_hashes = np.stack(
        [np.minimum.reduceat(trigram_hashes * multiplier, starts) for multiplier in _MULTIPLIERS], axis=1
    )
    return (_hash_uint64(min_hashes.astype(np.uint64)) >> 56).astype(np.uint8)


def compute_signatures(texts: pl.Series) -> pl.DataFrame:
    """Return a MinHash signature per text, ignoring case, punctuation, links, mentions and emoticons.

    The `blank` column marks texts with no letters or digits.
    """
    signatures, blank_masks = [np.empty((0, HASH_COUNT), np.uint8)], [np.empty(0, bool)]
    normalized_texts = normalize_texts(texts).to_list()
    for start in range(0, len(texts), _BATCH_SIZE):
        letters, lengths = _extract_letters(normalized_texts[start : start + _BATCH_SIZE])
        signatures.append(_compute_min_hashes(letters, lengths))
        blank_masks.append(lengths == 0)
    bands = pl.DataFrame(np.concatenate(signatures).view("<u4"), schema=list(BAND_COLUMNS), orient="row")
    return bands.with_columns(blank=np.concatenate(blank_masks))


def group_copies(signature_table: pl.DataFrame, min_similarity: float) -> pl.DataFrame:
    """Return `copy_group` (the row of the group's first post) and `copies` (the group size) per post.

    A post joins the group of the earliest post with at least `min_similarity`. Blank posts form singleton groups.
    """
    bands = signature_table.select(BAND_COLUMNS).to_numpy(order="c")
    signature_bytes = bands.view(np.uint8)
    rows = np.flatnonzero(~signature_table["blank"].to_numpy()).astype(np.uint64)
    group_ids = np.arange(signature_table.height, dtype=np.uint32)
    for band in bands.T:
        keys = np.sort(band[rows].astype(np.uint64) << 32 | rows)
        member_rows, bucket_ids = keys.astype(np.uint32), keys >> 32
        collision_indices = np.flatnonzero(bucket_ids[1:] == bucket_ids[:-1]) + 1
        is_bucket_start = np.diff(collision_indices, prepend=-1) > 1
        candidate_rows = member_rows[collision_indices]
        earliest_rows = member_rows[np.maximum.accumulate(np.where(is_bucket_start, collision_indices - 1, 0))]
        matches = signature_bytes.take(candidate_rows, axis=0) == signature_bytes.take(earliest_rows, axis=0)
        # Each byte of `matches` is 0 or 1, so eight are counted at once.
        match_counts = sum(np.bitwise_count(matches.view(np.uint64)).T)
        similar_mask = match_counts >= min_similarity * HASH_COUNT
        copy_rows = candidate_rows[similar_mask]
        group_ids[copy_rows] = np.minimum(group_ids[copy_rows], earliest_rows[similar_mask])
    while not np.array_equal(root_ids := group_ids[group_ids], group_ids):
        group_ids = root_ids
    return pl.DataFrame({"copy_group": group_ids, "copies": np.bincount(group_ids)[group_ids].astype(np.uint32)})
