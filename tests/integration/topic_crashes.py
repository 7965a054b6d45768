"""Ways to hurt a stream that has an output topic. For the tests and the benchmark."""

import functools
import itertools
import json
import os
import signal
from collections import Counter

import psutil
from kafka import KafkaConsumer, KafkaProducer, TopicPartition
from kafka.producer.transaction_manager import TransactionalRequestResult

from newslink.pipeline.jobs.stream.transactions import TransactionalTopic
from newslink.transforms.store.attempt import Attempt
from tests import crashes, outputs
from tests.integration.bucket_crashes import commits

# Before the first message and the second; with the messages at the broker; with the bookmark
# there too; with the request to commit on its way; and once Kafka has committed.
TRANSACTION_STEPS = ("begun", "one sent", "all sent", "bookmarked", "committing", "committed")


def received(broker, topic):
    """The messages that a `read_committed` reader gets now, each checked against its key."""
    described = broker.admin.describe_topics([topic])[0]["partitions"]
    partitions = [TopicPartition(topic, each["partition_index"]) for each in described]
    found = []
    with KafkaConsumer(
        bootstrap_servers=broker.address, isolation_level="read_committed", fetch_max_wait_ms=20
    ) as consumer:
        consumer.assign(partitions)
        consumer.seek_to_beginning()
        ends = consumer.end_offsets(partitions)
        while any(consumer.position(each) < ends[each] for each in partitions):
            for message in itertools.chain(*consumer.poll(100).values()):
                found.append(json.loads(message.value))
                assert message.key.decode() == found[-1]["doc_id"]
    return found


def differences(messages, output):
    """Counts of what the topic lacks, has twice, has alone, and has with other mentions."""
    mentions = {row["record_id"]: [] for row in outputs.rows(output, "documents", ["record_id"])}
    for row in outputs.rows(output, "mentions"):
        mentions.get(row["record_id"], []).append(row)
    sent = Counter(message["record_id"] for message in messages)
    return {
        "lost": len(mentions.keys() - sent.keys()),
        "doubled": sent.total() - len(sent),
        "not in the tables": len(sent.keys() - mentions.keys()),
        "other mentions": sum(m["mentions"] != mentions.get(m["record_id"]) for m in messages),
    }


def check_topic(broker, topic, output):
    """What holds at any moment. Returns how many documents have yet to be sent."""
    found = differences(received(broker, topic), output)
    waiting = found.pop("lost")
    assert not any(found.values()), found
    return waiting


def at_transaction_step(step, action):
    """Calls `action` once, in the first transaction that has two messages after a new commit."""
    add_file, send = Attempt.add_file, TransactionalTopic.send
    wait, produce = TransactionalRequestResult.wait, KafkaProducer.send
    steps = iter(TRANSACTION_STEPS)

    def reach():
        if next(steps, None) == step:
            action()

    def waiting(*arguments, **named):
        reach()
        done = wait(*arguments, **named)
        reach()
        return done

    def sending(topic, messages, bookmark):
        messages, calls = list(messages), itertools.count()
        if len(messages) < 2:
            return send(topic, messages, bookmark)

        def producing(producer, *arguments):
            if next(calls) < 2:
                producer.flush(60)
                reach()
            return produce(producer, *arguments)

        TransactionalTopic.send = send
        KafkaProducer.send, TransactionalRequestResult.wait = producing, waiting
        return send(topic, messages, bookmark)

    def arm(*arguments):
        Attempt.add_file, TransactionalTopic.send = add_file, sending
        return add_file(*arguments)

    Attempt.add_file = arm


def kill_at_each_transaction_step(command, check, steps=TRANSACTION_STEPS):
    for step in steps:
        prepare = functools.partial(at_transaction_step, step, crashes.die)
        assert crashes.finish(crashes.start(command, prepare=prepare)) == crashes.KILLED, step
        check()


def pause():
    os.kill(os.getpid(), signal.SIGSTOP)


def paused_in_transaction(command, log, step):
    """A process that has stopped itself at that step."""
    prepare = functools.partial(at_transaction_step, step, pause)
    process = crashes.start(command, log=log, prepare=prepare)
    status = psutil.Process(process.pid).status
    assert crashes.wait_for(lambda: status() == psutil.STATUS_STOPPED, process), log.read_text()
    return process


def wakes_after_a_takeover(command, output, log, step):
    """The exit status of a writer that sleeps in a transaction while another goes on."""
    first = paused_in_transaction(command, log, step)
    second = crashes.start(command)
    try:
        assert commits(output, second, 3)
        os.kill(first.pid, signal.SIGCONT)
        status = crashes.finish(first)
        assert commits(output, second, 2), "the first writer harmed the second"
    finally:
        for process in (first, second):
            process.kill()
            process.join()
    return status


def outlives_broker(broker, command, output, log, step):
    """Whether a stream commits again after the broker has died within its transaction."""
    process = paused_in_transaction(command, log, step)
    try:
        broker.kill()
        try:
            os.kill(process.pid, signal.SIGCONT)
            noticed = crashes.wait_for(lambda: "waiting for it" in log.read_text(), process)
        finally:
            broker.start()
        return noticed and commits(output, process, 3)
    finally:
        process.kill()
        process.join()
