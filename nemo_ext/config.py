"""Hydra's configuration files and a command line's overrides, to an `Experiment`."""

import difflib
import re
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml
from hydra import compose, initialize_config_dir
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from pydantic import ValidationError

from nemo_ext.errors import InputError
from nemo_ext.settings import Experiment

CONF = Path(str(files("nemo_ext.conf")))

# Overrides that mean the named experiment alone, not those that it comes after.
_OWN_KEYS = ("name", "after", "then", "stages", "paths.run")
# Values that Hydra's grammar takes as they are: lists, mappings, quoted text and plain words.
_PARSES = re.compile(r"""[\[{'"].*|[A-Za-z0-9_./:+*@%$?|{}-]*""", re.DOTALL)


def load_experiment(name: str, overrides: Sequence[str] = ()) -> Experiment:
    """`name` is an experiment in conf/experiment, or the path of a file of the same form."""
    selection = _select(name)
    overrides = [_quote_value(override) for override in overrides]
    try:
        with initialize_config_dir(str(CONF), version_base="1.3"):
            composed = compose("config", [*selection, *overrides])
        config: Any = OmegaConf.to_container(composed, resolve=True, throw_on_missing=True)
        _check_model_keys(config.get("model", {}))
        _check_schedule_keys(config["schedules"])
        for key in ("bands", "schedule", "schedules"):  # they only feed other keys
            config.pop(key, None)
        return Experiment.model_validate(config)
    except ValidationError as error:
        raise InputError("; ".join(map(_explain, error.errors()))) from None
    except MissingConfigException as error:
        choices = f"; choose from {', '.join(error.options)}" if error.options else ""
        raise InputError(f"no configuration '{error.missing_cfg_file}'{choices}") from None
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, UnicodeError) as error:
        raise InputError(_explain_hydra(error, selection)) from None


def load_series(name: str, overrides: Sequence[str] = ()) -> list[Experiment]:
    """The experiments that `name` comes after, itself, and those that follow it."""
    own = load_experiment(name, overrides)
    shared = [o for o in overrides if o.lstrip("+~").partition("=")[0] not in _OWN_KEYS]
    shared += [f"paths.{key}={getattr(own.paths, key)}" for key in ("data", "runs")]
    before, after = ([load_experiment(n, shared) for n in names] for names in (own.after, own.then))
    return [*before, own, *after]


def default_model() -> dict[str, Any]:
    """The `model` section of an experiment that changes nothing in it."""
    return load_experiment("pretrain").model


def flatten(config: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Dotted keys and their values."""
    if not isinstance(config, dict):
        yield prefix, config
        return
    for key, value in config.items():
        yield from flatten(value, f"{prefix}.{key}" if prefix else str(key))


def _select(name: str) -> list[str]:
    if not name.endswith(".yaml"):
        names = sorted(path.stem for path in (CONF / "experiment").glob("*.yaml"))
        if name not in names:
            raise InputError(
                f"no experiment '{name}'; give a .yaml file or one of {', '.join(names)}"
            )
        return [f"experiment={name}"]
    path = Path(name).resolve(strict=True)
    if path.parent.name != "experiment" or (CONF / "experiment" / path.name).exists():
        raise InputError(
            f"{name}: an experiment file must be in a folder called 'experiment', "
            "and not share its name with a built-in one"
        )
    folder = _quoted(f"file://{path.parent.parent}")
    return [f"experiment={_quoted(path.stem)}", f"hydra.searchpath=[{folder}]"]


def _quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def _quote_value(override: str) -> str:
    """Hydra refuses a bare value with Japanese, commas or brackets in it, as many paths have."""
    key, _, value = override.partition("=")
    return override if _PARSES.fullmatch(value) else f"{key}={_quoted(value)}"


def _check_model_keys(model: dict[str, Any]) -> None:
    """NeMo's modules refuse unknown arguments, but it ignores unknown keys everywhere else."""
    known = {
        key
        for path in (CONF / "model").glob("*.yaml")
        for key, _ in flatten(yaml.safe_load(path.read_bytes()))
    }
    modules = {key.removesuffix("._target_") for key in known if key.endswith("._target_")}
    for key, _ in flatten(model):
        if key not in known and key.rpartition(".")[0] not in modules:
            raise InputError(f"unknown config key 'model.{key}'")


def _check_schedule_keys(schedules: dict[str, Any]) -> None:
    known = dict(flatten(yaml.safe_load((CONF / "config.yaml").read_bytes())["schedules"]))
    if unknown := [key for key, _ in flatten(schedules) if key not in known]:
        raise InputError(f"unknown config key 'schedules.{unknown[0]}'")


def _explain(problem: Any) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        return f"unknown config key '{key}'"
    given = "" if isinstance(problem["input"], dict) else f" (got {problem['input']!r})"
    return f"{key}: {problem['msg'].removeprefix('Value error, ')}{given}".removeprefix(": ")


def _explain_hydra(error: Exception, selection: list[str]) -> str:
    if unknown := re.match(r"Could not override '([^']+)'", str(error)):
        with initialize_config_dir(str(CONF), version_base="1.3"):
            keys = [key for key, _ in flatten(OmegaConf.to_container(compose("config", selection)))]
        close = difflib.get_close_matches(unknown[1], keys, n=1, cutoff=0.8)
        hint = f"did you mean '{close[0]}'?" if close else "to add an optional key, put + before it"
        return f"unknown config key '{unknown[1]}'; {hint}"
    lines = [line.strip() for line in str(error).splitlines() if not line.startswith("See http")]
    override = getattr(error, "override", None)
    subject = f"cannot read the override '{override}'" if override else "bad configuration"
    return f"{subject}: {' '.join(lines)}"
