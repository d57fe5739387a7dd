"""The shipped configs, judged by the programs that read them."""

import json
import shutil
import subprocess

import pytest
import yaml
from ray.serve.schema import ServeDeploySchema
from service.deployed.endpoint import ROOT
from service.deployed.prometheus import FOLDER, alerts

from ray_buddha.service.body_limit import IN_FRONT_OF_SERVE
from ray_buddha.service.deployment import Arguments, Buddha, build


def assert_nothing_is_ignored(given, read):
    """Serve's schemas drop a misspelt key without a word."""
    if isinstance(given, dict):
        assert set(given) <= set(read)
        for name in given:
            assert_nothing_is_ignored(given[name], read[name])
    elif isinstance(given, list):
        for pair in zip(given, read, strict=True):
            assert_nothing_is_ignored(*pair)


@pytest.mark.parametrize("name", ["cpu", "gpu"])
def test_serve_accepts_the_config(name):
    config = yaml.safe_load((ROOT / f"serve/{name}.yaml").read_text())
    schema = ServeDeploySchema.model_validate(config)
    assert_nothing_is_ignored(config, schema.model_dump(exclude_unset=True))
    (application,) = schema.applications
    (deployment,) = application.deployments
    assert application.import_path == f"{build.__module__}:{build.__name__}"
    Arguments.model_validate(application.args)
    assert deployment.name == Buddha.name
    assert IN_FRONT_OF_SERVE.items() <= application.runtime_env["env_vars"].items()


def test_the_gpu_config_differs_from_the_one_that_is_run_only_in_its_sizes():
    cpu, gpu = (yaml.safe_load((ROOT / f"serve/{n}.yaml").read_text()) for n in ("cpu", "gpu"))
    sizes = [
        "ray_actor_options",
        "max_ongoing_requests",
        "max_queued_requests",
        "autoscaling_config",
    ]
    for config in (cpu, gpu):
        config["applications"][0]["deployments"][0] |= dict.fromkeys(sizes)
    assert gpu == cpu


@pytest.fixture
def promtool(unavailable):
    if not shutil.which("promtool"):
        unavailable("Prometheus is not installed")

    def run(*arguments):
        done = subprocess.run(["promtool", *arguments], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    return run


def test_promtool_accepts_the_config_and_the_rules(promtool):
    promtool("check", "config", "--syntax-only", FOLDER / "prometheus.yml")
    promtool("check", "rules", FOLDER / "alerts.yml")


HEALTHY = 'ray_serve_deployment_replica_healthy{application="ray-buddha"}'
REQUESTS = 'ray_serve_num_http_requests_total{{application="ray-buddha",status_code="{}"}}'.format
SECONDS = 'ray_buddha_stage_seconds_bucket{{stage="total",le="{}"}}'.format
ANSWERS = 'ray_buddha_answers_total{{unfamiliar="{}"}}'.format
PROGRESS = "buddha_run_last_progress_timestamp_seconds"
# In promtool's notation: a start, a step for each minute, and the number of minutes.
STEADY, NONE = "0+60x90", "0x90"
WELL = {
    HEALTHY: "1x90",
    REQUESTS(200): STEADY,
    REQUESTS(422): STEADY,
    SECONDS(5): STEADY,
    SECONDS(10): STEADY,
    SECONDS("+Inf"): STEADY,
    ANSWERS("false"): STEADY,
    PROGRESS: STEADY,
}
TROUBLES = {
    "BuddhaNoReplica": {HEALTHY: "1x10 stale"},
    "BuddhaFailingRequests": {REQUESTS(500): STEADY},
    "BuddhaSheddingLoad": {REQUESTS(503): STEADY},
    "BuddhaSlowAnswers": {SECONDS(5): NONE},
    "BuddhaUnfamiliarPhotos": {ANSWERS("true"): STEADY},
    "BuddhaRunStalled": {PROGRESS: NONE},
}


def test_each_alert_fires_for_its_own_trouble_alone(promtool, tmp_path):
    def scene(series, *firing):
        samples = [{"labels": f'{{alertname="{name}"}}', "value": 1} for name in firing]
        query = 'count by (alertname) (ALERTS{alertstate="firing"})'
        return {
            "interval": "1m",
            "input_series": [{"series": name, "values": v} for name, v in series.items()],
            "promql_expr_test": [{"expr": query, "eval_time": "90m", "exp_samples": samples}],
        }

    scenes = [scene({}), scene(WELL), *(scene(WELL | TROUBLES[name], name) for name in alerts())]
    file = tmp_path / "scenes.yml"
    file.write_text(json.dumps({"rule_files": [str(FOLDER / "alerts.yml")], "tests": scenes}))
    promtool("test", "rules", file)
