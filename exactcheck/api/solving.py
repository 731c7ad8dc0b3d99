"""Compute one quantity of one model. The query becomes a statement, so `check` can replay it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path

from exactcheck import catalogue
from exactcheck.api import model_files
from exactcheck.errors import InputError, prefix_errors
from exactcheck.formats.cases import Case
from exactcheck.formats.certificates import Certificate, make_certificate
from exactcheck.formats.labelled import LabelledModel
from exactcheck.formats.prism.label_formulas import find_satisfying_states
from exactcheck.formats.prism.queries import is_property, translate_query
from exactcheck.formats.writing import serialize_instance, serialize_result
from exactcheck.language import tree
from exactcheck.language.context import Context
from exactcheck.language.evaluator import Evaluator
from exactcheck.language.parser import parse_expression
from exactcheck.language.source import Source
from exactcheck.language.statement import Statement, build_statement
from exactcheck.language.types import Value
from exactcheck.language.verdicts import Verdict
from exactcheck.models import MDP, SSP
from exactcheck.numbers import parse_number
lazy from exactcheck.formats.prism.models import SymbolicModel

#: A model, or its file.
ModelSource = Path | LabelledModel | SSP

#: For each optimal quantity, the function that gives its policy and how many arguments the two share.
_POLICIES = {
    "optimal_value": ("optimal_policy", 2),
    "optimal_q_values": ("optimal_policy", 2),
    "finite_horizon_value": ("finite_horizon_policy", 3),
    "reach_probability": ("reach_policy", 3),
    "total_reward": ("total_reward_policy", 3),
    "travel_time": ("travel_policy", 2),
    "optimal_gain": ("gain_optimal_policy", 2),
    "gain": ("gain_optimal_policy", 1),
}
#: For a built-in function or its module, the solver modules that it uses on a large model.
_SOLVERS = {
    "discounted": ("bellman", "large"),
    "targets": ("bellman", "diameter", "diameter_bounds", "large"),
    "average": ("gain", "gain_components", "gain_guess", "large"),
    "gain_occupancy": ("linear_program", "highs", "large"),
}


@dataclass(frozen=True)
class Request:
    query: str
    reward: str | None = None
    #: Replaces the initial states.
    state: int | None = None
    constants: Mapping[str, str] = field(default_factory=dict)
    policy: bool = False


@dataclass(frozen=True)
class Problem:
    statement: Statement
    values: Mapping[str, Value]
    #: The lets that hold the answer, by their role: "value", and perhaps "policy".
    outputs: Mapping[str, str]
    #: The states at which a PRISM query is evaluated.
    states: tuple[int, ...] | None = None

    @property
    def expression(self) -> str:
        return self.statement.source.let[self.outputs["value"]]

    def compute_outputs(self, context: Context) -> dict[str, Value]:
        """The outputs by their role, each confirmed by the kernel."""
        evaluator = Evaluator(self.statement, self.values, context)
        return {role: evaluator.evaluate_let(name) for role, name in self.outputs.items()}

    def build_certificate(self, answer: Mapping[str, Value], context: Context) -> Certificate:
        values = {self.outputs[role]: serialize_result(value) for role, value in answer.items()}
        instance = serialize_instance(self.values)
        return make_certificate(Case(self.statement), instance, Verdict.HOLDS, values, context.witnesses)


def build_problem(model: ModelSource, request: Request, context: Context) -> Problem:
    """Read the model and the query, and import the solvers that the query needs."""
    is_symbolic = isinstance(model, Path) and model_files.is_symbolic(model)
    build = _build_property_problem if is_property(request.query, is_symbolic) else _build_expression_problem
    problem = build(model, request, context)
    _preload_solvers(problem)
    return problem


def _build_property_problem(source: ModelSource, request: Request, context: Context) -> Problem:
    model_input: SymbolicModel | LabelledModel
    if not isinstance(source, Path):
        model_input = model_files.attach_labels(source, {}) if isinstance(source, SSP) else source
    elif model_files.is_symbolic(source):
        model_input = SymbolicModel(source, request.constants)
    else:
        model_input = model_files.read_model_file(source, request.constants, context)
    with prefix_errors("the query"):
        evaluate = parse_number if isinstance(model_input, LabelledModel) else model_input.evaluate_constant
        translation = translate_query(request.query, evaluate)
    reward = request.reward if translation.reward is None else translation.reward
    if request.reward not in (None, reward):
        raise InputError(
            f"the query names the reward model {reward!r}, but the option names {request.reward!r}"
        )
    formulas = [formula for formula, _ in translation.sets.values()]
    if isinstance(model_input, LabelledModel):
        labelled = model_input
        satisfying = {formula: find_satisfying_states(labelled, formula) for formula in formulas}
    else:
        # With these options, states have their numbers in the whole model.
        stops = translation.stops_at_sets and request.state is None and request.reward is None
        labelled, satisfying = model_input.build_for_query(list(translation.sets.values()), stops)
        reward = model_input.program.default_reward if reward is None else reward
    if translation.uses_rewards and not labelled.reward_models:
        raise InputError("the model has no rewards; Tmin=? and Tmax=? count steps")
    if request.reward is not None:
        labelled.get_mdp(request.reward)  # An unknown name is an error even if the query has no reward.
    model = labelled.get_mdp(reward) if translation.uses_rewards else labelled.transitions
    if translation.needs_chain and max(model.action_counts) > 1:
        raise InputError("the model has choices, so the query must say min or max, as in Pmax=? [...]")
    values: dict[str, Value] = {"M": model}
    for name, (formula, complement) in translation.sets.items():
        states = satisfying[formula]
        values[name] = tuple(sorted(set(range(model.size)).difference(states))) if complement else states
    starts = labelled.initial_states if request.state is None else (request.state,)
    if not starts:
        raise InputError('no state has the label "init"; choose one with --state')
    if not 0 <= starts[0] < model.size:
        raise InputError(f"there is no state {starts[0]}; the states are 0 to {model.size - 1}")
    if len(starts) == 1:
        values["start"], lets = starts[0], {"value": f"{translation.entry} {translation.bound}".rstrip()}
    else:
        each = f"_values[s] {translation.bound} for s in starts"
        values["starts"] = starts
        lets = {"_values": translation.vector, "value": f"all({each})" if translation.bound else f"[{each}]"}
    if request.policy:
        if translation.policy is None:
            raise InputError(f"{request.query} has no stationary policy: the best action depends on the time")
        lets["policy"] = translation.policy
    given = {name: "mdp" if name == "M" else "nat" if name == "start" else "list(nat)" for name in values}
    outputs = {name: name for name in lets if not name.startswith("_")}
    return Problem(_build_query_statement(Source(given=given, let=lets), request), values, outputs, starts)


def parse_query_expression(model: ModelSource, request: Request) -> tree.Node:
    """Parse a query of the statement language, and reject the options that cannot apply to it."""
    if request.state is not None:
        raise InputError(
            f"an expression has no initial state; index it, as in travel_time(M, 0)[{request.state}]"
        )
    has_one_reward = isinstance(model, SSP) or (isinstance(model, Path) and model_files.is_toml(model))
    if request.reward is not None and has_one_reward:
        raise InputError(
            f"there is no reward model {request.reward!r}: this model has one unnamed table of rewards"
        )
    with prefix_errors("the query"):
        return parse_expression(request.query)


def _build_expression_problem(model: ModelSource, request: Request, context: Context) -> Problem:
    root = parse_query_expression(model, request)
    labels: Mapping[str, tuple[int, ...]]
    if isinstance(model, Path) and model_files.is_toml(model):
        case = model_files.read_toml_case(model, request.constants)
        values = model_files.read_instance_values(case, context)
        with prefix_errors(case.name):
            labels = model_files.read_case_labels(case, getattr(values.get("M"), "size", 0))
        source = replace(case.statement.source, assume={}, claim={})
    elif isinstance(model, SSP):
        source, values, labels = Source(given={"M": "ssp"}), {"M": model}, {}
    else:
        labelled = model_files.read_model_file(model, request.constants) if isinstance(model, Path) else model
        source, labels = Source(given={"M": "mdp"}), labelled.labels
        values = {"M": labelled.get_mdp(request.reward)}
    taken = {*values, *source.let}
    used = sorted(collect_names(root) & labels.keys() - taken)
    values |= {name: labels[name] for name in used}
    texts = {"value": request.query}
    if request.policy:
        texts["policy"] = build_policy_expression(root, source)
    outputs = {role: _make_unique_name(role, {*taken, *used}) for role in texts}
    source = replace(
        source,
        given={**source.given, **dict.fromkeys(used, "list(nat)")},
        let={**source.let, **{outputs[role]: text for role, text in texts.items()}},
    )
    return Problem(_build_query_statement(source, request), values, outputs)


def _build_query_statement(source: Source, request: Request) -> Statement:
    try:
        return build_statement(replace(source, metadata={"title": request.query}), catalogue.get_registry())
    except InputError as error:
        raise InputError(f"the query: {str(error).partition(': ')[2]}") from None


def _walk_nodes(root: tree.Node) -> Iterator[tree.Node]:
    pending = [root]
    while pending:
        yield (node := pending.pop())
        pending.extend(tree.iterate_children(node))


def collect_names(root: tree.Node) -> set[str]:
    return {node.name for node in _walk_nodes(root) if isinstance(node, tree.Name)}


def _make_unique_name(name: str, taken: set[str]) -> str:
    while name in taken:
        name += "_"
    return name


def build_policy_expression(root: tree.Node, source: Source) -> str:
    """The optimal policy for the one optimal quantity in `root`."""
    nodes, policies = list(_walk_nodes(root)), set()
    defined = {head.partition("(")[0].strip() for head in source.define}
    for node in nodes:
        if isinstance(node, tree.UnresolvedCall) and node.name in _POLICIES:
            name, count = _POLICIES[node.name]
            arguments = node.arguments[:count]
            # The policy is evaluated outside the query's loops, where such a name has another meaning.
            outer = [x for x in nodes if isinstance(x, tree.Comprehension) and node in _walk_nodes(x)]
            bound = {y for x in outer for loop in x.loops for y in tree.list_pattern_names(loop.pattern)}
            for clash in sorted(
                bound & set().union(*map(collect_names, arguments)) | defined & {name, node.name}
            ):
                raise InputError(
                    f"{tree.quote_node(node)} has no policy: {clash} is a loop variable or is redefined"
                )
            policies.add(f"{name}({', '.join(argument.text for argument in arguments)})")
    if len(policies) != 1:
        functions = ", ".join(_POLICIES)
        raise InputError(
            f"a policy needs exactly one optimal quantity, got {len(policies)}; use one of {functions}"
        )
    return policies.pop()


def _preload_solvers(problem: Problem) -> None:
    """Convert large models to arrays and import their solvers, so that both count as loading time."""
    large = [value for value in problem.values.values() if isinstance(value, MDP) and not value.is_small]
    for model in large:
        _ = model.arrays.sources
        import_module("exactcheck.kernel.array_rules")
    lets = problem.statement.lets
    for node in problem.statement.iterate_reachable(lets[name] for name in problem.outputs.values()):
        if large and isinstance(node, tree.BuiltinCall):
            topic = node.function.implementation.__module__.rpartition(".")[2]
            for solver in _SOLVERS.get(node.function.name) or _SOLVERS.get(topic, ()):
                import_module(f"exactcheck.solvers.{solver}")
