"""Runs the same work on Odradek, on Apache Kafka and on floor.c, one after the other. bin/run-bench starts it.

Kafka gets its own default JVM flags and a warm-up, and both brokers get the same settings. All writes are acks=all.
A rate is the median of some rounds, and counts only if the logs then end exactly where the acknowledgements say.
"""
