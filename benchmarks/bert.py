"""`bert` against transformers: its host side, its CPU speed, and on CUDA its throughput and memory handling."""

from functools import partial
from typing import Any
from unittest.mock import patch

import polars as pl
import torch
import transformers

from benchmarks.measure import Measurement, measure_seconds
from pipeline.features.sentiment import hub
from pipeline.features.sentiment.algorithms import int8
from pipeline.features.sentiment.algorithms.bert import BertEngine
from pipeline.features.sentiment.algorithms.bert_tokens import MAX_TOKENS
from pipeline.features.sentiment.algorithms.cache import ModelCache
from pipeline.features.sentiment.algorithms.engine import OUTPUT_COUNT
from pipeline.features.sentiment.model_store import Model, get_bundled_directory
from pipeline.features.sentiment.settings import Precision, SentimentSettings

CPU_POST_COUNT, INT8_POST_COUNT, AGREEMENT_POST_COUNT, BASELINE_BATCH_SIZE = 160, 1_000, 4_000, 256
#: Free device memory during the out-of-memory test: less than one default batch needs.
MEMORY_HEADROOM_BYTES = 150 << 20


def _load_engine(precision: Precision = "full") -> BertEngine:
    return BertEngine(Model.from_directory(get_bundled_directory("bert")), precision)


def _load_pipeline(**options: Any) -> Any:
    return transformers.pipeline("text-classification", str(hub.fetch_model(hub.BERT)), **options)


def _measure_best_seconds(function: Any) -> float:
    return min(measure_seconds(function) for _ in range(3))


def measure_host_side(texts: pl.Series) -> list[Measurement]:
    """Time `predict` with a network that does nothing, against the bare tokenizer."""
    engine, tokenizer = _load_engine(), transformers.AutoTokenizer.from_pretrained(hub.fetch_model(hub.BERT))
    engine.batch_tokens = 32_768

    def skip_network(tokens: Any, rows: Any) -> torch.Tensor:
        return torch.zeros(len(tokens.select_rows(rows).word_counts), OUTPUT_COUNT)

    with patch.object(engine, "forward", skip_network):
        seconds = _measure_best_seconds(partial(engine.predict, texts))
    baseline_seconds = _measure_best_seconds(partial(tokenizer, texts.to_list(), verbose=False))
    return [Measurement(f"bert's host side, {len(texts):,} posts", seconds, baseline_seconds, "tokenizer", limit=1.25)]


def measure_cpu(texts: pl.Series) -> list[Measurement]:
    """Time both CPU precisions against an unbatched pipeline."""
    texts, pipeline = texts.sample(CPU_POST_COUNT, seed=0), _load_pipeline(device="cpu")
    pipeline(texts[0])
    baseline_seconds, measurements = measure_seconds(partial(pipeline, texts.to_list(), truncation=True)), []
    for precision, limit in (("auto", 0.5), ("full", None)):
        engine = _load_engine(precision)  # type: ignore[arg-type]
        engine.predict(texts.head(1))
        name = f"bert ({engine.precision} on {engine.device}), {len(texts)} posts"
        seconds = measure_seconds(partial(engine.predict, texts))
        measurements.append(Measurement(name, seconds, baseline_seconds, "transformers pipeline", limit=limit))
    return measurements


def measure_int8_agreement(texts: pl.Series) -> list[Measurement]:
    """Compare the labels of each quantized engine (Linux on x86, Windows, ARM) with those of full precision."""
    texts, default_engine = texts.sample(min(len(texts), INT8_POST_COUNT), seed=0), torch.backends.quantized.engine
    expected_labels, measurements = _load_engine().predict(texts).polarity.argmax(axis=1), []
    for name in sorted({"x86", "onednn", "qnnpack"} & set(torch.backends.quantized.supported_engines)):
        engine = _load_engine()
        engine.move_to_device("cpu")
        torch.backends.quantized.engine = name
        with patch.object(int8, "select_engine", lambda: True):
            engine.use_int8()
        error_rate = (engine.predict(texts).polarity.argmax(axis=1) != expected_labels).mean()
        measurements.append(Measurement(f"labels that differ from full precision: {name}", 100 * error_rate, unit="%"))
    torch.backends.quantized.engine = default_engine
    return measurements


def measure_gpu_throughput(texts: pl.Series) -> list[Measurement]:
    """Time `predict` against a batched half-precision pipeline and a length-sorted loop, at the same token limit."""
    engine, pipeline = _load_engine(), _load_pipeline(device="cuda", dtype=torch.float16)
    truncation = {"truncation": True, "max_length": MAX_TOKENS}

    @torch.inference_mode()
    def run_sorted_loop() -> None:
        sorted_texts = sorted(texts, key=len)
        for start in range(0, len(texts), BASELINE_BATCH_SIZE):
            batch = sorted_texts[start : start + BASELINE_BATCH_SIZE]
            inputs = pipeline.tokenizer(batch, padding=True, return_tensors="pt", **truncation)
            pipeline.model(**inputs.to("cuda")).logits.cpu()

    baselines = {
        "batched pipeline": (partial(pipeline, texts.to_list(), batch_size=BASELINE_BATCH_SIZE, **truncation), 0.5),
        "length-sorted loop": (run_sorted_loop, None),
    }
    name = f"bert on {torch.cuda.get_device_name()}, {len(texts):,} posts"
    seconds = _measure_best_seconds(partial(engine.predict, texts))
    return [
        Measurement(name, seconds, _measure_best_seconds(function), baseline_name, limit=limit)
        for baseline_name, (function, limit) in baselines.items()
    ]


def measure_gpu_agreement(texts: pl.Series) -> list[Measurement]:
    """Compare the GPU's labels with the CPU's, also after real out-of-memory errors under a per-process limit."""
    texts, engine = texts.sample(min(len(texts), AGREEMENT_POST_COUNT), seed=0), _load_engine()
    labels = {"GPU": engine.predict(texts).polarity.argmax(axis=1)}
    total_bytes = torch.cuda.get_device_properties().total_memory
    try:
        torch.cuda.empty_cache()
        torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + MEMORY_HEADROOM_BYTES) / total_bytes)
        prediction = engine.predict(texts)
        labels[f"low memory ({engine.batch_tokens:,} tokens on {engine.device})"] = prediction.polarity.argmax(axis=1)
        torch.cuda.empty_cache()
        torch.cuda.set_per_process_memory_fraction(0.0)
        cpu_labels = engine.predict(texts).polarity.argmax(axis=1)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    if engine.device != "cpu":
        raise RuntimeError(f"engine.device is {engine.device} with no free device memory; expected cpu")
    return [
        Measurement(
            f"labels that differ from the CPU's: {name}", 100 * (values != cpu_labels).mean(), limit=0.5, unit="%"
        )
        for name, values in labels.items()
    ]


def measure_gpu_eviction() -> list[Measurement]:
    """Measure the device memory that remains allocated after `bert` is evicted."""
    model_cache, initial_bytes = ModelCache(lambda: 1), torch.cuda.memory_allocated()
    model_cache.get(SentimentSettings("bert")).predict(pl.Series(["好"]))
    loaded_bytes = torch.cuda.memory_allocated() - initial_bytes
    model_cache.get(SentimentSettings("fast"))
    remaining_share = (torch.cuda.memory_allocated() - initial_bytes) / loaded_bytes
    return [
        Measurement(f"left of bert's {loaded_bytes >> 20} MB after eviction", 100 * remaining_share, limit=1, unit="%")
    ]


def measure_bert(texts: pl.Series) -> list[Measurement]:
    """Run every measurement that this machine supports."""
    if not torch.cuda.is_available():
        return [*measure_host_side(texts), *measure_cpu(texts), *measure_int8_agreement(texts)]
    return [
        *measure_host_side(texts),
        *measure_gpu_throughput(texts),
        *measure_gpu_agreement(texts),
        *measure_gpu_eviction(),
    ]
