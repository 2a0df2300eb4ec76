"""Hydra's configuration files and a command line's overrides, to an `Experiment`."""

import difflib
import re
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml
from hydra import compose, initialize_config_dir
from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException
from pydantic import ValidationError

from nemo_ext.errors import InputError, naming
from nemo_ext.files import fingerprint
from nemo_ext.settings import Experiment
from nemo_ext.tables import read_lines

CONF = Path(str(files("nemo_ext.conf")))

# Overrides that mean the named experiment alone, not those that it comes after.
_OWN_KEYS = ("name", "after", "then", "stages", "paths.run")
_OVERRIDE = re.compile(r"~[\w.@/-]+|[+~]*([A-Za-z_][\w.@/-]*)=(.*)", re.DOTALL | re.ASCII)
# Names and paths, which Hydra would read as a number in 1.10, or as a list in "[2024] talks".
_TEXT_KEY = re.compile(r"name|paths\.\w+|.+\.(folder|manifests|model|source|teacher|text)")
# Values that Hydra's grammar takes as they are: lists, mappings and plain words.
_PARSES = re.compile(r"[\[{].*|[A-Za-z0-9_./:+*@%$?|{}-]*", re.DOTALL)


def load_experiment(name: str, overrides: Sequence[str] = ()) -> Experiment:
    """`name` is an experiment in conf/experiment, or the path of a file of the same form."""
    selection = [f"experiment={_select(name)}"]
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
    except MissingMandatoryValue as error:
        raise InputError(f"{name} needs the setting {error.full_key}=...") from None
    except (HydraException, OmegaConfBaseException, ValueError) as error:
        raise InputError(_explain_hydra(error, selection)) from None


def load_series(name: str, overrides: Sequence[str] = ()) -> list[Experiment]:
    """The experiments that `name` comes after, itself, and those that follow it."""
    own = load_experiment(name, overrides)
    shared = [o for o in overrides if o.lstrip("+~").partition("=")[0] not in _OWN_KEYS]
    shared += [f"paths.{key}={getattr(own.paths, key)}" for key in ("data", "runs")]
    common = [o for o in shared if not o.lstrip("+~").startswith("accent.")]

    def load(other: str) -> Experiment:
        """Overrides of the accent heads pass over an experiment that has none."""
        with naming(f"{other}, which runs with {name}"):
            plain = load_experiment(other, common)
            return load_experiment(other, shared) if plain.accent and common != shared else plain

    return [*map(load, own.after), own, *map(load, own.then)]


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


def _select(name: str) -> str:
    if name.lower().endswith((".yaml", ".yml")):
        return _register(Path(name).expanduser())
    if name not in (names := _built_in()):
        raise InputError(f"no experiment '{name}'; give a .yaml file or one of {', '.join(names)}")
    return name


def _built_in() -> list[str]:
    return sorted(path.stem for path in (CONF / "experiment").glob("*.yaml"))


def _register(path: Path, *children: Path) -> str:
    """Make a user's file an experiment, with those beside it that it starts from."""
    if path in children:
        raise InputError(f"{path} starts from itself")
    try:
        config = OmegaConf.create("".join(read_lines(path)))
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{path}{line}: not valid YAML ({error.problem})") from None
    except yaml.YAMLError, OmegaConfBaseException, AssertionError:  # the last, of a lone number
        config = None
    if not isinstance(config, DictConfig):
        raise InputError(f"{path}: expected lines of key: value")
    if "name" not in config:  # or it would train into the folder of the one it starts from
        config.name = path.stem
    if "defaults" in config and not OmegaConf.is_list(config.defaults):
        raise InputError(f"{path}: defaults must be a list, such as [r3, _self_]")
    for n, start in enumerate(config.get("defaults", ())):
        if isinstance(start, str) and start not in ("_self_", *_built_in()):
            config.defaults[n] = _register(path.parent / f"{start}.yaml", path, *children)
    alias = f"file_{fingerprint(path.resolve())}"
    ConfigStore.instance().store(alias, config, "experiment", package="_global_")
    return alias


def _quote_value(override: str) -> str:
    """Hydra refuses a bare value with Japanese, commas or brackets in it, as many paths have."""
    if not (parts := _OVERRIDE.fullmatch(override)):
        raise InputError(f"cannot read the override '{override}'; expected key=value")
    key, value = parts.groups("")
    is_quoted = len(value) > 1 and value[0] == value[-1] in "'\""
    if is_quoted or value == "null" or (_PARSES.fullmatch(value) and not _TEXT_KEY.fullmatch(key)):
        return override
    return override.removesuffix(value) + QuotedString(value, Quote.single).with_quotes()


def _check_model_keys(model: dict[str, Any]) -> None:
    """NeMo's modules refuse unknown arguments, but it ignores unknown keys everywhere else."""
    known = dict(flatten(yaml.safe_load((CONF / "model/fastconformer_hybrid.yaml").read_bytes())))
    modules = {key.removesuffix("._target_") for key in known if key.endswith("._target_")}
    for key, value in flatten(model or {}):
        is_off = (key, value) == ("spec_augment", None)
        if key not in known and key.rpartition(".")[0] not in modules and not is_off:
            raise InputError(f"unknown config key 'model.{key}'")
        if isinstance(known.get(key), int | float) and not isinstance(value, int | float | None):
            raise InputError(f"model.{key}: expected a value like {known[key]} (got {value!r})")


def _check_schedule_keys(schedules: dict[str, Any]) -> None:
    known = dict(flatten(yaml.safe_load((CONF / "config.yaml").read_bytes())["schedules"]))
    if unknown := [key for key, _ in flatten(schedules) if key not in known]:
        raise InputError(f"unknown config key 'schedules.{unknown[0]}'")


def _explain(problem: Any) -> str:
    key = ".".join(map(str, problem["loc"]))
    if isinstance(problem["input"], str) and key in ("scale", "logger", "data", "accent"):
        return f"in a file, write `override /{key}: {problem['input']}` under defaults"
    if problem["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        hint = "; in a file, each part goes on a line of its own" * ("." in str(problem["loc"][-1]))
        return f"unknown config key '{key}'{hint}"
    given = "" if isinstance(problem["input"], dict) else f" (got {problem['input']!r})"
    return f"{key}: {problem['msg'].removeprefix('Value error, ')}{given}".removeprefix(": ")


def _explain_hydra(error: Exception, selection: list[str]) -> str:
    if unknown := re.match(r"Could not override '([^']+)'", str(error)):
        with initialize_config_dir(str(CONF), version_base="1.3"):
            known = OmegaConf.to_container(compose("config", selection))
        return f"unknown config key '{unknown[1]}'; {_hint(unknown[1].split('.'), known)}"
    lines = [line.strip() for line in str(error).splitlines() if not line.startswith("See http")]
    override = getattr(error, "override", None)
    subject = f"cannot read the override '{override}'" if override else "bad configuration"
    return f"{subject}: {' '.join(lines)}"


def _hint(parts: list[str], known: Any) -> str:
    for n, part in enumerate(parts):
        if not isinstance(known, dict):
            break
        if part not in known:
            if close := difflib.get_close_matches(part, list(map(str, known)), n=1, cutoff=0.7):
                return f"did you mean '{'.'.join([*parts[:n], *close, *parts[n + 1 :]])}'?"
            break
        known = known[part]
    return "to add an optional key, put + before it"
