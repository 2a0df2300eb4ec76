"""Send a published folder to the Hugging Face Hub, or to wandb. Each client finds its own key."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from nemo_ext.console import log
from nemo_ext.curation.open_folder import CHECKSUMS, read_checksums
from nemo_ext.errors import InputError
from nemo_ext.files import sha256
from nemo_ext.publishing import layout
from nemo_ext.tracking import start_wandb

_OUR_FOLDERS = tuple(
    f"{name.partition('/')[0]}/" for name in (layout.MANIFESTS, layout.EVALUATION, layout.METRICS)
)
_IN_A_NEW_REPOSITORY = {".gitattributes", layout.CARD}


def upload_to_hub(folder: Path, files: Sequence[str], repo: str, private: bool, name: str) -> str:
    """In one commit, so that no reader sees half of it. Return where it went, in words."""
    from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi

    api = HfApi()
    try:
        api.create_repo(repo, private=private, exist_ok=True)
        info = api.model_info(repo)
        there = {file.rfilename for file in info.siblings or ()}
        if private and not info.private:
            raise InputError(
                f"{repo} exists and is public. Choose another publish.hub_repo, or set "
                "publish.private=false."
            )
        if layout.RECORD not in there and (others := sorted(there - _IN_A_NEW_REPOSITORY)):
            raise InputError(
                f"{repo} holds {others[0]}, and is not an earlier publication. "
                "Choose another publish.hub_repo."
            )
        if layout.CARD in there:
            _refuse_other_card(folder / layout.CARD, repo, info.sha, there)
        stale = sorted(file for file in there - set(files) if file.startswith(_OUR_FOLDERS))
        operations: list[CommitOperationAdd | CommitOperationDelete] = [
            *(CommitOperationAdd(file, folder / file) for file in files),
            *(CommitOperationDelete(file) for file in stale),
        ]
        api.create_commit(
            repo, operations, commit_message=f"Publish {name}", parent_commit=info.sha
        )
    except InputError:
        raise
    except Exception as error:  # the hub client passes on those of its HTTP library
        cause = " ".join(str(error).split())
        raise InputError(
            f"{repo}: the hub did not take the upload: {cause} "
            "(it needs a token with write access, from HF_TOKEN or `hf auth login`)"
        ) from None
    return f"Uploaded to {api.endpoint}/{repo}, which is {'private' if info.private else 'public'}"


def _refuse_other_card(card: Path, repo: str, commit: str | None, there: Collection[str]) -> None:
    """The hub's card may be replaced only if it is this one, or as an earlier upload left it."""
    from huggingface_hub import hf_hub_download

    with TemporaryDirectory() as cache:

        def fetch(name: str) -> Path:
            return Path(hf_hub_download(repo, name, revision=commit, cache_dir=cache))

        uploaded = read_checksums(fetch(CHECKSUMS).parent) if CHECKSUMS in there else {}
        if sha256(fetch(layout.CARD)) not in (sha256(card), uploaded.get(layout.CARD)):
            raise InputError(
                f"{repo} has a {layout.CARD} that kikitori did not upload. To keep it, copy it "
                f"over {card}; to replace it, delete it on the hub."
            )


def upload_to_wandb(folder: Path, files: Sequence[str], project: str, name: str, logs: Path) -> str:
    """As a model artifact; without a key, offline in `logs`. Return where it went, in words."""
    import wandb

    try:
        with start_wandb(
            logs, must_log_in=True, project=project, name=f"publish-{name}", job_type="publish"
        ) as run:
            artifact = wandb.Artifact(re.sub(r"[^\w.-]", "-", name, flags=re.ASCII), type="model")
            for file in files:
                artifact.add_file(str(folder / file), file)
            logged = run.log_artifact(artifact)
            if not run.offline:
                logged.wait()
                return f"Uploaded to wandb as {logged.qualified_name}"
            log.warning("wandb is offline or has no key, so the artifact has not left this machine")
            return f"Logged to wandb offline; to send it, run: wandb sync {Path(run.dir).parent}"
    except (wandb.Error, ValueError) as error:
        raise InputError(f"wandb did not take the artifact: {error}") from None
