"""Families: how a network learns each kind of distribution."""

from skprob.families.base import Family, bounded, kernel
from skprob.families.bernoulli import BernoulliFamily
from skprob.families.categorical import CategoricalFamily
from skprob.families.least_squares import LeastSquaresFamily
from skprob.families.normal import NormalFamily
from skprob.families.support import Support

__all__ = [
    "BernoulliFamily",
    "CategoricalFamily",
    "Family",
    "LeastSquaresFamily",
    "NormalFamily",
    "Support",
    "bounded",
    "kernel",
]
