"""The manual's examples work, and its lists are whole."""

import re
import subprocess
import sys
import typing
from pathlib import Path

import pytest

from antiphon import load_app
from antiphon.agents.errors import Code

DOCS = Path(__file__).parent.parent / "docs"


def examples(language, beginning=""):
    return [
        pytest.param(text, id=f"{page.name}-{number}")
        for page in sorted(DOCS.glob("*.md"))
        for number, text in enumerate(re.findall(rf"```{language}\n({beginning}.*?)```", page.read_text(), re.S), 1)
    ]


@pytest.mark.parametrize("text", examples("yaml", "name:"))
def test_an_example_app_is_valid(tmp_path, monkeypatch, text):
    for variable in re.findall(r"\$\{(\w+)\}", text):
        monkeypatch.setenv(variable, "1:" * (variable == "TELEGRAM_TOKEN") + "long" * 8)
    (tmp_path / "app.yaml").write_text(text)

    assert load_app(tmp_path / "app.yaml").first_step


@pytest.mark.parametrize("text", examples("python", "import asyncio"))
def test_an_example_program_runs(tmp_path, text):
    ran = subprocess.run([sys.executable, "-c", text], cwd=tmp_path, capture_output=True, text=True)

    assert (ran.returncode, ran.stderr) == (0, "")


def test_every_error_code_is_listed():
    listed = re.findall(r"^\| `(\w+)` \|", (DOCS / "protocol.md").read_text().partition("## Errors")[2], re.M)

    assert sorted(listed) == sorted(typing.get_args(Code))
