"""The results of Varshavsky et al. (2007), with fewer draws."""

import numpy as np

from sklearn_uff import PerturbationStability
from sklearn_uff.datasets import load_srbct
from tests.stability.paper import MOST_STABLE, jaccard, published_protocol


def test_srbct():
    model = published_protocol(rates=[0.02, 0.2], n_repeats=4, quality_func=jaccard)
    results = model.fit(*load_srbct(return_X_y=True)).results_
    slight, heavy = results["mean_similarity"].reshape(4, 2).T
    assert (slight > heavy).all()
    assert heavy.min() >= 0.8
    assert model.stability_scores_[MOST_STABLE].min() >= 0.9
    assert (results["mean_quality_selected"] > results["mean_quality_all"]).all()


def test_the_published_genes_survive_the_defaults():
    model = PerturbationStability(rates=[0.05], n_repeats=3, random_state=0)
    model.fit(load_srbct().data)
    assert model.replicates_
    assert model.stable_[MOST_STABLE].all()
    assert model.results_["mean_similarity"].min() > 0.85


def test_faulty_cgh_data(load_matrix):
    model = published_protocol(rates=[0.05], n_repeats=2)
    results = model.fit(load_matrix("nakao_cgh").X).results_
    lists = np.array(list(model.baseline_supports_.values()))
    assert len(lists) == 3
    assert lists.all(axis=0).sum() > 0.6 * lists.sum(axis=1).max()
    assert results["mean_similarity"].min() > 0.7
