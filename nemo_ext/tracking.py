"""A Weights & Biases run that never prompts, and sends only what it is given."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nemo_ext.console import log

if TYPE_CHECKING:
    from wandb import Run


def start_wandb(folder: Path, must_log_in: bool = False, **options: Any) -> Run:
    """Offline in `folder` if there is no key, or, unless `must_log_in`, if the key fails."""
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    os.environ.setdefault("WANDB_SILENT", "true")
    import wandb

    try:
        is_online = wandb.login(prompt=False, verify=True)
    except wandb.Error as error:
        if must_log_in:
            raise
        log.warning(f"wandb: {error}")
        is_online = False
    # By default wandb also sends the console, the command line, paths and the git remote.
    settings = wandb.Settings(
        console="off",
        disable_git=True,
        save_code=False,
        host="",
        x_disable_meta=True,
        x_disable_machine_info=True,
        x_save_requirements=False,
    )
    mode: Any = "online" if is_online else "offline"
    resume: Any = "allow" if is_online and "id" in options else None
    return wandb.init(dir=folder, mode=mode, resume=resume, settings=settings, **options)
