"""Small trees that propose inputs and screen columns. They never predict.

A tree is grown on the loss's gradient, which any family has. Each split is judged against the same
rows with that gradient shuffled, so no law is assumed for it.
"""

import heapq
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import ndtri
from scipy.stats import rankdata

from skprob._encoding.clusters import Clusters
from skprob._encoding.effects import effects, false_finds
from skprob._encoding.pairs import PARTS, scan
from skprob._typing import Array

_BINS, _MOST_TARGETS = 32, 8
_MOST_SPLITS, _LEAF, _TESTED = 15, 5, 40  # the last two are the fewest rows in such a node
_MARGIN, _CHANCE = 1.5, 6.0  # A split must gain this many times what chance does, or at least that.
_TREES, _SCREEN_MARGIN, _FALSE_SHARE = 3, 1.2, 0.1
_LIKELY, _CERTAIN = 0.05, 1e-5  # false finds among the columns of labels


class Split(NamedTuple):
    """Between two neighbouring values of a column."""

    column: int
    low: float
    high: float


class Tree(NamedTuple):
    splits: list[Split]
    evidence: Array  # (2, columns): the fourth powers of each node's best gains, real and by chance
    residuals: Array


class Screen(NamedTuple):
    """Flags for the columns."""

    is_useful: Array  # A tenth of these may be chance.
    is_certain: Array


@dataclass(frozen=True)
class Grove:
    """Some rows, ready to grow trees on."""

    x: Array  # (columns, rows)
    bins: Array  # (rows, columns), numbered on from one column to the next
    targets: Array  # (rows, k)
    weights: Array  # with a mean of 1
    labels: list[Array]  # the codes of the last columns
    clusters: Clusters

    @classmethod
    def of(
        cls, numbers: Array, labels: list[Array], gradient: Array, weights: Array,
        groups: Array | None = None,
    ) -> "Grove":  # fmt: skip
        """From columns of numbers, and of labels' codes, ordered by their effects if any."""
        targets, weights = targets_of(gradient), weights / weights.mean()
        x = np.vstack([numbers, *labels])
        clusters = Clusters.of(groups, x)
        inflation = clusters.inflation(targets)[len(numbers) :]
        for j in np.flatnonzero(false_finds(labels, targets, weights, inflation) < _LIKELY):
            x[len(numbers) + j] = effects(labels[j], targets, weights)
        return cls(x, _binned(x), targets.astype(np.float32), weights, labels, clusters)

    def tree(self, rng: np.random.Generator, targets: Array | None = None) -> Tree:
        """Grown best split first, for as long as splits beat chance."""
        residuals = np.array(self.targets if targets is None else targets)
        tree, waiting = Tree([], np.zeros((2, len(self.x))), residuals), list[Any]()
        nodes = [np.arange(len(residuals))]
        while True:
            for rows in nodes:
                own, weights = residuals.take(rows, axis=0), self.weights.take(rows)
                own -= weights @ own / weights.sum()
                residuals[rows], noise = own, np.vdot(own, own) / len(rows)
                if len(rows) < 2 * _LEAF or noise < 1e-9:
                    continue
                real, chance = gains = self._best_gains(rows, own, rng) / noise
                real /= self.clusters.inflation(own, rows)
                if len(rows) >= _TESTED:
                    tree.evidence[:] += gains**4
                if real.max() > _MARGIN * max(chance.max(), _CHANCE / residuals.shape[1] ** 0.5):
                    heapq.heappush(waiting, (-real.max() * noise, rows[0], real.argmax(), rows))
            if not waiting or len(tree.splits) == _MOST_SPLITS:
                return tree
            *_, column, rows = heapq.heappop(waiting)
            rows = rows[np.argsort(self.x[column, rows], kind="stable")]
            x = self.x[column, rows]
            running = self._sums(rows, residuals.take(rows, axis=0)).cumsum(axis=0)
            at = np.argmax(_gains(running, slice(1, None))[:-1] * (x[1:] > x[:-1]))
            tree.splits.append(Split(int(column), x[at], x[at + 1]))
            nodes = [rows[: at + 1], rows[at + 1 :]]

    def screen(self, first: Tree, rng: np.random.Generator) -> Screen:
        """Which columns beat chance, with the rows' weights or without.

        Against the noise of heavy rows, even a vast effect in light ones would look like chance.
        """
        weighted = self._screen(first, rng)
        if not np.ptp(self.weights):
            return weighted
        even = replace(self, weights=np.ones(len(self.weights)))
        return Screen(*np.logical_or(weighted, even._screen(even.tree(rng), rng)))

    def _screen(self, first: Tree, rng: np.random.Generator) -> Screen:
        """By the `first` tree, and by more on what it left unexplained."""
        trees = [first]
        while trees[-1].splits and len(trees) < _TREES:
            trees.append(self.tree(rng, trees[-1].residuals))
        real, chance = np.sum([tree.evidence for tree in trees], axis=0) ** 0.25
        bars = np.sort(real)
        n_false = len(chance) - np.searchsorted(np.sort(_SCREEN_MARGIN * chance), bars)
        is_strict = n_false <= _FALSE_SHARE * np.arange(len(bars), 0, -1)
        is_useful = real >= bars[is_strict].min(initial=bars[-1])
        is_certain, labels = real > _MARGIN * chance.max(), self._of_labels
        if not self.labels:
            return Screen(is_useful, is_certain)
        stages = self.targets, targets_of(trees[-1].residuals)
        finds = np.min([self._false_finds(each) for each in stages], axis=0)
        is_useful[labels] = is_certain[labels] | (finds < _LIKELY)
        is_certain[labels] = finds < _CERTAIN
        return Screen(is_useful, is_certain)

    def explaining(self, errors: Array, contexts: Array) -> Array:
        """Which columns a scan finds in another gradient of the same rows.

        Its ranks are spread like a normal's, so that a few large errors can show their cause. It
        takes rows as unrelated, so a fold may bring back groups' columns that tell only together.
        """
        targets, (d, n) = targets_of(errors, ndtri).astype(np.float32), self.x.shape
        counts = np.bincount(self.bins.ravel(), minlength=d * _BINS).reshape(d, _BINS)
        part_of_bin = ((counts.cumsum(axis=1) - counts / 2) * PARTS / (n + 1)).astype(np.int32)
        found = scan(part_of_bin.take(self.bins), contexts, targets, self.weights)
        found[self._of_labels] |= false_finds(self.labels, targets, self.weights) < _LIKELY
        return found

    def _false_finds(self, targets: Array) -> Array:
        inflation = self.clusters.inflation(targets)[self._of_labels]
        return false_finds(self.labels, targets, self.weights, inflation)

    @property
    def _of_labels(self) -> slice:
        return slice(len(self.x) - len(self.labels), None)

    def _best_gains(self, rows: Array, residuals: Array, rng: np.random.Generator) -> Array:
        """Each column's, for the residuals and for the same shuffled."""
        k, weighted = residuals.shape[1], self._sums(rows, residuals)
        shuffled = weighted.take(rng.permutation(len(rows)), axis=0)[:, 1:]
        sums = _one_hot(self.bins.take(rows, axis=0)) @ np.hstack([weighted, shuffled])
        running = sums.reshape(len(self.x), _BINS, -1).cumsum(axis=1)
        parts = slice(1, 1 + k), slice(1 + k, None)
        return np.array([_gains(running, part).max(axis=1) for part in parts])

    def _sums(self, rows: Array, residuals: Array) -> Array:
        """What each row adds to a node: one to its count, and its weighted residuals."""
        sums = np.ones((len(rows), 1 + residuals.shape[1]), np.float32)
        sums[:, 1:] = residuals * self.weights.take(rows)[:, None]
        return sums


def targets_of(gradient: Array, quantile: Callable[[Array], Array] | None = None) -> Array:
    """Its standardised ranks or, if it has many columns, their chief components."""
    varies = np.ptp(gradient, axis=0) > 0
    targets = rankdata(gradient[:, varies] if varies.any() else gradient, axis=0)
    if quantile:
        targets = quantile(targets / (len(targets) + 1))
    targets -= targets.mean(axis=0)
    targets /= targets.std(axis=0) + 1e-12
    if targets.shape[1] > _MOST_TARGETS:
        targets = targets @ np.linalg.eigh(targets.T @ targets)[1][:, ::-1][:, :_MOST_TARGETS]
    return np.asarray(targets)


def _binned(x: Array) -> Array:
    """Finer toward each end, where a cut that is a few rows off loses much of its gain."""
    (d, n), sample = x.shape, np.sort(x[:, :: max(1, x.shape[1] // 1_000)])
    levels = np.sin(np.pi / 2 * np.arange(_BINS - 1) / (_BINS - 1)) ** 2
    edges = sample[:, (levels * sample.shape[1]).astype(int)]
    codes = np.empty((n, d), np.int32)
    for j in range(d):
        codes[:, j] = np.searchsorted(edges[j], x[j]) + j * _BINS
    return codes


def _one_hot(bins: Array) -> Any:
    """With a row for each bin of each column, and a column for each row."""
    n, d = bins.shape
    starts = np.arange(n + 1, dtype=np.int32) * d
    return sparse.csc_array((np.ones(n * d, np.float32), bins.ravel(), starts), (d * _BINS, n))


def _gains(running: Array, part: slice) -> Array:
    """The fall in squared error from a cut after each of the running sums (..., cuts, sums)."""
    left, n = running[..., 0], running[..., -1:, 0]
    squares = np.einsum("...k,...k->...", running[..., part], running[..., part])
    is_allowed = np.minimum(left, n - left) >= _LEAF
    return np.asarray(squares * is_allowed * n / np.maximum(left * (n - left), 1))
