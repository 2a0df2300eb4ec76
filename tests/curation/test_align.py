import numpy as np
import pytest
import soundfile
import torch
from omegaconf import OmegaConf

from nemo_ext.audio import AudioError, AudioFile
from nemo_ext.corpora.btsj import MIN_CONFIDENCE
from nemo_ext.curation.align import Aligner, Segment
from nemo_ext.curation.align_emissions import UNKNOWN, CtcModel
from nemo_ext.errors import InputError
from nemo_ext.models.pretrained import restore
from nemo_ext.text.normalize import normalize_for_training
from tests.corpora.btsj_fixture import write_btsj
from tests.support import prepared, write
from tools.check_alignment import Accuracy, Part, join, measure


@pytest.fixture(scope="module")
def model(fitted, fitted_clips, tmp_path_factory):
    """`fitted` knows a sentence only at the start of a file, until it has heard some joined."""
    hybrid = restore(fitted.run.model, torch.device("cpu"))  # in eval mode: no masking
    optimizer = torch.optim.AdamW(hybrid.requires_grad_().parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 2e-3, total_steps=150)
    rng = np.random.default_rng(1)
    for _ in range(150):
        pieces, tokens = [], []
        for n in rng.integers(len(fitted_clips), size=4):
            text, samples = fitted_clips[n]
            seconds = rng.uniform(0, 2) * (4 if rng.random() < 0.1 else 1)
            pieces += [rng.normal(0, 1e-4, round(seconds * 16_000)), samples]
            tokens += hybrid.tokenizer.text_to_ids(normalize_for_training(text, False))
        audio = torch.from_numpy(np.concatenate(pieces)).float()[None]
        encoded, n_frames = hybrid(
            input_signal=audio, input_signal_length=torch.tensor([audio.shape[1]])
        )
        optimizer.zero_grad()
        hybrid.ctc_loss(
            log_probs=hybrid.ctc_decoder(encoder_output=encoded),
            targets=torch.tensor([tokens]),
            input_lengths=n_frames,
            target_lengths=torch.tensor([len(tokens)]),
        ).backward()
        torch.nn.utils.clip_grad_norm_(hybrid.parameters(), 1.0)
        optimizer.step()
        schedule.step()
    path = tmp_path_factory.mktemp("align") / "m.nemo"
    hybrid.save_to(str(path))
    return path


@pytest.fixture(scope="module")
def aligner(model):
    return Aligner(model, "cpu")


@pytest.fixture
def wav(tmp_path):
    return tmp_path / "joined.wav"


def texts(parts):
    return [part.text for part in parts if part.text is not None]


@pytest.mark.parametrize("faults", [0, 0.5])
def test_joined_clips_are_cut_in_their_gaps(aligner, fitted_clips, wav, faults):
    parts = join(fitted_clips, wav, 200, faults)
    accuracy = measure(parts, aligner.align(AudioFile(wav), texts(parts)))
    assert accuracy.n_near_gap >= 0.95 * accuracy.n_boundaries
    assert accuracy.n_near_speech >= 0.85 * accuracy.n_boundaries
    assert (accuracy.n_unspoken > 0, accuracy.n_unspoken_kept) == (faults > 0, 0)


def test_the_check_counts_bad_cuts_and_lost_lines():
    parts = [Part("a", (1, 2)), Part("b", None), Part(None, (4, 5)), Part("c", (6, 7))]
    segments = [Segment(1.3, 3, 1), Segment(4, 5, 1), Segment(6, 7, MIN_CONFIDENCE / 2)]
    assert measure(parts, segments) == Accuracy(4, 1, 0, 1, 1)


def test_btsj_keeps_only_the_lines_that_match_their_audio(model, fitted_clips, wav, tmp_path):
    parts = join(fitted_clips[:7], wav, 0)
    lines = texts(parts)
    lines[1] = fitted_clips[8][0]  # another sentence
    lines[2] = lines[2][: len(lines[2]) // 2] + fitted_clips[9][0]  # starts right, ends wrong
    lines[3] = lines[3][:3] + "鬱" + lines[3][4:]  # a character that the model lacks
    lines[4] = "魑魅魍魎。"
    write_btsj(tmp_path / "btsj", 1, [("JF001", line) for line in lines], wav)
    result = prepared("btsj", tmp_path / "btsj", tmp_path / "out", aligner=str(model), device="cpu")
    kept = result.utterances("train")
    assert [utterance.text for utterance in kept] == [lines[n] for n in (0, 3, 5, 6)]
    for utterance, n in zip(kept, (0, 3, 5, 6), strict=True):
        assert (utterance.start, utterance.end) == pytest.approx(parts[n].speech, abs=0.3)
    assert set(result.rejected.values()) <= {"not aligned", "doubtful alignment"}


def test_a_plain_ctc_model_aligns_as_the_hybrid_does(aligner, model, fitted, fitted_clips, wav):
    from nemo.collections.asr.models import ASRModel, EncDecCTCModelBPE

    hybrid = ASRModel.restore_from(str(model), map_location="cpu")
    config = OmegaConf.to_container(hybrid.cfg, resolve=True)
    plain = EncDecCTCModelBPE(
        OmegaConf.create(
            {
                **{key: config[key] for key in ("sample_rate", "preprocessor", "encoder")},
                "decoder": config["aux_ctc"]["decoder"],
                "tokenizer": {"dir": str(fitted.run.tokenizer), "type": "bpe"},
            }
        )
    )
    plain.encoder.load_state_dict(hybrid.encoder.state_dict())
    plain.decoder.load_state_dict(hybrid.ctc_decoder.state_dict())
    plain.save_to(str(wav.with_name("plain.nemo")))
    lines = texts(join(fitted_clips[:3], wav, 0))
    segments = Aligner(wav.with_name("plain.nemo"), "cpu").align(AudioFile(wav), lines)
    assert all(segments)
    assert segments == aligner.align(AudioFile(wav), lines)

    del hybrid.ctc_decoder  # leaves a transducer
    with pytest.raises(InputError, match="rnnt: alignment needs a CTC head"):
        CtcModel(hybrid, "rnnt")


def test_a_character_model_with_its_own_rate_and_stride():
    from nemo.collections.asr.models import EncDecCTCModel

    modules, labels = "nemo.collections.asr.modules", [" ", "a", "あ", "。"]
    config = {
        "labels": labels,
        "preprocessor": {
            "_target_": f"{modules}.AudioToMelSpectrogramPreprocessor",
            "sample_rate": 8000,
            "features": 16,
        },
        "encoder": {
            "_target_": f"{modules}.ConformerEncoder",
            "feat_in": 16,
            "n_layers": 1,
            "d_model": 16,
            "subsampling_factor": 4,
        },
        "decoder": {
            "_target_": f"{modules}.ConvASRDecoder",
            "feat_in": 16,
            "num_classes": len(labels),
            "vocabulary": labels,
        },
    }
    model = CtcModel(EncDecCTCModel(OmegaConf.create(config)).eval(), "characters")
    assert (model.sample_rate, model.frame_seconds) == (8000, 0.04)
    assert model.encode("Ａ あ、ん。") == [1, 2, UNKNOWN]
    assert len(model.listen([np.zeros(8000, np.float32)] * 50)) == 50 / 0.04


@pytest.mark.parametrize("n_samples", [1, 40 * 16_000])
def test_silence_holds_no_line(aligner, fitted_clips, wav, n_samples):
    soundfile.write(wav, np.zeros(n_samples), 16_000)
    assert aligner.align(AudioFile(wav), [fitted_clips[0][0], "", "。"]) == [None] * 3
    assert aligner.align(AudioFile(wav), []) == []


def test_bad_audio_is_named(aligner, wav):
    with pytest.raises(AudioError, match=r"joined\.wav: corrupt"):
        aligner.align(AudioFile(write(wav, "not audio")), ["はい"])
