"""`newslink run` on real Dask clusters, each with two worker processes."""

import psutil
import pytest
from distributed import Client, LocalCluster, Security

from newslink.pipeline.jobs import dask_cluster
from newslink.pipeline.jobs.dask_cluster import share_gpus
from tests import crashes, outputs
from tests.integration.maven import free_ports

COUNT = 48


@pytest.fixture(scope="module")
def job(tmp_path_factory, tiny_flags):
    """A command that lacks its output, and what the local runner makes of it."""
    folder = tmp_path_factory.mktemp("dask")
    path = outputs.write_json_lines(folder / "a.jsonl", outputs.articles(COUNT, null_every=5))
    command = ["run", path, *tiny_flags, "--unit-rows", 4]
    assert crashes.finish(crashes.start([*command, "--output", folder / "local"])) == 0
    return command, folder / "local"


def assert_same_rows(output, local):
    assert outputs.positions(output).total() == COUNT
    for table in ("documents", "mentions", "rejects"):
        pairs = zip(outputs.rows(output, table), outputs.rows(local, table), strict=True)
        for row, expected in pairs:
            for name in row.keys() - {"commit_seq", "processed_at", "candidates"}:
                assert row[name] == pytest.approx(expected[name], abs=1e-3)


def test_own_workers_stay_on_loopback_and_one_can_be_killed(job, tmp_path):
    command, local = job
    output = tmp_path / "out"
    arguments = [*command, "--output", output, "--workers", 2, "--commit-seconds", 0]
    process = crashes.start(arguments, log=tmp_path / "log")
    assert crashes.wait_for(lambda: crashes.published(output) > 1, process)
    driver = psutil.Process(process.pid)
    family = [driver, *driver.children(recursive=True)]
    listening = [c for p in family for c in p.net_connections() if c.status == "LISTEN"]
    assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}
    workers = crashes.dask_workers(process)
    assert len(workers) == 2
    assert crashes.wait_for(lambda: list(output.glob("_staging/*/*.running")), process)
    workers[0].kill()
    assert crashes.finish(process) == 0, (tmp_path / "log").read_text()
    assert_same_rows(output, local)
    assert not psutil.wait_procs(family[1:], timeout=30)[1]


def test_own_workers_admit_no_client_that_lacks_the_key():
    with dask_cluster.start(1, "cpu") as own:
        place = own.scheduler.address.partition("://")[2]
        assert own.submit(abs, -1).result() == 1
        addresses = [f"tls://{place}", *own.nthreads()]
        assert all(address.startswith("tls://") for address in addresses)
        stranger = Security.temporary()
        stranger.tls_ca_file = own.security.tls_ca_file
        for address, security in [(f"tcp://{place}", Security()), (addresses[0], stranger)]:
            with pytest.raises(OSError):
                Client(address, security=security, timeout=1, set_as_default=False)


def test_joins_a_running_cluster_and_leaves_it_running(job, tmp_path):
    command, local = job
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, memory_limit=0, **loopback) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        address = cluster.scheduler_address
        arguments = [*command, "--output", tmp_path / "out", "--runner", "dask"]
        first = [*arguments, "--limit", 20, "--scheduler", address]
        rest = [*arguments, "--", f"--dask_client_address={address}"]
        for part in (first, rest):
            assert crashes.finish(crashes.start(part)) == 0
        assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
    assert_same_rows(tmp_path / "out", local)


def test_a_wrong_scheduler_address(job, tmp_path):
    [port] = free_ports(1)
    arguments = [*job[0], "--output", tmp_path / "out", "--scheduler", f"127.0.0.1:{port}"]
    process = crashes.start([*arguments, "--", "--dask_connection_timeout=1"], log=tmp_path / "log")
    assert crashes.finish(process) == 2
    assert (tmp_path / "log").read_text().startswith("newslink: no Dask scheduler answers")


def test_gpus_are_dealt_in_turn():
    shares = share_gpus(3, ["2", "5"])
    assert [share["CUDA_VISIBLE_DEVICES"] for share in shares] == ["2", "5", "2"]
    assert share_gpus(2, []) == [{}, {}]
