"""Censoring and late entry for any family: stages that wrap its kernel, and rewrite its loss.

`bounds` checks a censored y against a family, and `stages` puts the stages together. They find a
probability by `tails` where the family has a closed form, and else by `quadrature`.
"""
