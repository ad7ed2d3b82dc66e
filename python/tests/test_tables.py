"""Every form of a table gives the same predictions."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from conftest import command, every_method, grades, shop
from supertml import SuperTMLClassifier, SuperTMLRegressor, SuperTMLWarning, load

FORMS = {
    "polars": pl.from_pandas,
    "pyarrow": pa.Table.from_pandas,
    "record batch": pa.RecordBatch.from_pandas,
    "nullable": pd.DataFrame.convert_dtypes,
    "arrow-backed": lambda X: X.convert_dtypes(dtype_backend="pyarrow"),
    "categorical": lambda X: X.astype({"colour": "category", "member": "category"}),
    "float32": lambda X: X.astype({"price": "float32", "items": "int8"}),
    "objects": lambda X: X.astype(object),
    "mixed": lambda X: X.assign(items=[str(n) if row % 2 else n for row, n in enumerate(X["items"])]),
    "zoned": lambda X: X.assign(sold=X["sold"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")),
    "booleans": lambda X: X.assign(member=X["member"] == "yes"),
    "array": lambda X: X.to_numpy(),
    "lists": lambda X: X.to_numpy().tolist(),
    "records": lambda X: X.to_dict("records"),
    "columns": lambda X: X.to_dict("list"),
}


@pytest.fixture(scope="module")
def fitted():
    X, amount = shop(200)
    return X, amount, SuperTMLRegressor(members=2).fit(X, amount)


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_forms(fitted, form):
    X, amount, model = fitted
    assert_array_equal(model.predict(form(X)), model.predict(X))
    assert_array_equal(SuperTMLRegressor(members=2).fit(form(X), amount).predict(form(X)), model.predict(X))
    assert_allclose(model.predict(form(X[3:5])), model.predict(X)[3:5], rtol=1e-5)


@pytest.mark.parametrize("kind", ["float64", "float32"])
def test_a_row_alone_is_read_as_in_the_whole(kind):
    X, amount = shop(300)
    X = X.drop(columns="sold").assign(price=X["price"].round(0) / 10).astype({"price": kind})
    model = SuperTMLRegressor(members=2).fit(X, amount)
    assert_allclose([model.predict(X[row : row + 1])[0] for row in range(60)], model.predict(X)[:60], rtol=1e-5)


def test_sparse_and_masked_arrays():
    X = np.random.default_rng(0).random((100, 4)).round(2)
    X[X < 0.5] = 0
    model = SuperTMLRegressor(members=2).fit(sparse.csr_array(X), X[:, 0])
    assert_array_equal(model.predict(sparse.coo_matrix(X)), model.predict(X))
    assert_array_equal(model.predict(np.ma.masked_equal(X, 0)), model.predict(np.where(X == 0, np.nan, X)))


def test_columns_are_matched_by_name(fitted):
    X, amount, model = fitted
    assert_array_equal(model.predict(X.iloc[:, ::-1].assign(amount=amount, more=1)), model.predict(X))
    with pytest.raises(ValueError, match=r"price.*prices"):
        model.predict(X.rename(columns={"price": "prices"}))
    assert model.predict(X[:0]).shape == (0,)


@every_method
def test_a_frame_and_its_file_give_the_same_model(method, tmp_path):
    X, amount = shop(120)
    y = (grades(amount, 2) == "top").astype(int)
    X.assign(grade=y).to_csv(tmp_path / "shop.csv", index=False)
    model = SuperTMLClassifier(**method).fit(X, y)
    model.save(tmp_path / "frame.stml")
    command("predict", "frame.stml", "shop.csv", "-o", "out.parquet", folder=tmp_path)
    assert_array_equal(pd.read_parquet(tmp_path / "out.parquet")[["proba_0", "proba_1"]], model.predict_proba(X))

    flags = [f"--{name}" if value is True else f"--{name}={value}" for name, value in method.items()]
    command("fit", "shop.csv", "--target", "grade", *flags, folder=tmp_path)
    loaded = load(tmp_path / "model.stml")
    assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
    assert_array_equal(loaded.predict(X), model.predict(X))
    assert loaded.feature_names_in_.tolist() == list(X)


def test_notices_are_warnings_at_the_callers_line():
    X, amount = shop(60)
    y = grades(amount, 2).mask(amount.index < 3)
    with pytest.warns(SuperTMLWarning) as warnings:
        SuperTMLClassifier(members=2).fit(X.assign(day=datetime.date(2020, 1, 1)), y)
    assert any("3 rows" in str(warning.message) for warning in warnings)
    assert {warning.filename for warning in warnings} == {__file__}


def test_errors_are_value_errors_or_os_errors(fitted, tmp_path):
    X, amount, model = fitted
    for parameters in ({"method": "trees"}, {"members": -1}, {"epochs": 2}, {"n_jobs": 0}, {"metric": "auc"}):
        with pytest.raises(ValueError, match=next(iter(parameters))):
            SuperTMLRegressor(**parameters).fit(X, amount)
    with pytest.raises(ValueError, match=r'row 2, column "price": "12\.\.5"'):
        model.predict(X[:2].assign(price=[1, "12..5"]))
    with pytest.raises(ValueError, match="X has 200 rows, but y has 5"):
        SuperTMLRegressor().fit(X, amount[:5])
    with pytest.raises(FileNotFoundError):
        load(tmp_path / "absent.stml")
    with pytest.raises(OSError, match="cannot write"):
        model.save(tmp_path / "absent" / "model.stml")
    with pytest.raises(ValueError, match="not a SuperTML model"):
        load(__file__)


def test_labels_with_gaps_and_labels_that_are_missing_tokens():
    x = np.random.default_rng(0).random((90, 1))
    y = pd.Series([2**60 + 1, 2**60 + 2, None], dtype="Int64").take((3 * x[:, 0]).astype(int))
    assert SuperTMLClassifier(members=2).fit(x, y).classes_.tolist() == [2**60 + 1, 2**60 + 2]
    signs = np.where(x[:, 0] > 0.5, 1, -1)
    assert SuperTMLClassifier(members=2, missing=-1, positive=-1).fit(x, signs).score(x, signs) > 0.9
    masked = np.ma.masked_equal(np.where(np.arange(90) % 9, x[:, 0], -9999), -9999)
    assert SuperTMLRegressor(members=2).fit(x, masked).predict(x).min() > -0.1


def test_durations_intervals_numbered_columns_and_single_records(tmp_path):
    x = np.random.default_rng(0).random(100)
    wait = pd.Series(pd.to_timedelta((x * 1e6).astype(int), "s"))
    model = SuperTMLRegressor(members=2).fit(wait.dt.as_unit("ns").to_frame("wait"), x)
    assert_array_equal(model.predict({"wait": wait.dt.as_unit("s")}), model.predict({"wait": wait.dt.total_seconds()}))
    assert model.score({"wait": wait.dt.as_unit("ms")}, x) > 0.9

    X = pd.DataFrame({0: x, 1: pd.cut(x[::-1], 4)})
    model = SuperTMLRegressor(members=2).fit(X, x + x[::-1])
    assert_array_equal(model.predict(X[[1, 0]].astype({1: str})), model.predict(X))
    assert_allclose(model.predict({0: x[0], 1: str(X[1][0])}), model.predict(X)[:1], rtol=1e-5)
