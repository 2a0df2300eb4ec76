import json
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from nemo_ext.engine.checkpoint import read_weights
from nemo_ext.engine.recognizer import Recognizer
from nemo_ext.errors import InputError
from nemo_ext.scoring.cer import ErrorRate
from nemo_ext.scoring.mler import mora_errors
from nemo_ext.training.assembly import build_task
from nemo_ext.training.joining import JoinedClips
from tests.support import exact, kikitori, recipe


@pytest.fixture(scope="module")
def clips(fitted_accent):
    return list(fitted_accent.datasets.training()["synthetic"])


@pytest.fixture(scope="module")
def restored(fitted_accent):
    from nemo_ext.models.accent import AccentFastConformer

    return AccentFastConformer.restore_from(fitted_accent.run.model, map_location="cpu").eval()


@pytest.fixture(scope="module")
def exported(fitted_accent):
    fitted_accent.export()
    return fitted_accent.run.exported


@pytest.fixture(scope="module")
def lexicon(fitted_accent):
    pytest.importorskip("pynini")
    return fitted_accent.lexicon_folder


def test_it_learns_the_morae_and_keeps_its_text(fitted, fitted_accent, clips, restored):
    heard = restored.transcribe_morae([clip.load() for clip in clips])
    errors = sum(map(mora_errors, (clip.morae for clip in clips), heard, strict=True), ErrorRate())
    assert errors.rate == fitted_accent.run.read_record()["best"]["val_mler"] < 0.05
    before, after = read_weights(fitted.run.model), read_weights(fitted_accent.run.model)
    assert all(torch.equal(tensor, after[name]) for name, tensor in before.items())


@pytest.mark.parametrize("lookahead_ms", [1040, 480, 80, 0])
def test_chunks_give_what_nemo_gives_for_the_whole(fitted_accent, clips, restored, lookahead_ms):
    samples, recognizer = clips[0].load(), exact(fitted_accent.run.model)
    restored.encoder.set_default_att_context_size([70, lookahead_ms // 80])
    with torch.no_grad():
        audio = torch.from_numpy(samples)[None], torch.tensor([len(samples)])
        [whole] = restored.hearings(*restored.encode(*audio))
    restored.encoder.set_default_att_context_size([70, 13])

    stream, blocks = recognizer.stream(lookahead_ms, "accent"), []
    stream.search.listener = blocks.append
    cuts = np.sort(np.random.default_rng(0).integers(len(samples), size=30))
    results = [r for part in np.split(samples, cuts) for r in stream.feed(part)] + stream.finish()
    for head, posterior in (("pa", whole.pa), ("tt", whole.tt)):
        found = np.concatenate([block[head] for block in blocks])
        np.testing.assert_allclose(found, posterior.log_probs, atol=2e-3)
    assert [t.text for r in results if r.is_final for t in r.tokens] == whole.pa.greedy()


def test_the_export_writes_morae_from_files_and_streams(fitted_accent, exported):
    clip = fitted_accent.datasets.test()["fitted"][0].utterance
    command = "transcribe", clip.audio.path, "--model", exported
    said = "".join(clip.custom["morae"])
    assert "'" in said
    for more in ([], ["--stream"]):
        assert kikitori(*command, "--decoder", "accent", *more).stdout == said + "\n"
    assert kikitori(*command).stdout == clip.text + "\n"


def test_fusion_revises_each_segment_as_it_ends(clips, exported, lexicon):
    recognizer = Recognizer.load(exported, "cpu")
    recognizer.use_lexicon(lexicon)
    decode, seen = recognizer.fusion.decode, []

    def without_the_first(pa, text):
        seen.append(pa.greedy())
        decoded = decode(pa, text)
        return type(decoded)(pa.greedy()[1:], decoded.outcome)

    audio = np.concatenate([clips[0].load(), np.zeros(96_000, np.float32), clips[1].load()])
    plain = Recognizer.load(exported, "cpu").transcribe(audio, decoder="accent", endpoint_ms=300)
    recognizer.fusion = SimpleNamespace(decode=without_the_first)
    fused = recognizer.transcribe(audio, decoder="accent", endpoint_ms=300)
    assert len(plain.segments) > 1
    assert seen == [[token.text for token in segment.tokens] for segment in plain.segments]
    assert fused.segments[0].tokens == plain.segments[0].tokens[1:]


def test_fusion_from_the_command_line_and_in_nemo(fitted_accent, exported, lexicon, restored):
    clip = fitted_accent.datasets.test()["fitted"][1].utterance
    command = "transcribe", clip.audio.path, "--model", exported, "--lexicon", lexicon, "--stream"
    found = json.loads(kikitori(*command, "--format", "json").stdout)
    assert found["text"] == "".join(clip.custom["morae"])
    assert kikitori(*command).stdout == found["text"] + "\n"
    assert "needs endpoints" in kikitori(*command, "--endpoint-ms", 0).stderr

    restored.change_accent_decoding("fusion")
    with pytest.raises(InputError, match="lexicon"):
        restored.transcribe_morae([clip.audio.path])
    restored.change_accent_decoding(lexicon=lexicon)
    assert restored.transcribe_morae([clip.audio.path]) == [clip.custom["morae"]]
    restored.change_accent_decoding("greedy")


def test_stock_nemo_restores_it_without_the_heads(fitted_accent, stock_model):
    plain = type(stock_model).restore_from(fitted_accent.run.model, strict=False)
    torch.testing.assert_close(plain.cpu().state_dict(), stock_model.state_dict(), atol=0, rtol=0)


def test_a_plain_model_says_that_it_has_no_accent_heads(recognizer):
    with pytest.raises(InputError, match="no decoder 'accent'; choose from rnnt, ctc"):
        recognizer.stream(decoder="accent")


def test_joined_clips_keep_their_fo_labels_in_place(fitted_accent, clips):
    collate = build_task(fitted_accent.plan).collate
    first, second = clips[:2]
    pause = 2.0 - first.duration % 0.04  # so that the second begins on a frame
    batch = collate([JoinedClips([first, second], [0.0, pause], 0.0), second], "seed")
    joined, alone = (
        row[collate.spec.delay_frames : n]
        for row, n in zip(batch.targets["fo"].labels, batch.targets["fo"].lengths, strict=True)
    )
    start = round((first.duration + pause) / 0.04)
    assert alone.any()
    assert joined[start : start + len(alone) - 1].tolist() == alone[:-1].tolist()
    assert batch.morae[0] == first.morae + second.morae


def test_data_without_accent_labels_is_refused(fitted_accent, tmp_path):
    clips = [clip.utterance for clip in fitted_accent.datasets.test()["fitted"]]
    rows = [
        f"{c.audio.path}\t{c.text}\t{s}"
        for c, s in zip(clips, ["train", "dev", "test"], strict=False)
    ]
    (tmp_path / "a.tsv").write_text("\n".join(["path\ttext\tsplit", *rows]))
    own = recipe(
        "toy-accent",
        "data=own",
        f"parent.model={fitted_accent.run.model}",
        f"data.corpora.own.source={tmp_path / 'a.tsv'}",
        f"paths={{data: {tmp_path}/data, runs: {tmp_path}}}",
    )
    with pytest.raises(InputError, match=r"no training clip has accent labels.*morae=open_jtalk"):
        own.tokenizer()
