"""`make bench`: time ours beside its peers, and write exp/bench/<name>.json."""

import json
import sys
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

from nemo_ext.console import command
from nemo_ext.errors import InputError
from nemo_ext.files import write_text

NAMES = ("train", "data", "fusion", "engine", "cuda", "assess")
FOLDER = Path("exp", "bench")


def main(names: list[str]) -> None:
    if unknown := [name for name in names if name not in NAMES]:
        raise InputError(f"no benchmark '{unknown[0]}'; choose from {', '.join(NAMES)}")
    for name in names or NAMES:
        results = import_module(f"tools.bench_{name}").run()
        write_text(FOLDER / f"{name}.json", json.dumps(list(map(asdict, results)), indent=1) + "\n")
        for r in results:
            print(
                f"{r.case:28}{r.ours:10.4g} against {r.peer:10.4g} {r.unit:10}"
                f"ratio {r.ratio:5.2f}  {r.peer_name}"
            )


if __name__ == "__main__":
    with command():
        main(sys.argv[1:])
