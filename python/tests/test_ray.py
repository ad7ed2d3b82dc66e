import os
import signal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

# Ray reads these as it is imported. The last keeps it on the loopback address.
os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}

import ray

import supertml.ray
from conftest import every_method, grades, shop
from supertml import SuperTMLClassifier, SuperTMLImages, SuperTMLRegressor, load


@pytest.fixture(scope="module", autouse=True)
def cluster():
    ray.init("local", num_cpus=2, include_dashboard=False, object_store_memory=200 << 20, _node_ip_address="127.0.0.1")
    assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"]
    ray.data.DataContext.get_current().enable_progress_bars = False
    yield
    ray.shutdown()


def numbered(X, blocks):
    X = X.assign(id=range(len(X)))
    return ray.data.from_pandas([X.iloc[rows] for rows in np.array_split(range(len(X)), blocks)])


@every_method
@pytest.mark.parametrize("classes", [0, 3])
def test_a_fit_on_ray_is_the_local_fit(method, classes, tmp_path):
    X, amount = shop(200)
    y, kind = (grades(amount, classes), SuperTMLClassifier) if classes else (amount, SuperTMLRegressor)
    weights = pd.Series(1 + np.arange(200) % 3, name="weight")
    kind(**method, members=3, random_state=5).fit(X, y, weights).save(tmp_path / "local.stml")
    table = (ray.data.from_pandas(X.join(y).join(weights)), y.name, "weight") if classes else (X, y, weights)
    supertml.ray.fit(kind(**method, members=3, random_state=5), *table).save(tmp_path / "ray.stml")
    assert (tmp_path / "ray.stml").read_bytes() == (tmp_path / "local.stml").read_bytes()


def test_predictions_and_pictures_are_the_local_ones(tmp_path):
    X, amount = shop(300)
    SuperTMLClassifier().fit(X, grades(amount, 3)).save(tmp_path / "model.stml")
    found = supertml.ray.predict(tmp_path / "model.stml", numbered(X, 4), keep=["id"], workers=2).to_pandas()
    found, model = found.sort_values("id"), load(tmp_path / "model.stml")
    assert list(found) == ["id", "prediction", "proba_low", "proba_mid", "proba_top"]
    assert_array_equal(found["prediction"], model.predict(X))
    assert_allclose(found.iloc[:, 2:].to_numpy(float), model.predict_proba(X), atol=1e-6)

    images = SuperTMLImages(size=64).fit(X)
    batch = supertml.ray.render(images, numbered(X, 2), keep=["id"]).take_batch(300)
    assert_array_equal(batch["picture"][batch["id"].argsort()], images.transform(X))


def test_no_row_is_lost_or_doubled_when_a_worker_is_killed(tmp_path):
    class Doomed(SuperTMLRegressor):
        """Dies once, in the middle of the table, and leaves a file for each process that predicts."""

        def _scores(self, batch):
            (tmp_path / f"worker-{os.getpid()}").touch()
            if 20_000 in batch["id"].to_pylist() and not (tmp_path / "killed").exists():
                (tmp_path / "killed").touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return super()._scores(batch)

    X, amount = shop(400)
    many = X.sample(40_000, replace=True, random_state=0)
    found = supertml.ray.predict(Doomed().fit(X, amount), numbered(many, 8), keep=["id"], workers=2).to_pandas()
    assert (tmp_path / "killed").exists() and len(list(tmp_path.glob("worker-*"))) >= 2
    assert sorted(found["id"]) == list(range(40_000))
    assert_allclose(found.sort_values("id")["prediction"], SuperTMLRegressor().fit(X, amount).predict(many), rtol=1e-5)
