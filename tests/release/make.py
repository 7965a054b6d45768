"""Made stored.tar.xz and contract.json. They are a record of release 0.1.0: do not make them anew.

To see how they came about, copy this folder into tests/ of a checkout of commit 9922273, and run
`python -m tests.release.make` there. It needs Java, and uses that commit's private modules.
"""

import csv
import functools
import json
import multiprocessing
import random
import shutil
import tarfile
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import transformers

from newslink.pipeline.output import folder as output_folder
from tests import crashes
from tests.integration.kafka_broker import running_broker
from tests.integration.maven import free_ports
from tests.release import contract, stored
from tests.release.stored import MADE_IN as ROOT
from tests.release.stored import model_flags, newslink, run_command
from tests.tiny_models import ENTITIES, build_encoder

NAMES = [
    ("Paris", "LOC", "Paris"),
    ("Paris", "LOC", "Paris"),
    ("Paris", "LOC", "Paris, Texas"),
    ("Beijing", "LOC", "Beijing"),
    ("北京", "LOC", "Beijing"),
    ("Toyota", "ORG", "Toyota"),
    ("Merkel", "PER", "Angela Merkel"),
    ("Angela Merkel", "PER", "Angela Merkel"),
    ("Hilton", "PER", "hilton"),
    ("Zed", "PER", None),
]
SCHEDULE = "[schedule]\nepochs = 6\nbatch_size = 5\nlearning_rate = 0.01\n"
NER_DATA = '[[train]]\npath = "gold.jsonl"\n[[dev]]\npath = "gold.jsonl"\n'
LINK_DATA = NER_DATA.replace('.jsonl"\n', '.jsonl"\nkb = "kb"\n')
CONFIGS = {
    "ner-adapters": (
        "bert",
        'tuning = "adapter"\nadapter_rank = 2',
        'recurrent = "gru"\nrecurrent_width = 8\nattention_heads = 2\ncrf = true',
        NER_DATA + '[[train]]\npath = "gold.jsonl"\nhead = "other"\n',
    ),
    "ner-full": (
        "albert",
        'tuning = "full"',
        'recurrent = "lstm"\nrecurrent_width = 8\nattention_heads = 0\ncrf = false',
        NER_DATA,
    ),
    "linker-adapters": (
        "bert",
        'tuning = "adapter"\nadapter_rank = 2',
        'width = 8\nattention_window = 8\nlstm = "name"\nlstm_width = 4',
        LINK_DATA,
    ),
    "linker-full": (
        "bert",
        'tuning = "full"',
        'width = 8\nattention_window = 8\nlstm = "states"\nlstm_width = 4\n'
        "span_heads = false\ncoherence = false",
        LINK_DATA,
    ),
}


def labelled(seed, count):
    rng = random.Random(seed)
    for number in range(count):
        text, mentions = "", []
        for name, kind, entity in rng.sample(NAMES, 3):
            text += " ".join(rng.sample(["the", "said", "in", "met", "and", "on"], 2)) + " "
            span = {"start": len(text), "end": len(text) + len(name)}
            mentions.append(span | {"type": kind, "entity_id": entity})
            text += f"{name} "
        yield {"id": f"{seed}-{number}", "text": text, "mentions": mentions}


def articles(seed, count):
    """The second has its id from its URL, and the third from its text."""
    for number, document in enumerate(labelled(seed, count)):
        yield {
            "id": None if number in (1, 2) else document["id"],
            "url": None if number == 2 else f"https://example.org/{document['id']}",
            "title": 'Merkel said "Toyota", in Paris' if number % 2 else None,
            "text": document["text"] + ("\nand Zed" if number % 3 == 0 else ""),
            "lang": "zh" if number == 4 else "en",
            "date": f"2025-03-{number + 1:02}T08:00:00+01:00",
            "desk": "world",
        }


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")


def make_kb():
    write_lines(ROOT / "gold.jsonl", labelled("gold", 60))
    write_lines(ROOT / "entities.jsonl", [*ENTITIES, {"id": "gone", "name": "Zed"}])
    (ROOT / "more.csv").write_text(
        "id,name,type,aliases,popularity,wikipedia\n"
        "hilton,Paris Hilton,PER,Paris|Hilton,3,Paris Hilton\n"
    )
    kb = ROOT / "kb"
    newslink(
        "kb", "build", ROOT / "entities.jsonl", "--counts", ROOT / "gold.jsonl", "--output", kb
    )
    newslink("kb", "add", kb, ROOT / "more.csv")
    newslink("kb", "remove", kb, "gone")
    newslink("kb", "block", kb, "hilton", "Paris")
    names = ("Paris", "北京", "hilton", "Zed", "merkel")
    found = {name: newslink("kb", "lookup", name, "--kb", kb, "--json").out for name in names}
    return {name: list(map(json.loads, lines.splitlines())) for name, lines in found.items()}


def make_models():
    for architecture in ("bert", "albert"):
        build_encoder(ROOT / architecture, architecture)
    narrow = transformers.AutoConfig.from_pretrained(ROOT / "albert", embedding_size=8)
    transformers.AutoModel.from_config(narrow).save_pretrained(ROOT / "albert")
    for name, (architecture, tuning, model, data) in CONFIGS.items():
        config = ROOT / f"{name}.toml"
        encoder = f'[model.encoder]\nname = "{ROOT / architecture}"\n{tuning}\n'
        config.write_text(f"[model]\n{model}\n{encoder}{SCHEDULE}{data}")
        flags = ["--data", ROOT, "--output", ROOT / name, "--precision", "fp32"]
        print(newslink("train", name.partition("-")[0], config, *flags).out)
        (ROOT / name / "checkpoint.safetensors").unlink()
    return {
        models: [
            json.loads(newslink("annotate", text, "--json", *model_flags(ROOT, models)).out)
            for text in stored.TEXTS
        ]
        for models in stored.MODELS
    }


def make_inputs():
    folder = ROOT / "input"
    folder.mkdir()
    lines = [json.dumps(article) for article in articles("jsonl", 6)]
    lines[1:1] = ["", "not JSON", '{"text": null}']
    (folder / "news.jsonl").write_text("\n".join(lines) + "\n")
    for name, dialect in (("news.csv", "excel"), ("quoted.tsv", "excel-tab")):
        rows = list(articles(name, 5))
        with (folder / name).open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, dialect)
            writer.writerows([rows[0], rows[0].values(), [], ["a short row"]])
            writer.writerows(row.values() for row in rows[1:])
    dated = [row | {"date": datetime(2025, 3, 4, tzinfo=UTC)} for row in articles("parquet", 7)]
    pq.write_table(pa.Table.from_pylist(dated), folder / "news.parquet", row_group_size=4)
    # The release took the first three rows for one.
    (folder / "unquoted.tsv").write_text(
        'id\tdesk\ttext\n1\ta\t"Merkel said\n2\ta\tin Paris\n3\ta\tToyota 12"\n'
        "4\ta\tin Beijing\n5\ta\tmet Zed\n6\ta\tmet Hilton\n"
    )


def killed(arguments, prepare):
    def main():
        prepare()
        newslink(*arguments)

    process = multiprocessing.get_context("fork").Process(target=main)
    process.start()
    assert crashes.finish(process) == crashes.KILLED


def die_in_the_models():
    output_folder.COMMITS_A_CHECKPOINT = 3
    crashes.poison(6, crashes.die)


def die_before_publishing():
    publish = output_folder.OutputFolder._publish

    def publish_or_die(folder, record):
        crashes.die() if record.commit_seq == 2 else publish(folder, record)

    output_folder.OutputFolder._publish = publish_or_die


def make_folders():
    slowly = ["--unit-rows", 2, "--commit-seconds", 0]
    for _ in range(2):
        killed([*run_command(ROOT, "killed"), *slowly], die_in_the_models)
    killed([*run_command(ROOT, "unpublished"), *slowly], die_before_publishing)
    newslink(*(part for part in run_command(ROOT, "redo") if part not in ("--redo", "news.*")))
    newslink(*run_command(ROOT, "redo"), "--limit", 9)
    newslink(*run_command(ROOT, "quoted-tsv"), "--limit", 3)
    newslink(*run_command(ROOT, "unquoted-tsv"), "--limit", 2)
    for name in stored.INPUTS:
        shutil.copytree(ROOT / "half" / name, ROOT / "finished" / name)
        newslink(*run_command(ROOT, name, ROOT / "finished" / name))
    for kind in ("parquet", "neo4j", "rdf"):
        output = ROOT / "exports" / kind
        newslink("export", ROOT / "finished" / "redo", "--format", kind, "--output", output)


def make_stream():
    """Returns what the topic held, and the metrics."""
    partitions = [[json.dumps(article) for article in articles(seed, 5)] for seed in "ab"]
    partitions[0][3] = "not JSON"
    half, finished = ROOT / "half" / "stream", ROOT / "finished" / "stream"
    with running_broker(ROOT / "kafka") as broker:
        broker.create_topic(stored.TOPIC, partitions=2)
        command = ["stream", "--brokers", broker.address, "--topic", stored.TOPIC]
        command += model_flags(ROOT)
        send = functools.partial(broker.send, stored.TOPIC)
        for partition, values in enumerate(partitions):
            send(map(str.encode, values[: 2 + partition]), partition)
        newslink(*command, "--output", half, "--until-caught-up")
        for partition, values in enumerate(partitions):
            send(map(str.encode, values[2 + partition :]), partition)
        shutil.copytree(half, finished)
        [port] = free_ports(1)
        process = crashes.start([*command, "--output", finished, "--metrics", port])
        assert crashes.wait_for(lambda: len(stored.rows(finished, "documents")) == 9, process)
        assert crashes.wait_for(
            lambda: "newslink_rejects_total" in contract.scrape_metrics(port), process
        )
        metrics = contract.scrape_metrics(port)
        process.terminate()
        assert crashes.finish(process) == 0
        topic_id = str(broker.admin.describe_topics([stored.TOPIC])[0]["topic_id"])
    shutil.rmtree(ROOT / "kafka")
    return {"topic_id": topic_id, "partitions": partitions}, metrics


def describe_contract(metrics):
    scores = newslink("evaluate", ROOT / "gold.jsonl", "--json", *model_flags(ROOT)).out
    summaries = {
        "run": stored.last_summary(ROOT / "finished" / "quoted-tsv"),
        "stream": stored.last_summary(ROOT / "finished" / "stream"),
        "export": json.loads((ROOT / "exports" / "parquet" / "export.json").read_text()),
        "evaluate": json.loads(scores),
    }
    return {
        "commands": contract.describe_commands(),
        "summaries": {name: contract.keys_of(summary) for name, summary in summaries.items()},
        "metrics": metrics,
    }


def as_json(value, depth=3):
    """With each flag, signature, key and metric on one line."""
    nested = isinstance(value, dict) and value and not isinstance(value.get("kind"), str)
    if not (depth and nested):
        return json.dumps(value)
    lines = (f"{json.dumps(key)}: {as_json(item, depth - 1)}" for key, item in value.items())
    return "{\n " + ",\n".join(lines).replace("\n", "\n ") + "\n}"


def without_owner(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    ROOT.mkdir()
    expected = {"lookups": make_kb(), "mentions": make_models()}
    make_inputs()
    make_folders()
    expected["stream"], metrics = make_stream()
    (ROOT / "expected.json").write_text(json.dumps(expected, indent=1))
    contract.RECORDED.write_text(as_json(describe_contract(metrics)) + "\n")
    with tarfile.open(stored.ARCHIVE, "w:xz") as archive:
        archive.add(ROOT, ".", filter=without_owner)
    shutil.rmtree(ROOT)
