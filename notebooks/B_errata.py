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
# # B. Errata
#
# Lecture notes are written to be spoken over, and these were not written to be run. Running them
# turns up three kinds of trouble:
#
# - a **misprint** is a slip in a formula or a statement;
# - **lost** means that part of the text did not survive its conversion to a web page, and what we
#   print is our inference from the prose around it;
# - **unsafe** means sound on paper, but liable to fail on a computer or on ordinary data.
#
# Each link leads to the section whose code shows the trouble and mends it.

# %% [markdown]
# ## Lecture 13
#
# | Where | Kind | The trouble | The repair | Shown in |
# |---|---|---|---|---|
# | before (13.2) | misprint | Least squared error is said to be least relative error too. | Claim squared error only. | [1: Squared error is not relative error](01_gradient_descent.ipynb#Squared-error-is-not-relative-error) |
# | error labels | unsafe | A stored error is wrong after the first update. | Measure it again, or turn it into a value. | [1: Error labels go stale](01_gradient_descent.ipynb#Error-labels-go-stale) |
# | (13.14), step sizes | unsafe | Steps of 0.01 to 0.5 can diverge. | Standardise, average, and respect the limits on β. | [2: The suggested steps can diverge](02_linear_approximator.ipynb#The-suggested-steps-can-diverge) |
# | (13.18), (13.19) | misprint | The divisor is the sum of the weights. The text's sum of the features fails too. | Divide by the sum of the squared features. | [2: The printed denominator fails](02_linear_approximator.ipynb#The-printed-denominator-fails) |
# | (13.20), (13.21) | unsafe | ζ is applied to the constant, and ln 1 = 0. | Exempt the constant. | [3: The constant gets bent too](03_nonlinear_approximators.ipynb#The-constant-gets-bent-too) |
# | (13.23), (13.24) | unsafe | The weights can overflow or swing for ever. | Store logarithms, and bound the total or cut the step. | [3: The printed update can explode](03_nonlinear_approximators.ipynb#The-printed-update-can-explode) |
# | (13.28) | unsafe | Forming the square matrix doubles the digits lost. | Use QR. | [4: The formula loses digits](04_least_squares.ipynb#The-formula-loses-digits) |
# | (13.28) with (13.45) | unsafe | Indicators make the matrix singular, often silently. | Take the shortest solution. | [4: When there is no inverse](04_least_squares.ipynb#When-there-is-no-inverse) |
# | after (13.28) | misprint | Inversion is said to limit the number of examples. | It limits the number of features. | [4: Many examples are no obstacle](04_least_squares.ipynb#Many-examples-are-no-obstacle) |
# | (13.30) | misprint | The sum of the random signs can be zero. | Drop the denominator. | [5: The denominator can be zero](05_expanded_representations.ipynb#The-denominator-can-be-zero) |
# | (13.30) | misprint | The features see only an example's direction. | Pass each boundary through a random point. | [5: Every boundary passes through the origin](05_expanded_representations.ipynb#Every-boundary-passes-through-the-origin) |
# | (13.32) | misprint | Tiles are numbered from 1, and weights from 0. | Number both from 0. | [6: Tiles are numbered from zero](06_cmac.ipynb#Tiles-are-numbered-from-zero) |
# | (13.46) | unsafe | The remainder can erase a whole coordinate. | Mix the bits first. | [6: The remainder can erase a feature](06_cmac.ipynb#The-remainder-can-erase-a-feature) |
# | (13.46) | unsafe | Hashing cannot save memory when most tiles are in use. | Size the table by the tiles in use. | [6: No hash helps when every tile is used](06_cmac.ipynb#No-hash-helps-when-every-tile-is-used) |
# | (13.35) | misprint | The text takes the neighbours of the wrong example. | Take those of the query. | [7: Whose neighbours, and how many?](07_nearest_neighbours.ipynb#Whose-neighbours,-and-how-many?) |
# | after (13.33) | misprint | The distance is extended to ordinal and continuous attributes. | Read ordinal and nominal. | [7: Which attributes need the extension](07_nearest_neighbours.ipynb#Which-attributes-need-the-extension) |
# | (13.44) | misprint | The two cases are swapped, and an ordinal value is at distance 1 from itself. | Swap them, and use the difference of ranks. | [7: The printed cases are swapped](07_nearest_neighbours.ipynb#The-printed-cases-are-swapped) |
# | (13.36) | misprint | The two sums have different subscripts. | Use the same weights in both. | [8: The same weights above and below](08_kernel_and_local_regression.ipynb#The-same-weights-above-and-below) |
# | (13.38) | unsafe | The hyperbola falls more slowly than the Gaussian only far away. | Choose each kernel's width separately. | [8: The hyperbola is slower only far away](08_kernel_and_local_regression.ipynb#The-hyperbola-is-slower-only-far-away) |
# | (13.39) | lost, unsafe | The weights can be negative, jump, or all vanish. | Measure the distance in radii, and keep the power positive. | [8: The bounded kernel can go negative](08_kernel_and_local_regression.ipynb#The-bounded-kernel-can-go-negative) |
# | (13.36), (13.37) | unsafe | Far from the examples the mean becomes 0/0. | Subtract the least squared distance first. | [8: Far from the data the Gaussian vanishes](08_kernel_and_local_regression.ipynb#Far-from-the-data-the-Gaussian-vanishes) |
# | k-d trees | unsafe | No search is given, and descending to one leaf can miss. | Backtrack. | [9: Descent alone is not enough](09_kd_trees_and_bounded_memory.ipynb#Descent-alone-is-not-enough) |
# | eviction | unsafe | A newcomer's rate of use is 0/0. | Give it a period of grace. | [9: A newcomer needs a period of grace](09_kd_trees_and_bounded_memory.ipynb#A-newcomer-needs-a-period-of-grace) |
# | (13.42), stopping | unsafe | A test with no gain can lead to tests with much. | Grow on, and then prune. | [10: Zero gain is not a dead end](10_growing_model_trees.ipynb#Zero-gain-is-not-a-dead-end) |
# | pruning | misprint | The order of pruning and fitting the models is ambiguous. | Fit first, in every node. | [11: Fit the models first, then prune](11_pruning_and_ensembles.ipynb#Fit-the-models-first,-then-prune) |
# | smoothing | unsafe | Weighting by counts gives the root at least half. | Give the parent a fixed weight. | [11: Weighting by counts never lets go of the root](11_pruning_and_ensembles.ipynb#Weighting-by-counts-never-lets-go-of-the-root) |
# | (13.41), (13.42) | unsafe | Spread cuts in the wrong place for linear leaves. | Score a test by the residuals of lines. | [11: Spread is the wrong score for linear leaves](11_pruning_and_ensembles.ipynb#Spread-is-the-wrong-score-for-linear-leaves) |

# %% [markdown]
# ## Lecture 9
#
# | Where | Kind | The trouble | The repair | Shown in |
# |---|---|---|---|---|
# | (9.1), (9.3), (9.6) | unsafe | A value or class that never occurs gives 0/0. | Drop empty rows and columns. | [12: A value or a class that never occurs](12_attributes_and_bias.ipynb#A-value-or-a-class-that-never-occurs) |
# | (9.1) | unsafe | Used as a ranking, which the lecture does not propose, χ² puts an identifier level with a perfect predictor. | Rank by p, and flag identifiers. | [12: The statistic cannot rank attributes](12_attributes_and_bias.ipynb#The-statistic-cannot-rank-attributes) |
# | (9.3) | lost | The middle of the formula is missing. | Restore it by analogy with (9.1). | [13: The statistic, restored](13_dependence_and_merging.ipynb#The-statistic,-restored) |
# | (9.5) | unsafe | Counting declared values keeps identical attributes below 1. | Count the values that occur. | [13: Declared values and observed ones](13_dependence_and_merging.ipynb#Declared-values-and-observed-ones) |
# | (9.5) | unsafe | Independent attributes with many values score well above 0. | Subtract what chance gives. | [13: Chance alone gives a large V](13_dependence_and_merging.ipynb#Chance-alone-gives-a-large-V) |
# | after (9.5) | misprint | Of two dependent attributes the coarser is kept, which can lose the class. | Keep the finer, unless the coarser does as well. | [13: Which of the two should go?](13_dependence_and_merging.ipynb#Which-of-the-two-should-go?) |
# | (9.6) | lost | The middle of the formula is missing. | Use the plain χ² of the two rows. | [13: The statistic for two groups, restored](13_dependence_and_merging.ipynb#The-statistic-for-two-groups,-restored) |
# | the merging algorithm | lost, unsafe | Our first reconstruction forces one merge, even of a perfect predictor. | Test before merging. | [13: Test first, then merge](13_dependence_and_merging.ipynb#Test-first,-then-merge) |
# | Cartesian products | unsafe | A merged product fits random classes, and tests significant. | Test before merging, and validate on untouched data. | [13: A merged product can learn the noise](13_dependence_and_merging.ipynb#A-merged-product-can-learn-the-noise) |
# | irrelevance of higher order | misprint | An attribute is irrelevant if removing it never increases significance. | Read never decreases. | [14: Which way should the significance move?](14_subset_search.ipynb#Which-way-should-the-significance-move?) |
# | the KIH algorithm | lost, unsafe | The last attribute set is returned, which need not be the best. | Restore the best one. | [15: The last attribute set is not the best](15_constructive_induction.ipynb#The-last-attribute-set-is-not-the-best) |

# %% [markdown]
# Next: [C. Notation](C_notation.ipynb)
