"""Latent Dirichlet allocation (Blei, Ng and Jordan, 2003) by either engine. The same seed gives the same topics."""

from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ....text.corpus import Corpus
from ..settings import TopicEngine
from .word_groups import WordSimilarity

#: Topics by words: how often each topic is expected to use each word.
Weights = NDArray[np.floating]
#: Takes a topic count and a seed, and returns the weights fitted to the corpus that it was built for.
TopicFitter = Callable[[int, int], Weights]

WORD_PRIOR = 0.1
#: A word's prior in its cluster's topic and in the others. Small relative to counts, it mainly sets the initial state.
IN_CLUSTER_PRIOR, OUT_OF_CLUSTER_PRIOR = 1.0, 0.05
DEFAULT_SWEEP_COUNT = 120
#: More clustering restarts keep topics stable when posts are appended; a longer fit can afford more.
RESTART_COUNT_RANGE = (10, 40)
#: The last third of a chain is sampled this many times and averaged, which stabilises the word lists.
AVERAGED_STATE_COUNT = 4
GENSIM_PASS_COUNT = 10


def build_gibbs_fitter(corpus: Corpus, sweep_count: int = DEFAULT_SWEEP_COUNT) -> TopicFitter:
    """Return a fitter that runs tomotopy's collapsed Gibbs sampler on `corpus`, initialised from word clusters."""
    import tomotopy

    documents = corpus.table["words"].cast(pl.List(pl.String)).to_list()
    word_similarity = WordSimilarity.from_corpus(corpus)
    restart_count = int(np.clip(len(documents) * sweep_count // 18_000, *RESTART_COUNT_RANGE))

    def fit_topics(topic_count: int, seed: int) -> Weights:
        model = tomotopy.LDAModel(k=topic_count, alpha=0.1, eta=WORD_PRIOR, seed=seed)
        for document in documents:
            model.add_doc(document)
        priors = np.where(np.eye(topic_count), IN_CLUSTER_PRIOR, OUT_OF_CLUSTER_PRIOR).tolist()
        for word_id, cluster in enumerate(word_similarity.cluster_words(topic_count, seed, restart_count)):
            model.set_word_prior(str(word_id), priors[cluster])
        states = []
        for iteration_count in (
            sweep_count * 2 // 3,
            *[sweep_count // 3 // AVERAGED_STATE_COUNT] * AVERAGED_STATE_COUNT,
        ):
            model.train(iteration_count, workers=1)  # with more workers, the result would depend on the machine
            states.append([model.get_topic_word_dist(topic, normalize=False) for topic in range(topic_count)])
        weights = np.full((topic_count, corpus.vocabulary.height), WORD_PRIOR)
        weights[:, [int(word_id) for word_id in model.used_vocabs]] = np.mean(states, axis=0)
        return weights

    return fit_topics


def build_variational_fitter(corpus: Corpus) -> TopicFitter:
    """Return a fitter that runs gensim's online variational Bayes on `corpus`, as in the brand paper."""
    from gensim.models import LdaModel

    documents = [[(word_id, 1) for word_id in document] for document in corpus.table["words"].to_list()]

    def fit_topics(topic_count: int, seed: int) -> Weights:
        word_by_id = dict(enumerate(corpus.words))
        model = LdaModel(
            documents, topic_count, word_by_id, passes=GENSIM_PASS_COUNT, random_state=seed, eval_every=None
        )
        return model.state.get_lambda().astype(float)

    return fit_topics


ENGINES: dict[TopicEngine, Callable[[Corpus], TopicFitter]] = {
    "tomotopy": build_gibbs_fitter,
    "gensim": build_variational_fitter,
}
