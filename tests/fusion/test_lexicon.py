import io
import json
import lzma
import shutil
import zlib
from dataclasses import replace

import numpy as np
import pyopenjtalk
import pytest

from nemo_ext.errors import InputError
from nemo_ext.fusion.build import build_lexicon, cached_lexicon
from nemo_ext.fusion.entries import Entry
from nemo_ext.fusion.fst import Graph
from nemo_ext.fusion.lexicon import Lexicon
from nemo_ext.fusion.own_words import entries_of_texts
from nemo_ext.fusion.stored import StoredLexicon
from nemo_ext.text.reading import accented_morae
from tests.fusion.small import lexicon_of, reads, unidic_csv
from tests.support import write


def test_a_compressed_lexicon_is_found_at_any_depth(folders, tmp_path):
    packed = write(tmp_path / "source" / "a" / "b" / "lex_3_1.csv.xz", "")
    packed.write_bytes(lzma.compress(unidic_csv().encode()))
    build_lexicon(tmp_path / "source", tmp_path / "out", combine_accents=False)
    assert (tmp_path / "out/words.fst").read_bytes() == (folders[False] / "words.fst").read_bytes()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("lex.csv", b"a,b,c\n", "line 1: 3 columns"),
        ("lex.csv", b"", "no word has a pronunciation"),
        ("lex.csv", unidic_csv().encode("cp932"), "not a whole UTF-8"),
        ("lex.csv.xz", lzma.compress(unidic_csv().encode())[:-30], "not a whole UTF-8"),
        ("words.txt", b"", "holds no lex"),
    ],
    ids=range(5),
)
def test_a_bad_source_is_named_and_leaves_nothing(name, content, message, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        build_lexicon(tmp_path, tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_building_never_replaces_other_files(unidic, tmp_path):
    build_lexicon(unidic, tmp_path / "ours")
    for mine in (tmp_path / "ours" / "names.csv", tmp_path / "theirs" / "lexicon.json"):
        write(mine, "{}")
        with pytest.raises(InputError, match=f"other files, such as {mine.name}"):
            build_lexicon(unidic, mine.parent)
        assert mine.exists()


def test_the_cache_follows_its_inputs(folders, tmp_path):
    words = [Entry("箸", "ハシ", (1,)), Entry("端", "ハシ")]
    first = cached_lexicon(iter(words), tmp_path, False)
    built_at = (first / "words.fst").stat().st_mtime_ns
    assert cached_lexicon(words[::-1], tmp_path, False) == first
    assert (first / "words.fst").stat().st_mtime_ns == built_at
    assert cached_lexicon(words[:1], tmp_path, False) != first
    assert folders[False] != folders[True]


@pytest.mark.parametrize("name", ["words.fst", "steps.npy", "lexicon.json"])
@pytest.mark.parametrize("damage", ["cut", "flipped", "missing"])
def test_a_damaged_folder_is_refused(folders, name, damage, tmp_path):
    file = shutil.copytree(folders[False], tmp_path / "copy") / name
    content, middle = bytearray(file.read_bytes()), file.stat().st_size // 2
    content[middle] ^= 0x7F
    file.write_bytes(content[:middle] if damage == "cut" else content)
    if damage == "missing":
        file.unlink()
    with pytest.raises(InputError, match="copy"):
        Lexicon.load(file.parent)


def with_arcs(stored, **fields):
    graph = Graph.of_bytes(stored.words)
    arcs = graph.arcs.copy()
    for name, value in fields.items():
        arcs[name] = value
    return {"words": replace(graph, arcs=arcs).to_bytes()}


@pytest.mark.parametrize(
    "change",
    [
        lambda stored: with_arcs(stored, target=10**9),
        lambda stored: with_arcs(stored, target=-1),
        lambda stored: with_arcs(stored, input=0),  # loops that read nothing
        lambda stored: with_arcs(stored, weight=np.nan),
        lambda stored: {"words": stored.words.replace(b"const", b"other")},  # names a plug-in
        lambda stored: {"words": stored.words[:-16]},
        lambda stored: {"steps": stored.steps + np.int32([0, 0, 10**8, 0, 0, 0, 0])},
        lambda stored: {"steps": stored.steps + np.int32([0, 0, 0, 10**8, 0, 0, 0])},
        lambda stored: {"steps": stored.steps * np.int32([0, 1, 1, 1, 1, 1, 1])},  # reads nothing
        lambda stored: {"steps": stored.steps.astype(object)},  # a pickle
        lambda stored: {"morae": list(range(10**4))},
    ],
    ids=range(11),
)
def test_a_forged_folder_with_right_checksums_never_reaches_openfst(folders, change, tmp_path):
    stored = StoredLexicon.read(folders[True])
    replace(stored, **change(stored)).write(tmp_path / "forged")
    with pytest.raises(InputError, match="forged: the lexicon is damaged"):
        Lexicon.load(tmp_path / "forged")


def test_an_archive_of_arrays_is_no_step_table(folders, tmp_path):
    folder, archive = shutil.copytree(folders[False], tmp_path / "forged"), io.BytesIO()
    np.savez(archive, np.load(folder / "steps.npy"))
    (folder / "steps.npy").write_bytes(archive.getvalue())
    description = json.loads((folder / "lexicon.json").read_bytes())
    description["crc32"]["steps.npy"] = zlib.crc32(archive.getvalue())
    write(folder / "lexicon.json", json.dumps(description))
    with pytest.raises(InputError, match="forged: the lexicon is damaged"):
        Lexicon.load(folder)


def test_another_format_version_is_refused(tmp_path):
    write(tmp_path / "lexicon.json", '{"format_version": 0}')
    with pytest.raises(InputError, match="format version 0"):
        Lexicon.load(tmp_path)


@pytest.mark.parametrize("combine", [False, True])
def test_a_user_dictionary_adds_words_with_no_rebuild(folders, combine, tmp_path):
    rows = "単語;読み;アクセント\n齋藤;さいとう;0\n聞取;ｷｷﾄ’ﾘ;\nAKB48;エーケービー;1/3\n謎;なぞ;\n"
    lexicon = Lexicon.load(folders[combine], write(tmp_path / "mine.csv", rows), False)
    for text, right, wrong in [
        ("齋藤が", "サイトーガ サイトウガ", "サ'イトーガ"),
        ("聞取の箸", "キキト'リノハ'シ", "キキトリノハ'シ"),
        ("AKB48", "エ'ーケービー エーケ'ービー", "エーケービー"),
        ("謎が", "ナゾガ ナ'ゾガ ナゾ'ガ", "ナ'ゾ'ガ"),
    ]:
        assert [m for m in f"{right} {wrong}".split() if reads(lexicon, text, m)] == right.split()
    assert reads(lexicon, "齋藤です", "サイトーデ'ス") == combine


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("齋藤,saito,", "must be kana"),
        ("齋藤,'さいとう,", "must be kana"),
        ("齋藤,,0", "both a word and its reading"),
        ("齋藤,さいとう,5", "from 0 to 4"),
        ("齋藤,さいとう,-1", "from 0 to 4"),
        ("齋藤,さ'いとう,0", "marks mora 1"),
        ("齋藤,さ'いと'う,", "one nucleus"),
        ("齋藤,さいとう,0,1", "more cells"),
        ("齋藤," + "さ" * 101, "at most 100 morae"),
    ],
)
def test_a_bad_row_of_a_user_dictionary_is_named(folders, row, message, tmp_path):
    path = write(tmp_path / "mine.csv", f"word,reading,accent\n{row}\n")
    with pytest.raises(InputError, match=f"mine.csv, line 2: .*{message}"):
        Lexicon.load(folders[False], path)


def test_a_lexicon_of_own_sentences_reads_them_and_new_ones(tmp_path):
    texts = [
        "今夜の広島は雨でしょう。",
        "駅まで3時間かかります。",
        "お茶を飲みました。",
        "傘が高い。",
    ]
    lexicon = lexicon_of(entries_of_texts(texts), tmp_path, combine_accents=True)
    for text in [*texts, "雨が高い。", "お茶まで飲みました。"]:
        assert reads(lexicon, text, "".join(accented_morae(pyopenjtalk.run_frontend(text)))), text
    assert not reads(lexicon, "雨が", "アメ'ガ")
