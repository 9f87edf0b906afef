"""The runner, on a table of four small steps."""

import errno
import io
import random
from dataclasses import dataclass, replace

import polars as pl
import pytest

from pipeline.core.errors import InsufficientDataError, UserError
from pipeline.core.settings import SettingsGroup
from pipeline.engine import runner, worker
from pipeline.engine.step import Step
from pipeline.engine.step_graph import StepGraph
from pipeline.storage.results import StepOutput


@dataclass(frozen=True)
class ModeSettings(SettingsGroup):
    section = "extra"
    mode: str = "sum"


class FakePipeline:
    """Reads words, measures each in batches of two, and adds the lengths up."""

    def __init__(self):
        self.executed_steps, self.measured_texts = [], []
        self.before_batch = lambda: None
        self.steps = {
            "import": Step("import", self.read_words, reads_sources=True),
            "labelled": Step("labelled", self.measure_words, required_steps=("import",)),
            "topics": Step("topics", self.sum_lengths, required_steps=("labelled",), settings_types=(ModeSettings,)),
            "posts": Step(
                "posts", lambda context: StepOutput(), required_steps=("labelled",), optional_steps=("topics",)
            ),
        }

    @property
    def graph(self):
        return StepGraph(self.steps.values(), ["labelled"])

    def read_words(self, context):
        self.executed_steps.append("import")
        words = [word for source in context.list_sources() for word in source.path.read_text().split()]
        if "bad" in words:
            raise UserError("commands.no_file", file="bad")
        return StepOutput({"posts": pl.DataFrame({"text": words})})

    def measure_words(self, context):
        def compute_lengths(batch):
            self.before_batch()
            self.measured_texts += batch["text"].to_list()
            return batch.select(n=pl.col("text").str.len_chars())

        self.executed_steps.append("labelled")
        return StepOutput(
            {
                "posts": context.map_posts(
                    context["import"].read_table("posts"), compute_lengths, executor_type="here", batch_size=2
                )
            }
        )

    def sum_lengths(self, context):
        self.executed_steps.append("topics")
        if (mode := context.load_settings(ModeSettings).mode) != "sum":
            raise {"few": InsufficientDataError("posts.none"), "bug": ZeroDivisionError()}[mode]
        return StepOutput(metadata={"total": context["labelled"].read_table("posts")["n"].sum()})


@pytest.fixture
def pipeline(monkeypatch):
    pipeline = FakePipeline()
    monkeypatch.setattr(worker, "_PROGRESS_INTERVAL_SECONDS", -1)
    return pipeline


@pytest.fixture
def word_event(workspace):
    event = workspace.create_event("x")
    event.add_source("a.txt", io.BytesIO(b"a bb a ccc dddd eeeee"))
    return event


def enqueue_and_execute_run(pipeline, workspace, event):
    workspace.run_queue.enqueue_run(event.id)
    worker.execute_run(pipeline.graph, workspace, workspace.run_queue.claim_next_run())
    return workspace.run_queue.get_current_run(event.id)


def test_a_changed_asset_invalidates_results_batches_and_the_version(
    pipeline, workspace, word_event, tmp_path, monkeypatch
):
    pipeline.steps["labelled"] = replace(pipeline.steps["labelled"], assets=("*.txt",))
    versions, measured_counts = [], []
    for release, content in enumerate(("old", "old", "new")):
        assets_directory = tmp_path / f"assets-{release}"
        assets_directory.mkdir()
        (assets_directory / "words.txt").write_text(content)
        monkeypatch.setattr("pipeline.engine.step.ASSETS_DIRECTORY", assets_directory)
        versions.append(runner.run_pipeline(pipeline.graph, workspace, word_event).published.edition)
        measured_counts.append(len(pipeline.measured_texts))
    assert measured_counts == [5, 5, 10]
    assert versions[0] == versions[1] != versions[2]


def test_a_second_run_computes_nothing(pipeline, workspace, word_event):
    assert runner.run_pipeline(pipeline.graph, workspace, word_event)["labelled"].read_table("posts")[
        "n"
    ].to_list() == [
        1,
        2,
        1,
        3,
        4,
        5,
    ]
    pipeline.executed_steps.clear()
    assert runner.run_pipeline(pipeline.graph, workspace, word_event)["topics"].metadata == {"total": 16}
    assert pipeline.executed_steps == []


def test_an_append_measures_only_new_texts(pipeline, workspace, word_event):
    runner.run_pipeline(pipeline.graph, workspace, word_event)
    word_event.add_source("b.txt", io.BytesIO(b"bb ffffff"))
    assert runner.run_pipeline(pipeline.graph, workspace, word_event)["topics"].metadata == {"total": 24}
    assert pipeline.measured_texts == ["a", "bb", "ccc", "dddd", "eeeee", "ffffff"]


@pytest.mark.parametrize(("mode", "reason"), [("few", "posts.none"), ("bug", "workflow.unexpected")])
def test_setting_change_reruns_only_its_step_and_optional_step_may_fail(pipeline, workspace, word_event, mode, reason):
    runner.run_pipeline(pipeline.graph, workspace, word_event)
    pipeline.executed_steps.clear()
    word_event.save_settings(ModeSettings(mode))
    results = runner.run_pipeline(pipeline.graph, workspace, word_event)
    assert pipeline.executed_steps == ["topics"]
    assert "labelled" in results
    assert "topics" not in results
    assert results.get_unavailable_reasons()["topics"].key == reason


def test_new_event_is_published_before_the_topics_step(pipeline, workspace, word_event):
    posts_published = []
    pipeline.steps["topics"] = Step(
        "topics", lambda context: posts_published.append("posts" in word_event.load_results()) or StepOutput()
    )
    enqueue_and_execute_run(pipeline, workspace, word_event)
    assert posts_published == [True]
    assert "topics" in word_event.load_results()


def test_invalid_file_preserves_previous_results(pipeline, workspace, word_event):
    enqueue_and_execute_run(pipeline, workspace, word_event)
    word_event.add_source("b.txt", io.BytesIO(b"bad"))
    assert enqueue_and_execute_run(pipeline, workspace, word_event).message.key == "commands.no_file"
    assert word_event.load_results()["topics"].metadata == {"total": 16}


def test_a_cancelled_run_resumes_after_its_last_batch(pipeline, workspace, word_event):
    pipeline.before_batch = lambda: workspace.run_queue.cancel_runs(word_event.id)
    assert enqueue_and_execute_run(pipeline, workspace, word_event).state == "cancelled"
    assert pipeline.measured_texts == ["a", "bb"]
    pipeline.before_batch = lambda: None
    assert enqueue_and_execute_run(pipeline, workspace, word_event).state == "done"
    assert pipeline.measured_texts == ["a", "bb", "ccc", "dddd", "eeeee"]


def test_deleting_a_running_event_removes_its_run_and_directory(pipeline, workspace, word_event):
    pipeline.before_batch = lambda: workspace.delete_event(word_event)
    assert enqueue_and_execute_run(pipeline, workspace, word_event) is None
    assert not word_event.directory.exists()


@pytest.mark.parametrize("seed", range(3))
def test_full_disk_is_reported_and_the_run_resumes(pipeline, workspace, word_event, seed):
    remaining_batches = iter(range(seed, -1, -1))

    def raise_when_disk_full():
        if next(remaining_batches) == 0:
            raise OSError(errno.ENOSPC, "No space left on device")

    pipeline.before_batch = raise_when_disk_full
    assert enqueue_and_execute_run(pipeline, workspace, word_event).message.key == "workflow.disk_full"
    pipeline.before_batch = lambda: None
    assert enqueue_and_execute_run(pipeline, workspace, word_event).state == "done"
    assert pipeline.measured_texts == ["a", "bb", "ccc", "dddd", "eeeee"]


@pytest.mark.parametrize("seed", range(12))
def test_corrupt_files_are_rebuilt(pipeline, workspace, word_event, seed):
    runner.run_pipeline(pipeline.graph, workspace, word_event)
    rng = random.Random(seed)
    for path in rng.sample(sorted(path for path in word_event.store.root.rglob("*") if path.is_file()), 3):
        content = bytearray(path.read_bytes())
        content[rng.randrange(len(content))] ^= 1
        rng.choice(
            [
                path.unlink,
                lambda target_path=path: target_path.write_bytes(b""),
                lambda target_path=path, corrupt_content=content: target_path.write_bytes(corrupt_content),
            ]
        )()
    results = runner.run_pipeline(pipeline.graph, workspace, word_event)
    assert results.verify_checksums()
    assert results["labelled"].read_table("posts")["n"].to_list() == [1, 2, 1, 3, 4, 5]
    assert results["topics"].metadata == {"total": 16}


def test_pruning_retains_published_results_and_batch_caches(pipeline, workspace, word_event):
    runner.run_pipeline(pipeline.graph, workspace, word_event)
    word_event.add_source("b.txt", io.BytesIO(b"ffffff"))
    runner.run_pipeline(pipeline.graph, workspace, word_event)
    assert workspace.compute_prunable_bytes() > 0
    workspace.prune_caches()
    assert workspace.compute_prunable_bytes() == 0
    assert word_event.load_results().verify_checksums()
    word_event.add_source("c.txt", io.BytesIO(b"g"))
    pipeline.measured_texts.clear()
    runner.run_pipeline(pipeline.graph, workspace, word_event)
    assert pipeline.measured_texts == ["g"]


def test_step_cannot_read_undeclared_inputs(pipeline, workspace, word_event):
    pipeline.steps["import"] = Step("import", lambda context: context.load_settings(ModeSettings))
    with pytest.raises(LookupError, match="does not declare"):
        runner.run_pipeline(pipeline.graph, workspace, word_event)
