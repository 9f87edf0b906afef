"""`guanchao train` and `guanchao compare`, on a small table whose label is determined by one phrase."""

import re

import polars as pl
import pytest

from pipeline.cli import main
from pipeline.features.review.settings import OPINION_MODELS

#: The polarity phrases contradict the shipped model, so only a model trained on the table can predict them.
PHRASES = {
    "polarity": {"negative": "非常感谢", "neutral": "太失望了", "positive": "发布通告"},
    "opinion": {"opinion": "我觉得处理得太差了", "none": "今日发布暴雨预警"},
}


def write_examples(directory, task="polarity", rows_per_label=40):
    rows = [
        (f"第{index}站{phrase}", label) for index in range(rows_per_label) for label, phrase in PHRASES[task].items()
    ]
    path = directory / "标注.csv"
    pl.DataFrame(rows, ["text", task], orient="row").write_csv(path)
    return path


def run_command(*arguments):
    return main([str(argument) for argument in arguments])


def test_trained_model_is_listed_and_used_by_score(tmp_path, capsys):
    examples_path, scores_path = write_examples(tmp_path), tmp_path / "scores.csv"
    assert run_command("train", examples_path, "--name", "本地模型", "--from-scratch") == 0
    assert "--sentiment 本地模型" in capsys.readouterr().out
    assert run_command("models") == 0
    assert "本地模型" in capsys.readouterr().out
    assert run_command("score", examples_path, "--sentiment", "本地模型", "--out", scores_path) == 0
    assert pl.read_csv(scores_path)["polarity"].to_list() == pl.read_csv(examples_path)["polarity"].to_list()


def test_train_does_not_overwrite_an_existing_model(tmp_path, workspace, capsys):
    def read_model_files():
        return {path: path.read_bytes() for path in (workspace.root / "models").rglob("*") if path.is_file()}

    arguments = ("train", write_examples(tmp_path), "--name", "local", "--from-scratch")
    assert run_command(*arguments) == 0
    expected_files = read_model_files()
    assert run_command(*arguments, "--seed", 1) == 1
    assert "local" in capsys.readouterr().err
    assert expected_files
    assert read_model_files() == expected_files


def test_trained_opinion_filter_is_used_by_score(tmp_path, capsys):
    examples_path, scores_path = write_examples(tmp_path, "opinion"), tmp_path / "scores.csv"
    assert run_command("train", examples_path, "--model", "opinion-filters") == 0
    printed_options = re.search(r"--opinion-filter \S+ --trained-filter \S+", capsys.readouterr().out)[0].split()
    assert run_command("score", examples_path, *printed_options, "--out", scores_path) == 0
    expected_flags = (pl.read_csv(examples_path)["opinion"] == "opinion").to_list()
    assert pl.read_csv(scores_path)["opinion"].cast(pl.Boolean).to_list() == expected_flags


def test_train_requires_a_name(tmp_path, capsys):
    assert run_command("train", write_examples(tmp_path)) == 1
    assert "--name" in capsys.readouterr().err


@pytest.mark.parametrize("command", ["train", "compare"])
@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        ("text,polarity\n雨太大了,negative\n感谢消防员,positive\n", "现有2条"),
        ("text,polarity\n雨太大了,negative\n感谢消防员,说不清\n", "说不清"),
        ("text,备注\n雨太大了,无\n", "备注"),
    ],
    ids=["too few rows", "unknown label", "no label column"],
)
def test_invalid_examples_give_one_error_and_no_output(command, content, expected_message, tmp_path, workspace, capsys):
    examples_path, output_directory = tmp_path / "labels.csv", tmp_path / "output"
    examples_path.write_text(content, "utf-8")
    options = ("--name", "local") if command == "train" else ("--out", output_directory)
    assert run_command(command, examples_path, *options) == 1
    (message,) = capsys.readouterr().err.splitlines()
    assert expected_message in message
    assert not output_directory.exists()
    assert not list(workspace.root.glob("models/*"))


def test_compare_ranks_the_trained_model_first_and_is_reproducible(tmp_path, capsys):
    options = ("--train", "fast", "--ready", "lexicon", "--folds", 3, "--posts", 90, "--no-learning-curve")
    for name in ("first", "second"):
        assert run_command("compare", write_examples(tmp_path), *options, "--out", tmp_path / name) == 0
    output_directory = tmp_path / "first"
    summary = pl.read_csv(output_directory / "summary.csv")
    assert summary.select("model", "trained").rows() == [("fast", True), ("lexicon", False)]
    assert summary["f1"][0] > 0.9 > 0.5 > summary["f1"][1]
    assert pl.read_csv(output_directory / "folds.csv").height == 2 * 3
    confusion = pl.read_csv(output_directory / "confusion.csv").filter(model="fast")
    assert confusion.select(*PHRASES["polarity"]).to_numpy().sum() == 90
    assert not (output_directory / "learning.csv").exists()
    assert "lexicon\tfalse" in capsys.readouterr().out
    assert (output_directory / "folds.csv").read_bytes() == (tmp_path / "second" / "folds.csv").read_bytes()


def test_compare_opinion_task_defaults_to_every_opinion_model(tmp_path):
    examples_path, output_directory = write_examples(tmp_path, "opinion"), tmp_path / "output"
    assert run_command("compare", examples_path, "--task", "opinion", "--folds", 2, "--out", output_directory) == 0
    assert set(pl.read_csv(output_directory / "summary.csv")["model"]) == set(OPINION_MODELS)
    assert set(pl.read_csv(output_directory / "learning.csv")["model"]) == set(OPINION_MODELS)
