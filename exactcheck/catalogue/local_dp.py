"""Adaptive statistical-query programs with finitely many branches (Kasiviswanathan et al. 2011)."""

from itertools import pairwise
from typing import Any

from exactcheck.errors import UndefinedError
from exactcheck.language.functions import function


@function("query_depth(alg: list[{g: vector, tol: real, cuts: vector, next: list[nat]}]) -> nat")
def query_depth(program: tuple[dict[str, Any], ...]) -> int:
    """The number of queries on every path of an adaptive statistical-query program, which starts at node 0. A
    node asks `g` with tolerance `tol`, and if i of its increasing `cuts` are at most the answer, goes to node
    `next[i]`. At a last query both lists are empty. It is undefined unless every node is reached and all
    paths are equally long.
    """
    for index, node in enumerate(program):
        cuts, successors = node["cuts"], node["next"]
        if not all(low < high for low, high in pairwise(cuts)):
            raise UndefinedError(f"the cuts of node {index} are not strictly increasing")
        if (cuts or successors) and len(successors) != len(cuts) + 1:
            raise UndefinedError(f"node {index} has {len(cuts)} cuts, so next needs {len(cuts) + 1} entries")
    unreached, level, depth = set(range(len(program))), {0}, 0
    while level:
        if invalid_nodes := level - unreached:
            index = min(invalid_nodes)
            problem = "is reached by paths of different lengths" if index < len(program) else "does not exist"
            raise UndefinedError(f"node {index} {problem}")
        if len({bool(program[index]["next"]) for index in level}) > 1:
            raise UndefinedError(f"some paths end after {depth + 1} queries and others continue")
        unreached -= level
        level = {successor for index in level for successor in program[index]["next"]}
        depth += 1
    if unreached:
        raise UndefinedError(f"node {min(unreached)} cannot be reached from node 0")
    return depth
