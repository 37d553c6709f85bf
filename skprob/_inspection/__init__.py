"""Why a model predicts what it does: what a fit keeps for that, and what is made of it later.

It reads a `Model`, and knows an estimator only by its fitted attributes.
"""
