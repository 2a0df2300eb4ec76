"""A BTSJ conversation folder with invented text."""

import shutil

import openpyxl

HEADER = ("ライン\n番号", "発話文\n番号", "発話文\n終了", "話者", "発話内容")


def write_btsj(folder, number, rows, audio_path):
    """Write conversation `number` under `folder`, and return the path of its workbook.

    `rows` are (speaker, text) pairs; the first gets the id btsj-<number>-00004. The audio is
    copied in, unless `audio_path` is None.
    """
    stem = folder / "01 雑談" / f"{number:03}-01-JF001-JF002"
    stem.parent.mkdir(parents=True, exist_ok=True)
    workbook = openpyxl.Workbook()
    for row in (["会話の記録"], [], HEADER):
        workbook.active.append(row)
    for n, (speaker, text) in enumerate(rows, 1):
        workbook.active.append([n, str(n), "/" if text.endswith(",,") else "*", speaker, text])
    workbook.save(stem.with_suffix(".xlsx"))
    if audio_path:
        shutil.copy(audio_path, stem.with_suffix(audio_path.suffix))
    return stem.with_suffix(".xlsx")
