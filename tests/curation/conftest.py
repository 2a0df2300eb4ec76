import pytest

from tests.support import recipe, write, write_tone

COLUMNS = ("id", "path", "text", "split", "speaker", "talk")


@pytest.fixture
def own(tmp_path):
    """Makes a recipe on a list of tones. A row has any of `COLUMNS`, and its tone's `hertz`."""

    def make(rows, *overrides):
        rows = [*rows, {"text": "検証", "split": "dev"}, {"text": "評価", "split": "test"}]
        lines = ["\t".join(COLUMNS)]
        for n, row in enumerate(rows):
            row = {"path": f"{n}.wav", "split": "train", **row}
            row["id"] = row["path"].removesuffix(".wav")
            if not (tmp_path / "own" / row["path"]).exists():
                write_tone(tmp_path / "own" / row["path"], 2, hertz=row.get("hertz", 100 + n))
            lines.append("\t".join(row.get(column, "") for column in COLUMNS))
        listing = write(tmp_path / "own" / "clips.tsv", "\n".join(lines))
        return recipe(
            "own",
            f"data.corpora.own.source={listing}",
            "parent.model=null",
            f"paths.data={tmp_path / 'data'}",
            f"paths.runs={tmp_path / 'exp'}",
            *overrides,
        )

    return make
