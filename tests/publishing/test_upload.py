"""The real clients, in their own process, since they read their endpoints when imported."""

import hashlib
import json
import os
import subprocess
import sys
from threading import Thread

import pytest

from tests.publishing.hub import REPO, TOKEN, Hub
from tests.publishing.runs import RESTRICTED, contents

TO_HUB = ["publish.upload=true", f"publish.hub_repo={REPO}"]
EARLIER = {
    "publication.json": b"",
    "README.md": b"old",
    "SHA256SUMS": f"{hashlib.sha256(b'old').hexdigest()}  README.md\n".encode(),
}
EDITED_ON_THE_HUB = EARLIER | {"README.md": b"mine"}


@pytest.fixture
def hub():
    with Hub() as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def command(hub, tmp_path):
    """Runs kikitori with an empty home, and with every endpoint on the mock."""

    def run(*arguments, token=TOKEN):
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(tmp_path / "home"),
            "OMP_NUM_THREADS": "1",
            "HF_ENDPOINT": hub.url,
            "HF_TOKEN": token,
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "WANDB_BASE_URL": hub.url,
            "WANDB_ERROR_REPORTING": "false",
        }
        line = [sys.executable, "-c", "from nemo_ext.cli import main; main()", *map(str, arguments)]
        return subprocess.run(line, env=environment, capture_output=True, text=True, timeout=120)

    return run


def test_nothing_is_sent_unless_told_to(restricted, hub, command):
    result = command("publish", *restricted.arguments, TO_HUB[1], "publish.wandb_project=asr")
    assert f"{REPO} on the hub (private) and the wandb project asr" in result.stdout
    assert not hub.bodies
    assert not (restricted.path / "wandb").exists()


def test_the_hub_gets_the_folder_and_gives_the_model_back(open_run, hub, command):
    result = command("publish", *open_run.arguments, *TO_HUB)
    assert result.returncode == 0, result.stderr
    assert hub.private is True
    assert hub.files == contents(open_run.published)
    assert f"--model {REPO}\n".encode() in hub.files["README.md"]

    clip = open_run.recipe().datasets.test()["fitted"][0].utterance
    heard = command("transcribe", clip.audio.path, "--model", REPO)
    saved = hub.files["evaluation/hypotheses/fitted/rnnt-1040.tsv"].decode()
    assert saved.startswith(f"{clip.id}\t{heard.stdout}"), heard.stderr
    assert heard.stdout.strip()


def test_neither_service_gets_a_secret_or_restricted_text(restricted, hub, command, tmp_path):
    hub.private = True
    hub.files = EARLIER | {"evaluation/report.html": b"old", "LICENSE": b"mine"}
    result = command("publish", *restricted.arguments, *TO_HUB, "publish.wandb_project=asr")
    assert result.returncode == 0, result.stderr
    published = contents(restricted.published)
    assert hub.files == published | {"LICENSE": b"mine"}

    [log] = restricted.path.glob("wandb/offline-run-*/*.wandb")
    assert f"wandb sync {log.parent}" in result.stdout
    assert b"model.nemo" in log.read_bytes()
    [staging] = (tmp_path / "home").rglob("staging")
    assert sorted(contents(staging).values()) == sorted(published.values())

    sent = b"\n".join([*hub.bodies, *hub.files.values()])
    assert str(tmp_path).encode() not in sent
    for private in (TOKEN, "kamekichi", *RESTRICTED.values()):
        for spelling in (private, json.dumps(private)[1:-1]):
            assert spelling.encode() not in sent + log.read_bytes()


@pytest.mark.parametrize(
    ("private", "files", "token", "message"),
    [
        (False, {}, TOKEN, "exists and is public"),
        (True, {"other.nemo": b""}, TOKEN, "is not an earlier publication"),
        (True, {"README.md": b"mine"}, TOKEN, "README.md that kikitori did not upload"),
        (True, EDITED_ON_THE_HUB, TOKEN, "README.md that kikitori did not upload"),
        (None, {}, "expired-token", "token with write access"),
    ],
    ids=["public", "foreign", "own-card", "edited-card", "no-access"],
)
def test_a_wrong_destination_is_left_alone(
    restricted, hub, command, private, files, token, message
):
    hub.private, hub.files = private, dict(files)
    result = command("publish", *restricted.arguments, *TO_HUB, token=token)
    assert result.returncode == 1
    assert message in result.stderr
    assert "Traceback" not in result.stderr
    assert (hub.files, hub.large) == (files, {})
