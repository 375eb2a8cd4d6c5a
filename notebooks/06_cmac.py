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
# # 6. CMAC
#
# We return to the volcano of the last chapter, with a new demand. This time the heights come from a
# rover, one at a time, and its small computer must bring the map up to date after every reading. It
# cannot store the readings, solve a system of equations, or touch a thousand weights each time.
#
# The cheapest learner of all is a table. Lay a grid over the ground, and keep one height for each
# square: the mean of the readings that fell in it, or the general level of the ground if none did.
# An update changes a single number. But how large should the squares be?
#
# **You need:** expanded representations, from [chapter 5](05_expanded_representations.ipynb), and
# the delta rule with its safe step, from [chapter 2](02_linear_approximator.ipynb).
#
# **You will derive:** equations (13.32) and (13.46).

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import sparse

from approx_lib.book.data import load
from approx_lib.book.sliders import explore
from approx_lib.book.style import BLACK, BLUE, GREEN, GREY, ORANGE, RED, use_style

use_style()

# %%
heights = load("datasets", "volcano").to_numpy(float)  # Maunga Whau, from R's datasets package
# Positions in the unit square. The 0.3 keeps them off the lines of our grids.
X = (np.array(list(np.ndindex(heights.shape))) + 0.3) / heights.shape
surveyed = np.random.default_rng(0).permutation(len(X))[:1000]
level = heights.ravel()[surveyed].mean()
f = heights.ravel() - level  # measured from the mean, so that zero is a fair first guess


def map_error(h):
    """The root mean squared error, at the points that were not surveyed."""
    return np.sqrt(np.mean(np.delete(f - h, surveyed) ** 2))


# %%
def table_of_means(side):
    row, column = (X * side).astype(int).T
    square = row * side + column  # the number of the square that each point is in
    sums = np.bincount(square[surveyed], weights=f[surveyed], minlength=side**2)
    visits = np.bincount(square[surveyed], minlength=side**2)
    return (sums / np.maximum(visits, 1))[square]


best_table = min(map_error(table_of_means(side)) for side in range(2, 61))
print(f"the best table, from 2 × 2 to 60 × 60, is off by {best_table:.1f} m")


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: tables with large and small squares
def draw_map(ax, h, title):
    ax.set(title=f"{title}: off by {map_error(h):.1f} m", xticks=[], yticks=[])
    ax.imshow(
        (level + h).reshape(heights.shape).T, origin="lower", vmin=90, vmax=200, cmap="gist_earth"
    )


fig, axes = plt.subplots(1, 3, figsize=(9, 2.5))
for ax, side in zip(axes, (6, 16, 48)):
    draw_map(ax, table_of_means(side), f"{side} × {side}")
plt.show()

# %% [markdown]
# Large squares *generalise*: one reading tells us about a wide area. But they cannot show detail.
# Small squares could show it, but most of them have never been visited. One number, the size of a
# square, controls both, and no size gets both right. This chapter gives them a control each.
#
# ## Sparse coarse coding
#
# The table is an expanded representation (13.29), with one binary feature for each square. It is
# *sparse*: there are many features, but few are not zero. For such features, a prediction is just
# the sum of the weights of the *active* ones, those that are 1. And the delta rule (13.17)
# multiplies each weight's change by its feature, so only the active weights change. If we can find
# the active features without looking at the others, the cost does not depend on how many there are.
#
# Now keep the squares large, or *coarse*, and use several grids at once, each shifted a little from
# the others. A grid is called a *tiling* and its squares *tiles*. (With three features the tiles
# are bricks, and so on upwards, but two are enough to see everything.) An example lies in exactly
# one tile of each of the $L$ tilings.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: one example in three tilings
point, shifts = np.array([0.6, 0.39]), np.array([[0, 0], [1, 2], [2, 1]]) / 3
fig, axes = plt.subplots(1, 4, figsize=(9, 2.6))
corners = (np.floor(point * 3 + shifts) - shifts) / 3
for k, colour in enumerate((BLUE, ORANGE, GREEN)):
    for ax, width in ((axes[k], 1.2), (axes[3], 0.6)):
        ax.vlines((np.arange(4) - shifts[k, 0]) / 3, 0, 1, color=colour, lw=width)
        ax.hlines((np.arange(4) - shifts[k, 1]) / 3, 0, 1, color=colour, lw=width)
        ax.add_patch(plt.Rectangle(corners[k], 1 / 3, 1 / 3, color=colour, alpha=0.35, lw=0))
axes[3].add_patch(plt.Rectangle(corners.max(axis=0), 1 / 9, 1 / 9, fill=False, lw=1.5, zorder=3))
for ax, title in zip(axes, ["Tiling 0", "Tiling 1", "Tiling 2", "All three"]):
    ax.plot(*point, "o", color=BLACK)
    ax.set(title=title, xlim=(0, 1), ylim=(0, 1), xticks=[], yticks=[], aspect="equal")
    ax.spines[:].set_visible(True)
plt.show()

# %% [markdown]
# Each tile is a third of the square wide, yet together the three pin the example down to the black
# box, which is a ninth wide. The *width* of the tiles decides how far a reading carries. The
# *number* of tilings decides how fine a detail can be drawn. A linear approximator on these
# features is called *CMAC*, the cerebellar model articulation controller, after its origin as a
# model of how the brain controls a limb. The features alone are called *tile coding*.
#
# Each tile is one feature, so we need to name them. Count through the tiles of the first tiling,
# carry on through the second, and so on. Write $I(x)$ for the set of the $L$ active ones. Then
#
# $$
# \phi'_i(x) = \begin{cases} 1 & \text{if } i \in I(x) \\ 0 & \text{if } i \notin I(x) \end{cases}
#   \qquad (13.32)
# $$
#
# ## Finding the active tiles
#
# No search is needed. Cut $[0, 1)$ into $m$ equal intervals, and the value $\phi_j$ is in interval
# $\lfloor m \phi_j \rfloor$, where the brackets mean rounding down. To shift tiling $l$ along axis
# $j$ by a fraction $o_{lj}$ of a tile, its *offset*, add that before rounding:
#
# $$
# q_{lj} = \lfloor m \, \phi_j + o_{lj} \rfloor
# $$
#
# The shift brings one more tile into view at the far end, so the *coordinate* $q_{lj}$ runs from 0
# to $m$, and there are $n' = L (m + 1)^n$ tiles in all. To make one number of a tile's coordinates,
# read $l, q_{l0}, q_{l1}, \dots$ as the digits of a number in base $m + 1$: start with $l$, and for
# each axis multiply by $m + 1$ and add the coordinate.


# %%
def active_tiles(X, m, offsets):
    """I(x) for each row of X. `offsets` has a row for each tiling, and a column for each axis."""
    coordinates = np.floor(X[:, None, :] * m + offsets).astype(int)  # [example, tiling, axis]
    numbers = np.arange(len(offsets))  # the first digit is the tiling
    for j in range(X.shape[1]):
        numbers = numbers * (m + 1) + coordinates[:, :, j]
    return numbers


# %% [markdown]
# By hand, for the picture: $m = 3$ and the point is $(0.6, 0.39)$, so $m \phi = (1.80, 1.17)$.
#
# | tiling | offsets | before rounding | coordinates | number, in base 4 |
# |---|---|---|---|---|
# | 0 | 0, 0 | 1.80, 1.17 | 1, 1 | $0 + 4 + 1 = 5$ |
# | 1 | 1/3, 2/3 | 2.13, 1.84 | 2, 1 | $16 + 8 + 1 = 25$ |
# | 2 | 2/3, 1/3 | 2.47, 1.50 | 2, 1 | $32 + 8 + 1 = 41$ |
#
# To check it, we build all $3 \cdot 4^2 = 48$ features the slow way: find each tile's lower left
# corner, and ask whether the tile holds the point.

# %% tags=["check-13.32"]
point, offsets = np.array([0.6, 0.39]), np.array([[0, 0], [1, 2], [2, 1]]) / 3
active = active_tiles(point[None], 3, offsets)[0]
assert active.tolist() == [5, 25, 41]

corners = np.array([(q - offset) / 3 for offset in offsets for q in np.ndindex(4, 4)])
phi = ((corners <= point) & (point < corners + 1 / 3)).all(axis=1).astype(float)
assert phi.tolist() == [float(i in active) for i in range(48)]

w = np.random.default_rng(0).normal(size=48)
assert np.isclose(w @ phi, w[active].sum())  # (13.29) needs only the active weights

# %% [markdown]
# ### Tiles are numbered from zero
#
# The lecture numbers the tiles from 1 to $n'$, while the sum (13.29) runs from 0 to $n' - 1$. Taken
# to the letter, the last tile has no weight, and the first weight has no tile. Here is the feature
# matrix for four tiles, with one example in each:

# %% tags=["erratum-tile-numbering"]
from_one = active_tiles(np.array([[0.1], [0.3], [0.6], [0.9]]), 4, np.zeros((1, 1))) + 1
Phi = np.array([[float(i in tiles) for i in range(4)] for tiles in from_one])
assert not Phi[3].any() and not Phi[:, 0].any()
Phi

# %% [markdown]
# The last example has no active feature, so it would be predicted as zero for ever. It is only a
# slip of notation, and counting from zero mends it.
#
# ## Learning
#
# Put (13.32) into the delta rule (13.17). A feature is 1 or 0, so each active weight changes by
# $\beta \, (f(x) - h_w(x))$ and every other stays as it is. The whole learner is one line in a
# loop.


# %%
def learn(w, tiles, y, beta):
    for active, target in zip(tiles, y):
        w[active] += beta * (target - w[active].sum())
    return w


def predict(w, tiles):
    return w[tiles].sum(axis=1)


# %% [markdown]
# What step is safe? All $L$ active weights move by the same amount, so the prediction moves by
# $\beta L$ times the error. This is chapter 2's $\beta \lVert \phi \rVert^2$, since $L$ ones have
# the squared length $L$. So $\beta = 1 / L$ hits the target in one update, and we need
# $\beta L < 2$. It is $\beta L$ that you should choose, and call the *gain*: near 1 for clean data,
# and smaller to average out noise. Let us show eight tilings the same example five times. The error
# starts at 1, and each update multiplies it by $1 - \beta L$. The last of our three steps diverges,
# although it is within the lecture's range of 0.01 to 0.5.

# %%
same_example = np.tile(np.arange(8), (5, 1))
for beta in (0.05, 0.125, 0.5):
    error = 1 - learn(np.zeros(8), same_example, np.ones(5), beta).sum()
    assert np.isclose(error, (1 - beta * 8) ** 5)
    print(f"β = {beta:<5}  gain {beta * 8:.1f}  error {error:.2f}")

# %% [markdown]
# ## Choosing the offsets
#
# After one update with gain 1, from zero weights, the prediction at another point is the target
# times the share of tiles that the two points have in common. So we can *see* how CMAC generalises:
# teach it one example, and look at the hypothesis.
#
# The simplest offsets move tiling $l$ by $l / L$ of a tile along every axis, that is, along the
# diagonal. Another way uses the same $L$ shifts on each axis, but in different orders: multiply $l$
# by a different odd number for each axis, and keep the remainder after division by $L$. With
# $L = 8$ and the factor 5, tiling 3 moves by 7 eighths of a tile, since 15 leaves the remainder 7.
# When $L$ is a power of two, every shift still occurs exactly once. The lecture also allows tilings
# to be shifted along only some of the axes.


# %%
def make_offsets(L, factors):
    return np.outer(np.arange(L), factors) % L / L


choices = {"Along the diagonal": [1, 1], "Spread": [1, 5], "Along one axis": [1, 0]}
(8 * make_offsets(8, choices["Spread"])).astype(int).T  # in eighths of a tile

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: what one example teaches, under three kinds of offsets
ticks = (np.arange(192) + 0.5) / 192
pixels = np.stack(np.meshgrid(ticks, ticks), axis=-1).reshape(-1, 2)
lesson = np.array([[0.51, 0.51]])
fig, axes = plt.subplots(1, 3, figsize=(9, 3))
for ax, (title, factors) in zip(axes, choices.items()):
    offsets = make_offsets(8, factors)
    w = learn(np.zeros(8 * 16), active_tiles(lesson, 3, offsets), [1.0], 1 / 8)
    h = predict(w, active_tiles(pixels, 3, offsets)).reshape(192, 192)
    image = ax.imshow(h, origin="lower", extent=(0, 1, 0, 1), cmap="Blues", vmin=0, vmax=1)
    ax.plot(*lesson[0], "o", color=ORANGE)
    ax.set(title=title, xticks=[0, 1], yticks=[0, 1])
fig.colorbar(image, ax=axes, label="prediction", shrink=0.8)
plt.show()

# %% [markdown]
# What was taught at the orange dot fades with distance, and is gone at one tile's width. With
# diagonal offsets it spreads further along one diagonal than the other, a bias that has nothing to
# do with the target. Spread offsets are more even-handed. Shifting along one axis gives fine
# resolution on that axis, and a plain table on the other. That suits a feature such as a gear
# number, whose neighbouring values should not be blurred.
#
# ## Back on the hill
#
# The rover can now set out. It takes the readings in the order of the survey, with a gain of 0.5.
# One cycle is all that a real rover would get, but we also let it drive the route ten times.


# %%
def learn_map(m, offsets, cycles=10):
    L, tiles = len(offsets), active_tiles(X, m, offsets)
    w = np.zeros(L * (m + 1) ** 2)
    for _ in range(cycles):
        learn(w, tiles[surveyed], f[surveyed], beta=0.5 / L)
    return predict(w, tiles)


# %%
for name in ("Along the diagonal", "Spread"):
    offsets = make_offsets(16, choices[name])
    once, often = (map_error(learn_map(6, offsets, cycles)) for cycles in (1, 10))
    print(f"{name}: off by {once:.1f} m after one cycle, {often:.1f} m after ten")
    assert often < once < best_table

# %% [markdown]
# These are the 6 × 6 squares of the crudest table at the start, sixteen times over. After seeing
# each reading *once*, and touching 16 weights for it, the rover has a better map than the best of
# the plain tables. And the spread offsets do beat the diagonal ones.
#
# Now try the two controls. Guess first: with 32 intervals, most tiles hold one reading or none.
# Will more tilings fill the holes?


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: tile width and the number of tilings
widths = [2, 3, 4, 6, 8, 12, 16, 24, 32]
curves = {L: [map_error(learn_map(m, make_offsets(L, [1, 5]))) for m in widths] for L in (1, 4, 16)}
assert curves[16][-1] > 0.7 * curves[1][-1] and curves[16][2] < 0.25 * curves[1][2]


def draw_cmac(intervals, tilings):
    h = learn_map(intervals, make_offsets(tilings, [1, 5]))
    fig, (left, right) = plt.subplots(1, 2, figsize=(9, 3.3))
    draw_map(left, h, f"m = {intervals}, L = {tilings}")
    for (L, curve), colour in zip(curves.items(), (GREY, ORANGE, BLUE)):
        right.semilogx(widths, curve, color=colour, label=f"L = {L}")
    right.plot(intervals, map_error(h), "o", color=BLACK, ms=8)
    right.set(xlabel="intervals on each axis, m", ylabel="RMSE off the survey (m)", ylim=(0, 28))
    right.set_xticks([2, 4, 8, 16, 32], ["2", "4", "8", "16", "32"])
    right.minorticks_off()
    right.legend()
    return fig


explore(draw_cmac, intervals=(widths, 6), tilings=([1, 2, 4, 8, 16, 32], 16))

# %% [markdown]
# Hardly. More tilings rescue tiles that are too wide, but not tiles that are too narrow, because a
# reading fades to nothing within one tile's width, however many tilings there are. When in doubt,
# take wide tiles and many tilings.
#
# ## The same learner in the library
#
# `TileCoder` gives the features, as a sparse matrix, and `CMACRegressor` learns on them. They keep
# one more coordinate on each axis, for missing values, so their tile numbers differ from ours. But
# any two examples must share the same number of tiles, and the predictions must be the same.

# %%
from approx_lib import CMACRegressor, TileCoder

offsets = make_offsets(16, [1, 5])
grid = {"n_tilings": 16, "intervals": 6, "ranges": (0, 1), "offsets": offsets}
Phi, ours = TileCoder(**grid).fit_transform(X[::20]), active_tiles(X[::20], 6, offsets)
shared = [[np.sum(one == other) for other in ours] for one in ours]
assert ((Phi @ Phi.T).toarray() == shared).all()  # a dot product counts the shared ones

rover = CMACRegressor(**grid, step_size=0.5 / 16, fit_intercept=False)
for i in surveyed:
    rover.partial_fit(X[[i]], f[[i]])
assert np.allclose(rover.predict(X), learn_map(6, offsets, cycles=1))

# %% [markdown]
# A grid must also say what happens off its edge. Our `active_tiles` would quietly spill over into
# the next row of tiles. In the library a value outside the range counts as the nearer end of it,
# and a missing value has tiles of its own.

# %%
values = [-0.5, 0.0, 1.0, 1.5, np.nan]
coder = TileCoder(n_tilings=4, intervals=5, ranges=(0, 1)).fit([[0.5]])
pd.DataFrame(coder.active_tiles(np.array(values)[:, None]), index=values).add_prefix("tiling ")

# %% [markdown]
# ### Uneven intervals
#
# Nothing obliges the intervals to be equal, or the same for every feature. Narrow ones belong where
# the target changes quickly. The table `mcycle` (from R's MASS package, published by Silverman)
# records the acceleration of a head in a simulated motorcycle crash. Nothing happens for 14
# milliseconds, then a great deal, and after 40 there is little but noise. We cut the time into five
# intervals in two ways, with four tilings.

# %%
crash = load("MASS", "mcycle")
cuts = {"even": np.linspace(0, 60, 6), "uneven": [0, 14, 20, 27, 35, 60]}
fits = {}
for name, edges in cuts.items():
    model = CMACRegressor(n_tilings=4, intervals={"times": edges})
    fits[name] = model.fit(crash[["times"]], crash["accel"])

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: even and uneven intervals
times = pd.DataFrame({"times": np.linspace(2, 58, 600)})
fig, axes = plt.subplots(1, 2, figsize=(9, 3.2), sharey=True)
for ax, (name, model) in zip(axes, fits.items()):
    ax.vlines(cuts[name], -140, 80, color=GREY, lw=0.6)
    ax.plot(crash["times"], crash["accel"], "o", color=GREY, ms=3)
    ax.plot(times["times"], model.predict(times), color=BLUE)
    ax.set(xlabel="time (ms)", title=f"Five {name} intervals")
axes[0].set_ylabel("acceleration (g)")
plt.show()

# %% [markdown]
# The uneven grid has its finest steps where the curve is steep, and takes long, calm ones through
# the noise at the end. When you give no edges and no range, the library puts its cuts halfway
# between equal widths and equal numbers of examples, so that one outlier cannot claim most of the
# tiles.
#
# ## Hashing
#
# Time is no problem for CMAC, but memory is. The count $n' = L (m + 1)^n$ grows exponentially with
# the number of features. Yet an example activates only $L$ tiles, and real examples keep to a small
# part of the space. A robot's arm, say, never takes up most combinations of its joint angles. Let
# us count the tiles that 10,000 examples use when they lie along a winding path, on which each
# feature is a sine wave of the time $t$. We take $L = 8$ and $m = 9$, so there are $8 \cdot 10^n$
# tiles.


# %%
def path_tiles(t, n):
    odd = 2 * np.arange(n) + 1
    path = 0.5 + 0.49 * np.sin(np.outer(t, 4 + odd))  # each feature at its own frequency
    return active_tiles(path, 9, make_offsets(8, odd))


t = np.random.default_rng(0).random(10_000)
for n in (2, 4, 6, 8):
    used = np.unique(path_tiles(t, n))
    print(f"n = {n}: {8 * 10**n:>11,} tiles, of which {len(used):,} are used")

# %% [markdown]
# Nearly all those weights would stay zero for ever. So keep a much smaller table, of $n''$ weights,
# and let tiles share them. A *hash function* tells tile $i$ the place $j$ of its weight in that
# table. (The lecture calls $i$ the *logical* number and $j$ the *physical* one.) Sharing costs
# nothing as long as only one of the sharers is ever used. Two used tiles with one weight are a
# *collision*. The lecture takes the remainder after division:
#
# $$
# j = i \bmod n'' \qquad (13.46)
# $$
#
# It asks that $n''$ divide $n'$, so that every weight serves exactly the same number of tiles, and
# reports that a table 10 or even 100 times smaller loses little. By hand: with 12 weights for the
# 48 tiles of our first picture, the tiles 5, 25 and 41 go to 5, 1 and 5. That is a collision
# already.

# %% tags=["check-13.46"]
assert (np.array([5, 25, 41]) % 12).tolist() == [5, 1, 5]
assert set(np.bincount(np.arange(48) % 12)) == {4}  # 12 divides 48: the load is even
assert set(np.bincount(np.arange(48) % 13)) == {3, 4}

logical = TileCoder(**grid).fit(X).active_tiles(X)
physical = TileCoder(**grid, table_size=128, hashing="modulo").fit(X).active_tiles(X)
assert (physical == logical % 128).all()

# %% [markdown]
# ### The remainder can erase a feature
#
# An even load on *all* tiles is not what we need, though. We need it on the tiles that are *used*,
# and those come in patterns. A tile's number is made of its coordinates, as digits, and a remainder
# can throw the first digits away: 317 and 917 leave the same remainder after division by 100. With
# 20 tiles on each of three axes, one step along the first axis adds 400 to the number. If $n''$
# divides 400, that step changes nothing at all.
#
# A *mixing* hash scrambles the number before it takes the remainder. Multiplying by a large odd
# constant lets the low bits affect the high ones. Shifting the high bits down and combining them by
# exclusive or, which is `^`, lets them affect the low ones. After two rounds, neighbouring tiles
# land in places that look unrelated.


# %%
def modulo(i, size):
    return i % size


def mixing(i, size):
    for _ in range(2):
        i = (i ^ (i >> 16)) * 0x45D9F3B % 2**32
    return (i ^ (i >> 16)) % size


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: which tiles share a weight
numbers = np.arange(400).reshape(20, 20).T
fig, axes = plt.subplots(1, 2, figsize=(7.5, 3.7), sharey=True)
for ax, hashed in zip(axes, (modulo, mixing)):
    slots = hashed(numbers, 40)
    sharing = slots == slots[8, 10]
    ax.pcolormesh(sharing, cmap="Oranges", vmax=1.6, edgecolors="#DDDDDD", lw=0.4)
    ax.plot(10.5, 8.5, "o", color=BLACK)
    ax.set(title=f"{hashed.__name__}: {sharing.sum()} tiles", aspect="equal", xticks=[], yticks=[])
    ax.set_xlabel("first coordinate")
axes[0].set_ylabel("second coordinate")
fig.suptitle("400 tiles, 40 weights: the tiles that share the dotted tile's weight", fontsize=11)
plt.show()

# %% [markdown]
# On the left, examples that move along the first axis keep meeting the same two weights. To measure
# the damage without any question of step sizes, we find the weights by least squares, with a slight
# ridge penalty. Half of the examples are for learning, and the other half give the score $R^2$ of
# chapter 5. As there, a negative score is shown as 0.

# %%
from sklearn.linear_model import Ridge


def hashed_score(tiles, y, hashed, size):
    """R² when the tiles share `size` weights, by the hash function `hashed`."""
    rows, half = np.repeat(np.arange(len(y)), tiles.shape[1]), len(y) // 2
    slots = hashed(tiles.ravel(), size)  # each row of Phi gets a 1 in each of its L slots
    Phi = sparse.csr_array((np.ones(len(rows)), (rows, slots)), shape=(len(y), size))
    model = Ridge(alpha=0.01, solver="lsqr", tol=1e-8).fit(Phi[:half], y[:half])
    return max(model.score(Phi[half:], y[half:]), 0)


# %%
def compare_hashes(points, y, offsets):
    tiles = active_tiles(points, 19, offsets)  # m = 19 makes 20 tiles on each axis
    count, scores = len(offsets) * 20 ** points.shape[1], {}
    for size in (count, count // 10, count // 100):
        scores[f"{size:,} weights"] = [hashed_score(tiles, y, by, size) for by in (modulo, mixing)]
    print(f"{len(np.unique(tiles)):,} of {count:,} tiles are used")
    return pd.DataFrame(scores, index=["modulo", "mixing"]).round(2)


# %% [markdown]
# Take five tilings of 20 × 20 × 20 tiles, and the easiest of tasks. Only the first feature varies,
# and the target is that feature. The three columns are for no saving, a tenfold saving and a
# hundredfold one.

# %% tags=["erratum-modulo-hashing"]
moving, idle = np.random.default_rng(0).random(4000), np.full(4000, 0.5)
scores = compare_hashes(np.column_stack([moving, idle, idle]), moving, make_offsets(5, [1, 1, 1]))
assert scores.loc["modulo"].iloc[2] < 0.01 and scores.loc["mixing"].min() > 0.99
scores

# %% [markdown]
# In the last column there were still four weights for every tile in use, and the remainder learnt
# *nothing*. Following the advice that $n''$ should divide $n'$ makes this more likely, not less,
# for the divisors of $5 \cdot 20^3$ are built of twos and fives, just as 400 is. The fault is easy
# to miss, because it depends on the order of the columns. Move the varying feature to the last
# place, and all is well:

# %%
scores = compare_hashes(np.column_stack([idle, idle, moving]), moving, make_offsets(5, [1, 1, 1]))
assert scores.min(axis=None) > 0.99
scores

# %% [markdown]
# ### No hash helps when every tile is used
#
# Mixing is not magic. Let the examples fill a square, under eight tilings of 20 × 20 tiles, with
# the sum of the two features as the target.

# %% tags=["erratum-hashing-saving"]
everywhere = np.random.default_rng(0).random((20_000, 2))
scores = compare_hashes(everywhere, everywhere.sum(axis=1), make_offsets(8, [1, 1]))
assert scores.iloc[:, 1].max() < 0.7 and scores.iloc[:, 2].max() < 0.1
scores

# %% [markdown]
# Now a tenfold saving loses about half of the fit, whichever hash we use. (Mixing loses a little
# even with no saving, because places chosen as if at random sometimes coincide.) What counts is not
# $n' / n''$, but the number of weights for each *used* tile. With $u$ tiles in use, each of the
# other $u - 1$ misses a given tile's weight with probability $1 - 1 / n''$. So the share of tiles
# that have a weight to themselves is
#
# $$
# (1 - 1 / n'')^{u - 1} \approx e^{-u / n''}
# $$
#
# since $1 - z \approx e^{-z}$ for small $z$. We check this on the winding path in six dimensions,
# for tables of $u / 32$ to $16 u$ weights. For each we also see how well a wavy target, $\sin 40t$,
# is learnt.

# %%
tiles = path_tiles(t, 6)
used = np.unique(tiles)
room = 2.0 ** np.arange(-5, 5)  # weights for each used tile
sizes = (room * len(used)).astype(int)
alone = [np.sum(np.bincount(mixing(used, size)) == 1) / len(used) for size in sizes]
assert np.allclose(alone, np.exp(-1 / room), atol=0.03)
fit = [hashed_score(tiles, np.sin(40 * t), mixing, size) for size in sizes]

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: how large a hash table must be
assert fit[5] > 0.97 and fit[0] < 0.5
fig, ax = plt.subplots(figsize=(7, 3.3))
fine = np.geomspace(room[0], room[-1], 200)
ax.semilogx(room, fit, "o-", color=BLUE, label="$R^2$ on the winding path")
ax.semilogx(fine, np.exp(-1 / fine), color=GREY, lw=1, label="$e^{-u/n''}$")
ax.semilogx(room, alone, "o", color=RED, label="tiles with their own weight")
ax.set_xticks([1 / 16, 1 / 4, 1, 4, 16], ["1/16", "1/4", "1", "4", "16"])
ax.minorticks_off()
ax.set(xlabel="weights for each used tile, $n''/u$", title="Size the table by the tiles in use")
ax.legend(loc="lower right")
plt.show()

# %% [markdown]
# The fit recovers long before the collisions stop. An example has $L$ weights, and if some are
# shared with strangers the others can make up for them. A few weights for each used tile are
# plenty, which here is thousands in place of eight million. In the library, `table_size` sets
# $n''$, and the hash mixes unless you ask for `hashing="modulo"`.
#
# ## Many columns, and labels
#
# Hashing cures the memory, but not the emptiness. If the examples really do spread over twenty
# dimensions, a new one shares no tile with any that came before, and CMAC has nothing to say about
# it. The way out is to tile the columns in small *groups*: each column alone, and together only
# those that act together. Every group gets its own $L$ tilings, and the hypothesis adds up all the
# active weights as before.
#
# The lecture also warns that CMAC has no general counterpart for discrete attributes. We cannot
# shift a grid by a third of the way from red to green. What we can do is give each label its own
# coordinate in every tiling. Nothing then carries over from one label to another through that
# group, so it is the groups *without* the label that have to supply what the labels have in common.
#
# By default `CMACRegressor` looks for columns and small groups that explain more of the target than
# chance would. It also holds some rows out in a trial run, to learn how many cycles to take before
# it starts to fit noise. Here it is on the prices of 53,940 diamonds (`diamonds`, from R's
# ggplot2), with three grades and six numbers for each. Among the numbers are the mass, `carat`, and
# the stone's dimensions, `x`, `y` and `z`.

# %%
from approx_lib import LeastSquaresRegressor

diamonds = load("ggplot2", "diamonds").sample(frac=1, random_state=0)
price = diamonds.pop("price")
train, test = slice(0, 40_000), slice(40_000, None)
models = {
    "linear": LeastSquaresRegressor(),
    "all nine columns together": CMACRegressor(groups="all", table_size=2**20),
    "each column alone": CMACRegressor(groups="single"),
    "groups from the data": CMACRegressor(),
}

# %%
errors = {}
for name, model in models.items():
    h = model.fit(diamonds[train], price[train]).predict(diamonds[test])
    errors[name] = np.sqrt(np.mean((price[test] - h) ** 2))
    print(f"{name:26} off by {round(errors[name], -1):>5,.0f} dollars")
assert 1.25 * errors["groups from the data"] < sorted(errors.values())[1]
assert 2 * errors["groups from the data"] < errors["linear"]
print("the first pairs it chose:", [group for group in model.groups_ if len(group) == 2][:3])

# %% [markdown]
# Separate columns cannot say that a better grade is worth more on a larger stone. One grid over
# everything can, but its tiles must be very wide, or they would be empty. Small groups get both the
# joint effects and the detail, and have less than half the error of the linear model.
#
# **Choose CMAC** when examples arrive as a stream and each update must be quick and of fixed cost,
# as in control and reinforcement learning, and when the target is a sum of effects of a few columns
# each. An update is also *local*: what is learnt in one region leaves the others alone (exercise
# 3). **Do not** when many columns act all at once, when you need a smooth hypothesis or its slope,
# or when you must predict beyond the grid, where the hypothesis is flat.
#
# ## Recap
#
# - With sparse binary features, predicting and learning touch only the active weights.
# - CMAC lays $L$ shifted tilings over the features, and activates one tile in each, (13.32). Tile
#   width sets how far an example generalises, and $L$ sets the resolution.
# - Keep the gain $\beta L$ below 2. Shift the axes by different amounts, and put narrow intervals
#   where the target changes quickly.
# - Hashing lets tiles share weights. The plain remainder (13.46) can erase a feature, so mix the
#   number first, and size the table by the tiles in use.
# - On a wide table, tile small groups of columns.
#
# ## Exercises
#
# **1.** In one dimension, with $m$ intervals and the offsets $l / L$, how many different sets
# $I(x)$ are there for $x$ in $[0, 1)$? Check your answer for $m = 5$, $L = 8$. With the same $m$
# and $L$ in three dimensions, how many weights has CMAC, and how many has a plain table that is as
# fine along each axis?

# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 1
# Some tiling has a border at every multiple of 1 / (mL), so there are mL = 40 sets. In three
# dimensions CMAC has L (m + 1)³ = 1,728 weights, and the table 40³ = 64,000.
# With fewer weights than cells, CMAC cannot give each cell any value it likes: it assumes
# smoothness.
line = (np.arange(1000)[:, None] + 0.5) / 1000
assert len(np.unique(active_tiles(line, 5, make_offsets(8, [1])), axis=0)) == 40

# %% [markdown]
# **2.** What breaks if the offsets are forgotten? Predict what `learn_map` draws with 16 tilings
# whose offsets are all zero, compared with a single tiling, and check it for $m = 6$.

# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 2
# The 16 tilings are copies. Each weight gets a sixteenth of the change that the single tiling's
# would, so the sum is the same: sixteen times the memory for the same crude table.
assert np.allclose(learn_map(6, np.zeros((16, 2))), learn_map(6, np.zeros((1, 2))))

# %% [markdown]
# **3.** Learn the hill with `m = 6`, `make_offsets(16, [1, 5])` and gain 0.5, in one cycle. Then a
# quarry lowers all the ground with $\phi_0 < 0.2$ by 30 m, and the rover surveys that part again.
# Beyond what value of $\phi_0$ can the map not have changed at all? Check it. Would the same be
# true of the random features of chapter 5?

# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 3
# A tile is 1/6 wide, so none that was updated reaches beyond 0.2 + 1/6. A random feature is 1 on a
# whole half of the square, so there every update moves the map almost everywhere.
tiles = active_tiles(X, 6, make_offsets(16, [1, 5]))
w = learn(np.zeros(16 * 49), tiles[surveyed], f[surveyed], 0.5 / 16)
before, quarry = predict(w, tiles), surveyed[X[surveyed, 0] < 0.2]
change = predict(learn(w, tiles[quarry], f[quarry] - 30, 0.5 / 16), tiles) - before
assert not change[X[:, 0] > 0.2 + 1 / 6].any() and change[quarry].mean() < -25

# %% [markdown]
# **4.** The remainder failed with 400 weights because one step along the first axis added 400 to a
# tile's number. Repeat that experiment with `hashed_score` (five tilings with diagonal offsets,
# $m = 19$, only the first of three features varying), but take the prime $n'' = 397$, which does
# not divide $n'$. Explain the result.

# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 4
# A step along the first axis now adds 400 mod 397 = 3. As 397 is prime, it takes 397 such steps to
# come back to the same weight, so no two tiles in a row of 20 collide. Ignoring the advice that n″
# should divide n′ is what saves us.
tiles = active_tiles(np.column_stack([moving, idle, idle]), 19, make_offsets(5, [1, 1, 1]))
assert hashed_score(tiles, moving, modulo, 397) > 0.99

# %% [markdown]
# Next: [7. Nearest neighbours](07_nearest_neighbours.ipynb)
