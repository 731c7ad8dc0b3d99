# Written by `python -m exactcheck.api.stubs`. Do not edit.
# ruff: noqa
# fmt: off
# mypy: disable-error-code="overload-overlap, overload-cannot-match"
import builtins as _b
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import Any as _Any, SupportsFloat as _Float, SupportsIndex as _Index, overload as _overload
from exactcheck.api.models import MDP as MDP
from exactcheck.api.models import SSP as SSP
from exactcheck.api.models import Averager as Averager
from exactcheck.api.commands import verify as verify
from exactcheck.api.commands import check as check
from exactcheck.api.commands import solve as solve
from exactcheck.api.search_commands import search as search
from exactcheck.api.search_commands import audit as audit
from exactcheck.api.search_commands import prove as prove
from exactcheck.api.results import Result as Result
from exactcheck.api.results import Solution as Solution
from exactcheck.interop.values import ExactReal as ExactReal
from exactcheck.interop.values import Number as Number
from exactcheck.interop.values import Values as Values
from exactcheck.errors import ExactcheckError as ExactcheckError
from exactcheck.errors import InputError as InputError
from exactcheck.errors import UndefinedError as UndefinedError
from exactcheck.errors import UndecidedError as UndecidedError
from exactcheck.api.statements import Statement as Statement
from exactcheck.interop.snapping import Snap as Snap
from exactcheck.api.user_functions import function as function

__version__: _b.str

@_overload
def abs(x: _Float | _b.str, *, max_size: _b.int = ...) -> Number:
    'The absolute value.'
@_overload
def abs(xs: _Iterable[_Float | _b.str], *, max_size: _b.int = ...) -> Values[Number]:
    'The absolute value of each entry.'
def absorbing(M: MDP, states: _Iterable[_Index], *, max_size: _b.int = ...) -> MDP:
    'M with every action of `states` turned into a self-loop. The rewards are unchanged.'
def absorbing_mdp(M: MDP, s: _Index, a: _Index, u: _Float | _b.str, *, max_size: _b.int = ...) -> MDP:
    '`M` with one change: action `a` in state `s` returns to `s` with probability 1 and pays `u`.'
@_overload
def actions(M: MDP, s: _Index, *, max_size: _b.int = ...) -> Values[_b.int]:
    'The actions of one state, from 0.'
@_overload
def actions(M: SSP, s: _Index, *, max_size: _b.int = ...) -> Values[_b.int]:
    'The actions of one state, from 0.'
def aggregation_law(px: _Iterable[_Float | _b.str], eta: _Iterable[_Float | _b.str], n: _Index, nets: _Iterable[_Iterable[_Iterable[_Index]]], rho: _Iterable[_Float | _b.str], *, max_size: _b.int = ...) -> Values[Values[_Any]]:
    "The law of Tsybakov's adaptive classifier. With g[k] a minimiser of Rn over `nets[k]`, let S(k, j) hold the G of `nets[j]` with |Rn(G) - Rn(g[k])| <= log(n)^2 max(n^(-1/(1 + rho[k])), de(G, g[k])^((1 - rho[k])/2) / sqrt(n)), where de is the share of observations on which two classifiers differ. Then `jhat` is the least j with S(k, j) nonempty for all k >= j, and `output` is g[jhat]. An outcome lists the results of all tie-breaks."
def all(conditions: _Iterable[_b.bool], *, max_size: _b.int = ...) -> _b.bool:
    'Whether every condition holds.'
def all_proper(M: SSP, *, max_size: _b.int = ...) -> _b.bool:
    'Whether every policy reaches the goal with probability 1 from every state.'
def any(conditions: _Iterable[_b.bool], *, max_size: _b.int = ...) -> _b.bool:
    'Whether some condition holds.'
def argmax(xs: _Iterable[_Float | _b.str], *, max_size: _b.int = ...) -> _b.int:
    'The first index of the largest entry.'
def argmin(xs: _Iterable[_Float | _b.str], *, max_size: _b.int = ...) -> _b.int:
    'The first index of the smallest entry.'
@_overload
def backup(M: MDP, V: _Iterable[_Float | _b.str], gamma: _Float | _b.str = ..., *, max_size: _b.int = ...) -> Values[Number]:
    'The Bellman optimality operator: at each state, the greatest of the `q_values`.'
@_overload
def backup(M: SSP, V: _Iterable[_Float | _b.str], gamma: _Float | _b.str = ..., *, max_size: _b.int = ...) -> Values[Number]:
    'For an ssp, the least of the `q_values` at each state.'
def backup_after_fit_converges(M: SSP, A: Averager, *, max_size: _b.int = ...) -> _b.bool:
    'Whether repeating `V = backup(M, fit(A, V))` converges from every initial guess.'
def binomial(n: _Index, k: _Index, *, max_size: _b.int = ...) -> _b.int:
    'The number of k-element subsets of an n-element set; 0 unless 0 <= k <= n.'
def bounded_reach_probability(M: MDP, targets: _Iterable[_Index], steps: _Index, direction: _b.str, *, max_size: _b.int = ...) -> Values[Number]:
    'For each state, the "min" or "max" probability of visiting `targets` within `steps` steps.'
def bracketing_numbers(px: _Iterable[_Float | _b.str], cls: _Iterable[_Iterable[_Index]], *, max_size: _b.int = ...) -> Values[Values[_Any]]:
    "The steps of the bracketing number NB(w): the fewest groups into which the class splits so that in each the union less the intersection has mass at most w. A pair (m, w) says that NB is m from the previous pair's width (or 0) up to, but not at, w. From the last width on, NB is 1."
def ceil(x: _Float | _b.str, *, max_size: _b.int = ...) -> _b.int:
    'The least integer that is not below x.'
def cesaro_limit(P: _Iterable[_Iterable[_Float | _b.str]], *, max_size: _b.int = ...) -> Values[Values[Number]]:
    'The limit of the mean of the first `n` powers of `P`. It exists for every chain.'
@_overload
def chain(M: MDP, pi: _Iterable[_Index], *, max_size: _b.int = ...) -> Values[Values[Number]]:
    'The transition matrix of the policy `pi`.'
@_overload
def chain(M: MDP, pi: _Iterable[_Iterable[_Float | _b.str]], *, max_size: _b.int = ...) -> Values[Values[Number]]:
    'The transition matrix of the policy `pi`.'
@_overload
def chain_rewards(M: MDP, pi: _Iterable[_Index], *, max_size: _b.int = ...) -> Values[Number]:
    'The expected reward of one step of the policy `pi`, from each state.'
@_overload
def chain_rewards(M: MDP, pi: _Iterable[_Iterable[_Float | _b.str]], *, max_size: _b.int = ...) -> Values[Number]:
    'The expected reward of one step of the policy `pi`, from each state.'
def characteristic_polynomial(A: _Iterable[_Iterable[_Float | _b.str]], *, max_size: _b.int = ...) -> Values[Number]:
    'The coefficients of det(x I - A), from the constant upwards.'
def chi_squared(p: _Iterable[_Float | _b.str], q: _Iterable[_Float | _b.str], *, max_size: _b.int = ...) -> Number:
    'The chi-squared divergence, the sum of (p[i] - q[i])^2 / q[i]. It is `inf` if `q` vanishes somewhere on the support of `p`.'
def communicating(M: MDP, *, max_size: _b.int = ...) -> _b.bool:
    'Whether some policy leads from any state to any other; equivalently, the diameter is finite.'
def comparison_law(px: _Iterable[_Float | _b.str], eta: _Iterable[_Float | _b.str], n: _Index, nets: _Iterable[_Iterable[_Iterable[_Index]]], rho: _Iterable[_Float | _b.str], j: _Index, *, max_size: _b.int = ...) -> Values[Values[_Any]]:
    'In the terms of `aggregation_law`, the law of g = g[j], of a minimiser h of Rn over S(j, jhat), and of de(h, g). If that set is empty or jhat > j, h is g. An outcome lists the results of all tie-breaks.'
@_overload
def concat(lists: _Iterable[_Iterable[_Any]], *, max_size: _b.int = ...) -> Values[_Any]:
    'Several lists, or a list of lists, joined end to end.'
@_overload
def concat(*items: _Iterable[_Any], max_size: _b.int = ...) -> Values[_Any]:
    'Several lists, or a list of lists, joined end to end.'
def conservative_planner_law(M: MDP, gamma: _Float | _b.str, N: _Index, xi: _Float | _b.str, *, max_size: _b.int = ...) -> Values[Values[_Any]]:
    "The exact law of the conservative planner's policy, as pairs (policy, probability). The planner draws `N` next states for each state-action pair and a threshold sigma uniform on (0, `xi`). In each state it plays the first action whose optimal Q-value in the empirical MDP is less than sigma below the best."
def count_tables(n: _Index, rows: _Iterable[_Iterable[_Float | _b.str]], *, max_size: _b.int = ...) -> Values[Values[_Any]]:
    'Each table of counts that `n` independent draws from every distribution in `rows` can give, with its exact probability: the data of a generative model.'
def count_vectors(n: _Index, p: _Iterable[_Float | _b.str], *, max_size: _b.int = ...) -> Values[Values[_Any]]:
    'The multinomial law: each vector of counts that `n` independent draws from the distribution `p` can give, with its exact probability. An expectation is `sum(q * f(c) for c, q in count_vectors(n, p))`.'
def covers_unions(mu: _Iterable[_Float | _b.str], Z: _Iterable[_Iterable[_Index]], weights: _Iterable[_Float | _b.str], *, max_size: _b.int = ...) -> _b.bool:
    'Whether, for every set S of indices, the measure `mu` gives the union of the `Z[i]`, i in S, at least the sum of their weights. By the max-flow min-cut theorem, one certified flow decides all these conditions.'
def cumulative_reward(M: MDP, steps: _Index, direction: _b.str, *, max_size: _b.int = ...) -> Values[Number]:
    'For each state, the "min" or "max" expected reward of the first `steps` steps.'
def derived_model(M: SSP, A: Averager, *, max_size: _b.int = ...) -> SSP:
    'The problem whose backup is `backup(M, fit(A, V))`. It has the transitions `P[x][a] @ A.B`, and adds to each cost the mean of `A.b[y] * A.k[y]` over the successors `y`.'
def det(A: _Iterable[_Iterable[_Float | _b.str]], *, max_size: _b.int = ...) -> Number:
    'The determinant of a square matrix.'
def deviation_tail(px: _Iterable[_Float | _b.str], eta: _Iterable[_Float | _b.str], n: _Index, cls: _Iterable[_Iterable[_Index]], H: _Iterable[_Index], means: _Iterable[_Float | _b.str], levels: _Iterable[_Float | _b.str], *, max_size: _b.int = ...) -> Number:
    'The probability that |Rn(G) - Rn(H) - means[i]| >= levels[i] for some G = cls[i], where Rn is the share of wrong labels among n independent observations. A point x has probability `px[x]`, and then label 1 has probability `eta[x]`.'
def diag(v: _Iterable[_Float | _b.str], *, max_size: _b.int = ...) -> Values[Values[Number]]:
    'The square matrix with `v` on its diagonal and 0 elsewhere.'
def diagonal(A: _Iterable[_Iterable[_Float | _b.str]], *, max_size: _b.int = ...) -> Values[Number]:
    'The entries `A[i][i]`.'
def diameter(M: MDP, *, max_size: _b.int = ...) -> Number:
    'The greatest `travel_time` between distinct states. It is 0 if there is only one state.'
def distinct(xs: _Iterable[_Any], *, max_size: _b.int = ...) -> Values[_Any]:
    'The first occurrence of each entry.'
def eigenvalues(A: _Iterable[_Iterable[_Float | _b.str]], *, max_size: _b.int = ...) -> Values[Number]:
    'The eigenvalues of a symmetric matrix, in increasing order and with repeats.'
def end_component_actions(M: MDP, *, max_size: _b.int = ...) -> Values[Values[_b.int]]:
    'For each state, the actions that stay in its maximal end component: none, if it lies in none.'
def end_components(M: MDP, *, max_size: _b.int = ...) -> Values[Values[_b.int]]:
    'The states of each maximal end component: a set that some policy never leaves and visits all of.'
def entropy(p: _Iterable[_Float | _b.str], *, max_size: _b.int = ...) -> Number:
    'The Shannon entropy of a distribution, in nats.'
def enumerate(xs: _Iterable[_Any], *, max_size: _b.int = ...) -> Values[Values[_Any]]:
    'Each index with its entry.'
def erm_law(px: _Iterable[_Float | _b.str], eta: _Iterable[_Float | _b.str], n: _Index, net: _Iterable[_Iterable[_Index]], *, max_size: _b.int = ...) -> Values[Values[_Any]]:
    'The law of the list of all minimisers over a net of the empirical risk on n observations.'
def evaluation_error_tail(M: MDP, pi: _Iterable[_Index], gamma: _Float | _b.str, N: _Index, b: _Float | _b.str, *, max_size: _b.int = ...) -> Number:
    'The probability that the value of `pi` in the empirical MDP, built from `N` next states for each pair, differs from its true value by more than `b` in some state. It is exact when the count tables can be listed. Otherwise it is enclosed between 0 and the mass outside a box of counts in which no table has such an error.'
def exact_cpi(M: MDP, gamma: _Float | _b.str, mu: _Iterable[_Float | _b.str], Pi: _Iterable[_Iterable[_Iterable[_Float | _b.str]]], first: _Iterable[_Iterable[_Float | _b.str]], eps: _Float | _b.str, max_updates: _Index, *, max_size: _b.int = ...) -> _b.dict[_b.str, _Any]:
    "A run of Kakade's Exact CPI from the stochastic policy `first`, with values normalised by 1 - gamma and H = 1/(1 - gamma). Each round takes the first policy of `Pi` with the largest future advantage F, and mixes it in with step F/(4H) if F > eps/H. The run also stops after `max_updates` updates. `chosen` and `values` (at `mu`) have an entry for every round and `steps` for every update. `policy` is the last policy, and `advantages` holds the future advantage over it of each member of `Pi`."
def exp(x: _Float | _b.str, *, max_size: _b.int = ...) -> Number:
    'The exponential.'
def factorial(n: _Index, *, max_size: _b.int = ...) -> _b.int:
    'n!'
@_overload
def finite_horizon_policy(M: MDP, H: _Index, gamma: _Float | _b.str = ..., *, max_size: _b.int = ...) -> Values[Values[_b.int]]:
    '`pi[h][s]`, the first optimal action at step `h`.'
@_overload
def finite_horizon_policy(M: _Iterable[MDP], gamma: _Float | _b.str = ..., *, max_size: _b.int = ...) -> Values[Values[_b.int]]:
    'The same for a time-varying model.'
@_overload
def finite_horizon_policy_value(M: MDP, pi: _Iterable[_Iterable[_Index]], gamma: _Float | _b.str = ..., *, max_size: _b.int = ...) -> Values[Values[Number]]:
    '`V[h][s]`, the expected reward from step `h` on when step `h` follows `pi[h]`. `H` is `len(pi)`.'
@_overload
def finite_horizon_policy_value(M: MDP, pi: _Iterable[_Iterable[_Iterable[_Float | _b.str]]], gamma: _Float | _b.str = ..., *, max_size: _b.int = ...) -> Values[Values[Number]]:
    '`V[h][s]`, the expected reward from step `h` on when step `h` follows `pi[h]`. `H` is `len(pi)`.'
@_overload
def finite_horizon_policy_value(M: _Iterable[MDP], pi: _Iterable[_Iterable[_Index]], gamma: _Float | _b.str = ..., *, max_size: _b.int = ...) -> Values[Values[Number]]:
    '`V[h][s]`, the expected reward from step `h` on when step `h` follows `pi[h]`. `H` is `len(pi)`.'
@_overload
def finite_horizon_policy_value(M: _Iterable[MDP], pi: _Iterable[_Iterable[_Iterable[_Float | _b.str]]], gamma: _Float | _b.str = ..., *, max_size: _b.int = ...) -> Values[Values[Number]]:
    '`V[h][s]`, the expected reward from step `h` on when step `h` follows `pi[h]`. `H` is `len(pi)`.'
@_overload
def finite_horizon_value(M: MDP, H: _Index, gamma: _Float | _b.str = ..., *, max_size: _b.int = ...) -> Values[Values[Number]]:
    '`V[h][s]`, the greatest expected reward of steps `h` to `H - 1`, for `h` from 0 to `H`; `V[H]` is 0.'
@_overload
def finite_horizon_value(M: _Iterable[MDP], gamma: _Float | _b.str = ..., *, max_size: _b.int = ...) -> Values[Values[Number]]:
    'The same for a time-varying model, where step `h` is taken in `M[h]`.'
def fit(A: Averager, V: _Iterable[_Float | _b.str], *, max_size: _b.int = ...) -> Values[Number]:
    "The averager's map: `A.b[y] * A.k[y] + A.B[y] @ V` at each state `y`."
def fit_after_backup_converges(M: SSP, A: Averager, *, max_size: _b.int = ...) -> _b.bool:
    'Whether repeating `V = fit(A, backup(M, V))` converges from every initial guess.'
def fixed_point(M: SSP, *, max_size: _b.int = ...) -> Values[Number]:
    'The real `V` with `backup(M, V) == V`. Undefined unless there is exactly one.'
def floor(x: _Float | _b.str, *, max_size: _b.int = ...) -> _b.int:
    'The greatest integer that is not above x.'
def gain(M: MDP, *, max_size: _b.int = ...) -> Number:
    'The best average reward of any recurrent class of any policy: the greatest entry of `optimal_gain`.'
def gain_occupancy(M: MDP, *, max_size: _b.int = ...) -> Values[Values[Number]]:
    'One distribution `x[s][a]` that solves the occupancy programme of `gain`.'
def gain_optimal_policy(M: MDP, direction: _b.str = ..., *, max_size: _b.int = ...) -> Values[_b.int]:
    'A policy that attains `optimal_gain` from every state at once. Its bias need not be optimal.'
def game_value(A: _Iterable[_Iterable[_Float | _b.str]], *, max_size: _b.int = ...) -> Number:
    'The value of the zero-sum game with payoffs `A`: the maximum over distributions `p` on the rows of the minimum over distributions `q` on the columns of `p @ A @ q`. Payoffs may be irrational.'
@_overload
def gcd(xs: _Iterable[_Index], *, max_size: _b.int = ...) -> _b.int:
    'The greatest common divisor of a list, or of several arguments.'
@_overload
def gcd(*items: _Index, max_size: _b.int = ...) -> _b.int:
    'The greatest common divisor of a list, or of several arguments.'
def greedy_actions(M: MDP, V: _Iterable[_Float | _b.str], gamma: _Float | _b.str = ..., *, max_size: _b.int = ...) -> Values[Values[_b.int]]:
    'For each state, all the actions with the greatest of the `q_values`, in order.'
def greedy_policy(M: MDP, V: _Iterable[_Float | _b.str], gamma: _Float | _b.str = ..., *, max_size: _b.int = ...) -> Values[_b.int]:
    'The policy that takes the first of the `greedy_actions` at each state.'
def growth(M: SSP, *, max_size: _b.int = ...) -> Values[Number]:
    'The limit of `T^k V / k`, where `T` is `backup`. It does not depend on `V`: it is the least long-run average cost, with the goal as a free absorbing state.'
def hellinger_squared(p: _Iterable[_Float | _b.str], q: _Iterable[_Float | _b.str], *, max_size: _b.int = ...) -> Number:
    'The squared Hellinger distance, the sum of (sqrt(p[i]) - sqrt(q[i]))^2, with no factor 1/2.'
def identity(n: _Index, *, max_size: _b.int = ...) -> Values[Values[_b.int]]:
    'The n by n identity matrix.'
def iff(left: _b.bool, right: _b.bool, *, max_size: _b.int = ...) -> _b.bool:
    'Whether both hold or both fail.'
def igw_normaliser(fhat: _Iterable[_Float | _b.str], t: _Float | _b.str, *, max_size: _b.int = ...) -> Number:
    'The `lam` in [1, len(fhat)] at which the inverse gap weights 1 / (lam + 2 t (max(fhat) - fhat[a])) sum to 1, as an exact number.'
def implies(premise: _b.bool, conclusion: _b.bool, *, max_size: _b.int = ...) -> _b.bool:
    'Whether the premise fails or the conclusion holds.'
def indicator(condition: _b.bool, *, max_size: _b.int = ...) -> _b.int:
    '1 if the condition is true, else 0. Arithmetic on a condition applies it implicitly.'
def indicator_rewards(M: MDP, states: _Iterable[_Index] = ..., *, max_size: _b.int = ...) -> MDP:
    'M with reward 1 in `states` and 0 elsewhere. Without `states`, every step earns 1.'
def inertia(A: _Iterable[_Iterable[_Float | _b.str]], *, max_size: _b.int = ...) -> _b.dict[_b.str, _Any]:
    'The numbers of positive, zero and negative eigenvalues of a symmetric matrix. No root is computed.'
def inverse(A: _Iterable[_Iterable[_Float | _b.str]], *, max_size: _b.int = ...) -> Values[Values[Number]]:
    'The inverse of a square matrix; undefined if it is singular.'
def irreducible(P: _Iterable[_Iterable[_Float | _b.str]], *, max_size: _b.int = ...) -> _b.bool:
    'Whether every state of the chain leads to every other.'
def is_pd(A: _Iterable[_Iterable[_Float | _b.str]], *, max_size: _b.int = ...) -> _b.bool:
    'Whether `A` is symmetric and `v @ A @ v > 0` for every nonzero vector `v`.'
def is_prime(n: _Index, *, max_size: _b.int = ...) -> _b.bool:
    'Whether n is prime, by proof and not by a probable-prime test.'
def is_psd(A: _Iterable[_Iterable[_Float | _b.str]], *, max_size: _b.int = ...) -> _b.bool:
    'Whether `A` is symmetric and `v @ A @ v >= 0` for every vector `v`.'
def is_symmetric(A: _Iterable[_Iterable[_Float | _b.str]], *, max_size: _b.int = ...) -> _b.bool:
    'Whether `A` is square and equal to its transpose.'
def kl_divergence(p: _Iterable[_Float | _b.str], q: _Iterable[_Float | _b.str], *, max_size: _b.int = ...) -> Number:
    'The Kullback-Leibler divergence, the sum of p[i] log(p[i] / q[i]) over the support of `p`, in nats. It is `inf` if `q` vanishes somewhere on that support.'
def kron(A: _Iterable[_Iterable[_Float | _b.str]], B: _Iterable[_Iterable[_Float | _b.str]], *, max_size: _b.int = ...) -> Values[Values[Number]]:
    'The Kronecker product: the block matrix whose block (i, j) is `A[i][j] * B`.'
def l1_ball_max(centre: _Iterable[_Float | _b.str], radius: _Float | _b.str, h: _Iterable[_Float | _b.str], *, max_size: _b.int = ...) -> Number:
    'The largest `p @ h` over the distributions `p` with `norm(p - centre, 1) <= radius`, or `-inf` if there is none. This is the inner step of extended value iteration. The centre may be any vector.'
def l1_ball_min(centre: _Iterable[_Float | _b.str], radius: _Float | _b.str, h: _Iterable[_Float | _b.str], *, max_size: _b.int = ...) -> Number:
    'The least `p @ h` over the distributions of `l1_ball_max`, or `inf` if there is none.'
def laplace_mass(A: _Iterable[_Iterable[_Float | _b.str]], b: _Iterable[_Float | _b.str], rate: _Float | _b.str = ..., centre: _Iterable[_Float | _b.str] = ..., *, max_size: _b.int = ...) -> Number:
    'The probability that `A @ y <= b`, where the coordinates of y are independent, with density (rate/2) exp(-rate |y[i] - centre[i]|). It is an exact sum of exponentials. `rate` is 1 and `centre` is 0 unless given. The work grows exponentially with the number of coordinates that several rows share.'
def laplace_tail(n: _Index, x: _Float | _b.str, *, max_size: _b.int = ...) -> Number:
    'The probability that the sum of `n` >= 1 independent Laplace variables of scale 1, each with density exp(-|t|)/2, exceeds `x`. For scale b, divide `x` by b. Above 64 variables the result is an enclosure, of any precision.'
def layers(M: SSP, *, max_size: _b.int = ...) -> Values[Number]:
    'The layer of each state, or `inf`. The goal is layer 0, and a state lies in the first layer such that every one of its actions may lead to an earlier layer.'
@_overload
def lcm(xs: _Iterable[_Index], *, max_size: _b.int = ...) -> _b.int:
    'The least common multiple of a list, or of several arguments.'
@_overload
def lcm(*items: _Index, max_size: _b.int = ...) -> _b.int:
    'The least common multiple of a list, or of several arguments.'
def least_optimism_slack(M: MDP, Q: _Iterable[_Iterable[_Iterable[_Iterable[_Float | _b.str]]]], *, max_size: _b.int = ...) -> Number:
    'The least `delta >= 0` such that, for every target, each pair has a sample `Q[s][a][j]` whose mean travel time exceeds that of `M.P[s][a]` by at most `delta`. It may be `inf`.'
def len(xs: _Iterable[_Any], *, max_size: _b.int = ...) -> _b.int:
    'The number of entries.'
def log(x: _Float | _b.str, *, max_size: _b.int = ...) -> Number:
    'The natural logarithm of x > 0. For another base, divide by its logarithm.'
def lp_argmax(c: _Iterable[_Float | _b.str], A: _Iterable[_Iterable[_Float | _b.str]], b: _Iterable[_Float | _b.str], E: _Iterable[_Iterable[_Float | _b.str]] = ..., d: _Iterable[_Float | _b.str] = ..., free: _Iterable[_Index] = ..., *, max_size: _b.int = ...) -> Values[Number]:
    'One point that attains `lp_max`; undefined if there is none.'
def lp_argmin(c: _Iterable[_Float | _b.str], A: _Iterable[_Iterable[_Float | _b.str]], b: _Iterable[_Float | _b.str], E: _Iterable[_Iterable[_Float | _b.str]] = ..., d: _Iterable[_Float | _b.str] = ..., free: _Iterable[_Index] = ..., *, max_size: _b.int = ...) -> Values[Number]:
    'One point that attains `lp_min`; undefined if there is none.'
def lp_max(c: _Iterable[_Float | _b.str], A: _Iterable[_Iterable[_Float | _b.str]], b: _Iterable[_Float | _b.str], E: _Iterable[_Iterable[_Float | _b.str]] = ..., d: _Iterable[_Float | _b.str] = ..., free: _Iterable[_Index] = ..., *, max_size: _b.int = ...) -> Number:
    'The largest `c @ x` with `A @ x <= b`, `E @ x == d` and `x >= 0`, except that the entries listed in `free` may be negative. It is `inf` if the programme is unbounded, and `-inf` if it is infeasible.'
def lp_min(c: _Iterable[_Float | _b.str], A: _Iterable[_Iterable[_Float | _b.str]], b: _Iterable[_Float | _b.str], E: _Iterable[_Iterable[_Float | _b.str]] = ..., d: _Iterable[_Float | _b.str] = ..., free: _Iterable[_Index] = ..., *, max_size: _b.int = ...) -> Number:
    'The least `c @ x` under the constraints of `lp_max`: `-inf` if unbounded, and `inf` if infeasible.'
def lsvi_ucb(M: _Iterable[MDP], phi: _Iterable[_Iterable[_Iterable[_Float | _b.str]]], beta: _Iterable[_Float | _b.str], states: _Iterable[_Iterable[_Index]], actions: _Iterable[_Iterable[_Index]], *, max_size: _b.int = ...) -> Values[_b.dict[_b.str, _Any]]:
    "The estimates of LSVI-UCB in each episode k, from the earlier rows of `states` (H + 1 in a row) and `actions` (H in a row), which need not follow the algorithm. With f_t the features visited at step h, Lam = I + sum f_t f_t', and `w[h]` is the ridge regression of r + V[h+1] on them. `bonus[h][x][a]` is `beta[k]` times the Lam^-1 norm of phi[x][a], and `Q[h][x][a]` is min(w[h] @ phi[x][a] + bonus, H). `policy` is greedy for Q, with ties to the least action, and `V[H]` is 0. `noise[h]` is the Lam^-1 norm of the sum of f_t (V[h+1] at the next state - its expectation)."
def lsvi_ucb_noise(M: _Iterable[MDP], phi: _Iterable[_Iterable[_Iterable[_Float | _b.str]]], beta: _Iterable[_Float | _b.str], starts: _Iterable[_Iterable[_Index]], *, max_size: _b.int = ...) -> _b.dict[_b.str, _Any]:
    '`law` is the worst-case law, in the sense of `lsvi_ucb_regret`, of the largest `noise` of `lsvi_ucb` over all episodes and steps. `V_min` is the least estimate V[h][x], h < H, on any history of positive probability.'
def lsvi_ucb_regret(M: _Iterable[MDP], phi: _Iterable[_Iterable[_Iterable[_Float | _b.str]]], beta: _Iterable[_Float | _b.str], starts: _Iterable[_Iterable[_Index]], *, max_size: _b.int = ...) -> Values[Values[_Any]]:
    'The worst-case law of the regret of `lsvi_ucb`, as pairs (regret, probability). Before episode k an adversary who has seen the past picks its first state from `starts[k]`. For each b, the mass above b is the largest probability of a regret above b that any adversary achieves. Regret is the sum over the episodes of the optimal value less the value of the greedy policy, at the first state.'
def matrix_game(A: _Iterable[_Iterable[_Float | _b.str]], *, max_size: _b.int = ...) -> _b.dict[_b.str, _Any]:
    '`game_value(A)`, with one optimal strategy of the row player, who maximises, and one of the column player.'
def matrix_power(A: _Iterable[_Iterable[_Float | _b.str]], k: _Float | _b.str, *, max_size: _b.int = ...) -> Values[Values[Number]]:
    'A square matrix to an integer power, or a positive semidefinite one to any real power: `k = 1/2` gives the square root. A negative power of a singular matrix is undefined.'
@_overload
def max(xs: _Iterable[_Float | _b.str], *, max_size: _b.int = ...) -> Number:
    'The largest entry of a nonempty list, or of several arguments.'
@_overload
def max(*items: _Float | _b.str, max_size: _b.int = ...) -> Number:
    'The largest entry of a nonempty list, or of several arguments.'
def mdp(P: _Iterable[_Iterable[_Iterable[_Float | _b.str]]], r: _Iterable[_Iterable[_Float | _b.str]], *, max_size: _b.int = ...) -> MDP:
    'The MDP with transitions `P[s][a][t]` and rewards `r[s][a]`. Each row must sum to exactly 1.'
def mean(xs: _Iterable[_Float | _b.str], *, max_size: _b.int = ...) -> Number:
    'The arithmetic mean of a nonempty list.'
@_overload
def min(xs: _Iterable[_Float | _b.str], *, max_size: _b.int = ...) -> Number:
    'The smallest entry of a nonempty list, or of several arguments.'
@_overload
def min(*items: _Float | _b.str, max_size: _b.int = ...) -> Number:
    'The smallest entry of a nonempty list, or of several arguments.'
@_overload
def norm(x: _Iterable[_Float | _b.str], p: _Float | _b.str = ..., *, max_size: _b.int = ...) -> Number:
    'The p-norm of a vector, for `p >= 1` or `inf`; by default the Euclidean norm.'
@_overload
def norm(x: _Iterable[_Float | _b.str], A: _Iterable[_Iterable[_Float | _b.str]], *, max_size: _b.int = ...) -> Number:
    '`sqrt(x @ A @ x)`, for a positive semidefinite matrix `A`.'
@_overload
def norm(A: _Iterable[_Iterable[_Float | _b.str]], p: _Float | _b.str, *, max_size: _b.int = ...) -> Number:
    'The operator norm of a matrix for `p` = 1 (the largest absolute column sum), 2 (the largest singular value) or `inf` (the largest absolute row sum).'
@_overload
def norm(A: _Iterable[_Iterable[_Float | _b.str]], kind: _b.str, *, max_size: _b.int = ...) -> Number:
    'The Frobenius norm of a matrix for "fro", and the sum of its singular values for "nuc".'
def null_space(A: _Iterable[_Iterable[_Float | _b.str]], *, max_size: _b.int = ...) -> Values[Values[Number]]:
    'A basis of the solutions of `A @ x == 0`, as a list of vectors: the one of the reduced echelon form.'
@_overload
def occupancy(M: MDP, pi: _Iterable[_Index], gamma: _Float | _b.str, start: _Iterable[_Float | _b.str], *, max_size: _b.int = ...) -> Values[Values[Number]]:
    '`d[s][a]`, the expected discounted number of times that `pi` takes action `a` at state `s`.'
@_overload
def occupancy(M: MDP, pi: _Iterable[_Index], gamma: _Float | _b.str, start: _Index, *, max_size: _b.int = ...) -> Values[Values[Number]]:
    '`d[s][a]`, the expected discounted number of times that `pi` takes action `a` at state `s`.'
@_overload
def occupancy(M: MDP, pi: _Iterable[_Iterable[_Float | _b.str]], gamma: _Float | _b.str, start: _Iterable[_Float | _b.str], *, max_size: _b.int = ...) -> Values[Values[Number]]:
    '`d[s][a]`, the expected discounted number of times that `pi` takes action `a` at state `s`.'
@_overload
def occupancy(M: MDP, pi: _Iterable[_Iterable[_Float | _b.str]], gamma: _Float | _b.str, start: _Index, *, max_size: _b.int = ...) -> Values[Values[Number]]:
    '`d[s][a]`, the expected discounted number of times that `pi` takes action `a` at state `s`.'
@_overload
def optimal_gain(M: MDP, direction: _b.str = ..., *, max_size: _b.int = ...) -> Values[Number]:
    'The greatest long-run average reward from each state; with `"min"`, the least.'
@_overload
def optimal_gain(M: MDP, direction: _b.str, state: _Index, *, max_size: _b.int = ...) -> Number:
    'The same, from one state.'
def optimal_policy(M: MDP, gamma: _Float | _b.str, *, max_size: _b.int = ...) -> Values[_b.int]:
    'The policy that takes the first optimal action at each state.'
def optimal_q_values(M: MDP, gamma: _Float | _b.str, *, max_size: _b.int = ...) -> Values[Values[Number]]:
    '`Q[s][a]`, the value of taking action `a` and then acting optimally.'
@_overload
def optimal_value(M: MDP, gamma: _Float | _b.str, *, max_size: _b.int = ...) -> Values[Number]:
    'The greatest expected discounted reward from each state, for `0 <= gamma < 1`.'
@_overload
def optimal_value(M: MDP, gamma: _Float | _b.str, state: _Index, *, max_size: _b.int = ...) -> Number:
    'The same, from one state.'
def optimistic_travel_time(centres: _Iterable[_Iterable[_Iterable[_Float | _b.str]]], radii: _Iterable[_Iterable[_Float | _b.str]], target: _Index, *, max_size: _b.int = ...) -> Values[Number]:
    'The least travel times to `target` when the row of each pair may be any distribution within l1 distance `radii[s][a]` of `centres[s][a]`. A centre is a distribution, or 0 for "any row at all". The radii are positive, and are rounded up to multiples of 2^-64, so the result is a lower bound.'
def outer(u: _Iterable[_Float | _b.str], v: _Iterable[_Float | _b.str], *, max_size: _b.int = ...) -> Values[Values[Number]]:
    'The matrix with entries `u[i] * v[j]`.'
@_overload
def period(P: _Iterable[_Iterable[_Float | _b.str]], *, max_size: _b.int = ...) -> _b.int:
    'The least common multiple of the periods of the recurrent classes.'
@_overload
def period(P: _Iterable[_Iterable[_Float | _b.str]], state: _Index, *, max_size: _b.int = ...) -> _b.int:
    'The greatest common divisor of the times at which a return to `state` is possible; 0 if none is.'
def permutations(xs: _Iterable[_Any], *, max_size: _b.int = ...) -> Values[Values[_Any]]:
    'Every ordering of the entries.'
def perturbed_leader_cost(decisions: _Iterable[_Iterable[_Float | _b.str]], c: _Iterable[_Float | _b.str], s: _Iterable[_Float | _b.str], rate: _Float | _b.str, centre: _Iterable[_Float | _b.str] = ..., *, max_size: _b.int = ...) -> Number:
    'The expectation of `d @ s`, where d is the row of `decisions` that minimises `d @ (c + p)` and p is the noise of `laplace_mass`. It is an exact sum of exponentials, except that for more than 8 unit vectors and no `centre` it may be an enclosure, of any precision. Unit vectors are fast in any dimension, and other decisions up to about dimension 5.'
def pinned_supremum(feasible: _b.bool, attained: _Float | _b.str, bound: _Float | _b.str, *, max_size: _b.int = ...) -> Number:
    'A supremum that is known from both sides: a witness is `feasible` and has the value `attained`, and `bound` is an upper bound. It is undecided unless the witness is feasible and the two are equal.'
@_overload
def policies(M: MDP, *, max_size: _b.int = ...) -> Values[Values[_b.int]]:
    "Every deterministic stationary policy, as the list of each state's action."
@_overload
def policies(M: SSP, *, max_size: _b.int = ...) -> Values[Values[_b.int]]:
    "Every deterministic stationary policy, as the list of each state's action."
@_overload
def policy_backup(M: MDP, pi: _Iterable[_Index], V: _Iterable[_Float | _b.str], gamma: _Float | _b.str = ..., *, max_size: _b.int = ...) -> Values[Number]:
    'The Bellman operator of the policy `pi`.'
@_overload
def policy_backup(M: MDP, pi: _Iterable[_Iterable[_Float | _b.str]], V: _Iterable[_Float | _b.str], gamma: _Float | _b.str = ..., *, max_size: _b.int = ...) -> Values[Number]:
    'The Bellman operator of the policy `pi`.'
@_overload
def policy_bias(M: MDP, pi: _Iterable[_Index], *, max_size: _b.int = ...) -> Values[Number]:
    'The bias of `pi`: the one `h` with `g + h == r + P @ h` and `cesaro_limit(P) @ h == 0`.'
@_overload
def policy_bias(M: MDP, pi: _Iterable[_Iterable[_Float | _b.str]], *, max_size: _b.int = ...) -> Values[Number]:
    'The bias of `pi`: the one `h` with `g + h == r + P @ h` and `cesaro_limit(P) @ h == 0`.'
def policy_cost(M: SSP, pi: _Iterable[_Index], *, max_size: _b.int = ...) -> Values[Number]:
    'The expected total cost of `pi` from each state. Undefined unless `pi` is proper.'
@_overload
def policy_gain(M: MDP, pi: _Iterable[_Index], *, max_size: _b.int = ...) -> Values[Number]:
    'The long-run average reward of `pi` from each state: `cesaro_limit(P) @ r` for its chain.'
@_overload
def policy_gain(M: MDP, pi: _Iterable[_Iterable[_Float | _b.str]], *, max_size: _b.int = ...) -> Values[Number]:
    'The long-run average reward of `pi` from each state: `cesaro_limit(P) @ r` for its chain.'
@_overload
def policy_q_values(M: MDP, pi: _Iterable[_Index], gamma: _Float | _b.str, *, max_size: _b.int = ...) -> Values[Values[Number]]:
    '`Q[s][a]`, the value of taking action `a` and then following `pi`.'
@_overload
def policy_q_values(M: MDP, pi: _Iterable[_Iterable[_Float | _b.str]], gamma: _Float | _b.str, *, max_size: _b.int = ...) -> Values[Values[Number]]:
    '`Q[s][a]`, the value of taking action `a` and then following `pi`.'
@_overload
def policy_travel_time(M: MDP, pi: _Iterable[_Index], target: _Index, *, max_size: _b.int = ...) -> Values[Number]:
    'The expected number of steps to `target` under `pi`: 0 there, `inf` if it may be missed.'
@_overload
def policy_travel_time(M: MDP, pi: _Iterable[_Iterable[_Float | _b.str]], target: _Index, *, max_size: _b.int = ...) -> Values[Number]:
    'The expected number of steps to `target` under `pi`: 0 there, `inf` if it may be missed.'
@_overload
def policy_value(M: MDP, pi: _Iterable[_Index], gamma: _Float | _b.str, *, max_size: _b.int = ...) -> Values[Number]:
    'The expected discounted reward of the deterministic or stochastic policy `pi`, from each state.'
@_overload
def policy_value(M: MDP, pi: _Iterable[_Iterable[_Float | _b.str]], gamma: _Float | _b.str, *, max_size: _b.int = ...) -> Values[Number]:
    'The expected discounted reward of the deterministic or stochastic policy `pi`, from each state.'
def prod(xs: _Iterable[_Float | _b.str], *, max_size: _b.int = ...) -> Number:
    'The product of a list of numbers; 1 for the empty list.'
@_overload
def product(choices: _Iterable[_Iterable[_Any]], *, max_size: _b.int = ...) -> Values[Values[_Any]]:
    'Every way to pick one entry from each of several lists, or from each list of a list.'
@_overload
def product(*items: _Iterable[_Any], max_size: _b.int = ...) -> Values[Values[_Any]]:
    'Every way to pick one entry from each of several lists, or from each list of a list.'
def proper(M: SSP, pi: _Iterable[_Index], *, max_size: _b.int = ...) -> _b.bool:
    'Whether `pi` reaches the goal with probability 1 from every state.'
def pseudo_inverse(A: _Iterable[_Iterable[_Float | _b.str]], *, max_size: _b.int = ...) -> Values[Values[Number]]:
    'The Moore-Penrose inverse, of a matrix of any shape and rank.'
@_overload
def q_values(M: MDP, V: _Iterable[_Float | _b.str], gamma: _Float | _b.str = ..., *, max_size: _b.int = ...) -> Values[Values[Number]]:
    'The table `r[s][a] + gamma * P[s][a] @ V`. Without `gamma` there is no discount.'
@_overload
def q_values(M: SSP, V: _Iterable[_Float | _b.str], gamma: _Float | _b.str = ..., *, max_size: _b.int = ...) -> Values[Values[Number]]:
    'For an ssp, the table `c[s][a] + gamma * P[s][a] @ V`.'
def quantile(law: _Iterable[_Iterable[_Any]], level: _Float | _b.str, *, max_size: _b.int = ...) -> Number:
    'The least outcome `x` of a list of pairs (outcome, probability) such that the probability of an outcome at most `x` is at least `level`, for `level` in (0, 1].'
def query_depth(alg: _Iterable[_Mapping[_b.str, _Any]], *, max_size: _b.int = ...) -> _b.int:
    'The number of queries on every path of an adaptive statistical-query program, which starts at node 0. A node asks `g` with tolerance `tol`, and if i of its increasing `cuts` are at most the answer, goes to node `next[i]`. At a last query both lists are empty. It is undefined unless every node is reached and all paths are equally long.'
@_overload
def range(stop: _Index, *, max_size: _b.int = ...) -> Values[_b.int]:
    '0, 1, ..., stop - 1.'
@_overload
def range(start: _Index, stop: _Index, step: _Index = ..., *, max_size: _b.int = ...) -> Values[_b.int]:
    'start, start + step, ..., up to but excluding stop. The step is 1 unless given.'
def rank(A: _Iterable[_Iterable[_Float | _b.str]], *, max_size: _b.int = ...) -> _b.int:
    'The exact rank.'
def reach_policy(M: MDP, targets: _Iterable[_Index], direction: _b.str, *, max_size: _b.int = ...) -> Values[_b.int]:
    'A policy that attains `reach_probability` from every state at once.'
@_overload
def reach_probability(M: MDP, targets: _Iterable[_Index], direction: _b.str, *, max_size: _b.int = ...) -> Values[Number]:
    'The least (`"min"`) or greatest (`"max"`) probability of ever being in `targets`, from each state.'
@_overload
def reach_probability(M: MDP, targets: _Iterable[_Index], direction: _b.str, state: _Index, *, max_size: _b.int = ...) -> Number:
    'The same, from one state.'
def recurrent_classes(P: _Iterable[_Iterable[_Float | _b.str]], *, max_size: _b.int = ...) -> Values[Values[_b.int]]:
    'The recurrent classes of the stochastic matrix `P`, in order of their least states.'
def replace(xs: _Iterable[_Any], index: _Index, x: _Any, *, max_size: _b.int = ...) -> Values[_Any]:
    'The list with one entry changed.'
def return_diameter(M: MDP, *, max_size: _b.int = ...) -> Number:
    'The greatest of the travel times and of the least expected times to return to a state.'
def reversed(xs: _Iterable[_Any], *, max_size: _b.int = ...) -> Values[_Any]:
    'The entries from last to first.'
def root(coefficients: _Iterable[_Float | _b.str], k: _Index, *, max_size: _b.int = ...) -> Number:
    'The k-th smallest of the distinct real roots of c[0] + c[1] x + c[2] x^2 + ..., from k = 0.'
def samples(n: _Index, p: _Iterable[_Float | _b.str], *, max_size: _b.int = ...) -> Values[Values[_Any]]:
    'Each sequence of `n` independent draws from the distribution `p`, with its exact probability. Where the order of the draws does not matter, `count_vectors` is far shorter.'
def scaled_rewards(M: MDP, factor: _Float | _b.str, *, max_size: _b.int = ...) -> MDP:
    'M with every reward multiplied by `factor`. With -1 it turns a minimisation into a maximisation.'
def sequences(xs: _Iterable[_Any], length: _Index, *, max_size: _b.int = ...) -> Values[Values[_Any]]:
    'Every list of the given length whose entries come from xs.'
def sign(x: _Float | _b.str, *, max_size: _b.int = ...) -> _b.int:
    '-1, 0 or 1.'
def singular_values(A: _Iterable[_Iterable[_Float | _b.str]], *, max_size: _b.int = ...) -> Values[Number]:
    'The min(m, n) singular values of an m by n matrix, in decreasing order, with zeros and repeats.'
def soft_threshold_svd(X: _Iterable[_Iterable[_Float | _b.str]], threshold: _Float | _b.str, *, max_size: _b.int = ...) -> _b.dict[_b.str, _Any]:
    'The matrix that `X` becomes when each singular value s is replaced by max(s - threshold, 0): the one minimiser of |B - X|^2 + 2 threshold |B|_nuc. The record also has its rank, computed from the traces of the spectral projectors, and its nonzero singular values in decreasing order.'
def sorted(xs: _Iterable[_Float | _b.str], *, max_size: _b.int = ...) -> Values[Number]:
    'The numbers in ascending order.'
def split_maximum(h: _Iterable[_Float | _b.str], Z: _Iterable[_Iterable[_Index]], weights: _Iterable[_Float | _b.str], *, max_size: _b.int = ...) -> Number:
    'The largest `h @ mu` over the measures that spread a mass `weights[i]` over each set `Z[i]`, by a certified linear programme. If the weights sum to 1, these are the distributions that meet `covers_unions`.'
def sqrt(x: _Float | _b.str, *, max_size: _b.int = ...) -> Number:
    'The square root of x >= 0.'
def ssp(P: _Iterable[_Iterable[_Iterable[_Float | _b.str]]], c: _Iterable[_Iterable[_Float | _b.str]], *, max_size: _b.int = ...) -> SSP:
    'The problem with transitions `P[s][a][t]` and costs `c[s][a]`. The missing mass goes to the goal.'
@_overload
def state_occupancy(M: MDP, pi: _Iterable[_Index], gamma: _Float | _b.str, start: _Iterable[_Float | _b.str], *, max_size: _b.int = ...) -> Values[Number]:
    'The expected discounted number of visits to each state under `pi`.'
@_overload
def state_occupancy(M: MDP, pi: _Iterable[_Index], gamma: _Float | _b.str, start: _Index, *, max_size: _b.int = ...) -> Values[Number]:
    'The expected discounted number of visits to each state under `pi`.'
@_overload
def state_occupancy(M: MDP, pi: _Iterable[_Iterable[_Float | _b.str]], gamma: _Float | _b.str, start: _Iterable[_Float | _b.str], *, max_size: _b.int = ...) -> Values[Number]:
    'The expected discounted number of visits to each state under `pi`.'
@_overload
def state_occupancy(M: MDP, pi: _Iterable[_Iterable[_Float | _b.str]], gamma: _Float | _b.str, start: _Index, *, max_size: _b.int = ...) -> Values[Number]:
    'The expected discounted number of visits to each state under `pi`.'
@_overload
def states(M: MDP, *, max_size: _b.int = ...) -> Values[_b.int]:
    '0, 1, ..., up to the last state. The goal of an ssp is not among them.'
@_overload
def states(M: SSP, *, max_size: _b.int = ...) -> Values[_b.int]:
    '0, 1, ..., up to the last state. The goal of an ssp is not among them.'
@_overload
def states(A: Averager, *, max_size: _b.int = ...) -> Values[_b.int]:
    '0, 1, ..., up to the last state. The goal of an ssp is not among them.'
def stationary(P: _Iterable[_Iterable[_Float | _b.str]], *, max_size: _b.int = ...) -> Values[Number]:
    'The distribution `mu` with `mu @ P == mu`. Undefined unless there is only one.'
def step_probability(M: MDP, targets: _Iterable[_Index], steps: _Index, direction: _b.str, *, max_size: _b.int = ...) -> Values[Number]:
    'For each state, the "min" or "max" probability of being in `targets` after exactly `steps` steps.'
def subsets(xs: _Iterable[_Any], size: _Index = ..., *, max_size: _b.int = ...) -> Values[Values[_Any]]:
    'Every sublist, shortest first; or those of the given size.'
@_overload
def sum(xs: _Iterable[_Float | _b.str], *, max_size: _b.int = ...) -> Number:
    'The sum of a list of numbers; 0 for the empty list.'
@_overload
def sum(conditions: _Iterable[_b.bool], *, max_size: _b.int = ...) -> _b.int:
    'The number of true conditions.'
@_overload
def sum(vectors: _Iterable[_Iterable[_Float | _b.str]], start: _Iterable[_Float | _b.str] = ..., *, max_size: _b.int = ...) -> Values[Number]:
    'The entrywise sum of vectors. Without `start` there must be at least one.'
@_overload
def sum(matrices: _Iterable[_Iterable[_Iterable[_Float | _b.str]]], start: _Iterable[_Iterable[_Float | _b.str]] = ..., *, max_size: _b.int = ...) -> Values[Values[Number]]:
    'The entrywise sum of matrices. Without `start` there must be at least one.'
def sum_law(n: _Index, p: _Iterable[_Float | _b.str], values: _Iterable[_Float | _b.str], *, max_size: _b.int = ...) -> Values[Values[_Any]]:
    'The law of the sum of `values[i]` over `n` independent draws `i` from the distribution `p`: pairs (sum, probability), in increasing order of the sum.'
def svd_coefficients(X: _Iterable[_Iterable[_Float | _b.str]], B: _Iterable[_Iterable[_Float | _b.str]], *, max_size: _b.int = ...) -> Values[Number]:
    'The numbers `u @ B @ v` for the singular pairs (u, v) of `X` with nonzero singular values, in decreasing order of those. Where a singular value repeats, the pairs are chosen and ordered so that the sum of the first r squares is the largest possible, for every r at once.'
@_overload
def total_reward(M: MDP, targets: _Iterable[_Index], direction: _b.str, *, max_size: _b.int = ...) -> Values[Number]:
    'The least (`"min"`) or greatest (`"max"`) expected reward before `targets`, from each state.'
@_overload
def total_reward(M: MDP, targets: _Iterable[_Index], direction: _b.str, state: _Index, *, max_size: _b.int = ...) -> Number:
    'The same, from one state.'
def total_reward_policy(M: MDP, targets: _Iterable[_Index], direction: _b.str, *, max_size: _b.int = ...) -> Values[_b.int]:
    'A policy that attains `total_reward` from every state at once.'
def total_variation(p: _Iterable[_Float | _b.str], q: _Iterable[_Float | _b.str], *, max_size: _b.int = ...) -> Number:
    'The total variation distance between two distributions: half the l1 distance, in [0, 1].'
def trace(A: _Iterable[_Iterable[_Float | _b.str]], *, max_size: _b.int = ...) -> Number:
    'The sum of the diagonal of a square matrix.'
def transpose(A: _Iterable[_Iterable[_Any]], *, max_size: _b.int = ...) -> Values[Values[_Any]]:
    'The columns of `A`, as rows.'
def travel_policy(M: MDP, target: _Index, *, max_size: _b.int = ...) -> Values[_b.int]:
    'A policy that attains `travel_time` from every state at once.'
@_overload
def travel_time(M: MDP, target: _Index, *, max_size: _b.int = ...) -> Values[Number]:
    'The least expected number of steps to `target` from each state: 0 there, `inf` if it may be missed.'
@_overload
def travel_time(M: MDP, target: _Index, state: _Index, *, max_size: _b.int = ...) -> Number:
    'The same, from one state.'
def travel_times(M: MDP, *, max_size: _b.int = ...) -> Values[Values[Number]]:
    '`T[s][t]`, the least expected number of steps from `s` to `t`.'
@_overload
def under_policy(M: MDP, pi: _Iterable[_Index], *, max_size: _b.int = ...) -> MDP:
    'The MDP whose one action at each state is to follow the deterministic or stochastic policy `pi`.'
@_overload
def under_policy(M: MDP, pi: _Iterable[_Iterable[_Float | _b.str]], *, max_size: _b.int = ...) -> MDP:
    'The MDP whose one action at each state is to follow the deterministic or stochastic policy `pi`.'
def unichain(M: MDP, *, max_size: _b.int = ...) -> _b.bool:
    'Whether the chain of every stationary policy has exactly one recurrent class.'
def unique_fixed_point(M: SSP, *, max_size: _b.int = ...) -> _b.bool:
    'Whether `backup` has exactly one real fixed point. Value iteration then tends to it from any guess.'
def value_iteration_converges(M: SSP, *, max_size: _b.int = ...) -> _b.bool:
    'Whether repeated `backup` converges from every initial guess. The limit may depend on the guess.'
def value_iteration_tends_to(M: SSP, V: _Iterable[_Float | _b.str], *, max_size: _b.int = ...) -> _b.bool:
    'Whether repeated `backup` tends to the finite vector `V` from every initial guess.'
def variance(p: _Iterable[_Float | _b.str], values: _Iterable[_Float | _b.str], *, max_size: _b.int = ...) -> Number:
    'The variance of `values[i]` when `i` is drawn from the distribution `p`. The mean is `p @ values`.'
@_overload
def zip(xs: _Iterable[_Any], ys: _Iterable[_Any], *, max_size: _b.int = ...) -> Values[Values[_Any]]:
    'The corresponding entries of equally long lists.'
@_overload
def zip(xs: _Iterable[_Any], ys: _Iterable[_Any], zs: _Iterable[_Any], *, max_size: _b.int = ...) -> Values[Values[_Any]]:
    'The corresponding entries of equally long lists.'
