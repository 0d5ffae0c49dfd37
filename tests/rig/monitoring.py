"""A broker's HTTP endpoint, and a real Prometheus to scrape it."""

from __future__ import annotations

import functools
import http.client
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from rig.broker import Broker
from rig.distributions import CHECKOUT, run
from rig.server import Server

ALERT_RULES = CHECKOUT / "etc/alerts.yml"
Series = dict[tuple[str, frozenset[tuple[str, str]]], float]


def get(port: int, path: str, method: str = "GET") -> tuple[int, str]:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        connection.request(method, path)
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


def parse_series(text: str) -> Series:
    series: Series = {}
    for line in text.split("\n"):
        if line and not line.startswith("#"):
            head, value = line.rsplit(" ", 1)
            name, _, labels = head.partition("{")
            pairs = re.findall(r'(\w+)="((?:[^"\\]|\\.)*)"', labels)
            key = (name, frozenset((label, re.sub(r"\\(.)", r"\1", escaped)) for label, escaped in pairs))
            assert key not in series, f"twice: {line}"
            series[key] = float(value)
    return series


class Endpoint:
    """From the broker's next start on."""

    def __init__(self, broker: Broker) -> None:
        self.port = broker.reserve_port()
        self.url = f"http://127.0.0.1:{self.port}"
        broker.settings["odradek.http.address"] = f"127.0.0.1:{self.port}"
        self._broker = broker

    def get(self, path: str, method: str = "GET") -> tuple[int, str]:
        return get(self.port, path, method)

    def wait_for(self, path: str, status: int, text: str = "") -> None:
        def says_so() -> bool:
            try:
                answer = self.get(path)
            except OSError:
                return False
            return answer[0] == status and text in answer[1]

        self._broker.wait_until(says_so, f"to answer {path} with {status} {text}")

    def metrics(self) -> str:
        status, text = self.get("/metrics")
        assert status == 200, text
        return text

    def value(self, name: str, **labels: object) -> float | None:
        return parse_series(self.metrics()).get((name, frozenset((key, str(each)) for key, each in labels.items())))


@functools.cache
def prometheus_program(name: str) -> Path:
    return Path(run(Path(__file__).with_name("unpacked-package"), "prometheus").stdout.strip(), "usr/bin", name)


class Prometheus(Server):
    """With the shipped rules, which here wait two seconds where they would wait minutes."""

    def start(self, endpoints: Sequence[Endpoint]) -> None:
        (self.home / "alerts.yml").write_text(re.sub(r"for: \d+m", "for: 2s", ALERT_RULES.read_text()))
        targets = [f"127.0.0.1:{endpoint.port}" for endpoint in endpoints]
        settings = {
            "global": {"scrape_interval": "2s", "evaluation_interval": "500ms"},
            "rule_files": ["alerts.yml"],
            "scrape_configs": [{"job_name": "odradek", "static_configs": [{"targets": targets}]}],
        }
        (self.home / "prometheus.yml").write_text(json.dumps(settings))
        flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", f"--web.listen-address={self.address}"]
        self.spawn([prometheus_program("prometheus"), *flags], {})
        self.wait_for_output("Server is ready")

    def query(self, expression: str) -> list[Any]:
        status, text = get(self.port, f"/api/v1/query?query={quote(expression)}")
        assert status == 200, text
        return list(json.loads(text)["data"]["result"])

    def firing(self) -> set[str]:
        return {each["metric"]["alertname"] for each in self.query('ALERTS{alertstate="firing"}')}
