"""The manual's first page and its answers work as they are printed, and do what they say."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
from samples import ROOT
from typer.testing import CliRunner

import movecleaner as mc
from movecleaner.cli import app

BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)


@pytest.fixture(autouse=True)
def _beside_the_example(tmp_path, monkeypatch):
    (tmp_path / "data").mkdir()
    shutil.copy(ROOT / "data" / "example.csv", tmp_path / "data")
    monkeypatch.chdir(tmp_path)


def run_commands(lines):
    printed = ""
    for program, *arguments in map(shlex.split, lines):
        if program != "pip":
            assert program == "movecleaner"
            result = CliRunner().invoke(app, arguments)
            assert result.exit_code == 0, result.output
            printed += result.output
    return printed


def follow(page, capsys):
    """Save a page's files, run its code, and check each `text` against what was last printed."""
    names, printed = {}, ""
    for language, title, body in BLOCK.findall((ROOT / "docs" / page).read_text(encoding="utf-8")):
        if title:
            Path(title).write_text(body, encoding="utf-8")
        elif language == "sh":
            printed = run_commands(body.splitlines())
        elif language == "python":
            exec(body, names)
            printed = capsys.readouterr().out
        elif language == "text":
            loosely = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            assert doctest.OutputChecker().check_output(f"...{body.strip()}...", printed, loosely)


def test_the_first_page_leads_to_a_cleaned_file(capsys):
    follow("index.md", capsys)
    assert mc.read("cleaned.gpkg")["is_outlier"].sum() == 72
    assert Path("review.html").exists()


def test_the_answers_do_what_they_say(capsys):
    follow("questions.md", capsys)
    for restored in "cleaned.gpkg", "latest.gpkg":
        trip = mc.read(restored).query("comments == 'shifted block'")
        assert trip["fix_status"].tolist() == ["kept"] * 12
    undeployed = mc.read("deployed.gpkg").query("fix_status == 'outside_deployment'")
    assert undeployed["comments"].tolist() == ["before release"] * 4
    for_ctmm = pd.read_csv("for_r.csv")
    assert len(for_ctmm) == len(mc.read("cleaned.gpkg").move.kept())
    assert (for_ctmm.query("comments != 'shifted block'")["VAR.x"] > 0).all()
