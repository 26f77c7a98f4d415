"""The `protostudy` command, and the `python -m` programs beside it."""

import io
import subprocess
import sys
import sysconfig
from importlib import import_module
from pathlib import Path

import pytest
from typer.main import get_command

from protostudy.__main__ import application
from protostudy.helpers.cli import console, run
from tests.fixtures.interface import PROGRAMS
from tests.support import python

COMMANDS = get_command(application()).commands


@pytest.mark.parametrize("program", PROGRAMS)
def test_it_has_each_program_s_commands_with_the_same_options(program):
    top = get_command(import_module(f"{program}.__main__").app)
    for name, command in getattr(top, "commands", {top.name: top}).items():
        assert [p.opts for p in COMMANDS[name].params] == [p.opts for p in command.params]


def test_no_help_loads_a_heavy_library():
    program = f"""
import sys
from importlib import import_module
from protostudy.__main__ import application
for name in ["", *{list(COMMANDS)}]:
    application()([*name.split(), "--help"], standalone_mode=False)
for name in {PROGRAMS}:
    import_module(name + ".__main__").app(["--help"], standalone_mode=False)
print("Loaded:", {{"pandas", "torch", "flask", "scipy", "matplotlib"}} & set(sys.modules))
"""
    assert "Loaded: set()" in python("-c", program)


def test_a_character_that_the_terminal_lacks_is_no_crash(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(printed := io.BytesIO(), "ascii"))
    run(lambda: console.print("−1"))
    assert printed.getvalue() == b"\\u22121\n"


def test_a_researcher_s_own_modules_are_not_run(tmp_path, instance):
    for name in ("model", "study", "analysis"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('Their own script ran')")
    script = Path(sysconfig.get_path("scripts"), "protostudy")
    subprocess.run([script, "init", "one", "--template", "own"], cwd=tmp_path, check=True)
    python("-m", "protostudy", "init", "two", "--template", "own", cwd=tmp_path)
    assert sorted(folder.name for folder in instance.iterdir()) == ["one", "two"]
