"""Random sequences of commands on one folder, whose exports feed one graph.

NEWSLINK_SEQUENCES=1000 runs more of them, NEWSLINK_STEPS sets their length, and NEWSLINK_SEED
draws others.
"""

import contextlib
import gzip
import itertools
import json
import os
import random
import shutil
import tempfile
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

import hypothesis
from hypothesis import HealthCheck, Phase, note, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    rule,
    run_state_machine_as_test,
)

from newslink.models.core import files
from newslink.models.core.records import stable_id
from newslink.models.kb import add_entities
from newslink.pipeline.graph.export.job import export_graph
from newslink.pipeline.graph.export.options import ExportOptions
from newslink.transforms.store.folder import OutputFolder
from tests.pipeline.graph.export.test_stores import Ladybug, Oxigraph
from tests.pipeline.store.test_erasure import traces
from tests.pipeline.store.trials import Killed
from tests.release.stored import newslink

SEQUENCES = int(os.environ.get("NEWSLINK_SEQUENCES", 6))
STEPS = int(os.environ.get("NEWSLINK_STEPS", 8))
# Enough for one thread of DuckDB, which starts soonest.
MEMORY = ("--memory-mb", 100)
URL = "https://example.org/c"
KEYS = {"Ann": {"id": "a"}, "Bob": {"id": "b"}, "Cyd": {"url": URL}}
IDS = {"Ann": "a", "Bob": "b", "Cyd": stable_id("url", URL)}

# A version with no place is a line that cannot be parsed.
PLACES = ["Paris", "Beijing", "Kenya", "Paris", "Beijing", None]
DAYS = [None, None, 1, 2]
WEIGHTS = {
    **{"deliver": 4, "move": 2, "redo": 2, "correct_in_an_old_file": 1},
    **{"relink": 2, "erase": 2, "compact": 1, "export": 2},
}
seeds = st.integers(0, 2**64)


def title(name, place):
    return f"{name}secret in {place}"


def current_titles(versions, erased):
    """The reference model. `versions` are in the order of their arrival."""
    titles, dates = {}, {}
    for name, place, day in versions:
        if place and name not in erased and (day is None or day >= dates.get(name, 0)):
            titles[IDS[name]], dates[name] = title(name, place), day or dates.get(name, 0)
    return sorted(titles.items())


def line(name, place, day):
    record = {**KEYS[name], "lang": "en", "title": title(name, place), "text": title(name, place)}
    text = json.dumps({**record, "updated_at": day and f"2026-01-0{day}"})
    return (text if place else text[:-1] + ", }") + "\n"


@contextlib.contextmanager
def killed_at(step, counts):
    """From that change to a file on, no other is made, and so nothing is cleaned up."""
    steps = itertools.count()

    def guarded(operation):
        def wrapper(*arguments):
            if step is not None and next(steps) >= step:
                raise Killed
            return operation(*arguments)

        return wrapper

    with mock.patch.multiple(files, rename=guarded(files.rename), remove=guarded(files.remove)):
        try:
            yield
        except Killed:
            counts["kills"] += 1


class Folder(RuleBasedStateMachine):
    def __init__(self, root, flags, kbs, counts):
        super().__init__()
        self.root, self.flags, self.kbs = Path(tempfile.mkdtemp(dir=root)), flags, kbs
        self.news, self.out = self.root / "news", self.root / "out"
        self.counts, self.numbers = counts, itertools.count(100)
        self.versions, self.erased, self.unfinished_erasures = [], set(), set()
        self.window = []

    @initialize(seed=seeds)
    def start(self, seed):
        self.random = random.Random(seed)
        self.news.mkdir()
        self.store = self.random.choice([Oxigraph, Ladybug])(self.root)
        self.write_file()
        self.write_file()
        self.run(*self.flags)

    # One rule, since of many Hypothesis repeats a few, with their simplest arguments.
    @rule(seed=seeds)
    def step(self, seed):
        self.random.seed(seed + self.random.getrandbits(64))
        [name] = self.random.choices(list(WEIGHTS), list(WEIGHTS.values()))
        note(name)
        self.counts[name] += 1
        getattr(self, name)()

    def maybe_killed(self):
        return killed_at(self.random.choice([None, self.random.randrange(16)]), self.counts)

    def run(self, *flags):
        newslink("run", self.news, "--output", self.out, "--max-reject-rate", 1, *flags)

    def write_file(self):
        versions = [
            tuple(map(self.random.choice, (list(KEYS), PLACES, DAYS)))
            for _ in range(self.random.randint(1, 3))
        ]
        path = self.news / f"{(number := next(self.numbers))}.jsonl"
        path.write_text("".join(line(*version) for version in versions))
        os.utime(path, (number, number))
        self.versions += versions

    def any_file(self):
        return self.random.choice(sorted(self.news.iterdir()))

    def deliver(self):
        self.write_file()
        commit = OutputFolder.commit

        def export_and_commit(*arguments, **facts):
            self.export()
            return commit(*arguments, **facts)

        exporting = mock.patch.object(OutputFolder, "commit", export_and_commit)
        with exporting if self.random.random() < 0.4 else self.maybe_killed():
            self.run("--unit-rows", 2)

    def move(self):
        old, renames, compresses = self.any_file(), *self.random.choices([0, 1], k=2)
        stem, content, status = old.name.partition(".")[0], old.read_bytes(), old.stat()
        content = gzip.decompress(content) if old.suffix == ".gz" else content
        new = self.news / f"{stem}{'x' * renames}.jsonl{'.gz' * compresses}"
        old.unlink()
        new.write_bytes(gzip.compress(content, mtime=0) if compresses else content)
        os.utime(new, ns=(status.st_atime_ns, status.st_mtime_ns))

    def redo(self):
        with self.maybe_killed():
            self.run("--redo", self.any_file().name)

    def correct_in_an_old_file(self):
        if paths := sorted(self.news.glob("*.jsonl")):
            # Mostly one that has been moved, which is the harder case.
            path = max(paths, key=lambda one: "x" in one.name)
            self.run()
            name, day = map(self.random.choice, (list(KEYS), DAYS))
            self.versions.append((name, f"Ward {next(self.numbers)}", day))
            path.write_text(path.read_text() + line(*self.versions[-1]))
            self.run("--redo", path.name)

    def relink(self):
        self.kbs = self.kbs[::-1]
        with self.maybe_killed():
            newslink("relink", self.out, "--stale", "--kb", self.kbs[0], *MEMORY)

    def erase(self):
        name = self.random.choice(list(KEYS))
        self.erased.add(name)
        self.unfinished_erasures.add(name)
        with self.maybe_killed():
            self.finish_erasure(name)

    def finish_erasure(self, name):
        (self.root / "ids.txt").write_text(IDS[name])
        newslink("erase", self.out, "--ids", self.root / "ids.txt", *MEMORY)
        self.unfinished_erasures.remove(name)

    def compact(self):
        new = self.root / "new"
        with self.maybe_killed():
            newslink("compact", self.out, "--output", new)
        if not (new / "_format.json").exists() or (new / "_unfinished").exists():
            newslink("compact", self.out, "--output", new)
        shutil.rmtree(self.out)
        new.rename(self.out)

    def export(self):
        """Not through the command line, since a job may be using that."""
        self.window = [*self.window[-1:], datetime.now(UTC)]
        times = dict(zip(("until", "since"), reversed(self.window), strict=False))
        options = ExportOptions(format=self.store.format, memory_mb=MEMORY[1], **times)
        export_graph([self.out], self.root / "graph", options)
        self.store.load(self.root / "graph")

    def teardown(self):
        if not self.versions:
            return
        self.run()
        for name in sorted(self.unfinished_erasures):
            self.finish_erasure(name)
        self.export()
        assert self.store.graph()["documents"] == current_titles(self.versions, self.erased)
        for name in self.erased:
            for folder in (self.out, self.root / "graph", Path(tempfile.gettempdir())):
                assert traces(folder, f"{name}secret") == []
        newslink("verify", self.out, *MEMORY)
        self.counts["sequences"] += 1
        print(dict(self.counts), flush=True)
        del self.store
        shutil.rmtree(self.root)


def test_the_graph_ends_with_the_current_articles(tmp_path, monkeypatch, tiny_options, tiny_flags):
    (tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))
    other_kb = shutil.copytree(tiny_options.kb, tmp_path / "kb")
    (tmp_path / "more.csv").write_text("id,name\nkenya,Kenya\n")
    add_entities(other_kb, [str(tmp_path / "more.csv")])
    counts = Counter()

    @hypothesis.seed(int(os.environ.get("NEWSLINK_SEED", 0)))
    def machine():
        return Folder(tmp_path, tiny_flags, [tiny_options.kb, other_kb], counts)

    limits = settings(
        max_examples=SEQUENCES,
        stateful_step_count=STEPS,
        deadline=None,
        database=None,
        # Each sequence is short, and shrinking one takes many minutes.
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(machine, settings=limits)
    assert counts["sequences"] >= SEQUENCES
