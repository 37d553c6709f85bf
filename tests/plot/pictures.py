"""Targets of every kind with a known truth, and ways to read a finished picture."""

import io
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from skprob.distributions import (
    Bernoulli,
    Categorical,
    Gamma,
    NegativeBinomial,
    Normal,
    VonMises,
    ZeroInflated,
)

NUMBERS = {
    "continuous": lambda x: Normal(3 * x, 0.5 + x / 4),
    "count": lambda x: NegativeBinomial(np.exp(x), 0.3),
    "zero-inflated": lambda x: ZeroInflated(expit(1 - x), Gamma(1 + x, 1)),
    "circular": lambda x: VonMises(300 + 30 * x, 8, period=360),
}
LABELS = {
    "two classes": lambda x: Bernoulli(expit(2 * x - 4), ["no", "yes"]),
    "three classes": lambda x: Categorical(softmax(np.outer(x - 2, [-1, 0, 1]), 1), list("abc")),
}
KINDS = NUMBERS | LABELS


def simulate(kind, n, hidden=0.0):
    """A feature, a target and its true distribution, which a hidden feature moves as well."""
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 4, n)
    dist = KINDS[kind](x + hidden * rng.random(n))
    return pd.Series(x, name="age"), pd.Series(dist.sample(random_state=1), name="outcome"), dist


class Formula:
    """A model whose distribution is a given function of X."""

    def __init__(self, predict_dist):
        self.predict_dist = predict_dist


def texts(figure):
    """The text as it is rendered, in which a formula would have lost its dollar signs."""
    with plt.rc_context({"svg.fonttype": "none"}):
        figure.savefig(picture := io.BytesIO(), format="svg")
    found = ElementTree.fromstring(picture.getvalue()).iterfind(".//{*}text")
    return {"".join(each.itertext()).lstrip("\N{ZERO WIDTH SPACE}") for each in found}


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def ticks_of(axis):
    return [text.get_text() for text in axis.get_ticklabels()]
