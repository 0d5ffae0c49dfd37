"""Books the orders of one partition, from its committed offset on, and prints a line for each transaction.

It is a process of its own because librdkafka may never return from sending offsets to a coordinator that dies, whatever
the timeout, and then hangs as it is closed. So a clerk in trouble just exits, and is started again.
"""

import faulthandler
import itertools
import json
import os
import sys

from confluent_kafka import OFFSET_STORED, Consumer, KafkaException, Producer, TopicPartition

PATIENCE_SECONDS = 4


def main(settings: str, transactional_id: str, group_id: str, inbox: str, partition: str, ledger: str) -> None:
    common = json.loads(settings)
    producer = Producer({**common, "transactional.id": transactional_id, "linger.ms": 0})
    consumer = Consumer({**common, "group.id": group_id, "enable.auto.commit": False, "auto.offset.reset": "earliest"})

    def book(orders: list[list[list[int]]], note: str) -> None:
        producer.begin_transaction()
        for order_id, account, amount in itertools.chain(*orders):
            producer.produce(ledger, json.dumps([order_id, account, amount, note]), partition=account % 3)

    try:
        producer.init_transactions(PATIENCE_SECONDS)
        consumer.assign([TopicPartition(inbox, int(partition), OFFSET_STORED)])
        for count in itertools.count():
            if not (messages := [each for each in consumer.consume(2, 0.1) if not each.error()]):
                continue
            orders = [json.loads(each.value() or b"") for each in messages]
            if count % 5 == 0:
                book(orders, "aborted")
                producer.flush(PATIENCE_SECONDS)
                producer.abort_transaction(PATIENCE_SECONDS)
            book(orders, "booked")
            done = [TopicPartition(inbox, int(partition), (messages[-1].offset() or 0) + 1)]
            faulthandler.dump_traceback_later(PATIENCE_SECONDS, exit=True)
            producer.send_offsets_to_transaction(done, consumer.consumer_group_metadata(), PATIENCE_SECONDS)
            faulthandler.cancel_dump_traceback_later()
            producer.commit_transaction(PATIENCE_SECONDS)
            print("committed", flush=True)
    except KafkaException as failure:
        print(failure, file=sys.stderr, flush=True)
        os._exit(os.EX_SOFTWARE if failure.args[0].fatal() else 1)


if __name__ == "__main__":
    main(*sys.argv[1:])
