"""What can be known of jobs/ and infra/ without Docker or Kubernetes."""

import os
import re
import shlex
from importlib import metadata
from pathlib import Path

import jsonschema
import pytest
import yaml
from typer.main import get_command

from ray_buddha.cli.app import app
from ray_buddha.config import load_config

ROOT = Path(__file__).parents[2]
DOCKERFILE = (ROOT / "infra" / "Dockerfile").read_text()


def manifest(name):
    return yaml.safe_load((ROOT / "infra" / "kuberay" / f"{name}.yaml").read_text())


def cluster_of(name):
    spec = manifest(name)["spec"]
    return spec.get("rayClusterSpec") or spec["rayClusterConfig"]


def pods(name):
    cluster = cluster_of(name)
    return [group["template"] for group in (cluster["headGroupSpec"], *cluster["workerGroupSpecs"])]


def forbid_unknown_fields(schema):
    """As `kubectl apply` does."""
    if "properties" in schema and not schema.get("x-kubernetes-preserve-unknown-fields"):
        schema.setdefault("additionalProperties", False)
    inner = (schema.get("items"), schema.get("additionalProperties"))
    for child in (*schema.get("properties", {}).values(), *filter(None, inner)):
        forbid_unknown_fields(child)
    return schema


@pytest.mark.parametrize("name", ["rayjob", "rayservice", "podmonitor"])
def test_a_manifest_fits_its_crd(name):
    if not (folder := os.environ.get("RAY_BUDDHA_TEST_CRDS")):
        pytest.skip("the CRDs are not here: set RAY_BUDDHA_TEST_CRDS, as docs/cluster.md says")
    resource = manifest(name)
    group, version = resource["apiVersion"].split("/")
    crd = yaml.load(Path(folder, f"{group}_{name}s.yaml").read_text(), yaml.CSafeLoader)
    (served,) = (found for found in crd["spec"]["versions"] if found["name"] == version)
    validator = jsonschema.Draft4Validator(
        forbid_unknown_fields(served["schema"]["openAPIV3Schema"])
    )
    validator.validate(resource)
    assert not validator.is_valid(resource | {"spec": resource["spec"] | {"misspelt": 1}})


@pytest.mark.parametrize("name", ["rayjob", "rayservice"])
def test_a_cluster_is_guarded_and_scraped(name):
    cluster, monitor = cluster_of(name), manifest("podmonitor")["spec"]
    assert cluster["rayVersion"].split(".")[:2] == metadata.version("ray").split(".")[:2]
    token = monitor["podMetricsEndpoints"][0]["authorization"]["credentials"]["name"]
    assert cluster["authOptions"] == {"mode": "token", "secretName": token}
    for pod in pods(name):
        (container,) = pod["spec"]["containers"]
        assert pod["spec"]["securityContext"]["runAsNonRoot"]
        assert pod["metadata"]["labels"].items() >= monitor["selector"]["matchLabels"].items()
        assert "metrics" in [port["name"] for port in container["ports"]]
        plain = [variable["name"] for variable in container.get("env", []) if "value" in variable]
        assert not re.search("KEY|TOKEN|SECRET", " ".join(plain))


def test_the_rayjob_runs_a_real_command_that_fits_its_cluster():
    program, verb, *arguments = shlex.split(manifest("rayjob")["spec"]["entrypoint"])
    file = get_command(app).commands[verb].make_context(program, arguments).params["config"]
    assert f"COPY jobs {Path(file).parent}\n" in DOCKERFILE
    (gpus,) = cluster_of("rayjob")["workerGroupSpecs"]
    assert load_config(file=ROOT / "jobs" / Path(file).name).run.workers <= gpus["maxReplicas"]


def test_the_rayservice_is_the_gpu_config_with_its_variables_on_the_pods():
    config = yaml.safe_load((ROOT / "serve" / "gpu.yaml").read_text())
    (application,) = config["applications"]
    variables = application.pop("runtime_env")["env_vars"]
    assert config.pop("controller_options") == {"runtime_env": {"env_vars": variables}}
    assert yaml.safe_load(manifest("rayservice")["spec"]["serveConfigV2"]) == config
    for pod in pods("rayservice"):
        (container,) = pod["spec"]["containers"]
        assert {v["name"]: v["value"] for v in container["env"] if "value" in v} == variables
        assert {"name": "serve", "containerPort": config["http_options"]["port"]} in container[
            "ports"
        ]

    (deployment,) = application["deployments"]
    (gpus,) = cluster_of("rayservice")["workerGroupSpecs"]
    limits = gpus["template"]["spec"]["containers"][0]["resources"]["limits"]
    assert deployment["ray_actor_options"]["num_cpus"] <= int(limits["cpu"])
    assert deployment["ray_actor_options"]["num_gpus"] <= int(limits["nvidia.com/gpu"])
    assert deployment["autoscaling_config"]["max_replicas"] < gpus["maxReplicas"]


def test_the_image_copies_only_what_its_context_holds_and_is_not_root():
    lines = (ROOT / ".dockerignore").read_text().splitlines()
    context = {line[1:] for line in lines if line.startswith("!")}
    copied = set(" ".join(re.findall(r"^COPY (?!--from)(.+) \S+$", DOCKERFILE, re.M)).split())
    assert copied == context and all((ROOT / name).exists() for name in copied)
    assert int(re.findall(r"^USER (.+)", DOCKERFILE, re.M)[-1]) > 0


@pytest.mark.parametrize("name", ["prepare", "train", "tune"])
def test_a_job_has_a_valid_config(name):
    file = ROOT / "jobs" / f"{name}.yaml"
    assert load_config(file=file).run.gpus == (None if name == "prepare" else True)
    assert f"--config {file.name}" in (ROOT / "jobs" / "README.md").read_text()
