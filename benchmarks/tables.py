"""Loss and fit time on a folder of tables, beside CatBoost and XGBoost. Unknown flags go to `supertml fit`."""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

import page
import suite
from page import figure
from processes import THREADS, warm_up, worker
from suite import Result, Split
from workers.trees import PEERS

NAMES = {"catboost": "CatBoost", "xgboost": "XGBoost"}


@dataclass(frozen=True)
class PeerResult(Result):
    fit_seconds: float


@dataclass(frozen=True)
class Row:
    table: str
    ours: Result
    peers: dict[str, PeerResult]  # those that finished

    def against_better_peer(self) -> float:
        return self.ours.loss / min(peer.loss for peer in self.peers.values())

    def cells(self) -> list[str]:
        results = [self.ours, *map(self.peers.get, NAMES)]
        losses = [figure(result.loss if result else None, 4) for result in results]
        times = [figure(result.seconds if result else None, 2) for result in results]
        fit_alone = self.peers["catboost"].fit_seconds if "catboost" in self.peers else None
        return [self.table, *losses, f"{self.against_better_peer():.3f}", *times, figure(fit_alone, 2)]


def peer_results(splits: Sequence[Split], cap: float) -> dict[str, PeerResult]:
    results = {}
    for name, limit in (("catboost", cap), ("xgboost", None)):
        try:
            fits = [worker("trees", "fit", name, split.folder, cap=limit) for split in splits]
        except TimeoutError:
            continue
        predictions = [PEERS[name](split.folder, THREADS).predictions() for split in splits]
        result = Result.of(splits, predictions, sum(fit.seconds for fit in fits))
        results[name] = PeerResult(**vars(result), fit_seconds=sum(fit.figures()["fit_seconds"] for fit in fits))
    return results


def means(rows: Sequence[Row]) -> str:
    lines = []
    for name, title in NAMES.items():
        if pairs := [(row.ours, row.peers[name]) for row in rows if name in row.peers]:
            ratios = [(a.loss / b.loss, a.seconds / b.seconds, a.seconds / b.fit_seconds) for a, b in pairs]
            lines.append([title, str(len(pairs)), *(f"{geometric_mean(r):.3f}" for r in zip(*ratios, strict=True))])
    header = ["SuperTML over (geometric mean)", "Tables", "Loss", "Time", "Time, against the peer's fit alone"]
    return page.table(header, lines)


def notes(rows: Sequence[Row], cap: float) -> str:
    worst = max(rows, key=Row.against_better_peer)
    lines = [f"Worst table against the better peer: {worst.table}, {worst.against_better_peer():.3f}."]
    for row in rows:
        if row.table == "adult":
            results = {"SuperTML": row.ours} | {NAMES[name]: result for name, result in row.peers.items()}
            lines.append(f"Adult accuracy: {', '.join(f'{name} {r.accuracy:.2%}' for name, r in results.items())}.")
    if unfinished := [row.table for row in rows if "catboost" not in row.peers]:
        lines.append(f"CatBoost did not finish within {cap:g} s a split on {', '.join(unfinished)}.")
    return "\n".join(f"- {line}" for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cap", type=float, default=50, help="seconds that CatBoost may take on one split")
    parser.add_argument("--ours-only", action="store_true", help="print our figures alone, and leave the page as it is")
    page.add_selection(parser)
    options, flags = parser.parse_known_args()

    if not options.ours_only:
        warm_up(*NAMES, "sklearn.model_selection")
    rows = []
    for name, splits in suite.tables(options.data, options.only):
        ours = suite.ours(splits, flags)
        if options.ours_only:
            accuracy = "" if ours.accuracy is None else f"  accuracy {ours.accuracy:.2%}"
            print(f"{name:20} loss {ours.loss:<10.5g} {ours.seconds:6.2f} s{accuracy}", flush=True)
        else:
            rows.append(Row(name, ours, peer_results(splits, options.cap)))
            page.progress(*rows[-1].cells())
    if rows:
        learners = ["SuperTML", *NAMES.values()]
        times = [f"{learner}, s" for learner in [*learners, "CatBoost's fit alone"]]
        details = page.table(["Table", *learners, "Over the better peer", *times], map(Row.cells, rows))
        publish = options.publish or not (options.only or flags)
        page.report("tables", [details, means(rows), notes(rows, options.cap)], page.versions(*NAMES), publish)


if __name__ == "__main__":
    main()
