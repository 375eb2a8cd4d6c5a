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
# # 12. Attributes and bias
#
# Two players each roll a twelve-sided die, and the first wins if her number is the higher. You are
# not told this rule. You see 40 games, each as two numbers and a result, and you hand them to a
# decision tree. The two numbers settle every game, so nothing is missing from the data. Can it help
# to add a third column, computed from the two that the tree already has?
#
# Chapters 1 to 11 took the description of an example as given, and worked on the hypothesis. From
# here on we leave the learner alone and work on the description. That is called **constructive
# induction**. This chapter explains why it can work at all, and builds its simplest tool: a test
# that tells an irrelevant attribute from a relevant one.
#
# **You need:** probabilities, and trees. A *decision tree* is the tree of
# [chapter 10](10_growing_model_trees.ipynb) with a class in each leaf, in place of a linear model;
# [appendix G](G_classification_trees.ipynb) shows how one is grown. Its *accuracy* is the share of
# the examples whose class it gets right.
#
# **You will derive:** equations (9.1) and (9.2), and count what a change of attributes does to a
# space of hypotheses.

# %%
from itertools import combinations, product

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats
from sklearn.tree import DecisionTreeClassifier

from approx_lib.book.data import load
from approx_lib.book.sliders import explore
from approx_lib.book.style import BLACK, BLUE, GREY, ORANGE, RED, use_style

use_style()

# %%
games = pd.DataFrame(product(range(1, 13), repeat=2), columns=["first", "second"])
wins = games["first"] > games["second"]
seen = np.random.default_rng(3).choice(len(games), 40, replace=False)

with_lead = games.assign(lead=games["first"] - games["second"])
guesses = {}
for name, table in {"two numbers": games, "and their difference": with_lead}.items():
    tree = DecisionTreeClassifier(random_state=0).fit(table.iloc[seen], wins.iloc[seen])
    guesses[name] = tree.predict(table)
    print(f"{name}: {tree.get_n_leaves()} leaves, {(guesses[name] != wins).sum()} of 144 wrong")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: what each tree believes about all 144 games.
fig, axes = plt.subplots(1, 2, figsize=(7.4, 3.9), sharey=True)
for ax, (name, guess) in zip(axes, guesses.items()):
    shade = {"cmap": "Blues", "vmax": 3.5, "origin": "lower", "extent": (0.5, 12.5, 0.5, 12.5)}
    ax.imshow(guess.reshape(12, 12).T, **shade)
    colours = np.where(wins.iloc[seen], BLUE, ORANGE)
    ax.scatter(*games.iloc[seen].to_numpy().T, c=colours, s=24)
    ax.scatter(*games[guess != wins].to_numpy().T, c=BLACK, marker="x", s=34)
    ax.set(title=name, xlabel="first die", xticks=[1, 4, 8, 12], yticks=[1, 4, 8, 12])
axes[0].set_ylabel("second die")
plt.show()

# %% [markdown]
# The dots are the 40 games, blue where the first player won. The shading is where each tree
# predicts a win, and the crosses are its mistakes. A tree cuts along the axes, so the first one has
# to build a staircase, and it misplaces the steps that it has no examples for. The second asks one
# question and is right everywhere. The new column told it nothing new. It only made the truth
# *short to say*.
#
# ## Three operations, and projection
#
# As before, examples $x$ come from a domain $X$, and $T$ is the training set. An **attribute** is a
# function $a$ that gives each example a value from a set $A$. The target is now a **concept** $c$,
# which gives each example a class $d$ from a finite set $C$. Only three things can be done to a set
# of attributes:
#
# - **remove** an attribute;
# - **add** one, defined as a function of those we have;
# - **replace** some by others, which is adding followed by removing, and is the commonest.
#
# So an attribute set is a list of definitions. Rewriting examples in its terms is called
# **projection**. To be able to count everything, take a domain of just three bits, $a_0$, $a_1$ and
# $a_2$. The attribute that we add, `differ`, is 1 when the first two bits differ, which Python
# writes with `^` (exclusive or).

# %%
domain = pd.DataFrame(product([0, 1], repeat=3), columns=["a0", "a1", "a2"])
a0, a1, a2 = (lambda x: x["a0"]), (lambda x: x["a1"]), (lambda x: x["a2"])
original = {"a0": a0, "a1": a1, "a2": a2}
differ = {"differ": lambda x: a0(x) ^ a1(x)}
attribute_sets = {
    "original": original,
    "add differ": original | differ,
    "remove a2": {"a0": a0, "a1": a1},
    "replace a0, a1 by differ": differ | {"a2": a2},
}


# %%
def project(examples, attributes):
    return pd.DataFrame({name: define(examples) for name, define in attributes.items()})


project(domain, attribute_sets["add differ"]).T

# %% [markdown]
# Each column here is one of the eight examples. A hypothesis learnt from projected examples speaks
# only the new language, so every *future* example has to be projected too, by the same definitions.
# We did that above, when the second tree was given `with_lead` to predict from. In `approx_lib`, as
# in scikit-learn, `fit` finds the definitions and `transform` is the projection.
#
# ## No transformation creates information
#
# A learner can treat two examples differently only if their descriptions differ. If two examples
# agree on all the original attributes, then any function of those attributes agrees on them too. So
# a transformation can keep the number of distinct descriptions or lower it, and never raise it.

# %%
for name, attributes in attribute_sets.items():
    print(f"{name:24} {len(project(domain, attributes).drop_duplicates())} distinct descriptions")


# %% [markdown]
# What a transformation does change is the learner's **bias**: whatever, apart from the data,
# decides which hypothesis it returns. (This is *inductive* bias. It is not the statistical bias of
# chapters 7 and 8, which is an average error.) It comes in two kinds.
#
# ## Absolute bias: what can be said
#
# A hypothesis about eight examples and two classes is a row of eight bits, so there are $2^8 = 256$
# of them. A tree can express each one, at worst with a leaf for every example, and so can a set of
# rules. Such a language is *complete*. With a fourth attribute there are 16 conceivable
# descriptions, and so $2^{16}$ ways to assign them classes. Has the space grown? Let us write down
# every assignment, apply it to the domain, and count the different results.


# %%
def hypotheses(attributes):
    """Every assignment of classes to descriptions, as the classes that it gives the domain."""
    bits = project(domain, attributes).to_numpy()
    description = bits @ 2 ** np.arange(len(attributes))  # each row, read as a binary number
    assignments = np.array(list(product([0, 1], repeat=2 ** len(attributes))))
    return assignments[:, description]


for name, attributes in attribute_sets.items():
    written = hypotheses(attributes)
    distinct = np.unique(written, axis=0)
    print(f"{name:24} {len(written):6} can be written, {len(distinct):3} are distinct")


# %% [markdown]
# The growth is an illusion. Half of the 16 descriptions never occur, and assignments that differ
# only there are the same hypothesis. Adding leaves a complete space as it was. Removing and
# replacing have shrunk it to 16 hypotheses, and the other 240 can no longer be learnt from any
# data. A restriction of that kind is an **absolute bias**. It is a gain if the concept survives,
# because there are fewer wrong hypotheses to be misled by, and a smaller space to search.
#
# An *incomplete* language is another matter. Suppose that a hypothesis must be one *conjunction*, a
# list of conditions that must all hold, like "$a_0 = 1$ and $a_2 = 0$". Each of three attributes is
# required to be 0, required to be 1 or left free, which makes $3^3 = 27$ hypotheses. Now a new
# attribute really does let us say more, though never more than the 256.


# %%
def conjunctions(attributes):
    table = project(domain, attributes).to_numpy()
    patterns = product([0, 1, -1], repeat=len(attributes))  # -1 accepts any value
    covered = [((table == p) | (p == -1)).all(axis=1) for p in map(np.array, patterns)]
    return {tuple(examples) for examples in covered if examples.any()}


for name in ("original", "add differ"):
    print(f"{name:10} {len(conjunctions(attribute_sets[name]))} distinct conjunctions")


# %% [markdown]
# The expanded representations of [chapter 5](05_expanded_representations.ipynb) work in the same
# way: linear functions are an incomplete language, and new features enlarge it.
#
# ## Preference bias: what is easy to say
#
# The dice showed a gain with no change of absolute bias at all. Many hypotheses fit any small
# training set, and a learner has to favour some of them. That is its **preference bias**. Tree
# learners favour small trees, and how small a tree can be depends on the attributes. We can find
# the smallest tree exactly. If the examples that reach a node all have one class, it is a leaf.
# Otherwise we try each attribute that splits them, and keep the best.


# %%
def fewest_leaves(table, classes):
    if len(set(classes)) == 1:
        return 1
    tests = [column == 1 for column in table.T if len(set(column)) == 2]
    return min(
        fewest_leaves(table[yes], classes[yes]) + fewest_leaves(table[~yes], classes[~yes])
        for yes in tests
    )


# %%
every = hypotheses(original)
tables = [project(domain, attribute_sets[name]).to_numpy() for name in ("original", "add differ")]
before, after = (np.array([fewest_leaves(table, h) for h in every]) for table in tables)
assert (before.max(), after.max()) == (8, 6)
print((after < before).sum(), "of the 256 hypotheses have a smaller tree with the new attribute")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: the size of the smallest tree of each hypothesis, before and after.
fig, ax = plt.subplots(figsize=(6.2, 4.0))
ax.plot([0.5, 8.5], [0.5, 8.5], color=GREY, lw=1, zorder=0)
for (old, new), count in pd.DataFrame({"old": before, "new": after}).value_counts().items():
    ax.scatter(old, new, s=170 + 9 * count, color=BLUE if new < old else GREY)
    ax.text(old, new, count, ha="center", va="center", color="white", fontsize=9)
ax.set(xlabel="leaves with the three bits", ylabel="leaves with differ as well", ylim=(0.4, 7))
ax.set_title("The number of hypotheses of each size; the blue ones have become cheaper")
plt.show()


# %% [markdown]
# Each bubble counts the hypotheses that have those two sizes. No tree has become larger, but the
# *ranking* by size has changed: the two hypotheses that needed eight leaves now beat many that
# needed five. The ranking is what the learner acts on. To see the effect, take an ideal learner
# that returns a smallest tree consistent with its examples, choosing at random among equals. We
# give it every possible training set of $m$ examples in turn, and score it on the examples that it
# did not see.


# %%
def unseen_accuracy(concept, sizes, m):
    scores = []
    for shown in map(list, combinations(range(8), m)):
        fits = (every[:, shown] == concept[shown]).all(axis=1)
        chosen = every[fits & (sizes == sizes[fits].min())]
        scores.append(np.delete(chosen == concept, shown, axis=1).mean())
    return np.mean(scores)


# %%
concepts = {
    "a0 differs from a1": (domain["a0"] ^ domain["a1"]).to_numpy(),
    "a0 and a2": (domain["a0"] & domain["a2"]).to_numpy(),
}
curves = {
    name: [[unseen_accuracy(concept, sizes, m) for m in range(1, 8)] for sizes in (before, after)]
    for name, concept in concepts.items()
}

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: the same new attribute, and two concepts.
fig, axes = plt.subplots(1, 2, figsize=(7.4, 3.2), sharey=True)
for ax, (name, (old, new)) in zip(axes, curves.items()):
    ax.plot(range(1, 8), old, "o-", color=GREY, label="the three bits")
    ax.plot(range(1, 8), new, "o-", color=BLUE, label="with differ")
    ax.set(title=f"concept: {name}", xlabel="training examples", ylim=(0, 1.05))
axes[0].set_ylabel("accuracy on unseen examples")
axes[1].legend(loc="lower right")
plt.show()

# %% [markdown]
# For the concept on the left the new attribute is a great help. For the one on the right it is a
# small nuisance, since it offers wrong hypotheses that are as short as the right one. Averaged over
# all 256 concepts, the gains and the losses cancel exactly. They must, since among the concepts
# that agree with any training set, half give an unseen example one class and half the other. Here
# is the average for six training examples.

# %%
for name, sizes in {"the three bits": before, "with differ": after}.items():
    mean = np.mean([unseen_accuracy(concept, sizes, 6) for concept in every])
    assert np.isclose(mean, 0.5)
    print(f"{name}: mean accuracy {mean:.3f}")

# %% [markdown]
# So no attribute is good in itself. It is good *for a concept and a learner*, and we need some
# source of guidance about the concept that we face.
#
# ## Three sources of guidance
#
# **The data** can guide us, through the statistics of values and classes: that is the rest of this
# chapter, and [chapter 13](13_dependence_and_merging.ipynb). **Hypotheses** can, when we learn one,
# look at it and learn again: that is chapters [14](14_subset_search.ipynb) and
# [15](15_constructive_induction.ipynb). And **knowledge** can. There is no algorithm for that
# source, but when you have it, use it first. Here are 4,454 applications for credit (`credit_data`
# in the R package modeldata, from Lluís Belanche Muñoz). A lender would tell you that what matters
# is less the size of a loan than the share of the purchase that it pays for.

# %%
credit = load("modeldata", "credit_data")
bad = credit["Status"] == "bad"
loans = credit[["Amount", "Price"]].assign(Share=credit["Amount"] / credit["Price"])
quarters = loans.apply(lambda column: pd.qcut(column, 4, labels=False))
pd.DataFrame({name: bad.groupby(quarters[name]).mean() for name in quarters}).T.round(2)


# %% [markdown]
# Each row gives the rate of bad loans in the four quarters of one attribute, from its lowest values
# to its highest. The lender's attribute spreads the rates more widely than either of its
# ingredients. We have also just made a replacement without remarking on it: `qcut` replaced a
# number by the interval that it lies in. This *discretisation*, like joining neighbouring levels of
# an ordinal attribute, is a special case of constructive induction, and chapter 13 does it
# properly.
#
# ## Irrelevant attributes
#
# An attribute is **irrelevant** if a good hypothesis has no need of it. It might seem harmless,
# since a learner is free to ignore it. But deep in a tree, where few examples are left, some
# useless attribute will fit them by luck. We give the dice game extra dice that decide nothing.


# %%
def accuracy_with_idle_dice(n_idle, rng):
    dice = rng.integers(1, 13, size=(600, 2 + n_idle))
    won = dice[:, 0] > dice[:, 1]
    tree = DecisionTreeClassifier(random_state=0).fit(dice[:60], won[:60])
    return tree.score(dice[60:], won[60:])


rng = np.random.default_rng(0)
for n_idle in (0, 10, 100):
    mean = np.mean([accuracy_with_idle_dice(n_idle, rng) for _ in range(100)])
    print(f"{n_idle:3} idle dice: accuracy {mean:.2f}")

# %% [markdown]
# A hundred idle dice nearly triple the mistakes. To find such attributes from the data, we ask of
# each: are the classes distributed in the same way whatever its value? Imagine 40 loans, with the
# applicant's kind of job as the attribute. Write $T_{av}$ for the examples in which attribute $a$
# has value $v$, $T^d$ for those of class $d$, and $T^d_{av}$ for those with both. The sizes
# $\lvert T^d_{av} \rvert$ form a **contingency table**.

# %%
jobs = pd.DataFrame([[18, 2], [8, 4], [4, 4]], ["fixed", "freelance", "part-time"], ["good", "bad"])
jobs


# %% [markdown]
# ### What independence would look like
#
# Suppose that the job has nothing to do with the class. Statisticians call this supposition the
# **null hypothesis** (it is not a hypothesis in our sense, of something learnt). The share of class
# $d$ in the whole set is $\lvert T^d \rvert / \lvert T \rvert$, and we would expect the same share
# among the $\lvert T_{av} \rvert$ examples with value $v$. So the **expected count** is
#
# $$
# e^d_{av}(T) = \lvert T_{av} \rvert \, \frac{\lvert T^d \rvert}{\lvert T \rvert}. \qquad (9.2)
# $$
#
# A quarter of the loans are bad and 20 applicants have a fixed job, so we expect
# $20 \cdot 10/40 = 5$ bad loans among them. We saw 2. We can check (9.2) by making the null
# hypothesis true: shuffle the classes among the examples, many times, and average the tables.


# %%
def expected(counts):
    return np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()


def shuffled(counts, rng):
    """The table of the same examples, after their classes have been dealt out at random."""
    values = np.repeat(np.arange(counts.shape[0]), counts.sum(axis=1))  # one for each example
    classes = np.repeat(np.arange(counts.shape[1]), counts.sum(axis=0))
    table = np.zeros_like(counts)
    np.add.at(table, (values, rng.permutation(classes)), 1)
    return table


# %% tags=["check-9.2"]
counts = jobs.to_numpy()
tables = [shuffled(counts, rng) for _ in range(5000)]
assert np.allclose(np.mean(tables, axis=0), expected(counts), atol=0.08)
expected(counts)


# %% [markdown]
# ### How far the table is from it
#
# We want one number for the distance between the two tables. The differences between observed and
# expected counts sum to zero, so we square them. And a difference of 3 is striking where we
# expected 2, but nothing where we expected 2,000. By chance alone, a count with mean $e$ strays
# from it by something like $\sqrt{e}$. So we divide each square by $e$, to put all the cells on one
# scale. The sum is the **chi-square statistic**:
#
# $$
# \chi^2_a(T) = \sum_{d \in C} \sum_{v \in A}
# \frac{\left( \lvert T^d_{av} \rvert - e^d_{av}(T) \right)^2}{e^d_{av}(T)}. \qquad (9.1)
# $$
#
# By hand, row by row:
# $\frac{9}{15} + \frac{9}{5} + \frac{1}{9} + \frac{1}{3} + \frac{4}{6} + \frac{4}{2} = 5.51$.


# %% tags=["check-9.1"]
def chi2(counts):
    return ((counts - expected(counts)) ** 2 / expected(counts)).sum()


assert np.isclose(chi2(counts), 9 / 15 + 9 / 5 + 1 / 9 + 1 / 3 + 4 / 6 + 4 / 2)
assert np.isclose(chi2(counts), stats.chi2_contingency(counts, correction=False).statistic)
round(chi2(counts), 2)


# %% [markdown]
# ### Is that far?
#
# The shuffled tables answer this too, for they show what chance alone does to $\chi^2$. The share
# of them that reach our value is the **p-value**. There is a short cut. Once the totals of the rows
# and columns are fixed, only $(\lvert A \rvert - 1)(\lvert C \rvert - 1)$ cells can be filled in
# freely, here 2. This is the number of **degrees of freedom**. When the expected counts are not
# small, the shuffled statistic behaves like the sum of that many squared standard normal variables,
# which has the *chi-square distribution*. Its mean is the number of degrees of freedom. SciPy's
# `stats.chi2.sf` gives the chance that it exceeds a value.


# %%
def dof(counts):
    return (counts.shape[0] - 1) * (counts.shape[1] - 1)


by_chance = np.array([chi2(table) for table in tables])
print(f"p by shuffling:          {np.mean(by_chance >= chi2(counts) - 1e-9):.2f}")
print(f"p from the distribution: {stats.chi2.sf(chi2(counts), dof(counts)):.2f}")


# %% [markdown]
# The two are close, but not equal, since our expected counts go down to 2. By convention we call
# the dependence *significant* if $p$ is below a level $\alpha = 0.05$, and otherwise drop the
# attribute. The job narrowly misses that level. Before you move the slider, guess: if we had twice
# as many loans in just the same proportions, what would happen to the red line, and what to the
# histogram?


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: the statistic of shuffled tables, and of the observed one.
def draw(loans):
    table, rng = counts * loans // 40, np.random.default_rng(0)
    values = [chi2(shuffled(table, rng)) for _ in range(1500)]
    fig, ax = plt.subplots(figsize=(7, 3.2))
    ax.hist(values, np.arange(0, 25), density=True, color=GREY, alpha=0.6, label="shuffled classes")
    grid = np.linspace(0, 24, 200)
    ax.plot(grid, stats.chi2.pdf(grid, 2), color=BLACK, label="χ² distribution, 2 degrees")
    ax.axvline(chi2(table), color=RED, ymax=0.6, label="observed")
    title = f"{loans} loans: χ² = {chi2(table):.1f}, p = {stats.chi2.sf(chi2(table), 2):.2g}"
    ax.set(title=title, xlabel="χ²", ylabel="density", ylim=(0, 0.52))
    ax.legend(loc="upper right")
    return fig


explore(draw, loans=([20, 40, 80, 120, 160], 40))

# %% [markdown]
# The histogram stays and the line moves: doubling every count doubles $\chi^2$. The statistic
# measures *evidence*, which grows with the data. It does not measure how strong the dependence is.
# And "not significant" means that we could not see a dependence, which is less than knowing that
# there is none.
#
# ## Where the plain test goes wrong
#
# ### A value or a class that never occurs
#
# The sums in (9.1) run over all the declared values and classes. If one of them is absent from the
# training set, its expected counts are zero, and its terms are $0/0$.

# %% tags=["erratum-empty-rows"]
no_bad_loans, no_freelancers = np.array([[5, 0], [7, 0]]), np.array([[8, 2], [0, 0], [2, 8]])
with np.errstate(invalid="ignore"):
    as_printed = [chi2(no_bad_loans), chi2(no_freelancers)]
assert np.isnan(as_printed).all()
as_printed


# %% [markdown]
# An empty row or column is evidence of nothing. We drop it, before counting the degrees of freedom
# as well. The same repair serves the two other forms of $\chi^2$ in the next chapter.


# %%
def observed(counts):
    return counts[counts.any(axis=1)][:, counts.any(axis=0)]


for table in (observed(no_bad_loans), observed(no_freelancers)):
    print(f"{table.tolist()}: χ² = {chi2(table):.1f}, degrees of freedom: {dof(table)}")

# %% [markdown]
# ### The statistic cannot rank attributes
#
# It is tempting to sort attributes by $\chi^2$. Here are 100 examples in two equal classes, with
# one attribute that predicts the class perfectly and another that is just the number of the row.
# That one is an *identifier*: it has a new value for every example, and says nothing about the
# next.

# %% tags=["erratum-identifier"]
y = np.arange(100) % 2
X = pd.DataFrame({"perfect": y, "row number": np.arange(100)}, dtype="category")
for name in X:
    table = pd.crosstab(X[name], y).to_numpy()
    assert np.isclose(chi2(table), 100)
    print(f"{name:10}  χ² = {chi2(table):.0f}")

# %% [markdown]
# The two score the same. The lecture never ranks by the statistic, but asks whether it is
# significant, and that is what tells them apart. Let us shuffle the classes and see what chance
# gives each of them.

# %%
by_chance = {}
for name in X:
    table = pd.crosstab(X[name], y).to_numpy()
    by_chance[name] = [chi2(shuffled(table, rng)) for _ in range(1000)]
assert np.allclose(by_chance["row number"], 100) and max(by_chance["perfect"]) < 25

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: what shuffling gives the two attributes.
fig, ax = plt.subplots(figsize=(7, 2.8))
for (name, values), colour in zip(by_chance.items(), [BLUE, ORANGE]):
    ax.hist(values, np.arange(-1.25, 112, 2.5), color=colour, label=f"{name}, shuffled")
ax.axvline(100, color=BLACK, ls="--", lw=1.2, label="both, as observed")
ax.set(xlabel="χ²", ylabel="shuffles")
ax.set_title("χ² = 100 is out of reach of chance for one attribute, and certain for the other")
ax.legend(loc="upper center")
plt.show()

# %% [markdown]
# No shuffle of the perfect attribute comes near 100. Every shuffle of the identifier gives exactly
# 100, since each row of its table holds one example whatever we do, so its p-value is 1. The
# chi-square distribution does not apply here at all, for every expected count is one half. The
# library's `relevance`, which tests every column of a table, recognises such a column of labels and
# flags it.
#
# So we compare attributes by their p-values. These soon become too small for a floating-point
# number: $\chi^2 = 2000$ on one degree of freedom has $p \approx 10^{-436}$, which is stored as 0,
# like the p-value of every other strong attribute. `relevance` therefore computes $\ln p$ directly.

# %%
from approx_lib import RelevanceSelector, relevance

strong = relevance(np.arange(2000).reshape(-1, 1) % 2, np.arange(2000) % 2)
print(f"SciPy's p: {stats.chi2.sf(2000, 1)}, our log p: {strong['log_p'].item():.0f}")
relevance(X, y)[["chi2", "dof", "adjusted_log_p", "identifier"]].round(1)

# %% [markdown]
# ### Many tests
#
# A test at $\alpha = 0.05$ passes one useless attribute in twenty, so among 200 useless attributes
# we expect ten to pass. If we test each of $n$ attributes at $\alpha / n$ instead, the $n$ chances
# of a mistake add up to at most $\alpha$. That is the same as multiplying every p-value by $n$.
# *Holm's correction* is a little kinder. Once the best attribute has passed, only $n - 1$ can still
# be useless, so it multiplies the second smallest p-value by $n - 1$, and so on, and no attribute
# may overtake one that was ahead of it. `relevance` reports the result as `adjusted_log_p`.


# %%
def holm(rising):
    return np.minimum(np.maximum.accumulate(rising * np.arange(len(rising), 0, -1)), 1)


rng = np.random.default_rng(1)
noise = relevance(rng.integers(3, size=(600, 200)), rng.random(600) < 0.5)
p = np.exp(noise["log_p"].to_numpy())
assert np.allclose(holm(p), np.exp(noise["adjusted_log_p"]))
print(f"of 200 random attributes {(p < 0.05).sum()} pass, and {(holm(p) < 0.05).sum()} by Holm")

# %% [markdown]
# ### Thin tables
#
# If a class is rare and an attribute has many values, the expected counts are far below 1. Two rare
# examples that happen to meet in one cell then add a huge term to (9.1), and the chi-square
# distribution no longer describes chance. `relevance` calls a table `sparse` if an expected count
# is below 1, or more than a fifth of them are below 5. Here is one, with 500 examples, 100 values
# and a class that only 10 examples have.

# %%
value, rare = rng.integers(100, size=500), np.arange(500) < 10
value[:3] = 0  # three of the ten happen to meet
thin = pd.crosstab(value, rare).to_numpy()
by_chance = np.array([chi2(shuffled(thin, rng)) for _ in range(10_000)])
mean, variance = by_chance.mean(), by_chance.var()
print(f"by shuffling:     mean {mean:.0f}, variance {variance:.0f}")
print(f"the distribution: mean {dof(thin)}, variance {2 * dof(thin)}")

# %% [markdown]
# The mean is right, but the statistic scatters more widely than the distribution allows. We can
# stretch the distribution to fit. A chi-square variable with $k$ degrees of freedom has mean $k$
# and variance $2k$, so $s$ times that variable has mean $sk$ and variance $2 s^2 k$. To match our
# two numbers we need $s = \text{variance} / (2 \cdot \text{mean})$ and $k = \text{mean} / s$. Two
# numbers cannot fix the far tail of a distribution, and the far tail is where Holm's correction
# looks. So we also try a margin, by pretending that the variance is half as large again. Each line
# counts the shuffles that reach $p < 0.002$, which should be 20 of the 10,000.


# %%
def stretched_p(statistic, mean, variance):
    s = variance / (2 * mean)
    return stats.chi2.sf(statistic / s, mean / s)


spreads = {"as it is": 2 * mean, "stretched": variance, "with the margin": 1.5 * variance}
for name, spread in spreads.items():
    print(f"{name:16} {(stretched_p(by_chance, mean, spread) < 0.002).sum():3} pass")

# %% [markdown]
# Stretching removes most of the excess, and the margin removes the rest. The library uses the last
# form for a sparse table, unless the plain p-value is larger still. It gets the mean and the
# variance from an exact formula in the table's totals, so it agrees with us up to the noise of our
# shuffles.

# %%
found = relevance(pd.DataFrame({"value": value}, dtype="category"), rare).loc["value"]
ours = stretched_p(chi2(thin), mean, 1.5 * variance)
assert found["sparse"] and np.isclose(np.exp(found["adjusted_log_p"]), ours, rtol=0.1)
print(f"p: plain {np.exp(found['log_p']):.3f}, for a sparse table {ours:.3f}")

# %% [markdown]
# ### Counts are evidence, and weights are not
#
# Data often come as a *frequency table*, with each distinct row listed once beside the number of
# times that it occurred. Pass those numbers as `counts`. They are different from the
# `sample_weight` of earlier chapters, which only says how much one row matters beside another. We
# saw that doubling every count doubles the evidence, whereas doubling every weight should change
# nothing. Unequal whole numbers could be meant either way, so `relevance` asks.

# %%
listed = jobs.stack().rename_axis(["job", "status"]).reset_index(name="loans")
job, status = listed[["job"]], listed["status"]
assert np.isclose(relevance(job, status, counts=listed["loans"])["chi2"].item(), chi2(counts))
try:
    relevance(job, status, sample_weight=listed["loans"])
except ValueError as question:
    print(question)

# %% [markdown]
# ## Who leaves the company?
#
# The table `attrition` of modeldata describes 1,470 employees of a fictional firm, made up by IBM's
# data scientists, by 30 attributes. The class is whether the employee left. First we make sure that
# the library computes what we derived.

# %%
staff = load("modeldata", "attrition")
X, y = staff.drop(columns="Attrition"), staff["Attrition"]
tests = relevance(X, y)

for name in tests.index[~tests["binned"]]:
    table = pd.crosstab(X[name], y).to_numpy()
    assert np.isclose(tests.loc[name, "chi2"], chi2(table))
    assert np.isclose(tests.loc[name, "log_p"], stats.chi2.logsf(chi2(table), dof(table)))
tests.drop(columns=["cramers_v", "identifier"]).head(7).round(1)

# %% [markdown]
# The rows are sorted by their evidence, which is not quite the order of $\chi^2$, since their
# degrees of freedom are not the same. Notice also the flag `binned`. Almost every monthly income
# is different, so counting each as a value would make that column an identifier. `relevance` cuts a
# column of many numbers into about ten bands of equal frequency, without looking at the class,
# which keeps the test fair. We build those bands in
# [the next chapter](13_dependence_and_merging.ipynb#Measurements-are-counted-in-bands). A missing
# cell counts as one more value, because the fact that something is missing is often informative.
#
# `RelevanceSelector` keeps the attributes whose adjusted p-value is below $\alpha$.

# %%
selector = RelevanceSelector().fit(X, y)
selected = selector.get_feature_names_out()
print(f"{selector.transform(X).shape[1]} of {X.shape[1]} attributes are kept")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: the evidence for each attribute.
fig, ax = plt.subplots(figsize=(7, 6))
colours = np.where(tests.index.isin(selected), BLUE, GREY)
ax.barh(tests.index, -tests["log_p"], color=colours)
ax.axvline(-np.log(0.05), color=RED, lw=1.2, label="p = 0.05, before the correction")
ax.set(xlabel="−ln p", title="Blue attributes are kept", ylim=(29.7, -0.7))
ax.tick_params(axis="y", labelsize=8.5)
ax.legend(loc="lower right")
plt.show()

# %% [markdown]
# Three grey bars cross the line: they would pass alone, but not as one test of thirty. One blue bar
# is out of order because its table is sparse, so that its plain p-value overstates the evidence.
#
# Does a learner gain? Nearest neighbours ([chapter 7](07_nearest_neighbours.ipynb)) should, since
# every useless attribute adds noise to their distances. To make the point sharper we also try the
# table with 100 columns of random numbers added. We join the selector and the learner into a
# *pipeline*, which acts as one learner, so that the selector is fitted anew in each fold of the
# cross-validation: choosing attributes on all the data and cross-validating afterwards is a way to
# fool yourself (exercise 3). Only 16% of the employees leave, so predicting "stays" for everybody
# would have a fine accuracy. We score instead by the chance that someone who left is rated more
# likely to leave than someone who stayed. This is called the *area under the ROC curve*, and
# guessing scores 0.5.

# %%
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from approx_lib import NeighborsClassifier

junk = pd.DataFrame(np.random.default_rng(0).normal(size=(len(X), 100))).add_prefix("junk ")
learner = NeighborsClassifier(n_neighbors=25)
for name, table in {"as it is": X, "with junk": X.join(junk)}.items():
    models = learner, make_pipeline(RelevanceSelector(), learner)
    whole, chosen = (cross_val_score(m, table, y, scoring="roc_auc").mean() for m in models)
    print(f"{name:9}  all attributes {whole:.2f}, selected {chosen:.2f}")

# %% [markdown]
# With 17 attributes the learner does better than with all 30, and the junk, which hurts it when it
# is left in, does little harm once it has to pass the test.
#
# ## Relevance without a class
#
# In *clustering*, the search for natural groups of examples, there is no class to test against, and
# yet an attribute can be irrelevant. If the examples fall into hidden kinds, the attributes that
# reflect the kinds will depend on *each other*. One that is independent of all the rest is unlikely
# to help to group anything. So we let each attribute play the class in turn. Here are 300 made-up
# plants of three hidden kinds. The leaf, the bark and the seed each copy the kind with some
# probability, and are otherwise random. The day on which a plant was picked, and who picked it, are
# always random.

# %%
rng = np.random.default_rng(0)
kind = rng.integers(3, size=300)
loyalty = {"leaf": 0.7, "bark": 0.6, "seed": 0.5, "weekday": 0, "collector": 0}
plants = pd.DataFrame()
for name, chance in loyalty.items():
    plants[name] = np.where(rng.random(300) < chance, kind, rng.integers(3, size=300))

for name in plants:
    others = RelevanceSelector(alpha=0.01).fit(plants.drop(columns=name), plants[name])
    print(f"{name:9} depends on", others.get_feature_names_out().tolist())

# %% [markdown]
# The three that reflect the kind have found each other, though the test never saw it.
#
# ## When to use the test, and when not
#
# The test costs one pass over the data and needs no learner, so it is the first thing to try on a
# wide table. It has two blind spots, both because it looks at one attribute at a time. It keeps two
# copies of the same good attribute, which is the subject of the next chapter. And it throws away
# attributes that matter only together, which is the subject of chapter 14 (and of exercise 2).
#
# ## Recap
#
# - Attributes can be removed, added or replaced. Training examples and future ones alike are
#   projected onto the new set.
# - No transformation creates information, or enlarges a complete hypothesis space.
# - Shrinking the space changes the absolute bias. Making some hypotheses shorter changes the
#   preference bias. Either helps for some concepts and hurts for others.
# - Guidance comes from the data, from knowledge or from hypotheses.
# - The statistic (9.1) compares a contingency table with the counts (9.2) that independence
#   predicts. Drop empty rows and columns, rank by $\ln p$, and correct for the number of tests.
#
# ## Exercises
#
# **1.** Replace the three bits of `domain` by the single attribute $a_0 + a_1 + a_2$. How many of
# the 256 hypotheses can still be expressed? Is "at least two bits are 1" among them? Is
# "$a_0 = 1$"? Reason first, then check against `every`.

# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 1
# The sum has four values, and a hypothesis may give each either class: 2 ** 4 = 16. One survives if
# it treats all the examples with the same sum alike.
total = domain.sum(axis=1).to_numpy()
survivors = {tuple(h) for h in every if all(len(set(h[total == s])) == 1 for s in range(4))}
assert len(survivors) == 16
assert tuple(total >= 2) in survivors
assert tuple(domain["a0"]) not in survivors

# %% [markdown]
# **2.** Repeat `domain` 50 times, and let the class be "$a_0$ differs from $a_1$". What is $\chi^2$
# for each of the three bits? What is it for the added attribute `differ`? What would
# `RelevanceSelector` do to the original table?

# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 2
# Whatever the value of one bit, half of the examples are in each class, so every count is exactly
# as expected. The selector would drop all three, though two of them determine the class.
many = project(pd.concat([domain] * 50), attribute_sets["add differ"])
found = relevance(many, many["differ"])["chi2"]
assert np.allclose(found[["a0", "a1", "a2", "differ"]], [0, 0, 0, 400])
assert not RelevanceSelector().fit(many[["a0", "a1", "a2"]], many["differ"]).support_.any()

# %% [markdown]
# **3.** Draw 60 examples with 2,000 random binary attributes and a random binary class. Keep the 20
# most significant attributes, with `RelevanceSelector(alpha=1, max_features=20)`, and
# cross-validate scikit-learn's `BernoulliNB`, a simple classifier for bits, on them. Then do the
# same with the selector inside a pipeline. Which accuracy should you believe?

# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 3
# Nothing can beat 50% here. The first figure is high because the held-out classes helped to choose
# the attributes.
from sklearn.naive_bayes import BernoulliNB

rng = np.random.default_rng(0)
bits, coin = rng.integers(2, size=(60, 2000)), rng.integers(2, size=60)
top = RelevanceSelector(alpha=1, max_features=20)
assert cross_val_score(BernoulliNB(), top.fit_transform(bits, coin), coin).mean() > 0.85
assert cross_val_score(make_pipeline(top, BernoulliNB()), bits, coin).mean() < 0.65

# %% [markdown]
# **4.** Show that (9.1) can be written $\chi^2 = \sum o^2/e - \lvert T \rvert$, where $o$ and $e$
# are the observed and the expected count of a cell. Deduce that an attribute with a different value
# in every example has $\chi^2 = \lvert T \rvert (\lvert C \rvert - 1)$, whatever the classes are.
# Check both claims on a table with three classes.

# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 4
# (o - e)² / e = o² / e - 2 o + e, and both the o and the e sum to |T|. For an identifier, an
# example of class d has o = 1 and e = |T^d| / |T|, so each class adds |T^d| · |T| / |T^d| = |T| to
# the sum.
table = np.eye(3)[np.random.default_rng(0).choice(3, size=50, p=[0.6, 0.3, 0.1])]
assert np.isclose(chi2(table), (table**2 / expected(table)).sum() - 50)
assert np.isclose(chi2(table), 50 * (3 - 1))

# %% [markdown]
# Next: [13. Dependent attributes and merged values](13_dependence_and_merging.ipynb)
