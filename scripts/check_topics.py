"""Measures the topic model on real exports: `python -m scripts.check_topics FILE...`.

For each file it prints the stages, the topics, the default engine against gensim's on the same tokens and topic
count, and the fit on a sample against the fit on all posts.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

from pipeline.features import registry
from pipeline.features.topics.algorithms import quality
from pipeline.features.topics.algorithms.engines import ENGINES
from pipeline.features.topics.algorithms.hashtags import split_hashtags
from pipeline.features.topics.algorithms.inputs import REQUIRED_COLUMNS
from pipeline.features.topics.algorithms.sampling import (
    IS_SAMPLING_CANDIDATE,
    TrainingSample,
    build_training_sample,
    sample_post_rows,
)
from pipeline.features.topics.settings import TopicEngine, TopicSettings
from pipeline.posts.schema import LABELLED_STEP, STAGES_STEP, TOPICS_STEP, WORDS_STEP
from pipeline.storage.workspace import Workspace
from pipeline.text.corpus import Corpus

DEFAULT_SETTINGS = TopicSettings()


def _evaluate_engine(
    sample: TrainingSample, engine: TopicEngine, topic_count: int, reference: Corpus, seed_count: int
) -> str:
    """Format the mean fit time, coherence and diversity over the seeds, for both word rankings.

    Coherence is computed on the `reference` posts.
    """
    reference_matrix, rows = reference.select_words(sample.word_ids).build_matrix().tocsc(), []
    for seed in range(seed_count):
        start = time.process_time()
        weights = ENGINES[engine](sample.corpus)(topic_count, seed)
        seconds = time.process_time() - start
        displayed_words, most_probable_words = quality.select_top_words(weights), np.argsort(-weights, axis=1)[:, :10]
        scores = [
            (quality.compute_coherence(ranked_words, reference_matrix), quality.compute_diversity(ranked_words))
            for ranked_words in (displayed_words, most_probable_words)
        ]
        rows.append([seconds, *np.ravel(scores)])
    template = (
        "{:.2f} s; listed words: NPMI {:.3f}, diversity {:.2f}; most probable words: NPMI {:.3f}, diversity {:.2f}"
    )
    return f"{engine} on {len(sample.corpus):,} posts: " + template.format(*np.mean(rows, axis=0))


def check_export(path: Path, workspace: Workspace, seed_count: int) -> None:
    """Print the stages, topics and topic quality of the export at `path`."""
    event = workspace.create_event(path.stem)
    with path.open("rb") as file:
        event.add_source(path.name, file)
    results = registry.run_pipeline(workspace, event, ["topics"])
    topic_count = results[TOPICS_STEP].metadata["count"]
    print(f"{path.name}: {topic_count} topics, {results[TOPICS_STEP].metadata['unassigned']:.1%} of posts unassigned")
    for phase, start, end in results[STAGES_STEP].read_table("stages", ["phase", "start", "end"]).rows():
        print(f"  {phase}: {start:%Y-%m-%d %H:%M} until {end:%Y-%m-%d %H:%M}")
    for name, words in results[TOPICS_STEP].read_table("topics", ["name", "words"]).rows():
        print(f"    {name}:", *words)
    corpus = Corpus(results[WORDS_STEP].read_table("words"), results[WORDS_STEP].read_table("vocabulary"))
    posts = results[LABELLED_STEP].read_table("posts", (*REQUIRED_COLUMNS, "text"))
    documents = split_hashtags(posts["text"]).with_row_index("row").with_columns(posts["copies"])
    sample, full_sample = (
        build_training_sample(corpus, documents[sample_post_rows(posts, IS_SAMPLING_CANDIDATE, size)])
        for size in (DEFAULT_SETTINGS.sample, len(posts))
    )
    fits: list[tuple[TrainingSample, TopicEngine]] = [(sample, "tomotopy")]
    fits.append((full_sample, "tomotopy") if len(full_sample.corpus) > 2 * len(sample.corpus) else (sample, "gensim"))
    for fit_sample, engine in fits:
        print(
            " ",
            _evaluate_engine(
                fit_sample, engine, topic_count, corpus.select_posts(full_sample.documents["row"]), seed_count
            ),
        )


def main() -> None:
    """Check each export in a temporary workspace."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    import gensim  # noqa: F401  (so that loading it is not timed as fitting)

    with tempfile.TemporaryDirectory() as directory:
        for path in options.files:
            check_export(path, Workspace(Path(directory)), options.seeds)


if __name__ == "__main__":
    main()
