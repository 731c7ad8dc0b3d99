"""Draw the models of an instance, with a policy and the states at which a formula fails."""

from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

from exactcheck.language import tree
from exactcheck.language.statement import Statement
from exactcheck.language.verdicts import Status
from exactcheck.models import MDP, SSP, Averager
from exactcheck.report.html.elements import make_element
from exactcheck.report.html.graphs import MAX_STATES, draw_action_legend, draw_model_graph
from exactcheck.report.html.iterates import plot_iterates
from exactcheck.report.verification import list_claims, list_hypotheses
from exactcheck.verifier.verification import Verification

_MAX_GRAPHS = 4


def draw_figures(verification: Verification) -> Iterator[Element]:
    variables = verification.evaluator.variables
    averager = next((value for value in variables.values() if isinstance(value, Averager)), None)
    failing = _find_failing_states(verification)
    models = list(_find_models(verification))
    for name, model in models[:_MAX_GRAPHS]:
        if model.size > MAX_STATES:
            yield make_element("p", f"{name} has {model.size:,} states, too many to draw.")
            continue
        policy, policy_description = _find_policy(verification, model)
        marked = {state for state in failing if state < model.size}
        origin = "the goal" if isinstance(model, SSP) else "state 0"
        caption = [
            f"The model {name}, in layers by distance from {origin}.",
            f" Bold: {policy_description}." if policy else None,
            " Red: a hypothesis or claim fails there." if marked else None,
            draw_action_legend(max(model.action_counts)),
        ]
        graph = draw_model_graph(model, policy, marked)
        yield make_element("figure", graph, make_element("figcaption", caption))
        if isinstance(model, SSP) and name in variables:
            fitted = averager if averager and averager.size == model.size else None
            text = f"{'Fitted value' if fitted else 'Value'} iteration on {name}, from 0."
            yield make_element("figure", plot_iterates(model, fitted), make_element("figcaption", text))
    if omitted := [name for name, _ in models[_MAX_GRAPHS:]]:
        yield make_element("p", f"Not drawn: {', '.join(omitted)}.")


def _find_models(verification: Verification) -> Iterator[tuple[str, MDP | SSP]]:
    """Yield the distinct models among the variables and quantities, including those in lists."""
    visited = set()
    for name, value in {**verification.evaluator.variables, **verification.values}.items():
        named = {f"{name}[{i}]": x for i, x in enumerate(value)} if type(value) is tuple else {name: value}
        for label, model in named.items():
            if isinstance(model, MDP | SSP) and model not in visited:
                visited.add(model)
                yield label, model


def _find_policy(verification: Verification, model: MDP | SSP) -> tuple[Sequence[int] | None, str]:
    """Return a policy from the instance, or else from a witness for the model, with its description."""
    if max(model.action_counts) > 1:
        for name, variable in verification.case.statement.variables.items():
            value = verification.evaluator.variables[name]
            if variable.domain.text.startswith("policy") and len(value) == model.size:
                return value, f"the policy {name}"
        mdp = model.mdp if isinstance(model, SSP) else model
        for query, witness in verification.evaluator.context.witnesses.items():
            if getattr(query, "model", None) == mdp and "policy" in witness:
                return list(witness["policy"]), f"the policy of the {query.kind.replace('_', ' ')} witness"
    return None, ""


def _find_failing_states(verification: Verification) -> set[int]:
    """For each failing formula, find the value of the outermost bound variable that ranges over states."""
    states = set()
    for _, formula, outcome, _ in (*list_hypotheses(verification), *list_claims(verification)):
        if outcome and outcome.status == Status.FAILS and outcome.trace and outcome.trace.failures:
            names = _find_state_variables(verification.case.statement, formula)
            record = outcome.trace.failures[0]
            bound = [value for key, value in record.bindings.items() if key in names]
            states.update([x for x in bound or record.position if type(x) is int][:1])
    return states


def _find_state_variables(statement: Statement, formula: tree.Node) -> set[tree.Pattern]:
    names = set()
    for node in statement.iterate_reachable([formula]):
        for pattern, items, _ in node.loops if isinstance(node, tree.Quantifier) else ():
            while isinstance(items, tree.Name) and items.kind == "let":
                items = statement.lets[items.name]
            if isinstance(items, tree.BuiltinCall) and items.function.name == "states":
                names.add(pattern)
    return names
