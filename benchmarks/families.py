"""A training step of each family of backbones at its own picture size, beside PyTorch."""

import argparse

import page
from networks import FORMS, Work, rate, run_ours, run_pytorch
from page import figure

# The large networks get small batches, as they do in a fit.
WORKS = {
    work.backbone: work
    for work in [
        Work("mobilenetv3_small_100", "train", 224, steps=5),
        Work("seresnet50", "train", 224, steps=1, batch=8),
        Work("senet154", "train", 224, steps=1, batch=4),
        Work("legacy_senet154", "train", 224, steps=1, batch=4),
        Work("polynet", "train", 331, steps=1, batch=2),
        Work("nasnetalarge", "train", 331, steps=1, batch=2),
        Work("pnasnet5large", "train", 331, steps=1, batch=2),
    ]
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=FORMS[:2], help="the forms of PyTorch to try")
    page.add_selection(parser, list(WORKS))
    options = parser.parse_args()

    lines = []
    for work in (WORKS[name] for name in options.only or WORKS):
        ours, theirs = rate(run_ours(work)), [rate(run_pytorch(work, form)) for form in options.forms]
        lines.append(
            [work.backbone, str(work.size), str(work.batch), *map(figure, [ours, *theirs, ours / max(theirs)])]
        )
        page.progress(*lines[-1])
    header = ["Rows/s", "Size", "Batch", "SuperTML", *(f"PyTorch {form}" for form in options.forms), "Over the best"]
    software = page.versions("torch", "timm", "pretrainedmodels")
    page.report("families", [page.table(header, lines)], software, options.publish or not options.only)


if __name__ == "__main__":
    main()
