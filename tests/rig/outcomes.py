"""Prints the outcomes in two of pytest's XML reports side by side. Usage: outcomes.py KAFKA_REPORT ODRADEK_REPORT"""

from __future__ import annotations

import sys
from typing import NamedTuple
from xml.etree import ElementTree

BROKEN_OFF = "the story broke off: see above"


class Told(NamedTuple):
    story: str
    outcome: str


def read_report(path: str) -> dict[str, Told]:
    """By test. One that passes with no outcome is not a story."""
    told = {}
    for case in ElementTree.parse(path).iter("testcase"):
        name = case.attrib["name"]
        said = {each.attrib["name"]: each.attrib["value"] for each in case.iter("property")}
        if "outcome" in said:
            told[name] = Told(said["story"], said["outcome"])
        elif case.find("failure") is not None or case.find("error") is not None:
            told[name] = Told(name, BROKEN_OFF)
    return told


def main(kafka_report: str, odradek_report: str) -> None:
    kafka, odradek = read_report(kafka_report), read_report(odradek_report)
    print("| Story | Apache Kafka 3.9.1 | Odradek |\n|---|---|---|")
    for name, told in (kafka | odradek).items():
        outcomes = (each[name].outcome if name in each else "not played" for each in (kafka, odradek))
        print(f"| {told.story} | {' | '.join(outcomes)} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
