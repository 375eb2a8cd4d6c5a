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
# # 0. How to read this book
#
# To test a helmet, a motorcycle crash is simulated and the acceleration of the head is recorded, in
# units of gravity, g. The 133 readings are below. (They are R's `mcycle`, from B. W. Silverman's
# paper of 1985 on spline smoothing.) What was the acceleration at 22.5 milliseconds, where there is
# no reading?
#
# Your eye has already drawn a curve through the points and read off an answer. This book is about
# how a program can do that, in one dimension or a hundred, and about what to do when the columns
# that it is given are the wrong ones to draw a curve through.
#
# **You need:** Python, NumPy and first-year calculus. Each chapter says what else it needs, which
# is at most a little matrix algebra or probability.

# %%
import matplotlib.pyplot as plt
import numpy as np

from approx_lib.book.data import load
from approx_lib.book.sliders import explore
from approx_lib.book.style import BLACK, BLUE, GREEN, GREY, ORANGE, RED, use_style

use_style()
crash = load("MASS", "mcycle")
X, y = crash[["times"]].to_numpy(), crash["accel"].to_numpy()


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: the crash
def draw_crash(ax, title):
    ax.plot(X, y, "o", color=GREY, ms=3)
    ax.set(xlabel="time after impact (ms)", ylim=(-160, 100), title=title)


assert 22.5 not in X
fig, ax = plt.subplots()
draw_crash(ax, "What happened between the readings?")
ax.axvline(22.5, color=RED, ls=":")
ax.set_ylabel("acceleration (g)")
plt.show()

# %% [markdown]
# ## Where the book comes from
#
# It follows two lectures from Paweł Cichosz's course *Metody odkrywania wiedzy* (Methods of
# knowledge discovery, 2001/2002): lecture 13, on function approximation, and lecture 9, on
# constructive induction. The choice of methods and the equations are his. The words, the code, the
# experiments and any mistakes in them are ours.
#
# Equations keep their numbers, so (13.15) is equation 15 of lecture 13. A few are misprinted in the
# lectures, or are right on paper and unsafe on a computer. We run each of those as printed, watch
# it fail, and mend it.
#
# ## Function approximation
#
# Each thing that we make a prediction about is an *example*: here, a moment of the crash. It is
# described by its *attributes*, the columns of a table; here there is only the time. Attributes
# that are numbers are also called *features*.
#
# An unknown *target function* $f$ gives each example $x$ a number. We are shown its values on a
# *training set* $T$, and must produce a *hypothesis* $h$, a function that is close to $f$ on
# examples that we have not seen. The program that does so is a *learner*.
#
# Chapters 1 to 11 present four families of learners. Here is one of each, from the book's library,
# `approx_lib`. They are all used as in scikit-learn: `fit(X, y)` learns from a table `X` with one
# row per example and the targets `y`, and `predict(X)` applies the hypothesis.

# %%
from approx_lib import CMACRegressor, KernelRegressor, LeastSquaresRegressor, ModelTreeRegressor

methods = {
    "Fit a formula (chapters 1–4)": LeastSquaresRegressor(),
    "Make many features (5–6)": CMACRegressor(random_state=0),
    "Remember the examples (7–9)": KernelRegressor(),
    "Divide and fit (10–11)": ModelTreeRegressor(),
}
for model in methods.values():
    model.fit(X, y)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: four families of methods
grid = np.linspace(X.min(), X.max(), 500)[:, None]
fig, axes = plt.subplots(2, 2, figsize=(8.5, 5.6), sharex=True, sharey=True)
for ax, (name, model), colour in zip(axes.flat, methods.items(), (RED, ORANGE, BLUE, GREEN)):
    draw_crash(ax, name)
    ax.plot(grid, model.predict(grid), color=colour)
    ax.set_ylabel("acceleration (g)")
    ax.label_outer()
answers = [model.predict([[22.5]])[0] for model in methods.values()]
assert answers[0] > -50 and all(-130 < answer < -100 for answer in answers[1:])
plt.show()


# %% [markdown]
# The formula, here a straight line, is only as good as our guess at its form. The other three need
# no such guess, and all put the acceleration at 22.5 ms near the readings beside it, at about −115 g. The second makes many simple
# features, each saying whether the time lies in some interval, and learns how much each should add
# to the prediction. The third keeps the examples, and averages those near the question. The fourth
# cuts the range into pieces and fits a line to each.
#
# ## Fitting is not predicting
#
# It is easy to do well on the training set: just memorise it. So throughout the book we *hold out*
# some examples, learn from the rest, and measure the error on the ones held out. Our usual measure
# is the *root mean squared error* (RMSE), which is in the units of the target. Here we hold out
# every third reading.


# %%
def rmse(model, X, y):
    return np.sqrt(np.mean((y - model.predict(X)) ** 2))


held_out = np.arange(len(y)) % 3 == 1

# %% [markdown]
# The third method has a knob, the width of the window over which it averages. It learns from the
# grey points below, and is tested on the orange ones. Before you move the slider, guess: which
# width has the least error on the training set? Is it the one you would trust?

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: too narrow, too wide
widths = [0.1, 0.2, 0.4, 0.7, 1.0, 1.5, 2.0, 3.0, 5.0, 8.0, 15.0]
fits = [KernelRegressor(bandwidth=k, scale=None).fit(X[~held_out], y[~held_out]) for k in widths]
seen, unseen = ([rmse(fit, X[rows], y[rows]) for fit in fits] for rows in (~held_out, held_out))
assert np.argmin(seen) == 0 and 1 <= widths[np.argmin(unseen)] <= 3


def draw_width(width):
    fig, (left, right) = plt.subplots(1, 2, figsize=(8.5, 3.7))
    draw_crash(left, f"A width of {width:g} ms")
    left.plot(X[held_out], y[held_out], "o", color=ORANGE, ms=3.5)
    left.plot(grid, fits[widths.index(width)].predict(grid), color=BLUE, lw=1.5)
    left.set_ylabel("acceleration (g)")
    right.semilogx(widths, seen, "o-", color=GREY, label="training examples")
    right.semilogx(widths, unseen, "o-", color=ORANGE, label="held-out examples")
    right.axvline(width, color=BLUE, ls=":")
    right.set(
        xlabel="width (ms)", ylabel="RMSE (g)", ylim=(0, 55), title="Only one curve tells the truth"
    )
    right.legend(loc="upper center")
    return fig


explore(draw_width, width=(widths, 0.2))

# %% [markdown]
# The narrowest window wins on the training set by following the noise, which is called
# *overfitting*. The widest misses the shape, which is *underfitting*. The held-out error is least
# in between. Every method in this book has a knob of this kind somewhere.
#
# When examples are too few to spare, we use *cross-validation*: cut them into several *folds*, hold
# out each fold in turn, and pool the errors.
#
# ## Constructive induction
#
# Sometimes the learner is fine and the description is at fault. Below, the target is a *class*, not
# a number: does a rectangle lie on its side or stand on end? Our learner is a *decision tree*. It
# asks a series of questions of the form "is this attribute above that value?", and each series ends
# in a *leaf*, which names a class. From the width and the height it must build a staircase. Given
# their difference, it needs one question.

# %%
from approx_lib import TreeClassifier

sides = np.random.default_rng(0).uniform(1, 10, size=(300, 2))
difference = sides[:, :1] - sides[:, 1:]
is_lying = difference[:, 0] > 0
given = TreeClassifier().fit(sides, is_lying)
constructed = TreeClassifier().fit(difference, is_lying)
assert constructed.n_leaves_ == 2 and given.n_leaves_ > 8

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: the same learner with a better attribute
W, H = np.meshgrid(np.linspace(1, 10, 300), np.linspace(1, 10, 300))
plane = np.column_stack([W.ravel(), H.ravel()])
verdicts = [given.predict(plane), constructed.predict(plane[:, :1] - plane[:, 1:])]
fig, axes = plt.subplots(1, 2, figsize=(8.5, 4.4), sharey=True)
for ax, verdict, tree, name in zip(
    axes, verdicts, (given, constructed), ("width and height", "width − height")
):
    ax.plot(*sides[is_lying].T, "s", color=BLUE, ms=3, label="lying")
    ax.plot(*sides[~is_lying].T, "^", color=ORANGE, ms=3.5, label="standing")
    ax.contour(W, H, verdict.reshape(W.shape).astype(float), [0.5], colors=BLACK)
    ax.set(xlabel="width", aspect="equal", title=f"From {name}: {tree.n_leaves_} leaves")
axes[0].set_ylabel("height")
fig.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=2)
plt.show()

# %% [markdown]
# The black line is where each tree changes its answer. The new attribute holds no information that
# the old ones lacked. It only makes the truth easy to say. Finding such changes automatically, by
# removing, merging and inventing attributes, is *constructive induction*, the subject of chapters
# 12 to 15.
#
# ## A map of the chapters
#
# | Chapter | The question | Equations |
# |---|---|---|
# | [1. Gradient descent](01_gradient_descent.ipynb) | How can errors improve weights? | 13.1–9 |
# | [2. The linear approximator](02_linear_approximator.ipynb) | How large a step is safe? | 13.10–19 |
# | [3. Nonlinear approximators](03_nonlinear_approximators.ipynb) | What if a line will not do? | 13.20–24 |
# | [4. Least squares](04_least_squares.ipynb) | Can we jump to the answer? | 13.25–28 |
# | [5. Expanded representations](05_expanded_representations.ipynb) | Can features make any target linear? | 13.29–31 |
# | [6. CMAC](06_cmac.ipynb) | Can very many features be cheap? | 13.32, 46 |
# | [7. Nearest neighbours](07_nearest_neighbours.ipynb) | Why not just remember? | 13.33–35, 43–45 |
# | [8. Kernel and local regression](08_kernel_and_local_regression.ipynb) | How do memories make a smooth curve? | 13.36–39 |
# | [9. k-d trees](09_kd_trees_and_bounded_memory.ipynb) | How do we search, and what do we forget? | |
# | [10. Growing model trees](10_growing_model_trees.ipynb) | Where should the domain be cut? | 13.40–42 |
# | [11. Pruning and ensembles](11_pruning_and_ensembles.ipynb) | How much of a tree is real? | |
# | [12. Attributes and bias](12_attributes_and_bias.ipynb) | Which attributes matter? | 9.1–2 |
# | [13. Dependence and merging](13_dependence_and_merging.ipynb) | Which say the same thing? | 9.3–9 |
# | [14. Subset search](14_subset_search.ipynb) | Which matter only together? | |
# | [15. Constructive induction](15_constructive_induction.ipynb) | Can a learner invent attributes? | |
# | [16. A case study](16_case_study.ipynb) | Which method suits my table? | |
#
# Chapters 1, 2 and 4 are the foundation. After them, 5–6, 7–9 and 10–11 can be read in any order.
# Chapters 12–15 use the trees of 10–11. At the back are an [index of the equations](A_index.ipynb),
# the [errata](B_errata.ipynb), the full [notation](C_notation.ipynb), a
# [Polish–English glossary](D_glossary.ipynb), and a primer on
# [classification trees](G_classification_trees.ipynb) to read before chapter 12.
#
# ## Notation
#
# | Symbol | Meaning | In code |
# |---|---|---|
# | $x$, $X$ | an example; the *domain* of all possible examples | a row of the table `X` |
# | $T$, $\lvert T \rvert$ | the training set; the number of examples in it | `X`, `len(X)` |
# | $f(x)$, $h(x)$ | the target; the hypothesis | `y`, `predict` |
# | $f(x) - h(x)$ | the error, always in this order | |
# | $a(x)$ | an *attribute*: a column of any type | a column of `X` |
# | $\phi_i(x)$, $\phi(x)$ | a *feature*: an attribute that is a number; the vector of them all | `phi`, a row of `Phi` |
# | $w$, $\beta$ | the *weights*, which a learner adjusts; the size of its steps | `w`, `beta` |
# | $c(x)$ | a *concept*: a target whose values are classes | `y` |
#
# Elements are numbered from 0, as in Python. Vectors are columns, and the *transpose* $w^\top$ is
# the same numbers as a row. The sign $:=$ is assignment, Python's `=`. An attribute is *continuous*
# (a length), *ordinal* (small, medium, large) or *nominal* (a colour).
#
# ## Running a chapter
#
# Every chapter is a notebook that runs by itself, from top to bottom, with no network. In
# JupyterLab, choose *Run ▸ Run All Cells*. The sliders come alive then; without a running kernel
# you see each one's first picture.
#
# - **Equations become code.** Each is derived, written in a few lines of NumPy, and checked with
#   `assert`. A check that passes prints nothing. Change a sign and run it again, to see it bite.
# - **Then the library takes over**, once it has been shown to agree with our own code. You can read
#   it too: it is Python, and [appendix A](A_index.ipynb) names the function for each equation.
# - **The first run pauses.** The library's inner loops are compiled by numba when first used, which
#   takes some seconds for each method. The result is kept on disk, so this happens once. To step
#   through a loop in a debugger, set `NUMBA_DISABLE_JIT=1` before starting.
# - **Folded cells** hold plotting code and solutions. Click one to open it.
#
# ## Recap
#
# - Function approximation learns a numeric target from examples: by a formula, by many features, by
#   memory, or by dividing the domain.
# - Only error on held-out examples says how good a hypothesis is.
# - Constructive induction changes the attributes, so that a simple hypothesis is enough.
#
# ## Exercises
#
# **1.** Any method should beat the hypothesis that ignores $x$ and always predicts the mean target.
# Show that its RMSE on the training set is the standard deviation of `y`. Does the straight line
# beat it by as much as 10%?

# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 1
# Its errors are the deviations from the mean, and their root mean square is the standard deviation.
# The line is less than 10% better.
baseline = np.sqrt(np.mean((y - y.mean()) ** 2))
assert np.isclose(baseline, y.std())
assert 0.9 * baseline < rmse(LeastSquaresRegressor().fit(X, y), X, y) < baseline

# %% [markdown]
# **2.** Even the narrowest window did not reach zero error on the training set. Could *any*
# hypothesis? Compute the least RMSE that a function of time can have on all of `crash`.

# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 2
# No: some times have several different readings, and a function must give them one prediction. The
# best is their mean.
floor = np.sqrt(np.mean((y - crash.groupby("times")["accel"].transform("mean")) ** 2))
assert 13 < floor < 14
assert np.isclose(floor, rmse(KernelRegressor(bandwidth=0.001, scale=None).fit(X, y), X, y))

# %% [markdown]
# **3.** Construct an attribute yourself. For the rectangles in `sides`, let the class be "the area
# is over 25". Which single attribute lets `TreeClassifier` learn it with two leaves?

# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 3
# The product of the sides, or anything that rises with it, such as the sum of their logarithms.
is_large = sides.prod(axis=1) > 25
assert TreeClassifier().fit(np.log(sides).sum(axis=1, keepdims=True), is_large).n_leaves_ == 2
assert TreeClassifier().fit(sides, is_large).n_leaves_ > 4

# %% [markdown]
# Next: [1. Error, gradient descent and the delta rule](01_gradient_descent.ipynb)
