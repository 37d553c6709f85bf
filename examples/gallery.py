# %% [markdown]
# # The shapes that the families take
#
# Distributions can be built by hand. Each of these has two rows.

# %%
import matplotlib.pyplot as plt
import numpy as np

from skprob import distributions as d

real, positive, counts = np.linspace(-5, 5, 300), np.linspace(0.001, 6, 300), np.arange(15)
mixture = d.GaussianMixture([[0.5, 0.5], [0.8, 0.2]], [[-2, 2], [-0.5, 3]], [[0.6, 0.6], [1, 0.4]])
gallery = {
    "normal": (d.Normal([-1, 1], [0.7, 1.4]), real),
    "student_t": (d.StudentT([1.5, 3], [-1, 1], [0.6, 1.2]), real),
    "laplace": (d.Laplace([-1, 1], [0.7, 1.4]), real),
    "sinh_arcsinh": (d.SinhArcsinh([-2, 2], 0.8, [0.8, -0.6], 1), real),
    "gaussian_mixture": (mixture, real),
    "gamma": (d.Gamma([2, 9], [2, 3]), positive),
    "lognormal": (d.LogNormal([0, 1], [0.9, 0.3]), positive),
    "exponential": (d.Exponential([1.5, 0.5]), positive),
    "beta": (d.Beta([2, 8], [6, 2]), np.linspace(0, 1, 300)),
    "von_mises": (d.VonMises([20, 200], [4, 1.5], period=360), np.linspace(0, 360, 300)),
    "poisson": (d.Poisson([1.5, 7]), counts),
    "negative_binomial": (d.NegativeBinomial([1.5, 7], [1, 0.3]), counts),
}

# %%
fig, axes = plt.subplots(3, 4, figsize=(8, 4.8), layout="constrained")
for ax, (name, (dist, y)) in zip(axes.flat, gallery.items(), strict=True):
    first, second = np.exp(dist.log_prob(y[:, None])).T
    styles = ("o", "x") if y is counts else ("-", "--")
    ax.plot(y, first, styles[0], y, second, styles[1], markersize=4)
    ax.set(title=name, yticks=[], ylim=(0, None))
    ax.spines[["left", "top", "right"]].set_visible(False)
fig.savefig("gallery.png")
print("Saved gallery.png")
