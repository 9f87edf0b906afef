import logging
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from pipeline.core.errors import UserError
from pipeline.features.sentiment import cache_status, model_store
from pipeline.features.sentiment.algorithms import device_runner
from pipeline.features.sentiment.algorithms.cache import ModelCache
from pipeline.features.sentiment.algorithms.device_runner import NetworkEngine
from pipeline.features.sentiment.settings import SentimentSettings


def create_recording_cache(budget):
    loaded_names = []

    def load_engine(settings, progress):
        loaded_names.append(settings.model)
        return SimpleNamespace(size=100, device="cpu", precision="float32")

    return ModelCache(lambda: budget, load_engine), loaded_names


def test_concurrent_callers_load_model_once():
    model_cache, loaded_names = create_recording_cache(1_000)
    with ThreadPoolExecutor(4) as executor:
        engines = list(executor.map(model_cache.get, [SentimentSettings("a", budget_seconds=n) for n in range(8)]))
    assert loaded_names == ["a"]
    assert all(engine is engines[0] for engine in engines)


def test_cache_evicts_least_recently_used_model():
    model_cache, loaded_names = create_recording_cache(250)
    for name in "abacab":
        model_cache.get(SentimentSettings(name))
    assert loaded_names == ["a", "b", "c", "b"]
    assert [model.name for model in model_cache.list_loaded_models()] == ["b", "a"]


def test_a_model_larger_than_the_budget_still_runs():
    model_cache, loaded_names = create_recording_cache(1)
    for name in "abb":
        model_cache.get(SentimentSettings(name))
    assert (loaded_names, len(model_cache.list_loaded_models())) == (["a", "b"], 1)


def test_changed_files_are_loaded_again():
    model_cache, loaded_names = create_recording_cache(1_000)
    for value in (1, 1, 2):
        model_store.Model.from_weights("fast", {}, {"weight": np.array([value])}).save(
            model_store.get_model_directory("mine")
        )
        model_cache.get(SentimentSettings("mine"))
    assert (len(loaded_names), len(model_cache.list_loaded_models())) == (2, 1)


def test_the_budget_comes_from_the_environment(monkeypatch):
    monkeypatch.setenv(cache_status.MEMORY_BUDGET_VARIABLE, "512")
    assert cache_status.get_memory_budget() == 512 * 2**20
    monkeypatch.setenv(cache_status.MEMORY_BUDGET_VARIABLE, "2GB")
    with pytest.raises(UserError, match="2GB"):
        cache_status.get_memory_budget()


@pytest.mark.parametrize(
    ("cuda", "mps", "expected_device"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")]
)
def test_devices_are_tried_in_order(monkeypatch, cuda, mps, expected_device):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert device_runner.select_device() == expected_device


class FakeModule(torch.nn.Module):
    """A module stub that records its dtype and raises an out-of-memory error on CUDA unless `fits_in_memory`."""

    def __init__(self, fits_in_memory):
        super().__init__()
        self.fits_in_memory, self.dtype = fits_in_memory, None

    def to(self, target):
        if target == "cuda" and not self.fits_in_memory:
            raise torch.OutOfMemoryError("CUDA out of memory")
        self.dtype = target if isinstance(target, torch.dtype) else self.dtype
        return self


class SummingEngine(NetworkEngine):
    """An engine that sums each post's tokens on a simulated GPU with a capacity of `max_tokens`."""

    def __init__(self, max_tokens, fits_in_memory=True):
        self.max_tokens, self.batches = max_tokens, []
        super().__init__(model_store.Model.from_weights("test", {}, {}), FakeModule(fits_in_memory), output_count=1)

    def forward(self, batch):
        if self.device != "cpu" and len(batch) * max(map(len, batch)) > self.max_tokens:
            raise RuntimeError("MPS backend out of memory")
        self.batches.append([len(post) for post in batch])
        return torch.tensor([[sum(post)] for post in batch])

    def predict(self, texts):
        raise NotImplementedError


@pytest.fixture
def fake_gpu(monkeypatch):
    monkeypatch.setattr(device_runner, "select_device", lambda: "cuda")
    monkeypatch.setattr(torch.cuda, "empty_cache", lambda: None)


POSTS = [[index] * (1 + index % 7) for index in range(200)]


def test_gpu_out_of_memory_reduces_length_sorted_batches(fake_gpu):
    engine = SummingEngine(max_tokens=100)
    assert engine.compute_logits(POSTS, engine.forward)[:, 0].tolist() == [sum(post) for post in POSTS]
    assert (engine.device, engine.module.dtype) == ("cuda", torch.float16)
    lengths = [length for batch in engine.batches for length in batch]
    assert lengths == sorted(map(len, POSTS), reverse=True)


def test_gpu_out_of_memory_on_single_post_falls_back_to_cpu(fake_gpu, caplog):
    engine = SummingEngine(max_tokens=3)
    with caplog.at_level(logging.WARNING):
        assert engine.compute_logits(POSTS, engine.forward)[:, 0].tolist() == [sum(post) for post in POSTS]
    assert (engine.device, engine.module.dtype) == ("cpu", torch.float32)
    assert "out of memory" in caplog.text


def test_a_model_that_does_not_fit_the_gpu_starts_on_the_cpu(fake_gpu):
    assert SummingEngine(max_tokens=100, fits_in_memory=False).device == "cpu"


def test_non_memory_errors_propagate(fake_gpu, monkeypatch):
    engine = SummingEngine(max_tokens=100)
    monkeypatch.setattr(engine, "forward", lambda batch: torch.ones(2) @ torch.ones(3))
    with pytest.raises(RuntimeError, match="size"):
        engine.compute_logits(POSTS, engine.forward)
