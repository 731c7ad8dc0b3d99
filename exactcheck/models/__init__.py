"""Immutable, validated, sparse models. Importing this package does not load numpy."""

from exactcheck.models.averager import Averager
from exactcheck.models.mdp import MDP
from exactcheck.models.policies import Policy, StochasticPolicy, as_policy, as_stochastic_policy, induce_chain
from exactcheck.models.rows import Rewards, Row, Rows
from exactcheck.models.ssp import SSP

__all__ = [
    "MDP",
    "SSP",
    "Averager",
    "Policy",
    "Rewards",
    "Row",
    "Rows",
    "StochasticPolicy",
    "as_policy",
    "as_stochastic_policy",
    "induce_chain",
]
