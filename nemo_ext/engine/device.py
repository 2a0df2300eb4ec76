"""Where torch runs."""

import platform
import re
from pathlib import Path

import torch

from nemo_ext.errors import InputError


def choose_device(name: str) -> torch.device:
    """`cpu`, `cuda`, `cuda:N`, or `auto`, which is the GPU if there is one."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if not re.fullmatch(r"cpu|cuda(:(0|[1-9][0-9]?))?", name):
        raise InputError(f"no device '{name}'; choose from auto, cpu, cuda and cuda:N")
    device = torch.device(name)
    if device.type == "cuda":
        n_gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
        if (device.index or 0) >= n_gpus:
            seen = f"only {n_gpus}, numbered from 0" if n_gpus else "no GPU"
            raise InputError(f"{name} was asked for, but torch {torch.__version__} sees {seen}")
    return device


def has_fast_bf16(device: torch.device) -> bool:
    """Whether the hardware multiplies in bfloat16. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    return torch.cpu._is_avx512_bf16_supported()


def device_name(device: torch.device) -> str:
    """The make and model, to record beside a timing."""
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    listing = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.+)", listing.read_text() if listing.exists() else "")
    return found[1] if found else f"{platform.machine()} CPU"
