"""Have BERT judge which general posts hold an opinion: `python -m scripts.teach_opinion DATA WORK`.

The shipped `bert` is tuned on the public opinion set's training part, with "positive" standing for any opinion. Its
answers are left in WORK for `scripts.train_kind`.
"""

from dataclasses import replace
from pathlib import Path

import polars as pl

from pipeline.core.progress import ignore_progress
from pipeline.features.sentiment import hub
from pipeline.features.sentiment.algorithms.bert import BertEngine
from pipeline.features.sentiment.algorithms.bert_training import train_bert
from pipeline.features.sentiment.algorithms.targets import TrainingSet
from pipeline.features.sentiment.model_store import Model, get_bundled_directory
from pipeline.features.sentiment.settings import TrainingOptions
from scripts.sentiment_data import build_data_parser
from scripts.train_kind import SOFT_LABELS_FILE, add_post_columns, load_opinion_posts

COMMENT_COUNT = 8_000


def main(data_directory: Path, work_directory: Path) -> None:
    """Fine-tune BERT on the opinion set and write its soft labels for the general posts."""
    public_posts = load_opinion_posts(data_directory)
    stance = pl.col("opinion").replace_strict({1: "positive", 0: "neutral"})
    examples = TrainingSet.from_frame(public_posts.filter(split="train").select(text="own_text", polarity=stance))
    shipped_model = Model.from_directory(get_bundled_directory("bert"))
    # The side vectors and the calibration belong to sentiment.
    adapter = {
        name: value for name, value in shipped_model.weights.items() if name.startswith(("upper", "focus", "head"))
    }
    tuned_engine = train_bert(
        examples, TrainingOptions(2), ignore_progress, hub.BERT, False, replace(shipped_model, weights=adapter)
    )
    teacher = BertEngine(tuned_engine.model, "int8")

    def predict_opinion_probability(texts: pl.Series) -> pl.Series:
        return 1 - teacher.predict(texts).to_frame()["p_neutral"]

    test_posts = public_posts.filter(split="test")
    print(
        "BERT's own accuracy: "
        f"{((predict_opinion_probability(test_posts['own_text']) > 0.5) == test_posts['opinion']).mean()!r}",
        flush=True,
    )
    # The unlabelled posts are mostly comments, so SMP2020's everyday posts supply the news, quotations and adverts.
    everyday_posts = pl.read_csv(data_directory / "emotion_train.csv.gz").filter(domain="usual").select("text")
    comments = pl.read_csv(data_directory / "unlabelled.csv.gz").select("text").sample(COMMENT_COUNT, seed=0)
    general_posts = add_post_columns(pl.concat([everyday_posts, comments])).unique("own_text", maintain_order=True)
    general_posts = general_posts.join(public_posts, on="own_text", how="anti").filter(pl.col("own_text") != "")
    work_directory.mkdir(parents=True, exist_ok=True)
    general_posts.with_columns(opinion=predict_opinion_probability(general_posts["own_text"])).write_parquet(
        work_directory / SOFT_LABELS_FILE
    )


if __name__ == "__main__":
    arguments = build_data_parser(__doc__, has_work_directory=True).parse_args()
    main(arguments.data, arguments.work)
