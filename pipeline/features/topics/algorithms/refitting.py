"""Fitting, numbering and naming of an event's topics, continuing those of an earlier fit."""

from collections.abc import Callable, Collection, Sequence
from functools import partial

import numpy as np
import polars as pl

from ....core.progress import ProgressCallback
from ....posts.schema import ALL_STAGES, TopicFitMetadata
from ....posts.settings import TopicAnchor
from ....posts.topic_edits import COMPARED_WORD_COUNT
from ....text.corpus import Ids
from ..settings import TopicSettings
from . import quality
from .act_model import ActModel
from .act_objects import ActObjects
from .assignment import RULES_SCHEMA, assign_documents, assign_topics
from .discovery import Discovery, discover_topics
from .drift import compute_word_shares
from .engines import Weights
from .fitting import TopicModel
from .identity import MIN_NAME_SIMILARITY, Predecessor, continue_topics, order_topics, restore_anchored_topics
from .inputs import TopicInputs
from .naming import name_topics
from .sampling import IS_SAMPLING_CANDIDATE, TrainingSample, build_training_sample, sample_post_rows
from .subject_names import SubjectNamer
from .tagging import build_tagger
from .topic_fit import NO_TOPIC, TopicFit
from .wording import TopicName, WordingContext

#: The tagger keeps this many of the most frequent words whole.
TAGGED_WORD_COUNT = 600
#: A post of a topic that is rebuilt from an anchor contains this many of the anchor's words.
RESTORED_KEYWORD_COUNT = 2


def _identify_topics(
    sample: TrainingSample,
    discovery: Discovery,
    assign_sample: Callable[[pl.Series, TopicModel, pl.DataFrame], tuple[Ids, Weights]],
    earlier_fit: TopicFit | None,
    edited_topics: Collection[int],
    anchors: Sequence[TopicAnchor],
) -> tuple[TopicModel, pl.DataFrame, dict[int, Predecessor]]:
    """Return the model extended by the edited topics that it lacks, each topic's rules and `words`, and the
    predecessors by topic index.
    """
    model, rules, corpus = discovery.model, discovery.rules, sample.corpus
    predecessors: dict[int, Predecessor] = {}
    earlier_words = earlier_fit.identities["words"].to_list() if earlier_fit else []
    if earlier_fit:
        topic_indices = assign_sample(corpus.vocabulary["word"], model, rules)[0]
        earlier_indices = assign_sample(earlier_fit.vocabulary, earlier_fit.model, earlier_fit.identities)[0]
        edited_indices = [topic - 1 for topic in edited_topics]
        model, predecessors = continue_topics(model, corpus, topic_indices, earlier_indices, edited_indices)
        appended_indices = [old.index for index, old in sorted(predecessors.items()) if index >= rules.height]
        rules = pl.concat([rules, earlier_fit.identities.select(RULES_SCHEMA.names())[appended_indices]])
    words = [
        earlier_words[predecessors[index].index]
        if index in predecessors
        else [corpus.words[word_id] for word_id in ids]
        for index, ids in enumerate(quality.select_top_words(model.weights_by_stage[ALL_STAGES], COMPARED_WORD_COUNT))
    ]
    for anchor, weights in restore_anchored_topics(corpus, words, anchors).items():
        model = model.append_topics(weights[None])
        rules = pl.concat(
            [rules, pl.DataFrame([([], list(anchor), RESTORED_KEYWORD_COUNT, 0)], RULES_SCHEMA, orient="row")]
        )
        words.append(list(anchor))
    return model, rules.with_columns(words=pl.Series(words, dtype=pl.List(pl.String))), predecessors


def refit_topics(
    inputs: TopicInputs,
    settings: TopicSettings,
    earlier_fit: TopicFit | None,
    edited_topics: Collection[int],
    report_progress: ProgressCallback,
) -> tuple[TopicFit, pl.DataFrame]:
    """Return a new fit and the result of `assign_topics` under it.

    Topics that continue one of `earlier_fit` inherit its identity. None of its `edited_topics` (numbers) is dropped.
    """
    counted_mask = inputs.posts["counted"]
    rows = sample_post_rows(inputs.posts, IS_SAMPLING_CANDIDATE, settings.sample, settings.seed)
    sample = build_training_sample(inputs.corpus, inputs.load_documents(rows), inputs.stop_words, inputs.dictionary)
    vocabulary, documents = sample.corpus.vocabulary["word"], sample.documents
    is_per_stage = settings.per_stage and inputs.stages is not None
    stages = inputs.post_stages[documents["row"].to_numpy()] if is_per_stage else None
    search_words = inputs.corpus.vocabulary.filter("search_word")["word"].to_list()
    tag_text = build_tagger(inputs.dictionary, search_words + sample.corpus.words[:TAGGED_WORD_COUNT])
    objects = ActObjects(WordingContext(documents, search_words, inputs.stop_words, tag_text))
    act_model, act_probabilities = ActModel.fit(documents, search_words, is_hazard=bool(objects.hazard))
    namer = SubjectNamer(objects.context)
    discovery = discover_topics(sample, act_probabilities, namer, settings, stages, report_progress)
    assign_sample = partial(assign_documents, inputs.corpus, documents, act_probabilities)
    model, identities, predecessors = _identify_topics(
        sample, discovery, assign_sample, earlier_fit, edited_topics, inputs.anchors
    )
    earlier_names = {
        index: TopicName(*earlier_fit.identities.select("name", "cues", "is_personal").row(old.index))
        for index, old in predecessors.items()
        if earlier_fit and old.similarity >= MIN_NAME_SIMILARITY
    }
    top_word_ids = quality.select_top_words(model.weights_by_stage[ALL_STAGES])
    top_words = [vocabulary.gather(word_ids).to_list() for word_ids in top_word_ids]
    topic_indices = assign_sample(vocabulary, model, identities)[0]
    names = name_topics(objects, act_probabilities, topic_indices, identities, top_words, earlier_names)
    identities = identities.with_columns(
        name=pl.Series([name.text for name in names]),
        is_personal=pl.Series([name.is_personal for name in names]),
        cues=pl.Series([name.cues for name in names], dtype=pl.List(pl.String)),
    )
    metadata: TopicFitMetadata = {
        "count": identities.height,
        "suggested": discovery.suggested_count,
        "fitted_on": documents.height,
        "counted_posts": int(counted_mask.sum()),
        "coherence": quality.compute_coherence(top_word_ids, sample.corpus.build_matrix().tocsc()),
        "diversity": quality.compute_diversity(top_word_ids),
    }
    fit = TopicFit(
        vocabulary,
        model,
        act_model,
        identities,
        discovery.curve,
        compute_word_shares(inputs.corpus, counted_mask),
        metadata,
    )
    assignments = assign_topics(inputs, fit)
    post_indices = assignments["fitted"].to_numpy()
    topic_sizes = np.bincount(
        post_indices[counted_mask.to_numpy() & (post_indices != NO_TOPIC)], minlength=identities.height
    )
    order = order_topics(topic_sizes, predecessors)
    # The extra last element maps `NO_TOPIC` to itself.
    new_indices = np.full(identities.height + 1, NO_TOPIC, np.int32)
    new_indices[order] = np.arange(len(order))
    return fit.reorder_topics(order), assignments.with_columns(fitted=new_indices[post_indices])
