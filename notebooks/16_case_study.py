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
# # 16. A case study, and a table of your own
#
# What is a house worth? We have 2,930 sales from Ames, Iowa, each described by 73 attributes. (The
# table is `ames` from R's modeldata package, assembled by D. De Cock, *Journal of Statistics
# Education*, 2011.) Unlike the tables that we chose to suit each chapter, it suits nobody. It mixes
# numbers with labels, some columns repeat others, some are nearly constant, and a few of the sales
# make no sense.
#
# We take it through the whole book in the order that you would use at work: look, improve the
# attributes, compare the methods, and read the result. Then you can do the same to your own table
# by changing two lines.
#
# **You need:** a nodding acquaintance with every earlier chapter. There are no new equations.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, train_test_split
from sklearn.pipeline import make_pipeline

import approx_lib as al
from approx_lib.book.data import load
from approx_lib.book.sliders import explore
from approx_lib.book.style import BLACK, BLUE, GREEN, GREY, ORANGE, RED, use_style

use_style()
houses = load("modeldata", "ames")

# %% [markdown]
# Before anything else we lock away a quarter of the sales. We are about to try many things and keep
# the best, and the winner of a contest always looks a little better than it is. Only examples that
# took no part in the contest can say how good it really is.

# %%
known, locked = train_test_split(houses, test_size=0.25, random_state=0)
X, y = known.drop(columns="Sale_Price"), np.log(known["Sale_Price"].to_numpy())
labelled = X.select_dtypes(exclude="number")
print(
    f"{len(X):,} sales; {labelled.shape[1]} columns hold {labelled.nunique().sum()} labels in all"
)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: price against floor area
fig, (left, right) = plt.subplots(1, 2, figsize=(8.5, 3.6))
odd = (X["Gr_Liv_Area"] > 4000) & (known["Sale_Price"] < 200_000)
for ax in (left, right):
    ax.plot(X["Gr_Liv_Area"], known["Sale_Price"] / 1000, "o", color=GREY, ms=2, alpha=0.5)
    ax.plot(X["Gr_Liv_Area"][odd], known["Sale_Price"][odd] / 1000, "o", color=RED)
    ax.set_xlabel("living area (square feet)")
left.set(ylabel="price (thousand dollars)", title="Dear houses scatter more")
right.set(yscale="log", title="On a log scale the scatter is even")
right.set_yticks([20, 50, 100, 200, 500], [20, 50, 100, 200, 500])
right.minorticks_off()
assert odd.sum() == 1
plt.show()

# %% [markdown]
# Being 20,000 dollars off is a disaster for a cottage and nothing for a mansion. We care about
# relative error, so as [chapter 1](01_gradient_descent.ipynb) advised, the target is the logarithm
# of the price. An RMSE of 0.15 then means that we are typically about 15% off. The red point is the
# largest house of all, sold for an ordinary price. We leave it in, since real tables do not come with
# their oddities marked.
#
# ## Screen the attributes
#
# The χ² tools of chapters 12 and 13 need a class, so we cut the prices into four bands of equal
# size, and ask how strongly each attribute is related to the band.


# %%
def bands(y):
    return pd.qcut(y, 4, labels=False, duplicates="drop")


ranking = al.relevance(X, bands(y)).sort_values("log_p")
selector = al.RelevanceSelector().fit(X, bands(y))
print(f"{selector.get_support().sum()} of {X.shape[1]} attributes are significant")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: the most and least relevant attributes
shown = pd.concat([ranking.head(8), ranking.tail(8)])[::-1]
kept = shown.index.isin(selector.get_feature_names_out())
assert kept.sum() == 8 and shown.index[-1] == "Neighborhood"
fig, ax = plt.subplots(figsize=(7, 4.6))
ax.barh(shown.index[~kept], shown["cramers_v"][~kept], color=GREY, label="the last eight: dropped")
ax.barh(shown.index[kept], shown["cramers_v"][kept], color=BLUE, label="the first eight: kept")
ax.set(
    xlabel="Cramér's V with the price band",
    title="Place and size matter; the date of sale does not",
)
ax.legend(loc="lower right")
plt.show()

# %% [markdown]
# The pool goes too. That does not show that pools are worthless, only that too few houses have one
# for the test to tell.
#
# ## Merge what is alike
#
# Next we look for attributes that repeat each other, and then for labels that say the same about
# the price.


# %%
def preparation():
    return make_pipeline(al.RelevanceSelector(), al.DependencyReducer(), al.ValueMerger())


prepared = preparation().fit_transform(X, bands(y))
print("replaced or dropped:", sorted(set(selector.get_feature_names_out()) - set(prepared)))
print("new:", sorted(set(prepared) - set(X)))
print("labels left:", prepared.select_dtypes(exclude="number").nunique().sum())

# %% [markdown]
# The building's subclass nearly determines its type, so the two became one attribute. The reducer
# has also found a fault in the table: in this copy `BsmtFin_SF_1`, which should be an area, is just
# a code number for `BsmtFin_Type_1`. The map shows what merging did to the neighbourhoods.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: merged neighbourhoods
assert X.groupby("BsmtFin_Type_1")["BsmtFin_SF_1"].nunique().drop("No_Basement").max() == 1
groups = prepared["Neighborhood"].astype(int)
medians = known["Sale_Price"].groupby(groups).transform("median") / 1000
fig, ax = plt.subplots(figsize=(7, 4.4))
dots = ax.scatter(X["Longitude"], X["Latitude"], c=medians, s=7)
fig.colorbar(dots, label="median price of the group (thousand dollars)")
ax.set(xlabel="longitude", ylabel="latitude", aspect=1.35)
ax.locator_params(axis="x", nbins=4)
ax.set_title(f"{X['Neighborhood'].nunique()} neighbourhoods merged into {groups.nunique()} groups")
plt.show()

# %% [markdown]
# Districts on opposite sides of town share a group when their prices are alike. The merger never
# saw a map.
#
# ## Compare every method
#
# Here is one of each approximator in the book, all with their default settings.


# %%
def regressors():
    random_features = al.RandomThresholdFeatures(random_state=0)
    return {
        "least squares": al.LeastSquaresRegressor(),
        "delta rule": al.DeltaRuleRegressor(),
        "exponentiated gradient": al.ExponentiatedGradientRegressor(),
        "random features": make_pipeline(random_features, al.LeastSquaresRegressor()),
        "CMAC": al.CMACRegressor(random_state=0),
        "nearest neighbours": al.NeighborsRegressor(),
        "kernel regression": al.KernelRegressor(),
        "local regression": al.LocalRegressor(),
        "model tree": al.ModelTreeRegressor(),
        "tree ensemble": al.ModelTreeEnsembleRegressor(),
    }


# %% [markdown]
# Two rules keep the contest fair. Every method gets the *same folds*, so that none is luckier in
# its examples. And the preparation is learnt again inside each fold, from that fold's training
# part alone. It looks at the target, so if it saw the held-out sales it would pass their prices to
# the learner in disguise (exercise 1 shows how badly).


# %%
def out_of_fold(models, X, y, classes=None):
    """Each model's held-out predictions; if `classes` are given, on prepared attributes."""
    folds = []
    for train, test in KFold(4, shuffle=True, random_state=0).split(X):
        table = (
            X if classes is None else preparation().fit(X.iloc[train], classes[train]).transform(X)
        )
        fits = {name: model.fit(table.iloc[train], y[train]) for name, model in models.items()}
        folds.append(
            pd.DataFrame({k: fit.predict(table.iloc[test]) for k, fit in fits.items()}, test)
        )
    return pd.concat(folds).sort_index()


# %%
def rmse(errors):
    return (errors**2).mean(axis=0) ** 0.5


raw_errors = out_of_fold(regressors(), X, y).rsub(y, axis=0)
prepared_errors = out_of_fold(regressors(), X, y, bands(y)).rsub(y, axis=0)
scores = pd.DataFrame({"raw": rmse(raw_errors), "prepared": rmse(prepared_errors)})
print(f"guessing the mean: {y.std():.2f}; the best on raw attributes: {scores['raw'].idxmin()}")


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: every method on the same folds
def draw_scores(scores, label, title):
    scores = scores.sort_values("raw", ascending=False)
    fig, ax = plt.subplots(figsize=(7, 1.4 + 0.3 * len(scores)))
    ax.hlines(scores.index, scores["raw"], scores["prepared"], color=GREY, lw=1)
    ax.plot(scores["raw"], scores.index, "o", color=ORANGE, ms=7, label="raw attributes")
    ax.plot(scores["prepared"], scores.index, "D", color=BLUE, ms=5, label="screened and merged")
    ax.set(xlabel=label, title=title)
    ax.grid(axis="y", alpha=0.2)
    fig.legend(loc="outside lower center", ncols=2)
    plt.show()


assert scores.max().max() < y.std() / 2
assert scores["prepared"]["least squares"] < scores["raw"]["least squares"]
assert scores["raw"]["delta rule"] < scores["raw"]["least squares"]
assert (
    scores["raw"]["local regression"]
    < scores["raw"][["nearest neighbours", "kernel regression"]].min()
)
draw_scores(scores, "held-out RMSE of the log price", "Ten methods on the same four folds")

# %% [markdown]
# Every method more than halves the error of guessing the mean, and the ensemble of model trees
# leads. Three things in the middle of the table are worth a look.
#
# - **The delta rule beats least squares** on the raw attributes, although least squares is the
#   exact answer to the problem that the delta rule only approaches. The exact answer gives a label
#   seen twice whatever weight fits those two houses. The delta rule stops before such weights have
#   grown.
# - **Preparation helps least squares**, for the same reason: rare labels have been merged away.
#   Methods that already guard against them have less to gain.
# - **Averaging neighbours does poorly.** With this many attributes no two houses are close. Local
#   regression does better, because it corrects for the differences that remain.
#
# ### Is the lead real?
#
# An RMSE is an average, and a few huge errors can decide it. Guess before you move the slider: if
# we forgive each method its ten worst sales out of 2,197, does the order change?


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: a few sales decide much of the error
def draw_forgiven(forgiven):
    sizes = np.sort(raw_errors.abs().to_numpy(), axis=0)
    order = scores["raw"].sort_values(ascending=False).index
    rest = pd.Series(rmse(sizes[: len(sizes) - forgiven]), raw_errors.columns)[order]
    fig, ax = plt.subplots(figsize=(7, 4))
    ax.barh(order, scores["raw"][order], color="#DDDDDD", label="all sales")
    ax.barh(order, rest, height=0.5, color=BLUE, label=f"without the worst {forgiven}")
    ax.set(
        xlabel="held-out RMSE of the log price",
        title="How much of the error is a handful of sales?",
    )
    fig.legend(loc="outside lower center", ncols=2)
    return fig


squares = np.sort(raw_errors["least squares"].to_numpy() ** 2)
assert squares[-10:].sum() > squares.sum() / 3
level = rmse(np.sort(raw_errors[["delta rule", "CMAC"]].abs(), axis=0)[:-10])
assert np.isclose(*level, rtol=0.04)
explore(draw_forgiven, forgiven=([0, 1, 3, 10, 30, 100], 10))

# %% [markdown]
# Ten sales make up more than a third of the squared error of least squares, and without them the
# delta rule draws level with CMAC. So small gaps in such a table may mean little. To judge one, compare two
# methods *sale by sale*, and set the mean difference in squared error beside its standard error, as
# in [chapter 14](14_subset_search.ipynb).

# %%
for rival in ("nearest neighbours", "model tree"):
    gain = raw_errors[rival] ** 2 - raw_errors["tree ensemble"] ** 2
    verdict = "clear" if gain.mean() > 3 * gain.sem() else "could be luck"
    print(f"the ensemble's lead over {rival}: {verdict}")

# %% [markdown]
# ## A model that can be read
#
# The ensemble predicts well and explains nothing. For a model that a person can check, we ask the
# wrapper for the four numeric attributes that serve a linear hypothesis best, and grow a shallow
# model tree on those. Its target is the price itself, in thousands of dollars, so that the
# coefficients are money.

# %%
price, numbers = known["Sale_Price"].rename("price") / 1000, X.select_dtypes("number")
wrapper = al.SubsetSelector(al.LeastSquaresRegressor(), direction="forward", max_features=4)
few = wrapper.fit_transform(numbers, y)
tree = al.ModelTreeRegressor(max_depth=2, trend_tests=False, min_samples_leaf=100).fit(few, price)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: the model tree
tree.plot()
plt.show()

# %% [markdown]
# Each leaf is a kind of house with a price list of its own. Here is what a further square foot of
# living area is worth, in dollars, for each kind:

# %%
for rule in tree.rules():
    typical = few[tree.apply(few) == rule.node].median().to_frame().T
    slope = tree.explain(typical).terms["coefficient"].get("Gr_Liv_Area", 0)
    print(f"{1000 * slope:4.0f}  if", " and ".join(map(str, rule.merged)))

# %% [markdown]
# One straight line would have had to give them all the same figure. This is the kind of statement
# that an estate agent could confirm or laugh at, and that is the use of a readable model.
#
# ## Open the locked box
#
# We have made our choices, so now, once, we look at the sales that we set aside.

# %%
final = al.ModelTreeEnsembleRegressor().fit(X, y)
truth = locked["Sale_Price"].to_numpy() / 1000
guesses = {
    "ensemble, 73 attributes": np.exp(final.predict(locked)) / 1000,
    "small tree, 4 attributes": tree.predict(locked),
}
for name, guess in guesses.items():
    print(f"{name}: half of the prices are within {np.median(np.abs(guess / truth - 1)):.0%}")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: the locked sales
fig, axes = plt.subplots(1, 2, figsize=(8.5, 4), sharex=True, sharey=True)
for ax, (name, guess), colour in zip(axes, guesses.items(), (BLUE, GREEN)):
    ax.loglog([30, 700], [30, 700], color=BLACK, lw=1)
    ax.loglog(guess, truth, "o", color=colour, ms=2.5, alpha=0.6)
    ax.set(xlabel="predicted (thousand dollars)", title=name)
    ax.set_xticks([50, 100, 200, 500], [50, 100, 200, 500])
    ax.set_yticks([20, 50, 100, 200, 500], [20, 50, 100, 200, 500])
    ax.minorticks_off()
axes[0].set_ylabel("sold for (thousand dollars)")
fig.suptitle("What it costs to be readable", fontsize=11)
plt.show()

# %% [markdown]
# The small tree gives up a good deal of accuracy, and stays in the right region. Both models are far
# too hopeful about the points at the right edge: more huge houses that went cheap, for a reason
# that four attributes cannot show and 73 did not teach.
#
# ## Choosing a method
#
# Always fit least squares first. It takes no time, and tells you what the others have to beat.
#
# | If | try | but |
# |---|---|---|
# | you want the least error on a mixed table | `ModelTreeEnsembleRegressor` ([11](11_pruning_and_ensembles.ipynb)) | it cannot be read |
# | a person must check the model | `ModelTreeRegressor` ([10](10_growing_model_trees.ipynb)), on few attributes | it jumps at the borders of leaves |
# | the relation is nearly linear, or examples are few | `LeastSquaresRegressor` ([4](04_least_squares.ipynb)) | rare labels and outliers mislead it |
# | you know the formula | `ParametricRegressor` ([3](03_nonlinear_approximators.ipynb)) | it needs a fair start |
# | examples stream in, or features are sparse | `DeltaRuleRegressor` ([2](02_linear_approximator.ipynb)) | correlated features slow it |
# | features far outnumber examples, and few matter | `ExponentiatedGradientRegressor` ([3](03_nonlinear_approximators.ipynb)) | it loses if all of them matter |
# | a curved target must be learnt on line, at a fixed cost per example | `CMACRegressor` ([6](06_cmac.ipynb)) | it sees only a few attributes together |
# | a linear learner needs curves, with no design effort | `RandomThresholdFeatures` ([5](05_expanded_representations.ipynb)) | useless attributes dilute it |
# | attributes are few and the target is smooth | `LocalRegressor`, `KernelRegressor` ([8](08_kernel_and_local_regression.ipynb)) | the work comes with each query |
# | all you have is a notion of similarity | `NeighborsRegressor` ([7](07_nearest_neighbours.ipynb)) | it is only as good as that notion |
# | there are too many attributes or labels | `RelevanceSelector`, `ValueMerger` ([12](12_attributes_and_bias.ipynb), [13](13_dependence_and_merging.ipynb)) | they judge attributes one at a time |
# | attributes matter only together | `SubsetSelector`, `ConstructiveClassifier`, `ConstructiveRegressor` ([14](14_subset_search.ipynb), [15](15_constructive_induction.ipynb)) | they relearn many times |
#
# ## Your own table
#
# Put the path of a CSV file and the name of the column to predict in the next cell, and run from
# there to the recap. The target may be a number or a class. Until you do, the cell stands in a file
# of its own: the Palmer penguins, as in R's modeldata package.

# %% tags=["own-settings"]
import io

PATH = io.StringIO(load("modeldata", "penguins").to_csv(index=False))  # such as "my/sales.csv"
TARGET = "body_mass_g"

# %% [markdown]
# Files are often read wrongly without any sign of it: `1,5` becomes a label, or a title becomes the
# header. So we first have the library read the whole table, and say what it takes each column for.
# If it refuses, its message names the argument to add to `read_csv` below. Numbers that are really
# codes, such as postcodes, need `dtype={"postcode": "category"}`. Drop any column that would not be
# known at the time of predicting.

# %% tags=["own-table"]
table = pd.read_csv(PATH)
columns = al.describe(table)
if TARGET not in table:
    raise ValueError(f"There is no column {TARGET!r}. Set TARGET to one of {list(table)}.")
columns

# %% [markdown]
# A row without a target teaches nothing, so we drop those, and say how many there were.

# %% tags=["own-table"]
usable = table.dropna(subset=TARGET)
own_X, own_y = usable.drop(columns=TARGET), usable[TARGET].to_numpy()
is_number = columns.loc[TARGET, "kind"] == "continuous"
own_classes = bands(own_y) if is_number else own_y
print(f"{len(usable)} rows; {len(table) - len(usable)} more have no target")
al.relevance(own_X, own_classes).sort_values("log_p")[["cramers_v", "identifier"]].round(2).head(10)

# %% [markdown]
# Be suspicious of a V near 1: it usually means that the column is the answer under another name.
# Now the contest. The scores are RMSEs for a number, and error rates for a class. If no attribute
# is significant by itself there is nothing to prepare, and both scores are for the raw table.

# %% tags=["own-table"]
classifiers = {
    "nearest neighbours": al.NeighborsClassifier(),
    "tree": al.TreeClassifier(),
    "constructive induction": al.ConstructiveClassifier(),
}
models = regressors() if is_number else classifiers
can_prepare = al.RelevanceSelector(alpha=1e-4).fit(own_X, own_classes).get_support().any()


# %% tags=["own-table"]
def own_score(classes):
    found = out_of_fold(models, own_X, own_y, classes)
    return rmse(found.rsub(own_y, axis=0)) if is_number else found.ne(own_y, axis=0).mean()


raw = own_score(None)
own_scores = pd.DataFrame({"raw": raw, "prepared": own_score(own_classes) if can_prepare else raw})
draw_scores(own_scores, "held-out RMSE" if is_number else "held-out error rate", "Your table")

# %% [markdown]
# And last, a model to read. Its text is Python that computes exactly what `predict` does.

# %% tags=["own-table"]
readable = al.ModelTreeRegressor(max_depth=2) if is_number else al.TreeClassifier(max_depth=3)
print(readable.fit(own_X, usable[TARGET]).to_text())

# %% [markdown]
# ## Recap
#
# - Lock away a test set first, and open it once.
# - Choose the target so that squared error means what you care about.
# - Screening and merging shrink a table, find its faults, and help the learners that have no
#   defence of their own. They are part of learning, so they belong inside the folds.
# - Compare methods on the same folds, example by example, and see whether a few examples decide.
# - The most accurate model and the most useful one to read are seldom the same. Keep both.
#
# ## Exercises
#
# **1.** What breaks if attributes are chosen outside the folds? Make 100 rows of 1,000 standard
# normal attributes, and a standard normal target that has nothing to do with them. Keep the 15
# attributes most correlated with the target on *all* the rows, and score least squares on them with
# `out_of_fold`. Compare its RMSE with the target's standard deviation.

# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 1
# The attributes were picked for agreeing with the held-out targets too, so pure noise appears to be
# predictable. On fresh rows the same model is worse than guessing the mean.
rng = np.random.default_rng(0)
noise, nonsense = pd.DataFrame(rng.normal(size=(100, 1000))), rng.normal(size=100)
lucky = noise[noise.corrwith(pd.Series(nonsense)).abs().nlargest(15).index].add_prefix("x")
found = out_of_fold({"cheat": al.LeastSquaresRegressor()}, lucky, nonsense)["cheat"]
assert rmse(nonsense - found) < 0.9 * nonsense.std()
fresh = al.LeastSquaresRegressor().fit(lucky, nonsense).predict(rng.normal(size=(5000, 15)))
assert rmse(rng.normal(size=5000) - fresh) > 1

# %% [markdown]
# **2.** Use your knowledge of houses to construct an attribute. A price is roughly proportional to
# some power of the area, so its logarithm should be linear in the *logarithm* of the area. Replace
# `Gr_Liv_Area` in `few` by its logarithm, and see whether least squares predicts `y` better out of
# fold.

# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 2
# It does. The logarithm also pulls in the enormous houses, which the line had badly overpriced.
line = {"line": al.LeastSquaresRegressor()}
before = out_of_fold(line, few, y)["line"]
after = out_of_fold(line, few.assign(Gr_Liv_Area=np.log(few["Gr_Liv_Area"])), y)["line"]
assert rmse(y - after) < rmse(y - before)

# %% [markdown]
# **3.** Two methods that make different mistakes can be better together than either is alone. Using
# `raw_errors`, find the RMSE of the average of least squares' and the nearest neighbours'
# predictions. Then prove that the squared error of an average of two predictions is never more than
# the average of their squared errors.

# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 3
# For errors a and b, (a² + b²) / 2 - ((a + b) / 2)² = ((a - b) / 2)², which is never negative. The
# gain is the disagreement between the two methods.
a, b = raw_errors["least squares"], raw_errors["nearest neighbours"]
assert np.allclose((a**2 + b**2) / 2 - ((a + b) / 2) ** 2, ((a - b) / 2) ** 2)
assert rmse((a + b) / 2) < min(rmse(a), rmse(b))

# %% [markdown]
# Next: [A. Index of equations and algorithms](A_index.ipynb)
