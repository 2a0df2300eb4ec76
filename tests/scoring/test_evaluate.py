import json
import shutil
from itertools import count

import pytest

from nemo_ext.engine.recognizer import Recognizer
from nemo_ext.errors import InputError
from nemo_ext.scoring import speed
from nemo_ext.scoring.chart import line_chart
from nemo_ext.scoring.evaluate import decode_test_sets
from nemo_ext.scoring.hypotheses import HypothesisStore
from nemo_ext.scoring.report import write_report
from nemo_ext.scoring.systems import load_system
from tests.support import kikitori, write


@pytest.fixture
def evaluation(toy, fitted):
    def make(*overrides):
        return toy(f"evaluate.model={fitted.run.model}", "evaluate.lookaheads_ms=[480]", *overrides)

    return make


def test_every_figure_can_be_scored_again_from_its_hypotheses(fitted, capsys):
    fitted.evaluate()
    report = json.loads(fitted.run.report.read_bytes())
    assert len(report["results"]) == 6 * 2 * 4
    for row in report["results"]:
        hypotheses = fitted.run.path / row["hypotheses"]
        scored = kikitori("score", hypotheses.with_name("reference.tsv"), hypotheses, "--json")
        assert json.loads(scored.stdout) == {key: row[key] for key in ("errors", "total", "rate")}
    default = {row["set"]: row["rate"] for row in report["results"][::8]}
    assert default["fitted"] < 0.05 < default["home"]
    assert report["conditions"][0] == {"decoder": "rnnt", "lookahead_ms": 1040}
    del default["fitted"]  # seen in training
    assert report["mean"][0]["rate"] == pytest.approx(sum(default.values()) / 5)
    timed = [(t["mode"], t["decoder"], t["lookahead_ms"]) for t in report["speed"]["timings"]]
    assert timed == [
        *(("batch", decoder, 1040) for decoder in ("rnnt", "ctc")),
        *(("streaming", "rnnt", ms) for ms in (1040, 480, 80, 0)),
    ]
    assert report["sets"]["home"] | {"hours": 0} == {
        "split": "test-home",
        "clips": 4,
        "hours": 0,
        "synthetic": True,
        "corpus": "synthetic",
        "held_out": True,
    }
    page = fitted.run.report.with_suffix(".html").read_text("utf-8")
    assert page.count("<polyline") == 4
    assert "<del>" in page
    assert "Synthetic speech" in capsys.readouterr().out


def test_hypotheses_are_reused_until_the_model_changes(
    evaluation, fitted, toy, tmp_path, monkeypatch, put_on_hub
):
    model = shutil.copy(fitted.run.model, tmp_path / "model.nemo")
    calls, decode_batch = [], Recognizer.decode_batch
    monkeypatch.setattr(Recognizer, "decode_batch", lambda *a: calls.append(1) or decode_batch(*a))
    evaluation(f"evaluate.model={model}").evaluate()
    n_calls = len(calls)
    evaluation(f"evaluate.model={model}").evaluate()
    assert len(calls) == n_calls > 0
    other = toy("trainer.max_steps=1", run="other")
    other.train()
    shutil.copy(other.run.model, model)
    evaluation(f"evaluate.model={model}").evaluate()
    assert len(calls) == 2 * n_calls
    for latest, n_passes in ((other.run.model, 2), (fitted.run.model, 3)):
        evaluation(f"evaluate.model={put_on_hub(latest)}").evaluate()
        assert len(calls) == n_passes * n_calls


def test_whisper_goes_through_the_same_scorer(toy, whisper_folder, caplog):
    recipe = toy("evaluate.model=openai/whisper-tiny", "evaluate.lookaheads_ms=[480]")
    config, store = recipe.experiment.evaluate, HypothesisStore(recipe.run.hypotheses)
    sets = {"home": recipe.datasets.test()["home"][:2]}
    write_report(recipe.experiment, decode_test_sets(config, sets, store), store)
    report = json.loads(recipe.run.report.read_bytes())
    [row], [timing] = report["results"], report["speed"]["timings"]
    assert (row["decoder"], row["lookahead_ms"], timing["mode"]) == ("attention", None, "batch")
    assert row["rate"] < 0.5
    assert report["model"]["hub_name"] == "openai/whisper-tiny"
    assert "whole clip" in recipe.run.report.with_suffix(".html").read_text("utf-8")
    assert "lookaheads_ms does not apply" in caplog.text
    with pytest.raises(InputError, match="has only attention"):
        decode_test_sets(config.model_copy(update={"decoders": ["ctc"]}), sets, store)


def test_speed_is_audio_over_the_time_of_one_decoder(fitted, fitted_clips, monkeypatch):
    system = load_system(str(fitted.run.model), "cpu")
    clock, ticks, decode_batch = [0.0], count(), Recognizer.decode_batch

    def timed(self, clips, lookahead_ms, decoders):
        clock[0] += (
            sum(map(len, clips)) / 16_000 * sum({"rnnt": 0.1, "ctc": 0.02}[d] for d in decoders)
        )
        return decode_batch(self, clips, lookahead_ms, decoders)

    monkeypatch.setattr(Recognizer, "decode_batch", timed)
    monkeypatch.setattr(speed, "perf_counter", lambda: clock[0] + next(ticks) * 1e-9)
    clips = [samples for _, samples in fitted_clips[:3]]
    timings = speed.measure_speed(system, clips, system.conditions[::4], batch_seconds=5)
    assert [t["rtfx"] for t in timings if t["mode"] == "batch"] == pytest.approx([10, 50])


def test_ids_and_text_stay_text_in_the_page(evaluation, fitted, tmp_path):
    clips = tmp_path / "ja" / "clips"
    clips.mkdir(parents=True)
    shutil.copy(fitted.datasets.test()["home"][0].utterance.audio.path, clips / "<img src=x>.flac")
    write(
        tmp_path / "ja" / "test.tsv",
        "path\tsentence\n<img src=x>.flac\t<script>悪いぬるぽ悪いぬるぽ悪いぬるぽ</script>\n",
    )
    folders = f"source: '{tmp_path / 'ja'}', manifests: '{tmp_path / 'm'}'"
    recipe = evaluation(
        f"+data.corpora.odd={{kind: commonvoice, {folders}}}",
        "+data.test.odd.split=test",
    )
    recipe.evaluate()
    page = recipe.run.report.with_suffix(".html").read_text("utf-8")
    assert json.loads(recipe.run.report.read_bytes())["sets"]["odd"]["corpus"] == "commonvoice"
    assert "&lt;img src=x&gt;" in page
    assert "<img" not in page
    assert "<script" not in page


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("evaluate.lookaheads_ms=[160]", "no look-ahead of 160"),
        ("data.test.home.split=x", "no split 'x'"),
    ],
)
def test_wrong_settings_are_named(evaluation, override, message):
    with pytest.raises(InputError, match=message):
        evaluation(override).evaluate()


@pytest.mark.parametrize("log_y", [False, True])
@pytest.mark.parametrize(
    "line", [[(1, 1.0)], [(0, 0.0), (5, 2.0)], [(n, 1 / n) for n in range(1, 9999)]]
)
def test_a_chart_stays_in_its_frame_and_keeps_its_last_point(line, log_y):
    chart = line_chart("", {"a": line}, log_y=log_y)
    assert all(0 <= x <= 1 and 0 <= y <= 1 for x, y in chart.lines["a"])
    assert chart.lines["a"][-1][0] == pytest.approx(
        line[-1][0] / float(chart.x_ticks[-1][1].replace(",", ""))
    )
    assert len(chart.lines["a"]) < 1000
