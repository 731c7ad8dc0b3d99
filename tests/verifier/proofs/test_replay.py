"""`check` on the certificates of proofs."""

import copy
import json
import random
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from exactcheck.errors import CertificateError, UndecidedError
from exactcheck.formats.cases import load_case
from exactcheck.verifier.replay import check_certificate
from tests.support.proofs import make_case, run_prover
from tests.support.statements import CASES, ROOT

PINSKER = "p*log(p/q) + (1 - p)*log((1 - p)/(1 - q)) >= 2*(p - q)^2"


@cache
def _serialize_proof(*arguments, **options):
    return json.dumps(run_prover(make_case(*arguments, **options)).get_certificate())


def make_proof(*arguments, **options):
    content = json.loads(_serialize_proof(*arguments, **options))
    assert check_certificate(content).verdict == "proved"
    return content


def make_box_proof():
    return make_proof("x in [0, 2]; y in [0, 2]", "exp(x*y) - log(1 + x + y) + x^2 + y^2 > 7/10")


def make_pinsker_proof():
    return make_proof("p in [0, 1]; q in (0, 1)", PINSKER, semantics="lean")


def iter_objects(part):
    if isinstance(part, dict):
        yield part
    for inner in part.values() if isinstance(part, dict) else part if isinstance(part, list) else ():
        yield from iter_objects(inner)


def test_boxes_that_leave_a_gap_are_rejected():
    content = make_box_proof()
    splits = [step["cases"] for step in iter_objects(content["proof"]) if step.get("rule") == "split"]
    assert len(splits) > 8
    for parts in splits[:12]:
        for relation in list(parts):
            removed = parts.pop(relation)
            with pytest.raises(CertificateError, match="leave a gap"):
                check_certificate(content)
            parts[relation] = removed


def test_gap_of_one_line_is_rejected():
    content = make_box_proof()
    split = next(
        step for step in iter_objects(content["proof"]) if list(step.get("cases", ())) == ["<=", ">="]
    )
    split["cases"] = {relation[0]: proof for relation, proof in split["cases"].items()}
    with pytest.raises(CertificateError, match=r"leave a gap where .* == 0"):
        check_certificate(content)


@pytest.mark.parametrize(
    ("table", "name", "text"),
    [
        ("claim", "claim", PINSKER.replace(">= 2", ">= 2.000000001")),
        ("claim", "claim", PINSKER.replace(">=", ">")),
        ("given", "q", "real in [0, 1)"),
        ("given", "p", "real in [0, inf]"),
    ],
)
def test_proof_is_rejected_for_a_false_variant(table, name, text):
    changed = make_pinsker_proof()
    changed["statement"][table][name] = text
    with pytest.raises(CertificateError):
        check_certificate(changed)


def test_proof_that_uses_junk_values_needs_lean_semantics():
    changed = make_pinsker_proof()
    del changed["statement"]["semantics"]
    with pytest.raises(CertificateError, match="logarithm"):
        check_certificate(changed)


def test_no_mutation_proves_a_false_statement_or_crashes():
    rng, original = random.Random(0), make_pinsker_proof()
    original["statement"]["claim"]["claim"] = PINSKER.replace(">= 2", ">= 3")
    pool = [value for step in iter_objects(original["proof"]) for value in step.values()]
    pool += [None, 3, [], {}, "", "0", "1/0", "p^9999", True, [[]], {"rule": "empty"}, {"rule": "evaluate"}]
    for source in [original, make_pinsker_proof()] * 40:
        changed = copy.deepcopy(source)
        step = rng.choice(list(iter_objects(changed["proof"])))
        step[rng.choice(list(step))] = copy.deepcopy(rng.choice(pool))
        try:
            check_certificate(changed)
        except CertificateError, UndecidedError:
            continue
        assert source is not original


@pytest.mark.parametrize(
    "proof", [None, [], "evaluate", {"rule": "evident"}, {"rule": "empty"}, {"rule": "evaluate"}]
)
def test_missing_proof_is_rejected(proof):
    with pytest.raises(CertificateError):
        check_certificate(make_pinsker_proof() | {"proof": proof})


def test_check_loads_no_solver(tmp_path):
    path = tmp_path / "proof.json"
    path.write_text(
        json.dumps(run_prover(load_case(CASES / "parametric/lemma_5_6_is_tight.toml")).get_certificate())
    )
    script = (
        "import sys; from exactcheck.cli import main; assert main(sys.argv[1:]) == 0; print(*sys.modules)"
    )
    process = subprocess.run(
        [sys.executable, "-c", script, "check", path], cwd=ROOT, capture_output=True, text=True, check=True
    )
    forbidden = {"exactcheck.prover", "exactcheck.solvers", "z3", "sympy", "scipy", "highspy"}
    assert "proved" in process.stdout
    assert forbidden.isdisjoint(process.stdout.split())


def test_proof_in_the_manual_is_accepted():
    text = (
        (ROOT / "docs/specification/proofs.md")
        .read_text(encoding="utf-8")
        .partition("```json")[2]
        .partition("```")[0]
    )
    content = make_proof("x in [0, inf)", "exp(x) >= 1 + x") | {"proof": json.loads(text)}
    assert check_certificate(content).verdict == "proved"


@pytest.mark.parametrize("index", range(6))
def test_format_1_proof_about_a_markov_chain_replays(index):
    lines = Path(__file__).with_name("format_1_chain_proofs.jsonl").read_text().splitlines()
    assert check_certificate(json.loads(lines[index])).verdict == "proved"
