"""Built models against a brute-force explorer in `Fraction`, and against Storm's builder."""

from fractions import Fraction
from pathlib import Path
from random import Random

import pytest

from exactcheck.formats.drn import read_drn
from exactcheck.formats.prism import terms
from exactcheck.formats.prism.models import SymbolicModel
from tests.support.guarded_commands import (
    HIGH,
    LOW,
    explore_program,
    format_jani,
    format_prism,
    generate_program,
)


def build_graph(path, variables):
    """The built model in the form of `explore_program`. State formulas recover the variable values."""
    formulas = {f"{name}={value}": value for name in variables for value in range(LOW, HIGH + 1)}
    labelled, satisfying = SymbolicModel(path, {}).build_for_query(
        [(x, False) for x in formulas], stops=False
    )
    model = labelled.get_mdp("r")
    states = [tuple(value for x, value in formulas.items() if s in satisfying[x]) for s in range(model.size)]
    assert len(set(states)) == model.size and not any(states[0])
    return {
        state: sorted(
            (sorted((states[t], Fraction(str(p))) for t, p in row), Fraction(str(reward)))
            for row, reward in zip(rows, rewards, strict=True)
        )
        for state, rows, rewards in zip(states, model.rows, model.rewards, strict=True)
    }


@pytest.mark.parametrize(("name", "format_program"), [("m.prism", format_prism), ("m.jani", format_jani)])
def test_random_programs_match_brute_force(tmp_path, name, format_program):
    state_count = 0
    for seed in range(80):
        program = generate_program(Random(seed))
        (path := tmp_path / name).write_text(format_program(program))
        expected = explore_program(program)
        assert build_graph(path, program.variables) == expected, seed
        state_count += len(expected)
    assert state_count > 1000


def test_cache_eviction_does_not_change_the_model(tmp_path, monkeypatch):
    monkeypatch.setattr(terms, "MAX_CACHE_SIZE", 1)
    for seed in range(10):
        program = generate_program(Random(seed))
        (path := tmp_path / "m.prism").write_text(format_prism(program))
        assert build_graph(path, program.variables) == explore_program(program), seed


def build_with_storm(path, directory):
    stormpy = pytest.importorskip("stormpy")
    if path.suffix == ".jani":
        source, _ = stormpy.parse_jani_model(path, property_filter=[])
    else:
        source = stormpy.parse_prism_program(path, prism_compatibility=True, simplify=False)
    stormpy.io.export_to_drn(stormpy.build_model[stormpy.Rational](source), directory / "storm.drn")
    return read_drn(directory / "storm.drn")


@pytest.mark.parametrize(
    "name",
    [
        *("dtmc/brp-16-2.pm", "dtmc/leader-3-5.pm", "dtmc/nand-5-2.pm", "dtmc/die.jani"),
        *("mdp/coin2-2.nm", "mdp/csma2-2.nm", "mdp/firewire3-0.5.nm", "mdp/leader3.nm", "mdp/wlan0-2-2.nm"),
    ],
)
def test_stormpy_examples_have_storms_numbering_labels_and_rewards(tmp_path, name):
    path = Path(pytest.importorskip("stormpy").__file__).parent / "examples/files" / name
    expected, actual = build_with_storm(path, tmp_path), SymbolicModel(path, {}).build_model()
    assert actual.transitions == expected.transitions
    assert {label: states for label, states in actual.labels.items() if states} == expected.labels
    assert dict(actual.reward_models) == expected.reward_models


@pytest.mark.parametrize(("name", "format_program"), [("m.prism", format_prism), ("m.jani", format_jani)])
def test_random_programs_have_storms_numbering(tmp_path, name, format_program):
    for seed in range(15):
        # At depth 0 the guards and updates have no operator that Storm evaluates differently.
        program = generate_program(Random(seed), depth=0)._replace(rewards=[(None, True, 1)])
        (path := tmp_path / name).write_text(format_program(program))
        assert (
            SymbolicModel(path, {}).build_model().transitions == build_with_storm(path, tmp_path).transitions
        ), seed
