"""Matches every backbone's features to those of timm or `pretrainedmodels`, and its export to ONNX Runtime."""

import argparse
import functools
import io
import json
import math
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import torch
from numpy.typing import NDArray
from PIL import Image

import page
from processes import HERE, example, supertml
from workers.pytorch import published

BOUND = 1e-4
RECORD = HERE.parent / "crates" / "supertml-nets" / "tests" / "nets" / "features.txt"
RECORDED_SIDE = 83


def noise(name: str, count: int) -> NDArray[np.float32]:
    """Numbers from 0 to 1 that follow from a name, so that the Rust tests can make the same weights."""
    seed = functools.reduce(lambda seed, byte: (seed * 31 + byte) % 2**32, name.encode(), 0)
    mixed = (np.arange(count, dtype=np.uint32) + np.uint32(seed)) * np.uint32(2_654_435_761)
    mixed = (mixed ^ (mixed >> 15)) * np.uint32(2_246_822_519)
    return np.asarray(((mixed ^ (mixed >> 13)) >> 8) / 2**24, np.float32)


def randomise(network: torch.nn.Module) -> None:
    """The ranges keep a picture's effect alive through the deepest network."""
    for name, values in network.state_dict().items():
        if values.ndim == 4:
            gain = 3 if "depthwise" in name else 18 if "conv_dw" in name else 6
            middle, reach = 0.0, math.sqrt(gain / values[0].numel())
        elif name.startswith("layer") and name.endswith("bn3.weight"):
            middle, reach = 0.3, 0.1  # or values would grow from block to block, until every gate is a step
        elif values.ndim == 1:
            middle, reach = {"running_var": (1, 0.3), "weight": (0.8, 0.3)}.get(name.split(".")[-1], (0, 0.1))
        else:
            continue
        values.copy_(torch.from_numpy(middle + reach * (2 * noise(name, values.numel()) - 1)).view(values.shape))


def pictures(count: int, side: int) -> NDArray[np.uint8]:
    return (noise("pixels", count * side * side * 3) * 256).astype(np.uint8).reshape(count, side, side, 3)


def features(network: torch.nn.Module, pixels: NDArray[np.uint8]) -> NDArray[np.float32]:
    colours = (pixels / 255 - network.pretrained_cfg["mean"]) / network.pretrained_cfg["std"]
    with torch.no_grad():
        return np.asarray(network.eval()(torch.from_numpy(colours).float().permute(0, 3, 1, 2)))


def error(name: str, network: torch.nn.Module, side: int, *weights: Path) -> float:
    """The largest difference, as a share of the largest feature."""
    pixels = pictures(2, side)
    pixels[1, side // 3 :] = 0
    theirs = features(network, pixels)
    if np.abs(theirs[0] - theirs[1]).max() < 100 * BOUND * np.abs(theirs).max():
        sys.exit(f"{name} hardly tells two pictures apart, so a match would prove little")
    with TemporaryDirectory() as folder:
        pixels.tofile(file := Path(folder) / "pixels")
        ours = np.reshape(example("features", name, side, file, *weights).figures()["features"], theirs.shape)
    return float(np.abs(ours - theirs).max() / np.abs(theirs).max())


def onnx_error(name: str, weights: Path) -> float:
    """Fits, predicts and exports through the program. The largest difference is a share of the largest prediction."""
    folder, rows = weights.parent, np.arange(8)
    pd.DataFrame({"x": rows**2 / 7, "y": rows - 3.5}).to_csv(data := folder / "data.csv", index=False)
    tiny = ["--method", "ef", "--size", RECORDED_SIDE, "--epochs", 1, "--batch-size", 4, "--validation", 0]
    supertml("fit", data, "--target", "y", *tiny, "--backbone", name, "--weights", weights, "-o", folder / "m.stml")
    ours = pd.read_csv(io.StringIO(supertml("predict", folder / "m.stml", data).output))["prediction"].to_numpy()
    supertml("export", folder / "m.stml")
    supertml("render", data, "--model", folder / "m.stml", "-o", folder / "pictures")
    pixels = np.stack([Image.open(file) for file in sorted(folder.glob("pictures/all/*.png"))])[..., None]
    onnx.checker.check_model(folder / "m.onnx")
    (theirs,) = onnxruntime.InferenceSession(folder / "m.onnx").run(None, {"picture": pixels})
    return float(np.abs(ours - theirs).max() / np.abs(ours).max())


def main() -> None:
    registry = json.loads(supertml("inspect", "--backbones", "--json").output)
    sides = {row["name"]: row["size"] for row in registry if not row["weights"].startswith("none")}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--pretrained", nargs="+", choices=sides, default=[], help="also try the hub's weights of these"
    )
    parser.add_argument("--record", action="store_true", help="rewrite the features that the Rust tests match")
    page.add_selection(parser, list(sides))
    options = parser.parse_args()

    errors: dict[str, list[float]] = {}
    recorded: dict[str, str] = {}
    for place, name in enumerate(options.only or sides):
        randomise(network := published(name, classes=0))
        small = features(network, pictures(1, RECORDED_SIDE))[0, ::16]
        recorded.setdefault(name.split(".")[0], f"{name} {' '.join(f'{value:.6g}' for value in small)}\n")
        with TemporaryDirectory() as folder:
            # Files from before 2020, such as PolyNet's, have PyTorch's older layout.
            zipped = place % 2 == 1 and name != "polynet"
            torch.save(
                network.state_dict(), file := Path(folder) / "weights.pth", _use_new_zipfile_serialization=zipped
            )
            errors[name] = [onnx_error(name, file), error(name, network, sides[name], file)]
        if name in options.pretrained:
            errors[name].append(error(name, published(name, classes=0, pretrained=True), sides[name]))
        page.progress(name, *errors[name])
    if options.record:
        RECORD.write_text("".join(recorded.values()))
    if max(map(max, errors.values())) > BOUND:
        sys.exit(f"some features differ by more than {BOUND}")
    rows = [[name, *[*(f"{value:.0e}" for value in found), "not run"][:3]] for name, found in errors.items()]
    table = page.table(
        ["Largest relative difference", "ONNX Runtime", "The peer, random weights", "The peer, real weights"], rows
    )
    page.report(
        "backbones",
        [table],
        page.versions("timm", "pretrainedmodels", "onnxruntime"),
        options.publish or not options.only,
    )


if __name__ == "__main__":
    main()
