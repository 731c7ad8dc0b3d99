"""Translate a region to SMT-LIB. A model is verified like any other point; `unsat` is only reported."""

from exactcheck.prover.constraints import collect_atoms
from exactcheck.prover.points import Point, collect_variables
from exactcheck.solvers.smt import SmtSession, SmtStatus, SmtStrategy, solve_smt
from exactcheck.verifier.proofs.region import Region
from exactcheck.verifier.proofs.terms import SymbolicTerm


def check_satisfiability(region: Region, seconds: float, session: SmtSession) -> tuple[bool, Point | None]:
    """Return whether z3 reports the region empty, and a point in or near it if z3 finds one."""
    atoms = sorted({g for term, _ in region.facts for g in collect_atoms(term)})
    if any(g.kind != "sqrt" for g in atoms):
        return False, None
    variables = collect_variables(region)
    names = {g: f"v{i}" for i, g in enumerate([*variables, *atoms])}

    def translate_polynomial(polynomial: SymbolicTerm) -> str:
        products = (
            f"(* (/ {c.p} {c.q}){''.join(f' {names[g]}' * k for g, k in powers)})"
            for c, powers in polynomial.monomials
        )
        return f"(+ 0 {' '.join(products)})"

    script = [f"(declare-const {name} Real)" for name in names.values()]
    for g in atoms:
        root, radicand = names[g], translate_polynomial(g.argument or g.term)
        script.append(f"(assert (and (>= {root} 0) (= (* {root} {root}) {radicand})))")
    for term, signs in region.facts:
        num, den = map(translate_polynomial, (term.numerator, term.denominator))
        cases = " ".join(f"({'<=>'[sign + 1]} value 0)" for sign in sorted(signs))
        script.append(f"(assert (let ((value (* {num} {den}))) (and (distinct {den} 0) (or false {cases}))))")
    result = solve_smt(
        "\n".join(script), names.values(), timeout=seconds, strategy=SmtStrategy.QF_NRA, session=session
    )
    point = {x: result.values[names[x]] for x in variables} if result.status is SmtStatus.SAT else None
    return result.status is SmtStatus.UNSAT, point
