"""The identifier of the `word_vectors` step, and the polarities that the word tables compare."""

from ...posts.schema import EmptyMetadata
from ...storage.results import StepId

COMPARED_POLARITIES = ("negative", "positive")


WORD_VECTORS_STEP = StepId[EmptyMetadata]("word_vectors")
#: A word bursts only if this many posts of the period contain it.
MIN_BURST_POST_COUNT = 10
