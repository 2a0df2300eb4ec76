"""`python -m tests.training.spy`: the train recipe, noting the clips of each step of each rank.

With KILL_IN_CHECKPOINT=<step>, it dies halfway through writing that step's checkpoint.
"""

import os
import signal
from pathlib import Path

import torch

from nemo_ext.files import json_line
from nemo_ext.stages import entry_point
from nemo_ext.training.task import Task

training_step, save = Task.training_step, torch.save


def noted_step(task, batch, index):
    with Path(task.trainer.default_root_dir, f"clips-{task.global_rank}.jsonl").open("a") as file:
        file.write(json_line({"step": task.global_step + 1, "ids": batch.ids}))
    return training_step(task, batch, index)


def fatal_save(content, path, *args, **kwargs):
    save(content, path, *args, **kwargs)
    if str(content.get("global_step")) == os.environ.get("KILL_IN_CHECKPOINT"):
        os.truncate(path, Path(path).stat().st_size // 2)
        os.kill(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    Task.training_step, torch.save = noted_step, fatal_save
    entry_point()
