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
# # 14. Searching for a subset
#
# A lamp on a staircase has a switch at the bottom and a switch at the top, and flicking either one
# changes it. On the same wall there is a third switch that does something else. You note the three
# positions and the state of the lamp 80 times, and ask the test of
# [chapter 12](12_attributes_and_bias.ipynb) which switches matter.

# %%
from itertools import combinations, product
from math import comb, log2

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats
from sklearn.tree import DecisionTreeClassifier

from approx_lib import SubsetSelector, association, relevance
from approx_lib.book.concepts import corral
from approx_lib.book.data import load
from approx_lib.book.sliders import explore
from approx_lib.book.style import BLACK, BLUE, GREEN, GREY, ORANGE, RED, use_style

use_style()

# %%
switches = pd.DataFrame(list(product([0, 1], repeat=3)) * 10, columns=["bottom", "top", "other"])
lamp = switches["bottom"] ^ switches["top"]
relevance(switches, lamp)[["chi2", "log_p"]]

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: how often the lamp is on, by one switch and by two.
fig, axes = plt.subplots(1, 3, figsize=(7.4, 3), sharey=True, width_ratios=[1, 1, 2])
for ax, names in zip(axes, [["bottom"], ["top"], ["bottom", "top"]]):
    positions = switches[names].astype(str).agg(", ".join, axis=1)
    share = lamp.groupby(positions).mean()
    ax.bar_label(ax.bar(share.index, share, color=BLUE if len(names) == 2 else GREY), fmt="%g")
    ax.set(xlabel=", ".join(names), ylim=(0, 1.15))
axes[0].set_ylabel("share with the lamp on")
fig.suptitle("One switch says nothing about the lamp, and two say everything", fontsize=11)
plt.show()

# %% [markdown]
# None of them, it says, and with the least evidence possible. Each switch by itself leaves the lamp
# on exactly half of the time, while two of them together settle it completely. This is a
# **higher-order dependence**, and no test on pairs can see it. Nor can Cramér's $V$ from
# [chapter 13](13_dependence_and_merging.ipynb), if we count the lamp as a fourth attribute.

# %%
assert (association(switches.assign(lamp=lamp)) == np.eye(4)).all(axis=None)


# %% [markdown]
# So we must judge *sets* of attributes. That raises two questions, and this chapter answers both:
# how to move among the sets without visiting them all, and how to say that one is better than
# another.
#
# **You need:** the $\chi^2$ test, and decision trees as we used them in chapter 12
# ([appendix G](G_classification_trees.ipynb) has more). **You will build:** greedy search, five
# ways to judge a hypothesis, and the wrapper that joins them.
#
# ## Testing sets of attributes
#
# A set of attributes is one attribute in disguise: their Cartesian product, whose value is the
# whole combination. So we can test it by (9.1). The empty set has a single value, and $p = 1$.


# %%
def table_of(X, y, subset):
    """The contingency table of the combinations of values in the subset."""
    combination = X.groupby(list(subset), observed=True).ngroup() if subset else np.zeros(len(X))
    return pd.crosstab(np.asarray(combination), np.asarray(y)).to_numpy()


def subsets_of(names):
    return [frozenset(s) for size in range(len(names) + 1) for s in combinations(names, size)]


# %%
joint = {
    subset: stats.chi2_contingency(table_of(switches, lamp, subset), correction=False)
    for subset in subsets_of(switches.columns)
}
for subset, test in joint.items():
    names = ", ".join(sorted(subset)) or "(none)"
    print(f"{names:19} χ² = {test.statistic:2.0f}, p = {test.pvalue:.1g}")


# %% [markdown]
# ### Which way should the significance move?
#
# The lecture now defines a truly irrelevant attribute: one whose removal, from any subset, *does
# not increase* the joint significance. We can apply that as it stands, measuring significance
# either by $\chi^2$ or by the smallness of $p$.


# %% tags=["erratum-never-increases"]
def changes(significance, a):
    """What removing the attribute does to the significance of each subset that has it."""
    return np.array([significance[s - {a}] - significance[s] for s in joint if a in s])


by_chi2 = {subset: test.statistic for subset, test in joint.items()}
by_p = {subset: -test.pvalue for subset, test in joint.items()}
for name, significance in {"χ²": by_chi2, "p": by_p}.items():
    print(f"irrelevant by {name}:", [a for a in switches if (changes(significance, a) <= 0).all()])

# %% [markdown]
# By $\chi^2$ everything is irrelevant, since removing an attribute merges rows of the table, and
# that can never raise the statistic. By $p$ the verdict is exactly backwards. Dropping `other`
# leaves $\chi^2$ at 80 with fewer degrees of freedom, so it *improves* $p$, from $10^{-14}$ to
# $3 \cdot 10^{-17}$. One word has slipped. An attribute is irrelevant if its removal never
# *decreases* the significance.

# %%
assert [a for a in switches if (changes(by_p, a) >= 0).all()] == ["other"]

# %% [markdown]
# That picks out the third switch alone, because our table is perfectly balanced, like the whole
# domain. In a random sample the third switch would show a little dependence by chance, and removing
# it would lose that little. So the repaired definition describes the domain, and on a sample it
# needs a tolerance.
#
# In any case we cannot afford it. With $n$ attributes there are $2^n$ subsets. At a millisecond
# each, 10 attributes take a second, 30 take twelve days and 50 take over 35,000 years. The library
# will search exhaustively when that is feasible, and otherwise says so at once.

# %%
wide = np.random.default_rng(0).integers(2, size=(100, 30))
try:
    SubsetSelector(direction="exhaustive").fit(wide, wide[:, 0])
except ValueError as refusal:
    print(refusal)

# %% [markdown]
# ## The smallest subset that determines the class
#
# We need a goal that a search can head for. A natural one is the smallest subset of which the class
# is a function, or nearly so. To measure "nearly", give each combination of values its commonest
# class, and count the share of the examples that this table gets wrong. We call that the subset's
# **inconsistency**.
#
# Our test case is CorrAL, a concept that John, Kohavi and Pfleger designed in 1994 as a trap. Of
# its six bits, four decide the class, which is "(`A0` and `A1`) or (`B0` and `B1`)". A fifth is
# irrelevant. The sixth, `correlated`, is the *decoy*: it simply agrees with the class three times
# out of four.

# %%
X, y = corral()


def inconsistency(X, y, subset):
    return 1 - table_of(X, y, subset).max(axis=1).sum() / len(y)


pd.Series({name: inconsistency(X, y, [name]) for name in X})


# %% [markdown]
# Taken alone, the decoy is the best attribute of all.
#
# ### Forward, backward and beam
#
# A **greedy search** looks at the neighbours of the subset that it holds, moves to the best of
# them, and never returns. **Forward** search starts from nothing, and a neighbour has one more
# attribute. **Backward** search starts from everything, and a neighbour has one fewer. Either
# judges about $n^2/2$ subsets in place of $2^n$. **Beam** search hedges, by holding on to the best
# few subsets of each size.


# %%
def neighbours(subset, names, direction):
    if direction == "forward":
        return [subset | {name} for name in names if name not in subset]
    return [subset - {name} for name in reversed(names) if name in subset]


# %%
def greedy(names, cost, direction, beam_width=1):
    """The best subset of each size that the search meets. Ties favour the earlier attributes."""
    path = [frozenset() if direction == "forward" else frozenset(names)]
    beam = [path[0]]
    for _ in names:
        candidates = [new for old in beam for new in neighbours(old, names, direction)]
        beam = sorted(dict.fromkeys(candidates), key=cost)[:beam_width]  # each candidate once
        path.append(beam[0])
    return path


# %% [markdown]
# We search in both directions, and take from each path the smallest subset with no inconsistency.
# Six attributes have only 64 subsets, so we can afford to look every cost up in a table.

# %%
six = list(X)
cost = {subset: inconsistency(X, y, subset) for subset in subsets_of(six)}
forward, backward = greedy(six, cost.get, "forward"), greedy(six, cost.get, "backward")
for name, path in {"forward": forward, "backward": backward}.items():
    print(f"{name:8}", sorted(min((s for s in path if cost[s] == 0), key=len)))


# %% [markdown]
# Forward search swallows the bait at its first step, and has no way to spit it out. Backward search
# sees each attribute in the company of all the others, where the decoy adds nothing. The figure
# shows all 64 subsets, with equals set side by side. How wide must the beam be, do you think,
# before forward search reaches the bottom with four attributes?


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: all the subsets of CorrAL, and two paths through them.
def draw_paths(beam_width):
    fig, ax = plt.subplots(figsize=(7, 3.8))
    place = {}
    for subset in cost:
        tied = [s for s in cost if (len(s), cost[s]) == (len(subset), cost[subset])]
        aside = 0.075 * (tied.index(subset) - (len(tied) - 1) / 2)
        place[subset] = (len(subset) + aside, cost[subset])
    for has_decoy, colour, label in [(True, ORANGE, "with the decoy"), (False, GREY, "without it")]:
        points = [place[s] for s in cost if ("correlated" in s) == has_decoy]
        ax.scatter(*zip(*points), color=colour, s=22, label=label, zorder=3)
    beam = greedy(six, cost.get, "forward", beam_width)
    ax.plot(*zip(*map(place.get, beam)), color=RED, label=f"forward, beam of {beam_width}")
    ax.plot(*zip(*map(place.get, backward)), "--", color=BLUE, label="backward")
    ax.set(xlabel="attributes in the subset", ylabel="inconsistency")
    ax.set_title("The best single attribute is not in the best subset")
    ax.legend(loc="upper right")
    return fig


explore(draw_paths, beam_width=([1, 2, 3, 4], 1))

# %% [markdown]
# A beam of two is enough here, but in general only a beam that holds every subset is sure. Backward
# search is the safer, and forward search the cheaper when a few attributes out of many will do,
# because it can stop early and handles only small subsets. With no learner given, `SubsetSelector`
# seeks the smallest subset that is as consistent as the whole set. After a forward search it
# removes whatever has become needless, so it escapes this trap in every direction.

# %%
assert cost[greedy(six, cost.get, "forward", beam_width=2)[4]] == 0
for direction in ("backward", "forward", "beam", "exhaustive"):
    found = SubsetSelector(direction=direction).fit(X, y).get_feature_names_out()
    assert set(found) == min((subset for subset in backward if cost[subset] == 0), key=len)
print("CorrAL:", *found)
print("the lamp:", *SubsetSelector().fit(switches, lamp).get_feature_names_out())


# %% [markdown]
# Backward search has a trap of its own. Among many attributes every example has a combination to
# itself, so any one attribute can go at no cost, and the first steps are taken blind. The library
# takes those steps quickly, in one pass from the least significant attribute to the most. But with
# the lamp's two switches hidden among 30, it will probably throw one of them away, and end with a
# dozen useless ones that happen to tell the examples apart. So when the greedy search is done, it
# also tries every smaller subset, from the smallest up, for as long as a fixed budget of work
# lasts.

# %%
wall = np.random.default_rng(0).integers(2, size=(200, 30))
search = SubsetSelector().fit(wall, wall[:, 4] ^ wall[:, 9])
assert search.get_support(indices=True).tolist() == [4, 9]
print("greedy search alone:", search.history_["size"][0], "attributes")
print("with the small subsets tried:", *search.get_feature_names_out())

# %% [markdown]
# The same effect is a weakness of consistency itself. When every example has a combination of its
# own, the table is perfect whatever the labels are. So a few wrong labels make useless attributes
# look necessary. Here is CorrAL's concept with eight useless bits, `z0` to `z7`, and one label in
# ten flipped.


# %%
def sample(rows, seed):
    rng = np.random.default_rng(seed)
    names = ["A0", "A1", "B0", "B1", *(f"z{k}" for k in range(8))]
    X = pd.DataFrame(rng.integers(2, size=(rows, 12)), columns=names)
    return X, ((X.A0 & X.A1) | (X.B0 & X.B1)).to_numpy() ^ (rng.random(rows) < 0.1)


X, y = sample(400, seed=0)
print(*SubsetSelector().fit(X, y).get_feature_names_out())


# %% [markdown]
# It keeps them all. What we really want is the subset from which our learner finds the best
# *hypothesis*. So we have to say what a good hypothesis is. The next chapter will need the same
# answer.
#
# ## Judging a hypothesis
#
# To compare the ways of judging, we let them choose among trees of growing size on this noisy
# sample. With classes, the *error* of a hypothesis is the share of the examples that it gets wrong,
# and its *true error* is that share in the whole domain. Since we made the data, we can measure
# that closely, on 20,000 more examples. The flipped labels alone cost about 10%.


# %%
def grow(leaves, X, y):
    return DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=0).fit(X, y)


def error(hypothesis, X, y):
    return np.mean(hypothesis.predict(X) != y)


sizes, future = [*range(2, 13), *range(15, 81, 5)], sample(20_000, seed=1)
trees = pd.Series({leaves: grow(leaves, X, y) for leaves in sizes})
judged = pd.DataFrame(index=sizes)
judged["training"] = [error(tree, X, y) for tree in trees]
judged["true"] = [error(tree, *future) for tree in trees]

# %% [markdown]
# ### Error on examples held out
#
# The training error only falls as the tree grows, so it cannot choose. The plain remedy is to split
# $T$ into a **primary set** $P$, to learn from, and a **secondary set** $S = T - P$, to judge by.
# The hypothesis does not depend on $S$, so its error there is a fair estimate of its true error.
#
# A small $S$ gives a noisy estimate, and a large one leaves too little to learn from.
# **Cross-validation** cuts $T$ into, say, five *folds*, and lets each be the secondary set in turn,
# so that every example is judged once, at five times the cost. We *stratify* the folds, giving each
# the same mix of classes. What a hypothesis pays on one example is called its *loss*: here 1 for a
# mistake, and otherwise 0.

# %%
from approx_lib.induction.evaluation import held_out_losses, make_folds

folds = make_folds(5, y, stratify=True)


def mistakes_held_out(leaves, X, folds):
    """For each example of each secondary set: did the tree of its primary set get it wrong?"""
    return np.concatenate([grow(leaves, X[P], y[P]).predict(X[S]) != y[S] for P, S in folds])


# %%
for name, some in {"one secondary set": folds[:1], "cross-validation": folds}.items():
    judged[name] = [mistakes_held_out(leaves, X.to_numpy(), some).mean() for leaves in sizes]

learner = DecisionTreeClassifier(max_leaf_nodes=20, random_state=0)
assert held_out_losses(learner, X, y, folds).mean() == judged.loc[20, "cross-validation"]

# %% [markdown]
# ### Pessimistic error
#
# When examples are too scarce to hold any out, we can use the training error and distrust it by a
# fixed rule, as is done in the pessimistic pruning of trees. We charge half a mistake for each of
# the $L$ leaves, since every leaf has been fitted to its own examples, which gives a rate $q$. Then
# we add one *standard error*, the amount by which a rate measured on $\lvert T \rvert$ examples
# typically strays by chance. With $r$ mistakes on $T$,
#
# $$
# q = \frac{r + L/2}{\lvert T \rvert}, \qquad
# \text{pessimistic error} = q + \sqrt{\frac{q (1 - q)}{\lvert T \rvert}}.
# $$
#
# For 8 mistakes in 100 examples and 4 leaves, $q = 0.1$, and the estimate is $0.1 + 0.03$.

# %%
from approx_lib.induction.evaluation import pessimistic_error

leaves = trees.apply(DecisionTreeClassifier.get_n_leaves)
mistakes = (judged["training"] * len(y)).round().astype(int)
q = (mistakes + leaves / 2) / len(y)
judged["pessimistic"] = q + np.sqrt(q * (1 - q) / len(y))

assert np.isclose(pessimistic_error(8, 100, n_leaves=4), 0.13)
assert np.isclose(pessimistic_error(mistakes[20], len(y), 20), judged.loc[20, "pessimistic"])

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: four estimates of the true error.
fig, ax = plt.subplots(figsize=(7.4, 3.8))
for (name, curve), colour in zip(judged.items(), [GREY, BLACK, ORANGE, BLUE, GREEN]):
    ax.plot(curve, color=colour, lw=3 if name == "true" else 1.6, label=name)
ax.set(xscale="log", xlabel="leaves", ylabel="error", ylim=(0, None))
ax.set_xticks([2, 4, 7, 10, 20, 40, 80], [2, 4, 7, 10, 20, 40, 80])
ax.minorticks_off()
ax.set_title("Only the held-out estimates rise with the true error")
fig.legend(loc="outside right center")
plt.show()

# %% [markdown]
# The true error reaches its lowest at seven leaves, the size of the concept's own tree, and rises
# as further leaves learn the wrong labels. Both held-out estimates follow it, the single secondary
# set more roughly. The pessimistic error is so flat that it can hardly tell the best tree from the
# largest. It costs only one fit, but it is a rule of thumb.
#
# ### Complexity
#
# Of two hypotheses that are about as accurate, we prefer the simpler: it is easier to read, and has
# had less chance to fit noise. For a tree we can count nodes or leaves. For a set of rules we can
# count the rules, or their conditions (the lecture's *non-universal selectors*), or the values that
# those conditions list. A tree is also a set of rules, one for each leaf, so we can count it in
# every way.

# %%
tree = trees[7].tree_
is_leaf = tree.children_left < 0
conditions = (tree.compute_node_depths()[is_leaf] - 1).sum()
print(f"{tree.node_count} nodes and {is_leaf.sum()} leaves")
print(f"as rules: {is_leaf.sum()}, with {conditions} conditions of one value each")

# %% [markdown]
# Once we may construct attributes, any such count can be cheated. Define a new attribute as
# "whatever the tree with 80 leaves predicts", and learn again. The library's `complexity` counts
# tests, of which a tree has one fewer than it has leaves, and adds those in any definitions.

# %%
from approx_lib.induction.evaluation import complexity

with_oracle = X.assign(oracle=trees[80].predict(X))
cheat = grow(2, with_oracle, y)
assert (cheat.predict(with_oracle) == trees[80].predict(X)).all()
print("tests in the new tree:  ", complexity(cheat.get_n_leaves()))
print("and with the definition:", complexity(cheat.get_n_leaves(), [complexity(leaves[80])]))


# %% [markdown]
# A tree with a single test now makes exactly the predictions of the largest one. The complexity has
# only moved into the definition of the attribute. So **definitions must be charged for**, on the
# same scale as the hypothesis.
#
# ### Several criteria at once
#
# Error and complexity are in different units. A **lexicographic evaluation function** (LEF)
# combines them without an exchange rate. We list the criteria in order of importance, each with a
# tolerance. The first criterion keeps the candidates that are within its tolerance of the best. The
# second chooses among those, and so on.


# %%
def by_lef(candidates, tolerances):
    for criterion, tolerance in tolerances.items():
        candidates = candidates[candidates[criterion] <= candidates[criterion].min() + tolerance]
    return candidates.index[0]


# %%
from approx_lib.induction.evaluation import lef

candidates = pd.DataFrame({"error": judged["cross-validation"], "leaves": leaves})
for tolerance in (0, 0.02, 0.1):
    winner = by_lef(candidates, {"error": tolerance, "leaves": 0})
    assert winner == sizes[lef(candidates.to_numpy(), [tolerance])]
    print(f"tolerance {tolerance:4}: {winner} leaves")


# %% [markdown]
# A small tolerance changes nothing here. A large one gives up some accuracy for a smaller tree.
#
# ### Minimum description length
#
# There is also a common unit for error and complexity: the bit. Imagine sending the classes of $T$
# to a friend who already has the attributes. You could send 400 bits. Or you could send a
# hypothesis, and then a list of the examples that it gets wrong. The principle of **minimum
# description length** (MDL) prefers the hypothesis that makes the whole message shortest. A leaf
# then has to save more bits than it costs. No example is held out.
#
# The lecture names the principle, and we must supply a *code*, a way of writing the message in
# bits. Picking one of $k$ things takes $\log_2 k$ bits.
#
# - **The tree.** With $L$ leaves it has $2L - 1$ nodes, and a bit for each says whether it is a
#   leaf. Each of the $L - 1$ tests is one of $k$ possible tests, and each leaf has one of
#   $\lvert C \rvert$ classes.
# - **The mistakes.** Their number $r$ is one of $\lvert T \rvert + 1$ values, and their places are
#   one of $\binom{\lvert T \rvert}{r}$ choices, the number of ways to pick $r$ examples. With two
#   classes, knowing that a label is wrong is knowing the right one.
# - **The definitions** of any new attributes come first. Each is coded like a tree, with operators
#   such as "and" inside and tests at the leaves. One more bit says that no further definition
#   follows.


# %%
def bits_of_tree(leaves, n_tests=12):
    return (2 * leaves - 1) + (leaves - 1) * log2(n_tests) + leaves * log2(2)


def bits_of_mistakes(r, count=400):
    return log2(count + 1) + log2(comb(count, r))


bits = pd.DataFrame(index=sizes)
bits["tree"] = 1 + leaves.map(bits_of_tree)  # the first bit says that there are no definitions
bits["mistakes"] = mistakes.map(bits_of_mistakes)
bits.assign(total=bits.sum(axis=1)).loc[[2, 7, 80]].round(1)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: the two parts of the message.
fig, ax = plt.subplots(figsize=(7, 3.5))
ax.stackplot(sizes, bits.T, labels=["the tree", "its mistakes"], colors=[BLUE, ORANGE], alpha=0.85)
ax.axhline(400, color=GREY, ls="--", lw=1.2, label="the classes, sent as they are")
shortest = bits.sum(axis=1).idxmin()
ax.plot(shortest, bits.sum(axis=1).min(), "v", color=BLACK, ms=9, label="the shortest message")
ax.set(xscale="log", xlim=(2, 80), xlabel="leaves", ylabel="bits")
ax.set_xticks([2, 4, 7, 10, 20, 40, 80], [2, 4, 7, 10, 20, 40, 80])
ax.minorticks_off()
ax.set_title("A larger tree takes more bits, and its mistakes take fewer")
ax.legend(loc="upper left", ncols=2)
plt.show()

# %% [markdown]
# The shortest message belongs to the tree with seven leaves, and the largest trees cost more than
# sending the classes with no hypothesis at all. The library uses the same code. It sees through our
# cheat. It is also fair to honest definitions: with attributes for "`A0` and `A1`" and "`B0` and
# `B1`", of two tests each, three leaves do the work of seven, and the bits saved in the tree just
# pay for the definitions.

# %%
from approx_lib.induction.description import description_length

assert shortest == judged["true"].idxmin() == 7
assert np.isclose(description_length(7, mistakes[7], 400, n_tests=12), bits.loc[7].sum())
for name, size, r, definitions in [
    ("seven leaves", 7, mistakes[7], []),
    ("the cheat", 2, mistakes[80], [complexity(leaves[80])]),
    ("two conjunctions", 3, mistakes[7], [2, 2]),
]:
    length = description_length(size, r, 400, n_tests=12, definition_sizes=definitions)
    print(f"{name:17} {length:4.0f} bits")


# %% [markdown]
# ## The wrapper
#
# We now have both halves. Put the learner *inside* the search: the cost of a subset is the verdict
# on the hypothesis learnt from it. This is called the **wrapper** method. It sees whatever
# dependences the learner can use, of any order, and it suits the subset to that learner. Here is
# the lecture's version, backward and by held-out error, around a fully grown tree.


# %%
def held_out_error(subset):
    if not subset:
        return np.inf  # a tree needs at least one attribute
    columns = X[[a for a in X if a in subset]].to_numpy()
    return mistakes_held_out(None, columns, folds).mean()  # None: no limit on the leaves


path = greedy(list(X), held_out_error, "backward")[:-1]
errors = [held_out_error(subset) for subset in path]
print(*sorted(min(reversed(path), key=held_out_error)))  # of equals, the smallest

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: the error along the backward search, and what each step removed.
fig, ax = plt.subplots(figsize=(7, 3.4))
ax.plot([len(subset) for subset in path], errors, "o-")
for before, after, height in zip(path, path[1:], errors[1:]):
    label = "−" + min(before - after)
    ax.annotate(
        label, (len(after), height), (-4, 9), textcoords="offset points", ha="center", size=9
    )
ax.set(xlim=(12.5, 0.5), ylim=(0, 0.42), xticks=range(1, 13))
ax.set(xlabel="attributes left", ylabel="cross-validated error")
ax.set_title("Backward search, and the attribute that each step removed")
plt.show()

# %% [markdown]
# The error falls as the useless bits go, and jumps when the first real one does. `SubsetSelector`
# takes the same path when it is asked for the lecture's exact method. It can also judge by
# description length, as the lecture suggests, with one fit for each subset in place of five.

# %%
full_tree = DecisionTreeClassifier(random_state=0)
exact = SubsetSelector(full_tree, cv=folds, criterion="error", margin=0, patience=None).fit(X, y)
assert [set(names) for names in exact.history_["attributes"]] == path
assert np.allclose(exact.history_["error"], errors)

print(*SubsetSelector(full_tree, criterion="mdl").fit(X, y).get_feature_names_out())

# %% [markdown]
# ### When to stop, and what to keep
#
# We ran the search to its end. It is cheaper to stop at the first step that brings no improvement,
# but an estimated error is noisy, and one bad step may hide several good ones. So the search has
# **patience**: it goes on until more than a few rounds in a row have failed, three by default, and
# then returns the best subset that it has seen.
#
# Which is the best? The lowest error will often belong to a subset with a useless attribute that
# was lucky. So we use a LEF: keep the subsets whose error is within a tolerance of the lowest, and
# take the smallest. The data can supply the tolerance. Two subsets are judged on the same examples,
# so we take the difference of their losses example by example. The standard deviation of those
# differences, divided by $\sqrt{\lvert T \rvert}$, is the standard error of the gap between the
# two, and `margin` says how many of these to forgive.

# %%
losses = [mistakes_held_out(None, X[[a for a in X if a in s]].to_numpy(), folds) for s in path]
gaps = np.array(losses, dtype=float) - losses[np.argmin(errors)]
standard_errors = gaps.std(axis=1, ddof=1) / np.sqrt(len(y))
for margin in (1, 10):
    as_good = [s for s, ok in zip(path, gaps.mean(axis=1) <= margin * standard_errors) if ok]
    found = exact.set_params(margin=margin).fit(X, y).get_feature_names_out()
    assert set(found) == min(as_good, key=len)
    print(f"margin {margin:2}:", *found)

# %% [markdown]
# One standard error forgives luck and no more. Ten forgive the loss of real attributes.
#
# ### A shortlist
#
# Most subsets of a round are plainly worse than the best, and one fold is enough to show it. So the
# library judges all of them on the first fold, and only the best quarter on the other four. That is
# $1 + 4/4 = 2$ fits for each subset in place of five. It does so only where the first fold holds
# out at least 100 examples, since a smaller one is too noisy to trust. Here is one round, on a
# larger sample.

# %%
more_X, more_y = (np.asarray(part) for part in sample(1000, seed=2))
more_folds = make_folds(5, more_y, stratify=True)


def error_without(j, folds):
    rest = np.delete(more_X, j, axis=1)
    return held_out_losses(full_tree, rest, more_y, folds).mean()


# %%
shortlist = sorted(range(11, -1, -1), key=lambda j: error_without(j, more_folds[:1]))[:3]
lowest = min(error_without(j, more_folds) for j in shortlist)
search = SubsetSelector(full_tree, cv=more_folds, criterion="error", patience=0)
assert np.isclose(search.fit(more_X, more_y).history_["error"][1], lowest)
print(f"best of the shortlist: {lowest:.3f}, after {12 + 3 * 4} fits")
print(f"best of all: {min(error_without(j, more_folds) for j in range(12)):.3f}, after 60 fits")

# %% [markdown]
# The shortlist need not hold the very best removal. But a useless attribute that it misses in this
# round can still go in a later one.
#
# ## Which measurements price a house?
#
# A wrapper does not care what kind of learner it holds, so it serves the first half of this book
# too, with squared error as the loss. We return to the houses of Ames (De Cock, 2011), and fit the
# logarithm of the price by least squares on the numeric attributes. The search sees 1,000 of the
# houses, and the others wait for a final test.

# %%
from approx_lib import LeastSquaresRegressor

ames = load("modeldata", "ames").sample(frac=1, random_state=0)
houses = ames.select_dtypes("number").drop(columns="Sale_Price")
log_price = np.log(ames["Sale_Price"])


def test_rmse(names):
    table = houses[list(names)]
    model = LeastSquaresRegressor().fit(table[:1000], log_price[:1000])
    return np.sqrt(np.mean((log_price[1000:] - model.predict(table[1000:])) ** 2))


# %%
selector = SubsetSelector(LeastSquaresRegressor()).fit(houses[:1000], log_price[:1000])
kept = selector.get_feature_names_out()
print(*kept, sep="\n")
for names in (houses.columns, kept):
    print(f"test RMSE with {len(names)} attributes: {test_rmse(names):.3f}")


# %% [markdown]
# A third of the attributes price a house as well as all of them. That was with the default margin
# of one standard error. Before you move the slider, guess how many survive with a margin of 0.


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: the whole backward path, and the subset that a margin chooses.
def draw_margin(margin):
    search = SubsetSelector(LeastSquaresRegressor(), margin=margin, patience=None)
    history = search.fit(houses[:1000], log_price[:1000]).history_.query("size >= 3")
    size = search.get_support().sum()
    fig, ax = plt.subplots(figsize=(7, 3.5))
    ax.plot(
        history["size"], np.sqrt(history["error"]), "o-", label="cross-validated, in the search"
    )
    ax.plot(history["size"], history["attributes"].map(test_rmse), "o-", label="untouched houses")
    ax.axvline(size, color=RED, lw=1.2, label=f"chosen: {size} attributes")
    ax.set(xlabel="attributes left", ylabel="RMSE of the log price", xlim=(houses.shape[1] + 1, 2))
    ax.set_title("Most of the attributes can go at no cost")
    ax.legend(loc="upper left")
    return fig


strictest = SubsetSelector(LeastSquaresRegressor(), margin=0, patience=None)
assert 14 <= strictest.fit(houses[:1000], log_price[:1000]).get_support().sum() <= 19
explore(draw_margin, margin=([0.0, 0.5, 1.0, 1.5, 2.0, 3.0], 1.0))

# %% [markdown]
# About half do, and the extra ones are no help on the untouched houses. Look at the left half of
# the figure, too. The blue curve falls as attributes go, and the orange one hardly moves. The
# search picks each step by the blue curve, so part of that gain is luck which it has collected, and
# which new houses do not share. (The two curves are measured on different houses, so compare their
# shapes and not their heights.)
#
# The search judged hundreds of subsets on five folds each, and yet it was quick. For least squares
# the normal equations (13.27) of a subset are just some of the rows and columns of those for the
# whole set, so the library forms them once for each fold. It takes this short cut only where the
# columns are well conditioned, in the sense of chapter 4. Elsewhere solvers differ, and it fits the
# learner that you gave it, as it does any other learner. Then `n_jobs` spreads the fits over
# processors.
#
# ## When to search, and when not
#
# Use a wrapper when attributes may matter in combination, when they are costly to collect, or when
# the model has to be read, and you can afford some hundreds of fits. With thousands of attributes,
# thin them first by the test of chapter 12, or search forward. And remember that a subset can only
# take away. If the learner finds the concept hard to *say* in the attributes that remain, as a tree
# does when many switches all flick the same lamp, it needs new ones. That is the last step, and the
# next chapter.
#
# ## Recap
#
# - Tests on pairs miss attributes that matter only together. Testing all $2^n$ subsets would find
#   them, at an impossible price.
# - Greedy search goes forward, backward or with a beam. None is sure to find the best subset, and
#   forward search is the more easily misled.
# - With no learner, seek the smallest subset that determines the class. With one, judge the
#   hypothesis.
# - Error is estimated on a secondary set, by cross-validation or pessimistically. Complexity must
#   include the definitions of attributes. A LEF or the description length combines the two.
# - A search flatters the estimate that guides it. Test the result on untouched data.
#
# ## Exercises
#
# **1.** Let the class be the *parity* of the last three of eight bits (1 if their sum is odd), with
# all 256 combinations as examples. What is the inconsistency of a subset that lacks at least one of
# the three? Use `greedy` to find how many attributes forward search holds when it first reaches
# zero, if ties go to the earlier attribute, and how few backward search can keep.

# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 1
# Without one of the three, both classes are equally common in every combination: inconsistency 1/2.
# Forward search is blind on that plateau and takes all eight. Backward search keeps just the three.
X = pd.DataFrame(product([0, 1], repeat=8))
y = (X[5] + X[6] + X[7]) % 2
assert inconsistency(X, y, [0, 1, 2, 3, 4, 5, 6]) == 0.5
for direction, fewest in [("forward", 8), ("backward", 3)]:
    path = greedy(list(X), lambda subset: inconsistency(X, y, subset), direction)
    assert min(len(s) for s in path if inconsistency(X, y, s) == 0) == fewest

# %% [markdown]
# **2.** In our description length, how many bits does one more leaf cost, with twelve possible
# tests? With 400 examples and 40 mistakes, how many bits does mending one mistake save? So how many
# mistakes must a new leaf mend to pay for itself? How many must it mend to lower the pessimistic
# error? Use the two answers to explain why the description length rejects the large trees and the
# pessimistic error does not.

# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 2
# A leaf brings two nodes, a test and a class: 3 + log2(12) = 6.6 bits. A mistake fewer saves
# log2(361 / 40) = 3.2 bits. So it takes three. The pessimistic error asks for only half a mistake,
# which a leaf that isolates a wrong label can deliver: that is why it tolerates the large trees.
price = bits_of_tree(8) - bits_of_tree(7)
assert np.isclose(price, 3 + log2(12))
saved = [bits_of_mistakes(40) - bits_of_mistakes(40 - mended) for mended in (1, 2, 3)]
assert np.isclose(saved[0], log2(361 / 40)) and saved[1] < price < saved[2]

# %% [markdown]
# **3.** Draw 50 examples with 200 standard normal attributes, and a standard normal target that has
# nothing to do with them. Run a forward search around least squares with `margin=0` and
# `max_features=10`. What is the cross-validated mean squared error of the chosen subset (in
# `history_`, the `error` of the row marked `chosen`)? What is its mean squared error on 5,000 fresh
# examples?

# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 3
# No hypothesis can have a true error below 1. The search has tried about 2,000 subsets on the same
# folds, and kept the luckiest: it has overfitted the cross-validation itself.
rng = np.random.default_rng(0)
X, y = rng.normal(size=(5050, 200)), rng.normal(size=5050)
search = SubsetSelector(LeastSquaresRegressor(), direction="forward", margin=0, max_features=10)
chosen = search.fit(X[:50], y[:50]).transform(X)
fresh = y[50:] - LeastSquaresRegressor().fit(chosen[:50], y[:50]).predict(chosen[50:])
assert search.history_.query("chosen")["error"].item() < 0.7 and np.mean(fresh**2) > 1.2

# %% [markdown]
# **4.** The best subset depends on the learner. Draw 500 examples of two attributes, uniform on
# $[-1, 1]$, and add their product as a third. Let the class be whether the product is positive, and
# then whether the *sum* of the first two is. For each class, which attributes does a wrapper keep
# around scikit-learn's `LogisticRegression`, a classifier whose boundary is linear in the
# attributes? And which does it keep, for the first class, around a tree when the product is not on
# offer?

# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 4
# The linear learner needs the product for the first class, and the two originals for the second. A
# tree can make the four quadrants from the two originals, and needs both.
from sklearn.linear_model import LogisticRegression

X = np.random.default_rng(0).uniform(-1, 1, size=(500, 2))
X = np.c_[X, X[:, 0] * X[:, 1]]
for learner, table, label, expected in [
    (LogisticRegression(), X, X[:, 2] > 0, [2]),
    (LogisticRegression(), X, X[:, 0] + X[:, 1] > 0, [0, 1]),
    (DecisionTreeClassifier(), X[:, :2], X[:, 2] > 0, [0, 1]),
]:
    assert SubsetSelector(learner).fit(table, label).get_support(indices=True).tolist() == expected

# %% [markdown]
# Next: [15. Constructive induction](15_constructive_induction.ipynb)
