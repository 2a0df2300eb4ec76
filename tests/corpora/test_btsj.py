import datetime
import shutil
import sys
from types import SimpleNamespace
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
import pytest

from nemo_ext.audio import measure_audio
from nemo_ext.corpora import btsj
from nemo_ext.errors import InputError
from tests.corpora.btsj_fixture import HEADER, write_btsj
from tests.support import prepared, write, write_tone

ROWS = [("JF001", "駅まで行って,,"), ("JF002", "=うん。"), ("JF001", "本を買ったの。")]


@pytest.fixture
def audio(tmp_path):
    return write_tone(tmp_path / "tone.wav", seconds=8)


@pytest.fixture
def source(tmp_path):
    return tmp_path / "btsj"


@pytest.fixture
def aligned(monkeypatch):
    """Stand in for the aligner, giving each line a second. Collects the lines that it is given."""
    given = []

    def align(audio, lines):
        measure_audio(audio)
        given.extend(lines)
        return [
            None
            if line == "ない"
            else SimpleNamespace(start=n, end=n + 1, confidence=0.2 if line == "たぶん" else 0.9)
            for n, line in enumerate(lines)
        ]

    module = SimpleNamespace(Aligner=lambda model, device: SimpleNamespace(align=align))
    monkeypatch.setitem(sys.modules, "nemo_ext.curation.align", module)
    return given


def rewrite(path, *sheets):
    workbook = openpyxl.Workbook()
    for rows in sheets:
        sheet = workbook.create_sheet()
        for row in rows:
            sheet.append(row)
    workbook.save(path)


def test_lines_come_clean_and_in_row_order(source, audio):
    write_btsj(source, 12, ROWS, audio)
    [conversation] = btsj.conversations(source)
    assert (conversation.id, conversation.audio.path.name) == ("btsj-012", "012-01-JF001-JF002.wav")
    assert list(conversation.lines()) == [
        btsj.Line("btsj-012-00004", "JF001", "駅まで行って", None),
        btsj.Line("btsj-012-00005", "JF002", "うん。", None),
        btsj.Line("btsj-012-00006", "JF001", "本を買ったの。", None),
    ]


def test_a_sheet_as_people_keep_it(source):
    path = write_btsj(source, 1, [], None)
    header = ["発話文番号", "話 者", "発話\n内容", "備考"]
    rows = [
        header,
        [datetime.date(2020, 12, 1), "JF001", "あのね,,", "12-1 が日付になった"],
        [],
        header,
        [13, None, 100],
        ["12-2", "JF001"],
    ]
    rewrite(path, [["表紙"]], rows)
    write(path.with_name(f"~${path.name}"), "lock")
    rewrite(source / "一覧.xlsx", [["会話番号"]])
    [conversation] = btsj.conversations(source)
    assert [(line.speaker, line.text, line.problem) for line in conversation.lines()] == [
        ("JF001", "あのね", None),
        (None, "100", None),
        ("JF001", "", "no text"),
    ]


def test_audio_is_matched_by_number_in_its_best_format(source):
    write_btsj(source, 1, ROWS, None)
    for name in ("001.mp3", "001.WAV", "0012.wav"):
        write(source / "音声" / name, "")
    assert btsj.conversations(source)[0].audio.path.name == "001.WAV"


def test_a_folder_without_audio_is_counted(source):
    write_btsj(source, 1, ROWS, None)
    assert [row.reason for row in btsj.read(source)] == ["no recording"] * 3


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: rewrite(path, [["番号", "内容"]]), "none has.*'番号 内容'"),
        (lambda path: rewrite(path, [HEADER], [HEADER]), "expected one sheet.*all have one"),
        (lambda path: rewrite(path, [["名前", "発話内容"]]), "expected one 話者.*found 名前"),
        (lambda path: write(path, "話者,発話内容"), r"not an \.xlsx workbook"),
        (lambda path: shutil.copy(path, path.with_stem("002 copy")), "expected one file"),
    ],
)
def test_a_bad_transcript_fails_before_any_alignment(source, audio, aligned, damage, message):
    write_btsj(source, 1, ROWS, audio)
    damage(write_btsj(source, 2, ROWS, audio))
    with pytest.raises(InputError, match=message):
        next(btsj.read(source))
    assert aligned == []


def test_a_wrong_folder_is_refused(source):
    write(source / "notes.txt", "")
    with pytest.raises(InputError, match=r"expected \.xlsx transcripts.*found notes\.txt"):
        btsj.conversations(source)


def test_rejected_lines_keep_their_audio_from_their_neighbours(source, audio, aligned, tmp_path):
    texts = ["「人名1」が", "<笑い>。", "<来た>{<}", "ない", "たぶん", "はい。"]
    write_btsj(source, 1, [("JF001", text) for text in texts], audio)
    result = prepared("btsj", source, tmp_path / "out")
    assert aligned == ["人名1が", "来た", "ない", "たぶん", "はい。"]
    [kept] = result.utterances("train")
    assert (kept.text, kept.start, kept.end) == ("はい。", 4, 5)
    assert (kept.speaker, kept.talk) == ("JF001", "btsj-001")
    assert list(result.rejected.values()) == [
        "masked speech",
        "no text",
        "overlapping speech",
        "not aligned",
        "doubtful alignment",
    ]


def test_overlap_and_doubt_can_be_kept(source, audio, aligned):
    write_btsj(source, 1, [("JF001", "<来た>{<}"), ("JF002", "たぶん")], audio)
    rows = btsj.read(source, min_confidence=0.1, keep_overlap=True)
    assert [(row.text, row.custom) for row in rows] == [("来た", {"overlap": True}), ("たぶん", {})]


def test_corrupt_audio_costs_one_conversation(source, audio, aligned, tmp_path):
    write_btsj(source, 1, ROWS, write(tmp_path / "bad.wav", "not audio"))
    write_btsj(source, 2, ROWS, audio)
    report = prepared("btsj", source, tmp_path / "out").report
    assert (report["kept"], report["rejected"]) == (3, {"corrupt audio": 3})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("<sheetData>", "<sheetData>" + " " * 2 * 10**7, "under 20 MB unpacked"),
        ('<row r="6"', '<row r="2000000000"', "over 100,000 rows"),
        ('<row r="6"', '<row r="last"', r"not an \.xlsx workbook"),
    ],
    ids=["size", "rows", "damage"],
)
def test_a_workbook_cannot_expand_without_bound(source, old, new, message):
    path = write_btsj(source, 1, ROWS, None)
    with ZipFile(path) as workbook:
        parts = {name: workbook.read(name).decode() for name in workbook.namelist()}
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as workbook:
        for name, content in parts.items():
            workbook.writestr(name, content.replace(old, new))
    with pytest.raises(InputError, match=message):
        list(btsj.read(source))
