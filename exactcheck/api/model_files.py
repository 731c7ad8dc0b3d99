"""Read a model and its labels from a TOML, DRN, PRISM or JANI file."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from exactcheck.errors import InputError, prefix_errors
from exactcheck.formats.cases import Case, load_case
from exactcheck.formats.instances import InstanceReader, MissingVariableError
from exactcheck.formats.labelled import INITIAL_LABEL, LabelledModel
from exactcheck.language.context import Context
from exactcheck.language.types import Value
from exactcheck.models import MDP, SSP
from exactcheck.models.rows import abbreviate_value
from exactcheck.solvers import find_witness
lazy from exactcheck.formats.drn import read_drn
lazy from exactcheck.formats.prism.models import SymbolicModel

_SYMBOLIC_SUFFIXES = (".prism", ".pm", ".nm", ".sm", ".ma", ".jani")


def is_toml(path: Path) -> bool:
    return path.suffix.lower() == ".toml"


def is_symbolic(path: Path) -> bool:
    return path.suffix.lower() in _SYMBOLIC_SUFFIXES


def read_model_file(
    path: Path, constants: Mapping[str, str], context: Context | None = None
) -> LabelledModel:
    if is_toml(path):
        case = read_toml_case(path, constants)
        values = read_instance_values(case, context or Context(find_witness))
        with prefix_errors(case.name):
            model = _select_model(values)
            return attach_labels(model, read_case_labels(case, model.size))
    if is_symbolic(path):
        return SymbolicModel(path, constants).build_model()
    if path.suffix.lower() not in (".drn", ".gz"):
        raise InputError(
            f"{path}: the name of a model file ends in .toml, .drn, .drn.gz, .prism, .pm, .nm or .jani"
        )
    if constants:
        raise InputError(f"{path}: a DRN file has no constants to set, got {', '.join(constants)}")
    return read_drn(path)


def read_toml_case(path: Path, constants: Mapping[str, str]) -> Case:
    case = load_case(path)
    return replace(case, instance={**case.instance, **constants})


def read_instance_values(case: Case, context: Context) -> dict[str, Value]:
    """A `MissingVariableError` keeps its type, since the caller then computes a closed form."""
    try:
        return dict(InstanceReader(case, context).read_complete_instance().variables)
    except InputError as error:
        error_type = MissingVariableError if isinstance(error, MissingVariableError) else InputError
        raise error_type(f"{case.name}: {error}") from None


def attach_labels(model: MDP | SSP, labels: Mapping[str, Sequence[int]]) -> LabelledModel:
    """State 0 is initial unless a label says otherwise. An SSP's goal comes last, labelled "goal"."""
    defaults = {INITIAL_LABEL: (0,)} | ({"goal": (model.size,)} if isinstance(model, SSP) else {})
    process = model.mdp if isinstance(model, SSP) else model
    return LabelledModel(process, defaults | {name: tuple(x) for name, x in labels.items()}, {"": process})


def read_case_labels(case: Case, size: int) -> dict[str, tuple[int, ...]]:
    labels = {}
    for name, raw in case.labels.items():
        states = raw if isinstance(raw, list) else [raw]
        if not all(type(state) is int and 0 <= state < size for state in states):
            raise InputError(
                f"labels.{name} must list states from 0 to {size - 1}, got {abbreviate_value(raw)}"
            )
        labels[name] = tuple(sorted(set(states)))
    return labels


def _select_model(values: Mapping[str, Value]) -> MDP | SSP:
    models = {name: value for name, value in values.items() if isinstance(value, MDP | SSP)}
    if "M" not in models and len(models) != 1:
        raise InputError(f"the instance must have one mdp or ssp, or one named M; it has {len(models)}")
    return models.get("M") or next(iter(models.values()))
