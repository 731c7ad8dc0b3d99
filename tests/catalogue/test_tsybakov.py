"""Every quantity against a plain enumeration of samples and tie-breaks in mpmath."""

import random
from itertools import combinations, combinations_with_replacement, product

import pytest
from flint import fmpq

from exactcheck import catalogue
from exactcheck.catalogue.tsybakov import aggregation_law, bracketing_numbers
from exactcheck.errors import InputError, UndecidedError
from exactcheck.language.context import Context
from tests.support.reals import is_close, mp, to_mp
from tests.support.statements import verify_entry

#: Far below any gap in these small instances, and far above mpmath's error, so ties count as ties.
TIE = mp.mpf(10) ** -60


class Sample:
    """The procedure on one list of labelled observations, as the paper defines it."""

    def __init__(self, observations, nets, rho):
        self.observations, self.n, self.rho = observations, len(observations), to_mp(rho)
        self.nets = [[frozenset(G) for G in net] for net in nets]

    def Rn(self, G):
        return mp.mpf(sum((x in G) != y for x, y in self.observations)) / self.n

    def de(self, G, H):
        return mp.mpf(sum(x in G ^ H for x, _ in self.observations)) / self.n

    def T(self, k, G, H):
        n, rho = mp.mpf(self.n), self.rho[k]
        return mp.log(n) ** 2 * max(n ** (-1 / (1 + rho)), self.de(G, H) ** ((1 - rho) / 2) / mp.sqrt(n))

    def minimisers(self, net):
        return [G for G in net if self.Rn(G) == min(map(self.Rn, net))]

    def S(self, k, j, g):
        return [G for G in self.nets[j] if abs(self.Rn(G) - self.Rn(g[k])) <= self.T(k, G, g[k])]

    def runs(self, j):
        """Each (jhat, g, h(j, jhat))."""
        count = len(self.nets)
        for g in product(*map(self.minimisers, self.nets)):
            jhat = min(i for i in range(count) if all(self.S(k, i, g) for k in range(i, count)))
            for h in self.minimisers((jhat <= j and self.S(j, jhat, g)) or [g[j]]):
                yield jhat, g, h


def list_subsets(points):
    return [list(G) for size in range(points + 1) for G in combinations(range(points), size)]


def draw_instance(rng):
    points = rng.randint(1, 3)
    weights = [rng.randint(0, 3) for _ in range(points - 1)] + [1]
    sets = rng.sample(list_subsets(points), min(2**points, 4))
    sizes = sorted(rng.randint(1, len(sets)) for _ in range(rng.randint(1, 3)))
    constants = {key: rng.choice([fmpq(1, 2), fmpq(1)]) for key in ("eps0", "c1", "c2", "x", "t", "eps")}
    return constants | {
        "px": [fmpq(weight, sum(weights)) for weight in weights],
        "eta": [fmpq(rng.randint(0, 4), 4) for _ in range(points)],
        "n": rng.choice([1, 2, 2, 3, 4] if points == 3 else [2, 2, 3, 4, 5, 8]),
        "cls": sets,
        "nets": [sets[:size] for size in sizes],
        "rho": sorted(fmpq(rng.randint(1, 3), 4) for _ in sizes),
        "j": rng.randrange(len(sizes)),
        "kappa": 1,
        "c0": 1,
        "A": 1,
        "a": 1,
    }


def compute_reference_values(instance):
    """The main quantity of each statement. One with a single class uses the j-th net and rho."""
    px, eta, n, j = to_mp(instance["px"]), to_mp(instance["eta"]), instance["n"], instance["j"]
    eps0, c1, c2, x, t = (to_mp(instance[key]) for key in ("eps0", "c1", "c2", "x", "t"))
    rho = to_mp(instance["rho"][j])
    q, r, cls = (1 - rho) / 2, n ** (-1 / (1 + rho)), [frozenset(G) for G in instance["cls"]]
    star = frozenset(x for x in range(len(px)) if eta[x] >= 0.5)

    def dist(G, H=star):
        return mp.fsum(px[x] for x in G ^ H)

    def ex(G):
        return mp.fsum(px[x] * abs(2 * eta[x] - 1) for x in G ^ star)

    def integrands(s):
        runs, pairs = list(s.runs(j)), list(product(cls, cls))
        dev = {G: abs(s.Rn(star) - s.Rn(G) + ex(G)) + TIE for G in cls}
        return {
            "theorem_3": max(ex(g[jhat]) for jhat, g, _ in runs),
            "theorem_1": max(map(ex, s.minimisers(s.nets[j]))),
            "lemma_1": any(jhat > j for jhat, _, _ in runs),
            "lemma_3": max(dist(g[j]) ** q for _, g, _ in runs) / mp.sqrt(n),
            "lemma_4": max(s.T(j, h, g[j]) for _, g, h in runs),
            "lemma_5": max(s.de(h, g[j]) ** q - 1.5 * dist(h, g[j]) ** q for _, g, h in runs) / mp.sqrt(n),
            "lemma_6": any(dist(h) + TIE >= eps0 for _, _, h in runs),
            "lemma_7": any(
                abs((s.de(*p) / dist(*p)) ** q - 1) + TIE >= 0.5 for p in pairs if dist(*p) + TIE >= c1 * r
            ),
            "lemma_8": any(mp.sqrt(n) * dev[G] / dist(G) ** q >= x for G in cls if dist(G) + TIE >= c1 * r),
            "lemma_9": any(dev[G] >= x * r for G in cls if dist(G) - TIE <= c2 * r),
            "lemma_9_printed": any(dev[G] >= x * r for G in cls),
            "lemma_10": any(s.de(*p) + TIE >= x * r for p in pairs if dist(*p) - TIE <= c1 * r),
            "lemma_11": any(dev[G] >= t for G in cls),
        }

    means = {}
    for observations in combinations_with_replacement(product(range(len(px)), (0, 1)), n):
        orders = mp.factorial(n) / mp.fprod(mp.factorial(observations.count(o)) for o in set(observations))
        if probability := orders * mp.fprod(px[x] * (eta[x] if y else 1 - eta[x]) for x, y in observations):
            for name, value in integrands(Sample(observations, instance["nets"], instance["rho"])).items():
                means[name] = means.get(name, 0) + probability * value
    return means


@pytest.mark.parametrize("seed", range(20))
def test_every_expectation_and_probability(seed):
    instance = draw_instance(random.Random(seed))
    for name, expected in compute_reference_values(instance).items():
        if name == "theorem_3" and instance["n"] == 1:
            continue
        statement, j = catalogue.load_statement(f"tsybakov.{name}"), instance["j"]
        single = (
            {} if "nets" in statement.variables else {"net": instance["nets"][j], "rho": instance["rho"][j]}
        )
        given = {key: value for key, value in (instance | single).items() if key in statement.variables}
        result = verify_entry(statement.id, given, statement.hypotheses)
        [quantity] = {"risk", "value", "prob"} & set(result.values)
        assert is_close(result.values[quantity], expected), name
        assert result.verdict == ("holds" if expected <= to_mp(result.values["bound"]) + TIE else "refuted")


@pytest.mark.parametrize(("n", "jhat"), [(4, 1), (5, 0), (5503, 0), (5504, 1)])
def test_the_selection_acts_only_for_very_small_and_large_samples(n, jhat):
    nets, rho = [[()], [(), (0,)]], [fmpq(1, 4), fmpq(1, 2)]
    [([run], probability)] = aggregation_law(Context(None), [fmpq(1)], [fmpq(1)], n, nets, rho)
    assert (run["jhat"], probability) == (jhat, 1)


def test_too_many_samples_are_refused_before_the_work_starts():
    with pytest.raises(UndecidedError, match="limit"):
        aggregation_law(Context(None), [fmpq(1)], [fmpq(1, 3)], 10**9, [[(), (0,)]], [fmpq(1, 2)])


def test_lemma_2_holds_on_random_samples():
    rng, verdicts = random.Random(0), []
    for _ in range(60):
        instance = draw_instance(rng)
        points, j = len(instance["px"]), instance["j"]
        observations = [(rng.randrange(points), rng.randrange(2)) for _ in range(rng.randint(1, 5))]
        counts = [[observations.count((x, y)) for y in (0, 1)] for x in range(points)]
        result = verify_entry(
            "tsybakov.lemma_2", {"counts": counts} | {key: instance[key] for key in ("nets", "rho", "j")}
        )
        runs = Sample(observations, instance["nets"], instance["rho"]).runs(j)
        assert result.values["jhat"] == max(jhat for jhat, _, _ in runs)
        verdicts.append(result.verdict)
    assert set(verdicts) == {"holds", "vacuous"}


def test_an_empty_sample_is_bad_input():
    with pytest.raises(InputError):
        verify_entry("tsybakov.lemma_2", {"counts": [[0, 0]], "nets": [[[]]], "rho": ["1/2"], "j": 0})


def test_the_excess_risk_identity_holds_on_random_distributions():
    rng = random.Random(1)
    for _ in range(30):
        instance = draw_instance(rng)
        given = {"px": instance["px"], "eta": instance["eta"], "G": instance["cls"][0][::-1]}
        assert verify_entry("tsybakov.excess_risk", given).verdict == "holds"


def count_least_groups(px, classifiers, width):
    """The bracketing number, over all partitions."""
    partitions = [[]]
    for G in map(set, classifiers):
        partitions = [[*p[:i], [*p[i], G], *p[i + 1 :]] for p in partitions for i in range(len(p))] + [
            [*p, [G]] for p in partitions
        ]
    return min(
        len(p)
        for p in partitions
        if all(sum(px[x] for x in set.union(*g) - set.intersection(*g)) <= width for g in p)
    )


def test_bracketing_numbers_against_all_partitions():
    rng = random.Random(2)
    for _ in range(25):
        weights = [rng.randint(0, 3) for _ in range(3)] + [1]
        px, classifiers = (
            [fmpq(w, sum(weights)) for w in weights],
            rng.sample(list_subsets(4), rng.randint(1, 6)),
        )
        steps = bracketing_numbers(Context(None), px, classifiers)
        for width in (fmpq(k, sum(weights)) for k in range(sum(weights) + 1)):
            assert next((m for m, end in steps if width < end), 1) == count_least_groups(
                px, classifiers, width
            )


@pytest.mark.parametrize(("A", "verdict"), [("log(2) / 2", "holds"), ("log(2) / 2 - 1e-30", "vacuous")])
def test_the_complexity_bound_is_exact(A, verdict):
    instance = {"px": ["3/4", "1/4"], "eta": [0, 0], "n": 1, "cls": [[], [1]], "rho": "1/2", "A": A, "t": 1}
    assert verify_entry("tsybakov.lemma_11", instance).verdict == verdict


def test_a_net_may_cover_in_the_empirical_distance_alone():
    # No member is within 1/2 of [] under px, but the one observation misses a member wherever it falls.
    instance = {
        "px": ["1/3"] * 3,
        "eta": [0, 0, 0],
        "n": 1,
        "cls": [[]],
        "net": [[0, 1], [0, 2], [1, 2]],
        "rho": "1/2",
    }
    instance |= {"kappa": 1, "c0": 1, "eps0": 1, "A": 2, "a": "1/2"}
    assert verify_entry("tsybakov.theorem_1", instance).verdict == "holds"
    assert verify_entry("tsybakov.theorem_1", instance | {"n": 2}).verdict == "vacuous"
