"""The Kullback–Leibler divergence between two distributions, behind `skprob.information`."""
