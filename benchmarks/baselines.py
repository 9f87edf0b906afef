"""Baselines built from common libraries: read, segment, score sentiment, and fit and apply topics.

Each tool runs on a sample and its time is scaled to the whole file. The topic model is fitted on the sample only, and
that time is not scaled. Places, hotspots, the forecast and the report are left out, which favours the baselines.
"""

from pathlib import Path

from benchmarks.exports import sample_texts
from benchmarks.measure import measure_seconds

COMPETENT_STACK = "pandas, jieba, scikit-learn, gensim"
SAMPLE_SIZE = 5_000
SNOWNLP_SAMPLE_SIZE = 300


def measure_baseline_stacks(export_path: Path, jieba_seconds: float) -> dict[str, float]:
    """Return the estimated seconds, by stack name, of the papers' SnowNLP stack and of a scikit-learn stack."""
    import jieba
    import pandas as pd
    from gensim.corpora import Dictionary
    from gensim.models import LdaModel
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from snownlp import SnowNLP

    texts, row_count = sample_texts(export_path, SAMPLE_SIZE)
    scale = row_count / len(texts)
    words = [[word for word in jieba.lcut(text) if len(word) > 1] for text in texts]
    dictionary = Dictionary(words)
    models: list[LdaModel] = []
    bags_of_words = [dictionary.doc2bow(post) for post in words]
    fit_seconds = measure_seconds(
        lambda: models.append(LdaModel(bags_of_words, 8, dictionary, passes=10, random_state=0))
    )
    inference_seconds = (
        measure_seconds(lambda: models[0].inference([dictionary.doc2bow(post) for post in words])) * scale
    )
    common_seconds = (
        measure_seconds(lambda: pd.read_csv(export_path, dtype=str)) + jieba_seconds + fit_seconds + inference_seconds
    )

    snownlp_texts = [text for text in texts[:SNOWNLP_SAMPLE_SIZE] if text]
    snownlp_seconds = (
        measure_seconds(lambda: [SnowNLP(text).sentiments for text in snownlp_texts]) * row_count / len(snownlp_texts)
    )
    # The labels do not matter to the time that scoring takes.
    ngram_classifier = make_pipeline(TfidfVectorizer(analyzer="char", ngram_range=(1, 3)), LogisticRegression())
    ngram_classifier.fit(texts, [index % 3 for index in range(len(texts))])
    return {
        "pandas, jieba, SnowNLP, gensim": common_seconds + snownlp_seconds,
        COMPETENT_STACK: common_seconds + measure_seconds(lambda: ngram_classifier.predict_proba(texts)) * scale,
    }
