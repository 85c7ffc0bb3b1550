"""Which file the hook says that each program of a command is."""

import pytest

from fourfold_client._programs import find


@pytest.fixture
def home(tmp_path, monkeypatch):
    home = tmp_path.resolve()
    (home / "bin").mkdir()
    for name in ("bin/git", "bin/tail", "bin/echo", "run"):
        (home / name).touch(0o755)
    (home / "notes").touch(0o644)
    (home / "bin/linked").symlink_to(home / "run")
    monkeypatch.setenv("PATH", str(home / "bin"))
    return home


@pytest.mark.parametrize(
    ("command", "found"),
    [
        ("git add . && git push 2>&1 | tail -3", {"git": "bin/git", "tail": "bin/tail"}),
        ("'git' status\n./run", {"git": "bin/git", "./run": "run"}),
        ("linked", {"linked": "run"}),
        ("echo hi; missing; ./notes; ./bin", {}),
        ("./run; cd bin && git status; ./run", {"git": "bin/git"}),
    ],
)
def test_each_program_is_found_as_a_shell_would_find_it(home, command, found):
    assert find(command, str(home)) == {name: str(home / path) for name, path in found.items()}


@pytest.mark.parametrize(
    "before",
    [
        "PATH=/tmp",
        "export PA'TH'=/tmp;",
        "printf -v PATH /tmp;",
        ". venv/bin/activate &&",
        "s\\ource setup;",
        "sou\\\nrce setup;",
        ">log source setup;",
        "git() { tail; };",
        "if true; then hash -p /tmp/x git; fi;",
        "$SETUP;",
    ],
)
def test_no_program_is_named_if_the_command_could_change_the_search(home, before):
    assert find(f"git log; {before} git status", str(home)) == {}


def test_a_relative_folder_on_the_path_needs_the_directory(home, monkeypatch):
    monkeypatch.setenv("PATH", f".:{home / 'bin'}")
    (home / "git").touch(0o755)
    assert find("git status", str(home)) == {"git": str(home / "git")}
    assert find("git status", None) == find("cd bin; git status", str(home)) == {}
