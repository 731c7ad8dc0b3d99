"""The catalogue: one statement file per system, and its algorithms where it has any.

`SYSTEM.toml` holds `[statements.NAME]`, whose id is `SYSTEM.NAME`, and `[shared.NAME]`, which only
other entries extend. Its `title` names the system, and its `citation` is the default for its entries.
"""

import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from exactcheck.errors import InputError, format_suggestion, prefix_errors
from exactcheck.language.functions import FunctionRegistry
from exactcheck.language.source import Source, expect_names, expect_table, read_source
from exactcheck.language.statement import Statement, build_statement

#: The function names of each module, as in `language.vocabulary`.
FUNCTION_INDEX = {
    "agrawal_jia": "least_optimism_slack",
    "cheung_region": "optimistic_travel_time",
    "foster": "igw_normaliser",
    "jin": "lsvi_ucb lsvi_ucb_regret lsvi_ucb_noise",
    "kakade": "exact_cpi",
    "kalai_vempala": "perturbed_leader_cost",
    "koltchinskii": "soft_threshold_svd svd_coefficients",
    "li": "absorbing_mdp conservative_planner_law evaluation_error_tail",
    "local_dp": "query_depth",
    "robust_lasso": "pinned_supremum covers_unions split_maximum",
    "tsybakov": "bracketing_numbers deviation_tail erm_law aggregation_law comparison_law",
}
_DIRECTORY = Path(__file__).parent


def list_systems() -> list[str]:
    return sorted(path.stem for path in _DIRECTORY.glob("*.toml"))


def list_ids(system: str | None = None) -> list[str]:
    """List the statement ids of one system, or of all."""
    names = list_systems() if system is None else [system]
    return [f"{name}.{entry}" for name in names for entry in _load_system(name)["statements"]]


def get_system_title(system: str) -> str:
    return str(_load_system(system).get("title", system))


def get_registry() -> FunctionRegistry:
    """Return the built-in functions together with the systems' algorithms."""
    return FunctionRegistry((*FunctionRegistry().packages, __name__))


def load_source(id: str) -> Source:
    system, _, name = id.partition(".")
    if system not in list_systems() or name not in _load_system(system)["statements"]:
        hint = format_suggestion(id, list_ids(system) if system in list_systems() else list_ids())
        raise InputError(f"there is no statement {id!r} in the catalogue (see `exactcheck list`){hint}")
    return _load_entry(system, name)


@cache
def load_statement(id: str) -> Statement:
    source = load_source(id)
    with prefix_errors(id):
        return build_statement(source, get_registry(), id)


@cache
def _load_system(name: str) -> Mapping[str, Any]:
    if name not in list_systems():
        hint = format_suggestion(name, list_systems())
        raise InputError(f"there is no system {name!r} in the catalogue{hint}")
    with prefix_errors(f"{name}.toml"):
        table = tomllib.loads((_DIRECTORY / f"{name}.toml").read_text(encoding="utf-8"), parse_float=str)
        return expect_table(table, ("title", "citation", "shared", "statements"))


@cache
def _load_entry(system: str, name: str) -> Source:
    file = _load_system(system)
    entries = {**file.get("shared", {}), **file["statements"]}
    if name not in entries:
        raise InputError(f"{system} has no entry {name!r} to extend{format_suggestion(name, entries)}")
    entry = entries[name]
    with prefix_errors(f"{system}.{name}"):
        references = [parent.rpartition(".") for parent in expect_names(entry.get("extends", []))]
        parents = [_load_entry(other or system, parent) for other, _, parent in references]
        inherits = any(not other and parent in file["statements"] for other, _, parent in references)
        default_citation = {} if inherits or "citation" not in file else {"citation": file["citation"]}
        return read_source({**default_citation, **entry}, parents)
