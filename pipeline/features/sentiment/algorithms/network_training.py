"""Training word2vec and the networks over it."""

from collections import Counter

import numpy as np
import torch

from ....core.errors import InsufficientDataError
from ....core.progress import ProgressCallback
from ..model_store import Model, pack_json
from ..settings import TrainingOptions
from .device_runner import select_device
from .engine import POLARITY_SLICE
from .linear import FloatArray
from .network import WordNetwork, WordNetworkEngine, load_network
from .targets import TrainingSet
from .training_loop import TrainingSchedule, fit_network, to_weights
from .vocabulary import Vocabulary, split_words

EPOCHS = 6
_MAX_VOCABULARY_SIZE = 40_000
#: word2vec makes passes until it has read about this many words.
_TARGET_TOKEN_COUNT = 6_000_000


def train_word_vectors(documents: list[list[str]], vector_size: int, seed: int) -> tuple[list[str], FloatArray]:
    """Return the vocabulary and its centred, scaled skip-gram vectors.

    Rare words are split, so that characters also get vectors.
    """
    from gensim.models import Word2Vec

    counts = Counter(word for words in documents for word in words)
    if not counts:
        raise InsufficientDataError("models.no_words")
    vocabulary = Vocabulary([word for word, count in counts.most_common(_MAX_VOCABULARY_SIZE) if count > 1])
    epochs = int(np.clip(_TARGET_TOKEN_COUNT // counts.total(), 3, 10))
    sentences = [vocabulary.split_unknown_words(words) for words in documents]
    keyed_vectors = Word2Vec(
        sentences, vector_size=vector_size, sg=1, window=4, min_count=1, epochs=epochs, workers=1, seed=seed
    ).wv
    centred_vectors = keyed_vectors.vectors - keyed_vectors.vectors.mean(axis=0)
    return keyed_vectors.index_to_key, centred_vectors * 0.3 / (centred_vectors.std() + 1e-9)


def _fit_svm(network: WordNetwork, posts: list[list[int]], targets: FloatArray, seed: int) -> None:
    from sklearn.svm import LinearSVC

    labelled_rows = np.flatnonzero(targets[:, POLARITY_SLICE].any(axis=1))
    embeddings = network.vectors.weight.detach().numpy()
    true_labels = targets[labelled_rows, POLARITY_SLICE].argmax(axis=1)
    mean_vectors = np.array([embeddings[posts[row]].mean(axis=0) for row in labelled_rows])
    for polarity in range(POLARITY_SLICE.stop):
        weights, bias = np.zeros(embeddings.shape[1]), 1.0 if (true_labels == polarity).all() else -3.0
        if 0 < (true_labels == polarity).sum() < len(true_labels):
            classifier = LinearSVC(random_state=seed).fit(mean_vectors, true_labels == polarity)
            weights, bias = classifier.coef_[0], classifier.intercept_[0]
        network.head.weight.data[polarity], network.head.bias.data[polarity] = torch.tensor(weights), bias


def train_network(
    model_type: str,
    examples: TrainingSet,
    training: TrainingOptions,
    progress: ProgressCallback,
    initial_model: Model | None,
    fine_tuning_rate: float = 1e-3,
) -> WordNetworkEngine:
    """Train a network of `model_type`; unlabelled rows train only word2vec.

    `initial_model` keeps its vocabulary and is fine-tuned at the learning rate `fine_tuning_rate`.
    """
    torch.manual_seed(training.seed)
    documents = split_words(examples.texts)
    if initial_model:
        network, vocabulary = load_network(initial_model)
        packed_tokens, config = initial_model.weights["words"], initial_model.card.config
    else:
        tokens, vectors = train_word_vectors(documents, training.vector_size, training.seed)
        network = WordNetwork(model_type, len(tokens), training.vector_size)
        vocabulary = Vocabulary(tokens)
        packed_tokens = pack_json(tokens)
        network.vectors.weight.data[1:] = torch.from_numpy(vectors)
        config = {"kind": model_type, "emotions": examples.has_emotions and model_type != "svm"}
    posts, rows = [vocabulary.encode_words(document) for document in documents], examples.training_indices
    if model_type == "svm":
        _fit_svm(network, [posts[row] for row in rows], examples.targets[rows], training.seed)
    else:
        batch_size = int(np.clip(len(rows) // 60, 16, 128))
        schedule = TrainingSchedule(
            training.epochs or EPOCHS, batch_size, fine_tuning_rate if initial_model else 5e-3, seed=training.seed
        )
        network, lengths = network.to(select_device()), np.array([len(post) for post in posts])
        fit_network(
            network,
            lambda batch: network([posts[row] for row in batch]),
            rows,
            lengths,
            examples.targets,
            schedule,
            progress,
        )
    weights = {**to_weights(network.state_dict()), "words": packed_tokens}
    engine = WordNetworkEngine(Model.from_weights("network", config, weights))
    logits = engine.compute_logits([posts[row] for row in np.flatnonzero(examples.holdout_mask)], engine.forward)[
        :, POLARITY_SLICE
    ]
    engine.model = Model.from_weights("network", config, {**weights, "calibration": examples.fit_calibration(logits)})
    return engine
