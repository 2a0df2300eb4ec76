import ast
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import nemo_ext
from tests.support import kikitori, write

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


def test_exporting_does_not_import_nemo(fitted, tmp_path):
    modules = modules_after("export", fitted.run.model, tmp_path / "export")
    assert "torch" in modules
    assert "nemo" not in modules


def without_the_torch_extra(*args):
    code = (
        "import sys\n"
        "sys.modules.update(dict.fromkeys(['torch', 'nemo', 'onnx', 'safetensors', 'lhotse']))\n"
        "from nemo_ext.cli import main\nmain()"
    )
    return subprocess.run([sys.executable, "-c", code, *args], capture_output=True, text=True)


def test_an_export_runs_where_torch_nemo_and_onnx_cannot_be_imported(fitted, tmp_path):
    clip, folder = fitted.datasets.test()["fitted"][0].utterance, tmp_path / "export"
    model = shutil.copy(fitted.run.model, tmp_path)
    assert kikitori("export", model, folder).exit_code == 0
    result = without_the_torch_extra("transcribe", clip.audio.path, "--model", folder)
    assert (result.stdout, result.stderr) == (clip.text + "\n", "")

    refusal = without_the_torch_extra("transcribe", clip.audio.path, "--model", model)
    [line] = refusal.stderr.splitlines()
    assert line.endswith('pip install "kikitori[torch]"')
