"""Audits, preparing, packing, the command, and the README."""

import html
import json
import re
import subprocess
import sys
from pathlib import Path

import arenite
import pytest
from numpy.testing import assert_array_equal


def command(*arguments):
    program = Path(sys.executable).with_name("arenite")
    return subprocess.run([program, *arguments], capture_output=True, text=True, check=False)


def test_the_command_has_its_exit_statuses(path):
    assert command("--version").stdout == f"arenite {arenite.__version__}\n"
    assert [command(*line).returncode for line in [["run", path], ["run", "x"], ["x"]]] == [0, 1, 2]


def test_an_audit_and_a_description_are_the_commands(path):
    report = arenite.audit(path, memory={"a": "4kB", "b": 100_000})
    line = ["audit", path, "--memory", "a=4kB", "--memory", "b=100000"]
    assert dict(report) == json.loads(command(*line, "--json").stdout)
    assert str(report) == command(*line).stdout
    assert arenite.inspect(path) == json.loads(command("inspect", path, "--json").stdout)


def test_an_audit_says_when_the_chip_has_too_little_flash(path, tmp_path):
    chip = tmp_path / "chip.toml"
    chip.write_text(
        "name = 'X'\nbackend = 'portable'\nclock_mhz = 100\nflash = { size = 4096 }\n"
        "memories = [{ name = 'ram', size = '1M' }]\n"
    )
    (refusal,) = arenite.audit(path, chip=chip)["refusals"]
    assert refusal.endswith("the limit is 4,096")


def test_a_notebook_gets_the_commands_page_in_a_frame(path, tmp_path):
    command("audit", path, "--html", tmp_path / "page.html")
    page = re.fullmatch(
        r'<iframe [^<>]* srcdoc="([^"<>]*)"></iframe>', arenite.audit(path)._repr_html_()
    )
    assert html.unescape(page[1]) == (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "&lt;svg" in page[1]


def test_a_prepared_model_runs_in_exactly_its_audited_size(path, images, answers):
    prepared = arenite.prepare(path, goal="ram", backend="cortex-m-dsp")
    size = arenite.audit(prepared)["arena"]
    assert_array_equal(arenite.Model(prepared, memory={"ram": size})(images), answers)
    with pytest.raises(arenite.Error, match=f"needs {size}"):
        arenite.Model(prepared, memory={"ram": size - 1})


def test_buffers_are_packed():
    chain = [(-5, 10**12, 100), arenite.Buffer(1, 10**13, 60), (10**12, 10**14, 80)]
    assert arenite.pack(chain) == ([0, 100, 0], 160, 160)
    assert arenite.pack(chain, planner="linear").height == 240
    assert arenite.pack([]) == ([], 0, 0)
    with pytest.raises(arenite.Error, match="no layout fits in 6 bytes; 7 would do"):
        arenite.pack([(0, 2, 3, 4), (1, 3, 3, 4)], capacity=6)
    with pytest.raises(arenite.Error, match="buffer 1"):
        arenite.pack([(0, 1, 1), (2, 1, 1)])


def test_the_readme_runs(path):
    readme = (Path(__file__).parents[1] / "README.md").read_text(encoding="utf-8")
    example = readme.split("```python")[1].split("```")[0]
    assert int(subprocess.check_output([sys.executable, "-c", example], cwd=path.parent)) > 48 * 48
