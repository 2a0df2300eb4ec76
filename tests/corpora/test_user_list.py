import pytest

from nemo_ext.corpora import user_list
from nemo_ext.errors import InputError
from tests.support import prepared, write, write_tone

CLEAN = "path,text,speaker,split,start,end\na/1.wav,雨 です,髙橋,dev,0.25,0.75\nb/1.wav,①雪,,,,\n"


def rows(folder, text, saved_as="utf-8", **options):
    return list(user_list.read(write(folder / "list.csv", text, saved_as), **options))


def test_a_list_is_prepared_alike_wherever_it_lies(tmp_path):
    found = []
    for folder in (tmp_path / "here", tmp_path / "there"):
        write_tone(folder / "a" / "1.wav")
        write_tone(folder / "b" / "1.wav")
        result = prepared("list", write(folder / "list.csv", CLEAN), folder / "out", split="Mine")
        [u] = result.utterances("dev")
        assert (u.text, u.speaker, u.start, u.end) == ("雨 です", "髙橋", 0.25, 0.75)
        found.append((u.id, result.texts("mine")))
    assert found[0] == found[1]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace("0.", "0,"),
        CLEAN.replace(",", "\t"),
        "録音一覧,,,,,\n\n" + CLEAN.replace("\n", "\n,,,,,\n"),
        CLEAN.replace("path,text", "File Name,TEXT").replace("dev", "Dev"),
        CLEAN.replace(CLEAN.split()[0], "ファイル名,書き起こし,話者,分割,開始（秒）,終了"),
        CLEAN.replace("/", "\\"),
        CLEAN.replace("雨 です", '"雨\r\nです"'),
        CLEAN.replace("end", "duration").replace("0.75", "0.5"),
    ],
)
def test_a_list_from_excel_reads_like_a_clean_one(tmp_path, text):
    assert rows(tmp_path, text) == rows(tmp_path, CLEAN)


def test_shift_jis_needs_the_option_and_the_error_says_so(tmp_path):
    assert rows(tmp_path, CLEAN, "cp932", encoding="shift_jis") == rows(tmp_path, CLEAN)
    with pytest.raises(InputError, match="--encoding shift_jis"):
        rows(tmp_path, CLEAN, "cp932")


def test_files_with_one_stem_get_their_own_ids(tmp_path):
    found = rows(tmp_path, "path,text\na/1.wav,雨\nb/1.wav,雨\nb/1.mp3,雨\n./a/1.wav,雨")
    assert len({u.id for u in found}) == 3
    assert found[0].id == found[1].id


def test_segments_of_a_recording_are_brought_together(tmp_path):
    found = rows(tmp_path, "id,path,text,start\n1,z.wav,雨,0\n2,a.wav,雨,0\n3,z.wav,雨,5\n")
    assert [u.id for u in found] == ["1", "3", "2"]


@pytest.mark.parametrize(
    "time", ["75.5", "75,5", "1:15.5", "00:01:15,500", "７５．５秒", "7.55E+01"]
)
def test_times_in_common_forms(tmp_path, time):
    assert rows(tmp_path, f"path;text;start\na.wav;雨;{time}")[0].start == 75.5


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("start", "1,234", "write 1.234 or 1234"),
        *(("end", value, "not a time") for value in ("1:75", "nan", "1e999", "-1", "1.2.3")),
        *(("split", name, "cannot name a split") for name in ("../up", "v1.0", "train/dev")),
    ],
)
def test_a_doubtful_value_names_its_line(tmp_path, column, value, message):
    with pytest.raises(InputError, match=f"line 3: .*{message}"):
        rows(tmp_path, f"path;text;{column}\n\na.wav;雨;{value}")


def test_a_path_from_another_computer_names_its_line(tmp_path):
    with pytest.raises(InputError, match=r"line 2: .*write it relative"):
        rows(tmp_path, "path,text\nC:\\clips\\a.wav,雨")


def test_nothing_is_dropped_silently(tmp_path, monkeypatch):
    warnings = []
    monkeypatch.setattr(user_list.log, "warning", warnings.append)
    found = rows(tmp_path, "strat,path,text\n1,a.wav,雨,雪\n2,,雨\n")
    assert [(row.id, row.reason) for row in found] == [
        (f"list.csv, line {line}", "malformed row") for line in (2, 3)
    ]
    assert "ignoring the columns strat" in warnings[0]


def test_another_kind_of_workbook_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"saved as a CSV, TSV or \.xlsx"):
        list(user_list.read(tmp_path / "list.ods"))


def test_a_name_is_found_however_a_mac_spelt_it(tmp_path):
    write_tone(tmp_path / "wav" / "か\u3099く.wav")
    source = write(tmp_path / "list.csv", "path,text\nがく.wav,学")
    [id_] = prepared("list", source, tmp_path / "out", audio_root=tmp_path / "wav").texts("train")
    assert id_.startswith("がく-")


@pytest.mark.parametrize(("cell", "accents"), [("1.0", [1]), ("0/2", [0, 2]), ("２型", [2])])
def test_accents_as_tools_save_them(tmp_path, cell, accents):
    assert rows(tmp_path, f"path,text,accent\na.wav,箸,{cell}")[0].custom == {"accents": accents}


@pytest.mark.parametrize("tail", ["", "x"])
def test_a_time_of_a_million_digits_is_refused(tmp_path, tail):
    with pytest.raises(InputError, match=r"line 2: .{80} is not a time"):
        rows(tmp_path, f"path,text,start\na.wav,雨,{'1' * 10**6}{tail}")


def test_a_name_is_found_without_its_extension_or_letter_case(tmp_path):
    for name in ("A.WAV", "A.txt", "b.wav", "b.m4a"):
        write(tmp_path / name, "")
    found = rows(tmp_path, "path,text\na,あ\na.wav,い\n")
    assert [row.audio.path.name for row in found] == ["A.WAV", "A.WAV"]
    with pytest.raises(InputError, match=r"line 2: b could be b\.m4a or b\.wav"):
        rows(tmp_path, "path,text\nb,あ\n")


def test_splits_go_by_their_usual_other_names(tmp_path):
    write_tone(tmp_path / "a.wav")
    rows = "".join(f"a.wav,雨,{split}\n" for split in ("Training", "valid", "ﾃｽﾄ", "noisy"))
    result = prepared("list", write(tmp_path / "a.csv", f"path,text,split\n{rows}"), tmp_path / "o")
    assert list(result.report["splits"]) == ["train", "dev", "test", "noisy"]
