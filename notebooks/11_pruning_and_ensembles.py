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
# **You will derive:** two ways to prune, two ways to smooth, a better score for tests, and
# boosting. Together they are the library's `ModelTreeRegressor` and its ensemble.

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
# We could stop sooner, but XOR has taught us that a useless test may have useful ones below it.
# It is safer to grow too much, and then to *prune*: to replace a subtree with a leaf wherever that
# is not expected to raise the error on new examples.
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
# is hardly better than the unpruned one. It pays for the weights, but not for the *threshold*,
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
# With many attributes, a full fit on each side of each threshold would be slow. So the library
# takes the *residuals* of the node's model, and asks how much of them one line on each side
# explains. It tries a line in the tested attribute, which finds kinks, and a line in one other
# attribute, which finds a slope that differs between the two sides. On our one attribute, that is
# the same score.

# %%
ours = grow(x, y, cost=residual, depth=1)
theirs = library(x, y, criterion="residual", max_depth=1)
assert np.allclose(predict(ours, grid), theirs.predict(grid[:, None]))

# %% [markdown]
# ## What the defaults do
#
# That score is the first of the library's departures from M5′. The others each answer a weakness
# that we have already met.
#
# ### A test must pay for having been chosen
#
# A test turns one line into two, which adds two weights. If its threshold were fixed in advance,
# they would swallow $2 s^2$ of pure noise, and the factor $(m + v)/(m - v)$ allows for just that.
# But we take the *best* of many tests. Let us give it 100 examples of pure noise with $s = 1$, try
# every fourth threshold, and see how much the winner removes. The best of ten such trials stands
# for a choice among ten useless attributes.


# %%
def best_gain(x, y):
    x, y = np.sort(x), y[np.argsort(x)]
    after = min(residual(x[:i], y[:i]) + residual(x[i:], y[i:]) for i in range(10, 91, 4))
    return residual(x, y) - after


# %%
rng = np.random.default_rng(0)
by_chance = np.array([best_gain(*rng.normal(size=(2, 100))) for _ in range(1500)])
best_of_ten = by_chance.reshape(-1, 10).max(axis=1)
print(f"one attribute: {by_chance.mean():.0f} s²; best of ten: {best_of_ten.mean():.0f} s²")
assert 0 < np.mean(best_of_ten > 17) < 0.03

# %% [markdown]
# Far more than 2, and those are only averages: now and then the best of ten passes 17. So before
# comparing a subtree with its root, the default pruning adds a *charge* for its test: $17 s^2$,
# plus an amount that grows with the number of thresholds or labels that it was chosen from. (The
# constants were chosen on some forty tables, to keep trees both accurate and short.) The default
# smoothing uses the same account. The less a test gained beyond its charge, the more its children
# lean on their parent, and an exact leaf is left alone.
#
# ### A child starts from its parent
#
# A leaf with a dozen examples cannot afford ten weights. But it need not start from nothing: its
# parent's weights $w_\text{parent}$ are probably nearly right. So we look for a *correction* $u$
# that fits the parent's residuals $e = y - \Phi w_\text{parent}$, and put a price $\lambda$ on its
# size:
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
def corrected(w_parent, Phi, y, price):
    gram = Phi.T @ Phi + price * np.eye(len(w_parent))
    return w_parent + np.linalg.solve(gram, Phi.T @ (y - Phi @ w_parent))


# %% [markdown]
# With $\lambda = 0$ the child ignores its parent, and with a huge $\lambda$ it copies it. Let us
# simulate leaves of 12 examples and 10 weights, whose true weights differ from the parent's by
# about 0.5 each, with noise of deviation 1.

# %%
prices, misses = np.logspace(-2, 3, 21), []
for _ in range(300):
    w_parent, Phi = rng.normal(size=10), rng.normal(size=(12, 10))
    w = w_parent + 0.5 * rng.normal(size=10)
    targets = Phi @ w + rng.normal(size=12)
    misses.append([np.sum((w - corrected(w_parent, Phi, targets, p)) ** 2) for p in prices])
misses = np.mean(misses, axis=0)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: the error of a small leaf against the price of a correction
fig, ax = plt.subplots(figsize=(6.5, 3))
ax.semilogx(prices, misses, "o-", color=BLUE)
ax.annotate("ignores the parent", (prices[0], misses[0]), (12, 0), textcoords="offset points")
ax.annotate("copies it", (prices[-1], misses[-1]), (0, 10), textcoords="offset points", ha="right")
ax.set(xlabel=r"price $\lambda$", ylabel="squared error of the weights", ylim=(0, 8.5))
ax.set_title("A correction beats both a fresh fit and no fit")
plt.show()
assert 2 < prices[misses.argmin()] < 8

# %% [markdown]
# The best price is near 4, which is the variance of the noise divided by that of the true
# corrections. The library knows neither, so in every node it tries a ladder of prices and takes the
# one that best accounts for the parent's residuals as a mixture of true corrections and noise. At
# the end it drops each term whose work the others can nearly do, which keeps the formulas short.
#
# ### Labels, a trend and a bound
#
# Three more things will appear when we print a tree.
#
# - A nominal attribute enters the formulas as one number for each label, its **effect**, learnt
#   once from the whole table. The effect is the label's mean residual, shrunk towards zero if the
#   label is rare. A leaf then needs one weight for it, not one for each indicator (13.45).
# - The prediction of one linear model for all the examples is the **trend**. It is offered as an
#   extra attribute, so that a test can cut across the axes, and a leaf can say "1.2 times the
#   trend" in place of thirty terms.
# - A line goes on for ever, and a leaf's evidence does not. Each prediction is **clipped** to the
#   range of the leaf's targets, widened by a tenth at most. That fraction is the parameter
#   `extrapolation`, and `None` lifts the bound.
#
# Last, greedy growth can go wrong at its very first test. So on a small table the library grows
# three trees, each scoring its tests slightly differently, and keeps the one of least estimated
# error. Here is what the defaults make of the wave, with no pruning set.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: the default tree
default = ModelTreeRegressor().fit(x[:, None], y)
fig, ax = plt.subplots(figsize=(7, 3.2))
show_wave(ax, default.predict(grid[:, None]), f"{default.n_leaves_} leaves")
plt.show()
assert rmse(np.sin(7 * grid) - default.predict(grid[:, None])) < 0.16

# %% [markdown]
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
# income, 500 more for a student, 25 for each card, one less for each year of age. (The three
# dollars for being married are probably noise.) A single linear model, the trend, gets these wrong,
# because it must also try to fit all the zeros.
#
# This text is Python, and it *is* the model. Run it on one customer's values, and you get the
# prediction, up to the rounding of the printed digits.

# %%
variables = {"clip": np.clip, **customers.iloc[1]}
exec(model.to_text(), variables)
assert abs(variables["Balance"] - model.predict(customers)[1]) < 0.5

# %% [markdown]
# The same tree comes as a figure, as `rules()`, and as a data frame with a row for each leaf. (The
# text adjusts each intercept to make up for its rounded slopes, so the frame's differ a little.)

# %%
model.plot()
plt.show()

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
# ### Trees for classes
#
# The same grower learns concepts, whose targets are classes, if we swap spread for a measure of how
# mixed the classes are. `TreeClassifier` uses the chance that two examples drawn from a node differ
# in class, its *Gini impurity*. It prunes by a pessimistic estimate of each leaf's mistakes. Trees
# like this one are the learners of chapters 12 to 15. Here is one for whether a customer owes
# anything at all.

# %%
from approx_lib.trees import TreeClassifier

TreeClassifier(max_depth=2).fit(customers, (balance > 0).rename("in_debt"))

# %% [markdown]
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
# `ModelTreeEnsembleRegressor` deals the table into six folds and boosts six sequences of trees side
# by side, each without one fold. It stops when their error on those folds no longer falls, and
# predicts with the mean of the six. So every example is both learnt from and used as a judge, and
# there is no size to tune.
#
# Here is everything from two chapters, by its cross-validated RMSE on three tables. (`Auto` is the
# table of chapter 2, and `concrete` that of chapter 10.) To be fair to M5′, we give its leaves at
# least 20 examples. For comparison we add scikit-learn's boosting, whose trees have constant
# leaves.

# %%
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import KFold, cross_val_predict

concrete, auto = load("modeldata", "concrete"), load("ISLR", "Auto")
tables = {
    "concrete": (concrete.iloc[:, :-1], concrete["compressive_strength"]),
    "Auto": (auto.drop(columns=["mpg", "name"]), auto["mpg"]),
    "Credit": (pd.get_dummies(customers, drop_first=True), balance),
}

# %%
roomy = M5_PRIME | {"min_samples_leaf": 20}
learners = {
    "one linear model": ModelTreeRegressor(**M5_PRIME, max_depth=0),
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
assert all(scores[name][:4].is_monotonic_decreasing for name in tables)
scores.round({"concrete": 1, "Auto": 1, "Credit": 0})

# %% [markdown]
# Each repair pays: a fixed smoothing weight beats the counts, and the default tree beats both. The
# ensemble is the most accurate on the two measured tables. The simulated `Credit` is all but
# exactly a tree with two leaves, so one tree wins, and boosted constants, which must build every
# slope out of steps, lose even to the linear model.
#
# Start with the single tree, and read it. Move to the ensemble when a smaller error, here by a
# tenth on `Auto` and a quarter on `concrete`, matters more than an explanation.
#
# ## Recap
#
# - Grow too much, fit a model in *every* node, and then prune from the bottom up.
# - A separate set judges a subtree honestly. The estimate $S (m + v)/(m - v)$ costs no examples,
#   but must also charge for the choice of the test.
# - Smoothing blends a prediction with those of the nodes above. Give the node a fixed weight:
#   weighting by counts leaves half of everything to the root.
# - Score tests by the residuals of the models that the leaves will hold. Spread misses kinks.
# - Small leaves are safe if they only correct their parents, and if their predictions are bounded.
# - Boosting adds small trees fitted to the errors, until a held-out error stops falling.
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
# **3.** Fit the default tree to $f(x) = 2x + 1$ at $x = 0, 1, \dots, 99$. Read from the printed
# model what it predicts at $x = 200$, and check. Then make it answer 401. When would you want that?

# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 3
# The text says clip(1 + 2 * x0, -9, 209). Lift the bound only if you know, from something other
# than the data, that the line goes on.
line = np.arange(100.0)[:, None]
for extrapolation, expected in ((0.1, 209), (None, 401)):
    tree = ModelTreeRegressor(extrapolation=extrapolation).fit(line, 2 * line[:, 0] + 1)
    assert np.isclose(tree.predict([[200]])[0], expected)

# %% [markdown]
# **4.** A label has $m$ examples, with residuals $e_1, \dots, e_m$. Its effect $u$ minimises
# $\sum_i (e_i - u)^2 + \lambda u^2$. Find $u$, and check it with `corrected`. Which other formula
# of this chapter is it?

# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 4
# The derivative is zero at u = sum(e) / (m + λ) = (m * mean + λ * 0) / (m + λ). That is M5's
# smoothing, with the label's mean for p, zero for q, and λ for k.
e = np.array([3.0, 5, 10])
assert np.isclose(corrected(np.zeros(1), np.ones((3, 1)), e, price=15)[0], e.sum() / (3 + 15))

# %% [markdown]
# Next: [12. Attributes and bias](12_attributes_and_bias.ipynb)
