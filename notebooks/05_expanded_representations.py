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
# # 5. Expanded representations
#
# Maunga Whau is a small volcano in Auckland, with a crater near its top. A surveyor has measured
# its height at 1,000 scattered spots, and we are to draw the map. (The heights are `volcano` from
# R's `datasets` package, a grid of 87 by 61 points ten metres apart. The points that were not
# surveyed are held out, to test the map.) A linear approximator can only offer a tilted plane. A
# multilayer perceptron could do it, but slowly and with no promise of finding its best weights. Can
# we have the curves of the one and the certainty of the other?
#
# **You need:** the linear hypothesis of [chapter 2](02_linear_approximator.ipynb), and least
# squares from [chapter 4](04_least_squares.ipynb).
#
# **You will derive:** equations (13.29) to (13.31), and a version of (13.30) that works.

# %%
from itertools import product
from math import comb

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from approx_lib.book.data import load
from approx_lib.book.sliders import explore
from approx_lib.book.style import BLACK, BLUE, GREEN, GREY, ORANGE, RED, use_style

use_style()

# %%
heights = load("datasets", "volcano").to_numpy(float)
metres = 10.0 * np.array(list(np.ndindex(heights.shape)))  # the position of each grid point
f = heights.ravel()
surveyed = np.random.default_rng(0).permutation(len(f))[:1000]


def map_error(h):
    """The root mean squared error, at the points that were not surveyed."""
    return np.sqrt(np.mean(np.delete(f - h, surveyed) ** 2))


# %%
from approx_lib import LeastSquaresRegressor

plane = LeastSquaresRegressor().fit(metres[surveyed], f[surveyed]).predict(metres)
print(f"the plane is off by {map_error(plane):.0f} m; the mean, by {map_error(f.mean()):.0f} m")


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: the hill, the survey and the best plane
def draw_map(ax, h, title):
    ax.set(title=title, xticks=[], yticks=[])
    return ax.imshow(
        h.reshape(heights.shape).T, origin="lower", vmin=90, vmax=200, cmap="gist_earth"
    )


fig, axes = plt.subplots(1, 3, figsize=(9, 2.5))
image = draw_map(axes[0], f, "The hill")
draw_map(axes[1], np.full(len(f), np.nan), "What we are told")
axes[1].scatter(*metres[surveyed].T / 10, c=f[surveyed], s=5, vmin=90, vmax=200, cmap="gist_earth")
draw_map(axes[2], plane, "The best plane")
fig.colorbar(image, ax=axes, label="height (m)", shrink=0.8)
plt.show()

# %% [markdown]
# ## Change the features, keep the learner
#
# Look again at why the linear approximator is easy to train. Its error has a single valley because
# the hypothesis is linear in the *weights*. Nothing in chapters 2 and 4 asked where the features
# came from. So we may compute new ones from the old, by any formula we like, and there will still
# be only one valley.
#
# Call the new features $\phi'_0, \phi'_1, \dots$ and their number $n'$. (The prime only means
# "new". It is not a derivative.) For the hill we shall make hundreds out of two. Their vector
# $\phi'(x)$ is the *expanded representation* of $x$, or its *code* for short. Write it in place of
# $\phi(x)$ in the linear hypothesis (13.10):
#
# $$
# h_w(x) = \sum_{i=0}^{n'-1} \phi'_i(x) \, w_i = w^\top \phi'(x) \qquad (13.29)
# $$
#
# The smallest case is exclusive or: $f(a, b)$ is 1 when exactly one of two bits is set. No plane
# fits it. A plane's values on one diagonal of a square always add up to the same as those on the
# other, and here the sums are 0 and 2. But give the learner the product of the bits as a third
# feature, and $a + b - 2ab$ is right at all four corners.

# %% tags=["check-13.29"]
a, b = np.array(list(product([0, 1], repeat=2))).T
xor = a ^ b
flat = LeastSquaresRegressor().fit(np.column_stack([a, b]), xor)
assert np.allclose(flat.predict(np.column_stack([a, b])), 0.5)

Phi = np.column_stack([a, b, a * b])
w = np.linalg.lstsq(Phi, xor)[0]
assert np.allclose(w, [1, 1, -2]) and np.allclose(Phi @ w, xor)
assert np.allclose([sum(phi[i] * w[i] for i in range(3)) for phi in Phi], xor)

# %% [markdown]
# [Chapter 3](03_nonlinear_approximators.ipynb) bent each feature with a function $\zeta$, but made
# no more of them. To see what an extra dimension buys, take one feature $\phi_0$ and give the
# learner its square as well. The examples used to lie on a line. Now they lie on a parabola in a
# plane, and a flat hypothesis over that plane is a curved one along the parabola.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: a curve in one dimension is a plane in two
x = np.linspace(-1, 1, 15)
curve = 1 + 0.5 * x - 1.5 * x**2
fig = plt.figure(figsize=(8.5, 3.6))
left, right = fig.add_subplot(1, 2, 1), fig.add_subplot(1, 2, 2, projection="3d")
left.plot(x, np.polyval(np.polyfit(x, curve, 1), x), color=ORANGE)
left.plot(x, curve, "o", color=BLUE)
left.set(xlabel=r"$\phi_0$", ylabel="target", title="No line fits these examples")
u, v = np.meshgrid([-1, 1], [0, 1])
right.plot_surface(u, v, 1 + 0.5 * u - 1.5 * v, color=ORANGE, alpha=0.3, shade=False)
right.plot(x, x**2, curve, "o", color=BLUE)
right.plot(x, x**2, -1, ":", color=GREY)
right.set(xlabel=r"$\phi'_0 = \phi_0$", ylabel=r"$\phi'_1 = \phi_0^2$", zlabel="target")
right.set(xticks=[-1, 0, 1], yticks=[0, 1], zticks=[-1, 0, 1], title="but a plane does")
right.view_init(22, 125)
right.set_box_aspect(None, zoom=0.92)
plt.show()

# %% [markdown]
# The learner did not change at all; only the columns did. Here we chose the new column ourselves.
# From [chapter 12](12_attributes_and_bias.ipynb) on, under the name of *constructive induction*, a
# program will choose.
#
# ### Every target is linear in some features
#
# Is there always an expansion that makes the target linear? There is, for a cheap reason: take
# $\phi'_0 = f$ and the weight 1. That needs the answer in advance, but on a finite domain there is
# also one expansion that serves *every* target. Give each possible example a feature of its own,
# which is 1 for that example and 0 for the others. The weights are then a table of the values of
# $f$. We try all sixteen yes-or-no targets on two bits. We also ask whether a constant feature
# would add anything, by finding the *rank* of the feature matrix: the number of its columns that
# remain when we strike out, one by one, those that are mixtures of the rest.

# %%
own_feature = np.eye(4)  # a row for each corner of the square
for target in product([0, 1], repeat=4):
    assert np.allclose(own_feature @ np.linalg.lstsq(own_feature, target)[0], target)

with_constant = np.column_stack([own_feature, np.ones(4)])
print("rank without a constant feature:", np.linalg.matrix_rank(own_feature))
print("rank with one:", np.linalg.matrix_rank(with_constant))

# %% [markdown]
# It adds nothing, which shows why (13.29) can do without an intercept. These features add up to 1
# for every example, so raising all the weights together already does an intercept's job. Rich
# expansions can often make a constant in some such way. Where they cannot quite, an intercept costs
# only one more weight.
#
# The table also shows the danger. It represents anything and *generalises* not at all, for a weight
# is learnt only when its own example turns up. On our hill it would know 1,000 heights and nothing
# between them. So we want two things of an expansion. It must be rich enough to express the target,
# and it must give similar examples similar features, so that what is learnt at one carries over to
# the next. If you know the form of your target, write the features down and be done. For when you
# do not, the lecture has a surprising proposal: draw them at random.
#
# ## Random features
#
# First put all the features on one scale. If $\phi_j$ always lies between two bounds, subtract the
# lower and divide by the distance between them. Every example is then a point of the unit square,
# or in general of the *unit cube* $[0, 1]^n$. An unbounded feature has to be clipped or squashed
# first.

# %%
low, high = metres.min(axis=0), metres.max(axis=0)
X = (metres - low) / (high - low)
assert X.min() == 0 and X.max() == 1

# %% [markdown]
# Now toss a coin for each pair of a new feature $i$ and an old feature $j$, and set $r_{ij}$ to −1
# or 1. These numbers are drawn once, before learning starts, and never change. Only the weights are
# learnt. The lecture forms a weighted average of the old features, with the $r_{ij}$ as weights,
#
# $$
# \phi'_i(x) = \xi\left(\frac{\sum_{j=0}^{n-1} \phi_j(x) \, r_{ij}}{\sum_{j=0}^{n-1} r_{ij}}\right)
#   \quad \text{(faulty)} \qquad (13.30)
# $$
#
# and passes it through the *unit step*, which says whether a number $y$ is positive:
#
# $$
# \xi(y) = \begin{cases} 0 & \text{if } y \le 0 \\ 1 & \text{if } y > 0 \end{cases} \qquad (13.31)
# $$
#
# The step is what makes this worth doing. Without it, each new feature would be a linear
# combination of the old ones, and so would any weighted sum of them: we should be back at a plane.


# %%
def xi(y):
    return (y > 0).astype(float)


def printed_features(X, r):
    with np.errstate(divide="ignore", invalid="ignore"):  # we shall see why
        return xi(X @ r.T / r.sum(axis=1))


# %% [markdown]
# By hand, for $\phi = (0.2, 0.9, 0.4)$: the coefficients $(1, -1, 1)$ give
# $(0.2 - 0.9 + 0.4) / 1 = -0.3$, so that feature is 0. The coefficients $(1, -1, -1)$ give
# $(0.2 - 0.9 - 0.4) / (-1) = 1.1$, so that one is 1.

# %% tags=["check-13.30", "check-13.31"]
assert xi(np.array([-0.3, 0, 1e-9, 1.1])).tolist() == [0, 0, 1, 1]
r = np.array([[1, -1, 1], [1, -1, -1]])
assert printed_features(np.array([0.2, 0.9, 0.4]), r).tolist() == [0, 1]

# %% [markdown]
# ### The denominator can be zero
#
# We chose $n = 3$ for a reason. When $n$ is even, the coins can fall half heads and half tails, and
# then (13.30) divides by zero. That happens in $\binom{n}{n/2}$ of the $2^n$ equally likely ways.

# %% tags=["erratum-zero-denominator"]
for n in (2, 4, 10):
    every_r = np.array(list(product([-1, 1], repeat=n)))
    share = np.mean(every_r.sum(axis=1) == 0)
    assert share == comb(n, n // 2) / 2**n
    print(f"n = {n:2}: {share:.1%} of the features divide by zero")

# %% [markdown]
# (NumPy answers with an infinity of the numerator's sign, so we can carry on. Plain Python would
# stop.) Fortunately the division does no work. The step looks only at the sign of its argument. A
# positive denominator leaves the sign alone. A negative one flips it, which swaps the feature's 0
# and 1, and that is the same question asked the other way round. So we can simply drop the
# denominator.
#
# ### Every boundary passes through the origin
#
# What remains is $\xi(r_i^\top \phi)$, where $r_i$ is the vector of the $r_{ij}$. It is 1 on one
# side of the boundary $r_i^\top \phi = 0$, and 0 on the other. In two dimensions that boundary is a
# line, in general a *hyperplane*, and the feature says which half of the space an example is in.
#
# Here lies a deeper trouble. Multiply $\phi$ by any positive number, and $r_i^\top \phi$ keeps its
# sign. So the features see only the *direction* of an example from the origin, and never its
# distance. However many we draw, $(0.1, 0.2)$ and $(0.4, 0.8)$ get the same code.

# %% tags=["erratum-hyperplanes-through-origin"]
rng = np.random.default_rng(1)
r = rng.choice([-1, 1], size=(200, 2))
near, far = printed_features(np.array([[0.1, 0.2], [0.4, 0.8]]), r)
assert (near == far).all()

codes = np.unique(printed_features(rng.random((5000, 2)), r), axis=0)
print(f"200 features give 5,000 random points {len(codes)} different codes")

# %% [markdown]
# In two dimensions the square is cut along its diagonal and nowhere else. The idea is sound, and
# the repair is small. Give each feature a random point $c_i$ of the cube as well, and let its
# boundary pass through that point:
#
# $$
# \phi'_i(x) = \xi\big(r_i^\top (\phi(x) - c_i)\big) \qquad (13.30')
# $$
#
# The number $r_i^\top c_i$ is the same for every example, so we work it out once and call it the
# feature's *threshold*.


# %%
def draw_features(count, n, rng, normal=False):
    """A row of coefficients and a threshold for each feature. We come to `normal` later."""
    r = rng.normal(size=(count, n)) if normal else rng.choice([-1, 1], size=(count, n))
    c = rng.random((count, n))
    return r, (r * c).sum(axis=1)


def expand(X, r, thresholds):
    return xi(X @ r.T - thresholds)


# %% [markdown]
# Let us try both versions on a target that even a plane would fit: the mean of the $n$ features. We
# learn from 2,000 examples with 200 random features, and score on 2,000 others. The score $R^2$ is
# one minus the mean squared error over the target's variance, so 1 is perfect and 0 is no better
# than a constant. A score below 0, which is worse still, is shown as 0.


# %%
def r_squared(Phi, y):
    """Learn from the first 2,000 rows, and score on the rest."""
    model = LeastSquaresRegressor().fit(Phi[:2000], y[:2000])
    return model.score(Phi[2000:], y[2000:])


# %%
scores = {}
for n in (1, 2, 3, 5):
    points = rng.random((4000, n))
    r, thresholds = draw_features(200, n, rng)
    versions = printed_features(points, r), expand(points, r, thresholds)
    scores[f"n = {n}"] = [max(r_squared(Phi, points.mean(axis=1)), 0) for Phi in versions]
assert all(printed < 0.35 and mended > 0.95 for printed, mended in scores.values())
pd.DataFrame(scores, index=["as printed", "with thresholds"]).round(2)

# %% [markdown]
# As printed, the features explain a third of the variance at best. With thresholds they explain
# nearly all of it.
#
# ## A staircase of many steps
#
# In one dimension it is easy to see why this works. Each feature is a step at a random place, up or
# down, and its weight sets the height of the step. Their sum is a staircase, and a staircase with
# enough steps can follow any reasonable curve. Here is a slice of the hill, through the crater.
# Twenty steps already show the dip. Before you move the slider, guess: how many will bring the
# error below one metre?


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: random steps along a slice of the hill
along = np.linspace(0, 1, 861)
section = np.interp(along, np.linspace(0, 1, len(heights)), heights[:, 33])
step_r, step_thresholds = draw_features(320, 1, np.random.default_rng(4))


def staircase(features):
    steps = expand(along[:, None], step_r[:features], step_thresholds[:features])
    Phi = np.column_stack([steps, np.ones(len(along))])
    return Phi @ np.linalg.lstsq(Phi, section)[0]


assert np.std(section - staircase(320)) < 1 < np.std(section - staircase(160))


def draw_staircase(features):
    r, thresholds, h = step_r[:features], step_thresholds[:features], staircase(features)
    fig, ax = plt.subplots(figsize=(7, 3.3))
    ax.plot(860 * along, section, color=GREY, label="the hill")
    ax.plot(860 * along, h, color=BLUE, lw=1.5, label="sum of steps")
    ax.plot(860 * thresholds / r[:, 0], np.full(features, 92), "|", color=BLACK, ms=9)
    error = np.sqrt(np.mean((section - h) ** 2))
    ax.set(xlabel="distance (m); ticks mark the steps", ylabel="height (m)", ylim=(88, 200))
    ax.set_title(f"{features} random steps: RMSE {error:.1f} m")
    ax.legend(loc="upper right")
    return fig


explore(draw_staircase, features=([5, 10, 20, 40, 80, 160, 320], 20))

# %% [markdown]
# More than 160, for chance is wasteful. It crowds some steps together and leaves wide gaps
# elsewhere. But features are cheap, and least squares makes the best of whatever it is given.
#
# ## Directions matter too
#
# In two dimensions the boundaries cut the square into cells. All the examples of a cell have the
# same code, so the hypothesis is constant there. The picture shows 30 features of each kind.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: the cells that thirty features make
ticks = (np.arange(400) + 0.5) / 400
pixels = np.stack(np.meshgrid(ticks, ticks + 1e-6), axis=-1).reshape(-1, 2)
signs, normal = (draw_features(30, 2, np.random.default_rng(2), kind) for kind in (False, True))
kinds = {"As printed": (signs[0], 0), "With thresholds": signs, "And any direction": normal}
fig, axes = plt.subplots(1, 3, figsize=(8.5, 3.2))
for ax, (title, drawn) in zip(axes, kinds.items()):
    cells = np.unique(expand(pixels, *drawn) @ 2.0 ** np.arange(30), return_inverse=True)[1]
    shade = np.random.default_rng(0).permutation(cells.max() + 1)[cells] / cells.max()
    look = {"cmap": "Blues", "vmin": -0.2, "vmax": 1.3, "interpolation": "nearest"}
    ax.imshow(shade.reshape(400, 400), origin="lower", extent=(0, 1, 0, 1), **look)
    ax.set(title=f"{title}: {cells.max() + 1} cells", xticks=[0, 1], yticks=[0, 1])
    ax.set_xlabel(r"$\phi_0$", labelpad=-8)
axes[0].set_ylabel(r"$\phi_1$", labelpad=-8)
plt.show()

# %% [markdown]
# The middle panel has plenty of cells, but only two directions. With coefficients of ±1, every
# feature is a step in $\phi_0 + \phi_1$ or a step in $\phi_0 - \phi_1$. Collect the steps of each
# kind, and any hypothesis has the form
#
# $$
# h_w(x) = g_1(\phi_0 + \phi_1) + g_2(\phi_0 - \phi_1)
# $$
#
# for two staircases $g_1$ and $g_2$. That is two ridges laid across each other, and a hill is not
# of that form, however fine the stairs. The right panel draws each $r_{ij}$ from the normal
# distribution, which makes every direction equally likely. Let us put all three to work on the
# survey.
#
# We solve the normal equations (13.27), with two small changes. The mean height is taken off first
# and added back at the end, in place of an intercept. And a tiny `penalty` goes on the diagonal,
# because two features may agree on every surveyed point, and the matrix would then have no inverse.
# We shall soon find a better use for it.


# %%
def fit_map(Phi, penalty=1e-6):
    """Learn from the surveyed rows of Phi, and predict the height for all of its rows."""
    seen, level = Phi[surveyed], f[surveyed].mean()
    matrix = seen.T @ seen + penalty * np.eye(Phi.shape[1])
    w = np.linalg.solve(matrix, seen.T @ (f[surveyed] - level))
    return level + Phi @ w


# %%
signs = draw_features(400, 2, np.random.default_rng(0))
normal = draw_features(400, 2, np.random.default_rng(0), normal=True)
maps = {
    "As printed": fit_map(printed_features(X, signs[0])),
    "With thresholds": fit_map(expand(X, *signs)),
    "And any direction": fit_map(expand(X, *normal)),
}

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: the hill from 400 random features
errors = [map_error(h) for h in maps.values()]
assert errors[0] > 20 and 9 < errors[1] < 13 and errors[2] < 5
fig, axes = plt.subplots(1, 3, figsize=(9, 2.5))
for ax, (title, h) in zip(axes, maps.items()):
    draw_map(ax, h, f"{title}: off by {map_error(h):.0f} m")
plt.show()

# %% [markdown]
# There is the crater. Nobody told the learner about hills: it was given 400 arbitrary yes-or-no
# questions about position, and solved one linear system. You can also think of the result as a
# perceptron with a hidden layer whose weights were drawn at random and then frozen. Freezing them
# is what removed the local minima. The price is that it takes many more hidden units.
#
# ## Why a random code generalises
#
# We asked that similar examples get similar features. Do they? Two examples differ in feature $i$
# exactly when its boundary passes between them. In one dimension the boundary is the point $c_i$,
# which is uniform on $[0, 1]$, so the chance of that is just the distance between the two. With
# more dimensions it is still roughly proportional to the distance. We can measure it for random
# pairs of points.

# %%
first, second = rng.random((2, 400, 2))
drawn = draw_features(1000, 2, rng, normal=True)
distance = np.linalg.norm(first - second, axis=1)
differing = np.mean(expand(first, *drawn) != expand(second, *drawn), axis=1)
print(f"correlation {np.corrcoef(distance, differing)[0, 1]:.2f}")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: codes differ in step with distance
fig, ax = plt.subplots(figsize=(6, 3.2))
ax.plot(distance, differing, "o", color=BLUE, ms=3, alpha=0.6)
ax.set(xlabel="distance between two examples", ylabel="share of features that differ")
ax.set(xlim=0, ylim=0, title="Near examples have nearly the same code")
plt.show()

# %% [markdown]
# Near examples share nearly all their features, and so nearly all their weights. What is learnt at
# one of them is learnt at the other.
#
# ## How many features?
#
# More features make finer cells, so it is tempting to draw thousands. But each has a weight to be
# learnt, and we have 1,000 heights. With about as many weights as examples, least squares can pass
# through every example, and may need enormous weights that cancel to do it. Between the examples
# they do not cancel.
#
# The cure is the `penalty` in `fit_map`. Choose a positive number $\lambda$, and add
# $\frac{1}{2} \lambda \lVert w \rVert^2$ to the error function, so that large weights cost
# something. The gradient of the old error function was $-\Phi^\top (y - \Phi w)$, and that of the
# new term is $\lambda w$. Set their sum to zero, and collect the terms in $w$:
#
# $$
# (\Phi^\top \Phi + \lambda I) \, w = \Phi^\top y
# $$
#
# Here the rows of $\Phi$ are the expanded features, $y$ holds the targets and $I$ is the identity
# matrix. This is *ridge regression*. So far $\lambda$ was a millionth, which is next to plain least
# squares. Now compare that with $\lambda = 1$.

# %%
counts = [25, 50, 100, 200, 400, 600, 800, 1000, 1200, 1600, 2400]
Phi = expand(X, *draw_features(max(counts), 2, np.random.default_rng(0), normal=True))
bare = [map_error(fit_map(Phi[:, :count])) for count in counts]
ridged = [map_error(fit_map(Phi[:, :count], penalty=1)) for count in counts]
assert counts[np.argmax(bare)] == 1000 and (np.diff(ridged) < 0).all()
print(f"with the penalty and {counts[-1]:,} features the map is off by {ridged[-1]:.1f} m")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: error against the number of features
fig, ax = plt.subplots(figsize=(7, 3.4))
ax.loglog(counts, bare, "o-", color=RED, label="least squares")
ax.loglog(counts, ridged, "o-", color=BLUE, label="with the penalty λ = 1")
ax.axvline(1000, color=GREY, ls=":")
ax.set(xlabel="random features", ylabel="RMSE off the survey (m)")
ax.set_xticks([25, 100, 400, 1000, 2400], ["25", "100", "400", "1,000", "2,400"])
ax.set_yticks([2, 5, 10, 20], ["2", "5", "10", "20"])
ax.minorticks_off()
ax.set_title("Least squares fails when features and examples are equally many")
ax.legend(loc="lower left")
plt.show()

# %% [markdown]
# The red curve peaks where features and examples are equal in number. Beyond the peak, many weight
# vectors fit the survey exactly, and even a tiny penalty picks the shortest. The more there are to
# pick from, the shorter and tamer it is. With a proper penalty there is no peak, and each increase
# helps. So use a penalty, and as many features as you can afford.
#
# ## The same features in the library
#
# `RandomThresholdFeatures` rescales the columns and draws the features in `fit`, and applies them
# in `transform`. With its coefficients and thresholds, our `expand` must give the same zeros and
# ones. With `offsets=False` there are no thresholds, and it is (13.30) less the denominator, so the
# two agree wherever the denominator is positive. Here we give it the ranges. Left to itself, it
# stretches each column where the examples are dense, as
# [chapter 6](06_cmac.ipynb#Where-to-cut) explains.

# %%
from approx_lib import RandomThresholdFeatures

points = rng.random((500, 3))
lecture = {"max_inputs": None, "coefficients": "signs", "ranges": (0, 1)}
coder = RandomThresholdFeatures(**lecture).fit(points)
assert (coder.transform(points) == expand(points, coder.components_, coder.thresholds_)).all()

coder = RandomThresholdFeatures(offsets=False, **lecture).fit(points)
positive = coder.components_.sum(axis=1) > 0
assert (coder.transform(points) == printed_features(points, coder.components_))[:, positive].all()

# %% [markdown]
# ### Discrete attributes
#
# The lecture remarks that random expansions can take discrete attributes too, and leaves the way
# open. Ordered values, such as small, medium and large, can be spread along $[0, 1]$ in their
# order. Labels such as red, green and blue have no order, and any that we chose would be a fiction.
# So let *each feature* draw its own random place in $[0, 1]$ for each label. One feature then parts
# red from green and blue, the next parts green from the other two, and no order is favoured.
#
# Here is a test on labels alone. The first MONK's problem, a classic test for learners (Thrun and
# others, 1991), describes 432 robots by six nominal attributes. The target is 1 if the head and the
# body have the same shape, or the jacket is red. "The same shape" is much like exclusive or, and no
# sum of separate effects can express it. We learn from half of the robots, read a prediction above
# 0.5 as 1, and count the right answers on the rest. `Ridge` is scikit-learn's ridge regression,
# whose `alpha` is our $\lambda$, and `make_pipeline` feeds it the new features.

# %%
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from approx_lib.book.concepts import monks, split

robots, new_robots, label, new_label = split(*monks(1), rows=216)
expanded = make_pipeline(RandomThresholdFeatures(3000), Ridge(alpha=1))
for name, model in {"linear": LeastSquaresRegressor(), "expanded": expanded}.items():
    answers = model.fit(robots, label).predict(new_robots) > 0.5
    print(f"{name}: {np.mean(answers == new_label):.0%} right")

# %% [markdown]
# ## A table with more columns
#
# How strong will a batch of concrete be? The table `concrete` (from R's `modeldata`, collected by
# I-Cheng Yeh) gives seven ingredients and the age of 1,030 samples. With eight columns there is one
# more choice to make. In (13.30) every feature looks at every column. But real targets tend to be
# sums of effects of one, two or three columns, and a boundary that is tilted in eight directions at
# once is a poor tool for tracing the effect of age alone. By default, then, each of the library's
# features looks at no more than three columns, chosen at random. That is still (13.30′), with all
# but one, two or three of each feature's coefficients set to zero.

# %%
points = np.random.default_rng(0).random((500, 8))
coder = RandomThresholdFeatures(ranges=(0, 1)).fit(points)
assert (coder.transform(points) == expand(points, coder.components_, coder.thresholds_)).all()
print("features with 1, 2 and 3 columns:", np.bincount((coder.components_ != 0).sum(axis=1))[1:])

# %% [markdown]
# We score by cross-validation: cut the table into five folds, predict each from the other four, and
# pool the errors. To see what the irrelevant columns of a real table would do, we also add twenty
# columns of pure noise.

# %%
from sklearn.model_selection import KFold, cross_val_predict

concrete = load("modeldata", "concrete")
strength = concrete.pop("compressive_strength")
noise = pd.DataFrame(rng.random((len(concrete), 20))).add_prefix("noise_")
tables = {"8 columns": concrete, "and 20 of noise": concrete.join(noise)}


def cross_validated_rmse(model, table):
    h = cross_val_predict(model, table, strength, cv=KFold(5, shuffle=True, random_state=0))
    return np.sqrt(np.mean((strength - h) ** 2))


# %%
models = {"linear": LeastSquaresRegressor()}
for name, inputs in {"all columns in each feature": None, "at most three": 3}.items():
    models[name] = make_pipeline(RandomThresholdFeatures(1000, max_inputs=inputs), Ridge(alpha=10))
results = pd.DataFrame(
    {title: [cross_validated_rmse(m, t) for m in models.values()] for title, t in tables.items()},
    index=list(models),
)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: errors on the concrete table
linear, dense, sparse = results.to_numpy()
assert sparse[0] < 0.55 * linear[0] and sparse[0] < dense[0] < linear[0]
assert dense[1] > 0.95 * linear[1] and 0.9 * linear[1] > sparse[1] > sparse[0]
fig, axes = plt.subplots(1, 2, figsize=(8, 2.2), sharex=True, sharey=True)
for ax, title in zip(axes, results):
    ax.bar_label(ax.barh(results.index, results[title], color=[GREY, ORANGE, GREEN]), fmt=" %.1f")
    ax.set(title=title, xlabel="RMSE (MPa)", xlim=(0, 14))
axes[0].invert_yaxis()
plt.show()

# %% [markdown]
# Random features about halve the error of the linear model. But they are drawn without a glance at
# the target, so they spend themselves on noise as readily as on cement. When every feature looks at
# every column, the noise spoils all of them, and the whole gain is lost. Features of three columns
# at most keep a part of it, since some of them miss the noise.
#
# **Choose random features** when you want a nonlinear fit from a linear learner, the columns are few
# and mostly relevant, and nobody needs to read the model. Only the penalty needs tuning: noisier
# targets want a larger one, and cross-validation over a few powers of ten will find it. **Do not**
# when most columns are noise (remove them first, as in [chapter 12](12_attributes_and_bias.ipynb)),
# or when you must predict beyond the range of the data, where no boundary was tested against an
# example. (The library treats such a value as the nearer end of the range.) Mind the cost, too.
# About half of the features are 1 for any example, so each prediction and each update touches
# hundreds of weights. The next chapter gets that down to a handful.
#
# ## Recap
#
# - A hypothesis that is linear in its weights can be as curved as its features make it, (13.29).
#   It still has one valley, and both the delta rule and least squares still apply.
# - Suitable features make any target linear. Useful ones also give near examples near codes.
# - A random feature says on which side of a random boundary an example lies, (13.30) and (13.31).
#   It is drawn once and never learnt.
# - As printed, (13.30) can divide by zero, and sees only direction. Drop the denominator, add a
#   random threshold, and draw the coefficients from the normal distribution.
# - Use many features and a penalty. On a wide table, let each feature look at few columns.
#
# ## Exercises
#
# **1.** What breaks without the step? Leave `xi` out of `expand`, draw 200 features for the hill,
# and find the rank of the feature matrix. What map does `fit_map` make from them?

# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 1
# Each feature is then a combination of φ₀, φ₁ and a constant. So the rank is 3, and the best that
# the weights can make is the plane that we began with.
r, thresholds = draw_features(200, 2, np.random.default_rng(0), normal=True)
stepless = X @ r.T - thresholds
assert np.linalg.matrix_rank(stepless) == 3
assert np.allclose(fit_map(stepless), plane, atol=0.01)

# %% [markdown]
# **2.** With thresholds, and coefficients of ±1, we found that a hypothesis in two dimensions is
# $g_1(\phi_0 + \phi_1) + g_2(\phi_0 - \phi_1)$. Which of the targets $\phi_0 \phi_1$ and
# $\cos(4 \pi \phi_0)$ has that form? Decide on paper, then check with 200 features,
# 4,000 random points and `r_squared`.

# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 2
# Write a and b for the two features. The product does: ab = ((a + b)² - (a - b)²) / 4.
# The cosine does not. Anything of this form has the same second derivative in a as in b, since
# both are the sum of those of g₁ and g₂. But the cosine bends in a, and is flat in b.
points = np.random.default_rng(0).random((4000, 2))
Phi = expand(points, *draw_features(200, 2, np.random.default_rng(0)))
assert r_squared(Phi, points.prod(axis=1)) > 0.99
assert r_squared(Phi, np.cos(4 * np.pi * points[:, 0])) < 0.3

# %% [markdown]
# **3.** The delta rule works on expanded features too, and is safe while
# $\beta \lVert \phi' \rVert^2 < 2$. What is $\lVert \phi' \rVert^2$, roughly, for 400 random
# features? Is the step $\beta = 0.05$ safe? Choose one that must be, draw the features for the hill
# with `normal=True`, and make 20 cycles over the survey with (13.15), from zero weights. Do you
# beat the plane?

# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 3
# For zeros and ones, ‖φ′‖² counts the ones: about 200, and never more than 400. So 0.05 multiplies
# an example's error by about 1 - 10 = -9, while 1 / 400 is always safe.
Phi = expand(X, *draw_features(400, 2, np.random.default_rng(0), normal=True))
assert 170 < Phi.sum(axis=1).mean() < 230
w = np.zeros(400)
for i in np.tile(surveyed, 20):
    w += (f[i] - w @ Phi[i]) * Phi[i] / 400
assert map_error(Phi @ w) < map_error(plane) / 3

# %% [markdown]
# **4.** Fit the line $f = 2 \phi_0$ on 200 evenly spaced points from 0 to 1, with
# `RandomThresholdFeatures` followed by `Ridge(alpha=0.01)`. What will it predict at $\phi_0 = 5$?

# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 4
# Every step lies between 0 and 1, so 5 has the same code as 1. The prediction is about 2, not 10.
line = np.linspace(0, 1, 200)[:, None]
model = make_pipeline(RandomThresholdFeatures(), Ridge(alpha=0.01)).fit(line, 2 * line[:, 0])
assert abs(model.predict([[5.0]])[0] - 2) < 0.05

# %% [markdown]
# Next: [6. CMAC](06_cmac.ipynb)
