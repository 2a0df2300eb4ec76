import pytest
import torch
from safetensors.torch import load_file

from nemo_ext.engine import cuda_graphs
from nemo_ext.engine.folder import GPU_WEIGHTS, ExportFolder
from nemo_ext.engine.graphs import build_graphs
from nemo_ext.engine.recognizer import Recognizer
from nemo_ext.engine.torch_network import TorchNetwork

CPU = torch.device("cpu")


def live_batch(recognizer, clips):
    """The texts of streams that advance together, a chunk at a time, and end one by one."""
    streams = [recognizer.stream(endpoint_ms=None) for _ in clips]
    for stream, samples in zip(streams, clips, strict=True):
        stream.push(samples)
        stream.close()
    while recognizer.step(streams, max_frames=1):
        pass
    return [stream.results()[0].text for stream in streams]


@pytest.mark.parametrize("source", ["checkpoint", "export"])
def test_bfloat16_keeps_what_was_learnt(fitted, exported, fitted_clips, source):
    if source == "checkpoint":
        recognizer = Recognizer(*TorchNetwork.of_file(fitted.run.model, CPU, torch.bfloat16))
    else:
        folder = ExportFolder.open(exported)
        graphs = build_graphs(folder.spec, load_file(exported / GPU_WEIGHTS))
        network = TorchNetwork(folder.spec, graphs, CPU, torch.bfloat16)
        recognizer = Recognizer(network, folder.tokenizer())
    texts, clips = zip(*fitted_clips[:3], strict=True)
    assert live_batch(recognizer, clips) == list(texts)
    assert recognizer.transcribe(clips[0], decoder="ctc").text == texts[0]


def test_padding_a_replayed_batch_changes_no_text(fitted, fitted_clips, monkeypatch):
    sizes = []

    def capture(step, inputs):
        sizes.append(len(inputs[0]))
        return lambda: step(*inputs)

    monkeypatch.setattr(cuda_graphs, "capture", capture)
    network, tokenizer = TorchNetwork.of_file(fitted.run.model, CPU, torch.float32)
    network._replayed = cuda_graphs.Replayed(network._graphs["encoder"], (0, 0, 0, None, 1, 1))
    recognizer = Recognizer(network, tokenizer)
    for n_streams in (5, 4, 3, 1):  # three follow four into the same slots, beside a stale row
        texts, clips = zip(*fitted_clips[n_streams : 2 * n_streams], strict=True)
        assert live_batch(recognizer, clips) == list(texts)
    assert {8, 4, 1} <= set(sizes) <= {8, 4, 2, 1}
    assert len(sizes) == len(set(sizes)), "each size should be captured once"


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.parametrize("precision", [None, "fp32"])
def test_a_gpu_gives_the_same_text(fitted, exported, fitted_clips, precision):
    texts, clips = zip(*fitted_clips[:5], strict=True)
    for model in (fitted.run.model, exported):
        recognizer = Recognizer.load(model, "cuda", precision)
        assert live_batch(recognizer, clips) == list(texts)
        assert recognizer.transcribe(clips[0]).text == texts[0]
