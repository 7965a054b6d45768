import functools
import itertools
import resource
import time
from pathlib import Path

import pytest

from newslink.models.core.errors import UserError
from tests import crashes, outputs
from tests.outputs import articles, rows, write_json_lines


@pytest.fixture
def command(tmp_path, tiny_flags):
    return ["run", tmp_path / "a.jsonl", "--output", tmp_path / "out", *tiny_flags]


def given_input(run, count):
    """Writes a.jsonl, and returns a check that out/ is as an undisturbed run leaves it."""
    write_json_lines(Path("a.jsonl"), articles(count, null_every=3))
    run("a.jsonl", output="calm")

    def check(output="out"):
        assert outputs.positions(output) == outputs.positions("calm")
        assert outputs.positions(output).total() == count
        assert outputs.mentions(output) == outputs.mentions("calm")
        assert not list(Path(output).glob("_staging/*"))

    return check


def test_kills_at_random_moments(run, command):
    check = given_input(run, 60)
    slowly = [*command, "--unit-rows", 2, "--commit-seconds", 0]
    assert crashes.kill_at_random(slowly, "out", kills=5, seed=3) == 5
    assert run("a.jsonl").status == 0
    check()


def test_a_kill_at_each_step_of_a_commit(run, tiny_flags, tmp_path):
    check = given_input(run, 3)
    seen = set()
    for step in itertools.count():
        output = tmp_path / f"out{step}"
        process = crashes.start(
            ["run", tmp_path / "a.jsonl", "--output", output, *tiny_flags],
            prepare=functools.partial(crashes.die_in_commit, step),
        )
        if crashes.finish(process) != crashes.KILLED:
            break
        outputs.check_view(output)
        seen.add(len(list(output.glob("[!_]*/*.parquet"))) - 3)
        assert run("a.jsonl", output=str(output)).status == 0
        check(output)
    assert seen == {0, 1, 2, 3}


def test_a_disk_that_fills_at_any_step(run, monkeypatch):
    check = given_input(run, 3)
    failures = 0
    for step in range(4, 16):  # The steps before these make the folder.
        with monkeypatch.context() as patches:
            crashes.on_step(step, crashes.fill_disk, ["rename"], patches.setattr)
            outcome = run("a.jsonl", output=f"out{step}")
        outputs.check_view(f"out{step}")
        failures += outcome.status
        assert ("no space to write" in outcome.err) == (outcome.status == 1)
        assert run("a.jsonl", output=f"out{step}").status == 0
        check(f"out{step}")
    assert failures >= 10


def test_a_write_that_the_kernel_cuts_short(run, command, tmp_path):
    check = given_input(run, 60)
    limit = functools.partial(resource.setrlimit, resource.RLIMIT_FSIZE, (9_000, 9_000))
    process = crashes.start(command, log=tmp_path / "log", prepare=limit)
    assert crashes.finish(process) == 1
    [line] = Path("log").read_text().splitlines()
    assert "no space to write" in line
    outputs.check_view("out")
    run("a.jsonl")
    check()


def test_sigterm_stops_cleanly(run, command, tmp_path):
    check = given_input(run, 60)
    slowly = [*command, "--unit-rows", 1, "--commit-seconds", 0]
    # It waits at its last record, and so cannot end before the signal.
    waiting = functools.partial(crashes.poison, 59, functools.partial(time.sleep, 600))
    process = crashes.start(slowly, log=tmp_path / "log", prepare=waiting)
    assert crashes.wait_for(lambda: crashes.published("out") > 1, process)
    assert "another newslink process" in run("a.jsonl").err
    process.terminate()
    assert crashes.finish(process) == 1
    assert Path("log").read_text().startswith("newslink: stopped")
    run("a.jsonl")
    check()


def test_a_record_that_always_fails_is_named_and_can_be_rejected(run, monkeypatch):
    write_json_lines(Path("a.jsonl"), articles(8))
    crashes.poison(4, lambda: 1 / 0, monkeypatch.setattr)
    outcome = run("a.jsonl")
    span = f"{Path('a.jsonl').resolve()}:4-4"
    assert outcome.status == 1
    assert "ZeroDivisionError" in outcome.err
    assert outcome.err.endswith(f"--reject-range {span}\n")
    assert not outputs.positions("out")
    assert run("a.jsonl", "--reject-range", span).status == 0
    assert rows("out", "rejects", ["position", "reason"]) == [
        {"position": 4, "reason": "rejected_range"}
    ]
    assert len(rows("out", "documents")) == 7


def test_a_record_that_kills_the_process_is_named(run, command, tmp_path):
    write_json_lines(Path("a.jsonl"), articles(8))
    for _ in range(3):
        prepare = functools.partial(crashes.poison, 4, crashes.die)
        process = crashes.start(command, log=tmp_path / "log", prepare=prepare)
        assert crashes.finish(process) == crashes.KILLED
    assert Path("log").read_text().endswith(f"--reject-range {tmp_path}/a.jsonl:4-4\n")
    assert run("a.jsonl", "--reject-range", "a.jsonl:4").status == 0
    assert not Path("out/_crashes.json").exists()


def test_a_passing_fault_costs_no_record(run, monkeypatch):
    check = given_input(run, 8)
    divisors = iter([0, 1, 1])
    crashes.poison(4, lambda: 1 / next(divisors), monkeypatch.setattr)
    assert run("a.jsonl").status == 0
    check()


def test_a_mistake_found_by_a_worker_is_still_one_line(run, monkeypatch):
    def no_model():
        raise UserError("no model")

    write_json_lines(Path("a.jsonl"), articles(8))
    crashes.poison(4, no_model, monkeypatch.setattr)
    outcome = run("a.jsonl")
    assert (outcome.status, outcome.err) == (2, "newslink: no model\n")
