import numpy as np
import polars as pl
import pytest

from pipeline.core.errors import InsufficientDataError, UserError
from pipeline.features.review.algorithms import candidate_models
from pipeline.features.review.algorithms.comparison import compare_models, compare_models_on_file
from pipeline.features.review.settings import OPINION_MODELS, ComparisonSettings
from pipeline.features.sentiment.algorithms import evaluation
from pipeline.features.sentiment.labelled_examples import read_examples


def write_labels_file(tmp_path, content):
    path = tmp_path / "labels.csv"
    path.write_text(content, encoding="utf-8")
    return path


def build_three_class_examples():
    words = {"negative": "太失望了", "neutral": "发布通告", "positive": "非常感谢"}
    rows = [(f"第{index}站{text}", label) for index in range(30) for label, text in words.items()]
    return pl.DataFrame(rows, schema=["text", "label"], orient="row")


def test_metrics_match_known_values():
    true_labels, probabilities = np.array([0, 0, 0, 2]), np.eye(3)[[0, 0, 2, 2]]
    assert evaluation.compute_scores(true_labels, probabilities) == pytest.approx(
        (3 / 4, 3 / 4, 5 / 6, (4 / 5 + 2 / 3) / 2)
    )
    assert evaluation.compute_confusion_matrix(true_labels, probabilities) == [[2, 0, 1], [0, 0, 0], [0, 0, 1]]
    _, auc, average_precision = evaluation.compute_curves(
        np.array([False, False, True, True]), np.array([0.1, 0.4, 0.35, 0.8])
    )
    assert (auc, average_precision) == pytest.approx((3 / 4, 5 / 6))


def test_corrected_t_test_is_more_conservative():
    first_scores, second_scores = np.array([0.81, 0.82, 0.83, 0.84, 0.85]), np.full(5, 0.8)
    # t = 0.03 / sqrt(0.00025 * (1/5 + 1/4)) = 2.828 on 4 degrees of freedom.
    assert evaluation.run_corrected_t_test(first_scores, second_scores) == pytest.approx(0.0474, abs=1e-4)
    assert evaluation.run_independent_t_test(first_scores, second_scores) < 0.01
    assert (
        evaluation.run_corrected_t_test(second_scores, second_scores)
        == evaluation.run_independent_t_test(second_scores, second_scores)
        == 1
    )
    assert evaluation.apply_holm_correction([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


def test_a_labelled_file_is_cleaned_masked_and_distinct(tmp_path):
    path = write_labels_file(tmp_path, "正文,情感\n快来人13812345678,负面\n好棒//@某人:差,正面\n好棒,1\n没有标注,\n")
    examples = read_examples(path, "polarity")
    assert examples["label"].to_list() == ["negative", "positive"]
    assert "138" not in examples["text"][0]
    assert examples["text"][1] == "好棒"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("text,mood\n今天很好,good\n", "需要“正文”"),
        ("text,polarity\n今天很好,正面\n今天很差,糟糕\n", "第2条数据的标注“糟糕”"),
        ("text,label\n今天很好,1\n今天很差,0\n", "无法判断0"),
        ("text,polarity\n转发微博,中性\n", "没有同时填写"),
    ],
)
def test_invalid_labelled_file_reports_cause(tmp_path, content, cause):
    with pytest.raises(UserError, match=cause):
        read_examples(write_labels_file(tmp_path, content), "polarity")


def test_no_model_is_tested_on_a_post_it_trained_on(monkeypatch):
    test_sizes = []

    def train_stub(trainer, name, vector_size=25):
        def predict_labels(texts):
            assert not set(texts) & set(trainer.examples["text"])
            test_sizes.append(len(texts))
            return np.eye(3, dtype=np.float32)[[0] * len(texts)]

        return predict_labels

    monkeypatch.setattr(candidate_models.Trainer, "train", train_stub)
    comparison = compare_models(
        build_three_class_examples(), ComparisonSettings(trained=("svm",), ready=(), folds=3, vector_sizes=(10, 25))
    )
    assert test_sizes == [30] * 6
    assert comparison.tables["learning"]["posts"].to_list() == [30, 60]
    assert comparison.tables["vector_sizes"]["size"].to_list() == [10, 25]
    assert comparison.tables["summary"]["accuracy"].item() == pytest.approx(1 / 3)


def test_failed_model_is_skipped_and_others_complete():
    settings = ComparisonSettings(trained=("svm", "no-such-model"), ready=("lexicon",), folds=2, learning_curve=False)
    comparison = compare_models(build_three_class_examples(), settings)
    assert set(comparison.tables["summary"]["model"]) == {"svm", "lexicon"}
    assert comparison.tables["summary"]["f1"][0] == 1
    assert list(comparison.skipped) == ["no-such-model"]
    with pytest.raises(InsufficientDataError):
        compare_models(build_three_class_examples().head(20), settings)


def test_the_command_writes_every_table(tmp_path):
    posts = build_three_class_examples().select("text", opinion=(pl.col("label") != "neutral").cast(pl.Int8))
    settings = ComparisonSettings("opinion", trained=OPINION_MODELS, ready=("default",), folds=2)
    compare_models_on_file(write_labels_file(tmp_path, posts.write_csv()), tmp_path / "out", settings)
    names = {path.stem for path in (tmp_path / "out").iterdir()}
    assert names == {"summary", "folds", "classes", "confusion", "curves", "learning"}
    assert pl.read_csv(tmp_path / "out" / "summary.csv").filter(model="nb")["f1"].item() == 1
