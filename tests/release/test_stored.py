"""What users stored with release 0.1.0 opens whole, and work on it goes on to the same rows."""

import csv
import json
import shutil

import pyarrow.parquet as pq
import pytest

from tests.release import stored
from tests.release.stored import assert_same_rows, like, model_flags, newslink, run_command


@pytest.mark.parametrize("name", ["killed", "unpublished", "redo", "quoted-tsv"])
def test_a_half_finished_run_goes_on_to_the_rows_of_the_release(root, name):
    output = root / "half" / name
    before = stored.rows(output, "documents")
    newslink(*run_command(root, name))
    assert_same_rows(output, root / "finished" / name)
    after = stored.rows(output, "documents")
    assert all(row in after for row in before)
    assert not list(output.glob("_staging/*"))


def test_a_file_whose_rows_the_release_merged_is_not_carried_on_blindly(root):
    output, command = root / "half" / "unquoted-tsv", run_command(root, "unquoted-tsv")
    assert "--quoting" in newslink(*command, status=1).err
    assert "--redo" in newslink(*command, "--quoting", "none", status=1).err
    assert [row["doc_id"] for row in stored.rows(output, "documents")] == ["1", "4"]

    redone = shutil.copytree(output, root / "redone")
    newslink(*run_command(root, "unquoted-tsv", redone), "--quoting", "none", "--redo", "*.tsv")
    assert {row["doc_id"] for row in stored.rows(redone, "documents")} == set("123456")
    newslink(*command, "--quoting", "double")
    assert_same_rows(output, root / "finished" / "unquoted-tsv")


def test_the_folders_hold_the_states_that_a_crash_leaves(root):
    killed, unpublished = root / "half" / "killed", root / "half" / "unpublished"
    assert (killed / "_crashes.json").exists()
    assert (killed / "_checkpoint.json").exists()
    assert list(killed.glob("_staging/*/*.running"))
    assert list(unpublished.glob("_staging/*/*.staged"))


def test_a_finished_run_has_nothing_left_to_do(root):
    output = root / "finished" / "killed"
    summary = json.loads(newslink(*run_command(root, "killed", output), "--json").out)
    assert (summary["records"], summary["files_done_before"]) == (0, 3)


def test_a_new_run_gives_the_rows_of_the_release(root):
    newslink(*run_command(root, "killed", root / "new"))
    assert_same_rows(root / "new", root / "finished" / "killed")


def test_a_half_finished_run_can_be_compacted_and_go_on(root):
    newslink("compact", root / "half" / "redo", "--output", root / "compact")
    newslink(*run_command(root, "redo", root / "compact"))
    assert_same_rows(root / "compact", root / "finished" / "redo")


@pytest.mark.parametrize("models", stored.MODELS)
def test_trained_models_give_the_same_mentions(root, expected, models):
    flags = model_flags(root, models)
    found = [json.loads(newslink("annotate", text, "--json", *flags).out) for text in stored.TEXTS]
    assert found == like(expected["mentions"][models])


@pytest.mark.parametrize("name", ["ner-adapters", "linker-adapters"])
def test_training_goes_on_from_a_stored_model_and_its_config(root, name):
    settings = ["--set", f'start_from="{root / name}"', "--set", "schedule.epochs=1"]
    (root / "gold.jsonl").write_text((root / "gold.jsonl").read_text() * 5)
    flags = ["--data", root, "--output", root / "again", "--precision", "fp32", *settings]
    newslink("train", name.partition("-")[0], root / f"{name}.toml", *flags)
    flags = [str(flag).replace(str(root / name), str(root / "again")) for flag in model_flags(root)]
    trained, released = (
        json.loads(newslink("annotate", stored.TEXTS[0], "--json", *each).out)
        for each in (flags, model_flags(root))
    )
    assert {each["surface"] for each in trained} & {each["surface"] for each in released}


def look_up(name, kb):
    return list(
        map(json.loads, newslink("kb", "lookup", name, "--kb", kb, "--json").out.splitlines())
    )


def test_a_kb_gives_the_same_entities_and_keeps_them_through_changes(root, expected):
    kb, lookups = root / "kb", expected["lookups"]
    assert len(json.loads((kb / "manifest.json").read_text())["segments"]) == 2
    assert {name: look_up(name, kb) for name in lookups} == like(lookups)

    newslink("kb", "build", kb, "--output", root / "copy")
    (root / "new.csv").write_text("id,name\nkenya,Kenya\n")
    for changed in (kb, root / "copy"):
        newslink("kb", "add", changed, root / "new.csv")
        assert {name: look_up(name, changed) for name in lookups} == like(lookups)
        assert [entity["id"] for entity in look_up("Kenya", changed)] == ["kenya"]
    newslink("kb", "unblock", kb, "hilton", "Paris")
    assert "hilton" in [
        entity["id"] for entity in look_up("Paris", kb) if entity["match"] == "name"
    ]


def exported_rows(folder, root):
    """The rows of each data file, as if the export had been made in `root`."""

    def moved(value):
        return value.replace(str(stored.MADE_IN), str(root)) if isinstance(value, str) else value

    files = {path: pq.read_table(path).to_pylist() for path in folder.glob("*.parquet")}
    for path in folder.glob("*/*.csv"):
        with path.open(encoding="utf-8", newline="") as file:
            files[path] = list(csv.DictReader(file))
    return {
        path.relative_to(folder): sorted(
            # A revision has since come to sort by arrival.
            ({k: moved(v) for k, v in row.items() if "revision" not in k} for row in rows),
            key=lambda row: list(map(str, row.values()))[:2],
        )
        for path, rows in files.items()
    }


@pytest.mark.parametrize("kind", ["parquet", "neo4j"])
def test_an_export_is_written_again_with_the_same_rows(root, kind):
    folder = root / "exports" / kind
    before, names = exported_rows(folder, root), {path.name for path in folder.iterdir()}
    assert sum(map(len, before.values())) > 20
    for path in before:
        (folder / path).write_bytes(b"")
    newslink("export", root / "finished" / "redo", "--format", kind, "--output", folder)
    assert exported_rows(folder, root) == like(before)
    assert {path.name for path in folder.iterdir()} >= names


def test_an_rdf_export_is_written_again_with_the_same_triples(root):
    folder = root / "exports" / "rdf"
    before = (folder / "graph.nt").read_text("utf-8").replace(str(stored.MADE_IN), str(root))
    shutil.rmtree(folder)
    newslink("export", root / "finished" / "redo", "--format", "rdf", "--output", folder)
    assert set((folder / "graph.nt").read_text("utf-8").splitlines()) >= set(before.splitlines())


def test_a_report_is_made_of_a_run_and_a_stream(root):
    folders = [root / "finished" / name for name in ("redo", "stream")]
    newslink("report", *folders, "--output", root / "report.html")
    assert "Toyota" in (root / "report.html").read_text("utf-8")
