import huggingface_hub
import pytest
import torch
from huggingface_hub.utils._runtime import is_xet_available

from pipeline.features.sentiment import hub
from pipeline.features.sentiment.algorithms import int8


@pytest.mark.skipif(
    not {"onednn", "qnnpack", "x86"} <= set(torch.backends.quantized.supported_engines), reason="needs Linux on x86"
)
@pytest.mark.parametrize(("machine", "expected_engine"), [("AMD64", "onednn"), ("aarch64", "qnnpack")])
def test_int8_works_with_the_engines_of_windows_and_arm(monkeypatch, machine, expected_engine):
    monkeypatch.setattr(int8.platform, "machine", lambda: machine)
    previous_engine = torch.backends.quantized.engine
    torch.backends.quantized.engine = "onednn"
    try:
        torch.manual_seed(0)
        linear, inputs = torch.nn.Linear(64, 32), torch.randn(4, 10, 64)
        inputs[0] = inputs[0].abs()  # alone, this post would get an asymmetric quantization range
        assert int8.select_engine()
        assert torch.backends.quantized.engine == expected_engine
        quantized = int8.Int8Linear(linear, inputs.abs().amax((0, 1)))
        with torch.inference_mode():
            assert (quantized(inputs) - linear(inputs)).norm() < 0.02 * linear(inputs).norm()
            assert torch.allclose(quantized(inputs)[:1], quantized(inputs[:1]), atol=1e-6)
    finally:
        torch.backends.quantized.engine = previous_engine


def test_mirror_download_does_not_use_xet(monkeypatch, tmp_path):
    xet_states = []

    def download_snapshot(*arguments, **options):
        xet_states.append(is_xet_available())
        (tmp_path / "config.json").touch()
        (tmp_path / "model.safetensors").touch()
        return str(tmp_path)

    monkeypatch.setenv("HF_ENDPOINT", "https://mirror.invalid")
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_XET", False)
    monkeypatch.setattr(huggingface_hub, "snapshot_download", download_snapshot)
    assert hub.fetch_model(hub.ModelSource("example/model")) == tmp_path
    assert xet_states == [False]
