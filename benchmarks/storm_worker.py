"""Answer queries about one DRN file with one of Storm's exact methods, and time it.

    python storm_worker.py MODEL.drn METHOD QUERY...

Prints {"value", "seconds": {"load", "solve"}}. With one query the value is that of the initial state;
with several it is the largest over all queries and states, which is how Storm finds a diameter.
Storm's settings are global, so each method needs a process of its own. This file imports nothing of
exactcheck, so that the process's time is all Storm's.
"""

import json
import sys
import time

#: Those that are most often the fastest come first, so that the others can be stopped early.
METHODS = {
    "vi-to-pi": "--minmax:method vi-to-pi",
    "topological-vi-to-pi": "--topological:minmax vi-to-pi",
    "default": "",
    "topological-ratsearch": "--topological:minmax ratsearch",
    "topological-elimination": "--topological:eqsolver elimination",
}


def create_exact_environment(method: str) -> object:
    import stormpy

    if METHODS[method]:
        stormpy.developer.set_from_exploded_string(f"--exact {METHODS[method]}".split())
        environment = stormpy.developer.EnvironmentBuilder.build_environment()
    else:
        environment = stormpy.environments.exact()
    environment.solver().force_exact = True
    return environment


def main(path: str, method: str, *queries: str) -> None:
    import stormpy

    environment = create_exact_environment(method)
    start = time.perf_counter()
    model = stormpy.build_model_from_drn[stormpy.Rational](path)
    formulas = [stormpy.parse_property(query) for query in queries]
    loaded = time.perf_counter()
    results = [stormpy.model_checking(model, formula, environment=environment) for formula in formulas]
    solved = time.perf_counter()
    states = model.initial_states[:1] if len(queries) == 1 else range(model.nr_states)
    value = max(result.get_value(state) for result in results for state in states)
    print(json.dumps({"value": str(value), "seconds": {"load": loaded - start, "solve": solved - loaded}}))


if __name__ == "__main__":
    main(*sys.argv[1:])
