import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from conftest import every_method, grades, shop
from supertml import SuperTMLClassifier, SuperTMLImages, SuperTMLRegressor, load

REPEATS = "folds and batches are drawn from rows, so a weight of two trains otherwise than a row given twice"
EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": REPEATS,
    "check_sample_weight_equivalence_on_sparse_data": REPEATS,
}


@parametrize_with_checks(
    [SuperTMLClassifier(members=2), SuperTMLRegressor(members=2)],
    expected_failed_checks=lambda _: EXPECTED_FAILURES,
)
def test_contract(estimator, check):
    check(estimator)


def test_pipelines_and_searches_work_in_other_processes():
    X, y = load_iris(return_X_y=True, as_frame=True)
    pipeline = make_pipeline(StandardScaler(), SuperTMLClassifier(members=2))
    scores = cross_val_score(pipeline, X, y, cv=3, n_jobs=2)
    assert scores.mean() > 0.9
    np.testing.assert_array_equal(scores, cross_val_score(pipeline, X, y, cv=3))
    search = GridSearchCV(SuperTMLClassifier(), {"members": np.arange(2, 4)}, cv=2, n_jobs=2, error_score="raise")
    assert search.fit(X, y).score(X, y) > 0.9


@pytest.mark.parametrize(
    "labels",
    [
        np.array([10, 9, -1]),
        np.array([1, 0, 1], np.uint8),
        np.array([2.0, 10.0, 1.0]),
        np.array([True, False, True]),
        np.array(["b", "B2", "a10"]),
        np.array(["10", "9", "007"], object),
        np.array([3, 20, 1], object),
        np.array(["Cat", "cat", "NA"]),
        np.array(["2020-01-31", "2019-05-01", "2021-01-01"], "datetime64[s]"),
        np.array([" >50K", " <=50K", "other "], object),
    ],
    ids=str,
)
def test_classes_keep_their_type_and_order(labels, tmp_path):
    X = np.random.default_rng(0).random((150, 1))
    y = labels[(3 * X[:, 0]).astype(int)]
    SuperTMLClassifier(members=3).fit(X, y).save(tmp_path / "model.stml")
    model = load(tmp_path / "model.stml")
    assert model.classes_.dtype == y.dtype and model.classes_.tolist() == np.unique(y).tolist()
    assert (model.predict(X) == y).mean() > 0.9
    assert "Training never had" not in model.report(X, y, tmp_path / "report.html").read_text()
    np.testing.assert_array_equal(model.classes_[model.predict_proba(X).argmax(axis=1)], model.predict(X))


@every_method
def test_pickles_clones_and_seeds(method):
    X, amount = shop(80)
    model = SuperTMLRegressor(**method, random_state=3, n_jobs=1).fit(X, amount)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.predict(X))
    np.testing.assert_array_equal(clone(model).set_params(n_jobs=2).fit(X, amount).predict(X), model.predict(X))
    assert not np.array_equal(clone(model).set_params(random_state=4).fit(X, amount).predict(X), model.predict(X))


def test_names_importances_weights_and_groups():
    X, amount = shop(400)
    model = SuperTMLRegressor().fit(X, amount, groups=np.arange(400) // 4)
    assert model.feature_names_in_.tolist() == list(X) and model.n_features_in_ == 6
    assert model.feature_importances_.sum() == pytest.approx(1)
    assert X.columns[model.feature_importances_.argmax()] == "items"
    assert model.validation_scores_["r2"] > 0.8
    # Each row stands twice, and the copy that counts is the higher.
    twice = pd.concat([X, X]), np.r_[amount, amount + 100], np.r_[np.zeros(400), np.ones(400)]
    assert (SuperTMLRegressor().fit(*twice).predict(X) - amount).mean() == pytest.approx(100, abs=5)


def test_the_transformer_draws_what_a_model_reads():
    X, amount = shop(40)
    y = grades(amount, 2)
    images = pickle.loads(pickle.dumps(SuperTMLImages(size=64, gauges=True).fit(X)))
    pictures = images.transform(X)
    assert pictures.shape == (40, 64, 64, 3) and pictures.dtype == np.uint8
    model = SuperTMLClassifier(method="ef", backbone="resnet_micro", size=64, gauges=True, epochs=1).fit(X, y)
    picture = model.picture(X, row=7)
    np.testing.assert_array_equal(picture.pixels, pictures[7])
    assert picture._repr_png_().startswith(b"\x89PNG") and not np.array_equal(pictures[7], pictures[8])
    assert make_pipeline(SuperTMLImages(method="vf")).fit_transform(X, y).shape == (40, 224, 224, 1)
    with pytest.raises(ValueError, match="needs y"):
        SuperTMLImages(method="vf").fit(X)
