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
# # D. Polish–English glossary
#
# For reading the lectures beside this book: their terms, the words that we use for them, and the
# chapter that explains each.
#
# | In the lectures | In this book | Chapter |
# |---|---|---|
# | agregacja wartości | merging of values | [13](13_dependence_and_merging.ipynb) |
# | aproksymacja funkcji | function approximation | [0](00_introduction.ipynb) |
# | aproksymator liniowy | linear approximator | [2](02_linear_approximator.ipynb) |
# | atrybut ciągły, porządkowy, nominalny | continuous, ordinal, nominal attribute | [0](00_introduction.ipynb) |
# | atrybut nieistotny | irrelevant attribute | [12](12_attributes_and_bias.ipynb) |
# | błąd próbki | error on a sample | [14](14_subset_search.ipynb) |
# | błąd rzeczywisty | true error | [14](14_subset_search.ipynb) |
# | błąd średniokwadratowy | mean squared error | [1](01_gradient_descent.ipynb) |
# | błąd względny | relative error | [1](01_gradient_descent.ipynb) |
# | cecha | feature | [0](00_introduction.ipynb) |
# | cykl uczenia się | cycle, epoch | [1](01_gradient_descent.ipynb) |
# | drzewo decyzyjne | decision tree | [10](10_growing_model_trees.ipynb) |
# | drzewo modelowania | model tree | [10](10_growing_model_trees.ipynb) |
# | dyskretyzacja | discretisation | [13](13_dependence_and_merging.ipynb) |
# | dziedzina | domain | [0](00_introduction.ipynb) |
# | funkcja błędu | error function | [1](01_gradient_descent.ipynb) |
# | funkcja docelowa | target function | [0](00_introduction.ipynb) |
# | funkcja odwzorowania | mapping function | [1](01_gradient_descent.ipynb) |
# | funkcja skoku jednostkowego | unit step | [5](05_expanded_representations.ipynb) |
# | funkcja wygładzająca, ważąca | kernel, weighting function | [8](08_kernel_and_local_regression.ipynb) |
# | grupowanie | clustering | [12](12_attributes_and_bias.ipynb) |
# | hipoteza | hypothesis | [0](00_introduction.ipynb) |
# | hipoteza modelowania | modelling hypothesis | [10](10_growing_model_trees.ipynb) |
# | hipoteza zerowa | null hypothesis | [12](12_attributes_and_bias.ipynb) |
# | iloczyn kartezjański | Cartesian product | [13](13_dependence_and_merging.ipynb) |
# | kategoria | class | [12](12_attributes_and_bias.ipynb) |
# | kodowanie mieszające | hashing | [6](06_cmac.ipynb) |
# | kompleks | conjunction of conditions | [12](12_attributes_and_bias.ipynb) |
# | konstruktywna indukcja na podstawie danych | data-driven constructive induction | [12](12_attributes_and_bias.ipynb) |
# | konstruktywna indukcja na podstawie hipotez (KIH) | hypothesis-driven constructive induction | [15](15_constructive_induction.ipynb) |
# | konstruktywna indukcja na podstawie wiedzy | knowledge-driven constructive induction | [12](12_attributes_and_bias.ipynb) |
# | kratka, kratkowanie | tile, tiling | [6](06_cmac.ipynb) |
# | kryterium stopu | stopping rule | [10](10_growing_model_trees.ipynb) |
# | leniwe uczenie się | lazy learning | [7](07_nearest_neighbours.ipynb) |
# | liść | leaf | [10](10_growing_model_trees.ipynb) |
# | lokalna regresja | local regression | [8](08_kernel_and_local_regression.ipynb) |
# | lokalne średnie ważone | locally weighted means | [8](08_kernel_and_local_regression.ipynb) |
# | metody pamięciowe | memory-based methods | [7](07_nearest_neighbours.ipynb) |
# | metody wykładniczo-gradientowe | exponentiated gradient methods | [3](03_nonlinear_approximators.ipynb) |
# | metryka | metric, distance | [7](07_nearest_neighbours.ipynb) |
# | nadmierne dopasowanie | overfitting | [0](00_introduction.ipynb) |
# | najbliższy sąsiad | nearest neighbour | [7](07_nearest_neighbours.ipynb) |
# | obciążenie absolutne | absolute bias | [12](12_attributes_and_bias.ipynb) |
# | obciążenie preferencji | preference bias | [12](12_attributes_and_bias.ipynb) |
# | odchylenie standardowe | standard deviation | [10](10_growing_model_trees.ipynb) |
# | odkrywanie równań | equation discovery | [1](01_gradient_descent.ipynb) |
# | odkrywanie wiedzy | knowledge discovery | [0](00_introduction.ipynb) |
# | perceptron wielowarstwowy | multilayer perceptron | [3](03_nonlinear_approximators.ipynb) |
# | podejście wstępujące, zstępujące | bottom-up or forward, top-down or backward | [14](14_subset_search.ipynb) |
# | pojęcie docelowe | target concept | [12](12_attributes_and_bias.ipynb) |
# | propagacja wsteczna błędu | backpropagation | [3](03_nonlinear_approximators.ipynb) |
# | przeciwdziedzina | set of values | [12](12_attributes_and_bias.ipynb) |
# | przestrzeń hipotez | hypothesis space | [12](12_attributes_and_bias.ipynb) |
# | przycinanie | pruning | [11](11_pruning_and_ensembles.ipynb) |
# | przykład trenujący | training example | [0](00_introduction.ipynb) |
# | regresja rdzeniowa | kernel regression | [8](08_kernel_and_local_regression.ipynb) |
# | reguła delta, uogólniona reguła delta | delta rule, generalised delta rule | [1](01_gradient_descent.ipynb) |
# | reprezentacja randomizowana | random features | [5](05_expanded_representations.ipynb) |
# | rozmiar kroku | step size | [1](01_gradient_descent.ipynb) |
# | rozproszone przybliżone kodowanie | sparse coarse coding | [6](06_cmac.ipynb) |
# | rozszerzona reprezentacja | expanded representation | [5](05_expanded_representations.ipynb) |
# | rzutowanie | projection | [12](12_attributes_and_bias.ipynb) |
# | selektor | condition on one attribute | [15](15_constructive_induction.ipynb) |
# | spadek gradientu | gradient descent | [1](01_gradient_descent.ipynb) |
# | strategia zachłanna | greedy strategy | [14](14_subset_search.ipynb) |
# | szerokość rdzenia | kernel width, bandwidth | [8](08_kernel_and_local_regression.ipynb) |
# | test przynależnościowy | membership test | [10](10_growing_model_trees.ipynb) |
# | tryb inkrementacyjny | incremental mode | [1](01_gradient_descent.ipynb) |
# | waga | weight | [1](01_gradient_descent.ipynb) |
# | węzeł | node | [10](10_growing_model_trees.ipynb) |
# | wygładzanie | smoothing | [11](11_pruning_and_ensembles.ipynb) |
# | wzorzec | pattern | [15](15_constructive_induction.ipynb) |
# | zależność funkcyjna | functional dependence | [13](13_dependence_and_merging.ipynb) |
# | zależności wyższych rzędów | higher-order dependence | [14](14_subset_search.ipynb) |
# | zapytanie | query | [7](07_nearest_neighbours.ipynb) |
# | zasada minimalnej długości kodu | minimum description length (MDL) | [14](14_subset_search.ipynb) |
# | zbiór pierwotny, wtórny | primary set, secondary set | [14](14_subset_search.ipynb) |
# | zbiór przycinania | pruning set | [11](11_pruning_and_ensembles.ipynb) |
# | zbiór trenujący | training set | [0](00_introduction.ipynb) |

# %% [markdown]
# Next: [G. Classification trees](G_classification_trees.ipynb)
