"""A real Prometheus with the shipped config, and the queries that the project ships."""

import json

import httpx
import yaml
from cluster.nodes import until
from service.deployed.endpoint import ROOT

FOLDER = ROOT / "infra/prometheus"


def alerts():
    groups = yaml.safe_load((FOLDER / "alerts.yml").read_text())["groups"]
    return {rule["alert"]: rule for group in groups for rule in group["rules"]}


def dashboard_queries():
    panels = json.loads((ROOT / "infra/grafana/dashboard.json").read_text())["panels"]
    queries = (target["expr"] for panel in panels for target in panel.get("targets", []))
    return [query.replace("$__rate_interval", "30m") for query in queries]


class Prometheus:
    def __init__(self, cluster):
        self.run_port, port = cluster.port(), cluster.port()
        token, self.config_file = cluster.folder / "token", cluster.folder / "prometheus.yml"
        token.write_text(cluster.token)
        config = yaml.safe_load((FOLDER / "prometheus.yml").read_text())
        config["global"] = {"scrape_interval": "2s", "evaluation_interval": "2s"}
        config["rule_files"] = [str(FOLDER / name) for name in config["rule_files"]]
        ray, runs = config["scrape_configs"]
        ray["authorization"]["credentials_file"] = str(token)
        (listed,) = ray["file_sd_configs"]
        listed["files"] = [name.replace("/tmp", str(cluster.folder)) for name in listed["files"]]
        runs["static_configs"] = [{"targets": [f"127.0.0.1:{self.run_port}"]}]
        self.config_file.write_text(yaml.safe_dump(config))
        self.url = f"http://127.0.0.1:{port}"
        program = cluster.start(
            "prometheus",
            f"--config.file={self.config_file}",
            f"--storage.tsdb.path={cluster.folder}/series",
            f"--web.listen-address=127.0.0.1:{port}",
        )
        until(lambda: program.says("ready to receive web requests"), "Prometheus")

    def get(self, path, **parameters):
        url = f"{self.url}/api/v1/{path}"
        reply = httpx.get(url, params=parameters, timeout=60, trust_env=False)
        assert reply.is_success, reply.text
        return reply.json()["data"]

    def values(self, query):
        return [float(found["value"][1]) for found in self.get("query", query=query)["result"]]

    def labels_of(self, metric):
        return {label for series in self.get("series", **{"match[]": metric}) for label in series}
