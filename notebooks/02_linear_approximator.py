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
# # 2. The linear approximator
#
# How many miles will a car go on a gallon? We have 392 models from 1970 to 1982, with their mass,
# power and year. (The table is `Auto` from R's ISLR package, which took it from Carnegie Mellon's
# StatLib.) Heavy cars are plainly thirstier, and a straight line looks like a fair first try. (The
# table calls the mass `weight`. We keep that word for $w$.)
#
# **You need:** the generalised delta rule of [chapter 1](01_gradient_descent.ipynb), the dot
# product, and the product and transpose of matrices. Eigenvalues are explained where we need them.
#
# **You will derive:** equations (13.10) to (13.19), the largest step that is safe, and what a
# learner must add to the rule if it is to work on a table as it comes.

# %%
import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from approx_lib.book.data import load
from approx_lib.book.sliders import explore
from approx_lib.book.style import BLACK, BLUE, GREEN, GREY, RED, use_style

use_style()
auto = load("ISLR", "Auto")
X, y = auto[["weight", "horsepower", "year"]], auto["mpg"].to_numpy()

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: fuel economy against three features
fig, axes = plt.subplots(1, 3, figsize=(8.5, 3), sharey=True)
for ax, name, label in zip(axes, X, ["mass (lb)", "horsepower", "year (19xx)"]):
    ax.plot(X[name], y, "o", color=GREY, ms=3, alpha=0.6)
    ax.set_xlabel(label)
axes[0].set_ylabel("miles per gallon")
fig.suptitle("Three trends, on three very different scales", fontsize=11)
plt.show()

# %% [markdown]
# Let us do just what chapter 1 taught. We extend its line to four weights, one for each column and
# one for the constant feature, and learn incrementally with the lecture's smallest suggested step,
# 0.01. Here is the error on each of the first five cars.

# %%
w = np.zeros(4)
for features, f in zip(X.to_numpy()[:5], y):
    phi = np.append(features, 1)
    print(f"error {f - w @ phi:9.1e}")
    w += 0.01 * (f - w @ phi) * phi


# %% [markdown]
# Every update makes things about a hundred thousand times worse. Nothing is wrong with the code. By
# the end of the chapter you will be able to predict that number, and to prevent it.
#
# ## A weighted sum of features
#
# A *linear approximator* gives each feature one weight and adds up the products. With $n$ features
# $\phi_0, \dots, \phi_{n-1}$ and one more, $\phi_n$, that is always 1:
#
# $$
# h_w(x) = \sum_{i=0}^{n} \phi_i(x) \, w_i \qquad (13.10)
# $$
#
# A sum of products is a dot product. Our vectors are columns, so $w^\top$ is a row, and
#
# $$
# h_w(x) = w^\top \phi(x) \qquad (13.11)
# $$
#
# Why the constant feature? Without it, an example whose features are all zero gets the prediction
# zero whatever the weights, so the line is pinned to the origin. With it, that example gets $w_n$,
# the *intercept*. We could add an intercept to the formula by hand, but as a feature it needs no
# special treatment in any equation or any loop.


# %%
def with_constant(X):
    return np.column_stack([X, np.ones(len(X))])


def predict(w, Phi):
    return Phi @ w


# %% [markdown]
# By hand: features $(2, 3)$ and weights $(10, -1, 5)$ give $20 - 3 + 5 = 22$, and features $(0, 0)$
# give the intercept, 5.

# %% tags=["check-13.10", "check-13.11"]
w, Phi = np.array([10.0, -1, 5]), with_constant([[2, 3], [0, 0]])
assert predict(w, Phi).tolist() == [22, 5]

# %% [markdown]
# ## The delta rule
#
# The generalised rule needs the derivative of the hypothesis with respect to each weight. In the
# sum (13.10), $w_i$ appears in exactly one term, $\phi_i(x) w_i$. The other terms are constants as
# far as $w_i$ is concerned, so
#
# $$
# \frac{\partial h_w(x)}{\partial w_i} = \phi_i(x) \qquad (13.12)
# $$
#
# and the vector of all these derivatives is the feature vector itself:
#
# $$
# \nabla_w h_w(x) = \phi(x) \qquad (13.13)
# $$

# %% tags=["check-13.12", "check-13.13"]
import sympy

weights, features = sympy.Matrix(sympy.symbols("w:3")), sympy.Matrix(sympy.symbols("phi:3"))
h = weights.dot(features)
assert h.diff(weights[1]) == features[1]
assert sympy.Matrix([h.diff(w_i) for w_i in weights]) == features


# %% [markdown]
# Put (13.13) in place of the gradient in the batch rule (13.7):
#
# $$
# \Delta_w = \sum_{x \in T} \beta \big(f(x) - h_w(x)\big) \, \phi(x) \qquad (13.14)
# $$
#
# and in the incremental rule (13.9):
#
# $$
# \Delta_w(x) = \beta \big(f(x) - h_w(x)\big) \, \phi(x) \qquad (13.15)
# $$
#
# This is the *delta rule*, also known as the *LMS* (least mean squares) or *Widrow–Hoff* rule.
# If you picture the features as inputs, wired through their weights to one adding unit, the same
# learner is a *simple perceptron*: the smallest neural network there is.


# %%
def batch_change(w, Phi, y, beta):
    return beta * (y - predict(w, Phi)) @ Phi


def lms_change(w, phi, f, beta):
    return beta * (f - w @ phi) * phi


# %% [markdown]
# Take the tiny set of chapter 1: feature vectors $(1, 1)$ and $(2, 1)$, targets 3 and 5, weights
# $(1, 0)$ and $\beta = 0.1$. The errors are 2 and 3. The first example asks for $(0.2, 0.2)$, the
# second for $(0.6, 0.3)$, and the batch change is their sum.

# %% tags=["check-13.14", "check-13.15"]
tiny_Phi, tiny_y, w = with_constant([1, 2]), np.array([3.0, 5]), np.array([1.0, 0])
assert np.allclose(lms_change(w, tiny_Phi[1], tiny_y[1], 0.1), [0.6, 0.3])
assert np.allclose(batch_change(w, tiny_Phi, tiny_y, 0.1), [0.8, 0.5])

# %% [markdown]
# Reading off component $i$ of the two vector equations gives the rule for a single weight:
#
# $$
# \Delta_{w_i} = \sum_{x \in T} \beta \big(f(x) - h_w(x)\big) \, \phi_i(x) \qquad (13.16)
# $$
#
# $$
# \Delta_{w_i}(x) = \beta \big(f(x) - h_w(x)\big) \, \phi_i(x) \qquad (13.17)
# $$
#
# In this form two facts are easy to see. A weight whose feature is zero does not change, which
# chapter 6 turns into great speed. And a weight whose feature is 3,504, like the first car's mass
# in pounds, changes 3,504 times as much as the intercept does, which is a clue to our explosion.
#
# To check the first fact, we set one feature of an example to zero. With the weights $(1, 0)$, the
# features $(0, 1)$ and the target 3, the error is 3, and only the second weight should move, by
# 0.3. Adding that example to the tiny set should leave the first component of the batch change at
# 0.8.

# %% tags=["check-13.16", "check-13.17"]
assert np.allclose(lms_change(w, np.array([0.0, 1]), 3, 0.1), [0, 0.3])
assert np.allclose(batch_change(w, with_constant([1, 2, 0]), np.array([3, 5, 3]), 0.1), [0.8, 0.8])


# %% [markdown]
# Here are the two loops, starting from zero weights. Each returns a *path*, with a row of weights
# for every cycle. The incremental loop takes a list of step sizes and a rule for the change,
# because we shall vary both. `rmse` scores one weight vector, or every row of a path at once.


# %%
def learn_batch(Phi, y, beta, cycles):
    path = [np.zeros(Phi.shape[1])]
    for _ in range(cycles):
        path.append(path[-1] + batch_change(path[-1], Phi, y, beta))
    return np.array(path)


# %%
def learn_incrementally(Phi, y, betas, change=lms_change):
    path = [np.zeros(Phi.shape[1])]
    for beta in betas:  # one step size for each cycle
        w = path[-1].copy()
        for phi, f in zip(Phi, y):
            w += change(w, phi, f, beta)
        path.append(w)
    return np.array(path)


# %%
def rmse(path, Phi, y):
    return np.sqrt(np.mean((y - path @ Phi.T) ** 2, axis=-1))


# %% [markdown]
# ### There is only one valley
#
# For a linear hypothesis, gradient descent cannot be caught in a local minimum. Suppose that the
# gradient is zero at $w^*$. By (13.14) this says $\sum_x e(x) \phi(x) = 0$, where $e(x)$ is the
# error at $w^*$. Now move to any other weights, $w^* + d$. Every prediction grows by
# $d^\top \phi(x)$, so every error becomes $e(x) - d^\top \phi(x)$. Half of its square is
# $\frac{1}{2} e^2 - e \, d^\top \phi + \frac{1}{2} (d^\top \phi)^2$, and summing over the examples
# gives
#
# $$
# \varepsilon(w^* + d) = \varepsilon(w^*) - d^\top \sum_{x \in T} e(x) \phi(x)
#   + \frac{1}{2} \sum_{x \in T} \big(d^\top \phi(x)\big)^2
# $$
#
# The middle term is zero and the last cannot be negative. So no weights anywhere do better than
# $w^*$: level ground is the lowest ground of all, the *global minimum*.
#
# ## How large a step is safe?
#
# ### The suggested steps can diverge
#
# The lecture suggests trying steps from 0.01 to 0.5. Let us give that advice the friendliest
# problem we can think of: 200 points between 0 and 1, exactly on the line $2x + 1$.

# %% tags=["erratum-step-sizes"]
x = np.linspace(0, 1, 200)
line_Phi, line_y = with_constant(x), 2 * x + 1
for beta in (0.005, 0.01):
    w = learn_batch(line_Phi, line_y, beta, cycles=20)[-1]
    print(f"β = {beta}: RMSE after 20 cycles {rmse(w, line_Phi, line_y):,.2f}")

# %% [markdown]
# Somewhere between 0.005 and 0.01 there is a cliff. To find it, we write the batch rule with the
# matrix $\Phi$, whose rows are the feature vectors, and the column $y$ of targets. The errors are
# then the column $y - \Phi w$. The transpose $\Phi^\top$ has the feature vectors as its columns, so
# multiplying it by the errors adds up *error × features* over the examples, and (13.14) is
#
# $$
# \Delta_w = \beta \, \Phi^\top (y - \Phi w)
# $$
#
# At the best weights $w^*$ the change is zero, so $\Phi^\top y = \Phi^\top \Phi w^*$. Substituting
# that, $\Delta_w = -\beta \, \Phi^\top \Phi \, (w - w^*)$. Let $d = w - w^*$ be the vector by which
# the weights are still off. A cycle adds $\Delta_w$ to $w$, and so to $d$:
#
# $$
# d := d - \beta \, \Phi^\top \Phi \, d
# $$
#
# The matrix $\Phi^\top \Phi$ is *symmetric*: it equals its own transpose. We borrow one fact from
# linear algebra. Such a matrix has a set of perpendicular directions, its *eigenvectors*, along
# each of which it simply multiplies by a number $\lambda$, the *eigenvalue*. They are the axes of
# the oval contours that we saw in chapter 1, and $\lambda$ is how sharply the bowl curves along
# that axis. None is negative, since the bowl nowhere curves downwards, and none is zero unless some
# feature merely repeats the others. So a cycle multiplies the part of $d$ that lies along an axis
# by $1 - \beta \lambda$. That part shrinks if the factor lies between −1 and 1, which means
# $0 < \beta \lambda < 2$. The steepest axis, with the largest eigenvalue, is the first to fail:
#
# $$
# \beta < \frac{2}{\lambda_{\max}}
# $$

# %%
limit = 2 / np.linalg.eigvalsh(line_Phi.T @ line_Phi).max()
below, above = (learn_batch(line_Phi, line_y, limit * k, 5000)[-1] for k in (0.999, 1.001))
assert rmse(below, line_Phi, line_y) < 0.001 and rmse(above, line_Phi, line_y) > 1000
print(f"the limit is {limit:.5f}")

# %% [markdown]
# A step one part in a thousand below the limit converges, and one part in a thousand above it
# diverges. Before you move the slider, guess where the *fastest* step is: at half of the limit, or
# nearly on the edge?

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: the cliff
tried = np.linspace(0.0002, 0.0095, 187)
after_40 = [rmse(learn_batch(line_Phi, line_y, b, 40)[-1], line_Phi, line_y) for b in tried]
assert 0.85 < tried[np.argmin(after_40)] / limit < 0.97


def draw_cliff(beta):
    curve = rmse(learn_batch(line_Phi, line_y, beta, 40), line_Phi, line_y)
    fig, (left, right) = plt.subplots(1, 2, figsize=(8.5, 3.6), sharey=True)
    left.semilogy(curve, color=BLUE)
    left.set(xlabel="cycle", ylabel="RMSE", ylim=(1e-3, 1e4), title=f"Learning with β = {beta:g}")
    right.semilogy(tried, after_40, color=GREY)
    right.plot(beta, curve[-1], "o", color=BLUE, ms=9)
    right.axvline(limit, color=RED, ls=":")
    right.text(limit - 0.0001, 1e3, r"$2 / \lambda_{\max}$", color=RED, ha="right")
    right.set(xlabel="step size β", title="The error after 40 cycles")
    return fig


explore(draw_cliff, beta=([0.001, 0.002, 0.004, 0.006, 0.007, 0.0075, 0.0079, 0.0085], 0.004))

# %% [markdown]
# Nearly on the edge, because the *flat* axis needs all the step it can get while the steep one sets
# the limit. Notice too that $\Phi^\top \Phi$ is a sum over the examples, so twice the data halves
# the limit. No fixed range of steps can suit the summed rule. The library therefore *averages* the
# examples' changes, unless you pass `average=False`.
#
# ### The incremental limit
#
# The incremental case is simpler. Let $e = f(x) - w^\top \phi$ be the error on one example, and
# apply (13.15). The new error on the same example is
#
# $$
# f(x) - (w + \beta e \phi)^\top \phi = e - \beta e \, \phi^\top \phi
#   = e \, \big(1 - \beta \lVert \phi \rVert^2\big)
# $$
#
# where $\lVert \phi \rVert^2$ is the sum of the squared features. The update removes the fraction
# $\beta \lVert \phi \rVert^2$ of the error. At 1 it hits the target exactly; beyond 2 it overshoots
# by more than it was off. So keep $\beta \lVert \phi \rVert^2 < 2$. For our first car:

# %%
raw_Phi = with_constant(X)
print(f"the error is multiplied by {1 - 0.01 * raw_Phi[0] @ raw_Phi[0]:,.0f}")

# %% [markdown]
# That is the explosion with which we began. The mass did it, but far smaller numbers are enough. In
# the diabetes measurements of Efron, Hastie, Johnstone and Tibshirani (2004), which come with
# scikit-learn, no feature exceeds a few hundred. With $\beta = 0.01$ the weights outgrow the
# largest floating-point number about a quarter of the way through the first cycle:

# %%
from sklearn.datasets import load_diabetes

patients, progression = load_diabetes(return_X_y=True, scaled=False)
w, seen = np.zeros(11), 0
with np.errstate(all="ignore"):
    while np.isfinite(w).all():
        w = w + lms_change(w, np.append(patients[seen], 1), progression[seen], 0.01)
        seen += 1
print(f"overflow at example {seen} of {len(patients)}")

# %% [markdown]
# ## Standardise the features
#
# We could shrink the step until it is safe for the mass, but it would then be far too small for
# everything else. The better cure is to *standardise*: subtract from each feature its mean, and
# divide by its standard deviation. We can express exactly the same hypotheses as before
# (exercise 3), but the bowl becomes much rounder. To be fair to both versions of the table, we give
# each a step of half its own limit, $1 / \lambda_{\max}$.

# %%
standard_Phi = with_constant((X - X.mean()) / X.std(ddof=0))
curves = {}
for name, Phi in [("raw", raw_Phi), ("standardised", standard_Phi)]:
    curvatures = np.linalg.eigvalsh(Phi.T @ Phi)
    curves[name] = rmse(learn_batch(Phi, y, 1 / curvatures.max(), 10_000), Phi, y)
    print(f"{name}: steepest / flattest = {curvatures.max() / curvatures.min():.2g}")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: raw and standardised features
best = rmse(np.linalg.lstsq(standard_Phi, y)[0], standard_Phi, y)
assert curves["standardised"][30] < 1.01 * best < curves["raw"][-1]
fig, ax = plt.subplots(figsize=(7, 3.4))
for (name, curve), colour in zip(curves.items(), (RED, BLUE)):
    ax.semilogx(np.arange(1, 10_001), curve[1:], color=colour, label=name)
ax.axhline(best, color=BLACK, ls=":", lw=1, label="the best linear hypothesis")
ax.set(xlabel="cycle", ylabel="RMSE (mpg)", ylim=(0, 15))
ax.set_title("Standardised, 30 cycles do what 10,000 cannot do on the raw features")
ax.legend()
plt.show()

# %% [markdown]
# With that step, a cycle removes the fraction $\lambda_{\min} / \lambda_{\max}$ of the distance
# along the flattest axis. So it takes about $\lambda_{\max} / \lambda_{\min}$ cycles to make real
# progress there, and standardising took that ratio from billions to under twenty.
#
# ## The normalised rule
#
# A stream gives us no means and deviations in advance. Another idea is to let each example scale
# its own step, dividing the change by some measure of the example's size. A large example then
# takes a small step. Put another way, the correction is a fixed budget that the weights must share.
# The lecture prints the normalised rule as
#
# $$
# \Delta_w = \sum_{x \in T} \frac{\beta \big(f(x) - h_w(x)\big) \, \phi(x)}{\sum_{i=0}^{n} w_i}
#   \quad \text{(faulty)} \qquad (13.18)
# $$
#
# $$
# \Delta_w(x) = \frac{\beta \big(f(x) - h_w(x)\big) \, \phi(x)}{\sum_{i=0}^{n} w_i}
#   \quad \text{(faulty)} \qquad (13.19)
# $$
#
# ### The printed denominator fails
#
# The formulas divide by the sum of the *weights*, while the text beside them speaks of the sum of
# the *features*, so this looks like a slip of the pen. We can try both, and a third candidate that
# the incremental limit suggests: $\lVert \phi \rVert^2$.

# %%
denominators = {
    "weights, as printed": lambda w, phi: w.sum(),
    "features, as in the text": lambda w, phi: phi.sum(),
    "squared features": lambda w, phi: phi @ phi,
}


# %%
def errors_on_one_example(denominator, w, phi, beta, updates=5):
    w, phi, errors = np.array(w, dtype=float), np.array(phi, dtype=float), []
    for _ in range(updates + 1):
        errors.append(0 - w @ phi)  # the target is 0
        w = w + beta * errors[-1] * phi / denominator(w, phi)
    return np.array(errors)


# %% [markdown]
# The test is as easy as can be: a single example, shown again and again. With one example (13.18)
# and (13.19) are the same rule. Take $\phi = (1, 1)$, $w = (-1, -1)$ and $\beta = 0.5$. The error
# is 2 and the weights sum to −2, so the printed change is
# $0.5 \cdot 2 \cdot (1, 1) / (-2) = (-0.5, -0.5)$: the wrong way.

# %% tags=["erratum-normalised-rule", "check-13.18", "check-13.19"]
printed, as_in_text, squared = denominators.values()
assert errors_on_one_example(printed, [-1, -1], [1, 1], 0.5)[:3].tolist() == [2, 3, 4]

errors = errors_on_one_example(as_in_text, [-1, -1], [100, 1], 0.1)
print(f"by the text's rule, φ = (100, 1) multiplies the error by {errors[1] / errors[0]:.1f}")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: three denominators
fig, axes = plt.subplots(1, 2, figsize=(8.5, 3.6))
for ax, phi, w, beta in [(axes[0], [1, 1], [-1, -1], 0.5), (axes[1], [100, 1], [-1, -1], 0.1)]:
    for (name, denominator), style in zip(denominators.items(), ("o-", "s-", "^--")):
        errors = errors_on_one_example(denominator, w, phi, beta)
        colour = {"o-": RED, "s-": GREY, "^--": BLUE}[style]
        ax.semilogy(np.abs(errors), style, color=colour, label=name)
    ax.set(xlabel="update", title=f"φ = {tuple(phi)}, β = {beta}")
axes[0].set_ylabel("size of the error")
fig.legend(
    *ax.get_legend_handles_labels(),
    loc="outside lower center",
    ncols=3,
    title="Divide by the sum of",
)
plt.show()


# %% [markdown]
# The printed rule climbs whenever the weights have a negative sum, and from the usual start,
# $w = 0$, it divides by zero. The text's version passes the first test and fails the second; it
# also divides by zero for $\phi = (-1, 1)$.
#
# The third shrinks the error in both tests, by a half and by a tenth at each update, and we know
# why. An update multiplies the error by $1 - \beta \lVert \phi \rVert^2$. Replace $\beta$ with
# $\beta / \lVert \phi \rVert^2$ and the factor is $1 - \beta$, whatever the features. This is
# *normalised LMS*:
#
# $$
# \Delta_w(x) = \frac{\beta \big(f(x) - h_w(x)\big) \, \phi(x)}{\lVert \phi(x) \rVert^2}
#   \qquad (13.19')
# $$
#
# Any $\beta$ between 0 and 2 is now safe, and that includes all of the lecture's range of 0.01 to
# 0.5. For features that are 0 or 1, $\phi_i^2 = \phi_i$, so this is exactly the rule of the
# lecture's text. The batch form (13.18) takes the same denominator, and is as safe if its terms are
# averaged and not summed.
#
# Can this denominator be zero? Not with the constant feature, which keeps it at 1 or more. Without
# one, an example could be all zeros. A common guard is to add a small number to the denominator.
# The library skips such an example instead, since what counts as small depends on the units.


# %%
def normalised_change(w, phi, f, beta):
    return lms_change(w, phi, f, beta) / (phi @ phi)


for phi in raw_Phi[:20]:
    w = normalised_change(np.zeros(4), phi, 18.0, beta=0.3)
    assert np.isclose(18.0 - w @ phi, (1 - 0.3) * 18.0)

# %% [markdown]
# Safe does not mean quick, however. Here is the normalised rule on the raw cars, beside the same
# rule on the standardised ones.

# %%
order = np.random.default_rng(0).permutation(len(y))
for name, Phi in [("raw", raw_Phi), ("standardised", standard_Phi)]:
    w = learn_incrementally(Phi[order], y[order], [0.1] * 60, normalised_change)[-1]
    print(f"{name}: RMSE {rmse(w, Phi, y):.1f} mpg after 60 cycles")
print(f"guessing the mean: {y.std():.1f} mpg")

# %% [markdown]
# On the raw features nothing explodes, but the result is worse than guessing the mean. Dividing by
# $\lVert \phi \rVert^2$ shortens the step and leaves the valley as narrow as it was, so it is no
# substitute for standardising. A stream can be standardised too, by the means and deviations of the
# examples so far.
#
# ## Changing the step as we go
#
# Among the safe steps there is still a trade. A large one learns fast, and then trembles widely
# around the minimum. A small one is accurate and steady, but slow. We can have both, by letting the
# step *decay*: in cycle $t$, counted from 0, use $\beta / (1 + t)$. Here it is against a large and
# a small constant step, on the standardised cars in a shuffled order.

# %%
Phi, targets, t = standard_Phi[order], y[order], np.arange(60)
schedules = {
    "constant 0.05": np.full(60, 0.05),
    "constant 0.0005": np.full(60, 0.0005),
    "0.05 / (1 + t)": 0.05 / (1 + t),
}
paths = {name: learn_incrementally(Phi, targets, betas) for name, betas in schedules.items()}

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: constant and decaying steps
excess = {name: rmse(path, Phi, targets) - best for name, path in paths.items()}
large, small, decaying = excess.values()
assert decaying[-1] < small[-1] < large[-1]
fig, ax = plt.subplots(figsize=(7, 3.4))
for (name, curve), colour in zip(excess.items(), (RED, GREY, BLUE)):
    ax.semilogy(curve, color=colour, label=name)
ax.set(xlabel="cycle", ylabel="RMSE above the best (mpg)")
ax.set_title("A decaying step is both quick and accurate")
ax.legend()
plt.show()


# %% [markdown]
# The large step has done all that it can after one cycle. (Its curve is level because we look only
# at the end of each cycle, when the same last few cars have just pulled the weights aside.) The
# small step needs about twenty cycles to catch up. The decaying step beats both.
#
# But decay needs a good first step, and can only go down. An *adaptive* step watches the learning
# itself. If this cycle moved the weights the same way as the last (the two moves have a positive
# dot product), we are still travelling and can speed up. If it moved them back, we are bouncing
# around the bottom and should slow down. Here is that idea for batch learning, with one more
# safeguard: a cycle that finds the error higher than before undoes the last move.


# %%
def learn_adaptively(Phi, y, beta, cycles):
    w = previous = np.zeros(Phi.shape[1])
    last_move, betas = None, []
    for _ in range(cycles):
        betas.append(beta)
        if rmse(w, Phi, y) > rmse(previous, Phi, y) * (1 + 1e-9):
            w, last_move, beta = previous, None, 0.5 * min(betas[-2:])
            continue
        move = batch_change(w, Phi, y, beta)
        if last_move is not None:
            beta *= 1.2 if move @ last_move > 0 else 0.5
        previous, w, last_move = w, w + move, move
    return previous, betas


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: an adaptive step
fig, ax = plt.subplots(figsize=(7, 3.4))
for first, colour in [(1.0, GREEN), (1e-6, BLUE)]:
    w, betas = learn_adaptively(Phi, targets, first, 80)
    assert rmse(w, Phi, targets) < 1.01 * best
    ax.semilogy(betas, color=colour, label=f"from β = {first:g}")
cliff = 2 / np.linalg.eigvalsh(Phi.T @ Phi).max()
ax.axhline(cliff, color=BLACK, ls=":", lw=1, label=r"$2 / \lambda_{\max}$")
ax.set(xlabel="cycle", ylabel="β", title="An adaptive step finds the cliff by itself")
ax.legend()
plt.show()

# %% [markdown]
# Started hundreds of times too large or thousands of times too small, the adaptive step finds its
# way to the limit that we needed eigenvalues to compute. It does not rest there. It climbs some way
# past the limit, which does no harm for a few cycles, is cut back, and climbs again.
#
# ## The same rule in the library
#
# With its conveniences switched off, `DeltaRuleRegressor` must reproduce each of our loops.

# %%
from approx_lib import DeltaRuleRegressor


def library(**settings):
    plain = dict(scale=False, shuffle=False, average=False, tol=None, max_cycles=60)
    return DeltaRuleRegressor(**plain | settings).fit(Phi[:, :3], targets)


def library_weights(**settings):
    model = library(**settings)
    return np.append(model.coef_, model.intercept_)


# %%
normalised = learn_incrementally(Phi, targets, [0.1] * 60, normalised_change)[-1]
batch = learn_batch(Phi, targets, 0.001, 60)[-1]
decayed = paths["0.05 / (1 + t)"][-1]
assert np.allclose(library_weights(step_size=0.05), paths["constant 0.05"][-1])
assert np.allclose(library_weights(step_size=0.05, schedule="decay", decay=1), decayed)
assert np.allclose(library_weights(step_size=0.1, normalise=True), normalised)
assert np.allclose(library_weights(step_size=0.001, mode="batch"), batch)
adaptive = library(step_size=1.0, mode="batch", schedule="adaptive", max_cycles=40)
assert np.allclose(adaptive.steps_, learn_adaptively(Phi, targets, 1.0, 40)[1])

# %% [markdown]
# Asked to repeat our opening mistake, it refuses:

# %%
try:
    DeltaRuleRegressor(step_size=0.01, scale=False).fit(X, y)
except ValueError as problem:
    print(problem)

# %% [markdown]
# ## What the defaults add
#
# Left to itself, the library standardises the columns, starts from the mean target, and learns
# incrementally in a new random order in every cycle. This section builds the rest of what it does,
# one piece at a time. (A large table is shuffled in runs of eight rows, which are quicker to fetch
# from memory.)
#
# ### A first step that suits the table
#
# The number that matters in an update is $\beta \lVert \phi \rVert^2$, the fraction of the
# example's error that the update removes. Call it the *gain*. A gain of 1 trusts the last example
# completely, which suits a small table with many features. With many examples for each feature,
# each should count for less, or the weights will tremble. The library's rule of thumb for $n + 1$
# features is a gain of $2 \sqrt{(n + 1) / \lvert T \rvert}$, and at most one half. It turns that
# into a step by dividing by the mean of $\lVert \phi \rVert^2$.
#
# An unusual example can be far longer than the mean, and would overshoot. So an automatic step is
# also *capped*, example by example, at a gain of 1.


# %%
def automatic_step(Phi, n_examples):
    gain = min(0.5, 2 * np.sqrt(Phi.shape[1] / n_examples))
    return gain / np.mean(np.sum(Phi**2, axis=1))


def capped_change(w, phi, f, beta):
    return lms_change(w, phi, f, min(beta, 1 / (phi @ phi)))


# %%
beta = automatic_step(Phi, len(Phi))
one_cycle = learn_incrementally(Phi, targets, [beta], capped_change)[-1]
assert np.allclose(library_weights(max_cycles=1), one_cycle)
print(f"β = {beta:.3f}; RMSE {rmse(one_cycle, Phi, targets):.2f} after a cycle, {best:.2f} at best")

# %% [markdown]
# One cycle has done most of the work. From there the step adapts as it did above, with two
# allowances for the noise of single examples. A cycle is undone only if it finds the mean squared
# error four times as high, and the step goes on growing, zigzag or not, as long as each cycle takes
# a tenth off that error.
#
# ### Crossing a narrow valley
#
# Standardising cannot help when two features nearly repeat each other. Below, the second feature is
# the first plus a little of something else, and the target is that something else. The answer needs
# two large weights of opposite signs, and it lies far along a valley whose floor is almost level.

# %%
rng = np.random.default_rng(0)
common, hidden, noise = rng.normal(size=(3, 1000))
twins_Phi = with_constant(np.column_stack([common, common + 0.014 * hidden]))
twins_y = hidden + 0.1 * noise
print(f"the features are correlated to {np.corrcoef(twins_Phi[:, :2].T)[0, 1]:.4f}")

# %% [markdown]
# A rule creeps along such a floor so slowly that it seems to have finished. Two ideas get it moving
# again, and both work on batch cycles.
#
# The first is to stop guessing the step. Write $g = \Phi^\top (y - \Phi w)$ for the batch change
# with a step of 1. If we move by $s$ times a vector $d$, the expansion in "There is only one
# valley" says that the error changes by $-s \, d^\top g + \frac{1}{2} s^2 \lVert \Phi d \rVert^2$.
# That is a parabola in $s$, and its lowest point is at
#
# $$
# s = \frac{d^\top g}{\lVert \Phi d \rVert^2}
# $$
#
# The second is to stop zigzagging. After such a move the ground is level along $d$, and we would
# like it to stay level during the next move, $d'$. That move changes $g$ by a multiple of
# $\Phi^\top \Phi \, d'$, so the condition is $d^\top \Phi^\top \Phi \, d' = 0$. Two directions that
# meet it are called *conjugate*. Take $d' = g' + m \, d$, the new batch change plus some of the
# last direction. The last move changed $g$ by $g' - g = -s \, \Phi^\top \Phi \, d$, so the
# condition reads $(g' - g)^\top (g' + m \, d) = 0$. The ground is level along all earlier
# directions, which makes $g'$ perpendicular to both $d$ and $g$, and $g^\top d = g^\top g$. What
# remains is
#
# $$
# m = \frac{g'^\top g'}{g^\top g}
# $$
#
# This is the method of *conjugate gradients*, and the term $m \, d$ is known as *momentum*. No move
# spoils the work of an earlier one, so in exact arithmetic $n + 1$ moves reach the minimum.


# %%
def conjugate_gradients(Phi, y, w, cycles):
    path, g = [w], (y - Phi @ w) @ Phi
    d = g
    for _ in range(cycles):
        path.append(path[-1] + (d @ g) / np.sum((Phi @ d) ** 2) * d)
        new_g = (y - Phi @ path[-1]) @ Phi
        d, g = new_g + (new_g @ new_g) / (g @ g) * d, new_g
    return np.array(path)


# %%
betas = [automatic_step(twins_Phi, 1000)] * 10
rough = learn_incrementally(twins_Phi, twins_y, betas, capped_change)
finished = conjugate_gradients(twins_Phi, twins_y, rough[-1], cycles=3)
model = DeltaRuleRegressor().fit(twins_Phi[:, :2], twins_y)
assert np.allclose(model.coef_, finished[-1, :2], rtol=1e-4)
print("weights:", finished[-1, :2].round(1))

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: finishing by conjugate gradients
creeping = learn_incrementally(twins_Phi, twins_y, betas * 4, capped_change)
assert rmse(creeping[-1], twins_Phi, twins_y) > 8 * rmse(finished[-1], twins_Phi, twins_y)
fig, ax = plt.subplots(figsize=(7, 3.4))
ax.plot(rmse(creeping, twins_Phi, twins_y), color=RED, label="the delta rule alone")
curve = rmse(finished, twins_Phi, twins_y)
ax.plot(range(10, 14), curve, "o-", color=BLUE, label="conjugate gradients, from cycle 10")
ax.axhline(0.1, color=BLACK, ls=":", lw=1, label="the noise")
ax.set(xlabel="cycle", ylabel="RMSE", ylim=(0, 1.15))
ax.set_title("Three conjugate moves cross a valley in which the rule only creeps")
ax.legend(loc="center right")
plt.show()

# %% [markdown]
# The library hands over to conjugate gradients once three cycles in a row have errors within 1% of
# each other. It also divides each component of $g$ by the mean square of its feature. For a
# standardised column that is 1, but it matters for labels, to which we now turn.
#
# ### Rare labels
#
# A column of labels, such as a car's make, enters a linear hypothesis as one *indicator* for each
# label: a feature that is 1 for the examples with that label and 0 for all others. (This is also
# called *one-hot* coding.) By (13.17), an indicator's weight moves only when its label comes by. So
# a rare label makes another narrow valley, and the rule stops long before that weight has grown to
# its size. The finishing moves put that right.
#
# But is it always right? If only one example has some label, the exact weight fits that example
# perfectly, noise and all, and passes the noise on to every later example with the label. The
# rule's unfinished weight may well predict better.
#
# We can decide by counting. Suppose that the noise has the variance $\sigma^2$. Each weight that is
# fitted to pure noise lowers the sum of squared errors on the training set by about $\sigma^2$, and
# raises it on as many new examples by the same amount. So finishing $p$ weights is worth while only
# if it gains more than $2 p \sigma^2$ on the training set. This is *Mallows' $C_p$*. We estimate
# $\sigma^2$ from the finished fit, and let no error count for more than $5 \sigma$, so that a few
# outliers cannot decide.


# %%
def worth_finishing(rough_errors, exact_errors, p):
    variance = np.sum(exact_errors**2) / (len(exact_errors) - p)
    before, after = (np.minimum(e**2, 25 * variance).sum() for e in (rough_errors, exact_errors))
    return before - after >= 2 * p * variance


# %% [markdown]
# For a test we make up 600 sales in 200 shops, so that many shops have only one or two. In one
# version the shops are all alike, and in the other they differ a great deal. Five cycles of the
# rule stand for the unfinished fit, NumPy supplies the exact one, and 600 further sales judge both.

# %%
shop, size = rng.integers(200, size=1200), rng.normal(size=1200)
sales = pd.DataFrame({"size": size, "shop": pd.Categorical(shop)})
shops_Phi = with_constant(np.column_stack([size, np.eye(200)[shop]]))
effect, noise = rng.normal(size=200)[shop], rng.normal(size=1200)
old, new = slice(600), slice(600, None)

# %%
for name, takings in {"alike": size + noise, "different": size + 3 * effect + noise}.items():
    early = learn_incrementally(shops_Phi[old], takings[old], [0.05] * 5, capped_change)[-1]
    exact = np.linalg.lstsq(shops_Phi[old], takings[old])[0]
    errors = [takings - shops_Phi @ w for w in (early, exact)]
    finish = worth_finishing(errors[0][old], errors[1][old], p=202)
    errors.append(takings - DeltaRuleRegressor().fit(sales[old], takings[old]).predict(sales))
    scores = [np.sqrt(np.mean(e[new] ** 2)) for e in errors]
    assert finish == (scores[1] < scores[0]) and scores[2] < 1.1 * min(scores[:2])
    print("shops {}: early {:.2f}, exact {:.2f}, library {:.2f};".format(name, *scores), end=" ")
    print("Cp says", "finish" if finish else "stop early")

# %% [markdown]
# The count picks the better fit both times, without seeing the new sales. The library applies it
# whenever some label has no more than two examples, and otherwise always finishes.
#
# ### A stream in a bad order
#
# `partial_fit` learns from a stream, a chunk at a time. It cannot shuffle what has not yet arrived,
# and a rule remembers mostly its last few examples. Here the cars arrive from the thirstiest to the
# most frugal.
#
# The cure is *replay*: keep a sample of the examples so far, and after each new one, learn again
# from a few of those, drawn at random. The step is the automatic one for the number of examples
# seen.


# %%
def learn_stream(Phi, y, replays):
    w = np.append(np.zeros(Phi.shape[1] - 1), y[0])  # start from the first target
    path, rng = [], np.random.default_rng(0)
    for t in range(len(y)):
        beta = automatic_step(Phi[: t + 1], t + 1)
        for i in [t, *rng.integers(t + 1, size=replays)]:
            w = w + capped_change(w, Phi[i], y[i], beta)
        path.append(w)
    return np.array(path)


# %%
by_mpg = np.argsort(y, kind="stable")
streams = {k: learn_stream(standard_Phi[by_mpg], y[by_mpg], replays=k) for k in (0, 4)}
model = DeltaRuleRegressor()
for chunk in np.array_split(by_mpg, 20):
    model.partial_fit(X.iloc[chunk], y[chunk])
scores = [rmse(path[-1], standard_Phi, y) for path in streams.values()]
scores.append(np.sqrt(np.mean((y - model.predict(X)) ** 2)))
assert max(scores[1:]) < 0.6 * scores[0]
print("RMSE with no replay {:.1f}, with four {:.1f}, by the library {:.1f}".format(*scores))

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: replay
fig, ax = plt.subplots(figsize=(7, 3.4))
for path, name, colour in zip(streams.values(), ("no replay", "four replays"), (RED, BLUE)):
    ax.plot(rmse(path, standard_Phi, y), color=colour, label=name)
ax.axhline(best, color=BLACK, ls=":", lw=1, label="the best linear hypothesis")
ax.set(xlabel="cars seen, in order of mpg", ylabel="RMSE on all cars (mpg)", ylim=(0, 18))
ax.set_title("On a sorted stream, the rule needs replay to serve all the cars")
ax.legend(loc="upper right")
plt.show()

# %% [markdown]
# The library replays four examples for each new one too. Our loop keeps every example, but a stream
# may never end. So whenever the library holds 16,384 it lets a random eighth go, and it admits the
# same share of the new examples as it has kept of the old. That leaves an even sample however long
# the stream is. Replay assumes that the old examples are still true. If the target drifts, give a
# number for `step_size`, and you get the plain rule with its short memory (exercise 4).
#
# Our loop also had the columns standardised in advance. The library has to standardise by the
# examples so far, and whenever the means and deviations move, it converts the weights so that the
# predictions stay as they were. The first 30 examples are an exception. If the first two cars
# happened to differ by one pound and five mpg, the rule would learn a slope of several mpg per
# pound, and a heavier car would then be predicted thousands of mpg off. So in that opening stretch
# the library keeps the standardised weights instead, and such a slope shrinks as the column spreads.
#
# ### One wild cell
#
# Tables often mark an unknown value with a code such as 99999. One such cell is enough to flatten a
# slope, because any slope worth having would give that example an enormous error. Yet a far value
# can also be true, and then its target is usually far out as well. So we call a cell *wild* if it
# lies more than 30 times the range of the other cells beyond them while its target is ordinary, and
# we treat it as missing. A missing number is replaced by the column's mean and gets an indicator of
# its own, so its example has no say in the slope.

# %%
spoilt = X.astype(float)
spoilt.iloc[0, 2] = 99999  # the first car's year
filled = spoilt.replace(99999, X["year"][1:].mean()).assign(missing=np.arange(len(y)) == 0)
slopes = [np.linalg.lstsq(with_constant(t.astype(float)), y)[0][2] for t in (X, spoilt, filled)]
with warnings.catch_warnings(record=True) as said:
    warnings.simplefilter("always")
    assert np.isclose(DeltaRuleRegressor().fit(spoilt, y).coef_[2], slopes[2], rtol=0.01)
print(said[0].message)
print("mpg per year: clean {:.2f}, spoilt {:.2f}, mended {:.2f}".format(*np.abs(slopes)))

# %% [markdown]
# ## On real data
#
# Now for the question with which we began. The weights come back in the units of the table, as
# `coef_` and `intercept_`. We keep every fourth car aside, to see how the hypothesis does on cars
# that it has not met.

# %%
held_out = np.arange(len(y)) % 4 == 0
model = DeltaRuleRegressor().fit(X[~held_out], y[~held_out])
errors = y[held_out] - model.predict(X[held_out])
errors_of_mean = y[held_out] - y[~held_out].mean()
print(f"per 1,000 lb: {1000 * model.coef_[0]:+.0f} mpg; per year: {model.coef_[2]:+.1f} mpg")
print(f"held-out RMSE {np.sqrt(np.mean(errors**2)):.1f} mpg")
print(f"always guessing the mean: {np.sqrt(np.mean(errors_of_mean**2)):.1f} mpg")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: what the linear hypothesis misses
fig, ax = plt.subplots(figsize=(7, 3.4))
fitted = model.predict(X)
ax.plot(fitted, y - fitted, "o", color=GREY, ms=3, alpha=0.7)
groups = np.array_split(np.argsort(fitted), 8)
means = np.array([(fitted[g].mean(), (y - fitted)[g].mean()) for g in groups])
assert means[0, 1] > 0 > means[3, 1] and means[-1, 1] > 0
ax.plot(*means.T, "o-", color=BLUE, label="mean error of each eighth")
ax.axhline(0, color=BLACK, lw=1)
ax.set(xlabel="prediction (mpg)", ylabel="error, $f - h$ (mpg)")
ax.set_title("The errors form a curve, which no linear hypothesis can follow")
ax.legend(loc="upper left")
plt.show()

# %% [markdown]
# It more than halves the error of guessing the mean. But the errors that remain are not random: we
# predict too little at both ends and too much in the middle. No step size will mend that.
#
# **Choose the delta rule** when examples arrive as a stream or the target changes over time
# (`partial_fit` carries on from the present weights), or when features are very many and mostly
# zero. An update costs two multiplications per feature, and the plain rule stores no example. **Do
# not** when the table is at hand and has a modest number of columns: least squares (chapter 4)
# then gives the same answer directly.
#
# ## Recap
#
# - A linear hypothesis is a dot product, (13.10) and (13.11), and a constant feature gives it an
#   intercept. Its gradient is the feature vector, (13.12) and (13.13).
# - The delta rule adds *step × error × features*, (13.14) to (13.17). Its error surface has no
#   false minima.
# - Batch learning is stable only for $\beta < 2 / \lambda_{\max}$. An incremental update is safe
#   for $\beta \lVert \phi \rVert^2 < 2$.
# - Dividing by $\lVert \phi \rVert^2$, as in (13.19′), repairs (13.18) and (13.19) and makes a
#   step safe. It is standardising that makes learning quick.
# - A decaying or adaptive step gives speed first and accuracy later.
# - Correlated features and rare labels make narrow valleys, which conjugate gradients cross.
# - Replaying earlier examples lets the rule learn from a sorted stream.
#
# ## Exercises
#
# **1.** What breaks without the constant feature? Fit `DeltaRuleRegressor(fit_intercept=False)` to
# the mass alone, `X[["weight"]]`. Predict the sign of its coefficient before you run it.

# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 1
# A line through the origin can only reach positive mpg at a positive mass by sloping upwards.
# So it claims that heavier cars go further, and does worse than guessing the mean.
pinned = DeltaRuleRegressor(fit_intercept=False).fit(X[["weight"]], y)
assert pinned.coef_[0] > 0 and pinned.score(X[["weight"]], y) < 0

# %% [markdown]
# **2.** A batch cycle multiplies the distance along each axis by $1 - \beta \lambda$. Find the
# $\beta$ that makes the worst of these factors as small in size as it can be, in terms of
# $\lambda_{\min}$ and $\lambda_{\max}$. Check it by a search over steps on `line_Phi`.

# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 2
# The worst factor is 1 - β λmin or β λmax - 1. One falls with β and the other rises, so the best β
# makes them equal: β = 2 / (λmin + λmax). With λmin small, that is just short of the cliff.
curvatures = np.linalg.eigvalsh(line_Phi.T @ line_Phi)
steps = np.linspace(0, limit, 10_001)
worst = np.abs(1 - steps[:, None] * curvatures).max(axis=1)
assert np.isclose(steps[worst.argmin()], 2 / curvatures.sum(), rtol=1e-3)

# %% [markdown]
# **3.** Weights $v$ were learnt on `standard_Phi`, whose features are $(\phi_i - m_i) / s_i$ for
# means $m_i$ and deviations $s_i$. Derive the weights that make the same predictions from
# `raw_Phi`, and check them for any $v$ that you like.

# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 3
# v (φ - m) / s = (v / s) φ - v m / s. So each slope is divided by its deviation, and the intercept
# gives up the sum of slope times mean.
v = np.array([-5.0, -1.0, 3.0, 23.0])
slopes = v[:3] / X.std(ddof=0).to_numpy()
w = np.append(slopes, v[3] - slopes @ X.mean().to_numpy())
assert np.allclose(raw_Phi @ w, standard_Phi @ v)

# %% [markdown]
# **4.** A target drifts. Draw 2,000 standard normal numbers $x$, with $f = 2x$ for the first
# thousand and $f = -2x$ after that. Learn one weight, with no constant, in a single pass of
# `lms_change`: once with a constant step of 0.05, and once with the step $1 / (20 + t)$ for example
# $t$. Which ends nearer to −2, and why?

# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 4
# A step that decays like 1 / t weighs all the examples equally, so it ends near the average of the
# two slopes, 0. A constant step forgets old examples, and follows the change.
stream = np.random.default_rng(0).normal(size=(2000, 1))
values = stream[:, 0] * np.repeat([2, -2], 1000)
steady, fading = np.zeros(1), np.zeros(1)
for t, (phi, f) in enumerate(zip(stream, values)):
    steady += lms_change(steady, phi, f, 0.05)
    fading += lms_change(fading, phi, f, 1 / (20 + t))
assert abs(steady[0] + 2) < 0.01 and abs(fading[0]) < 0.5

# %% [markdown]
# Next: [3. Nonlinear approximators](03_nonlinear_approximators.ipynb)
