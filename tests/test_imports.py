import ast
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import nemo_ext
from tests.support import kikitori, write

PACKAGE = Path(nemo_ext.__file__).parent
# Each may import those before it.
PARTS = """
    __init__ audio text errors files console parallel workbooks tables markdown onnx_runtime
    quantize strangers run_folder tracking fusion accent engine exporting settings config sources
    corpora assess models curation scoring training publishing stages server cli
""".split()  # noqa: SIM905
BACKWARD = {
    ("corpora.btsj", "curation.align"),
    ("curation.selection", "scoring.cer"),
    ("curation.teacher", "scoring.system"),
    ("curation.teacher", "scoring.systems"),
}


def imports(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_flow_one_way():
    for path in PACKAGE.rglob("*.py"):
        module = ".".join(path.relative_to(PACKAGE).with_suffix("").parts)
        part = module.partition(".")[0]
        for name in imports(path):
            assert not name.startswith(("recipes", "tools", "pytorch_lightning")), path
            assert not name.startswith("nemo.") or PARTS.index(part) >= PARTS.index("models"), path
            package, other, inner, *_ = f"{name}..".split(".")
            if package == "nemo_ext" and other not in ("", part):
                is_earlier = PARTS.index(other) < PARTS.index(part)
                assert is_earlier or (module, f"{other}.{inner}") in BACKWARD, (path, name)
                assert part not in ("audio", "text"), (path, name)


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


def test_the_loss_and_the_streaming_step_import_with_torch_alone():
    absent = ["nemo", "lightning", "av", "soxr", "onnxruntime", "sentencepiece", "yaml", "rich"]
    code = (
        f"import sys\nsys.modules.update(dict.fromkeys({absent}))\n"
        "import nemo_ext.models.rnnt_loss, nemo_ext.engine.encoder"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
