import re
import runpy
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[1] / "examples"
CHECKS = {  # on the numbers that each prints
    "adaptation": lambda n: n[0] >= n[1] - 1 and n[2] <= 1,
    "intrusiveness": lambda n: n[1] < n[3] < n[5] and 1 < n[7] < 2.5,
    "reverberation": lambda n: n[1] < n[2] > n[3],
    "separation": lambda n: len(n) == 4 and min(n[1::2]) > 8,
    "brain": lambda n: n[3] > max(n[0], n[5]) and n[4] == 0.08,
}


@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("*.py")))
def test_each_example_shows_what_it_says(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(FOLDER / f"{name}.py"))
    printed = capsys.readouterr().out
    numbers = list(map(float, re.findall(r"-?\d+\.?\d*", printed.replace(",", ""))))
    assert CHECKS[name](numbers), printed
