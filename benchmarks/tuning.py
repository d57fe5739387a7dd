"""Trials an hour: `ray-buddha tune` against a TorchTrainer for each trial, as in Ray's guide.

    python benchmarks/tuning.py SOURCE [--trials N] [--config FILE]

Both sides run the same points of the dater's shipped space to their last epoch, with the same
loop, on one Ray, with as many trials at once. Both read the same cached features, which spares the
guide's pattern a pass of every photo through the trunk in each trial. Each side's time includes the
start of its processes, which `tune` pays once, so the ratio grows with --trials.
"""

import argparse
import os
import sys
import tempfile
import time
import uuid
from contextlib import redirect_stdout

import ray_buddha.pipelines  # noqa: F401  Ray reads its settings on import.

# isort: split
import ray.train
import torch
from ray import tune
from ray.train.torch import TorchTrainer
from ray.tune.integration.ray_train import TuneReportCallback

from ray_buddha.config import load_config
from ray_buddha.pipelines import cluster
from ray_buddha.pipelines.fitting import recipe_for
from ray_buddha.pipelines.planning import settle
from ray_buddha.pipelines.prepare import load_dataset
from ray_buddha.pipelines.tune.ledger import Ledger
from ray_buddha.pipelines.tune.search import run_study
from ray_buddha.pipelines.tune.slots import WAITING_CPU, plan_slots
from ray_buddha.pipelines.tune.space import read_space
from ray_buddha.pipelines.tune.study import plan_studies
from ray_buddha.pipelines.workspace import with_workspace
from ray_buddha.training.loop import Journal


def with_trainers(study, points, folder):
    """Each point's error, from a Tune function that fits a TorchTrainer."""
    slots = plan_slots(
        study, len(points), cpus=cluster.cpus(), node_cpus=cluster.largest_node(), gpus=0
    )

    def loop(work):
        torch.set_num_threads(slots.cpu)
        trained = recipe_for(work["lesson"], work["config"], Journal()).train()
        # Ray Train reports each epoch in the guide. Once is the least that it could cost.
        ray.train.report({"error": float(trained.errors.mean())})

    def trial(parameters, study):
        lesson, config = study.at(points[parameters["place"]])
        TorchTrainer(
            loop,
            train_loop_config={"lesson": lesson, "config": config},
            scaling_config=ray.train.ScalingConfig(
                num_workers=1, resources_per_worker={"CPU": slots.cpu}
            ),
            run_config=ray.train.RunConfig(
                name=uuid.uuid4().hex, storage_path=folder, callbacks=[TuneReportCallback()]
            ),
        ).fit()

    results = tune.Tuner(
        tune.with_resources(tune.with_parameters(trial, study=study), {"cpu": WAITING_CPU}),
        param_space={"place": tune.grid_search(list(range(len(points))))},
        tune_config=tune.TuneConfig(max_concurrent_trials=slots.count),
        run_config=tune.RunConfig(storage_path=folder, verbose=0),
    ).fit()
    errors = {result.config["place"]: result.metrics["error"] for result in results}
    return [errors[place] for place in range(len(points))]


def timed(name, count, run):
    started = time.monotonic()
    with redirect_stdout(sys.stderr):
        result = run()
    seconds = time.monotonic() - started
    rate, load = 3600 * count / seconds, os.getloadavg()[0]
    print(f"{name:<26}{seconds:6.1f} s {rate:6.0f} trials an hour  (load {load:.1f})", flush=True)
    return result, rate


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("source")
    parser.add_argument("--trials", type=int, default=10)
    parser.add_argument("--config", help="settings, as for `ray-buddha tune`")
    arguments = parser.parse_args()
    count = arguments.trials

    fixed = {"tasks": ["dating"], "run.gpus": False}
    config = with_workspace(load_config(file=arguments.config, overrides=fixed))
    dataset = load_dataset(arguments.source, config)
    (study,) = plan_studies(dataset, settle(config, dataset), read_space("dater", config))
    cluster.connect()
    cluster.silence_ray()
    with tempfile.TemporaryDirectory() as folder:
        trials, ours = timed(
            "ray-buddha tune", count, lambda: run_study(study, Ledger(folder), count, spared=count)
        )
        points = [trial.point for trial in trials]
        errors, theirs = timed(
            "a TorchTrainer a trial", count, lambda: with_trainers(study, points, folder)
        )
    apart = max(abs(trial.score - error) for trial, error in zip(trials, errors, strict=True))
    print(
        f"{ours / theirs:.1f} times the trials. The two sides' errors differ by {apart:.2g} years."
    )


if __name__ == "__main__":
    main()
