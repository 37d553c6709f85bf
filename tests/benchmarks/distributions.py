"""Time each distribution's summaries on many rows, and trace the most memory that any takes.

Run by hand: ``python -m tests.benchmarks.distributions [--rows N] [name ...]``.
"""

import argparse
import time
import tracemalloc
from functools import partial

import numpy as np
from sklearn.preprocessing import FunctionTransformer, PowerTransformer, QuantileTransformer

from skprob import distributions as sd


def examples(n):
    """Distributions of n rows, whose parameters vary as a model's predictions do."""
    rng = np.random.default_rng(0)

    def around(value, *shape):
        return value * rng.lognormal(0, 0.4, (n, *shape))

    loc, y = rng.normal(size=n), rng.gamma(3, 2, (5000, 1))
    normal = sd.Normal(loc, around(0.4))
    # Five members that roughly agree on three components.
    centres = np.tile(rng.normal(0, 3, (n, 3)), 5) + rng.normal(0, 0.2, (n, 15))
    return {
        "normal": normal,
        "laplace": sd.Laplace(loc, around(1)),
        "student_t": sd.StudentT(1 + around(4), loc, around(1)),
        "sinh_arcsinh": sd.SinhArcsinh(loc, around(1), loc[::-1] / 2, around(1)),
        "mixture_of_15": sd.GaussianMixture(
            rng.dirichlet(np.ones(15), n), centres, around(0.7, 15)
        ),
        "exponential": sd.Exponential(around(1)),
        "gamma": sd.Gamma(around(3), around(1)),
        "lognormal": sd.LogNormal(loc, around(0.5)),
        "beta": sd.Beta(around(3), around(8)),
        "beta_1e12": sd.Beta(around(1e12), around(1e12)),
        "von_mises": sd.VonMises(loc, around(5)),
        "poisson": sd.Poisson(around(4)),
        "poisson_5e6": sd.Poisson(around(5e6)),
        "negative_binomial": sd.NegativeBinomial(around(4), around(0.5)),
        "negative_binomial_5e6": sd.NegativeBinomial(around(5e6), 10 ** rng.uniform(-8, 1, n)),
        "zero_inflated_counts": sd.ZeroInflated(0.3, sd.NegativeBinomial(around(4), around(0.5))),
        "zero_inflated_gamma": sd.ZeroInflated(0.3, sd.Gamma(around(3), around(1))),
        "multivariate_normal_5": sd.MultivariateNormal(around(1, 5), np.tril(around(1, 5, 5))),
        "plackett_luce_8": sd.PlackettLuce(rng.normal(size=(n, 8))),
        "transformed_log1p": sd.Transformed(normal, FunctionTransformer(np.log1p, np.expm1)),
        "transformed_box_cox": sd.Transformed(normal, PowerTransformer("box-cox").fit(y)),
        "transformed_yeo_johnson": sd.Transformed(normal, PowerTransformer().fit(y)),
        "transformed_quantile": sd.Transformed(
            normal, QuantileTransformer(output_distribution="normal").fit(y)
        ),
    }


def seconds(call):
    start = time.process_time()
    call()
    return time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the distributions to time; all by default")
    parser.add_argument("--rows", type=int, default=100_000)
    options = parser.parse_args()
    methods = ["log_prob", "interval", "crps", "entropy", "mean", "mode"]
    print(f"CPU seconds for {options.rows:,} rows, with memory tracing on")
    print(" " * 24 + "".join(f"{title:>10}" for title in [*methods, "peak MB"]))
    for name, dist in examples(options.rows).items():
        if options.names and name not in options.names:
            continue
        y, cells = dist.sample(random_state=0), []
        tracemalloc.start()
        for method in methods:
            arguments = [y] if method in ("log_prob", "crps") else []
            call = getattr(dist, method, None)
            cells.append(f"{seconds(partial(call, *arguments)):.2f}" if call else "")
        cells.append(f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f}")
        tracemalloc.stop()
        print(f"{name:24}" + "".join(f"{cell:>10}" for cell in cells), flush=True)


if __name__ == "__main__":
    main()
