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
# # 9. k-d trees and bounded memory
#
# A lazy learner puts off its work, but the bill arrives in the end. It has two items. Every query
# measures its distance to every stored example, and every example is stored for ever. This chapter
# deals with both: how to find the neighbours without looking at most of the memory, and what to
# forget when the memory is full.
#
# Start with a puzzle. Here are 1,000 earthquakes near Fiji (the table `quakes` from R's datasets
# package, which credits Harvard's PRIM-H project), and a ship. Which epicentre is nearest to the
# ship? Notice, as you answer, how few of the thousand you look at.
#
# **You need:** [chapter 7](07_nearest_neighbours.ipynb), and functions that call themselves.
#
# **You will derive:** no numbered equation, but two algorithms that the lecture only sketches:
# exact search in a k-d tree, and eviction from a full memory.

# %%
from typing import NamedTuple

import matplotlib.pyplot as plt
import numpy as np

from approx_lib.book.data import load
from approx_lib.book.sliders import explore
from approx_lib.book.style import BLACK, BLUE, GREEN, GREY, ORANGE, RED, use_style

use_style()
quakes = load("datasets", "quakes")[["long", "lat"]].to_numpy()
ship = np.array([177.5, -24.0])  # we treat degrees as a flat map


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: the earthquakes and the ship
def show_map(ax):
    ax.plot(*quakes.T, "o", color=GREY, ms=2)
    ax.set(xlabel="longitude", ylabel="latitude", xlim=(164, 190), ylim=(-40, -9), aspect=1)


fig, ax = plt.subplots(figsize=(5, 4.6))
show_map(ax)
ax.plot(*ship, "*", color=RED, ms=14)
ax.set_title("Which of the thousand is nearest to the star?")
plt.show()

# %% [markdown]
# ## Looking at everything
#
# The method of chapter 7, *brute force*, takes one subtraction, one multiplication and one addition
# for each of $n$ features of each of $\lvert T \rvert$ examples. So the work for a query grows in
# proportion to $n \lvert T \rvert$, which is written $O(n \lvert T \rvert)$. It is nothing for a
# thousand earthquakes, but a million queries to a million examples need $10^{12}$ distances.


# %%
def distances(points, query):
    return np.sqrt(np.sum((points - query) ** 2, axis=1))


delta = distances(quakes, ship)
print(f"the nearest is {delta.min():.2f} degrees away, found with {len(delta):,} distances")

# %% [markdown]
# Your eye did better. It dismissed the whole north-western cluster at a glance, because the
# *region* is far away, and so everything in it must be. To do the same, a program needs the
# examples sorted into regions beforehand.
#
# ## Halving the space
#
# A *k-d tree*, short for $k$-dimensional tree, is a binary tree of boxes. (This is yet another $k$:
# it is our $n$, the number of features.) The root is the whole space. Each inner node holds an axis
# and a threshold, which cut its box in two, and has a child for each half. When few enough points
# are left, the box becomes a *leaf* and stores them.
#
# The lecture leaves open where to cut. We cut across the axis along which the points spread most,
# which keeps the boxes plump, and at the median, which keeps the tree balanced. Each node also
# notes the corners `low` and `high` of the smallest box that holds its points. That can be much
# tighter than the region which the cuts leave it, and it is the box that our search will use.


# %%
class Node(NamedTuple):
    low: np.ndarray
    high: np.ndarray
    points: np.ndarray = None  # only in a leaf
    axis: int = None
    threshold: float = None
    children: tuple = ()


# %%
def build(points, leaf_size):
    low, high = points.min(axis=0), points.max(axis=0)
    if len(points) <= leaf_size:
        return Node(low, high, points)
    axis, half = np.argmax(high - low), len(points) // 2
    points = points[np.argsort(points[:, axis], kind="stable")]
    children = build(points[:half], leaf_size), build(points[half:], leaf_size)
    return Node(low, high, None, axis, points[half - 1 : half + 1, axis].mean(), children)


# %% [markdown]
# We split by *position* in the sorted order, and not by comparing values with the threshold. That
# way even a heap of identical points is halved, and the recursion always ends.
#
# By hand: the four points below spread 9 along axis 0 and 5 along axis 1, so the root cuts axis 0,
# halfway between 2 and 8.

# %%
tiny = build(np.array([[1.0, 0], [2, 5], [8, 1], [10, 2]]), leaf_size=1)
assert (tiny.axis, tiny.threshold) == (0, 5)
assert [child.axis for child in tiny.children] == [1, 0]
tree = build(quakes, leaf_size=16)


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: the tree, level by level
def draw_cuts(ax, node, depth, low=(164, -40), high=(190, -9)):
    if depth and node.children:
        start, end = list(low), list(high)
        start[node.axis] = end[node.axis] = node.threshold
        ax.plot(*zip(start, end), color=BLUE, lw=0.4 + 0.3 * depth)
        draw_cuts(ax, node.children[0], depth - 1, low, end)
        draw_cuts(ax, node.children[1], depth - 1, start, high)


fig, axes = plt.subplots(1, 3, figsize=(9, 3.9), sharey=True)
for ax, depth in zip(axes, [1, 3, 6]):
    show_map(ax)
    draw_cuts(ax, tree, depth)
    ax.set_title(f"{2**depth} boxes of about {1000 / 2**depth:.0f}")
    ax.label_outer()
fig.suptitle("Each cut halves the points, so the boxes are small where they crowd", fontsize=11)
plt.show()

# %% [markdown]
# Every level halves the points, so there are about $\log_2 \lvert T \rvert$ levels. Six bring a
# thousand points down to sixteen, and sixteen levels would do the same for a million.
#
# ## Searching the tree
#
# ### Descent alone is not enough
#
# The lecture says that the tree gives quick access to the points of a region, and leaves the search
# to us. The first idea that comes to mind is to follow the thresholds down to the query's leaf, and
# take the nearest point in it.


# %%
def descend(node, query):
    while node.children:
        node = node.children[int(query[node.axis] >= node.threshold)]
    return distances(node.points, query).min()


# %% [markdown]
# But the query may lie close to a wall, with its true neighbour just on the other side. Two points
# are enough to show it. We build their tree by hand, with the points at 0.1 and 0.51 and the cut at
# 0.5. The query 0.49 is only 0.02 from the second point, but it falls on the side of the first.
# Then we try 300 ships on the map, to see whether this is a rare accident.

# %% tags=["erratum-descent-only"]
left, right = build(np.array([[0.1]]), leaf_size=1), build(np.array([[0.51]]), leaf_size=1)
pair = Node(left.low, right.high, axis=0, threshold=0.5, children=(left, right))
print(f"query 0.49: the point found is {descend(pair, [0.49]):.2f} away")

rng = np.random.default_rng(9)
ships = rng.uniform(quakes.min(axis=0), quakes.max(axis=0), size=(300, 2))
wrong = np.mean([descend(tree, query) > distances(quakes, query).min() for query in ships])
print(f"ships anywhere on the map: {wrong:.0%} get the wrong earthquake")

# %% [markdown]
# ### The distance to a box
#
# We must be ready to look in other boxes, yet we want to skip nearly all of them. For that we need
# a guarantee that a box holds nothing better than what we have.
#
# Take one axis $i$, along which the box runs from $l_i$ to $u_i$. If the query's coordinate $q_i$
# is below $l_i$, every point of the box differs from it by at least $l_i - q_i$. If it is above
# $u_i$, by at least $q_i - u_i$. Otherwise we can promise only 0. Each term of the distance (13.33)
# is thus at least the square of this gap, and so for every point $x$ in the box
#
# $$
# \delta(x, x_*) \geq \sqrt{\sum_{i} \max(l_i - q_i, \; 0, \; q_i - u_i)^2}
# $$
#
# The right side is the distance to the nearest spot of the box, which we get by clipping the query
# into it.


# %%
def box_distance(node, query):
    return np.linalg.norm(np.clip(query, node.low, node.high) - query)


# %% [markdown]
# By hand: the right half of the tiny tree runs from $(8, 1)$ to $(10, 2)$. From $(5, 6)$ the gaps
# are 3 and 4, so the box is 5 away. Its two points are further than that, as promised.

# %%
assert box_distance(tiny.children[1], np.array([5, 6])) == 5
assert distances(np.array([[8, 1], [10, 2]]), [5, 6]).min() > 5
assert box_distance(tiny.children[1], np.array([9, 1.5])) == 0

# %% [markdown]
# ### Backtracking
#
# Now the search for the $k$ nearest neighbours ($k$ is a count again). The sorted list `best` holds
# the distances of the best $k$ points so far, and starts as $k$ infinities. At a node, visit the
# nearer child first, in the hope of good neighbours early. On the way back, visit the other child
# too, unless its box is no nearer than the worst of the $k$. A skipped box cannot hold a better
# point, so the answer is *exact*. The list `visited` only records what we looked at.


# %%
def search(node, query, best, visited):
    if box_distance(node, query) >= best[-1]:
        return best
    if not node.children:
        visited.append(node)
        return np.sort(np.append(best, distances(node.points, query)))[: len(best)]
    for child in sorted(node.children, key=lambda child: box_distance(child, query)):
        best = search(child, query, best, visited)
    return best


# %%
def nearest(tree, query, k=1):
    visited = []
    return search(tree, query, np.full(k, np.inf), visited), visited


assert np.isclose(nearest(pair, np.array([0.49]))[0], 0.02)
for query in ships[:100]:
    assert np.allclose(nearest(tree, query, 5)[0], np.sort(distances(quakes, query))[:5])

# %% [markdown]
# Here is the search at work. Before you move the ship, guess where it will have to open more boxes:
# inside a dense cluster, or out in the empty sea between two?

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: the boxes that a search visits and skips
from matplotlib.patches import Circle, Rectangle


def leaves(node):
    return [leaf for child in node.children for leaf in leaves(child)] or [node]


def draw_search(longitude, latitude, k):
    query = np.array([longitude, latitude])
    best, visited = nearest(tree, query, k)
    fig, ax = plt.subplots(figsize=(6, 5.6))
    show_map(ax)
    for leaf in leaves(tree):
        opened = any(leaf is other for other in visited)
        style = (
            {"color": ORANGE, "alpha": 0.45} if opened else {"ec": BLUE, "fc": "none", "lw": 0.6}
        )
        ax.add_patch(Rectangle(leaf.low, *(leaf.high - leaf.low), **style))
    ax.add_patch(Circle(query, best[-1], ec=BLACK, fc="none", lw=1.5))
    ax.plot(*query, "*", color=BLACK, ms=12)
    measured = sum(len(leaf.points) for leaf in visited)
    ax.set_title(
        f"{len(visited)} of 64 leaves opened (orange), {measured} of 1,000 points measured"
    )
    return fig


assert len(leaves(tree)) == 64
spots = np.array([(x, y) for x in np.arange(165.5, 189) for y in np.arange(-38, -10)])
searches = [nearest(tree, spot, 5) for spot in spots]
gap, work = np.array([(best[0], len(visited)) for best, visited in searches]).T
assert round(work[gap < 0.3].mean()) == 2 and round(work[gap > 2].mean()) == 3 and work.max() < 10
explore(
    draw_search,
    longitude=(np.arange(165.5, 189).tolist(), 177.5),
    latitude=(np.arange(-38.0, -10).tolist(), -24.0),
    k=([1, 2, 5, 10, 30, 100], 5),
)

# %% [markdown]
# The black circle passes through the $k$-th neighbour. Every box that reaches into it had to be
# opened, and hardly any other was. The empty sea costs a little more, since a large circle grazes
# more boxes: for five neighbours, about three leaves against two inside a cluster. But nowhere on
# the map does it take as many as ten of the 64.
#
# The cut-off of chapter 8 asks a slightly different question: all the points within a given radius.
# That is the same walk with a limit that never changes. Here we only count them.


# %%
def within(node, query, radius):
    if box_distance(node, query) > radius:
        return 0
    if not node.children:
        return np.sum(distances(node.points, query) <= radius)
    return sum(within(child, query, radius) for child in node.children)


# %% [markdown]
# The library's `KDTree` answers both questions, and returns the rows as well as the distances. The
# estimators of chapters 7 and 8 have been using its search all along.

# %%
from approx_lib import KDTree

fast = KDTree(quakes)
found, rows = fast.query(ships, k=5)
assert np.allclose(found, [nearest(tree, query, 5)[0] for query in ships])
assert np.allclose(found[0], distances(quakes[rows[0]], ships[0]))
counts = fast.query_ball_point(ships, r=3, return_length=True)
assert counts.tolist() == [within(tree, query, 3) for query in ships]

# %% [markdown]
# ## How much does the tree save?
#
# We count the points measured, which is the same on any computer. First the memory grows, in two
# dimensions. Then the memory stays at 8,192 points, and the number of features grows.


# %%
def measured(count, n):
    """The mean number of points measured to find the nearest, among uniform random ones."""
    tree = build(rng.random((count, n)), leaf_size=16)
    searches = [nearest(tree, query)[1] for query in rng.random((25, n))]
    return np.mean([sum(len(leaf.points) for leaf in visited) for visited in searches])


counts, widths = 4 ** np.arange(3, 9), [1, 2, 4, 6, 8, 10, 12, 16, 20, 24]
by_count, by_width = [measured(count, 2) for count in counts], [measured(8192, n) for n in widths]

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: the saving, and its end
assert max(by_count) < 35 and by_width[-1] > 0.9 * 8192 and by_width[4] < 0.1 * 8192
fig, (left, right) = plt.subplots(1, 2, figsize=(8.5, 3.5))
left.loglog(counts, counts, color=GREY, label="brute force")
left.loglog(counts, by_count, "o-", label="k-d tree")
left.set(xlabel="examples in memory", ylabel="points measured", ylim=(8, 1e5))
left.set_title("More examples cost almost nothing")
left.legend()
right.axhline(8192, color=GREY)
right.semilogy(widths, by_width, "o-")
right.set(xlabel="features", ylim=(8, 1e5), title="More features cost everything")
plt.show()

# %% [markdown]
# In two dimensions a thousand times as many examples need hardly more distances, only a longer
# descent. But by twenty features or so the tree measures nearly everything. This is the curse of
# dimensionality again, and a count shows why. The tree has nine levels, so with 24 features at
# least fifteen axes were never cut on the way to any leaf, and along those the box spans almost the
# whole range. Meanwhile the nearest neighbour is far away. A large ball reaches into every long
# box.
#
# What counts is the number of directions in which the data really vary. Twenty strongly correlated
# features may behave like three, as exercise 2 shows.
#
# ### What the library adds
#
# The library's tree is this one, and `search` in `approx_lib.memory.kd_tree` is the same walk, with
# a stack in place of the recursion. It differs in four ways, none of which changes an answer.
#
# - A processor can do the same sum on several numbers at once, if they lie side by side in memory.
#   So a leaf holds 32 points, stored column by column.
# - Keeping `best` sorted is slow when $k$ is large. The library appends every point within the
#   limit to an unsorted list, and cuts that down to the nearest $k$ whenever it has grown long.
# - Near queries are answered one after another. They need the same boxes, which are then still in
#   the processor's fast memory. And the $k$-th distance of the last few, with a margin, is a good
#   first limit for the next. If it proves too small, that query is searched again without it.
# - With sixteen or more features, the boxes may turn out to spare almost nothing. The library then
#   finds the promising leaves by brute force. Since
#   $\lVert x - q \rVert^2 = \lVert x \rVert^2 - 2 \, x \cdot q + \lVert q \rVert^2$, all the
#   distances come from one product of matrices, which computers do very well. That form loses
#   digits, so the best leaves are measured again in the ordinary way.
#
# A nominal attribute fits in too. Its labels are numbered, so a box covers a range of them. If the
# query's label is outside the range, every point in the box differs from it, and the box is at
# least $\alpha_i$ away by (13.44). Otherwise we promise 0, as before.
#
# A tree can also take new points without being rebuilt each time. Put them in a short extra list,
# which every search scans, and rebuild when the list holds $b$ of them. A rebuild costs about
# $\lvert T \rvert \log \lvert T \rvert$, shared among $b$ insertions, and the scan costs about $b$.
# With $b$ near $\sqrt{\lvert T \rvert}$, both are far below $\lvert T \rvert$. A point is removed
# by blanking it where it lies, until the next rebuild.
#
# ## When the memory is full
#
# That brings us to the second item on the bill. A learner that watches a running process meets
# examples without end, and its memory has some *capacity*. It could stop listening once it is full.
# But processes change, and the newest examples are the ones that it can least afford to ignore. So
# each newcomer must *evict* an old example. The lecture offers three ways to choose the victim:
#
# 1. **Random.** Any example, with equal chance. It needs no records, and has no preference that
#    could turn out to be the wrong one.
# 2. **Oldest.** The one that came first. It suits a target that drifts.
# 3. **Least used.** The one with the lowest ratio of the queries that it helped to answer to all
#    the queries since it came.
#
# All three fit in one small class: a nearest-neighbour learner for a single feature. Each stored
# example has its `x` and `f`, the time at which it arrived, its `uses`, and its `chances`, the
# queries that it has seen.


# %%
class Memory:
    def __init__(self, capacity, choose_victim):
        self.capacity, self.choose_victim, self.examples = capacity, choose_victim, []

    def learn(self, x, f, time):
        if len(self.examples) == self.capacity:
            self.examples.remove(self.choose_victim(self.examples))
        self.examples.append({"x": x, "f": f, "time": time, "uses": 0, "chances": 0})

    def answer(self, query):
        used = min(self.examples, key=lambda example: abs(example["x"] - query))
        used["uses"] += 1
        for example in self.examples:
            example["chances"] += 1
        return used["f"]


# %%
def at_random(examples):
    return examples[rng.integers(len(examples))]


def oldest(examples):
    return min(examples, key=lambda example: example["time"])


def least_used(examples):
    return min(examples, key=lambda example: example["uses"] / max(example["chances"], 1))


# %% [markdown]
# ### A newcomer needs a period of grace
#
# The ratio of an example that has just arrived is $0/0$. We have quietly read that as 0, the lowest
# score that there is. Let us fill a memory of twelve, ask it enough questions for each example to
# have been used, and then teach it a hundred more.


# %%
def remembered(choose_victim):
    memory = Memory(12, choose_victim)
    for time in range(112):
        memory.learn(x=time, f=0, time=time)
        if time == 11:
            for query in [*range(12), *range(6)]:  # the first six are asked about twice
                memory.answer(query)
    return [example["time"] for example in memory.examples]


# %% tags=["erratum-eviction-newcomer"]
print("oldest:    ", remembered(oldest))
print("least used:", remembered(least_used))
assert remembered(least_used)[-2] < 12

# %% [markdown]
# Each newcomer is the next victim. The memory has one revolving door and eleven permanent
# residents, and has in effect stopped learning. A query or two between arrivals would hardly help,
# since a given example is rarely the one that is asked for. An example has to be kept long enough
# to show its worth. So we spare the newest quarter of the memory, and we give an example that has
# seen no query at all the average score, which for one neighbour is one over the capacity.


# %%
def least_used_with_grace(examples):
    mature = examples[: len(examples) - len(examples) // 4]  # the list is in order of arrival
    average = 1 / len(examples)
    return min(mature, key=lambda e: e["uses"] / e["chances"] if e["chances"] else average)


print("with grace:", remembered(least_used_with_grace))
assert remembered(least_used_with_grace) == [*range(6), *range(106, 112)]

# %% [markdown]
# Now the six examples that were in demand stay, and the other six places go to the newest.
#
# In the library, any memory-based estimator takes a `capacity` and an `eviction`, and learns
# through `partial_fit`. Its `memory_` lists the examples that it still holds, by their order of
# arrival. It agrees with our class, example for example.

# %%
from approx_lib import NeighborsRegressor

for name, choose_victim in [("oldest", oldest), ("least_used", least_used_with_grace)]:
    ours, library = Memory(12, choose_victim), NeighborsRegressor(1, capacity=12, eviction=name)
    for time, (x, query) in enumerate(rng.random((200, 2))):
        ours.learn(x, np.sin(x), time)
        library.partial_fit([[x]], [np.sin(x)])
        assert np.isclose(ours.answer(query), library.predict([[query]])[0])
    assert library.memory_.tolist() == [example["time"] for example in ours.examples]

# %% [markdown]
# A stream also outdates what was learnt from the memory, such as the weights $\alpha$ and the best
# $k$. The library learns those again once an eighth of the memory is new, so the cost for each
# example stays bounded however large the memory grows. It does so at once if a single chunk is
# as large as 1/64 of the memory, or if a newcomer doubles the range of some column.
#
# ### How long does a random memory last?
#
# With capacity $C$, an example survives each eviction with probability $1 - 1/C$. So it reaches the
# age $t$ with probability $(1 - 1/C)^t$, which is close to $e^{-t/C}$. Its mean life is $C$
# arrivals, exactly as under oldest-first. But the random memory fades where the other ends
# abruptly: a share $1/e$ of it, or 37%, is older than anything that oldest-first keeps.

# %%
stream = rng.random((20_000, 1))
fading = NeighborsRegressor(1, capacity=2000, eviction="random", random_state=0)
ages = len(stream) - 1 - fading.fit(stream, stream[:, 0]).memory_
assert abs(np.mean(ages >= 2000) - 1 / np.e) < 0.03

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: the ages in memory
fig, ax = plt.subplots(figsize=(7, 3.2))
t = np.arange(0, 10_000, 20)
ax.hist(ages, np.arange(0, 10_001, 250), weights=np.full(2000, 1 / 250), color=BLUE, alpha=0.35)
ax.plot(t, (1 - 1 / 2000) ** t, color=BLUE, label="random: predicted, and observed (bars)")
ax.plot(t, t < 2000, color=ORANGE, label="oldest first")
ax.set(xlabel="age, in arrivals", ylabel="share still remembered")
ax.set_title("Two ways to spend a capacity of 2,000")
ax.legend()
plt.show()

# %% [markdown]
# ## Two streams, two winners
#
# Which rule is best? We test them as they would be used. At each step a memory of 100 examples
# learns one more, with a little noise, and is then asked about a random place between 0 and 1. The
# target is a wave.


# %%
def run(eviction, places, target):
    """The final model, and its error at every step."""
    noise_rng, errors = np.random.default_rng(0), []
    model = NeighborsRegressor(3, capacity=100, eviction=eviction, random_state=0)
    for time, x in enumerate(places):
        model.partial_fit([[x]], [target(x, time) + noise_rng.normal(0, 0.05)])
        query = noise_rng.random()
        errors.append(target(query, time) - model.predict([[query]])[0])
    return model, np.array(errors)


# %% [markdown]
# ### A target that drifts
#
# In the first stream the examples are drawn independently from the whole range, but the wave
# travels, by one wavelength in 3,000 steps. An old example is a wrong example. Guess the order of
# the three rules before you look.


# %%
def travelling(x, time):
    return np.sin(2 * np.pi * (x - time / 3000))


evictions = ["oldest", "random", "least_used"]
independent = rng.random(3000)
drifting = {eviction: run(eviction, independent, travelling) for eviction in evictions}


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: three memories of a drifting target
def rmse_of(runs):
    return {name: np.sqrt(np.mean(errors[1000:] ** 2)) for name, (_, errors) in runs.items()}


def show_memories(runs, places, target, title):
    x, last = np.linspace(0, 1, 300), len(places) - 1
    fig, axes = plt.subplots(2, 3, figsize=(9, 5), sharex=True, sharey="row", height_ratios=[3, 2])
    for (top, bottom), name, colour in zip(axes.T, runs, [ORANGE, BLUE, GREEN]):
        model = runs[name][0]
        top.plot(x, target(x, last), ":", color=BLACK, lw=1.2)
        top.plot(x, model.predict(x[:, None]), color=colour)
        top.set_title(f"{name.replace('_', ' ')}: RMSE {rmse_of(runs)[name]:.2f}")
        bottom.semilogy(places[model.memory_], len(places) - model.memory_, "o", color=colour, ms=3)
        bottom.set_xlabel("x")
    axes[0, 0].set_ylabel("last hypothesis\n(target dotted)")
    axes[1, 0].set_ylabel("age of each\nstored example")
    fig.suptitle(title, fontsize=11)
    plt.show()


score = rmse_of(drifting)
assert score["oldest"] < score["random"] < score["least_used"]
show_memories(drifting, independent, travelling, "When the target drifts, forget the oldest")

# %% [markdown]
# The errors in the titles are those of the last 2,000 steps. The lower row shows the place and age
# of each example that is in memory at the end. Oldest-first lags a little behind the wave. Random
# eviction keeps a few stale examples, and each one dents the curve. Least-used does worst: it asks
# whether an example is *used*, never whether it is *right*, and an example that has a stretch of
# the axis to itself is used however wrong it has become.
#
# ### Examples that come in a row
#
# In the second stream the target stands still. But the examples come from a process, such as a
# robot that creeps along a corridor and back, so each lies close to the one before. The queries
# still concern the whole range.


# %%
def standing(x, time):
    return np.sin(2 * np.pi * x)


creeping = 0.5 + 0.5 * np.sin(2 * np.pi * np.arange(3000) / 1400) + rng.normal(0, 0.005, 3000)
correlated = {eviction: run(eviction, creeping, standing) for eviction in evictions}

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: three memories of a correlated stream
score = rmse_of(correlated)
assert 5 * score["least_used"] < score["random"] < score["oldest"]
show_memories(correlated, creeping, standing, "When examples are correlated, keep what is used")

# %% [markdown]
# The order is reversed. The last hundred examples all come from one short stretch, so oldest-first
# knows that stretch in needless detail and has forgotten the rest of the world. This is the danger
# of which the lecture warns. Least-used thins out the crowd, where each example gets few of the
# queries, and keeps the lonely ones. Its memory ends up spread in the way that the *questions* are.
#
# How much can a larger memory make up for the wrong rule? In the drifting stream it cannot: more
# capacity means staler examples, as exercise 4 shows. In the correlated one, oldest-first should be
# safe once the memory holds a whole round trip, which takes 1,400 steps.

# %%
x = np.linspace(0, 1, 200)
for capacity in (100, 400, 1400):
    model = NeighborsRegressor(3, capacity=capacity).fit(creeping[:, None], standing(creeping, 0))
    misses = standing(x, 0) - model.predict(x[:, None])
    print(f"oldest first, capacity {capacity:4}: RMSE {np.sqrt(np.mean(misses**2)):.2f}")
assert np.abs(misses).max() < 0.05

# %% [markdown]
# **Use a k-d tree** whenever there are many examples and up to a dozen or so real dimensions; the
# library decides that for you. **Evict the oldest** if the target drifts and the examples are well
# mixed, and **the least used** if the target is steady and the examples come in runs. **Random**
# eviction needs no records, but it is no safe middle way: on the correlated stream its error is
# close to that of always answering 0, which is 0.71. If you cannot tell which kind of stream you
# have, run the rules side by side on a stretch of it, as we did.
#
# ## Recap
#
# - Brute force costs $O(n \lvert T \rvert)$ for each query.
# - A k-d tree halves the examples again and again by thresholds on single axes, and stores them in
#   its leaves.
# - Descent alone can miss the nearest point. Backtracking, which skips a box only when it lies
#   beyond the best so far, is exact.
# - The saving is huge in few dimensions, and gone in many.
# - A full memory evicts the oldest example, a random one or the least used. The last needs a period
#   of grace, and no rule wins on every stream.
#
# ## Exercises
#
# **1.** What breaks if `search` visits the *further* child first? Is the answer still exact? Write
# that version, and compare the leaves that the two open for the first 50 of `ships`, with $k = 1$.


# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 1
# The test that skips a box is as valid as before, so the answer is exact. But the best distance so
# far stays large for longer, and so the test rarely succeeds.
def perverse(node, query, best, visited):
    if box_distance(node, query) >= best:
        return best
    if not node.children:
        visited.append(node)
        return min(best, distances(node.points, query).min())
    for child in sorted(node.children, key=lambda child: -box_distance(child, query)):
        best = perverse(child, query, best, visited)
    return best


opened = []
for query in ships[:50]:
    assert perverse(tree, query, np.inf, opened) == distances(quakes, query).min()
assert len(opened) > 10 * sum(len(nearest(tree, query)[1]) for query in ships[:50])

# %% [markdown]
# **2.** Make 4,096 points with 20 features, each a random linear mixture of the same three uniform
# numbers. Make 20 queries in the same way. What share of the points does `nearest` measure, with
# leaves of 16? Is it closer to that for 3 independent features, or for 20?

# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 2
# The points lie in a flat three-dimensional slice of the space. A cut along any axis divides that
# slice, and the boxes shrink along all twenty axes at once, so the tree works nearly as in three:
# it measures under 3% of the points, where twenty independent features need over 90%.
mix_rng = np.random.default_rng(0)
flat = mix_rng.random((4116, 3)) @ mix_rng.normal(size=(3, 20))
flat_tree = build(flat[20:], leaf_size=16)
share = np.mean([16 * len(nearest(flat_tree, query)[1]) for query in flat[:20]]) / 4096
assert share < 0.03
assert measured(4096, 3) / 4096 < 0.03 and measured(4096, 20) / 4096 > 0.9

# %% [markdown]
# **3.** An approximate search skips a box unless it is nearer than *half* of the best distance so
# far. Prove that the point that it finds is at most twice as far away as the true nearest. Check
# the bound on `ships`.


# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 3
# If the true nearest point was measured, we have it. If not, its box was skipped when the box's
# distance was at least best / 2. The point is no nearer than its box, and best only falls later.
def hasty(node, query, best=np.inf):
    if box_distance(node, query) >= best / 2:
        return best
    if not node.children:
        return min(best, distances(node.points, query).min())
    for child in sorted(node.children, key=lambda child: box_distance(child, query)):
        best = hasty(child, query, best)
    return best


ratios = np.array([hasty(tree, query) / distances(quakes, query).min() for query in ships])
assert ratios.min() == 1 and 1 < ratios.max() <= 2

# %% [markdown]
# **4.** More memory is not always better. Fit `NeighborsRegressor(3, capacity=...)`, which by
# default evicts the oldest, to the 3,000 places `independent`. The target of place number $t$ is
# the `travelling` wave at time $t$, with no noise. Try the capacities 8, 60 and 1,000, and measure
# the error against the wave at time 3,000. Explain both ends.

# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution 4
# Eight examples are fresh but too sparse to trace a wave. A thousand are dense, but on average 500
# steps old, by which time the wave has moved a sixth of its length. Sixty is a fair balance.
history, x = travelling(independent, np.arange(3000)), np.linspace(0, 1, 200)
errors = []
for capacity in (8, 60, 1000):
    model = NeighborsRegressor(3, capacity=capacity).fit(independent[:, None], history)
    errors.append(np.sqrt(np.mean((travelling(x, 3000) - model.predict(x[:, None])) ** 2)))
assert 2 * errors[1] < min(errors[0], errors[2])

# %% [markdown]
# Next: [10. Growing model trees](10_growing_model_trees.ipynb)
