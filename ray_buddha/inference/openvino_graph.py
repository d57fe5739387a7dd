"""Networks on a CPU, through OpenVINO."""

import math
import tempfile
import threading
import warnings
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import openvino

from ray_buddha.dataset.arrays import Arrays

if TYPE_CHECKING:
    from torch import nn

# Threads get more done on a picture each than together on one, up to what a batch can feed.
MOST_STREAMS = 8
# Streams are idle when a batch fills no more than this share of them.
IDLE_SHARE = 0.75

# OpenVINO builds its table of NumPy types on first use, and lets go of the GIL while it does.
# Two threads that get there together wait for each other for ever, so it is built here.
_ = openvino.Tensor(openvino.Type.f32, [1]).data


class Graph:
    """Runs one picture at a time, so that no answer depends on the rest of its batch.

    A batch is dealt to streams, each with its own threads. A few pictures would leave streams idle,
    so they get all the threads in turn, which gives the same numbers sooner.
    """

    def __init__(self, xml: bytes, weights: bytes, threads: int, *, exact: bool) -> None:
        model = openvino.Core().read_model(xml, weights)
        # Compiling merges operations, and with them their names.
        self._inputs = [port.get_any_name() for port in model.inputs]
        self._outputs = [port.get_any_name() for port in model.outputs]
        self._dealt = _Streams(model, threads, min(threads, MOST_STREAMS), exact)
        self._in_turn = _Streams(model, threads, 1, exact)
        self._callers: set[int] = set()

    def __call__(self, batch: Arrays) -> Arrays:
        pictures = list(zip(*(batch[name] for name in self._inputs), strict=True))
        places = math.ceil(len(pictures) / self._dealt.count) * self._dealt.count
        idle = not self._callers and len(pictures) <= IDLE_SHARE * places
        self._callers.add(threading.get_ident())
        try:
            results = (self._in_turn if idle else self._dealt).run(pictures)
        finally:
            self._callers.remove(threading.get_ident())
        outputs = map(np.concatenate, zip(*results, strict=True))
        return dict(zip(self._outputs, outputs, strict=True))


class _Streams:
    """Compiled on first use, which takes a second."""

    def __init__(self, model: openvino.Model, threads: int, count: int, exact: bool) -> None:
        options: dict[str, Any] = {
            "INFERENCE_NUM_THREADS": threads,
            "NUM_STREAMS": count,
            "ENABLE_CPU_PINNING": False,
        }
        if exact:
            # Otherwise OpenVINO computes in 16 bits where the processor is faster at that.
            options["INFERENCE_PRECISION_HINT"] = "f32"
        self.count = count
        self._compiled = cache(lambda: openvino.Core().compile_model(model, "CPU", options))
        self._compiling, self._local = threading.Lock(), threading.local()
        self._map = ThreadPoolExecutor(count, "stream").map if count > 1 else map

    def run(self, pictures: Sequence[tuple[Any, ...]]) -> list[Any]:
        return list(self._map(self._infer, pictures))

    def _infer(self, inputs: tuple[Any, ...]) -> Any:
        if not hasattr(self._local, "request"):
            with self._compiling:
                self._local.request = self._compiled().create_infer_request()
        return self._local.request.infer([array[None] for array in inputs]).to_tuple()


def export(network: "nn.Module", example: Arrays, *, half: bool) -> Mapping[str, bytes]:
    """A network that maps names to tensors, as the files `.xml` and `.bin`."""
    import torch

    class Positional(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.network = network

        def forward(self, *tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
            return tuple(self.network(dict(zip(example, tensors, strict=True))).values())

    inputs = {name: torch.tensor(array[:1]) for name, array in example.items()}
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        outputs = network.cpu().eval()(inputs)
        traced = torch.jit.trace(Positional().eval(), tuple(inputs.values()), check_trace=False)
        shapes = [list(tensor.shape) for tensor in inputs.values()]
        model = openvino.convert_model(traced, example_input=tuple(inputs.values()), input=shapes)
    for port, name in zip([*model.inputs, *model.outputs], [*inputs, *outputs], strict=True):
        port.get_tensor().set_names({name})
    with tempfile.TemporaryDirectory() as folder:
        openvino.save_model(model, Path(folder, "graph.xml"), compress_to_fp16=half)
        return {suffix: Path(folder, f"graph{suffix}").read_bytes() for suffix in (".xml", ".bin")}
