"""Runs each page's `sh` and `python` blocks in order. Those marked `console` install, download or take long."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from conftest import ROOT

BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("*/README.md")]
PAGES = sorted(page for page in PAGES if not page.parent.name.startswith("."))
FUNCTIONS = f"""set -eu -o pipefail
python() {{ "{sys.executable}" "$@"; }}
supertml() {{ python -m supertml "$@"; }}
"""


def name(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=name)
def test_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    blocks = BLOCK.findall(page.read_text())
    shell, python = ("\n".join(code for kind, code in blocks if kind == wanted) for wanted in ("sh", "python"))
    # Any Ray that an example starts stays on this machine.
    environment = os.environ | {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    for words in (["bash", "-c", FUNCTIONS + shell], [sys.executable, "-c", python]):
        finished = subprocess.run(words, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert finished.returncode == 0, finished.stderr


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_quantised_network_is_smaller_and_nearly_as_good(tmp_path):
    def run(*words):
        return subprocess.run([sys.executable, *words], cwd=tmp_path, capture_output=True, text=True, check=True).stdout

    iris = ROOT / "examples" / "iris.csv"
    tiny = "--target species --method ef --backbone resnet_micro --size 48 --gauges --stages 2"
    run("-m", "supertml", "fit", iris, *tiny.split())
    lines = run(ROOT / "examples" / "quantise.py", "model.stml", iris, iris).splitlines()
    (size, _, accuracy), (small, _, kept) = ([float(word) for word in line.split()[1:]] for line in lines[1:])
    assert small < size / 2 and accuracy > 0.9 and kept > accuracy - 0.03
