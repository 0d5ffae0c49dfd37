"""Throw-away ZooKeepers and brokers on loopback, and the means to talk to them. docs/testing.md is the guide."""
