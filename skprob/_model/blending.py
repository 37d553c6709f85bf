"""Blend each member with an additive model, as far as the held-out rows gain.

On a noisy table a network must stop early, before it has learned each column's own curve. A model
without interactions can go on for longer, and its errors are not the network's. Several
targets must also stop together, which is too early for one whose curves are slow to learn.
"""

from dataclasses import replace

import numpy as np

from skprob._model.team import Blend, Place, Team
from skprob._model.variants import Variants
from skprob._network.training import WIDENINGS
from skprob._network.workers import Workers

_SHARES = np.linspace(0, 1, 11)
_TRUST = 0.75  # A fold judges one network, but pooling will cancel some of that one's errors.


def blended(variants: Variants, places: list[Place], team: Team, workers: Workers) -> Team:
    """The team with a share for each head. It is the same in all members, as one fold is noisy."""
    entrants = [variants.entrant(flat, m) for v, m in places if (flat := variants.additive(v))]
    if not entrants:
        workers.progress(1)
        return team
    additive = Team.trained(entrants, workers)
    folds, criteria = [], np.zeros((len(_SHARES), len(variants.heads.families)))
    for m in range(len(entrants)):
        network, plain = team.entrants[m].member, additive.entrants[m].member
        judges = network.judges(team.runs[m])
        own = network.raw(team.runs[m].weights, judges)
        other = plain.raw(additive.runs[m].weights, plain.judges(team.runs[m]))
        criteria += [judges.score(own + each * (other - own)).by_head for each in _SHARES]
        folds.append((judges, own, other))
    best = np.nan_to_num(criteria, nan=np.inf).argmin(axis=0)
    share = _TRUST * _SHARES[best][variants.members[0].train.objective.head_of]
    if not share.any():
        return team
    runs = [
        replace(run, losses=judges.score(own + share * (other - own), WIDENINGS).losses)
        for run, (judges, own, other) in zip(team.runs, folds, strict=True)
    ]
    return Team(team.entrants, runs, Blend(additive, share))
