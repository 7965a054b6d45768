import pyarrow.parquet as pq

from newslink.pipeline.graph.export import job
from newslink.pipeline.store.upkeep import Upkeep
from newslink.transforms.store.folder import OutputFolder
from newslink.transforms.store.parts import list_parts
from tests.pipeline.graph.export.folders import export
from tests.pipeline.store import trials
from tests.pipeline.store.test_folder import write_up_to


def test_an_export_is_of_one_commit_while_a_job_commits_and_merges(root, tmp_path, monkeypatch):
    def exported():
        output = export(root / "out", tmp_path / "graph")
        return sorted(map(int, pq.read_table(output / "documents.parquet")["doc_id"].to_pylist()))

    write_up_to(root / "out", 20)
    parts, build_graph = list_parts(root / "out"), job.build_graph
    with OutputFolder(root / "out") as folder:

        def overtaken(*arguments):
            trials.go_on(folder, 24)
            return build_graph(*arguments)

        monkeypatch.setattr(job, "build_graph", overtaken)
        assert exported() == list(range(0, 20, 2))
        while Upkeep(folder).step():
            pass
        assert parts - list_parts(root / "out")
        assert exported() == list(range(0, 24, 2))
