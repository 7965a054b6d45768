import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from newslink.models import UserError
from newslink.pipeline.cli import build_app


def newslink(*arguments, stdin=None):
    result = CliRunner().invoke(
        build_app(), list(map(str, arguments)), stdin, catch_exceptions=False
    )
    assert result.exit_code == 0, result.output
    return result.stdout


def test_annotate_prints_for_people_and_for_programs(tiny_flags):
    assert "Angela Merkel" in newslink("annotate", "[/b] we met Merkel", *tiny_flags)
    assert newslink("annotate", "it rained", *tiny_flags) == "No names found.\n"
    (mention,) = json.loads(
        newslink("annotate", "-", "--json", *tiny_flags, stdin="é\r\nToyota".encode())
    )
    assert (mention["start_char"], mention["entity_id"]) == (3, "Toyota")


def test_evaluate_scores_a_job_as_it_scores_the_models(tiny_flags, tmp_path):
    gold = tmp_path / "gold.jsonl"
    mentions = [
        {"start": 0, "end": 6, "entity_id": "Toyota"},
        {"start": 10, "end": 17, "entity_id": "Beijing"},
    ]
    gold.write_text(json.dumps({"id": "a", "text": "Toyota in beijing", "mentions": mentions}))
    scores = json.loads(newslink("evaluate", gold, "--json", *tiny_flags))
    assert (scores["linking"]["precision"], scores["linking"]["recall"]) == (1, 0.5)
    newslink("run", gold, "--output", tmp_path / "out", *tiny_flags)
    of_job = ["evaluate", gold, "--job-output", tmp_path / "out", *tiny_flags]
    assert json.loads(newslink(*of_job, "--json")) == scores
    assert "missed links: not found 1" in newslink(*of_job)


def test_a_ner_model_needs_its_language():
    with pytest.raises(UserError, match="LANG=NAME_OR_PATH"):
        newslink("annotate", "text", "--ner-model", "msra")


def test_a_command_that_loaded_triton_ends_quietly():
    pytest.importorskip("triton")
    program = "import triton; from newslink.pipeline.cli import main; main()"
    ended = subprocess.run(
        [sys.executable, "-c", program, "--help"], capture_output=True, text=True, check=True
    )
    assert ended.stderr == ""
