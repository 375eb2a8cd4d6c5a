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
# # 1. Error, gradient descent and the delta rule
#
# A car is doing 21 miles an hour when its driver brakes. How far does it go before it stops?
#
# In the 1920s somebody made that measurement fifty times, at speeds from 4 to 25 mph, but never
# at 21. (The table is R's `cars`, from M. Ezekiel, *Methods of Correlation Analysis*, 1930.) We
# could lay a ruler across the picture below and read off an answer. This chapter teaches a computer
# to move the ruler, by a rule so general that it also fits curves, tables of a million weights, and
# neural networks.
#
# **You need:** NumPy arrays, derivatives and the chain rule.
#
# **You will derive:** equations (13.1) to (13.9).

# %%
import matplotlib.pyplot as plt
import numpy as np

from approx_lib.book.data import load
from approx_lib.book.sliders import explore
from approx_lib.book.style import BLACK, BLUE, GREEN, GREY, ORANGE, RED, use_style

use_style()
cars = load("datasets", "cars")
speed, y = cars["speed"].to_numpy(float), cars["dist"].to_numpy(float)


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: the fifty stops
def draw_cars(ax):
    ax.plot(speed, y, "o", color=GREY)
    ax.set(xlabel="speed (mph)", ylabel="stopping distance (ft)")


fig, ax = plt.subplots()
draw_cars(ax)
ax.axvline(21, color=RED, ls=":")
ax.text(20.8, 112, "how far at 21 mph?", color=RED, ha="right")
ax.set_title("Faster cars need more room, but equal speeds give unequal distances")
plt.show()

# %% [markdown]
# ## Hypotheses made of weights
#
# Each stop is an *example* $x$, and the fifty together are the *training set* $T$. The distance is
# the *target function* $f(x)$, which we know on $T$ and nowhere else. What we learn is a
# *hypothesis* $h(x)$, a stand-in for $f$ that can be computed for any example.
#
# A hypothesis sees an example only through its *features*, a vector of numbers $\phi(x)$. We take
# two. The first is the speed, counted in tens of mph above 15. The second is always 1, for a reason
# that chapter 2 makes clear. Stacking the feature vectors as rows gives the matrix `Phi`.

# %%
Phi = np.column_stack([(speed - 15) / 10, np.ones(len(speed))])
Phi[:3]


# %% [markdown]
# A *parametric* method fixes the form of the hypothesis in advance and leaves a few numbers free.
# The form is the *mapping function* $F$, and the free numbers are the *weights* $w$:
#
# $$
# h_w(x) = F(\phi(x), w) \qquad (13.1)
# $$
#
# Once $F$ is chosen, a hypothesis *is* a weight vector, and learning means choosing that vector.
# Here are two mappings, a straight line and a curve. Each takes a matrix of features and returns
# one prediction per row.


# %%
def line(Phi, w):
    return w[0] * Phi[:, 0] + w[1] * Phi[:, 1]


def curve(Phi, w):
    return w[1] * np.exp(w[0] * Phi[:, 0])


# %% [markdown]
# By hand: at 20 mph the features are $(0.5, 1)$, so the line with weights $(30, 40)$ predicts
# $30 \cdot 0.5 + 40 = 55$ feet. At 15 mph the first feature is 0, and both mappings give $w_1$.

# %% tags=["check-13.1"]
assert line(np.array([[0.5, 1.0]]), [30, 40]) == 55
assert line(np.array([[0.0, 1.0]]), [30, 40]) == curve(np.array([[0.0, 1.0]]), [0.9, 40]) == 40


# %% [markdown]
# ## Measuring error
#
# To choose between weight vectors we need a score. On one example the *error* is $f(x) - h_w(x)$,
# positive when we predict too little. Adding the errors up will not do, because a miss of +30 feet
# would cancel one of −30. So we square them first:
#
# $$
# \varepsilon(w) = \sum_{x \in T} \frac{1}{2} \big(f(x) - h_w(x)\big)^2 \qquad (13.2)
# $$
#
# This is the *error function*. (The lecture writes $\varepsilon^f_T(h_w)$, as a reminder that it
# depends on the target and the training set too.) Absolute values would also stop the cancelling,
# but a square has a derivative everywhere, and derivatives are about to do all our work. The
# $\frac{1}{2}$ is there to cancel the 2 that differentiation will bring down.


# %%
def error(F, w, Phi, y):
    return 0.5 * np.sum((y - F(Phi, w)) ** 2)


# %% [markdown]
# We keep one tiny training set for checking by hand: the first feature is 1 and 2, and the targets
# are 3 and 5. The line with weights $(1, 0)$ predicts 1 and 2. It misses by 2 and 3, so
# $\varepsilon = \frac{1}{2}(4 + 9) = 6.5$.

# %% tags=["check-13.2"]
tiny_Phi, tiny_y, tiny_w = np.array([[1.0, 1], [2, 1]]), np.array([3.0, 5]), np.array([1.0, 0])
assert error(line, tiny_w, tiny_Phi, tiny_y) == 6.5


# %% [markdown]
# For reporting, people prefer the *root mean squared error*,
# $\text{RMSE} = \sqrt{2 \varepsilon / \lvert T \rvert}$, where $\lvert T \rvert$ is the number of
# examples. It is in the units of the target, and it rises and falls with $\varepsilon$, so the same
# weights minimise both.


# %%
def rmse(F, w):
    return np.sqrt(2 * error(F, w, Phi, y) / len(y))


# %% [markdown]
# Now be the learner yourself. On the left are the line and its misses. On the right, every point of
# the plane is a weight vector, and the contours join those of equal error: this is the *error
# surface*, seen from above. Before you move the sliders, guess: can any line bring the RMSE below
# 10 feet?


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: a line, and its place on the error surface
def draw_surface(ax, w0_range=(-10, 80), w1_range=(-10, 90)):
    W0, W1 = np.meshgrid(np.linspace(*w0_range, 80), np.linspace(*w1_range, 80))
    misses = y - W0[..., None] * Phi[:, 0] - W1[..., None]
    levels = [15.5, 17, 20, 25, 30, 40, 50]
    lines = ax.contour(W0, W1, np.sqrt(np.mean(misses**2, -1)), levels, colors=GREY, linewidths=0.8)
    ax.clabel(lines, lines.levels[2:], fmt="%g", fontsize=8)
    ax.set(xlabel="$w_0$ (feet per 10 mph)", ylabel="$w_1$ (feet at 15 mph)")
    ax.set(xlim=w0_range, ylim=w1_range)


def draw_line(w0, w1):
    fig, (left, right) = plt.subplots(1, 2, figsize=(8.5, 3.8))
    predictions = line(Phi, [w0, w1])
    left.vlines(speed, y, predictions, color=ORANGE, lw=1)
    left.plot(speed, predictions, color=BLUE)
    draw_cars(left)
    left.set(ylim=(-15, 125), title=f"RMSE {rmse(line, [w0, w1]):.1f} ft")
    draw_surface(right)
    right.plot(w0, w1, "o", color=BLUE, ms=9)
    right.set_title("The RMSE of every line")
    return fig


explore(draw_line, w0=(range(0, 75, 5), 10), w1=(range(0, 85, 5), 60))

# %% [markdown]
# None can. The surface is a bowl whose floor lies at about 15 feet. Most of that is no fault of the
# line: cars at the same speed stopped at different distances, and no function of speed alone can
# tell them apart.
#
# ### Squared error is not relative error
#
# The lecture remarks that minimising (13.2) also minimises the *relative* error,
# $\lvert f - h \rvert / \lvert f \rvert$. That is too generous. Take two examples with targets 1
# and 100, and hypotheses that are just a constant. We try every constant from 1 to 100, in halves,
# under both scores.

# %% tags=["erratum-relative-error"]
targets, constants = np.array([1.0, 100.0]), np.arange(1, 100.5, 0.5)
misses = targets - constants[:, None]
squared, relative = 0.5 * (misses**2).sum(axis=1), np.abs(misses / targets).mean(axis=1)
for name, best in [("squared", squared.argmin()), ("relative", relative.argmin())]:
    print(f"least {name} error at {constants[best]}: mean relative error {relative[best]:.3g}")


# %% [markdown]
# The constant with the least squared error is off, on average, by 25 times the target. The constant
# 1 is off by half of it. Squared error cares about large misses, and large misses tend to come with
# large targets. If being 10% off matters equally at every scale, learn the logarithm of the target,
# or change the error function as in exercise 3.
#
# ## Going downhill
#
# With two weights we could try every pair on a grid, as the picture did. With twenty weights and
# only ten values for each, that would be $10^{20}$ tries. We need to find the bottom of the bowl
# while seeing nothing but the ground under our feet.
#
# What we can feel there is the slope. The *partial derivative*
# $\partial \varepsilon / \partial w_i$ is the slope along one weight: the ordinary derivative with
# respect to $w_i$, with the other weights held still. The *gradient* $\nabla_w \varepsilon$ is the
# vector of all these slopes. If we change the weights by a small vector $\Delta_w$, each weight
# contributes its own change times its own slope:
#
# $$
# \varepsilon(w + \Delta_w) \approx \varepsilon(w)
#   + \sum_i \frac{\partial \varepsilon}{\partial w_i} \Delta_{w_i}
# $$
#
# We want that sum to be negative. It is enough to give each $\Delta_{w_i}$ the opposite sign to its
# slope, and the simplest way is to make it a negative multiple of the slope. That is *gradient
# descent*: repeat $w := w + \Delta_w$ with
#
# $$
# \Delta_w = -\beta \, \nabla_w \varepsilon(w) \qquad (13.3)
# $$
#
# or, one weight at a time,
#
# $$
# \Delta_{w_i} = -\beta \, \frac{\partial \varepsilon(w)}{\partial w_i} \qquad (13.4)
# $$
#
# The positive number $\beta$ is the *step size*, also called the *learning rate*. Put (13.4) into
# the sum above and it becomes $-\beta \sum_i (\partial \varepsilon / \partial w_i)^2$, minus a sum
# of squares. So the error falls unless every slope is zero, provided that the step is small enough
# for the $\approx$ to hold.
#
# We can test this before we know any formula for the slopes. Nudge one weight up and down, and
# divide the difference in error by the distance: a *finite difference*.


# %%
def slopes_by_nudging(function, w, nudge=1e-5):
    nudges = nudge * np.eye(len(w))  # each row moves one weight
    return np.array([function(w + d) - function(w - d) for d in nudges]) / (2 * nudge)


start = np.array([0.0, 0.0])
gradient = slopes_by_nudging(lambda w: error(line, w, Phi, y), start)
gradient.round(1)

# %% [markdown]
# Both slopes are negative, so both weights should grow. A tiny step should lower the error by
# $\beta$ times the sum of the squared slopes, and it does:

# %% tags=["check-13.3", "check-13.4"]
beta = 1e-5
change = -beta * gradient
fall = error(line, start, Phi, y) - error(line, start + change, Phi, y)
promised = beta * np.sum(gradient**2)
assert np.isclose(fall, promised, rtol=1e-3)
print(f"the error fell by {fall:.1f}; the slopes promised {promised:.1f}")

# %% [markdown]
# ## The generalised delta rule
#
# Nudging costs two passes over the data for every weight. Calculus gives all the slopes in one.
#
# The derivative of a sum is the sum of the derivatives, so look at one term of (13.2). It is
# $\frac{1}{2} u^2$ with $u = f(x) - h_w(x)$. By the chain rule its derivative is
# $u \cdot \partial u / \partial w_i$; there goes the $\frac{1}{2}$. The target $f(x)$ is a
# measurement and does not depend on our weights, which leaves
# $\partial u / \partial w_i = -\partial h_w(x) / \partial w_i$. Adding the terms up again:
#
# $$
# \frac{\partial \varepsilon(w)}{\partial w_i}
#   = \sum_{x \in T} \big(f(x) - h_w(x)\big) \Big(-\frac{\partial h_w(x)}{\partial w_i}\Big)
#   \qquad (13.5)
# $$
#
# SymPy, which does algebra with symbols, can confirm this for two examples and a hypothesis that it
# knows nothing about:

# %% tags=["check-13.5"]
import sympy

w_i, f_1, f_2 = sympy.symbols("w_i f_1 f_2")
examples = [(f_1, sympy.Function("h_1")(w_i)), (f_2, sympy.Function("h_2")(w_i))]
epsilon = sum((f - h) ** 2 / 2 for f, h in examples)
claimed = sum((f - h) * -h.diff(w_i) for f, h in examples)
assert sympy.expand(epsilon.diff(w_i) - claimed) == 0


# %% [markdown]
# Substitute (13.5) into (13.4). The two minus signs cancel, and $\beta$ moves inside the sum:
#
# $$
# \Delta_{w_i} = \sum_{x \in T} \beta \big(f(x) - h_w(x)\big)
#   \frac{\partial h_w(x)}{\partial w_i} \qquad (13.6)
# $$
#
# Only the last factor depends on $i$. Collect those factors into the vector $\nabla_w h_w(x)$, and
# one line changes every weight:
#
# $$
# \Delta_w = \sum_{x \in T} \beta \big(f(x) - h_w(x)\big) \, \nabla_w h_w(x) \qquad (13.7)
# $$
#
# This is the *generalised delta rule*. Read it as an instruction from each example: "I was
# predicted this much too low, so raise every weight in proportion to how much it would raise my
# prediction."
#
# All that the rule asks of a mapping is its gradient. For the line, $h = w_0 \phi_0 + w_1 \phi_1$,
# the derivatives are $\phi_0$ and $\phi_1$. For the curve, $h = w_1 e^{w_0 \phi_0}$, they are
# $w_1 \phi_0 e^{w_0 \phi_0}$ and $e^{w_0 \phi_0}$. In code, one row per example:


# %%
def line_gradient(Phi, w):
    return Phi


def curve_gradient(Phi, w):
    growth = np.exp(w[0] * Phi[:, 0])
    return np.column_stack([w[1] * Phi[:, 0] * growth, growth])


# %%
def batch_change(F, grad_F, w, Phi, y, beta):
    return beta * (y - F(Phi, w)) @ grad_F(Phi, w)


# %% [markdown]
# The product `@` does the summing over examples. On the tiny set the errors were 2 and 3, and the
# gradients are $(1, 1)$ and $(2, 1)$. With $\beta = 0.1$, (13.6) gives
# $\Delta_{w_0} = 0.1 (2 \cdot 1 + 3 \cdot 2) = 0.8$ and $\Delta_{w_1} = 0.1 (2 + 3) = 0.5$. For the
# curve we check against nudging, which shares no algebra with our derivation.

# %% tags=["check-13.6", "check-13.7"]
assert np.allclose(batch_change(line, line_gradient, tiny_w, tiny_Phi, tiny_y, 0.1), [0.8, 0.5])

w = np.array([0.7, 35.0])
nudged = slopes_by_nudging(lambda w: error(curve, w, Phi, y), w)
assert np.allclose(batch_change(curve, curve_gradient, w, Phi, y, 0.1), -0.1 * nudged)


# %% [markdown]
# ## Learning in cycles
#
# One step does not reach the bottom, since the slope changes as we move. So we go through the
# training set again and again. Each pass is a *cycle* (elsewhere, an *epoch*). Changing the weights
# once per cycle is *batch* learning. We keep every weight vector on the way, to draw the path.


# %%
def learn_batch(F, grad_F, w, Phi, y, beta, cycles):
    path = [np.array(w, dtype=float)]
    for _ in range(cycles):
        path.append(path[-1] + batch_change(F, grad_F, path[-1], Phi, y, beta))
    return np.array(path)


# %%
w_line = learn_batch(line, line_gradient, start, Phi, y, beta=0.01, cycles=200)[-1]
at_21 = line(np.array([[0.6, 1.0]]), w_line)[0]
assert np.allclose(w_line, np.polyfit(Phi[:, 0], y, 1))
print(f"weights {w_line.round(1)}, RMSE {rmse(line, w_line):.1f} ft; at 21 mph: {at_21:.0f} ft")


# %% [markdown]
# There is our answer, 65 feet, and NumPy's own line-fitting routine agrees on the weights.
#
# We picked $\beta = 0.01$ without saying why. The slider shows twenty cycles. Guess first: what
# happens to the path if the step is three times as large? Four times?


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: twenty batch cycles
def draw_descent(beta):
    path = learn_batch(line, line_gradient, start, Phi, y, beta, 20)
    fig, (left, right) = plt.subplots(1, 2, figsize=(8.5, 3.8))
    draw_surface(left)
    left.plot(*path.T, "o-", color=BLUE, lw=1)
    left.plot(*w_line, "*", color=RED, ms=13)
    left.set(aspect="equal", title=f"The path with β = {beta:g}")
    right.plot([rmse(line, w) for w in path], "o-", color=BLUE)
    right.axhline(rmse(line, w_line), color=RED, ls=":", label="the best line")
    right.set(xlabel="cycle", ylabel="RMSE (ft)", ylim=(0, 80), xticks=range(0, 21, 5))
    right.set_title("Its learning curve")
    right.legend(loc="lower right")
    return fig


explore(draw_descent, beta=([0.001, 0.003, 0.01, 0.02, 0.03, 0.036, 0.04, 0.042], 0.01))


# %% [markdown]
# Each step sets off at a right angle to the contour, which is the steepest way down but not the way
# to the star, the best line. A small step crawls. At 0.03 the weights jump across the valley on
# every cycle and still get there. At 0.04 they bounce from wall to wall and never come down, and
# beyond that they fly out of the picture. The $\approx$ has stopped being true, and chapter 2 finds
# the exact step at which learning fails.
#
# Gradient descent with a small enough step stops where the ground is level. On this bowl that is
# the lowest point of all. On a bumpier surface it may be only a *local minimum*, lower than its
# surroundings; chapter 3 falls into one.
#
# ## One example at a time
#
# Batch learning reads the whole training set before it moves at all. With a million examples that
# is a long wait for one step, and with a stream that never ends it is no use. But (13.7) is a sum,
# with one term for each example:
#
# $$
# \Delta_w = \sum_{x \in T} \Delta_w(x) \qquad (13.8)
# $$
#
# where the term that belongs to $x$ is
#
# $$
# \Delta_w(x) = \beta \big(f(x) - h_w(x)\big) \, \nabla_w h_w(x) \qquad (13.9)
# $$


# %%
def example_change(F, grad_F, w, phi, f, beta):
    row = phi[None, :]  # our mappings expect a matrix, so make one with a single row
    return beta * (f - F(row, w)[0]) * grad_F(row, w)[0]


# %% [markdown]
# The first tiny example asks for $0.1 \cdot 2 \cdot (1, 1) = (0.2, 0.2)$, and the second for
# $0.1 \cdot 3 \cdot (2, 1) = (0.6, 0.3)$. Together they make the $(0.8, 0.5)$ that we had before.

# %% tags=["check-13.8", "check-13.9"]
parts = [example_change(line, line_gradient, tiny_w, *pair, 0.1) for pair in zip(tiny_Phi, tiny_y)]
assert np.allclose(parts, [[0.2, 0.2], [0.6, 0.3]])

parts = [example_change(curve, curve_gradient, w, *pair, 0.1) for pair in zip(Phi, y)]
assert np.allclose(sum(parts), batch_change(curve, curve_gradient, w, Phi, y, 0.1))


# %% [markdown]
# *Incremental* learning (also called *stochastic gradient descent*) applies each term as soon as it
# is known: $w := w + \Delta_w(x)$. That is not quite the same as batch learning, because the second
# example now meets weights that the first has already changed.


# %%
def learn_incrementally(F, grad_F, w, Phi, y, beta, cycles):
    path = [np.array(w, dtype=float)]
    for _ in range(cycles):
        for phi, f in zip(Phi, y):
            path.append(path[-1] + example_change(F, grad_F, path[-1], phi, f, beta))
    return np.array(path)


# %% [markdown]
# The table is sorted by speed, so the learner would see all the slow cars and then all the fast
# ones. We shuffle it once, and give both learners the same step and the same thirty cycles.

# %%
order = np.random.default_rng(0).permutation(len(y))
batch = learn_batch(line, line_gradient, start, Phi, y, beta=0.03, cycles=30)
incremental = learn_incrementally(line, line_gradient, start, Phi[order], y[order], 0.03, 30)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: batch and incremental paths
fig, (left, right) = plt.subplots(1, 2, figsize=(8.5, 3.8))
for ax, ranges, first in [(left, ((-5, 55), (-5, 75)), 0), (right, ((36, 43), (37, 46)), 25)]:
    draw_surface(ax, *ranges)
    ax.plot(*incremental[50 * first :].T, color=ORANGE, lw=1.2, label="incremental: 1,500 steps")
    ax.plot(*batch[first:].T, "o-", color=BLUE, lw=1.2, label="batch: 30 steps")
    ax.plot(*w_line, "*", color=BLACK, ms=13, label="the best line")
left.set_title("Two ways down the same surface")
right.set_title("Last five cycles: batch rests under the star")
fig.legend(*left.get_legend_handles_labels(), loc="outside lower center", ncols=3)
plt.show()

# %% [markdown]
# The batch learner overshoots, since it adds up fifty requests that all say "higher" before it
# looks again. The incremental learner sees the effect of each request, and goes down the valley
# without those leaps. But it never settles. At the bottom the requests cancel only *in sum*; each
# one alone still pushes. The weights tremble, by an amount that shrinks with the step.
#
# ## When the label is an error
#
# What we are told about a training example is its *label*, and so far that has been the target
# value. Sometimes we are told only how wrong we were: a controller sees how far the arm missed, not
# the command that would have been right. A labelled example is then the pair
# $\langle x, f(x) - h(x) \rangle$. This suits (13.9), which never uses $f(x)$ except inside that
# difference.
#
# ### Error labels go stale
#
# There is a trap. An error label describes the hypothesis *at the moment of measuring*. Take one
# weight, a feature that is 1, a target of 1 and $\beta = 0.5$. We start at $w = 0$, so the label
# is 1. Watch what happens if we store that label and cycle over it.

# %% tags=["erratum-stale-error-labels"]
stored, fresh = [0.0], [0.0]
label = 1 - stored[0]
for _ in range(8):
    stored.append(stored[-1] + 0.5 * label)
    fresh.append(fresh[-1] + 0.5 * (1 - fresh[-1]))
assert stored[:4] == [0, 0.5, 1, 1.5] and abs(fresh[-1] - 1) < 0.01

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: a stale label
fig, ax = plt.subplots(figsize=(7, 3))
ax.axhline(1, color=BLACK, ls=":", lw=1, label="the target")
ax.plot(stored, "o-", color=RED, label="the first error, replayed")
ax.plot(fresh, "o-", color=BLUE, label="the error measured anew")
ax.set(
    xlabel="cycle", ylabel="$w$", title="A stored error keeps pushing after the target is passed"
)
ax.legend()
plt.show()

# %% [markdown]
# The stored label says "too low by 1" for ever, and the weight sails past the target. The lecture
# allows a fixed training set labelled with errors, and that is sound for one batch step only. After
# any update the errors must be measured again, or else turned into values on arrival by adding the
# current prediction: $f(x) = h(x) + \text{label}$. The library's linear learners do the latter in
# `partial_fit_errors`.
#
# ## The same rule in the library
#
# `ParametricRegressor` is this chapter behind `fit` and `predict`. Its file opens with our
# equations as small functions, which `ParametricRegressor??` will help you to find. By default it
# looks after several things for you: it evens out the scales of the weights, chooses how far to
# move, and stops when the error stands still. Chapters 2 and 3 show how. The settings in `plain`
# switch all of that off, and then it must match our own loops.

# %%
from approx_lib import ParametricRegressor

plain = dict(step_size=1e-5, max_cycles=30, tol=None, scale=False, average=False, shuffle=False)
for mode, learn in [("batch", learn_batch), ("incremental", learn_incrementally)]:
    model = ParametricRegressor(curve, curve_gradient, [0.5, 30], mode=mode, **plain).fit(Phi, y)
    ours = learn(curve, curve_gradient, [0.5, 30], Phi, y, beta=1e-5, cycles=30)[-1]
    assert np.allclose(model.weights_, ours, rtol=1e-10)


# %% [markdown]
# ## Back to the cars
#
# Our line has a flaw: it says that a car doing 4 mph stops in less than no distance. A better
# mapping would pass through the origin and bend upwards, as a power does: $h = w_0 (v / 15)^{w_1}$
# at speed $v$, so that $w_0$ is the distance at 15 mph. We hand over the mapping alone, and the
# library finds its gradient by nudging.


# %%
def power_law(X, w):
    return w[0] * (X[:, 0] / 15) ** w[1]


power = ParametricRegressor(power_law, initial_weights=[1, 1]).fit(cars[["speed"]], y)
power_rmse = np.sqrt(np.mean((y - power.predict(cars[["speed"]])) ** 2))
print(f"distance = {power.weights_[0]:.1f} (speed / 15) ^ {power.weights_[1]:.2f}")
print(f"RMSE {power_rmse:.1f} ft; at 21 mph: {power.predict([[21]])[0]:.0f} ft")
print(f"at 4 mph: {power.predict([[4]])[0]:.1f} ft, and by the line {line(Phi, w_line)[0]:.1f} ft")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: two mappings
grid = np.linspace(0.01, 40, 200)
fig, ax = plt.subplots()
draw_cars(ax)
ax.axvspan(4, 25, color=GREY, alpha=0.1, lw=0)
ax.plot(grid, w_line[0] * (grid - 15) / 10 + w_line[1], color=BLUE, label="line")
ax.plot(grid, power.predict(grid[:, None]), color=GREEN, label="power law")
ax.set_title("Two mappings agree where there are examples, and part where there are none")
ax.legend()
plt.show()


# %% [markdown]
# The two hypotheses fit almost equally well, and agree at 21 mph to within a foot or two. Outside
# the shaded range there are no examples to correct them, and the prediction depends on which $F$ we
# chose.
#
# That the power law can be read as a formula is a bonus. Function approximation asks first for
# *accuracy*, and will accept a thousand weights that mean nothing to a person. *Equation
# discovery*, a neighbouring field, puts the readable formula first and gives up some accuracy for
# it.
#
# **Choose the generalised delta rule** when you know the form of the relation and can differentiate
# it, or when examples arrive one by one. **Do not** when the mapping is linear in its weights and
# the data are all at hand: chapter 4 solves that case in one step. And if you have no idea of the
# form, chapters 5 to 11 offer methods that need none.
#
# ## Recap
#
# - A parametric hypothesis is a mapping function and a weight vector (13.1).
# - Learning minimises half the sum of the squared errors (13.2). That is not the relative error.
# - Stepping against the gradient lowers the error if the step is small enough (13.3), (13.4).
# - The chain rule turns this into *step × error × gradient of the hypothesis*, (13.5) to (13.7).
# - Batch learning applies the sum once per cycle. Incremental learning applies each term at once,
#   (13.8) and (13.9), and trembles around the minimum.
# - A label that is an error is good for one update only.
#
# ## Exercises
#
# **1.** The simplest hypothesis is a constant, $h_w(x) = w_0$. Write its mapping and gradient. Show
# on paper that one batch step with $\beta = 1 / \lvert T \rvert$ lands on the mean of the targets
# from any start, and confirm it on the cars with `batch_change`.


# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 1
# The gradient of h is 1, so (13.7) gives β Σ (f - w) = mean(f) - w, and w + Δ = mean(f).
def constant(Phi, w):
    return np.full(len(Phi), w[0])


def constant_gradient(Phi, w):
    return np.ones((len(Phi), 1))


for first in (-100.0, 0.0, 7.0):
    change = batch_change(constant, constant_gradient, [first], Phi, y, 1 / len(y))
    assert np.isclose(first + change[0], y.mean())


# %% [markdown]
# **2.** How far apart are one batch cycle and one incremental cycle? Run one of each for the line,
# from `start`, with $\beta = 10^{-4}$ and again with $\beta = 10^{-5}$, and measure the distance
# between the two results. By what factor does it shrink, and why?


# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 2
# Within a cycle the weights drift by an amount proportional to β. That alters each change, itself
# proportional to β, by a fraction proportional to β. The gap goes as β², so it shrinks 100 times.
def gap(beta):
    problem = (line, line_gradient, start, Phi, y, beta, 1)
    return np.linalg.norm(learn_batch(*problem)[-1] - learn_incrementally(*problem)[-1])


assert np.isclose(gap(1e-4) / gap(1e-5), 100, rtol=0.01)

# %% [markdown]
# **3.** To care about relative error, minimise
# $\sum_x \frac{1}{2} \big((f(x) - h_w(x)) / f(x)\big)^2$. Repeat the steps from (13.5) to (13.7)
# for this error function. Check your rule for the line at $w = (30, 40)$ against
# `slopes_by_nudging`.

# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 3
# The factor 1 / f² does not depend on w, so it rides through the derivation: each example's term
# in (13.7) is divided by f². In the library this is sample_weight=1 / y**2.
w = np.array([30.0, 40.0])
change = 0.1 * ((y - line(Phi, w)) / y**2) @ line_gradient(Phi, w)
nudged = slopes_by_nudging(lambda w: 0.5 * np.sum(((y - line(Phi, w)) / y) ** 2), w)
assert np.allclose(change, -0.1 * nudged)

# %% [markdown]
# **4.** What breaks if the examples are not shuffled? Run `learn_incrementally` for the line with
# $\beta = 0.2$ and 20 cycles on the table as it comes, sorted by speed. Does the final line predict
# too much or too little on average, and which cars are to blame?

# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 4
# With a large step the weights remember mostly the last few examples. Those are the fastest cars,
# which on average lie above the best line, so the final line is too high.
w_sorted = learn_incrementally(line, line_gradient, start, Phi, y, 0.2, 20)[-1]
assert np.mean((y - line(Phi, w_line))[-5:]) > 0
assert np.mean(line(Phi, w_sorted) - y) > 3

# %% [markdown]
# Next: [2. The linear approximator](02_linear_approximator.ipynb)
