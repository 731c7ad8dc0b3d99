"""An explicit model: transitions, named sets of states, and named reward models."""

from collections.abc import Mapping
from dataclasses import dataclass

from exactcheck.errors import InputError, format_suggestion
from exactcheck.models import MDP

INITIAL_LABEL = "init"


@dataclass(frozen=True)
class LabelledModel:
    #: The model for queries that use no reward.
    transitions: MDP
    #: The states of each label, ascending.
    labels: Mapping[str, tuple[int, ...]]
    #: The same transitions with each reward model. An unnamed one has the name "".
    reward_models: Mapping[str, MDP]

    @property
    def initial_states(self) -> tuple[int, ...]:
        return self.labels.get(INITIAL_LABEL, ())

    def get_states(self, label: str) -> tuple[int, ...]:
        if label not in self.labels:
            hint = format_suggestion(label, self.labels)
            if self.labels.keys() <= {INITIAL_LABEL}:
                hint = "; in TOML, list its states under [labels]"
            raise InputError(f"no state has the label {label!r}{hint}")
        return self.labels[label]

    def get_mdp(self, reward: str | None = None) -> MDP:
        """The MDP with the named reward model. The name may be left out if there is at most one."""
        if reward is None:
            if len(self.reward_models) > 1 and "" not in self.reward_models:
                names = ", ".join(map(repr, self.reward_models))
                raise InputError(f"there are several reward models; name one of {names}")
            return self.reward_models.get("") or next(iter(self.reward_models.values()), self.transitions)
        if reward not in self.reward_models:
            hint = format_suggestion(reward, self.reward_models)
            raise InputError(f"there is no reward model {reward!r}{hint}")
        return self.reward_models[reward]
