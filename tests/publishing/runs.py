"""Evaluated runs that a test may change."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from tests.support import kikitori, recipe, write, write_tone

TOY = Path(__file__).parents[1] / "experiment" / "toy.yaml"
QUICK = ["evaluate.lookaheads_ms=[1040]", "evaluate.device=cpu"]
RESTRICTED = {"train": "合言葉は紫の海亀です", "test": "金庫の鍵は床下にある"}
_MORAE = {"train": "", "test": "キ'ンコノカギ'ワユカシタニア'ル"}


@dataclass(frozen=True)
class Run:
    path: Path
    overrides: list

    @property
    def arguments(self):
        return [TOY, *self.overrides, f"paths.run={self.path}"]

    @property
    def published(self):
        return self.path / "published"

    def recipe(self, *overrides):
        return recipe("toy", *self.arguments[1:], *overrides)

    def publish(self, *overrides):
        return kikitori("publish", *self.arguments, *overrides)

    def copy(self, path):
        return replace(self, path=shutil.copytree(self.path, path))


def restricted_run(root, toy_data, *overrides):
    """A few steps on the toy data and a user's own list, which is also a test set."""
    lines = ["path,text,speaker,split,morae\n"]
    for n, (split, text) in enumerate(RESTRICTED.items()):
        write_tone(root / f"kamekichi{n}.wav", seconds=2, hertz=200 + 50 * n)
        lines.append(f"kamekichi{n}.wav,{text},kamekichi{n},{split},{_MORAE[split]}\n")
    run = Run(
        root / "run",
        [
            *toy_data,
            *QUICK,
            f"+data.corpora.own.source={write(root / 'list.csv', ''.join(lines))}",
            f"+data.corpora.own.manifests={root / 'prepared'}",
            "+data.corpora.own.kind=list",
            "+data.train.own.split=train",
            "+data.test.own.split=test",
            *(f"~data.test.{name}" for name in ("travel", "shopping", "office", "home")),
            "trainer={max_steps: 2, log_every_steps: 1, loader: {batch_seconds: 10}}",
            "model.encoder.n_layers=1",
            *overrides,
        ],
    )
    made = run.recipe()
    made.train()
    made.evaluate()
    return run


def assert_refused(run, message, *overrides):
    result = run.publish(*overrides)
    assert result.exit_code == 1
    assert message in result.stderr
    assert not [path for path in run.path.glob("*published*") if path.is_dir()]
    return result


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}
