import random
import tracemalloc
from itertools import cycle, product

import numpy as np
import pytest
import torch

from nemo_ext.audio import AudioError
from nemo_ext.engine.recognizer import Recognizer
from nemo_ext.errors import InputError
from nemo_ext.models import hybrid
from tests.support import exact
from tools.check_streaming import compare, random_pieces

LOOKAHEADS = [1040, 480, 80, 0]


def final_text(results):
    return "".join(result.text for result in results if result.is_final)


def untrained(toy, *overrides):
    """A random model that emits often, as NeMo and as we run it."""
    recipe = toy("model.encoder.n_layers=2", *overrides)
    recipe.tokenizer()
    torch.manual_seed(0)
    model = hybrid.build_model(recipe.experiment.model, recipe.run.tokenizer)
    with torch.no_grad():
        for name, tensor in model.state_dict().items():
            if "pos_bias" in name or "running_" in name:  # these start as constants
                tensor.uniform_(0.5, 1.5)
        model.joint.joint_net[-1].bias[-1] += 0.5
    hybrid.save_model(model, recipe.run.model)
    return model, recipe.run.model


@pytest.mark.parametrize("lookahead_ms", LOOKAHEADS)
def test_tokens_equal_nemos_however_the_samples_are_cut(
    stock_model, recognizer, fitted_clips, lookahead_ms
):
    clips = [samples for _, samples in fitted_clips]
    longer_than_a_step = np.concatenate(clips[:6])
    agreement = compare(stock_model, recognizer, [*clips, longer_than_a_step], lookahead_ms)
    assert agreement.n_different == 0
    assert agreement.n_tokens > 300
    assert agreement.largest_frame_error < 1e-3


@pytest.mark.parametrize(
    "overrides",
    [
        ["model.encoder.xscaling=true", "model.preprocessor.features=80"],
        ["model.encoder.conv_norm_type=batch_norm", "+model.encoder.use_bias=false"],
        ["model.decoder.prednet.pred_rnn_layers=1", "model.joint.jointnet.dropout=0.2"],
        ["model.encoder.att_context_size=[12,3]", "model.encoder.subsampling_factor=4"],
    ],
    ids=lambda overrides: overrides[0].rpartition(".")[2],
)
def test_other_stock_architectures_equal_nemo(toy, fitted_clips, overrides):
    model, path = untrained(toy, *overrides)
    clips = [samples for _, samples in fitted_clips[:2]]
    for recognizer in (exact(path), Recognizer.load(path, "cpu", "fp32")):
        agreement = compare(model, recognizer, clips, recognizer.spec.lookaheads_ms[0])
        assert agreement.n_different == 0
        assert agreement.largest_frame_error < 1e-3
    n_frames = sum(map(len, clips)) / 16_000 / recognizer.spec.frame_seconds
    assert agreement.n_tokens > n_frames, "some frames should emit several tokens"


@pytest.mark.parametrize("lookahead_ms", LOOKAHEADS)
def test_pytorch_equals_nemo_too(stock_model, fitted, fitted_clips, lookahead_ms):
    clips = [samples for _, samples in fitted_clips[:2]]
    agreement = compare(stock_model, exact(fitted.run.model), clips, lookahead_ms)
    assert agreement.n_different == 0
    assert agreement.n_tokens > 20
    assert agreement.largest_frame_error < 1e-3


@pytest.fixture(scope="module")
def int8(fitted):
    return Recognizer.load(fitted.run.model, "cpu", "int8")


@pytest.mark.parametrize("decoder", ["rnnt", "ctc"])
def test_int8_keeps_what_was_learnt(int8, fitted_clips, decoder):
    for text, samples in fitted_clips:
        assert int8.transcribe(samples, decoder=decoder).text == text


def test_int8_gives_the_same_alone_in_pieces_and_among_other_streams(int8, fitted_clips):
    def heard(segments):
        finals = (segment for segment in segments if segment.is_final)
        return [[(t.id, t.text, t.start, t.end) for t in final.tokens] for final in finals]

    rng, clips = random.Random(0), [samples for _, samples in fitted_clips]
    clips[0] = np.concatenate(clips[:5])
    clips[1] = clips[1] * 30  # would set the scale of a whole batch
    cases = list(zip(clips, cycle(product(LOOKAHEADS, ["rnnt", "ctc"]))))
    alone = [heard(int8.transcribe(samples, *options).segments) for samples, options in cases]
    assert sum(map(bool, alone)) >= 10

    for (samples, options), expected in zip(cases, alone, strict=True):
        stream = int8.stream(*options)
        results = [r for piece in random_pieces(samples, rng) for r in stream.feed(piece)]
        assert heard(results + stream.finish()) == expected

    feeds = {int8.stream(*options): random_pieces(samples, rng) for samples, options in cases}
    results = {stream: [] for stream in feeds}
    while feeds:
        for stream, pieces in list(feeds.items()):
            if (piece := next(pieces, None)) is None:
                stream.close()
                del feeds[stream]
            else:
                stream.push(piece)
        int8.advance(results)
        for stream, found in results.items():
            found += stream.results()
    assert list(map(heard, results.values())) == alone


def test_a_clip_may_end_anywhere_in_a_chunk(stock_model, recognizer, fitted_clips):
    samples = np.concatenate([samples for _, samples in fitted_clips[:2]])
    ends = [160, 161, 400, 1279, 1280, 1281, *range(30_000, 30_000 + 14 * 1280, 1111)]
    agreement = compare(stock_model, recognizer, [samples[:end] for end in ends], 1040)
    assert agreement.n_different == 0
    assert agreement.largest_frame_error < 1e-3


def test_one_sample_at_a_time(recognizer, fitted_clips):
    text, samples = fitted_clips[0]
    stream = recognizer.stream()
    results = [result for sample in samples[:, None] for result in stream.feed(sample)]
    assert final_text(results + stream.finish()) == text


@pytest.mark.parametrize("decoder", ["rnnt", "ctc"])
def test_text_comes_as_it_is_heard_and_is_never_taken_back(recognizer, fitted_clips, decoder):
    for text, samples in fitted_clips[:4]:
        stream = recognizer.stream(decoder=decoder)
        early = [
            r for piece in random_pieces(samples, random.Random(1)) for r in stream.feed(piece)
        ]
        assert early
        settled = ""
        for result in early + stream.finish():
            assert text.startswith(settled + result.text)
            settled += result.text * result.is_final
        assert settled == text


def test_memory_does_not_grow_with_the_length_of_a_stream(recognizer):
    def peak(seconds):
        tracemalloc.start()
        recognizer.transcribe(np.zeros(16_000, np.float32) for _ in range(seconds))
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return peak

    assert peak(300) < 1.2 * peak(40)


@pytest.mark.parametrize("n_samples", [0, 1, 159])
def test_less_than_a_frame_gives_no_text(recognizer, n_samples):
    assert recognizer.transcribe([np.zeros(n_samples, np.float32)]).text == ""


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        (np.zeros((9, 2)), "mono"),
        (np.zeros(9, np.int16), "int16"),
        ([0.0, np.nan], "NaN"),
        ([9999.0], "32768"),
    ],
)
def test_wrong_samples_are_refused(recognizer, samples, message):
    with pytest.raises(AudioError, match=message):
        recognizer.stream().feed(samples)


def test_a_finished_stream_takes_no_more(recognizer):
    stream = recognizer.stream()
    stream.finish()
    with pytest.raises(InputError, match="finished"):
        stream.feed(np.zeros(9))


@pytest.mark.parametrize(
    "setting", ["preprocessor.normalize=per_feature", "encoder.causal_downsampling=false"]
)
def test_a_model_that_cannot_stream_is_refused_by_its_setting(toy, setting):
    _, path = untrained(toy, f"model.{setting}")
    with pytest.raises(InputError, match=f"cannot be streamed: {setting.partition('=')[0]}"):
        Recognizer.load(path)
