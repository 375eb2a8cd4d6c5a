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
from sklearn.linear_model import Ridge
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
# took no part in the contest can say how good it really is. (They are new to this chapter, but not
# to the library: the whole table was among those on which its defaults were developed. Expect our
# methods to do a little better here than on a table of yours.)

# %%
known, locked = train_test_split(houses, test_size=0.25, random_state=0)
X, y = known.drop(columns="Sale_Price"), np.log(known["Sale_Price"].to_numpy())
labels = X.select_dtypes(exclude="number").nunique()
print(f"{len(X):,} sales; {len(labels)} columns hold {labels.sum()} labels in all")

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
# of the price. An error of 0.15 in the logarithm is a factor of $e^{0.15} \approx 1.16$ in the
# price, so an RMSE of 0.15 can be read as roughly 15% off. The red point is the largest house of
# all, sold for an ordinary price. We leave it in, since real tables do not come with their oddities
# marked.
#
# ## Screen the attributes
#
# The χ² tools of chapters 12 and 13 count classes. Given prices, they cut them into four bands of
# equal size, and ask how strongly each attribute is related to the band. The figure shows the eight
# with the smallest p-values and the eight with the largest. Its bars are Cramér's V, which runs
# from 0 for no relation to 1 for a perfect one.

# %%
ranking = al.relevance(X, y).sort_values("log_p")
selector = al.RelevanceSelector().fit(X, y)
print(f"{selector.get_support().sum()} of {X.shape[1]} attributes are significant")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: the most and least relevant attributes
shown = pd.concat([ranking.head(8), ranking.tail(8)])[::-1]
kept = shown.index.isin(selector.get_feature_names_out())
assert kept.sum() == 8 and shown.index[-1] == "Neighborhood"
assert {"Mo_Sold", "Year_Sold", "Pool_Area", "Pool_QC"} <= set(shown.index[~kept])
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
# The month and year of the sale are dropped, and so are the area and quality of the swimming pool.
# That does not show that pools are worthless, only that too few houses have one for the test to
# tell.
#
# ## Merge what is alike
#
# Next we look for attributes that repeat each other, and then for labels that say the same about
# the price.


# %%
def preparation():
    return make_pipeline(al.RelevanceSelector(), al.DependencyReducer(), al.ValueMerger())


prepared = preparation().fit_transform(X, y)
print("replaced or dropped:", sorted(set(selector.get_feature_names_out()) - set(prepared)))
print("new:", sorted(set(prepared) - set(X)))
print("labels left:", prepared.select_dtypes(exclude="number").nunique().sum())

# %% [markdown]
# The building's subclass, `MS_SubClass`, nearly determines its type, so the two became one
# attribute. The reducer has also found a fault in the table: in this copy `BsmtFin_SF_1`, which
# should be the finished area of the basement, is just a code number for the kind of finish,
# `BsmtFin_Type_1`. The map shows what merging did to the neighbourhoods.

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
# Here is every approximator in the book that needs no formula from us. All have their default
# settings, except that the random features follow the advice of
# [chapter 5](05_expanded_representations.ipynb): many of them, and a penalty. We tried two
# penalties on the folds below and kept the better, so that one score is a little flattered.


# %%
def regressors():
    random_features = al.RandomThresholdFeatures(1000, random_state=0)
    return {
        "least squares": al.LeastSquaresRegressor(),
        "delta rule": al.DeltaRuleRegressor(),
        "exponentiated gradient": al.ExponentiatedGradientRegressor(),
        "random features": make_pipeline(random_features, Ridge(alpha=100)),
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
def out_of_fold(models, X, y, prepare=False):
    """A column of held-out predictions for each model."""
    folds = []
    for train, test in KFold(4, shuffle=True, random_state=0).split(X):
        table, fold = X, pd.DataFrame(index=test)
        if prepare:
            table = preparation().fit(X.iloc[train], y[train]).transform(X)
        for name, model in models.items():
            fold[name] = model.fit(table.iloc[train], y[train]).predict(table.iloc[test])
        folds.append(fold)
    return pd.concat(folds).sort_index()


# %%
def rmse(errors):
    return (errors**2).mean(axis=0) ** 0.5


raw_errors = y[:, None] - out_of_fold(regressors(), X, y)  # a row per sale, a column per method
prepared_errors = y[:, None] - out_of_fold(regressors(), X, y, prepare=True)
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
assert scores["raw"].idxmin() == "tree ensemble"
assert (scores["prepared"] - scores["raw"]).idxmax() == "model tree"
assert set(scores["raw"].nlargest(2).index) == {"nearest neighbours", "kernel regression"}
draw_scores(scores, "held-out RMSE of the log price", "Ten methods on the same four folds")

# %% [markdown]
# Every method more than halves the error of guessing the mean, and the ensemble of model trees
# leads. Three things further down are worth a look.
#
# - **The delta rule beats least squares** on the raw attributes, although least squares is the
#   exact answer to the problem that the delta rule only approaches. If only two houses have some
#   label, the exact answer gives it whatever weight fits those two. The delta rule stops before
#   such weights have grown, as [chapter 2](02_linear_approximator.ipynb) explained.
# - **Preparation helps least squares**, for the same reason: rare labels have been merged away. It
#   also helps the methods that attend to every attribute alike, such as random features and nearest
#   neighbours. Methods that already guard against such things have less to gain, and can lose by
#   the distinctions that were thrown away: the single model tree loses the most.
# - **Averaging neighbours does poorly**, with a kernel or without. With this many attributes no two
#   houses are close. Local regression does better, because it corrects for the differences that
#   remain.
#
# The first explanation can be tested. If rare labels are to blame, the delta rule's advantage
# should come mostly from the few sales that have one.

# %%
has_rare_label = np.zeros(len(X), dtype=bool)
for name in labels.index:
    has_rare_label |= X.groupby(name, observed=True)[name].transform("size").to_numpy() <= 5
advantage = raw_errors["least squares"] ** 2 - raw_errors["delta rule"] ** 2
share = advantage[has_rare_label].sum() / advantage.sum()
assert share > 0.5
print(f"{has_rare_label.mean():.0%} of the sales have a label that occurs five times or fewer")
print(f"they account for about {round(share, 1):.0%} of the advantage")

# %% [markdown]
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
# The order does change. Ten sales make up more than a third of the squared error of least squares,
# and without them the delta rule draws level with CMAC. So small gaps between methods may mean
# little. To judge one, compare two methods *sale by sale*, and set the mean difference in squared
# error beside its standard error, as in [chapter 14](14_subset_search.ipynb). We have many pairs to
# choose from, so we ask for three standard errors before we call a lead clear.


# %%
def is_clear(leader, rival):
    gain = raw_errors[rival] ** 2 - raw_errors[leader] ** 2
    return gain.mean() > 3 * gain.sem()  # sem is the standard error of the mean


rivals = scores["raw"].sort_values().index[1:]
close = [rival for rival in rivals if not is_clear("tree ensemble", rival)]
print("not clearly behind the ensemble:", ", ".join(close))
assert len(close) >= 3 and "least squares" in close
assert is_clear("tree ensemble", "nearest neighbours") and not is_clear("CMAC", "delta rule")

# %% [markdown]
# The ensemble's lead over the nearest neighbours is clear, but by so strict a standard it has not
# shaken off several other rivals. Even least squares is among them, since its deficit comes from so
# few sales. We would still choose the ensemble, as the best bet and not as a proven winner. Likewise
# CMAC's lead over the delta rule, plain as it looked when we ranked the methods, could be luck.

# %% [markdown]
# ## A model that can be read
#
# The ensemble predicts well and explains nothing. For a model that a person can check, we ask the
# wrapper of chapter 14 for the four numeric attributes that serve a linear hypothesis best, and
# grow a shallow model tree on those. Its target is the price itself, in thousands of dollars, so
# that the coefficients are money. With `trend_tests=False` every test is on a plain attribute.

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
# The four attributes are the living area and the basement's area, in square feet, and the years of
# building and of the last remodelling. Each leaf is a kind of house with a price list of its own,
# and `clip` holds the price between two bounds. Here is what a further square foot is worth in
# each, in dollars:


# %%
def dollars_per_square_foot(tree):
    leaves = tree.to_frame().set_index("rule")
    return (1000 * leaves[["Gr_Liv_Area", "Total_Bsmt_SF"]]).round().astype(int)


worth = dollars_per_square_foot(tree)
assert worth["Gr_Liv_Area"].max() > 2 * worth["Gr_Liv_Area"].min()
assert (worth > 0).all(axis=None)
worth

# %% [markdown]
# Living space is worth twice as much in a new house as in an old one that nobody has modernised.
# One linear formula would have had to give both the same figure. An estate agent would nod at that.
#
# Could we have had the same by cutting the table ourselves, and fitting least squares to each part?
# Let us try it on the dearest corner of the market, the new houses with large basements. The red
# point of the first figure is among them, and it has the largest basement of all, so we fit once
# with that sale and once without it.

# %%
corner = (few["Year_Built"] > 1992) & (few["Total_Bsmt_SF"] > 1350)
slopes = {}
for name, rows in {"with the odd sale": corner, "without it": corner & ~odd}.items():
    line = al.LeastSquaresRegressor().fit(few[rows], price[rows])
    slopes[f"{rows.sum()} sales, {name}"] = pd.Series(1000 * line.coef_, line.terms_)
slopes = pd.DataFrame(slopes).T[["Gr_Liv_Area", "Total_Bsmt_SF"]].round().astype(int)
assert slopes["Total_Bsmt_SF"].iloc[1] > 2 * abs(slopes["Total_Bsmt_SF"].iloc[0])
slopes

# %% [markdown]
# One sale among hundreds takes away nearly all the worth of a basement. No score would have told us
# so, and we found it only by reading the coefficients, which is the use of a readable model. The
# tree's own slopes are guarded against this: as [chapter 11](11_pruning_and_ensembles.ipynb) showed,
# it will not let one rest on a row or two.
#
# ## Open the locked box
#
# We have made our choices, so now, once, we look at the sales that we set aside. The ensemble gets
# the raw attributes, since preparing them made next to no difference to it.

# %%
final = al.ModelTreeEnsembleRegressor().fit(X, y)
truth = locked["Sale_Price"].to_numpy() / 1000
guesses = {
    "ensemble, 73 attributes": np.exp(final.predict(locked)) / 1000,
    "small tree, 4 attributes": tree.predict(locked),
}
for name, guess in guesses.items():
    error, typical = rmse(np.log(truth / guess)), np.median(np.abs(guess / truth - 1))
    print(f"{name}: RMSE {error:.2f}; half of the guesses are within {typical:.0%}")
print(f"the folds had promised {scores['raw']['tree ensemble']:.2f} for the ensemble")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: the locked sales
for guess in guesses.values():
    dearest = locked[(guess > 450) & (guess > 2 * truth)]
    assert len(dearest) == 2 and (dearest["Gr_Liv_Area"] > 4000).all()
    assert (dearest["Sale_Condition"] == "Partial").all()
partial = X["Sale_Condition"] == "Partial"
assert partial[odd].all() and np.mean(price[partial] > price.median()) > 0.5
fig, axes = plt.subplots(1, 2, figsize=(8.5, 4), sharex=True, sharey=True)
for ax, (name, guess), colour in zip(axes, guesses.items(), (BLUE, GREEN)):
    ax.loglog([30, 700], [30, 700], color=BLACK, lw=1)
    ax.loglog(guess, truth, "o", color=colour, ms=2.5, alpha=0.6)
    huge = locked.index.isin(dearest.index)
    ax.loglog(guess[huge], truth[huge], "o", color=RED)
    ax.set(xlabel="predicted (thousand dollars)", title=name)
    ax.set_xticks([50, 100, 200, 500], [50, 100, 200, 500])
    ax.set_yticks([20, 50, 100, 200, 500], [20, 50, 100, 200, 500])
    ax.minorticks_off()
axes[0].set_ylabel("sold for (thousand dollars)")
fig.suptitle("What it costs to be readable", fontsize=11)
plt.show()

# %% [markdown]
# The ensemble does about as well as the folds promised, so our contest had not flattered it. The
# small tree's typical error is nearly twice the ensemble's: that is the price of a few formulas that
# fit on a postcard. Both models are far too hopeful about two sales, marked in red and almost on
# top of each other. Like the red point that we began with, these are huge houses that went cheap,
# and all three are recorded as *partial* sales. But most partial sales are dear, so there was only
# that one example of the exception, and one is too few to learn from.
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
# | examples stream in, or features are sparse | `DeltaRuleRegressor` ([2](02_linear_approximator.ipynb)) | correlated features slow it in a stream |
# | features far outnumber examples, and few matter | `ExponentiatedGradientRegressor` ([3](03_nonlinear_approximators.ipynb)) | it loses if all of them matter |
# | a curved target must be learnt from a stream, at a fixed cost per example (give a `step_size`) | `CMACRegressor` ([6](06_cmac.ipynb)) | it sees only a few attributes together |
# | a linear learner needs curves, with no design effort | `RandomThresholdFeatures` ([5](05_expanded_representations.ipynb)) | useless attributes dilute it |
# | attributes are few and the target is smooth | `LocalRegressor`, `KernelRegressor` ([8](08_kernel_and_local_regression.ipynb)) | the work comes with each query |
# | all you have is a notion of similarity | `NeighborsRegressor` ([7](07_nearest_neighbours.ipynb)) | it is only as good as that notion |
# | there are too many attributes or labels | `RelevanceSelector`, `ValueMerger` ([12](12_attributes_and_bias.ipynb), [13](13_dependence_and_merging.ipynb)) | they judge attributes one at a time |
# | attributes matter only together | `SubsetSelector`, `ConstructiveClassifier`, `ConstructiveRegressor` ([14](14_subset_search.ipynb), [15](15_constructive_induction.ipynb)) | they relearn many times |
#
# ## Your own table
#
# Run the whole chapter once, so that its functions exist. Then put the path of a CSV file and the
# name of the column to predict in the next cell, and run from there to the recap. The target may be
# a number or a class. Until you change it, the cell uses the penguins that Kristen Gorman measured
# at Palmer Station, Antarctica (`penguins`, from R's modeldata package).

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
is_number = columns.loc[TARGET, "kind"] == "continuous" and columns.loc[TARGET, "values"] > 2
print(f"{len(usable)} rows; {len(table) - len(usable)} more have no target")
al.relevance(own_X, own_y).sort_values("log_p")[["cramers_v", "identifier"]].round(2).head(10)

# %% [markdown]
# Be suspicious of a V near 1: it usually means that the column is the answer under another name. A
# column marked as an `identifier`, such as a customer's name, only names the rows, and is best
# dropped.
#
# Now the contest. The scores are RMSEs for a number, and error rates for a class. If no attribute
# is clearly significant by itself there is nothing to prepare, and both scores are for the raw
# table.

# %% tags=["own-table"]
classifiers = {
    "nearest neighbours": al.NeighborsClassifier(),
    "tree": al.TreeClassifier(),
    "constructive induction": al.ConstructiveClassifier(),
}
models = regressors() if is_number else classifiers
# A strict level, so that something is still significant in each fold's smaller training part.
can_prepare = al.RelevanceSelector(alpha=1e-4).fit(own_X, own_y).get_support().any()


# %% tags=["own-table"]
def own_score(prepare):
    found = out_of_fold(models, own_X, own_y, prepare)
    return rmse(found.sub(own_y, axis=0)) if is_number else found.ne(own_y, axis=0).mean()


raw = own_score(False)
own_scores = pd.DataFrame({"raw": raw, "prepared": own_score(True) if can_prepare else raw})
draw_scores(own_scores, "held-out RMSE" if is_number else "held-out error rate", "Your table")

# %% [markdown]
# Look at the axis before you crown a winner. On the penguins the whole field lies within about 10%,
# and least squares would do. Preparation gains next to nothing on a table so small and clean.
#
# And last, a model to read. Its text is Python that computes what `predict` does, with the
# coefficients rounded for reading. A tree of a single leaf is an answer too: no split was worth
# keeping.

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
# - The most accurate model and the most useful one to read are seldom the same. Keep both, and do
#   read the second: it shows faults that no score will.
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
