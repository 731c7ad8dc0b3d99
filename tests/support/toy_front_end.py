"""A minimal front end whose expressions are Python functions. Their parameter names are the variables."""

from dataclasses import dataclass
from inspect import signature

from exactcheck.errors import EvaluationError, UndefinedError
from exactcheck.falsifier.engine.batches import Problem
from exactcheck.falsifier.engine.domains import Domain, NumberDomain
from exactcheck.falsifier.engine.formulas import Comparison, Evaluation, Operand
from exactcheck.falsifier.engine.frontend import Confirmation, FrontEnd, Variable
from exactcheck.falsifier.engine.ranges import NumberKind
from exactcheck.falsifier.engine.statistics import COUNTEREXAMPLE, Goal
from exactcheck.falsifier.scheduler import Budget, run_goals

INT, NAT = NumberDomain(NumberKind.INT), NumberDomain(NumberKind.NAT)
RATIONAL = NumberDomain(NumberKind.RATIONAL)


class FunctionOperand(Operand):
    def __init__(self, expression):
        self.function = expression if callable(expression) else lambda: expression
        self.names = list(signature(self.function).parameters)

    def evaluate(self, evaluation):
        evaluation.consume_steps(10)
        try:
            return self.function(*(evaluation.values[name] for name in self.names))
        except (IndexError, ZeroDivisionError) as error:
            raise UndefinedError(str(error)) from None

    def list_reads(self, evaluation):
        return [(name,) for name in self.names]


def compare(left, symbol, right):
    """Return a formula source: a function from an evaluation to a ground formula."""
    operands = FunctionOperand(left), FunctionOperand(right)
    return lambda evaluation: Comparison(symbol, tuple(x.evaluate(evaluation) for x in operands), operands)


def combine(connective, *sources):
    """Return the source of `And` or `Or` over `sources`."""
    return lambda evaluation: connective(source(evaluation) for source in sources)


class ToyEvaluation(Evaluation):
    def unroll(self, source):
        return source(self)


class ToyFrontEnd(FrontEnd):
    def __init__(self, variables, claim, **hypotheses):
        self.variables = {name: Variable(x) if isinstance(x, Domain) else x for name, x in variables.items()}
        self.hypotheses, self.claims = hypotheses, {"claim": claim}

    def evaluate_candidate(self, values, max_size, cache):
        return ToyEvaluation(values, max_size)

    def confirm_candidate(self, values, drop, max_size):
        evaluation = ToyEvaluation(values, max_size)
        try:
            is_valid = all(evaluation.decide(x) for name, x in self.hypotheses.items() if name not in drop)
            is_refuted = is_valid and not evaluation.decide(self.claims["claim"])
        except EvaluationError:
            return Confirmation.UNDECIDED
        return Confirmation.REFUTED if is_refuted else Confirmation.NOT_REFUTED


@dataclass
class ToyProblem(Problem):
    front_end: FrontEnd
    is_local = True

    def __post_init__(self):
        super().__init__(max_size=10**6)

    def create_front_end(self, constant):
        return self.front_end


def run_engine(front_end, tries=3_000, seed=0, **goal):
    return run_goals(ToyProblem(front_end), [Goal(**goal)], Budget(tries=tries, seed=seed)).statistics[0]


def find_values(front_end, **options):
    """Return the shrunk counterexample, or None."""
    statistics = run_engine(front_end, **options)
    assert statistics.error is None
    return statistics.instances[COUNTEREXAMPLE].values if COUNTEREXAMPLE in statistics.instances else None
