import json

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from conftest import command, every_method, grades, shop
from supertml import SuperTMLClassifier, SuperTMLRegressor


def inputs(model, X):
    """In the forms that docs/deployment.md gives."""
    if model.method != "cells":
        return {"picture": model.pictures(X)}
    feed = {}
    for name, column in X.items():
        if column.dtype.kind == "M":
            column = (column - pd.Timestamp(0)) / pd.Timedelta(days=1)
        feed[name] = column.to_numpy(float) if column.dtype.kind in "if" else column.fillna("").to_numpy(object)
    return feed


def assert_matches(model, X, folder):
    model.export(path := folder / "model.onnx")
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path)
    for rows in (X, X[:1]):
        outputs = dict(
            zip([it.name for it in session.get_outputs()], session.run(None, inputs(model, rows)), strict=True)
        )
        if isinstance(model, SuperTMLRegressor):
            assert_allclose(outputs["prediction"], model.predict(rows), atol=1e-4 * model.predict(X).std(), rtol=1e-5)
            continue
        assert_allclose(outputs["probabilities"], model.predict_proba(rows), atol=1e-4)
        classes = json.loads(session.get_modelmeta().custom_metadata_map["supertml"])["classes"]
        assert_array_equal(np.take(classes, outputs["class"]), model.predict(rows))
        if model.method == "cells":
            assert_array_equal(outputs["prediction"], model.predict(rows))


@every_method
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_methods_and_tasks(method, classes, tmp_path):
    (X, amount), (new, _) = shop(300), shop(60, seed=1)
    model = SuperTMLRegressor(**method, members=2)
    if classes:
        model = SuperTMLClassifier(**method, members=2, threshold=0.3 if classes == 2 else None)
    assert_matches(model.fit(X, grades(amount, classes) if classes else amount), new, tmp_path)


def test_awkward_cells(tmp_path):
    (X, amount), (new, _) = shop(600), shop(3000, seed=1)
    X.loc[:40, "items"] = -999
    model = SuperTMLRegressor(missing=[-999]).fit(X, amount)
    prices = np.sort(X["price"].dropna().unique())
    edges = np.r_[prices, (prices[1:] + prices[:-1]) / 2, np.inf, -np.inf, 0, 1e300]
    new["price"] = np.resize(np.r_[edges, np.nextafter(edges, 0)], len(new))
    new["sold"] = pd.Timestamp("1896-01-01") + pd.to_timedelta(np.arange(len(new)) * 677, "h")
    new.loc[:5, "colour"] = ["RED", "dark blue", "mauve", "?", "NA", ""]
    new.loc[:3, "member"] = ["Yes", "FALSE", "1", "n"]
    new.loc[:3, "note"] = [None, "unheard words", "late late late", "wet"]
    new.loc[:9, "items"] = -999
    assert_matches(model, new, tmp_path)


@pytest.mark.parametrize("columns", [["note"], ["colour"], ["price"]])
def test_one_column_is_enough(columns, tmp_path):
    X, amount = shop(200)
    assert_matches(SuperTMLRegressor(members=2).fit(X[columns], amount), X[columns], tmp_path)


@pytest.mark.parametrize(
    ("backbone", "stages"),
    [
        ("resnet50", 1),
        ("seresnet50", 1),
        ("legacy_senet154", 1),
        ("polynet", 2),
        ("nasnetalarge", 2),
        ("pnasnet5large", 2),
        ("mobilenetv3_small_100", None),
    ],
)
def test_families(backbone, stages, tmp_path):
    X, amount = shop(6)
    model = SuperTMLRegressor(method="ef", backbone=backbone, weights="none", stages=stages, size=75, validation=0)
    model.set_params(epochs=8, batch_size=2).fit(X, amount)
    assert model.predict(X).std() > 1e-3 * amount.std()
    assert_matches(model, X, tmp_path)


def test_the_command_writes_the_same_graph(tmp_path):
    X, amount = shop(50)
    model = SuperTMLRegressor(members=2).fit(X.rename(columns={"price": "prediction"}), amount)
    model.save(tmp_path / "shop.stml")
    model.export(tmp_path / "python.onnx")
    command("export", "shop.stml", folder=tmp_path)
    assert (tmp_path / "shop.onnx").read_bytes() == (tmp_path / "python.onnx").read_bytes()
    session = onnxruntime.InferenceSession(tmp_path / "shop.onnx")
    assert (session.get_inputs()[0].name, session.get_outputs()[0].name) == ("prediction", "prediction_")
