import multiprocessing
import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from conftest import MICRO, every_method, shop
from supertml import SuperTMLRegressor


@pytest.mark.parametrize("call", ["fit", "predict", "explain"])
def test_another_thread_runs_and_ctrl_c_stops_the_call(call):
    X, amount = shop(2000)
    model = SuperTMLRegressor(method="ef", backbone="resnet_micro", size=448, epochs=1).fit(X[:20], amount[:20])
    many = X.sample(200_000, replace=True)
    work = {
        "fit": lambda: model.set_params(epochs=1000).fit(X, amount),
        "predict": lambda: model.predict(many),
        "explain": lambda: model.explain(X),
    }[call]
    # Each call would take many minutes, and the timer can only fire while the GIL is free.
    threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        work()


def test_progress_is_shown_only_when_verbose(capsys):
    X, amount = shop(3000)
    SuperTMLRegressor().fit(X[:50], amount[:50])
    assert capsys.readouterr() == ("", "")
    SuperTMLRegressor(verbose=1, n_jobs=1).fit(X, amount)
    shown = capsys.readouterr().err
    assert "100%" in shown and shown.count("%") > 1


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@every_method
def test_a_forked_process_can_predict(method):
    X = np.random.default_rng(0).random((200, 3))
    model = pickle.loads(pickle.dumps(SuperTMLRegressor(**method, members=2).fit(X, X[:, 0])))
    with multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply_async(model.predict, [X]).get(60), model.predict(X))


def test_threads_can_share_a_model():
    X, amount = shop(100)
    model = SuperTMLRegressor(method="ef", **MICRO).fit(X, amount)
    with ThreadPoolExecutor(8) as pool:
        for predictions in pool.map(model.predict, [X] * 16):
            np.testing.assert_array_equal(predictions, model.predict(X))
