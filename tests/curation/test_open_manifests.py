import gzip
import json
import shutil
import subprocess
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from markdown_it import MarkdownIt

from nemo_ext.audio import AudioFile
from nemo_ext.corpora.cuts import Clip
from nemo_ext.corpora.utterance import Utterance
from nemo_ext.curation import open_manifests
from nemo_ext.curation.open_manifests import write_corpus_manifests
from nemo_ext.curation.open_rows import Disclosure
from nemo_ext.curation.open_verify import LocalAudio, read_index
from nemo_ext.curation.teacher import Teacher
from nemo_ext.errors import InputError
from nemo_ext.markdown import table
from tests.corpora.test_reazonspeech import write_tar, write_tsv
from tests.support import kikitori, prepared, read_json_lines, recipe, write, write_tone

WORDS = {"himitsu": "秘密の話です", "naisho": "内緒にしてね", "kakushi": "隠し事はない"}


def own(root):
    """Its file names spell the words, and its last row has no audio."""
    for n, name in enumerate(WORDS):
        write_tone(root / "tanaka" / f"{name}.wav", hertz=200 + 50 * n)
    rows = [f"tanaka/{name}.wav,{text},tanaka\n" for name, text in WORDS.items()]
    text = "".join(["path,text,speaker\n", *rows, "tanaka/gone.wav,消えた声,tanaka\n"])
    return "list", write(root / "list.csv", text)


def commonvoice(root):
    rows = ["client_id\tpath\tsentence\n"]
    for n, text in enumerate(WORDS.values()):
        write_tone(root / "clips" / f"cv_{n}.mp3", hertz=200 + 50 * n)
        rows.append(f"tanaka{n // 2}\tcv_{n}.mp3\t{text}\n")
    rows += ["tanaka\tcv_9.mp3\t消えた声\n", "tanaka\t消えた声\tx\tshifted\n"]
    write(root / "train.tsv", "".join(rows))
    return "commonvoice", root


def reazonspeech(root):
    names = [f"00{n // 2}/{n}a" for n in range(3)]
    clips = [write_tone(root / "t.flac", hertz=200 + 50 * n).read_bytes() for n in range(3)]
    for shard in ("000", "001"):
        members = {f"{n}.flac": c for n, c in zip(names, clips, strict=True) if n.startswith(shard)}
        write_tar(root, shard, members)
    write_tsv(root, dict(zip(names, WORDS.values(), strict=True)))
    return "reazonspeech", root


def tofugu(root):
    for n, name in enumerate(["学校【がっこう】", "雨【あめ】"]):
        write_tone(root / "lib" / "mp3" / f"{name}.mp3", hertz=200 + 50 * n)
    return "tofugu", root


def opened(make, root):
    kind, source = make(root / "source")
    write_corpus_manifests("mine", prepared(kind, source, root / "mine").folder, root / "open")
    return root / "open"


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def rows(folder, name="splits/train"):
    return list(read_json_lines(folder / f"{name}.jsonl"))


def index(folder):
    return json.loads((folder / "manifests.json").read_bytes())


@pytest.mark.parametrize("make", [own, commonvoice, reazonspeech, tofugu])
def test_another_copy_gives_the_same_bytes_and_verifies(make, tmp_path):
    other = tmp_path / '別の "場所"' / "deeper"
    first, second = opened(make, tmp_path / "a"), opened(make, other)
    assert contents(first) == contents(second)
    result = kikitori("verify", first, "--manifests", other, "--audio", other)
    assert result.exit_code == 0, result.output
    assert result.stdout.count("ok ") == 3
    if shutil.which("sha256sum"):
        subprocess.run(["sha256sum", "--quiet", "--check", "SHA256SUMS"], cwd=first, check=True)


@pytest.mark.parametrize("make", [own, commonvoice, reazonspeech])
def test_restricted_words_speakers_and_paths_appear_nowhere(make, tmp_path):
    everything = repr({k: v.decode() for k, v in contents(opened(make, tmp_path)).items()})
    for private in (*WORDS, *WORDS.values(), "tanaka", "gone", "消えた声", str(tmp_path)):
        assert private not in everything


def test_common_voice_keeps_its_ids_and_counts(tmp_path):
    folder = opened(commonvoice, tmp_path)
    assert [(row["id"], row["audio"]) for row in rows(folder)][2] == ("cv_2", "cv_2.mp3")
    assert rows(folder)[0].keys() == {"id", "audio", "audio_checksum", "start", "duration"}
    assert rows(folder, "rejected") == [
        {"set": "splits/train", "id": "cv_9", "reason": "missing audio"}
    ]
    card = (folder / "README.md").read_text("utf-8")
    assert "| splits/train | commonvoice | train | 3 | 0.0008 | 2 | not labelled |" in card
    assert "| splits/train | malformed row | 1 |" in card
    assert "Withheld here: text, speakers\n" in card


def test_an_open_corpus_keeps_its_text_and_reading(tmp_path):
    row = rows(opened(tofugu, tmp_path))[0]
    assert (row["audio"], row["text"], row["reading"]) == (
        "学校【がっこう】.mp3",
        "学校",
        "ガッコウ",
    )


@pytest.mark.parametrize(
    ("kind", "told"),
    [
        ("csj", set()),
        ("btsj", set()),
        ("msr86k", set()),
        ("tedxjp10k", {"id", "audio", "speaker", "talk"}),
        ("jsut", {"id", "audio", "speaker", "talk", "text", "morae"}),
    ],
)
def test_fields_follow_the_catalogue_and_unknown_ones_never_pass(kind, told, tmp_path):
    custom = {"morae": ["ア"], "note": "private"}
    utterance = Utterance("a", "test", AudioFile(tmp_path), "あ", "who", "where", custom=custom)
    row, _ = Disclosure.of(kind).split(Clip(utterance, 1.0, "0" * 16), "")
    assert row.keys() == told | {"audio_checksum", "start", "duration"}


def test_a_small_sets_digest_cannot_be_computed_without_its_audio(tmp_path):
    before = index(opened(own, tmp_path))["sets"]["splits/train"]["withheld_sha256"]
    write_tone(tmp_path / "source" / "tanaka" / "himitsu.wav", hertz=999)
    prepared("list", tmp_path / "source" / "list.csv", tmp_path / "mine")
    write_corpus_manifests("mine", tmp_path / "mine", tmp_path / "open")
    assert index(tmp_path / "open")["sets"]["splits/train"]["withheld_sha256"] != before


@pytest.mark.parametrize(
    ("make", "old", "new", "fault"),
    [
        (own, "内緒", "内証", "the withheld text or speakers differ"),
        (own, "ね,tanaka", "ね,suzuki", "the withheld text or speakers differ"),
        (own, "naisho.wav", "other.wav", "row 2 is not in your copy"),
        (commonvoice, "cv_9.mp3", "cv_8.mp3", "only your copy has cv_8"),
        (commonvoice, "秘密", "機密", "the withheld text or speakers differ"),
    ],
)
def test_verify_finds_a_copy_with_other_rows(make, old, new, fault, tmp_path):
    folder = opened(make, tmp_path / "a")
    kind, source = make(tmp_path / "b")
    write_tone(tmp_path / "b" / "clips" / "cv_8.mp3")
    [listing] = (tmp_path / "b").glob("*.?sv")
    write(listing, listing.read_text("utf-8").replace(old, new))
    result = kikitori(
        "verify", folder, "--manifests", prepared(kind, source, tmp_path / "m").folder
    )
    assert result.exit_code == 1
    assert fault in result.stdout


@pytest.mark.parametrize(
    ("make", "file", "fault"),
    [
        (own, "tanaka/naisho.wav", "no file has the audio of row 2"),
        (commonvoice, "clips/cv_1.mp3", "the audio of cv_1 differs"),
        (reazonspeech, "data/001.tar", "the audio of 001-2a differs"),
    ],
)
def test_verify_finds_other_audio(make, file, fault, tmp_path):
    folder, path = opened(make, tmp_path), tmp_path / "source" / file
    path.write_bytes(path.read_bytes()[::-1])
    result = kikitori("verify", folder, "--audio", tmp_path / "source")
    assert result.exit_code == 1
    assert fault in result.stdout


def test_verify_names_each_changed_missing_and_added_file(tmp_path):
    folder = opened(tofugu, tmp_path)
    write(folder / "splits" / "train.jsonl", "")
    write(folder / "extra.txt", "")
    (folder / "README.md").unlink()
    result = kikitori("verify", folder)
    assert result.exit_code == 1
    for fault in ("train.jsonl has changed", "README.md is missing", "extra.txt is not listed"):
        assert fault in result.stdout


def test_verify_says_what_it_expected(tmp_path):
    folder = opened(tofugu, tmp_path)
    for arguments, message in [
        ([tmp_path / "none"], "no such folder"),
        ([tmp_path / "mine"], "expected a download"),
        ([folder, "--manifests", tmp_path / "source"], "holds no prepared mine"),
        ([folder, "--audio", tmp_path / "mine"], "雨【あめ】.mp3 is missing"),
    ]:
        result = kikitori("verify", *arguments)
        assert result.exit_code == 1
        assert message in result.output


@pytest.mark.parametrize(
    "change",
    [
        lambda index: index.pop("sets"),
        lambda index: index["corpora"].clear(),
        lambda index: index["sets"]["splits/train"].update(split="../../elsewhere"),
        lambda index: index["sets"].update({"../mine/train": index["sets"]["splits/train"]}),
    ],
)
def test_a_strangers_index_is_checked(change, tmp_path):
    folder = opened(tofugu, tmp_path)
    assert read_index(folder)["sets"]["splits/train"]["clips"] == 2
    change(changed := index(folder))
    write(folder / "manifests.json", json.dumps(changed))
    with pytest.raises(InputError, match="not an index of open manifests"):
        read_index(folder)


@pytest.mark.parametrize(
    "row",
    [{"id": ["a"]}, {"audio": "\ud800"}, {"\ud800": 1}, {"audio": "a", "tar_span": [0, 10**15]}],
)
def test_a_strangers_rows_are_checked(row, tmp_path):
    path = write(tmp_path / "a", json.dumps(row))
    with closing(LocalAudio([tmp_path])) as audio, pytest.raises(InputError, match="not a clip"):
        list(audio.faults(path))


def test_verify_checks_a_download(tmp_path):
    from nemo_ext.files import sha256
    from nemo_ext.sources.receipts import Receipt, write_receipts

    write_receipts(tmp_path, {"a": Receipt("url", 1, sha256(write(tmp_path / "a", "1")))})
    assert kikitori("verify", tmp_path).exit_code == 0
    write(tmp_path / "a", "2")
    result = kikitori("verify", tmp_path)
    assert (result.exit_code, "a has changed" in result.stderr) == (1, True)


def test_only_stale_output_is_written_and_by_one_of_the_ranks(tmp_path, caplog):
    kind, source = tofugu(tmp_path / "source")
    arguments = ("mine", prepared(kind, source, tmp_path / "mine").folder, tmp_path / "open")
    with ThreadPoolExecutor(4) as ranks:
        list(ranks.map(lambda _: write_corpus_manifests(*arguments), range(4)))
    assert caplog.text.count("Wrote open manifests") == 1
    before = contents(tmp_path / "open")
    (tmp_path / "open" / "manifests.json").unlink()
    write_corpus_manifests(*arguments)
    assert contents(tmp_path / "open") == before


def test_a_failure_leaves_the_earlier_folder_and_a_foreign_one_is_kept(tmp_path, monkeypatch):
    folder = opened(tofugu, tmp_path)
    before = contents(folder)
    with pytest.raises(InputError, match="which kikitori did not write"):
        write_corpus_manifests("mine", tmp_path / "mine", tmp_path / "source")
    monkeypatch.setattr(open_manifests, "data_card", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        write_corpus_manifests("renamed", tmp_path / "mine", folder)
    assert contents(folder) == before
    assert not list(tmp_path.glob(".*.partial"))


def test_memory_does_not_grow_with_the_rows(tmp_path):
    opened(commonvoice, tmp_path)
    manifest, peaks = tmp_path / "mine" / "train.jsonl.gz", []
    line = gzip.decompress(manifest.read_bytes()).decode().splitlines(True)[0]
    # The first fills the files' buffers. Python may enlarge its table of names in another.
    for n_rows in (4000, 8000, 8000):
        lines = (line.replace("cv_0", f"cv_{n}").replace("秘密", str(n)) for n in range(n_rows))
        text = "".join(text.replace("tanaka", f"s{n}") for n, text in enumerate(lines))
        manifest.write_bytes(gzip.compress(text.encode(), 1))
        tracemalloc.start()
        write_corpus_manifests("mine", tmp_path / "mine", tmp_path / "open")
        assert kikitori("verify", tmp_path / "open", "--manifests", tmp_path).exit_code == 0
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert index(tmp_path / "open")["sets"]["splits/train"]["speakers"] == 8000
    assert min(peaks[1:]) < peaks[0] + 100_000


def test_the_stages_write_bands_shares_and_the_audit(tmp_path, monkeypatch, caplog):
    def hear(self, clips):
        texts = [clip.utterance.text for clip in clips]
        return [texts[0][:-1], texts[1], "違う", texts[3]]

    monkeypatch.setattr(Teacher, "transcribe", lambda *_: None)
    monkeypatch.setattr(Teacher, "hypotheses", hear)
    folders = []
    for root in (tmp_path / "a", tmp_path / "b" / "c"):
        lines = ["path,text,speaker,split\n"]
        for n, split in enumerate(["train"] * 4 + ["dev", "test"]):
            write_tone(root / f"{n}.wav", hertz=200 + 20 * n)
            lines.append(f"{n}.wav,今日は晴れです{'あいうえおか'[n]},{'aaabcb'[n]},{split}\n")
        settings = (
            "own",
            f"data.corpora.own.source={write(root / 'list.csv', ''.join(lines))}",
            f"paths={{data: {root / 'data'}, runs: {root}}}",
            f"curation.teacher={write(root / 'teacher.nemo', 'weights')}",
            "+data.train.own.bands=[{up_to: 0.01, weight: 3}, {up_to: 0.2, weight: 1}]",
        )
        caplog.clear()
        for made in (recipe(*settings), recipe(*settings)):
            made.manifests()
            made.curate()
        assert caplog.text.count("Wrote open manifests") == 2
        assert len(rows(root / "data" / "open" / "own")) == 4
        folders.append(made.run.manifests)
    assert contents(folders[0]) == contents(folders[1])
    chosen = [(row["band"], row["teacher_cer"]) for row in rows(folders[0], "train/own")]
    assert chosen == [("band1", 0), ("band2", 0.125)]
    assert len(rows(folders[0], "validation/own")) == len(rows(folders[0], "test/own")) == 1
    card = (folders[0] / "README.md").read_text("utf-8")
    for line in (
        "| train/own | band2 | CER (1%, 20%\\] | 1 | 0.0003 | 25.0% |",
        "| 0% | 2 | 50.0% |",
        "| over 10%, up to 20% | 1 | 25.0% |",
        "| train/own | speaker is in a test set | 1 |",
        "| train/own | own | 0 | 0 | 1 | 0 |",
    ):
        assert line in card
    assert kikitori("verify", folders[0], "--manifests", root / "data" / "manifests").exit_code == 0


def test_names_stay_text_in_a_card():
    name = "<script>a|b</script>\n_c_ [d](e) `f` &amp;"
    page = MarkdownIt().enable("table").render(table(["Set"], [[name]]))
    assert "<td>&lt;script&gt;a|b&lt;/script&gt; _c_ [d](e) `f` &amp;amp;</td>" in page
