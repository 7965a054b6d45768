import apache_beam as beam
import pytest
from apache_beam.options.pipeline_options import PipelineOptions

from newslink.pipeline.jobs import gpu_workers
from newslink.pipeline.jobs.in_process import RepeatingRunner

GB = 1 << 30


@pytest.mark.parametrize(
    ("gpus", "cores", "host", "workers"),
    [
        ([78], 16, 128, 15),
        ([15], 16, 128, 5),
        ([78], 16, 16, 4),
        ([78, 7], 64, 512, 4),
        ([1], 16, 128, 1),
        ([78], 1, 128, 1),
        ([], 16, 128, 1),
    ],
)
def test_a_gpu_host_starts_the_workers_that_fit(gpus, cores, host, workers):
    assert gpu_workers.workers_that_fit([free * GB for free in gpus], cores, host * GB) == workers


def test_no_gpu_is_asked_about_when_the_cpu_is_chosen(monkeypatch):
    monkeypatch.setattr(gpu_workers, "shows_a_gpu", lambda: True)
    monkeypatch.setattr(gpu_workers, "_free_gpu_bytes", lambda: [80 * GB])
    monkeypatch.setattr("dask.system.CPU_COUNT", 4)
    monkeypatch.setattr("distributed.system.MEMORY_LIMIT", 64 * GB)
    assert [gpu_workers.default_workers(device) for device in ("auto", "cpu")] == [3, 1]


def test_a_pipeline_is_built_once_for_equal_steps_even_after_a_failure(tmp_path):
    built = []

    def touching(suffix):
        def steps(names):
            built.append(suffix)
            return names | beam.Map(lambda name: (tmp_path / f"{name}{suffix}").touch())

        return steps

    runner, first = RepeatingRunner(PipelineOptions([])), touching(".a")
    runner.run_on(["one"], first)
    with pytest.raises(RuntimeError, match="No such file"):
        runner.run_on(["no/folder"], first)
    runner.run_on(["two", "three"], first)
    runner.run_on(["four"], touching(".b"))
    assert built == [".a", ".b"]
    assert {path.name for path in tmp_path.iterdir()} == {"one.a", "two.a", "three.a", "four.b"}
