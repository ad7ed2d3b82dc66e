"""Fits a CNN to a table by drawing its rows as pictures."""

from importlib import import_module

from ._native import VERSION as __version__

# Names load on first use, so that the `supertml` command does not wait for scikit-learn, or even for `typing`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._estimators import SuperTMLClassifier, SuperTMLRegressor, load
    from ._images import SuperTMLImages
    from ._results import Explanation, Picture
    from ._watcher import SuperTMLWarning

__all__ = [
    "Explanation",
    "Picture",
    "SuperTMLClassifier",
    "SuperTMLImages",
    "SuperTMLRegressor",
    "SuperTMLWarning",
    "__version__",
    "load",
]


def __getattr__(name: str) -> object:
    if name in __all__:
        modules = (import_module(home, __name__) for home in ("._watcher", "._results", "._images", "._estimators"))
        return next(getattr(module, name) for module in modules if hasattr(module, name))
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
