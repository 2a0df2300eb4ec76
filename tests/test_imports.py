import ast
import subprocess
import sys
from pathlib import Path

import pytest

import nemo_ext
from tests.support import write

PACKAGE = Path(nemo_ext.__file__).parent


def imports(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_flow_one_way():
    for path in PACKAGE.rglob("*.py"):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for name in imports(path):
            assert not name.startswith(("nemo_ext.cli", "recipes", "tools", "pytorch_lightning")), (
                path
            )
            if part in ("audio", "text") and name.startswith("nemo_ext"):
                assert name.startswith(f"nemo_ext.{part}"), path
            if part == "engine":
                assert not name.startswith(("nemo.", "nemo_ext.models", "nemo_ext.training")), path


def modules_after(*args):
    code = (
        "import sys\nfrom nemo_ext.cli import app\napp(standalone_mode=False)\nprint(*sys.modules)"
    )
    return set(subprocess.check_output([sys.executable, "-c", code, *args], text=True).split())


@pytest.mark.parametrize("command", ["--help", "score"])
def test_light_commands_import_nothing_heavy(command, tmp_path):
    files = [write(tmp_path / "a.tsv", "a\tあ\n")] * 2 if command == "score" else []
    assert not modules_after(command, *files) & {"torch", "nemo", "numpy", "av"}


def test_transcribing_does_not_import_nemo(fitted):
    audio = fitted.datasets.test()["fitted"][0].utterance.audio.path
    assert "nemo" not in modules_after("transcribe", audio, "--model", fitted.run.model)
