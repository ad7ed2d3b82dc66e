"""Training and prediction speed of whole networks, beside PyTorch and ONNX Runtime."""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import page
from page import figure
from processes import THREADS, Finished, example, worker

BATCH = 32
FORMS = ("eager", "channels-last", "compiled")


@dataclass(frozen=True)
class Work:
    backbone: str
    mode: str
    size: int
    steps: int
    batch: int = BATCH


WORKS = {
    f"{work.backbone}-{work.mode}-{work.size}": work
    for work in [
        Work("resnet18", "train", 224, steps=3),
        Work("resnet18", "train", 112, steps=5),
        Work("resnet18", "train", 64, steps=10),
        Work("resnet50", "train", 224, steps=2),
        Work("resnet18", "predict", 224, steps=5),
    ]
}


def rate(finished: Finished) -> float:
    return float(finished.figures()["rows_per_second"])


def run_ours(work: Work) -> Finished:
    return example("network_speed", work.backbone, work.size, work.mode, THREADS, work.batch, work.steps)


def run_pytorch(work: Work, form: str) -> Finished:
    return worker("pytorch", work.mode, work.backbone, work.size, form, work.batch, work.steps)


def onnx_runtime(work: Work) -> float:
    with TemporaryDirectory() as folder:
        file = Path(folder) / "network.onnx"
        worker("pytorch", "export", work.backbone, work.size, work.batch, file)
        return rate(worker("onnx_runtime", file, work.steps))


def measure(work: Work, ours: Finished, forms: Sequence[str]) -> list[str]:
    torch = [run_pytorch(work, form) for form in forms]
    onnx = onnx_runtime(work) if work.mode == "predict" else None
    return [
        f"{work.backbone}, {work.mode}, {work.size} px",
        *map(figure, [rate(ours), *map(rate, torch), onnx]),
        figure(rate(ours) / max(map(rate, torch))),
        figure(rate(ours) / onnx if onnx else None),
        *map(figure, [ours.peak_megabytes, min(form.peak_megabytes for form in torch)]),
    ]


def time_by_kind(ours: Finished) -> dict[str, float]:
    """Each kind of operation that the kernels time, with its share of the run."""
    return {kind: share for kind, share in ours.figures().items() if kind not in ("rows_per_second", "gigaflops")}


def profile(name: str, ours: Finished, ceiling: float) -> list[str]:
    figures = ours.figures()
    shares = list(time_by_kind(ours).values())
    return [name, *(f"{share:.0%}" for share in [*shares, 1 - sum(shares), figures["gigaflops"] / ceiling])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=FORMS, help="the forms of PyTorch to try")
    page.add_selection(parser, list(WORKS))
    options = parser.parse_args()

    ceiling = worker("pytorch", "product").figures()["gigaflops"]
    lines, profiles = [], []
    for work in (WORKS[name] for name in options.only or WORKS):
        ours = run_ours(work)
        lines.append(measure(work, ours, options.forms))
        profiles.append(profile(lines[-1][0], ours, ceiling))
        page.progress(*lines[-1])
    rates = ["SuperTML", *(f"PyTorch {form}" for form in options.forms), "ONNX Runtime"]
    header = ["Rows/s", *rates, "Over the best PyTorch", "Over ONNX Runtime", "Peak MB", "PyTorch's least peak MB"]
    kinds = [
        "Our time",
        *(kind[0].upper() + kind[1:] for kind in time_by_kind(ours)),
        "Other, or idle",
        "Share of the ceiling",
    ]
    note = f"Batches of {BATCH} in f32. The ceiling, a large matrix product in PyTorch, is {ceiling:.0f} GFLOP/s."
    software = page.versions("torch", "timm", "onnxruntime")
    parts = [page.table(header, lines), page.table(kinds, profiles), note]
    page.report("networks", parts, software, options.publish or not options.only)


if __name__ == "__main__":
    main()
