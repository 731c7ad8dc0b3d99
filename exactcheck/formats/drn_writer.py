"""Write a model in Storm's explicit format, DRN, with exact entries."""

import re
from collections.abc import Iterable, Iterator, Mapping
from io import BytesIO
from itertools import pairwise
from pathlib import Path
lazy import gzip
lazy import tarfile

from exactcheck.errors import InputError
from exactcheck.formats.labelled import INITIAL_LABEL
from exactcheck.models import MDP
from exactcheck.runtime.output import write_file


def write_drn(path: Path, text: str) -> None:
    """If `path` ends in .gz, write a tar inside gzip: Storm does not read plain gzip."""
    data = text.encode()
    if path.suffix.lower() == ".gz":
        buffer, member = BytesIO(), tarfile.TarInfo("model.drn")
        member.size = len(data)
        with tarfile.TarFile(fileobj=buffer, mode="w") as archive:
            archive.addfile(member, BytesIO(data))
        data = gzip.compress(buffer.getvalue(), 6, mtime=0)
    write_file(path, data)


def format_drn_lines(
    model: MDP, labels: Mapping[str, Iterable[int]] | None = None, reward: str = "reward"
) -> Iterator[str]:
    """The lines of a DRN file. State 0 is initial unless `labels` has "init"."""
    if not re.fullmatch(r"\w+", reward):
        raise InputError(f"a reward model's name must consist of letters, digits and _, got {reward!r}")
    suffixes = _format_labels(model, {INITIAL_LABEL: [0], **(labels or {})})
    arrays = model.arrays
    yield f"@type: MDP\n@value_type: rational\n@parameters\n\n@reward_models\n{reward}\n"
    yield f"@nr_states\n{model.size}\n@nr_choices\n{len(arrays.reward_ids)}\n@model\n"
    probabilities, rewards = list(map(str, arrays.probabilities)), list(map(str, arrays.rewards))
    first_entry, reward_ids = arrays.first_entry.tolist(), arrays.reward_ids.tolist()
    successors, probability_ids = arrays.successors.tolist(), arrays.probability_ids.tolist()
    for state, (first, last) in enumerate(pairwise(arrays.first_choice.tolist())):
        yield f"state {state} [0]{suffixes.get(state, '')}\n"
        for choice in range(first, last):
            yield f"\taction {choice - first} [{rewards[reward_ids[choice]]}]\n"
            for entry in range(first_entry[choice], first_entry[choice + 1]):
                yield f"\t\t{successors[entry]} : {probabilities[probability_ids[entry]]}\n"


def _format_labels(model: MDP, labels: Mapping[str, Iterable[int]]) -> dict[int, str]:
    """For each state that has labels, the text that follows the rewards on its line."""
    suffixes: dict[int, str] = {}
    for label, states in labels.items():
        if not label or '"' in label or not label.isprintable():
            raise InputError(f"DRN cannot hold the label {label!r}; use printable text without quotes")
        text = f" {label}" if re.fullmatch(r"\w+", label) else f' "{label}"'
        for state in dict.fromkeys(states):
            if not 0 <= state < model.size:
                raise InputError(f"the label {label!r} has {state}, but the states are 0 to {model.size - 1}")
            suffixes[state] = suffixes.get(state, "") + text
    return suffixes
