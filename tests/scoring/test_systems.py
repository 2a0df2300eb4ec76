import shutil
import subprocess
import sys
import tarfile

import numpy as np
import pytest
import torch
from omegaconf import OmegaConf, open_dict

from nemo_ext.engine.device import choose_device
from nemo_ext.errors import InputError
from nemo_ext.models.pretrained import restore
from nemo_ext.scoring.cer import total_errors
from nemo_ext.scoring.system import Condition
from nemo_ext.scoring.systems import identify, load_system
from tests.support import tone, write


def variant(fitted, path, kind):
    """A kind of NeMo model that our engine does not run, with the fitted weights that fit it."""
    from nemo.collections.asr import models

    source = restore(fitted.run.model, torch.device("cpu"))
    config = OmegaConf.to_container(source.cfg, resolve=True)
    config["tokenizer"] = {"dir": str(fitted.run.tokenizer), "type": "bpe"}
    del config["target"]  # the class
    validation = config.pop("validation_ds")  # a constructor would open it
    weights, build = source.state_dict(), models.EncDecHybridRNNTCTCBPEModel
    if kind == "tdt":
        durations = [0, 1, 2]
        config["joint"]["num_extra_outputs"] = len(durations)
        config["decoding"] |= {"model_type": "tdt", "durations": durations}
        config["loss"] = {"loss_name": "tdt", "tdt_kwargs": {"durations": durations}}
        weights = {key: value for key, value in weights.items() if "joint_net" not in key}
    elif kind == "rnnt":
        build = models.EncDecRNNTBPEModel
        config["decoding"] |= {"strategy": "alsd", "beam": {"beam_size": 4}}
        del config["aux_ctc"]
    else:
        build = models.EncDecCTCModelBPE
        config |= {key: config["aux_ctc"][key] for key in ("decoder", "decoding")}
        weights = {key.removeprefix("ctc_"): value for key, value in weights.items()}
        del config["joint"], config["aux_ctc"]
    model = build(OmegaConf.create(config))
    with open_dict(model.cfg):
        model.cfg.validation_ds = validation
    model.load_state_dict(weights, strict=False)
    model.save_to(str(path))
    return str(path)


def test_our_model_runs_on_our_engine_without_nemo(fitted):
    code = (
        "import sys\nfrom nemo_ext.scoring.systems import *\nidentify(sys.argv[1])\n"
        "assert 'torch' not in sys.modules\nprint(load_system(sys.argv[1], 'cpu').conditions[0])\n"
        "assert 'nemo' not in sys.modules"
    )
    command = [sys.executable, "-c", code, fitted.run.model]
    assert subprocess.check_output(command, text=True) == "RNNT 1040 ms\n"


def test_conditions_decode_as_the_recognizer_does(fitted, fitted_clips, recognizer):
    system, clips = load_system(str(fitted.run.model), "cpu"), [s for _, s in fitted_clips[:3]]
    conditions = [Condition("ctc", 0), Condition("rnnt", 480), Condition("ctc", 480)]
    assert system.transcribe(clips, conditions) == {
        c: [recognizer.transcribe(clip, c.lookahead_ms, c.decoder).text for clip in clips]
        for c in conditions
    }
    assert (
        system.stream(clips, conditions[1]) == system.transcribe(clips, conditions)[conditions[1]]
    )
    with pytest.raises(InputError, match="cannot decode as TDT; it offers RNNT 1040 ms"):
        system.transcribe(clips, [Condition("tdt", None)])


@pytest.mark.parametrize("decoders", [["tdt", "ctc"], ["rnnt"], ["ctc"]], ids="+".join)
def test_other_nemo_models_transcribe(decoders, fitted, fitted_clips, tmp_path, capfd):
    model = variant(fitted, tmp_path / "other.nemo", decoders[0])
    capfd.readouterr()
    system = load_system(model, "cpu")
    assert system.conditions == [Condition(decoder, None) for decoder in decoders]
    assert system._model.cfg.decoding.strategy == "greedy_batch"
    said, clips = zip(*fitted_clips[:4], strict=True)
    texts = system.transcribe([*clips, tone(0.005)[:, 0]], system.conditions)
    rates = [total_errors(zip(said, texts[c][:-1], strict=True)).rate for c in system.conditions]
    assert rates[-1] < 0.2
    assert all(rate > 0.5 for rate in rates[:-1])  # the TDT joint is untrained
    assert capfd.readouterr().out == ""


def test_whisper_hears_japanese_to_the_end_of_a_long_clip(whisper_folder):
    import pyopenjtalk
    import soxr

    def speak(text):
        wave, rate = pyopenjtalk.tts(text)
        return soxr.resample(wave / 32768, rate, 16_000).astype(np.float32)

    first, last = speak("今日はいい天気ですね。"), speak("ありがとうございました。")
    long = np.concatenate([first, np.zeros(30 * 16_000 - len(first), np.float32), last])
    system = load_system(whisper_folder, "cpu")
    [texts] = system.transcribe([long, first], system.conditions).values()
    assert "ありがとう" in texts[0]
    assert "今日" in texts[0]
    assert "今日" in texts[1]
    assert "ありがとう" not in texts[1]


@pytest.mark.parametrize(
    "load", [lambda path: load_system(str(path), "cpu"), lambda p: restore(p, torch.device("cpu"))]
)
def test_bad_models_are_named(load, tmp_path):
    with tarfile.open(tmp_path / "other.nemo", "w") as archive:
        archive.add(write(tmp_path / "model_config.yaml", "a: 1"), "model_config.yaml")
    write(tmp_path / "bert" / "config.json", '{"model_type": "bert"}')
    for path, message in [
        (write(tmp_path / "empty.nemo", ""), "empty.nemo: the file is empty"),
        (write(tmp_path / "text.nemo", "text"), "text.nemo: corrupt"),
        (tmp_path / "other.nemo", "not a NeMo ASR model"),
        (tmp_path / "bert", "holds no .nemo file"),
    ]:
        with pytest.raises(InputError, match=message):
            load(path)
    with pytest.raises(FileNotFoundError):
        load(tmp_path / "missing.nemo")


def test_identity_follows_content_and_not_place(tmp_path):
    file, weights = write(tmp_path / "a" / "m.nemo", "1"), write(tmp_path / "w" / "weights", "1")
    assert identify(str(file)) == identify(str(file.parent))
    before = identify(str(weights.parent))
    assert identify(str(shutil.copytree(weights.parent, tmp_path / "copy"))) == before
    write(weights, "2")
    assert identify(str(weights.parent)) != before
    assert identify("openai/whisper-small") == "openai/whisper-small"


def test_gpus_are_chosen_by_number(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    assert choose_device("cuda:1") == torch.device("cuda", 1)
    for name, message in [("cuda:2", "sees only 2"), ("gpu", "no device 'gpu'")]:
        with pytest.raises(InputError, match=message):
            choose_device(name)
