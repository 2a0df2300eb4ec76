import pytest

from nemo_ext.corpora import commonvoice
from nemo_ext.corpora.commonvoice import read
from nemo_ext.errors import InputError
from tests.support import prepared, write, write_tone

OLD = "client_id path sentence up_votes down_votes age gender accent locale segment"
NEW = "client_id path sentence_id sentence sentence_domain up_votes down_votes accents locale"


def release(root, tables, header=NEW, name="cv-corpus-23.0-2025-09-05"):
    folder, columns = root / name / "ja", header.split()
    for table, sentences in tables.items():
        lines = [columns]
        for id_, sentence in sentences.items():
            cells = {"client_id": f"by-{id_}", "path": f"{id_}.mp3", "sentence": sentence}
            lines.append([cells.get(column, "") for column in columns])
            write_tone(folder / "clips" / f"{id_}.mp3", rate=48_000)
        write(folder / f"{table}.tsv", "".join("\t".join(line) + "\n" for line in lines))
    return folder


@pytest.mark.parametrize("header", [OLD, NEW])
def test_columns_are_read_by_name_with_quoting_off(tmp_path, header):
    sentences = {"a": '"雨が3回', "b": "雪。", "c": '風だ"'}
    release(tmp_path, {"train": sentences}, header)
    assert [(u.id, u.text, u.speaker) for u in read(tmp_path)] == [
        (id_, text, f"by-{id_}") for id_, text in sentences.items()
    ]


def test_the_pools_that_test_is_drawn_from_are_not_read(tmp_path):
    tables = {name: {name: "雨"} for name in ("train", "dev", "test", "validated", "other")}
    assert [u.split for u in read(release(tmp_path, tables))] == ["train", "dev", "test"]


def test_every_row_is_kept_or_counted(tmp_path):
    sentences = {"good": "雨", "gone": "雨", "corrupt": "雨", "long": "雨" * 99, "../up": "雨"}
    folder = release(tmp_path, {"train": sentences})
    (folder / "clips" / "gone.mp3").unlink()
    write(folder / "clips" / "corrupt.mp3", "not audio")
    result = prepared("commonvoice", folder, tmp_path / "out")
    assert result.texts("train") == {"good": "雨"}
    assert result.rejected == {
        "gone": "missing audio",
        "corrupt": "corrupt audio",
        "long": "text too long for its audio",
        "../up.mp3": "malformed row",
    }


def test_lengths_come_from_the_decoded_audio_at_any_rate(tmp_path):
    folder = release(tmp_path, {"train": {"a": "雨", "b": "雪"}})
    write_tone(folder / "clips" / "b.mp3", seconds=2.6, rate=32_000)
    write(folder / "clip_durations.tsv", "clip\tduration[ms]\na.mp3\t9000\nb.mp3\t9000\n")
    report = prepared("commonvoice", folder, tmp_path / "out").report
    assert report["hours"] == 3.6 / 3600


def test_one_release_must_be_chosen(tmp_path):
    with pytest.raises(InputError, match=r"found no train\.tsv"):
        list(read(tmp_path))
    for name in ("cv-corpus-16.1-2023-12-06", "cv-corpus-23.0-2025-09-05"):
        release(tmp_path, {"test": {"a": "雨"}}, name=name)
    with pytest.raises(InputError, match="several releases"):
        list(read(tmp_path))


def test_others_are_the_speakers_of_no_split(tmp_path):
    def table(*rows):
        return "\n".join(["client_id\tpath\tsentence", *(f"{r[0]}\t{r}.mp3\tあ" for r in rows)])

    write(tmp_path / "test.tsv", table("a1"))
    write(tmp_path / "validated.tsv", table("a1", "a2", "b1", "b2", "b3", "c1"))
    found = [(row.id, row.split) for row in commonvoice.read(tmp_path, others=2)]
    assert found == [("b1", "train"), ("b2", "train"), ("c1", "train")]
