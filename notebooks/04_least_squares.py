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
# # 4. Least squares
#
# In 1967 J. W. Longley gave the regression programs of his day a small job: predict the number of
# people employed in the United States from six economic series, over sixteen years. (The table is
# R's `longley`, from his *An appraisal of least-squares programs from the point of view of the
# user*.) It has been used to embarrass software ever since.
#
# The trouble is that most of the series say nearly the same thing, and the picture shows what that
# does to gradient descent. Even on standardised features, with a step near the limit, the weights
# are still on the move after ten thousand cycles. This chapter jumps to the end of those curves in
# one step, and then asks how many digits of the answer can be believed.
#
# **You need:** [chapter 2](02_linear_approximator.ipynb), and the product, transpose and inverse of
# matrices.
#
# **You will derive:** equations (13.25) to (13.28).

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from approx_lib.book.data import load
from approx_lib.book.sliders import explore
from approx_lib.book.style import BLACK, BLUE, GREEN, GREY, ORANGE, RED, use_style

use_style()
longley = load("datasets", "longley")
X, y = longley.drop(columns="Employed"), longley["Employed"].to_numpy()


# %%
def with_constant(X):
    return np.column_stack([X, np.ones(len(X))])


standard_Phi = with_constant((X - X.mean()) / X.std(ddof=0))
beta = 1.8 / np.linalg.eigvalsh(standard_Phi.T @ standard_Phi).max()
path = [np.zeros(7)]
for _ in range(100_000):
    path.append(path[-1] + beta * (y - standard_Phi @ path[-1]) @ standard_Phi)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: collinear features, and slow descent
fig, (left, right) = plt.subplots(1, 2, figsize=(8.5, 3.9))
cycles = np.unique(np.geomspace(1, 100_000, 200).astype(int))
for j, name in enumerate(X):
    left.plot(X["Year"], standard_Phi[:, j], lw=1.5, label=name)
    right.semilogx(cycles, [path[t][j] for t in cycles], lw=1.5)
left.set(xlabel="year", ylabel="standardised value", title="Four of the six features rise together")
left.set_xticks(range(1947, 1963, 5))
right.set(xlabel="cycle", ylabel="weight", title="So their weights take an age to settle")
fig.legend(loc="outside lower center", ncols=6, columnspacing=1, handlelength=1.2)
plt.show()

# %% [markdown]
# ## One equation for each example
#
# A statistician would call this chapter's subject *linear regression*, and would be surprised that
# we took so long to reach it. The hypothesis and the error function are those of chapter 2. All
# that is new is that we solve for the best weights, where before we crept towards them. (Fitting
# the enzyme's curve in chapter 3 was *nonlinear regression*, for which creeping is in general the
# only way.)
#
# Begin by asking for too much. We would like the hypothesis to be exactly right on every example:
#
# $$
# \sum_{i=0}^{n} \phi_i(x) \, w_i = f(x) \qquad (13.25)
# $$
#
# That is one linear equation for each $x \in T$, and the unknowns are the $n + 1$ weights. Stack
# the feature vectors as the rows of $\Phi$, and the targets as the column $y$. (The lecture calls
# them $\phi(T)$ and $f(T)$.) Each row of a matrix product is one of those sums, so all the
# equations together are
#
# $$
# \Phi \, w = y \qquad (13.26)
# $$
#
# With two examples and two weights we can have what we ask for. The points $(0, 1)$ and $(1, 2)$
# lie on the line $x + 1$. Add a third point, $(2, 6)$, and no line will do.

# %% tags=["check-13.25", "check-13.26"]
tiny_Phi, tiny_y = with_constant([0, 1, 2]), np.array([1.0, 2, 6])
w = np.linalg.solve(tiny_Phi[:2], tiny_y[:2])
assert np.allclose(w, [1, 1])
assert np.allclose(tiny_y - tiny_Phi @ w, [0, 0, 3])
print("errors of the line through the first two points:", tiny_y - tiny_Phi @ w)


# %% [markdown]
# ## The normal equations
#
# With more examples than weights, we settle for the least squared error (13.2). Chapter 2 showed
# that this minimum is wherever the batch delta rule (13.14) stops moving:
#
# $$
# \sum_{x \in T} \big(f(x) - h_w(x)\big) \, \phi(x) = 0
# $$
#
# The errors form the column $y - \Phi w$. The feature vectors are the columns of $\Phi^\top$, and
# multiplying a matrix by a vector adds up its columns with those numbers as coefficients. So the
# sum is $\Phi^\top (y - \Phi w)$. Set it to zero, and move one term across:
#
# $$
# \Phi^\top \Phi \, w = \Phi^\top y \qquad (13.27)
# $$
#
# These are the *normal equations*. They look like (13.26) multiplied on the left by $\Phi^\top$,
# which is how the lecture gets them, and the derivation tells us why that trick gives the *best*
# weights. There are now exactly as many equations as unknowns. If the square matrix
# $\Phi^\top \Phi$ has an inverse, multiply both sides by it:
#
# $$
# w = \big(\Phi^\top \Phi\big)^{-1} \Phi^\top y \qquad (13.28)
# $$


# %%
def by_inverse(Phi, y):
    return np.linalg.inv(Phi.T @ Phi) @ Phi.T @ y


# %% [markdown]
# For the three points, $\Phi^\top \Phi$ holds $\sum x^2 = 5$, $\sum x = 3$ and the count, 3. On the
# right are $\sum x f = 14$ and $\sum f = 9$. So $5 w_0 + 3 w_1 = 14$ and $3 w_0 + 3 w_1 = 9$.
# Subtracting gives $w_0 = 2.5$, and then $w_1 = 0.5$. On Longley's table, the formula must land
# where a hundred thousand cycles of descent were heading.

# %% tags=["check-13.27", "check-13.28"]
assert (tiny_Phi.T @ tiny_Phi).tolist() == [[5, 3], [3, 3]]
assert (tiny_Phi.T @ tiny_y).tolist() == [14, 9]
assert np.allclose(by_inverse(tiny_Phi, tiny_y), [2.5, 0.5])
assert np.allclose(by_inverse(standard_Phi, y), path[-1], atol=1e-4)

# %% [markdown]
# ### Why they are called normal
#
# *Normal* here means *perpendicular*, and two vectors are perpendicular when their dot product is
# zero. Think of $y$ as one arrow, with a coordinate for each example, and of each feature's column
# as another. The predictions $\Phi w$ can be any mixture of the columns, so they fill a flat
# surface. The point of that surface nearest to $y$ is the one straight below it, its *projection*,
# where the error is perpendicular to every column. That is just what $\Phi^\top (y - \Phi w) = 0$
# says. With two examples and one feature, we can draw it.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: least squares as a projection
column, target = np.array([3.0, 1.0]), np.array([1.0, 3.0])
foot = column * by_inverse(column[:, None], target)
assert np.isclose((target - foot) @ column, 0)
fig, ax = plt.subplots(figsize=(6, 4))
ax.axline((0, 0), column, color=GREY, lw=1)
for tip, tail, colour in [
    (column, (0, 0), GREY),
    (target, (0, 0), BLACK),
    (foot, (0, 0), BLUE),
    (target, foot, RED),
]:
    ax.annotate(
        "", tip, tail, arrowprops=dict(arrowstyle="-|>", color=colour, lw=2, shrinkA=0, shrinkB=0)
    )
along, up = 0.2 * column / np.hypot(*column), 0.2 * (target - foot) / np.hypot(*(target - foot))
ax.plot(*np.array([foot + along, foot + along + up, foot + up]).T, color=RED, lw=1)
ax.text(0.9, 3.05, "targets $y$", ha="right")
ax.text(1.55, 1.8, r"errors $y - \Phi w$", color=RED)
ax.text(1.3, 0.15, r"predictions $\Phi w$", color=BLUE)
ax.text(2.9, 0.65, r"the feature's column $\Phi$", color=GREY)
ax.set(xlim=(-0.4, 5), ylim=(-0.3, 3.4), aspect="equal", xlabel="example 0", ylabel="example 1")
ax.set_title("The best predictions leave errors at right angles to the features")
plt.show()

# %% [markdown]
# ## The formula loses digits
#
# Equation (13.28) is exact on paper. A computer carries about 16 significant digits, and we can
# count how many survive. For Longley's table in its own units, SymPy gives the true weights by
# working in exact fractions. A relative error of $10^{-k}$ means $k$ correct digits, and we count
# them for the worst weight.

# %%
import sympy

Phi = with_constant(X)
exact_Phi, exact_y = (sympy.Matrix(a).applyfunc(sympy.Rational) for a in (Phi, y))
true_w = np.array((exact_Phi.T * exact_Phi).LUsolve(exact_Phi.T * exact_y), dtype=float).ravel()


def correct_digits(w, true_w):
    return -np.log10(np.clip(np.abs(w / true_w - 1).max(), 1e-16, 1))


# %% tags=["erratum-normal-equations-lose-digits"]
assert 3 < correct_digits(by_inverse(Phi, y), true_w) < 10
print(f"condition number of Φ: {np.linalg.cond(Phi):.0e}")
print(f"after standardising: {np.linalg.cond(standard_Phi):.0f}")

# %% [markdown]
# Of the 16 digits, fewer than 10 are left; just how many depends on the processor. The culprit is
# the *condition number*: the ratio of the most that a matrix stretches any direction to the least.
# Solving a system can magnify rounding errors by that ratio, so a condition number of $10^k$ puts
# up to $k$ digits at risk, and for $\Phi$ that is seven. But $\Phi^\top \Phi$ stretches everything
# twice. Its condition number is the *square* of that of $\Phi$, which doubles the digits at risk,
# to fourteen, before the solving has even begun.
#
# Most of Longley's condition number comes from its units and offsets, such as years that all lie
# near 1950, and standardising removes that part. What is left, about a hundred, is due to the
# series saying the same thing, and no change of units will remove it.
#
# ### Solving without squaring
#
# When the condition number is large, the cure is not to form $\Phi^\top \Phi$ at all. Any matrix
# with independent columns can be factored as $\Phi = QR$. The columns of $Q$ are perpendicular and
# of length 1, so that $Q^\top Q$ is the identity, and $R$ is square and zero below its diagonal.
# (Take the columns of $\Phi$ in turn, and subtract from each its projections on the earlier ones:
# the picture above, repeated.) Substitute into (13.27):
#
# $$
# R^\top Q^\top Q R \, w = R^\top Q^\top y
# \quad \Longrightarrow \quad R^\top R \, w = R^\top Q^\top y
# \quad \Longrightarrow \quad R \, w = Q^\top y
# $$
#
# The first arrow uses $Q^\top Q = I$, the identity. The second cancels $R^\top$ from both sides,
# and doing that on paper costs no digits. What is left needs no inverse. Since $R$ is a triangle,
# the last equation has one unknown, the one above it has one more, and so on upwards. On Longley's
# table this keeps more than 10 digits.

# %%
from scipy.linalg import solve_triangular


def by_qr(Phi, y):
    Q, R = np.linalg.qr(Phi)
    return solve_triangular(R, Q.T @ y)


assert np.allclose(by_qr(tiny_Phi, tiny_y), [2.5, 0.5])
assert correct_digits(by_qr(Phi, y), true_w) > 10


# %% [markdown]
# Polynomials make a harder test, since on $[0, 1]$ the powers $x^9$ and $x^{10}$ look much alike.
# The target is $1 + x + \dots + x^d$ at 50 points, with no noise, so every true weight is 1. Guess
# the degree $d$ at which (13.28) gets not even the first digit right, and then move the slider
# there.


# %%
def polynomial_problem(degree):
    Phi = with_constant(np.linspace(0, 1, 50)[:, None] ** np.arange(1, degree + 1))
    return Phi, Phi.sum(axis=1)


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: digits lost
degrees, solvers = range(1, 15), [("the inverse (13.28)", by_inverse, RED), ("QR", by_qr, BLUE)]


def draw_digits(degree):
    fig, (left, right) = plt.subplots(1, 2, figsize=(8.5, 3.7))
    for (name, solve, colour), size in zip(solvers, (8, 4)):
        digits = [correct_digits(solve(*polynomial_problem(d)), 1) for d in degrees]
        left.plot(degrees, digits, "o-", color=colour, label=name)
        by_power = np.roll(solve(*polynomial_problem(degree)), 1)  # the constant comes first
        right.plot(by_power, "o", color=colour, ms=size)
    left.axvline(degree, color=GREY, ls=":")
    left.set(xlabel="degree", ylabel="correct digits, worst weight", xticks=degrees[1::2])
    left.set_title("The inverse loses digits twice as fast")
    left.legend()
    right.axhline(1, color=BLACK, lw=1, zorder=0)
    right.set_xticks(range(degree + 1))
    right.set(
        xlabel="power of $x$", ylabel="weight", title=f"Degree {degree}: every weight should be 1"
    )
    right.set_ylim(min(0, right.get_ylim()[0]), max(2, right.get_ylim()[1]))
    return fig


explore(draw_digits, degree=(degrees, 11))

# %% [markdown]
# By degree 11 the formula returns nonsense, with no warning. QR still has six digits or more of
# every weight, from the same data and the same arithmetic.

# %%
assert correct_digits(by_inverse(*polynomial_problem(11)), 1) < 1
assert correct_digits(by_qr(*polynomial_problem(11)), 1) > 6


# %% [markdown]
# ## When there is no inverse
#
# The lecture is careful to say "if possible" of the inversion. It is impossible whenever one column
# is a mixture of the others, and that is an everyday event. To use a nominal attribute such as a
# colour in a linear hypothesis, we give each of its values an *indicator*, which is 1 for that
# value and 0 for the others ([chapter 7](07_nearest_neighbours.ipynb) returns to this). Every
# example has exactly one colour, so the indicators add up to the constant feature.
#
# Then many weight vectors make the very same predictions: add 1 to the weight of every colour, and
# take 1 from the intercept. One would hope for an error message. Let us see, on 200 small tables
# with one number and three colours. Each has a target that can be fitted exactly, so a right answer
# has no error.


# %%
def table_with_colours(seed):
    rng = np.random.default_rng(seed)
    number, colour = rng.normal(size=30), rng.permutation(np.repeat([0, 1, 2], [13, 9, 8]))
    indicators = np.eye(3)[colour]
    return with_constant(np.column_stack([number, indicators])), 2 * number + colour


def outcome(solve, Phi, y):
    try:
        return "right" if np.allclose(Phi @ solve(Phi, y), y) else "silently wrong"
    except np.linalg.LinAlgError:
        return "error raised"


# %% tags=["erratum-singular-indicators"]
by_formula = [outcome(by_inverse, *table_with_colours(seed)) for seed in range(200)]
assert by_formula.count("silently wrong") > 40


# %% [markdown]
# On many of the tables there is no message, and the answer is wrong. (The figure below has the
# counts.) Rounding has turned the zero that should have stopped the inversion into something like
# $10^{-16}$, and the formula has divided by it without a murmur. QR is no cure, as $R$ has the same
# zero on its diagonal.
#
# We need a rule for choosing among the equally good answers, and the natural one is to take the
# *shortest* weight vector. The *singular value decomposition* finds it. It writes
# $\Phi = U S V^\top$, where the columns of $V$ are perpendicular directions in the space of
# weights, the diagonal matrix $S$ says how much $\Phi$ stretches each of them, and the columns of
# $U$ are where they end up. To solve $\Phi w = y$, undo the three factors in turn: multiply $y$ by
# $U^\top$, divide by the stretches, and multiply by $V$. A direction that is not stretched at all
# has no effect on the predictions, so we give it no weight.


# %%
def by_svd(Phi, y):
    U, stretches, Vt = np.linalg.svd(Phi, full_matrices=False)
    real = stretches > 1e-12 * stretches[0]
    return Vt[real].T @ (U[:, real].T @ y / stretches[real])


shortest = [outcome(by_svd, *table_with_colours(seed)) for seed in range(200)]
assert shortest == ["right"] * 200

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: a singular system
fig, (left, right) = plt.subplots(1, 2, figsize=(8.5, 3.6), width_ratios=[1.1, 1])
kinds = ["right", "error raised", "silently wrong"]
for shift, results, name, colour in [
    (-0.2, by_formula, "the inverse", RED),
    (0.2, shortest, "shortest", BLUE),
]:
    bars = left.bar(np.arange(3) + shift, [results.count(k) for k in kinds], 0.4, color=colour)
    bars.set_label(name)
    left.bar_label(bars)
left.set(
    xticks=range(3),
    xticklabels=kinds,
    ylabel="tables",
    ylim=(0, 260),
    title="200 tables with indicators",
)
left.legend(ncols=2, loc="upper right")
W0, W1 = np.meshgrid(np.linspace(-1, 3, 50), np.linspace(-1, 3, 50))
right.contour(W0, W1, np.abs(W0 + W1 - 2), [0.7, 1.4, 2.1, 2.8], colors=GREY, linewidths=0.6)
right.axline((0, 2), (2, 0), color=ORANGE, label="all of these fit exactly")
best = by_svd(np.array([[1.0, 1], [2, 2]]), np.array([2.0, 4]))
right.plot([0, best[0]], [0, best[1]], "o-", color=BLUE, markevery=[1], ms=8, label="the shortest")
right.set(xlabel="$w_0$", ylabel="$w_1$", aspect="equal", title="Two copies of one feature")
right.legend(loc="upper right", frameon=True, framealpha=1, edgecolor="none")
plt.show()

# %% [markdown]
# On the right is the simplest case, a feature entered twice. The bowl has become a trough, and the
# shortest solution shares the weight equally. The same rule serves when there are fewer examples
# than weights, as there will be in the small neighbourhoods of chapter 8 and the small regions of
# chapter 10. It has one catch: "not stretched at all" is judged against the largest stretch, so a
# real feature in tiny units can be mistaken for rounding. Standardise first (exercise 2).
#
# Rounding can also be in the table before we read it. Many files store numbers in *single
# precision*, with about seven digits. A column that is the sum of two others then misses that sum
# in its last digit, and to the arithmetic this looks like a faint feature of its own.

# %%
one, other, chance = np.random.default_rng(0).normal(size=(3, 100))
stored = np.column_stack([one, other, one + other]).astype(np.float32).astype(float)
trusting, wary = (np.linalg.lstsq(stored, one + chance, rcond=cut)[0] for cut in (1e-12, 1e-6))
assert np.abs(trusting).max() > 1e4 and np.abs(wary).max() < 1
print(f"largest weight with the faint feature: {np.abs(trusting).max():,.0f}")
print(f"without it: {np.abs(wary).max():.1f}")

# %% [markdown]
# Here `rcond` is the share of the largest stretch below which a direction is left out. The faint
# feature fits a little of the noise, with enormous weights that cancel on these rows and on no row
# that breaks the sum. Yet in double precision a direction just as faint can be real. So the library
# notices which columns hold only numbers of single precision, and leaves out any direction that
# their rounding alone could have made.
#
# ## Many examples are no obstacle
#
# The lecture concludes that the cost of inversion confines the method to small training sets, and
# that large ones call for the delta rule. But look at the size of the matrix being inverted.

# %% tags=["erratum-cost-of-inversion"]
rng = np.random.default_rng(0)
big_Phi = with_constant(rng.normal(size=(1_000_000, 10)))
big_y = big_Phi @ np.arange(11) + rng.normal(size=len(big_Phi))
print("a million examples; the matrix to invert is", (big_Phi.T @ big_Phi).shape)
print(f"multiplications to form it: {len(big_Phi) * 11**2:,}; to invert it: about {11**3:,}")

# %% [markdown]
# Its size depends on the features alone. The whole cost of the normal equations is about
# $\lvert T \rvert n^2 + n^3$ multiplications, against $2 \lvert T \rvert n$ for each cycle of the
# delta rule. So the exact answer costs as much as about $n / 2$ cycles when examples far outnumber
# features, and QR about twice that. What favours iteration is many *features*, above all ones that
# are mostly zero.
#
# Nor need the examples fit in memory. Put $y$ beside $\Phi$ as one more column, and factor that
# wider matrix as $QR$. Multiplying it by the vector $(-w, 1)$ gives the errors, $y - \Phi w$. Since
# $Q^\top Q = I$, the factor $Q$ changes no lengths, so multiplying $R$ alone by $(-w, 1)$ gives a
# vector with the same sum of squares. In other words the $n + 2$ rows of $R$, read as examples,
# have the same error function as the whole training set, and can stand in for it. When more
# examples come, stack them underneath and factor again.

# %%
summary = np.empty((0, 12))
for chunk in np.array_split(np.column_stack([big_Phi, big_y]), 200):
    summary = np.linalg.qr(np.vstack([summary, chunk]), mode="r")
streamed = by_svd(summary[:, :-1], summary[:, -1])
assert np.allclose(streamed, by_inverse(big_Phi, big_y))
print("all that was kept:", summary.shape)

# %% [markdown]
# ## The same method in the library
#
# One more trick wins back some of the digits that rounding has cost. If our weights are slightly
# off, their errors still hold a little that a linear hypothesis can explain. So we solve again with
# the errors as the targets, and add the result to the weights. This is *iterative refinement*. The
# correction is as inexact as the first answer, but it is small, and so are its mistakes. It even
# improves the inverse.

# %%
first = by_inverse(Phi, y)
refined = first + by_inverse(Phi, y - Phi @ first)
assert correct_digits(refined, true_w) > correct_digits(first, true_w) + 2

# %% [markdown]
# `LeastSquaresRegressor` joins these pieces. It standardises, reduces the examples to a small
# triangle, takes the shortest solution, and refines it once if the problem is ill conditioned. For
# the triangle it tries the normal equations first, since they are quicker than QR and, on
# well-conditioned columns, as good. It keeps their result only if no column is nearly a mixture of
# the earlier ones. `partial_fit` is the loop above.
#
# Two things come from chapter 2. A wild cell counts as missing, unless you pass
# `wild_cells="keep"`. And when labels run into thousands, so that even the triangle would be too
# large, the weights are found by conjugate gradients.

# %%
from approx_lib import LeastSquaresRegressor


def by_library(Phi, y):
    model = LeastSquaresRegressor().fit(Phi[:, :-1], y)
    return np.append(model.coef_, model.intercept_)


# %%
assert correct_digits(by_library(Phi, y), true_w) > 10
assert correct_digits(by_library(*polynomial_problem(11)), 1) > 6
assert outcome(by_library, *table_with_colours(0)) == "right"

in_chunks = LeastSquaresRegressor()
for rows in np.array_split(np.arange(len(big_y)), 10):
    in_chunks.partial_fit(big_Phi[rows, :-1], big_y[rows])
assert np.allclose(np.append(in_chunks.coef_, in_chunks.intercept_), streamed)

# %% [markdown]
# ## On real data
#
# Back to the cars of chapter 2, now with their origin as a nominal attribute. A data frame goes in
# as it is, and the indicators are made for us. The errors there formed a curve, so we also try
# predicting *gallons per mile*, which physics suggests should grow in proportion to mass, and turn
# the result back. The table shows the weights for miles per gallon.

# %%
auto = load("ISLR", "Auto")
auto["origin"] = auto["origin"].map({1: "America", 2: "Europe", 3: "Japan"})
cars, mpg = auto[["weight", "horsepower", "year", "origin"]], auto["mpg"].to_numpy()
held_out = np.arange(len(mpg)) % 4 == 0
direct = LeastSquaresRegressor().fit(cars[~held_out], mpg[~held_out])
inverted = LeastSquaresRegressor().fit(cars[~held_out], 1 / mpg[~held_out])
pd.DataFrame({"mpg": direct.coef_}, index=direct.terms_)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: two targets for the same cars
fig, axes = plt.subplots(1, 2, figsize=(8.5, 3.8), sharex=True, sharey=True)
guesses = {
    "linear in miles per gallon": direct.predict(cars),
    "linear in gallons per mile": 1 / inverted.predict(cars),
}
misses = [np.sqrt(np.mean((mpg - guess)[held_out] ** 2)) for guess in guesses.values()]
assert misses[1] < misses[0]
for ax, (name, guess), miss, colour in zip(axes, guesses.items(), misses, (ORANGE, GREEN)):
    ax.axline((10, 10), slope=1, color=BLACK, lw=1)
    ax.plot(guess[held_out], mpg[held_out], "o", color=colour)
    ax.set(xlabel="predicted mpg", title=f"{name}: RMSE {miss:.1f}")
axes[0].set_ylabel("true mpg, held-out cars")
plt.show()

# %% [markdown]
# Only the differences between the three origins' weights mean anything, as we saw: at equal mass,
# power and year, an American car goes about two miles less on a gallon. And the same solver, asked
# a better question, follows the curve that defeated it. Least squares settles the weights. What is
# left to get right is the features, and those are our next subject.
#
# **Choose least squares** whenever the hypothesis is linear in its weights and there are no more
# than a few thousand of them. There is no step to tune and no convergence to wait for. **Do not**
# when old examples should fade, when there are nearly as many features as examples (the exact fit
# is then a fit to the noise; see exercise 4), or when the targets hold gross errors, which squaring
# magnifies.
#
# ## Recap
#
# - Asking for no error gives one equation per example, (13.25) and (13.26), usually with no
#   solution.
# - Asking for the least squared error gives the normal equations (13.27): the errors must be
#   perpendicular to every feature. Their solution (13.28) is where the delta rule was heading.
# - As a recipe, (13.28) squares the condition number. Use QR.
# - With dependent columns it can fail silently. Take the shortest solution.
# - The cost is linear in the number of examples, and the memory does not depend on it.
#
# ## Exercises
#
# **1.** Use the normal equations to show that, with a constant feature, the errors of the best
# hypothesis add up to zero, and that it predicts the mean target at the mean features. Check both
# on Longley's `Phi` and `y`.

# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 1
# The errors are perpendicular to every column, and the constant's column is all ones, so their sum
# is zero. Divide Σ f = Σ wᵀφ by |T|, and the mean target is wᵀ times the mean features.
w = by_qr(Phi, y)
assert np.isclose((y - Phi @ w).sum(), 0, atol=1e-8) and np.isclose(Phi.mean(axis=0) @ w, y.mean())

# %% [markdown]
# **2.** What breaks in `by_svd` if the units differ wildly? Take the four examples
# $(a, b) = (\pm 10^7, \pm 10^{-7})$ with $f = 10^{-7} a + 10^{7} b$, and no constant. Explain the
# weights that you get, and repair the method.

# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 2
# The two stretches differ by a factor of 1e14, so b is thrown away as rounding, although it carries
# half of the target. Divide each column by its length, solve, and divide the weights likewise.
corners = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]]) * [1e7, 1e-7]
values, lengths = corners @ [1e-7, 1e7], np.linalg.norm(corners, axis=0)
assert abs(by_svd(corners, values)[1]) < 1
assert np.allclose(by_svd(corners / lengths, values) / lengths, [1e-7, 1e7], atol=0)

# %% [markdown]
# **3.** *Weighted* least squares minimises $\sum_x \frac{1}{2} s_x (f(x) - h_w(x))^2$ for given
# $s_x > 0$; chapter 8 is built on it. Turn it into an ordinary problem for `by_qr`. On the three
# tiny points, check that $s = (1, 1, 3)$ acts like three copies of the last point.

# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 3
# s (f - wᵀφ)² = (√s f - wᵀ √s φ)², so multiply each row and its target by √s.
s = np.array([1, 1, 3])
weighted = by_qr(tiny_Phi * np.sqrt(s)[:, None], tiny_y * np.sqrt(s))
assert np.allclose(weighted, by_qr(tiny_Phi.repeat(s, axis=0), tiny_y.repeat(s)))
model = LeastSquaresRegressor().fit(tiny_Phi[:, :1], tiny_y, counts=s)
assert np.allclose(weighted, [model.coef_[0], model.intercept_])

# %% [markdown]
# **4.** *Ridge regression* adds the penalty $\frac{1}{2} \lambda \lVert w \rVert^2$ to the error
# function, for a chosen $\lambda > 0$, to keep the weights small; the model trees of chapter 11
# rely on it. Derive its normal equations. On `table_with_colours(0)`, check that they can be solved
# although (13.27) cannot, and that for $\lambda = 10^{-6}$ they give nearly the shortest solution.

# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 4
# The penalty adds λ w to the gradient, so Φᵀ(y - Φw) = λ w, or (ΦᵀΦ + λ I) w = Φᵀy. Every
# eigenvalue is raised by λ, so none is zero, and among equal fits the shortest pays least.
colours_Phi, colours_y = table_with_colours(0)
ridge = np.linalg.solve(colours_Phi.T @ colours_Phi + 1e-6 * np.eye(5), colours_Phi.T @ colours_y)
assert np.allclose(ridge, by_svd(colours_Phi, colours_y), atol=1e-5)

# %% [markdown]
# Next: [5. Expanded representations](05_expanded_representations.ipynb)
