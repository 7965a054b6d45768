"""What can be checked of the deployment files without a container engine or a GPU."""

import os
import shlex
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import kubernetes_validate
import psutil
import pytest
import yaml
from apache_beam.options.pipeline_options import FlinkRunnerOptions, PipelineOptions
from distributed import Client, LocalCluster

from newslink.pipeline.cli import build_app
from newslink.pipeline.store import options as stored_options
from tests.integration.maven import POMS

DEPLOY = Path(__file__).parents[2] / "deploy"
SERVICES = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]


def test_the_image_boots_the_beam_that_we_install():
    assert f"_sdk:{version('apache-beam')} " in (DEPLOY / "Dockerfile").read_text()


def test_compose_runs_the_kafka_that_we_test_and_publishes_only_on_loopback():
    tag = SERVICES["kafka"]["image"].partition(":")[2]
    assert f"<version>{tag}</version>" in (POMS / "kafka" / "pom.xml").read_text()
    ports = [port for service in SERVICES.values() for port in service.get("ports", ())]
    assert {port.partition(":")[0] for port in ports} == {"127.0.0.1"}


@pytest.fixture
def arguments_of(monkeypatch):
    """What a command line passes to the function that would do its work."""

    class Reached(Exception):
        pass

    def stop(*arguments, **named):
        raise Reached(*arguments, named)

    # The files name example buckets, which must not be asked what they were made with.
    monkeypatch.setattr(stored_options, "with_stored_options", lambda _, model, given: model)

    def arguments_of(command, function):
        monkeypatch.setattr(f"newslink.pipeline.jobs.{function}", stop)
        with pytest.raises(Reached) as reached:
            build_app()(command, standalone_mode=False)
        return reached.value.args

    return arguments_of


def manifest(name):
    return yaml.safe_load((DEPLOY / "kubernetes" / name).read_text())


@pytest.mark.parametrize("release", ["1.31", "1.37"])
@pytest.mark.parametrize("name", ["stream.yaml", "nightly.yaml"])
def test_the_manifests_match_the_schema_of_kubernetes(name, release):
    content = manifest(name)
    kubernetes_validate.validate(content, release, strict=True)
    content["spec"]["misspelt"] = 1
    with pytest.raises(kubernetes_validate.ValidationError):
        kubernetes_validate.validate(content, release, strict=True)


def test_the_probes_ask_where_the_stream_answers(arguments_of):
    [container] = manifest("stream.yaml")["spec"]["template"]["spec"]["containers"]
    options = arguments_of(container["args"], "stream.job.run_stream")[2]
    [port] = container["ports"]
    assert options.metrics_address == f"0.0.0.0:{port['containerPort']}"
    for probe in ("startupProbe", "livenessProbe"):
        assert container[probe]["httpGet"] == {"path": "/healthz", "port": port["name"]}


def test_the_nightly_job_gives_a_command_that_newslink_takes(arguments_of):
    job = manifest("nightly.yaml")["spec"]["jobTemplate"]["spec"]
    [container] = job["template"]["spec"]["containers"]
    options = arguments_of(container["args"], "files.job.run_files")[0]
    assert options.output.startswith("s3://")


def test_the_flink_recipe_suits_our_beam_and_writes_outside_its_containers(arguments_of):
    services = yaml.safe_load((DEPLOY / "flink.yaml").read_text())["services"]
    example = str(DEPLOY.parent / "examples")
    command = shlex.split(services["launch"]["command"].replace(" /input", f" {example}"))
    *_, write, named = arguments_of(command, "launch.launch")
    flags = named["beam_options"]
    known = PipelineOptions(list(flags)).get_all_options()
    assert {flag[2:] for flag in flags if flag.startswith("--")} <= known.keys()
    assert known["flink_version"] in FlinkRunnerOptions.PUBLISHED_FLINK_VERSIONS
    assert services["taskmanager"]["image"].startswith(f"flink:{known['flink_version']}-")
    for name in ("launch", "workers"):
        assert f"../out:{Path(str(write.output)).parent}" in services[name]["volumes"]


def test_compose_gives_a_command_that_newslink_takes(arguments_of):
    command = shlex.split(SERVICES["stream"]["command"])
    options = arguments_of(command, "stream.job.run_stream")[2]
    assert f"//{options.brokers}" in SERVICES["kafka"]["environment"]["KAFKA_ADVERTISED_LISTENERS"]
    assert f"--topic {options.topics[0]} " in SERVICES["topic"]["command"]


def test_each_gpu_gets_a_worker_and_all_stop_together(tmp_path):
    environment = {
        **os.environ,
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "CUDA_VISIBLE_DEVICES": "3,5",
    }
    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        command = [DEPLOY / "dask-workers.sh", cluster.scheduler_address, "--host", "127.0.0.1"]
        with subprocess.Popen(command, env=environment, cwd=tmp_path) as script:
            try:
                client.wait_for_workers(2, timeout=120)
                gpus = client.run(os.getenv, "CUDA_VISIBLE_DEVICES")
                nannies = psutil.Process(script.pid).children()
            finally:
                script.terminate()
    assert sorted(gpus.values()) == ["3", "5"]
    assert not any(nanny.is_running() for nanny in nannies)
