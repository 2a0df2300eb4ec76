import csv
import gzip
import io
from datetime import date, time

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nemo_ext.errors import InputError
from nemo_ext.tables import MissingHeaderError, read_lines, read_objects, read_table
from tests.support import write


def rows(folder, text, **options):
    return list(read_table(write(folder / "table", text), ("path", "text"), **options))


@pytest.mark.parametrize("separator", "\t,;|")
def test_the_header_is_found_under_a_title(tmp_path, separator):
    text = "\ufeffMy clips\r\n\r\nＰａｔｈ, TEXT ,,\r\n,,,\r\na.wav,雨,,\r\n"
    [row] = rows(tmp_path, text.replace(",", separator))
    assert (row.line, row.cells, row.surplus) == (5, {"path": "a.wav", "text": "雨"}, False)


def test_short_rows_are_padded_and_long_rows_flagged(tmp_path):
    short, long = rows(tmp_path, "path,text\na.wav\nb.wav,雨,雪\n")
    assert (short.cells["text"], short.surplus, long.surplus) == ("", False, True)


def test_unbalanced_quotes_stay_in_their_rows(tmp_path):
    found = rows(tmp_path, 'path\ttext\na\t"雨\nb\t雪\nc\t風"\n')
    assert [row.cells["text"] for row in found] == ['"雨', "雪", '風"']


def test_a_quoted_cell_can_span_lines(tmp_path):
    found = rows(tmp_path, 'path,text\na,"雨\n\n雪"\nb,"風\nc,雲\n', multiline=True)
    assert [(row.line, row.cells["text"]) for row in found] == [
        (2, "雨\n\n雪"),
        (5, '"風'),
        (6, "雲"),
    ]


def test_quotes_that_may_span_rows_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"line 2: .* closes on line 4"):
        rows(tmp_path, 'path,text\na,"雨\nb,雪\nc,風"\n', multiline=True)


@given(st.lists(st.text('雨" \n') | st.text('雨" ,'), max_size=8))
def test_what_a_csv_writer_saves_is_read_back(tmp_path_factory, texts):
    saved = io.StringIO()
    csv.writer(saved).writerows([("path", "text"), *(("a", text) for text in texts)])
    found = rows(tmp_path_factory.getbasetemp(), saved.getvalue(), multiline=True)
    assert [row.cells["text"] for row in found] == [text.strip() for text in texts]


@pytest.mark.parametrize("header", ["path,file,text", "path,text,speaker,spk"])
def test_two_columns_for_one_thing_are_refused(tmp_path, header):
    with pytest.raises(InputError, match="line 1: more than one column"):
        rows(tmp_path, header, aliases={"file": "path", "spk": "speaker"})


@pytest.mark.parametrize(("text", "found"), [("", "is empty"), ("a,雨", "starts with 'a,雨'")])
def test_a_missing_header_says_what_is_there(tmp_path, text, found):
    with pytest.raises(MissingHeaderError, match=found):
        rows(tmp_path, text)


@pytest.mark.parametrize("name", ["shift_jis", "Shift-JIS", "sjis", "cp932"])
def test_shift_jis_includes_the_windows_characters(tmp_path, name):
    assert list(read_lines(write(tmp_path / "a", "①髙橋", "cp932"), name)) == ["①髙橋"]


@pytest.mark.parametrize(
    ("encoding", "message"),
    [("utf-8", "not UTF-8 text"), ("japanese", "unknown encoding"), ("hex", "unknown encoding")],
)
def test_a_wrong_encoding_is_named(tmp_path, encoding, message):
    with pytest.raises(InputError, match=message):
        list(read_lines(write(tmp_path / "a", "雨", "cp932"), encoding))


def test_other_columns_keep_their_names_and_none_is_lost(tmp_path):
    [row] = rows(tmp_path, ",Student Name,PATH,Text,Note,Note\n1,Sato,a,雨,late,loud\n")
    assert row.cells == {
        **{"(column 1)": "1", "Student Name": "Sato", "path": "a", "text": "雨"},
        **{"Note": "late", "Note (column 6)": "loud"},
    }


def test_an_endless_line_is_refused_without_being_read(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"a" * 10**6) * 10**4)  # 10 GB of text
    with pytest.raises(InputError, match="line 1: longer than 4,000,000 characters"):
        list(read_lines(tmp_path / "a.gz"))


@pytest.mark.parametrize("content", [b"plain", gzip.compress(b"text")[:-9]], ids=["plain", "cut"])
def test_a_damaged_gzip_file_is_named(tmp_path, content):
    (tmp_path / "a.gz").write_bytes(content)
    with pytest.raises(InputError, match=r"a\.gz: damaged gzip"):
        list(read_lines(tmp_path / "a.gz"))


def test_bottomless_json_is_refused(tmp_path):
    with pytest.raises(InputError, match="line 1: expected one JSON object"):
        list(read_objects(write(tmp_path / "a", '{"a":' * 100_000)))


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_workbook_reads_as_its_one_sheet_with_the_header(tmp_path):
    rows = [["Week 1"], [], [None, " Path", "No."], [None, "a,b.wav", 7], [], [None, "c.wav"]]
    path = workbook(tmp_path / "名簿.XLSX", Notes=[["Read this"]], Class=rows)
    found = [(row.line, row.cells["path"], row.cells["No."]) for row in read_table(path, ["path"])]
    assert found == [(4, "a,b.wav", "7"), (6, "c.wav", "")]
    with pytest.raises(InputError, match="columns text; none has"):
        list(read_table(path, ["text"]))
    with pytest.raises(InputError, match="May, June all have one"):
        list(read_table(workbook(path, May=rows, June=rows), ["path"]))


def test_times_in_a_workbook_read_as_they_were_typed(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["start"])
    for shown_as in ("h:mm", "h:mm:ss"):
        book.active.append([time(1, 5)])
        book.active.cell(book.active.max_row, 1).number_format = shown_as
    book.active.row_dimensions[2**17].height = 9  # formatted, and empty
    book.save(tmp_path / "a.xlsx")
    found = [row.cells["start"] for row in read_table(tmp_path / "a.xlsx", ["start"])]
    assert found == ["1:05", "1:05:00.000"]


def sheet_rows(folder, lines, **formats):
    book = openpyxl.Workbook()
    for line in lines:
        book.active.append(line)
    for address, form in formats.items():
        book.active[address].number_format = form
    book.save(folder / "a.xlsx")
    return list(read_table(folder / "a.xlsx", ["path"], aliases={"録音": "path"}))


@pytest.mark.parametrize(
    ("value", "form", "typed"),
    [
        (7, "000", "007"),
        (7, "General", "7"),
        (4, '0"月"', "4"),
        (0.5, "0%", "50%"),
        (date(2027, 4, 1), 'm"月"d"日"', "4月1日"),
    ],
)
def test_what_excel_took_for_a_number_is_read_as_typed(tmp_path, value, form, typed):
    [row] = sheet_rows(tmp_path, [["path"], [value]], A2=form)
    assert row.cells == {"path": typed}


def test_a_title_that_names_a_column_is_no_header_and_a_side_note_no_fault(tmp_path):
    [row] = sheet_rows(tmp_path, [["録音"], ["path", "text"], ["a.wav", "雨", None, "late"]])
    assert (row.line, row.cells, row.surplus) == (3, {"path": "a.wav", "text": "雨"}, False)
    listed = write(tmp_path / "a.csv", "録音\npath,text\na.wav,雨\n")
    assert list(read_table(listed, ["path"], aliases={"録音": "path"})) == [row]


def test_a_title_is_passed_over_in_any_column_and_a_side_note_is_named(tmp_path, caplog):
    lines = [[None, "録音"], [None, "path", "text"], [None, "a.wav", "雨", "late"]]
    [row] = sheet_rows(tmp_path, lines)
    assert row.cells["text"] == "雨"
    assert "line 3: ignoring the cells that have no heading" in caplog.text


def test_empty_cells_count_against_a_workbooks_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("nemo_ext.workbooks._MAX_ROWS", 100)
    with pytest.raises(InputError, match="columns"):
        sheet_rows(tmp_path, [["path"]], XFD2="0", XFD3="0")
