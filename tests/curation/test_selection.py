import shutil
from collections import Counter
from functools import cache
from itertools import islice

import pytest

from nemo_ext.curation import shards as shards_module
from nemo_ext.curation import teacher
from nemo_ext.curation.selection import Rule
from nemo_ext.errors import InputError
from nemo_ext.training.order import BatchLimit, DataOrder, Position, Source
from tests.support import read_json_lines, write

BANDS = (
    "+data.train.own.bands="
    "[{up_to: 0.01, weight: 0.65}, {up_to: 0.05, weight: 0.25}, {up_to: 0.2, weight: 0.1}]"
)
HEARD = "あ" * 20


def captions(*n_errors):
    return [{"text": "い" * n + "あ" * (20 - n)} for n in n_errors]


@pytest.fixture
def heard(monkeypatch):
    """The clips that a teacher, which hears the same in all of them, is asked about."""
    asked = []

    class Monotone:
        conditions = ("only",)

        def transcribe(self, clips, conditions):
            asked.extend(clips)
            return {"only": [HEARD] * len(clips)}

    monkeypatch.setattr(teacher, "load_system", lambda *_: Monotone())
    return asked


@pytest.mark.parametrize(
    ("cer", "part"),
    [
        (0, "band1"),
        (1 / 100, "band1"),
        (1 / 99, "band2"),
        (3 / 60, "band2"),
        (7 / 35, "band3"),
        (0.201, None),
    ],
)
def test_a_band_includes_its_upper_limit(cer, part):
    assert Rule((), band_limits=(0.01, 0.05, 0.2)).part_for(cer) == part


def test_a_filter_excludes_its_limit():
    assert [Rule((), cer_below=0.1).part_for(cer) for cer in (0.099, 3 / 30)] == ["all", None]


def test_draws_follow_the_bands_weights_not_their_sizes(own, heard, monkeypatch):
    recipe = own(captions(0, 1, 1, *[3] * 30, 5, 20), BANDS, "trainer.loader.join_share=0")
    training, weights = recipe.datasets.training(), recipe.datasets.weights()
    report = recipe.datasets.training_selections["own"].report
    assert [shards.n_clips for shards in training.values()] == [1, 2, 30]
    assert report["rejected"] == {"teacher CER too high": 2}
    assert report["cer_histogram"] == {"0": 1, "5": 2, "15": 30, "25": 1, "100": 1}

    read = cache(shards_module._read_shard)  # or these few clips are parsed thousands of times
    monkeypatch.setattr(shards_module, "_read_shard", lambda *place: list(read(*place)))
    sources = [Source(name, shards, weights[name]) for name, shards in training.items()]
    order = DataOrder(sources, recipe.experiment.trainer.loader, BatchLimit(20), 0, bool)
    clips = islice((clip for batch, _ in order.batches(Position()) for clip in batch), 100_000)
    drawn = Counter(clip.text.count("い") for clip in clips)
    assert {n: count / 100_000 for n, count in drawn.items()} == pytest.approx(
        {0: 0.65, 1: 0.25, 3: 0.10}, abs=0.01
    )


def test_an_empty_band_is_named(own, heard):
    with pytest.raises(InputError, match=r"own has no clip with teacher CER \(1%, 5%\]: kept 1 "):
        own(captions(0, 3), BANDS).curate()


def test_a_changed_setting_rebuilds_what_depends_on_it_and_only_that(own, heard, tmp_path):
    def rebuilt(*overrides, n_errors=(0, 1, 2, 4)):
        def files():
            found = (tmp_path / "data").glob("[cst]*/*/**/[!.]*")
            return {(path, path.stat().st_mtime_ns) for path in found if path.is_file()}

        before = files()
        own(captions(*n_errors), *overrides).datasets.training()
        folders = {path.relative_to(tmp_path / "data").parts[:2] for path, _ in files() - before}
        return {f"{kind}/{name.rpartition('-')[0]}" for kind, name in folders}

    shards = {f"shards/own-train-band{n}" for n in (1, 2, 3)}
    assert rebuilt(BANDS) > shards
    assert rebuilt(BANDS) == set()
    assert rebuilt(BANDS.replace("0.65", "0.5")) == set()
    assert rebuilt(BANDS.replace("0.2,", "0.1,")) == {"curated/own-train", "shards/own-train-band3"}
    assert rebuilt(BANDS, "shards.keep_punctuation=false") == shards
    assert rebuilt(BANDS, n_errors=(0, 1, 2, 3)) == {"curated/own-train", "shards/own-train-band3"}
    assert len(heard) == 4, "neither thresholds nor corrected captions need decoding again"


FILTERED = "+data.train.own.cer_below=0.1", "curation.clips_per_chunk=3"


def test_an_interrupted_teacher_goes_on_where_it_stopped(own, heard, monkeypatch):
    rows, stored, write_text = captions(*[0] * 19, 9), [], teacher.write_text

    def fail_second(path, text):
        if stored:
            raise KeyboardInterrupt
        stored.extend(text.splitlines())
        write_text(path, text)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(teacher, "write_text", fail_second)
        own(rows, *FILTERED).curate()
    heard.clear()
    assert own(rows, *FILTERED).datasets.training()["own"].n_clips == 19
    assert len(heard) == 20 - len(stored) < 20


def test_a_chunk_whose_holder_dies_is_taken_over(own, heard, monkeypatch):
    monkeypatch.setattr(teacher, "try_lock", lambda _: None)
    assert own(captions(*[0] * 9, 9), *FILTERED).datasets.training()["own"].n_clips == 9
    assert len(heard) == 10


def test_losing_one_clip_does_not_send_the_teacher_over_the_rest(own, heard):
    rows = [
        {**row, "path": f"c{n}.wav", "hertz": 500 + n} for n, row in enumerate(captions(*[0] * 60))
    ]
    own(rows, *FILTERED).curate()
    heard.clear()
    assert own(rows[1:], *FILTERED).datasets.training()["own"].n_clips == 59
    assert len(heard) < 20


def test_a_moved_corpus_keeps_its_shards(own, tmp_path):
    before = own(captions(0, 1)).datasets.training()["own"].folder
    moved = shutil.copytree(tmp_path / "own", tmp_path / "moved") / "clips.tsv"
    assert (
        own(captions(0, 1), f"data.corpora.own.source={moved}").datasets.training()["own"].folder
        == before
    )


def test_another_normaliser_gives_other_shards(own, monkeypatch):
    before = own(captions(0)).datasets.training()["own"].folder
    monkeypatch.setattr("nemo_ext.curation.datasets.NORMALIZER_VERSION", 0)
    assert own(captions(0)).datasets.training()["own"].folder != before


def test_a_run_does_not_take_the_test_set_that_another_has_just_prepared(own, tmp_path):
    datasets = own(captions(0)).datasets
    datasets.training()
    other = write(tmp_path / "own" / "other.tsv", "path\ttext\tsplit\n0.wav\t別\ttest\n")
    own(captions(0), f"data.corpora.own.source={other}").datasets.test()
    assert [clip.utterance.text for clip in datasets.test()["own"]] == ["評価"]


@pytest.mark.parametrize("n_devices", [1, 2])
def test_a_real_teacher_drops_swapped_captions(toy, fitted, tmp_path, n_devices):
    datasets = toy(
        f"paths.data={tmp_path}",
        "data.corpora.synthetic.options.swapped_captions=0.25",
        "+data.train.synthetic.cer_below=0.2",
        f"curation.teacher={fitted.run.model}",
        "curation.clips_per_chunk=2",
        f"trainer.devices={n_devices}",
    ).datasets
    rejected = read_json_lines(
        datasets.training_selections["synthetic"].folder / "rejected.jsonl.gz"
    )
    clips = datasets.clips("synthetic", fitted.experiment.data.train["synthetic"])
    swapped = [clip.utterance.id for clip in clips if "swapped_caption" in clip.utterance.custom]
    assert [row["id"] for row in rejected] == swapped
    assert len(swapped) == 3


def test_sets_are_weighted_by_the_root_of_their_size(own):
    recipe = own(captions(*[0] * 4), "+data.train.small={corpus: own, split: train, limit: 1}")
    assert recipe.datasets.weights() == {"own": 2 / 3, "small": 1 / 3}
