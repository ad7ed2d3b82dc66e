"""What each part of `cells` is worth: the loss of each variant over that of the default."""

import argparse
from pathlib import Path
from statistics import geometric_mean

import page
import suite

VARIANTS = {
    "Digits alone": ["--marks", "digits"],
    "Gauges alone": ["--marks", "gauges"],
    "ImageNet trunk": ["--backbone", "resnet18.tv_in1k"],
    "No trunk": ["--backbone", "none"],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    page.add_selection(parser)
    options = parser.parse_args()

    rows, all_ratios = [], []
    for name, splits in suite.tables(options.data, options.only):
        default = suite.ours(splits, []).loss
        ratios = [suite.ours(splits, flags).loss / default for flags in VARIANTS.values()]
        all_ratios.append(ratios)
        rows.append([name, page.figure(default, 4), *(f"{ratio:.3f}" for ratio in ratios)])
        page.progress(*rows[-1])
    rows.append(["Geometric mean", "", *(f"{geometric_mean(r):.3f}" for r in zip(*all_ratios, strict=True))])
    table = page.table(["Table", "Loss with both marks (default)", *VARIANTS], rows)
    page.report("ablation", [table], [], options.publish or not options.only)


if __name__ == "__main__":
    main()
