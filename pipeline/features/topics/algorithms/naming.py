"""Selection of a distinct name for each topic: from its acts, else from the wording of its own posts."""

from collections.abc import Mapping, Sequence
from itertools import chain, count

import numpy as np
import polars as pl

from ....text.corpus import Ids
from .act_objects import ActObjects
from .engines import Weights
from .frame_names import name_frame_topic
from .subject_names import SubjectNamer
from .wording import TopicName


def name_topics(
    objects: ActObjects,
    act_probabilities: Weights,
    topic_indices: Ids,
    rules: pl.DataFrame,
    top_words: Sequence[Sequence[str]],
    earlier_names: Mapping[int, TopicName],
) -> list[TopicName]:
    """Return a distinct name per topic, given its `rules` (acts, keywords) and `top_words`.

    `act_probabilities` and `topic_indices` have a row per sampled post of `objects.context`. `earlier_names` fixes
    names by topic index, unless they contain a stop word. A topic whose name is taken is named by its leading words.
    """
    context = objects.context
    documents, namer = context.sample, SubjectNamer(context)
    names = {topic: name for topic, name in earlier_names.items() if not context.has_stop_word(name.text)}
    for topic, (acts, keywords) in enumerate(rules.select("acts", "keywords").rows()):
        if topic in names:
            continue
        words = top_words[topic]
        rows = np.flatnonzero(topic_indices == topic)
        if acts:
            name = name_frame_topic(acts, documents["body"][rows], (act_probabilities[rows] ** 2).sum(axis=0), objects)
        else:
            name = namer.select_name(keywords or words, documents[rows])
            # A quotation needs two of a few cues, but one noun of a pair supports the name.
            name = TopicName(name.text) if len(name.cues) == 2 else name
        word_lists = ("、".join(words[:length]) for length in range(3, len(words)))
        candidates = chain([name], map(TopicName, chain(word_lists, map(str, count(1)))))
        used_texts = {name.text for name in names.values()}
        names[topic] = next(name for name in candidates if name.text not in used_texts)
    return [names[topic] for topic in range(rules.height)]
