"""Neo4j Community on loopback, with its own neo4j-admin and cypher-shell."""

import json
import os
import shlex
import shutil
import subprocess
import urllib.request

from tests.integration.maven import LIGHT_JVM, Jvm, classpath, free_ports

_CONFIG = """
dbms.usage_report.enabled=false
dbms.security.auth_enabled=false
server.default_listen_address=127.0.0.1
server.bolt.listen_address=127.0.0.1:{bolt}
server.http.listen_address=127.0.0.1:{http}
server.directories.import=import
server.memory.pagecache.size=32m
db.tx_log.preallocate=false
"""


class Neo4j:
    def __init__(self, home):
        self.home = home
        self.bolt, self.http = free_ports(2)
        self.server = None
        for name in ("bin", "conf", "import"):
            (home / name).mkdir()
        (home / "conf/neo4j.conf").write_text(_CONFIG.format(bolt=self.bolt, http=self.http))
        # Maven Central has the jars of the distribution, but not its launch scripts.
        java = shlex.join(["java", *LIGHT_JVM, "-Xmx512m", "org.neo4j.cli.AdminTool"])
        (home / "bin/neo4j-admin").write_text(f'#!/bin/sh\nexec {java} "$@"\n')
        (home / "bin/neo4j-admin").chmod(0o755)

    def bulk_import(self, export):
        environment = {
            **os.environ,
            "PATH": f"{self.home / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "CLASSPATH": classpath("neo4j"),
            "NEO4J_HOME": str(self.home),
            "NEO4J_CONF": str(self.home / "conf"),
        }
        result = subprocess.run(
            [export / "import.sh", "neo4j"], env=environment, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]

    def start(self):
        self.server = Jvm(
            "neo4j",
            "org.neo4j.server.CommunityEntryPoint",
            [f"--home-dir={self.home}", f"--config-dir={self.home / 'conf'}"],
            log=self.home / "server.log",
        )
        self.server.wait_for_port(self.http, timeout=300)

    def stop(self):
        if self.server:
            self.server.kill()

    def run_file(self, path):
        arguments = ["--address", f"bolt://127.0.0.1:{self.bolt}", "--file", path]
        log = self.home / "shell.log"
        Jvm(
            "neo4j", "org.neo4j.shell.Main", [*arguments, "--history", "in-memory"], log=log
        ).finish()

    def load(self, export):
        shutil.copytree(export / "daily", self.home / "import/daily", dirs_exist_ok=True)
        self.run_file(export / "load.cypher")

    def query(self, cypher):
        request = urllib.request.Request(
            f"http://127.0.0.1:{self.http}/db/neo4j/tx/commit",
            json.dumps({"statements": [{"statement": cypher}]}).encode(),
            {"Content-Type": "application/json"},
        )
        no_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with no_proxy.open(request) as response:
            answer = json.load(response)
        assert not answer["errors"]
        return [tuple(item["row"]) for item in answer["results"][0]["data"]]
