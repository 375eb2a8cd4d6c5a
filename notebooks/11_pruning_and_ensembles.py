# ---
# jupyter:
#   jupytext:
#     formats: ipynb,py:percent
#     notebook_metadata_filter: -jupytext.text_representation.jupytext_version
#     text_representation:
#       extension: .py
#       format_name: percent
#       format_version: '1.3'
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 11. Pruning and ensembles
#
# The tree of the last chapter grows until it runs out of examples, and by then it has learnt their
# noise. Here it is on a target that we know, so that we can see how wrong it is: the wave
# $\sin 7x$, observed at 150 points with noise of standard deviation 0.3. In each figure the dashed
# curve is the truth, and the title gives the RMSE between it and the hypothesis.
#
# **You need:** the grower of [chapter 10](10_growing_model_trees.ipynb), and least squares from
# [chapter 4](04_least_squares.ipynb).
#
# **You will derive:** two ways to prune, two ways to smooth, and a better score for tests. Then you
# will build the library's default `ModelTreeRegressor` in NumPy, one part at a time, and see how
# boosting makes an ensemble of it.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from approx_lib.book.data import load
from approx_lib.book.sliders import explore
from approx_lib.book.style import BLACK, BLUE, GREEN, GREY, ORANGE, RED, use_style
from approx_lib.trees import M5_PRIME, ModelTreeEnsembleRegressor, ModelTreeRegressor

use_style()


# %%
def wave(count, seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(size=count)
    return x, np.sin(7 * x) + 0.3 * rng.normal(size=count)


x, y = wave(150, seed=1)
grid = np.linspace(x.min(), x.max(), 1000)

# %% [markdown]
# One attribute is enough for this chapter's ideas, which makes the grower shorter. It has two
# changes. The score of a test is a parameter: `cost` is charged on each of the two parts, and the
# least total wins. And *every* node gets a line, not only the leaves: we shall soon see why.
#
# So a `Node` holds its `line` (an `np.poly1d`, which can be called like a function), the `count` of
# its examples, and `squares`, the sum of the squares of the line's errors on them. Those errors are
# called its *residuals*. An inner node also has a `threshold` and two branches. `_replace` makes a
# copy of a node with some fields changed.

# %%
from collections import namedtuple

Node = namedtuple("Node", "line count squares threshold left right", defaults=[None] * 3)


def fit_node(x, y):
    line = np.poly1d(np.polyfit(x, y, 1))
    return Node(line, len(x), np.sum((y - line(x)) ** 2))


def spread(x, y):
    return len(y) * y.std()  # one term of (13.41), times the size of the node


# %%
def grow(x, y, cost=spread, min_leaf=4, depth=99):
    values = np.sort(x)
    midpoints = (values[:-1] + values[1:]) / 2
    cuts = midpoints[min_leaf - 1 : len(x) - min_leaf]  # those that leave min_leaf on each side
    if depth == 0 or len(cuts) == 0:
        return fit_node(x, y)
    cut = min(cuts, key=lambda t: cost(x[x <= t], y[x <= t]) + cost(x[x > t], y[x > t]))
    left, right = (grow(x[s], y[s], cost, min_leaf, depth - 1) for s in (x <= cut, x > cut))
    return fit_node(x, y)._replace(threshold=cut, left=left, right=right)


# %%
def predict(node, x):
    if node.left is None:
        return node.line(x)
    return np.where(x <= node.threshold, predict(node.left, x), predict(node.right, x))


def n_leaves(node):
    return 1 if node.left is None else n_leaves(node.left) + n_leaves(node.right)


def rmse(errors):
    return np.sqrt(np.mean(errors**2))


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: an unpruned tree
def show_wave(ax, curve, title):
    ax.plot(x, y, "o", color=GREY, ms=2.5, alpha=0.6)
    ax.plot(grid, np.sin(7 * grid), color=BLACK, lw=1, ls="--")
    ax.plot(grid, curve, color=BLUE, lw=1.6)
    error = rmse(np.sin(7 * grid) - curve)
    ax.set(xlabel="$x$", ylim=(-2, 2), title=f"{title}: {error:.2f} from the truth")


full = grow(x, y)
fig, ax = plt.subplots(figsize=(7, 3.2))
show_wave(ax, predict(full, grid), f"{n_leaves(full)} leaves")
plt.show()

# %% [markdown]
# We could stop sooner, but the exclusive or (XOR) of chapter 10 has taught us that a useless test
# may have useful ones below it. It is safer to grow too much, and then to *prune*: to replace a
# subtree with a leaf wherever that is not expected to raise the error on new examples.
#
# ## Pruning on a separate set
#
# The training error cannot make this decision, because two lines always fit their own examples at
# least as well as one. The simplest honest judge is a *pruning set*, of examples that played no
# part in growing. No line has been bent to suit their noise, so the error on them is a fair
# estimate of the error on new examples.
#
# We work from the bottom up. At each node, first prune both branches. Then compare what is left of
# the subtree with the node's own line, on the pruning examples that reach the node. A tie goes to
# the leaf, which is simpler.


# %%
def as_leaf(node):
    return Node(node.line, node.count, node.squares)


def prune(node, x, y):
    if node.left is None:
        return node
    s = x <= node.threshold
    node = node._replace(left=prune(node.left, x[s], y[s]), right=prune(node.right, x[~s], y[~s]))
    return min(as_leaf(node), node, key=lambda tree: np.sum((y - predict(tree, x)) ** 2))


# %% [markdown]
# The library's `prune` method does the same. As before, `M5_PRIME` selects the lecture's
# algorithm, and we switch on only the stages that we are studying.


# %%
def library(x, y, **changes):
    plain = {"min_samples_leaf": 4, "min_spread": 0, "pruning": None, "smoothing": None}
    return ModelTreeRegressor(**M5_PRIME | plain | changes).fit(x[:, None], y)


x_aside, y_aside = wave(150, seed=2)
pruned = prune(full, x_aside, y_aside)
theirs = library(x, y).prune(x_aside[:, None], y_aside)
assert np.allclose(predict(pruned, grid), theirs.predict(grid[:, None]))

# %% [markdown]
# ### Fit the models first, then prune
#
# Which comes first, pruning or fitting the models? The lecture's sentence on this can be read
# either way. Suppose that we pruned first, and fitted lines to whatever leaves remained. Pruning
# would then have only the means of the nodes to go by, and `with_means` gives it such a tree. Let
# us try both orders on a noisy straight line, with a pruning set so large that luck plays no part.


# %% tags=["erratum-pruning-order"]
def with_means(node, x, y):
    node = node._replace(line=np.poly1d([y.mean()]))
    if node.left is None:
        return node
    s = x <= node.threshold
    return node._replace(
        left=with_means(node.left, x[s], y[s]), right=with_means(node.right, x[~s], y[~s])
    )


# %% tags=["erratum-pruning-order"]
rng, many = np.random.default_rng(3), np.linspace(0, 1, 5000)
ramp = 10 * x + 0.3 * rng.normal(size=len(x))
ramp_aside = 10 * many + 0.3 * rng.normal(size=len(many))
tree = grow(x, ramp)
print("leaves if we prune, then fit:", n_leaves(prune(with_means(tree, x, ramp), many, ramp_aside)))
print("leaves if we fit, then prune:", n_leaves(prune(tree, many, ramp_aside)))

# %% [markdown]
# A staircase needs many steps to follow a slope, so the first order keeps them. Only the second
# can discover that a line needs no help. The models come first, in the inner nodes too, since each
# of those may become a leaf. This is also what the rest of the lecture's paragraph assumes.
#
# ## Pruning by an estimate
#
# A pruning set is expensive: its examples could have been learnt from. Can we correct the training
# error instead? Suppose that a node has $m$ examples, that its target really is linear with $v$
# weights, and that the noise has variance $s^2$.
#
# The $m$ noises make a vector, whose squared length is $m s^2$ on average. It favours no direction,
# so each of $m$ perpendicular directions holds $s^2$ of that. Now recall from chapter 4 that least
# squares *projects* the targets on the $v$ columns of $\Phi$. So the noise is cut in two:
#
# - The part in those $v$ directions, $v s^2$, is taken for signal and goes into the model.
# - The rest stays in the residuals. So their sum of squares $S$ is on average only $(m - v) s^2$.
#
# Now draw new targets at the same points. The model misses them by their own fresh noise, $m s^2$,
# and also by the old noise that it swallowed, $v s^2$. The two are independent, so they add up to
# $(m + v) s^2$. We do not know $s^2$, but $S / (m - v)$ estimates it, and so
#
# $$
# \text{estimated sum of squared errors on new targets} = S \cdot \frac{m + v}{m - v}
# $$
#
# A line has $v = 2$, so through six points the factor is $8/4 = 2$. Let us simulate 100,000 such
# fits, with a target of zero plus noise.

# %%
Phi = np.column_stack([np.arange(6), np.ones(6)])
noise, fresh_noise = np.random.default_rng(0).normal(size=(2, 6, 100_000))
fitted = Phi @ np.linalg.lstsq(Phi, noise)[0]
ratio = np.sum((fresh_noise - fitted) ** 2) / np.sum((noise - fitted) ** 2)
print(f"new error over training error: {ratio:.1f}")
assert abs(ratio - 2) < 0.02

# %% [markdown]
# Pruning now needs no data, only the numbers that each node has kept. The function returns the
# pruned subtree together with its estimated error.


# %%
def prune_by_estimate(node):
    own = node.squares * (node.count + 2) / (node.count - 2)
    if node.left is None:
        return node, own
    left, left_error = prune_by_estimate(node.left)
    right, right_error = prune_by_estimate(node.right)
    if own <= left_error + right_error:
        return as_leaf(node), own
    return node._replace(left=left, right=right), left_error + right_error


# %%
estimated, _ = prune_by_estimate(full)
theirs = library(x, y, pruning="estimate")
assert np.allclose(predict(estimated, grid), theirs.predict(grid[:, None]))

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: the two prunings
fig, axes = plt.subplots(1, 2, figsize=(9, 3.2), sharey=True)
show_wave(axes[0], predict(pruned, grid), f"Separate set, {n_leaves(pruned)} leaves")
show_wave(axes[1], predict(estimated, grid), f"Estimate, {n_leaves(estimated)} leaves")
plt.show()
assert n_leaves(pruned) < n_leaves(estimated) < n_leaves(full)

# %% [markdown]
# The separate set has removed most of the spikes. The estimate is too kind, and leaves a tree that
# is hardly better than the unpruned one. (The comparison flatters the separate set, which was given
# 150 further examples for nothing.) The estimate pays for the weights, but not for the *threshold*,
# which was picked from many for making the noise look like a pattern. We shall send it the bill
# shortly.
#
# ## Smoothing
#
# Neighbouring leaves are fitted separately, so the hypothesis jumps at every threshold. *Smoothing*
# softens the jumps with the lines of the inner nodes, each of which has seen both sides of its
# test. Compute the leaf's prediction, and carry it back up to the root. At each node on the way,
# replace the value $p$ that came from the child with a weighted mean of $p$ and the node's own
# prediction $q$. The lecture weights the two by their numbers of examples:
#
# $$
# p := \frac{m_\text{child} \, p + m_\text{node} \, q}{m_\text{child} + m_\text{node}}
# $$
#
# If a leaf of 10 examples says 8, and its parent of 30 says 4, we pass up $(80 + 120)/40 = 5$. In
# the code, ignore `k` for a moment.


# %%
def smoothed(node, x, k=None):
    if node.left is None:
        return node.line(x)
    weight = node.count if k is None else k
    left, right = (
        (child.count * smoothed(child, x, k) + weight * node.line(x)) / (child.count + weight)
        for child in (node.left, node.right)
    )
    return np.where(x <= node.threshold, left, right)


# %% [markdown]
# ### Weighting by counts never lets go of the root
#
# A parent has all of its child's examples and more, so it always gets at least half the weight.
# At the last step that parent is the root: half of every prediction comes from the one line that
# we grew the tree to escape. Take $f(x) = \lvert x \rvert$ and a perfect tree, with two exact
# leaves.
#
# Quinlan's M5, from which M5′ descends, gives the node a *fixed* weight $k = 15$ in place of
# $m_\text{node}$. That is the parameter `k` above.

# %% tags=["erratum-smoothing-weights"]
for count in (1000, 20_000):
    xs = np.linspace(-1, 1, count)
    halves = fit_node(xs[xs <= 0], -xs[xs <= 0]), fit_node(xs[xs > 0], xs[xs > 0])
    perfect = fit_node(xs, abs(xs))._replace(threshold=0, left=halves[0], right=halves[1])
    by_counts, by_15 = (rmse(abs(xs) - smoothed(perfect, xs, k)) for k in (None, 15))
    print(f"{count:6} examples: RMSE {by_counts:.3f} by counts, {by_15:.4f} with k = 15")

# %% [markdown]
# Weighting by counts spoils an exact model, and twenty times the data does not help. With a fixed
# $k$, a small leaf leans on its parent and a large one is left almost alone, which is what we
# want. What do you expect of $k = 0$, and of $k = 500$?


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: smoothing the unpruned tree
def draw_smoothing(k):
    fig, axes = plt.subplots(1, 2, figsize=(9, 3.2), sharey=True)
    show_wave(axes[0], smoothed(full, grid), "By counts")
    show_wave(axes[1], smoothed(full, grid, k), f"k = {k}")
    return fig


explore(draw_smoothing, k=([0, 1, 2, 5, 10, 15, 30, 100, 500], 15))

# %% [markdown]
# At $k = 0$ nothing is smoothed, and a huge $k$ leaves little but the root's line. On this small
# sample 15 is already too much, and about 5 is best. The library offers both rules. Let us check
# all that, and measure the jumps at the thresholds too.

# %%
misfits = {k: rmse(np.sin(7 * grid) - smoothed(full, grid, k)) for k in (0, 2, 5, 10, 15, 500)}
assert min(misfits, key=misfits.get) == 5
for name, k in (("lecture", None), ("m5", 15)):
    theirs = library(x, y, smoothing=name)
    assert np.allclose(smoothed(full, grid, k), theirs.predict(grid[:, None]))


# %%
def thresholds(node):
    if node.left is None:
        return []
    return [node.threshold, *thresholds(node.left), *thresholds(node.right)]


edges = np.array(thresholds(full))
for k in (0, 15):
    jumps = abs(smoothed(full, edges + 1e-9, k) - smoothed(full, edges, k))
    print(f"k = {k:2}: mean jump {jumps.mean():.1f}, jump at the root's test {jumps[0]:.1f}")

# %% [markdown]
# Most jumps shrink, but the one at the root's test has *grown*. Its two sides are each pulled
# towards their own ancestors, and share only the root. So smoothing does not make the hypothesis
# continuous. Its real service is to steady the small leaves. And it costs nothing at prediction
# time: a weighted mean of lines is a line, so the library does it once, into the leaves' weights.
#
# ## Spread is the wrong score for linear leaves
#
# We had to build that perfect tree for $\lvert x \rvert$ by hand. Would the grower have found it?

# %% tags=["erratum-spread-criterion"]
xs = np.linspace(-1, 1, 201)
stump = grow(xs, abs(xs), depth=1)
error = rmse(abs(xs) - predict(stump, xs))
print(f"cut at ±{abs(stump.threshold):.3f}, leaving RMSE {error:.3f}")
print(f"and on f(x) = x, a needless cut at ±{abs(grow(xs, xs, depth=1).threshold):.3f}")

# %% [markdown]
# No. The two halves of the V have the same mean and the same spread, so by (13.42) the one right
# test is the worst of all. Spread is the error of a *constant*, and our leaves hold lines. The
# repair is to score a test by the error of the models that will really be used: fit a line on each
# side, and add up the squared residuals.
#
# We need not even fit the lines. With $x$ and $y$ measured from their means, a line is $y = wx$,
# and its sum of squared residuals is
#
# $$
# \sum (y - wx)^2 = \sum y^2 - 2w \sum xy + w^2 \sum x^2
# $$
#
# The derivative with respect to $w$ is zero at $w = \sum xy / \sum x^2$, and putting that in leaves
# $\sum y^2 - (\sum xy)^2 / \sum x^2$.


# %%
def residual(x, y):
    dx, dy = x - x.mean(), y - y.mean()
    return dy @ dy - (dx @ dy) ** 2 / (dx @ dx)


stump = grow(xs, abs(xs), cost=residual, depth=1)
assert abs(stump.threshold) < 0.01 and np.allclose(predict(stump, xs), abs(xs))
assert np.isclose(residual(x, y), fit_node(x, y).squares)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: what the two scores make of a V
fig, axes = plt.subplots(2, 2, figsize=(8, 4.6), sharex=True, sharey="row")
cuts = ((xs[:-1] + xs[1:]) / 2)[3:-3]
for (top, bottom), cost, colour in zip(axes.T, (spread, residual), (RED, GREEN)):
    costs = np.array([sum(cost(xs[s], abs(xs[s])) for s in (xs <= t, xs > t)) for t in cuts])
    top.plot(cuts, 1 - costs / cost(xs, abs(xs)), color=colour)
    top.set_title(f"Scored by {cost.__name__}")
    stump = grow(xs, abs(xs), cost, depth=1, min_leaf=4)
    bottom.plot(xs, abs(xs), color=GREY, lw=5, alpha=0.4)
    for side in (xs <= stump.threshold, xs > stump.threshold):
        bottom.plot(xs[side], predict(stump, xs)[side], color=colour)
    bottom.set_xlabel("$x$")
axes[0, 0].set_ylabel("share removed\nby a cut at $x$")
axes[1, 0].set_ylabel("the two lines")
plt.show()

# %% [markdown]
# The top row shows what share of the cost each threshold removes. Spread has a valley just where
# the residual has its peak. The new score needs only sums, which can be kept running along the
# thresholds, so it is nearly as cheap as the old one.
#
# In the library this is `criterion="residual"`, the default.

# %%
ours = grow(x, y, cost=residual, depth=1)
theirs = library(x, y, criterion="residual", max_depth=1)
assert np.allclose(predict(ours, grid), theirs.predict(grid[:, None]))

# %% [markdown]
# ## Building the default tree
#
# That score is the first of the library's departures from M5′. In this section we build the others,
# one at a time, for tables with many attributes. At the end we shall put them together, check that
# the result *is* `ModelTreeRegressor()`, and take each one out again to see what it is worth.
#
# From here on, every attribute and the target are replaced by their standard scores, so that no
# units get in the way. A model is a vector $w$ with one weight for each column of the matrix
# $\Phi$, whose last column is all ones.
#
# ### A child starts from its parent
#
# Chapter 10 ended with leaves of a dozen examples that each fitted nine weights, and predicted
# nonsense. But a leaf need not start from nothing, because its parent's weights $w_\text{parent}$
# are probably nearly right. So we look for a *correction* $u$ that fits the parent's residuals
# $e = y - \Phi w_\text{parent}$, and put a penalty $\lambda$ on its size:
#
# $$
# \lVert e - \Phi u \rVert^2 + \lambda \lVert u \rVert^2
# $$
#
# The gradient is $-2 \Phi^\top (e - \Phi u) + 2 \lambda u$. Set it to zero, and we get the normal
# equations with $\lambda$ added along the diagonal, the *ridge regression* of chapter 5:
#
# $$
# (\Phi^\top \Phi + \lambda I) \, u = \Phi^\top e, \qquad w = w_\text{parent} + u
# $$


# %%
def corrected(w_parent, Phi, y, penalty):
    gram = Phi.T @ Phi + penalty * np.eye(len(w_parent))
    return w_parent + np.linalg.solve(gram, Phi.T @ (y - Phi @ w_parent))


# %% [markdown]
# With $\lambda = 0$ the child ignores its parent, and with a huge $\lambda$ it copies it. Is there
# anything better in between? Let us simulate leaves of 12 examples and 10 weights, whose true
# weights differ from the parent's by about 0.5 each, with noise of deviation 1. For each penalty we
# measure how far the fitted weights are from the true ones.

# %%
rng, penalties, misses = np.random.default_rng(0), np.logspace(-2, 3, 21), []
for _ in range(300):
    w_parent, Phi = rng.normal(size=10), rng.normal(size=(12, 10))
    w = w_parent + 0.5 * rng.normal(size=10)
    targets = Phi @ w + rng.normal(size=12)
    misses.append([np.sum((w - corrected(w_parent, Phi, targets, p)) ** 2) for p in penalties])
misses = np.mean(misses, axis=0)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: the error of a small leaf against the penalty on a correction
fig, ax = plt.subplots(figsize=(6.5, 3))
ax.semilogx(penalties, misses, "o-", color=BLUE)
ax.annotate("ignores the parent", (penalties[0], misses[0]), (12, 0), textcoords="offset points")
ax.annotate("copies it", (1000, misses[-1]), (0, 10), textcoords="offset points", ha="right")
ax.set(xlabel=r"penalty $\lambda$", ylabel="squared error of the weights", ylim=(0, 10))
ax.set_title("A correction beats both a fresh fit and no fit")
plt.show()
assert 2 < penalties[misses.argmin()] < 8

# %% [markdown]
# The best penalty is near 4, and we can see why from the simplest case, a single weight whose
# feature is 1 for all $m$ examples. Then $\Phi^\top \Phi = m$ and $\Phi^\top e = m \bar e$, where
# $\bar e$ is the mean residual. So the correction is $u = c \, \bar e$, with the factor
# $c = m / (m + \lambda)$: ridge regression keeps only a share of what least squares would find. We
# say that it *shrinks* the estimate.
#
# Now $\bar e$ is the true correction plus the mean of $m$ noises, which has variance $s^2 / m$. The
# true correction differs from leaf to leaf, around zero, and we call its variance $\tau^2$. Our
# estimate loses the share $1 - c$ of the truth and lets in the share $c$ of the noise. The two
# mistakes are independent, so their mean squares add up to
#
# $$
# (1 - c)^2 \, \tau^2 + c^2 \, s^2 / m
# $$
#
# The derivative with respect to $c$ is $-2 (1 - c) \tau^2 + 2 c s^2 / m$, which is zero when
# $c = m / (m + s^2 / \tau^2)$. Compare that with $c = m / (m + \lambda)$. The best penalty is
# $\lambda = s^2 / \tau^2$, the variance of the noise divided by that of the true corrections. In
# our simulation that is $1 / 0.5^2 = 4$.
#
# ### The penalty finds itself
#
# A real node is told neither variance, but it can estimate both from a trial fit. First we need to
# know how many weights that fit has *really* used. A weight that was shrunk to the share $c$ counts
# as $c$ of a weight. With $G = \Phi^\top \Phi$, the matrix $(G + \lambda I)^{-1} G$ takes the place
# of $c$, and the sum of its diagonal is the *effective number of weights* $v$. Without a penalty
# that matrix is the identity, and every weight counts in full. As the penalty grows, $v$ falls
# towards zero.
#
# The noise is now estimated as in pruning, from the sum $S$ of the squared residuals that the trial
# fit leaves: $s^2 \approx S / (m - 1 - v)$, with 1 for the intercept. For $\tau^2$, go back to the
# single weight. There $\bar e$ has variance $\tau^2 + s^2 / m$, which for the best $c$ equals
# $\tau^2 / c$. So $u = c \, \bar e$ has the mean square $c \, \tau^2$. With many weights the shares
# $c$ add up to $v$, and so $\tau^2 \approx \lVert u \rVert^2 / v$.
#
# The ratio of the two estimates is a better $\lambda$, with which we fit again. We start from
# $\lambda = 10$, and five rounds are enough.
#
# In the code, `Z` holds the node's features and `e` the parent's residuals. Both have had their
# means subtracted, which leaves the intercept free of any penalty. Each weight's penalty is also
# multiplied by its feature's variance in the node. Otherwise a feature whose range had been
# narrowed by the tests above would be shrunk harder than the rest. The tiny constants, here and
# below, only protect us from rounding errors and from dividing by zero.


# %%
def ridge(Z, e):
    gram, variances, penalty = Z.T @ Z, Z.var(axis=0), 10.0
    for _ in range(5):
        inverse = np.linalg.inv(gram + penalty * np.diag(variances))
        u, v = inverse @ Z.T @ e, np.sum(inverse * gram)
        noise = np.sum((e - Z @ u) ** 2) / max(len(e) - 1 - v, 1)
        penalty = max(noise * v / (variances @ u**2 + 1e-30), 1e-10 * len(e))
    return u, v


# %% [markdown]
# Let us give it ten features and 60 examples, with true corrections of three sizes. When there is
# nothing to find it should use few of its ten weights, and when there is much it should use all.

# %%
rng, used = np.random.default_rng(1), {}
for size in (0, 0.2, 2):
    tables = [rng.normal(size=(60, 11)) for _ in range(100)]
    tables = [table - table.mean(axis=0) for table in tables]
    fits = [ridge(t[:, :10], size * t[:, :10] @ rng.normal(size=10) + t[:, 10]) for t in tables]
    used[size] = np.mean([v for _, v in fits])
    print(f"true corrections of about {size}: {used[size]:.1f} weights used")
assert used[0] < 3 < used[0.2] < 9 < used[2]

# %% [markdown]
# ### No slope may rest on a row or two
#
# The argument for $\lambda$ supposed that all the examples are about equally noisy. Wages and
# medical bills are not like that. Suppose that a node holds one part-time worker, and that he
# happens to earn a fortune. A huge weight for "part-time" removes most of the node's error, so
# `ridge` sees strong evidence and lowers its penalty. Every part-timer to come is then promised a
# fortune. We must not solve this by changing his wage, since large values can be perfectly real,
# and the mean needs them. It is the *slope* that we should not believe.
#
# How can we notice such a case? With the feature $z$ and the residual $e$ measured from their
# means, the slope is $\sum z_i e_i / \sum z_i^2$. So each row gives evidence for it through its
# product $z_i e_i$, and we want to know among how many rows that evidence is shared. Consider the
# ratio
#
# $$
# \frac{\left( \sum \lvert z_i e_i \rvert \right)^2}{\sum (z_i e_i)^2}
# $$
#
# If $k$ of the products have the same size $b$ and the rest are zero, it is
# $(k b)^2 / (k b^2) = k$. So it counts the rows that matter. If it is under four we ask for a
# second opinion: we leave out the two rows with the largest products, and see whether at least half
# of the slope remains. If not, the node leaves that weight as its parent had it. (With under five
# examples there are too few others to ask.) We call this rule the *guard*.


# %%
def rests_on_few_rows(z, e):
    products = z * e
    if np.abs(products).sum() ** 2 >= 4 * (products @ products) or len(e) < 5:
        return False
    others = np.argsort(np.abs(products))[:-2]
    rest = z[others] - z[others].mean()
    return rest @ rest < 1e-12 or (rest @ e[others]) / (rest @ rest) / (z @ e / (z @ z)) < 0.5


# %% [markdown]
# The guard refuses a slope that rests on one rich part-timer, or on two, but it believes five. It
# also believes one huge town in a table of villages, if its target lies on the villages' line.

# %%
noise, sizes = np.random.default_rng(0).normal(size=100), np.append(np.arange(99.0), 5000)
for name, feature, expected in (
    ("one part-timer", np.arange(100) < 1, True),
    ("two part-timers", np.arange(100) < 2, True),
    ("five part-timers", np.arange(100) < 5, False),
    ("one huge town", sizes, False),
):
    e = 50 * feature + noise
    assert rests_on_few_rows(feature - feature.mean(), e - e.mean()) == expected, name

# %% [markdown]
# ### The trend
#
# Somebody must be the root's parent. That is the *trend*, one linear model for all the examples.
# Its prediction is also added to $\Phi$ as a column of its own, just before the ones. This is our
# first *constructed attribute*, the subject of chapters 12 to 15, and it serves in two ways. A test
# such as "trend $\le 3$" cuts across the axes, and parts cheap houses from dear ones whatever makes
# them dear. And a leaf can say "1.2 times the trend" in place of thirty separate weights.
#
# We can now fit a node. Its `Fit` keeps the `rows` that it was made from, the weights `w`, the
# residuals `e`, the columns that it was `free` to correct, and the effective number of weights `v`.
# The set `use` names the mechanisms that are switched on, for our experiments later.

# %%
Fit = namedtuple("Fit", "rows w e free v test left right", defaults=[None] * 3)
TREND = -2  # its column in Phi
ALL = {"ridge", "guard", "trend", "partner", "corners", "charge", "short", "bound"}

# %% [markdown]
# `find_correction` joins the ridge to the guard. It tries a correction, and looks at each slope
# that this would make steeper. (Making a slope flatter needs no great evidence.) A feature now acts
# in two ways, directly and through the trend. If its own weight is 0.1, its weight in the trend is
# 0.5, and the node uses 1.2 times the trend, then its whole slope is $0.1 + 1.2 \times 0.5 = 0.7$.
# These whole slopes are what `before` and `after` hold.
#
# If a steeper slope rests on a row or two, we bar its feature and try again. The trend is then
# barred too, since it contains that feature and could smuggle it back in.


# %%
def find_correction(Z, e, w, trend, use):
    free = np.flatnonzero(Z.var(axis=0) > 1e-22)
    while True:
        u = np.zeros(len(w))
        if "ridge" in use:
            u[free], v = ridge(Z[:, free], e)
        else:
            u[free], _, v, _ = np.linalg.lstsq(Z[:, free], e, rcond=1e-8)
        before, after = (abs(weights + weights[TREND] * trend) for weights in (w, w + u))
        barred = [j for j in free if after[j] > before[j] + 1e-9 and rests_on_few_rows(Z[:, j], e)]
        if not barred or "guard" not in use:
            return u, v, free
        free = np.setdiff1d(free, [*barred, len(w) + TREND])


# %% [markdown]
# One more point needs care. Pruning will want to know how many weights a node has fitted to noise,
# and a child that changes nothing still carries the noise that its parent swallowed. So to its own
# $v$ we add 1 for the intercept, and then an inheritance. A child with half of the parent's
# examples inherits half of the parent's $v$, not counting the intercept. But a weight that is
# fitted afresh forgets its old noise, so if the child has itself used 3 of 10 possible weights,
# only seven tenths of the inheritance count.


# %%
def fit_child(Phi, y, rows, w_parent, trend, use, v_inherited=0.0):
    means, e = Phi[rows].mean(axis=0), y[rows] - Phi[rows] @ w_parent
    u, v, free = find_correction(Phi[rows] - means, e - e.mean(), w_parent, trend, use)
    u[-1] = e.mean() - means @ u
    v += 1 + v_inherited * (1 - v / (len(u) - 1))
    return Fit(rows, w_parent + u, e - Phi[rows] @ u, free, v)


# %% [markdown]
# ### Scoring tests among many attributes
#
# Fitting all the weights on both sides of every threshold would be far too slow. So we take the
# node's residuals $e$, and ask how much of them *one* line on each side explains. To *explain* is
# to take away from the sum of squares $\sum e^2$, and a line in a feature $z$ does so in two steps.
# Subtracting the mean $\bar e$ takes away $m \bar e^2$. Then the slope takes away
# $(\sum z e)^2 / \sum z^2$, with $z$ measured from its mean, as we found when we wrote `residual`.
#
# Five sums are enough to compute both: the count $m$, $\sum e$, $\sum z$, $\sum z^2$ and
# $\sum z e$. To measure $z$ from its mean afterwards, we subtract $(\sum z)^2 / m$ from the fourth
# and $\sum z \sum e / m$ from the fifth.
#
# We group the examples by their value of the tested attribute, and make a table whose row $i$ holds
# the five sums over the first $i$ groups. The sums for any stretch of groups are then a difference
# of two rows, and we need not look at the examples again.


# %%
def running_sums(groups, z, e):
    sums = np.array([np.bincount(groups, q) for q in (None, e, z, z * z, z * e)]).T
    return np.concatenate([np.zeros((1, 5)), sums[sums[:, 0] > 0].cumsum(axis=0)])


def explained(sums):
    m, e, z, zz, ze = sums.T
    variation = zz - z * z / m
    return e * e / m + (ze - z * e / m) ** 2 / np.where(variation > 1e-10, variation, np.inf)


# %% [markdown]
# The gain of a cut is what two lines explain beyond what one does. `best_cut` tries every cut
# between the rows `low` and `high` of that table, and returns the best gain and its place. Each
# side must have `min_leaf` examples, with one exception: five are enough if the test explains three
# quarters of the node's error, for then we have surely found a real, if rare, kind of case.


# %%
def best_cut(sums, low, high, min_leaf, error):
    cuts = np.arange(low + 1, high)
    gains = explained(sums[cuts] - sums[low]) + explained(sums[high] - sums[cuts])
    gains -= explained(sums[high] - sums[low])
    smaller = np.minimum(sums[cuts, 0], sums[-1, 0] - sums[cuts, 0])
    gains[(smaller < min_leaf) & ((smaller < 5) | (gains <= 0.75 * error))] = -np.inf
    best = np.argmax(gains >= gains.max() - 1e-9 * error)  # the first of equals
    return gains[best], cuts[best]


# %% [markdown]
# A line in which feature? The tested attribute's own feature finds kinks, as in the V. But a test
# may also be useful because the slope of *another* feature differs between its sides: rain matters
# more on a long journey. If the slope of $z_k$ grows with $z_j$, the residuals contain a multiple
# of the product $z_j z_k$. So each attribute $j$ is tried a second time, with a line in its
# *partner*: the feature whose product with $z_j$ best follows the residuals. To measure that, we
# take $\sum z_j z_k e$ over the examples, square it, and divide by the variance of $z_k$. One
# matrix product gives these sums for all the pairs at once.


# %%
def find_partners(Phi, fit):
    Z = Phi[fit.rows] - Phi[fit.rows].mean(axis=0)
    scores = ((Z.T * fit.e) @ Z[:, fit.free]) ** 2 / Z[:, fit.free].var(axis=0)
    scores[fit.free, np.arange(len(fit.free))] = -1  # No feature is its own partner.
    return fit.free[scores.argmax(axis=1)]


# %% [markdown]
# ### A test must pay for having been chosen
#
# A test turns one line into two, which adds two weights. If its threshold were fixed in advance,
# they would swallow $2 s^2$ of pure noise, and the factor $(m + v)/(m - v)$ allows for just that.
# But we take the *best* of many tests. Let us give `best_cut` 100 examples of pure noise with
# $s = 1$, in 2 to 32 groups, and see how much the winner gains. The best of ten such trials stands
# for a choice among ten useless attributes.

# %%
rng, by_chance = np.random.default_rng(0), {}
for n_groups in (2, 8, 32):
    groups = np.arange(100) * n_groups // 100
    trials = [running_sums(groups, np.arange(100.0), rng.normal(size=100)) for _ in range(1500)]
    by_chance[n_groups] = np.array([best_cut(t, 0, n_groups, 10, 100)[0] for t in trials])
    print(f"{n_groups - 1:2} thresholds: {by_chance[n_groups].mean():.1f} s² on average")

# %%
best_of_ten = by_chance[32].reshape(-1, 10).max(axis=1)
print(
    f"best of ten attributes: {best_of_ten.mean():.0f} s², and at most {best_of_ten.max():.0f} s²"
)
assert np.mean(best_of_ten > 12 + 2 * np.log(31)) < 0.03

# %% [markdown]
# A single threshold gains $2 s^2$, as expected. Beyond that, the gain by chance grows roughly as
# the logarithm of the number of thresholds: $\ln 7 = 1.9$ and $\ln 31 = 3.4$, and the gains rose by
# 2.4 and 3.8. We call that logarithm the test's *freedom*. If the line is in a partner, which was
# itself chosen from many, we add 3 to it.
#
# The freedom is used twice. While growing, we compare rival tests by their gain less
# $\text{freedom} \times s^2$, so that an attribute is not favoured merely for having many values.
#
# Later, in pruning, a test is *charged* $(12 + 2 \times \text{freedom}) \, s^2$, and it stays only
# if it lowers the estimated error by more than that. With 31 thresholds the charge is $19 s^2$,
# which the best of ten useless attributes seldom reaches. More attributes give chance more tries,
# so a table with $p > 10$ of them adds $\ln (p / 10)$ to the freedom in the charge. The simulation
# suggests the size of these constants; their exact values were chosen by trials on thirty real
# tables.
#
# Here is the choice of a test. To save time, attributes are compared on at most 32 groups each: we
# number each column's different values in order, and halve these `ranks`, rounding down, until they
# span fewer than 32. Each halving merges neighbouring groups in pairs. The function returns the
# winning attribute `j`, the feature `k` of its lines, and its freedom.


# %%
def best_test(Phi, ranks, fit, min_leaf, use):
    error, tests = fit.e @ fit.e, [(-np.inf, None, None, None)]
    partners = find_partners(Phi, fit) if "partner" in use and len(fit.free) else None
    for j, groups in enumerate((ranks[fit.rows] - ranks[fit.rows].min(axis=0)).T):
        while groups.max() >= 32:
            groups = groups // 2
        for k in ([j] if partners is None else [j, partners[j]]) if groups.any() else []:
            sums = running_sums(groups, Phi[fit.rows, k], fit.e)
            freedom = np.log(len(sums) - 2) + 3 * (k != j)
            gain = best_cut(sums, 0, len(sums) - 1, min_leaf, error)[0]
            tests.append((gain - freedom * error / len(fit.e), j, k, freedom))
    return max(tests, key=lambda test: np.round(test[0] / error, 8))[1:]


# %% [markdown]
# Which noise variance should the charge use? A test that sets apart ten examples, one of them an
# outlier, gains a great deal when measured against the calm majority. But the uncertainty of a
# difference between two means is $s_1^2 / m_1 + s_2^2 / m_2$, in which the *smaller* side's noise
# counts most. Statisticians know this from Welch's test. Here $m_1$ and $m_2$ are the sizes of the
# two sides, and $s_1^2$ and $s_2^2$ their noise variances. Over a common denominator the
# uncertainty is $(m_2 s_1^2 + m_1 s_2^2) / (m_1 m_2)$, in which each side's variance is weighted by
# the size of the other. So we use the average with those same weights,
# $(m_2 s_1^2 + m_1 s_2^2) / m$. The outlier now raises the charge along with the gain.
#
# With that, here is `prune_by_estimate` again, with the charge added to the error of the subtree.


# %%
def pruned_with_charges(fit, use):
    m = len(fit.e)
    own = fit.e @ fit.e * (m + fit.v) / (m - fit.v) if m - fit.v > 0.5 else np.inf
    if fit.left is not None:
        (left, S1), (right, S2) = (pruned_with_charges(side, use) for side in (fit.left, fit.right))
        m1, m2 = len(left.e), len(right.e)
        freedom = fit.test.freedom + np.log(max((len(fit.w) - 2) / 10, 1))
        charge = (12 + 2 * freedom) * (m2 * S1 / m1 + m1 * S2 / m2) / m
        if (total := S1 + S2 + (charge if "charge" in use else 0)) < own:
            return fit._replace(left=left, right=right), total
    return fit._replace(left=None, right=None), own


# %% [markdown]
# ### Cuts belong at corners
#
# Two lines are perfect for a V. But give them a zigzag of several pieces, and their best cut may
# fall in the middle of a straight stretch. Later tests will find the corners, but none can take
# back the needless cut.
#
# So, once an attribute has won with a line in its own feature, we look ahead, and fit a whole
# broken line to the residuals. We allow corners at 32 evenly spaced places, and make each piece pay
# the charge of a test. The pieces need not join up.
#
# There are a great many such broken lines, but we need not try them all. The best one that ends at
# place $b$ must consist of the best one that ends at some earlier place $a$, and one more piece. So
# we can find the best for $b = 1, 2, \dots$ in turn, each time trying every $a$ and looking up the
# answer that we already have for it. This is called *dynamic programming*. In the code, `costs[b]`
# is that best line's charges less what it explains, and `corners[b]` lists its corners. The noise
# is estimated from what is left when all 32 pieces have lines of their own.


# %%
def broken_line(sums, error, min_leaf):
    n, m = len(sums) - 1, sums[-1, 0]
    noise = max(error - explained(np.diff(sums, axis=0)).sum(), 0) / max(m - 2 * n, m / 4)
    price, costs, corners = (12 + 2 * np.log(n - 1)) * noise + 2e-9 * error, [0.0], [[0]]
    for b in range(1, n + 1):
        pieces = sums[b] - sums[:b]
        totals = np.where(pieces[:, 0] >= min_leaf, costs - explained(pieces) + price, np.inf)
        costs.append(totals.min())
        corners.append([*corners[totals.argmin()], b])
    return np.array(corners[-1])


# %% [markdown]
# We take the corner that is nearest to the two lines' cut. It is only known to within one place, so
# we find it exactly with `best_cut`, using just the two pieces that meet there. (A piece only one
# or two places long is usually a corner that fell between places, so we look past it.)


# %%
def nearest_corner(sums, cut, error, min_leaf):
    count = len(sums) - 1
    places = np.arange(min(count, 32) + 1) * count // min(count, 32)
    corners = broken_line(sums[places], error, min_leaf)
    if len(corners) == 2:
        return cut
    i = len(corners) - 2 - np.abs(places[corners[-2:0:-1]] - cut).argmin()
    low = corners[max(i - 2, 0) if corners[i] - corners[i - 1] <= 2 else i - 1]
    high = corners[min(i + 2, len(corners) - 1) if corners[i + 1] - corners[i] <= 2 else i + 1]
    return best_cut(sums, places[low], places[high], min_leaf, error)[1]


# %% [markdown]
# Now we can grow. The winning attribute is looked at again with a group for every value, so the 32
# groups cost the threshold no precision.

# %%
Test = namedtuple("Test", "column threshold freedom")


def place_test(X, Phi, ranks, fit, min_leaf, use):
    j, k, freedom = best_test(Phi, ranks, fit, min_leaf, use)
    if j is None:
        return None
    sums, error = running_sums(ranks[fit.rows, j], Phi[fit.rows, k], fit.e), fit.e @ fit.e
    _, cut = best_cut(sums, 0, len(sums) - 1, min_leaf, error)
    if "corners" in use and k == j:
        cut = nearest_corner(sums, cut, error, min_leaf)
    values = np.unique(X[fit.rows, j])
    return Test(j, (values[cut - 1] + values[cut]) / 2 + 1e-12, freedom)


# %%
def divide(X, Phi, ranks, y, trend, fit, min_leaf, use):
    if len(fit.e) < 2 * min_leaf or fit.e.var() <= 1e-10 * y[fit.rows].var() + 1e-22:
        return fit
    if (test := place_test(X, Phi, ranks, fit, min_leaf, use)) is None:
        return fit
    goes_left, branches = X[fit.rows, test.column] <= test.threshold, []
    for side in (goes_left, ~goes_left):
        child = fit_child(Phi, y, fit.rows[side], fit.w, trend, use, side.mean() * (fit.v - 1))
        branches.append(divide(X, Phi, ranks, y, trend, child, min_leaf, use))
    return fit._replace(test=test, left=branches[0], right=branches[1])


# %% [markdown]
# ### Short formulas
#
# Ridge regression makes useless weights small, but never zero, and a formula with thirty terms is
# no pleasure to read. So we drop terms, one at a time, and let the others make up for each as well
# as they can.
#
# What does it cost to drop term $a$? Let $Z$ hold the leaf's features, measured from their means,
# and let $G = Z^\top Z$. Changing the weights by a vector $d$ moves the fitted values by $Z d$,
# whose sum of squares is $d^\top G d$. We want the least such move that has $d_a = -w_a$, so that
# the new weight is zero.
#
# Every other entry of $d$ is ours to choose, so at the minimum the gradient $2 G d$ is zero in
# every place but $a$. Multiplying such a vector by $G^{-1}$ picks out a multiple of column $a$ of
# $G^{-1}$, which we write $G^{-1}_{\cdot a}$. So $d$ is a multiple of that column. Scaling it to
# have $d_a = -w_a$ gives the change, and its cost:
#
# $$
# d = -\frac{w_a}{G^{-1}_{aa}} \, G^{-1}_{\cdot a}, \qquad d^\top G d = \frac{w_a^2}{G^{-1}_{aa}}
# $$
#
# We drop the cheapest term for as long as it costs less than $2 s^2$, which is what the pruning
# estimate charges for a weight. The price rises when only a few terms are left out of many, since
# those few may be the lucky ones. A little ridge on $G$ keeps a feature that hardly varies in the
# leaf from taking on a huge weight.


# %%
def shortened(w, Phi, y, fit):
    w, m, Z = w.copy(), len(fit.e), Phi[fit.rows] - Phi[fit.rows].mean(axis=0)
    noise = fit.e @ fit.e / max(m - fit.v, 1)
    penalty = 10 * noise / max(y[fit.rows].var(), noise, 1e-22) + 1e-10 * m
    G = Z.T @ Z + penalty * np.diag(Z.var(axis=0) + 1e-14)
    while len(terms := np.flatnonzero(w[:-1])):
        inverse = np.linalg.inv(G[np.ix_(terms, terms)])
        a = np.argmin(costs := w[terms] ** 2 / np.diag(inverse))
        if costs[a] > 2 * noise * max(np.log((len(w) - 2) / len(terms)) - 0.5, 1) + 1e-11:
            break
        d = -w[terms[a]] / inverse[a, a] * inverse[:, a]
        w[terms] += d
        w[terms[a]], w[-1] = 0, w[-1] - d @ Phi[fit.rows][:, terms].mean(axis=0)
    return w


# %% [markdown]
# A leaf can be written in two ways: as a multiple of the trend and what differs from it, or with
# the trend written out in the attributes. We shorten both, and take the first if it has fewer
# terms. There is a catch: whoever reads such a leaf must also read the trend's own formula. So,
# unless a test on the trend has already made us print it, we use the first way only if the leaves
# together save more terms than that formula has.


# %%
def nodes_of(fit):
    return [fit] if fit.left is None else [fit, *nodes_of(fit.left), *nodes_of(fit.right)]


def short_formulas(tree, Phi, y, trend):
    leaves = [fit for fit in nodes_of(tree) if fit.left is None]
    written_out = trend - np.eye(len(trend))[TREND]  # adding this changes no prediction
    plain = np.array([shortened(f.w + f.w[TREND] * written_out, Phi, y, f) for f in leaves])
    relative = np.array([shortened(f.w, Phi, y, f) for f in leaves])
    saved = np.maximum(np.count_nonzero(plain, axis=1) - np.count_nonzero(relative, axis=1), 0)
    tested = any(f.left is not None and f.test.column == len(trend) - 2 for f in nodes_of(tree))
    length = np.count_nonzero(trend[:-1])
    pays = length > 1 and saved.sum() > (0 if tested else length + 1)
    return np.where(pays & (saved[:, None] > 0), relative, plain)


# %% [markdown]
# ### How far may a line go?
#
# A line goes on for ever, and a leaf's evidence does not. One unusual example can send a prediction
# far outside anything that was ever observed, so we *clip* each prediction to the range of its
# leaf's targets. But that alone would be too timid. A population that has grown steadily for forty
# years will not stop at its latest value.
#
# So we widen the range, and the more so the better the leaf's line has done. Our measure is the
# *odds*: the squares that the line explains, divided by the estimate of those that it leaves. Each
# end of the range moves away from the leaf's mean by 2% for each unit of odds. A line that explains
# half of the variance has odds of 1 and gains almost nothing, while one that explains 99% may go
# three times as far from the mean. The parameter `extrapolation` scales this margin.


# %%
def bounds(y, fit):
    targets, m = y[fit.rows], len(fit.e)
    left_over = fit.e @ fit.e * (m + fit.v) / (m - fit.v) + 1e-300
    odds = max(m * targets.var() / left_over - 1, 0) if m - fit.v > 0.5 else 0
    ends = np.array([targets.min(), targets.max()])
    return ends + 0.02 * odds * (ends - targets.mean())


# %% [markdown]
# ### Putting it together
#
# `prepare` standardises a table and fits the trend. It returns a function `describe`, which turns
# any rows into the attributes that tests read and the matrix $\Phi$ that models read. A trend of
# one term is only that attribute over again, so it is not offered for tests.


# %%
def prepare(X, y, use):
    def features(rows):
        return np.c_[(rows - X.mean(axis=0)) / X.std(axis=0), 0 * rows[:, 0], np.ones(len(rows))]

    nothing = np.zeros(X.shape[1] + 2)
    fit = fit_child(features(X), y, np.arange(len(y)), nothing, nothing, use)
    trend = shortened(fit.w, features(X), y, fit) if "short" in use else fit.w

    def describe(rows):
        Phi = features(rows)
        Phi[:, TREND] = Phi @ trend
        offered = "trend" in use and np.count_nonzero(trend[:-1]) > 1
        return np.c_[rows, Phi[:, TREND].round(8) * offered], Phi

    return trend, describe


# %% [markdown]
# `default_tree` is the whole algorithm, and returns the hypothesis. The least size of a leaf is 10,
# less in a tiny table and up to 20 in a large one.


# %%
def default_tree(X, target, use=ALL):
    y, m = (target - target.mean()) / target.std(), len(target)
    trend, describe = prepare(X, y, use)
    attributes, Phi = describe(X)
    ranks = np.array([np.unique(column, return_inverse=True)[1] for column in attributes.T]).T
    min_leaf = round(min(max(np.sqrt(m) / 3, 10), 20, max(m / 10, 3)))
    root = fit_child(Phi, y, np.arange(m), np.eye(len(trend))[TREND], trend, use)
    grown = divide(attributes, Phi, ranks, y, trend, root, min_leaf, use)
    tree, _ = pruned_with_charges(grown, use)
    leaves = [fit for fit in nodes_of(tree) if fit.left is None]
    models = short_formulas(tree, Phi, y, trend) if "short" in use else [f.w for f in leaves]
    limits = [bounds(y, fit) if "bound" in use else (-np.inf, np.inf) for fit in leaves]

    def h(rows):
        attributes, Phi = describe(rows)
        values = [np.clip(Phi @ w, *limit) for w, limit in zip(models, limits)]
        return target.mean() + target.std() * np.sum(regions(tree, attributes) * values, axis=0)

    h.n_weights = np.count_nonzero(models)
    return h


def regions(fit, X):
    # For each leaf, which rows reach it.
    if fit.left is None:
        return np.ones((1, len(X)), dtype=bool)
    goes_left = X[:, fit.test.column] <= fit.test.threshold
    return np.vstack([regions(fit.left, X) & goes_left, regions(fit.right, X) & ~goes_left])


# %% [markdown]
# Is this really the library's tree? We try the wave, the crash of chapter 10, and the fuel economy
# of the cars of chapter 2, each on points that it has not learnt from.

# %%
crash, auto = load("MASS", "mcycle"), load("ISLR", "Auto")
cars, economy = auto.drop(columns=["mpg", "name"]).to_numpy(float), auto["mpg"].to_numpy()
times, moments = crash[["times"]].to_numpy(), np.linspace(0, 60, 997)[:, None]
for X, f, queries in (
    (x[:, None], y, grid[:, None]),
    (times, crash["accel"].to_numpy(), moments),
    (cars[:300], economy[:300], cars[300:]),
    (cars[::2], economy[::2], cars[1::2]),
):
    assert np.allclose(default_tree(X, f)(queries), ModelTreeRegressor().fit(X, f).predict(queries))

# %% [markdown]
# It is. Here is what it makes of the wave, with no pruning set and no smoothing, and of the crash.
# The orange line shows the crash when cuts are not moved to corners.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: the default tree on the wave and on the crash
fig, (left, right) = plt.subplots(1, 2, figsize=(9, 3.2))
show_wave(left, default_tree(x[:, None], y)(grid[:, None]), "Default tree")
right.plot(times, crash["accel"], "o", color=GREY, ms=2.5, alpha=0.6)
for use, colour, name in ((ALL - {"corners"}, ORANGE, "without corners"), (ALL, BLUE, "default")):
    h = default_tree(times, crash["accel"].to_numpy(), use)
    right.plot(moments, h(moments), color=colour, lw=1.6, label=name)
right.set(xlabel="time (ms)", ylabel="acceleration (g)", title="The crash")
right.legend(loc="lower right")
plt.show()
assert rmse(np.sin(7 * grid) - default_tree(x[:, None], y)(grid[:, None])) < 0.16

# %% [markdown]
# ### What each part is worth
#
# Now we switch off one mechanism at a time, and measure the error by cross-validation on two
# halves. That is, we learn from one half of a table, predict the other, and then swap them. Besides
# the cars and the crash we use the concrete of chapter 10, and 1,000 people's yearly medical
# expenses (`MedExp` from R's Ecdat, with data from the RAND Health Insurance Experiment), of which
# a very few are huge.

# %%
concrete, patients = load("modeldata", "concrete"), load("Ecdat", "MedExp")[:1000]
trials = {
    "crash": (times, crash["accel"].to_numpy()),
    "cars": (cars, economy),
    "concrete": (concrete.iloc[:, :-1].to_numpy(float), concrete.iloc[:, -1].to_numpy()),
    "expenses": (pd.get_dummies(patients.iloc[:, 1:], drop_first=True), patients["med"].to_numpy()),
}


# %%
def cross_validate(X, f, use):
    X, errors, sizes = np.asarray(X, dtype=float), [], []
    for aside in np.random.default_rng(0).permutation(len(f)) % 2 == np.arange(2)[:, None]:
        h = default_tree(X[~aside], f[~aside], use)
        errors.extend(f[aside] - h(X[aside]))
        sizes.append(h.n_weights)
    return rmse(np.array(errors)), np.mean(sizes)


# %%
parts = ["nothing", "ridge", "guard", "trend", "partner", "corners", "charge", "short", "bound"]
results = np.array([[cross_validate(*t, ALL - {p}) for t in trials.values()] for p in parts])
worth = pd.DataFrame(results[:, :, 0] / results[0, :, 0], parts, list(trials))
worth["weights"] = results[:, :, 1].sum(axis=1) / results[0, :, 1].sum()
worth.rename_axis("without").round(2)

# %% [markdown]
# Each entry is a ratio to the whole tree's: of the error on four tables, and of the number of
# weights in the leaves. Halves of small tables are noisy judges, so read nothing into a per cent or
# two.
#
# No mechanism helps everywhere. The ridge pays on concrete, whose leaves are small for their nine
# weights. The guard does little on three tables, and saves us from nearly twice the error on the
# fourth. The charge and the dropping of terms mainly buy a model that can be read: without the
# first it has 2.8 times as many weights, and without the second 1.8 times, for no real gain in
# accuracy. The other four hardly show in the errors. They are insurance against cases that these
# halves happen not to contain, and we can provoke each one. Below are a slope that flips its sign,
# a kink across the axes, a zigzag in one attribute, and one example far outside the others.

# %%
rng = np.random.default_rng(0)
cube, later = rng.uniform(-1, 1, size=(2, 400, 8))
provocations = {
    "partner": (lambda X: np.sign(X[:, 6]) * X[:, 7], later),
    "trend": (lambda X: np.maximum(X.sum(axis=1), 0), later),
    "corners": (lambda X: np.interp(X[:, 0], [-1, -0.6, 0, 0.4, 1], [0, 2, 0, 2, 0]), later[:, :1]),
    "bound": (lambda X: np.tanh(2 * X[:, 0]), np.vstack([later, np.full(8, 100)])),
}
for part, (f, queries) in provocations.items():
    observed = f(cube) + 0.1 * rng.normal(size=400)
    trees = [
        default_tree(cube[:, : queries.shape[1]], observed, use) for use in (ALL, ALL - {part})
    ]
    found = [f"RMSE {rmse(f(queries) - h(queries)):.2f}, {h.n_weights} weights" for h in trees]
    print(f"{part:8} with: {found[0]:22} without: {found[1]}")
    assert trees[0].n_weights < trees[1].n_weights or part == "bound"

# %% [markdown]
# Without partners or the trend, the tree needs many more weights and is still far less accurate.
# Without corners it makes needless cuts in the zigzag. And without the bound, a single far example
# ruins the error of all 401.
#
# ## Labels, gaps and wild cells
#
# Our tree takes clean numbers only. Real tables need a few more rules, all of which concern how a
# column becomes a feature or a test.
#
# ### One number for each label
#
# A column of 400 towns would need 400 indicators (13.45), and no leaf could afford their weights.
# So each label is replaced, once for the whole tree, by a single number, its *effect*: the mean
# residual of its examples. A leaf then needs one weight for the whole column.
#
# A town with three examples has a very noisy mean, and we already know the cure: keep the share
# $m / (m + \lambda)$ of it, with $\lambda = s^2 / \tau^2$. Here both variances can be measured
# directly. The noise $s^2$ is the variance within the labels. For $\tau^2$, multiply the residuals
# of two examples with the same label. Each is the label's effect plus a noise of its own, and the
# products that contain a noise average to zero. What remains is the square of the effect, so the
# mean of such products estimates $\tau^2$. We need no loop over the pairs, because their products
# add up to $(\sum e)^2 - \sum e^2$.
#
# That estimate is itself noisy. To be careful we take off two *standard errors*, that is, twice the
# deviation that it would have by chance alone. A column of meaningless labels then seldom gets any
# effects at all. Last, effects too small to explain half a noise variance are dropped, to keep the
# model short. We shall try this on 400 towns with three examples each.


# %%
def label_effects(codes, e):
    sizes, sums = np.bincount(codes), np.bincount(codes, e)
    repeats = np.sum(sizes - 1)
    noise = (e @ e - np.sum(sums**2 / sizes)) / repeats
    products = np.sum((sums**2 - np.bincount(codes, e**2)) / sizes)  # about repeats × τ²
    tau_squared = (products - 2 * noise * np.sqrt(2 * np.sum(1 - 1 / sizes))) / repeats
    effects = sums / (sizes + noise / tau_squared) if tau_squared > 0 else 0 * sums
    return np.where(effects * sums >= noise / 2, effects, 0)


# %%
from approx_lib.core.additive import shrunken_effects

rng, towns = np.random.default_rng(0), np.arange(1200) % 400
true_effects = rng.normal(size=400)
e = true_effects[towns] + 2 * rng.normal(size=1200)
effects = label_effects(towns, e - e.mean())
assert np.allclose(effects, shrunken_effects(towns, e - e.mean(), np.ones(1200), 400))
for name, found in (("no effects", 0), ("means", np.bincount(towns, e) / 3), ("shrunken", effects)):
    print(f"{name}: {rmse(true_effects - found):.2f} from the true effects")

# %% [markdown]
# With so few examples, the plain means are worse than ignoring the towns altogether, and the
# shrunken ones are better. With several columns, the library fits the slopes of the numbers and
# each column's effects by turns, each to the residuals of the others, until the error stops
# falling. This is called *backfitting*, and its result an *additive model*. Shrinking leaves a part
# of each effect in the residuals on purpose, and the nodes are not asked to explain that part, or
# they would scale the effects up again.
#
# For a *test* on labels, the library sorts them as in chapter 10, once by their effects and once by
# their mean residuals in the node. The second order is made to suit the noise, so it adds about 1
# to the test's freedom for every label.
#
# ### Gaps
#
# A missing number has the feature 0, that of the column's mean, and tests send it to the side that
# gains more. But suppose that people who conceal their income spend differently. The test "is it
# missing?" would say just that, and yet some threshold that adds the few lowest incomes to the gaps
# will usually gain a little more, by chance. So the plain question is given a head start: we add
# $8 s^2$ to its gain, or double the gain if that adds less. In this made-up survey, everyone who
# conceals their income spends about 40.

# %%
rng = np.random.default_rng(0)
income = rng.uniform(20, 100, 300)
spending = np.where(np.arange(300) < 84, 40, 0.3 * income) + 2 * rng.normal(size=300)
survey = pd.DataFrame({"income": np.where(np.arange(300) < 84, np.nan, income)})
print(*ModelTreeRegressor().fit(survey, pd.Series(spending, name="spending")).rules(), sep="\n")

# %% [markdown]
# ### Wild cells
#
# Somebody has typed 99999 for "unknown". Tests do not mind, since they use only the order of the
# values. But a line through that point must be nearly flat, so the column would be useless in every
# formula. The library therefore looks at the cells within three deviations of the mean, and calls a
# cell *wild* if it is more than eight of *their* deviations away. In formulas, the column is then
# clipped to the range of its other cells. (It looks again a few times, because a wilder cell can
# hide a wild one. And it leaves the column alone if the target clearly follows the unclipped values
# better, as with our huge town.)


# %%
def ordinary_range(column):
    core = column[np.abs(column - column.mean()) <= 3 * column.std()]
    ordinary = column[np.abs(column - core.mean()) <= 8 * core.std()]
    return ordinary.min(), ordinary.max()


# %%
spoilt, truth = np.append(99999, income[1:]), 0.3 * income
noisy = truth + 2 * np.random.default_rng(1).normal(size=300)
model = ModelTreeRegressor().fit(spoilt[:, None], noisy)
features = model.features_
assert np.allclose(features.centre + features.scale * features.limits[:, 0], ordinary_range(spoilt))
print(f"least squares: {rmse(np.polyval(np.polyfit(spoilt, noisy, 1), income) - truth):.1f}")
print(f"default tree:  {rmse(model.predict(income[:, None]) - truth):.1f} from the truth")

# %% [markdown]
# Last, a table may be too *wide*. A node corrects at most 16 weights: first those of the attributes
# in the tests above it, then the trend's, and then those that are strongest in the trend. And if
# there are more than 25 numbers with under eight rows for each, or more than 200, the trend takes
# them one at a time for as long as they gain more than chance would. That is the forward selection
# of [chapter 14](14_subset_search.ipynb).
#
# ## Reading a tree
#
# What do people owe on their credit cards? The table is `Credit` from R's ISLR package, 400
# customers simulated for the book *An Introduction to Statistical Learning*. The target is the
# `Balance` in dollars, and `Income` is in thousands. Can the tree work out how the balances were
# made up? In Jupyter, a fitted tree displays itself.

# %%
credit = load("ISLR", "Credit")
customers, balance = credit.drop(columns=["ID", "Balance"]), credit["Balance"]
model = ModelTreeRegressor().fit(customers, balance)
model

# %% [markdown]
# It can. One test on the trend sets apart the customers who owe next to nothing. Everyone else
# follows one line, whose slopes are suspiciously round: 10 dollars less for each thousand of
# income, 500 more for a student, 25 for each card, one less for each year of age. (The small terms
# for `Rating` and for being married may be noise.) A single linear model, the trend, gets the round
# slopes wrong, because it must also try to fit all the zeros. The second leaf's line fits so nearly
# perfectly that its bounds are very wide. The lines at the top say what a missing value counts as.
#
# This text is Python, and it *is* the model. Run it on one customer's values, and you get the
# prediction, up to the rounding of the printed digits.

# %%
variables = dict(customers.iloc[1])
exec(model.to_text(), variables)
assert abs(variables["Balance"] - model.predict(customers)[1]) < 0.5

# %% [markdown]
# The same tree comes as a figure from `plot()`, as `rules()`, and as a data frame with a row for
# each leaf. (The text adjusts each intercept to make up for its rounded slopes, so the frame's
# differ a little.)

# %%
model.to_frame().iloc[:, :6].round(1)

# %% [markdown]
# For one customer, `explain` gives the path and what each term adds. `feature_importances_` shares
# out the explained variance among the attributes, and `apply` gives each row's leaf.

# %%
explanation = model.explain(customers.iloc[1])
assert np.isclose(explanation.terms["contribution"].sum(), model.predict(customers)[1])
print(f"{explanation.rule.premise}, so {explanation.prediction:.0f} (truly {balance[1]})")
explanation.terms.round(2)

# %%
pd.Series(model.feature_importances_, customers.columns).nlargest(3).round(2)

# %% [markdown]
# Read these with the usual care. `Limit` and `Rating` are almost the same column, so a model that
# used `Rating` instead would be nearly as good. An importance says what this model leans on, and
# not what causes debt.
#
# The same grower learns concepts, whose targets are classes. Such trees are the learners of
# chapters 12 to 15, and [appendix G](G_classification_trees.ipynb) derives them.
#
# ## Many trees
#
# One tree has to commit itself to each threshold, and a slightly different sample would have given
# different ones. If accuracy matters more than reading, we can add up many. In *boosting*, each
# new tree learns what the sum so far still gets wrong, and we add a fraction $\beta$ of it:
#
# $$
# h := h + \beta \cdot \text{a small tree fitted to } (f - h)
# $$
#
# This is the delta rule of chapter 1 once more. Treat each prediction $h(x)$ as a weight of its
# own. The derivative of $\frac{1}{2} (f - h)^2$ by it is $-(f - h)$, so the error points downhill,
# and $\beta$ is the step size. The tree turns that step, known only at the examples, into a whole
# function. We start from $h = 0$, and use stumps.


# %%
def boost(x, y, beta, rounds):
    trees, errors = [], y.copy()
    for _ in range(rounds):
        trees.append(grow(x, errors, cost=residual, min_leaf=10, depth=1))
        errors -= beta * predict(trees[-1], x)
    return trees


trees = boost(x, y, beta=0.3, rounds=80)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: boosting, round by round
sums = {
    name: np.cumsum([0.3 * predict(tree, points) for tree in trees], axis=0)
    for name, points in (("training", x), ("held out", x_aside), ("grid", grid))
}
held_out = [rmse(y_aside - total) for total in sums["held out"]]
best = int(np.argmin(held_out))
fig, (left, right) = plt.subplots(1, 2, figsize=(9, 3.2))
left.plot(
    range(1, 81), [rmse(y - total) for total in sums["training"]], color=GREY, label="training"
)
left.plot(range(1, 81), held_out, color=ORANGE, label="held out")
left.axvline(best + 1, color=BLACK, lw=1, ls="--")
left.set(
    xlabel="trees", ylabel="RMSE", ylim=(0.2, 0.5), title="The held-out error says when to stop"
)
left.legend()
show_wave(right, sums["grid"][best], f"{best + 1} trees")
plt.show()
assert best + 1 < 20 and held_out[-1] > held_out[best]

# %% [markdown]
# The training error keeps falling, while the error on the pruning set, which we held out, stops
# improving before twenty trees and then creeps up. So once more we need a separate judge.
#
# ### Chains that judge themselves
#
# We would rather not give up any examples for that. So `ModelTreeEnsembleRegressor` deals the table
# into six folds, and boosts six sequences of trees side by side, each without one fold. We call
# them *chains*. Each starts from its own trend, and is judged on the fold that it has not seen. The
# prediction is the mean of the six, so that every example is both learnt from and used as a judge.


# %%
def chain(x, y, queries, rounds=30):
    # The predictions at the queries after 0, 1, 2, ... trees.
    trend = fit_node(x, y).line
    steps = [0.3 * predict(tree, queries) for tree in boost(x, y - trend(x), 0.3, rounds)]
    return np.cumsum([trend(queries), *steps], axis=0)


# %%
fold = np.arange(len(x)) % 6
runs = np.array([chain(x[fold != k], y[fold != k], np.append(x, grid)) for k in range(6)])
unseen = runs[fold, :, np.arange(len(x))].T  # each example, by the chain that never saw it
judged = np.array([rmse(y - predictions) for predictions in unseen])
on_grid = runs[:, :, len(x) :]
singly = [np.mean([rmse(np.sin(7 * grid) - c) for c in on_grid[:, r]]) for r in range(31)]
together = [rmse(np.sin(7 * grid) - mean) for mean in on_grid.mean(axis=0)]

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: single chains and their mean
fig, (left, right) = plt.subplots(1, 2, figsize=(9, 3.2))
left.plot(judged, color=ORANGE)
left.set(xlabel="trees in each chain", ylabel="RMSE", title="What the folds left out can see")
right.plot(singly, color=GREY, label="one chain, on average")
right.plot(together, color=BLUE, label="the mean of six")
right.set(xlabel="trees in each chain", ylabel="RMSE from the truth", ylim=(0.08, 0.2))
right.set_title("The mean of the chains is better than one")
right.legend()
plt.show()
assert min(together) < min(singly) and together[30] < together[10]

# %% [markdown]
# The chains make partly different mistakes, which cancel in the mean, so the mean is better than
# one chain. Notice also how flat the curves become. The folds cannot tell 17 trees from 30, and
# they need not: a few trees too many cost little, while a few too few cost much. So the library
# stops when four rounds have brought no real improvement, and errs on the side of more. Of the
# rounds that it has run, it keeps up to 1.6 times the number that was best on the folds.

# %%
boosted = ModelTreeEnsembleRegressor().fit(cars, economy)
curve = boosted.validation_rmse_
print("held-out RMSE after each round:", curve.round(2))
assert boosted.n_rounds_ == min(int(1.6 * curve.argmin()), len(curve) - 1)

# %% [markdown]
# Its small trees are grown like our default tree, with ridge corrections and partners, but they are
# not pruned, and stop at a depth of 3 to 7, according to the size of the table. Since cancelling
# needs the mistakes to differ, chance is added on purpose. Each node may test only a random half of
# the attributes, and each tree corrects only six weights: those of its tests, the trend's, and
# others drawn at random. (On a table of millions of cells there is little noise left to cancel, so
# two chains learn from a half each.)
#
# ### When one tree is enough
#
# If the target really is a few planes with sharp edges, one pruned tree finds them, and a sum of
# small steps only blurs them. So each chain also grows one default tree, and the ensemble predicts
# with a blend: the share $a$ of the single trees and $1 - a$ of the chains. If their errors on the
# examples held out are $t$ and $c$, the blend's are $a t + (1 - a) c = c - a (c - t)$. Making their
# squares small is least squares with one weight, in which $c$ is the target and $c - t$ the
# feature. So
#
# $$
# a = \frac{\sum c \, (c - t)}{\sum (c - t)^2}
# $$
#
# That is the best share beside *one* chain, which gains from being averaged with almost anything.
# The mean of six has less need of it, so the library clips $a$ to lie between 0 and 1 and uses
# $a^2$, which is small unless the single trees clearly win. Let us compute it for the wave, and for
# a noisy V with a step in it.


# %%
def single_share(x, y):
    c, t = np.zeros((2, len(x)))
    for aside in fold == np.arange(6)[:, None]:
        c[aside] = y[aside] - chain(x[~aside], y[~aside], x[aside], rounds=17)[-1]
        t[aside] = y[aside] - default_tree(x[~aside, None], y[~aside])(x[aside, None])
    return np.clip(c @ (c - t) / ((c - t) @ (c - t)), 0, 1) ** 2


planes = 8 * abs(x - 0.3) - 4 * (x > 0.7) + (y - np.sin(7 * x)) / 3
shares = single_share(x, y), single_share(x, planes)
print("share of the single trees: {:.2f} for the wave, {:.2f} for the V".format(*shares))
assert shares[0] < 0.5 < shares[1]

# %% [markdown]
# Finally the blend is clipped to the widest bounds of the single trees' leaves, averaged over the
# chains. So it too follows a firm trend, and does not run away with a noisy one.
#
# ### A contest
#
# Here is everything from two chapters, by its cross-validated RMSE on three tables. To be fair to
# M5′, we give its leaves at least 20 examples. For comparison we add scikit-learn's boosting, whose
# trees have constant leaves. Bear in mind that the contest is tilted our way: all three tables were
# used while the library's defaults were being developed, and scikit-learn's were not tuned for
# them.

# %%
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import KFold, cross_val_predict

tables = {
    "concrete": (concrete.iloc[:, :-1], concrete["compressive_strength"]),
    "Auto": (auto.drop(columns=["mpg", "name"]), auto["mpg"]),
    "Credit": (pd.get_dummies(customers, drop_first=True), balance),
}

# %%
roomy = M5_PRIME | {"min_samples_leaf": 20}
learners = {
    "one linear model": ModelTreeRegressor(**M5_PRIME, max_depth=0),
    "M5′, not smoothed": ModelTreeRegressor(**roomy | {"smoothing": None}),
    "M5′, smoothed by counts": ModelTreeRegressor(**roomy),
    "M5′, k = 15": ModelTreeRegressor(**roomy | {"smoothing": "m5"}),
    "default tree": ModelTreeRegressor(),
    "boosted constants (scikit-learn)": HistGradientBoostingRegressor(),
    "default ensemble": ModelTreeEnsembleRegressor(),
}

# %%
folds = KFold(5, shuffle=True, random_state=0)
scores = {
    name: {k: rmse(f - cross_val_predict(m, X, f, cv=folds)) for k, m in learners.items()}
    for name, (X, f) in tables.items()
}
scores = pd.DataFrame(scores)
assert scores.idxmin().tolist() == ["default ensemble", "default ensemble", "default tree"]
assert (scores.loc["default tree"] < 1.02 * scores[:4].min()).all()
scores.round({"concrete": 1, "Auto": 1, "Credit": 1})

# %% [markdown]
# The lecture's smoothing helps on the two measured tables, and nearly doubles the error on
# `Credit`. A fixed weight is better on all three. The default tree is better again on two, and
# level with it on `Auto`, with no leaf size to choose. The ensemble is the most accurate on the two
# measured tables. The simulated `Credit` is all but exactly a tree with two leaves, so one tree
# wins, and the ensemble stays close by blending its single trees in. Boosted constants, which must
# build every slope out of steps, lose there even to the linear model.
#
# Start with the single tree, and read it. Move to the ensemble when a smaller error, here by about
# an eighth on `Auto` and a quarter on `concrete`, matters more than an explanation.
#
# ## Recap
#
# - Grow too much, fit a model in *every* node, and then prune from the bottom up.
# - A separate set judges a subtree honestly. The estimate $S (m + v)/(m - v)$ costs no examples,
#   but must also charge for the choice of the test.
# - Smoothing blends a prediction with those of the nodes above. Give the node a fixed weight:
#   weighting by counts leaves half of everything to the root.
# - Score tests by the residuals of the models that the leaves will hold. Spread misses kinks.
# - Small leaves are safe if they only correct their parents, if no slope rests on a row or two, and
#   if their predictions are bounded. The best penalty on a correction is the variance of the noise
#   over that of the true corrections, and a trial fit estimates both.
# - A label becomes one number, its shrunken mean residual.
# - Boosting adds small trees fitted to the errors, until a held-out error stops falling. The mean
#   of several such chains is better than one.
#
# ## Exercises
#
# **1.** A line through 10 examples leaves a squared error of 8. A test divides them into two fives,
# whose lines leave 2.5 each. Does pruning by the estimate keep the test? What if there were 100
# examples, divided into fifties, with the same three errors?

# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 1
# Ten: the leaf has 8 * 12/8 = 12 and the subtree 5 * 7/3 = 11.7, so the test only just stays.
# A hundred: 8 * 102/98 = 8.3 against 5 * 52/48 = 5.4, so it stays by a wide margin.
for count, expected in ((10, 35 / 3), (100, 65 / 12)):
    half = Node(None, count // 2, 2.5)
    kept, error = prune_by_estimate(Node(None, count, 8.0, 0.0, half, half))
    assert n_leaves(kept) == 2 and np.isclose(error, expected)

# %% [markdown]
# **2.** In a tree whose every test halves the examples, what share of the smoothed prediction
# comes from a leaf at depth $d$, when we weight by counts? Check your formula with `smoothed`, on a
# tree whose leaves say 1 and whose inner nodes say 0.


# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 2
# At each step the child has m examples and the node 2m, so a third is passed on: (1/3)^d in all.
def balanced(depth):
    if depth == 0:
        return Node(np.poly1d([1.0]), 10, 0)
    child = balanced(depth - 1)
    return Node(np.poly1d([0.0]), 2 * child.count, 0, 0.0, child, child)


assert all(np.isclose(smoothed(balanced(d), 0.5), 3.0**-d) for d in range(5))

# %% [markdown]
# **3.** Fit the default tree to $f(x) = x$ at $x = 0, 1, \dots, 99$, with noise of deviation 1 and
# then of deviation 20. What does each predict at $x = 200$? Work out roughly from the odds where
# the second one's bound lies, and then make it follow its line all the way. When would you want
# that?

# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 3
# The variance of x is 833. With noise 1 the odds are about 800, and the bound is far away. With
# noise 20 they are about 2, so it lies 4% further from the mean than the highest target does. Lift
# it only if you know, from something other than the data, that the line goes on.
line, scatter = np.arange(100.0)[:, None], np.random.default_rng(0).normal(size=100)
firm, loose = line[:, 0] + scatter, line[:, 0] + 20 * scatter
assert abs(ModelTreeRegressor().fit(line, firm).predict([[200]])[0] - 200) < 2
bound = loose.max() + 0.04 * (loose.max() - loose.mean())
assert abs(ModelTreeRegressor().fit(line, loose).predict([[200]])[0] - bound) < 2
assert ModelTreeRegressor(extrapolation=None).fit(line, loose).predict([[200]])[0] > 190

# %% [markdown]
# **4.** A label has $m$ examples, with residuals $e_1, \dots, e_m$. Its effect $u$ minimises
# $\sum_i (e_i - u)^2 + \lambda u^2$. Find $u$, and check it with `corrected`. Which other formula
# of this chapter is it?

# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 4
# The derivative is zero at u = sum(e) / (m + λ) = (m * mean + λ * 0) / (m + λ). That is M5's
# smoothing, with the label's mean for p, zero for q, and λ for k.
e = np.array([3.0, 5, 10])
assert np.isclose(corrected(np.zeros(1), np.ones((3, 1)), e, penalty=15)[0], e.sum() / (3 + 15))

# %% [markdown]
# Next: [12. Attributes and bias](12_attributes_and_bias.ipynb)
