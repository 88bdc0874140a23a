"""Opening a model's graph in ONNX Runtime, through a cache that is keyed by content and may be absent."""

import os
import shutil
import tempfile
import zlib
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any

from poetgen.engines.folder import StoredModel
from poetgen.engines.interface import Precision
from poetgen.language import _
from poetgen.paths import cache_dir

if TYPE_CHECKING:
    from onnx import ModelProto

_GRAPH, _WEIGHTS, _CHECKSUM = "graph.onnx", "weights.bin", "crc32"
_GRAPHS_KEPT = 8  # a run exports new weights every few minutes, and each would leave its graphs for good
_MAX_THREADS = 8  # the products are too small to share among more


def thread_count() -> int:
    """The processors that this process may run on, or OMP_NUM_THREADS if that is fewer."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(usable, int(asked) if asked.isdecimal() else _MAX_THREADS))


def open_session(stored: StoredModel, precision: Precision) -> Any:
    builder = Path(__file__).with_name("onnx_graph.py").read_text(encoding="utf-8")
    key = sha256(repr((stored.digest, stored.shape, builder)).encode()).hexdigest()[:32]
    entry = cache_dir() / "graphs" / f"{key}-{precision}"
    with suppress(Exception):  # missing, or removed under us; ONNX Runtime's errors share no narrower base
        return _open_cached(entry)

    from poetgen.engines.onnx_graph import build_graph

    with suppress(Exception):  # a cache that is read-only or full costs only time
        shutil.rmtree(entry, ignore_errors=True)
        entry.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=entry.parent) as partial:
            _save(build_graph(stored, precision), Path(partial))
            Path(partial).rename(entry)
        _remove_oldest(entry.parent)
    with suppress(Exception):
        return _open_cached(entry)
    return _start(build_graph(stored, precision).SerializeToString())


def _open_cached(entry: Path) -> Any:
    if (entry / _CHECKSUM).read_bytes() != _checksum(entry):
        raise ValueError(_("the cached graph is damaged"))
    with suppress(OSError):
        os.utime(entry)
    return _start(str(entry / _GRAPH))


def _save(graph: "ModelProto", folder: Path) -> None:
    """The weights get a file of their own, which ONNX Runtime maps instead of parsing and copying."""
    import onnx

    onnx.save_model(graph, folder / _GRAPH, save_as_external_data=True, location=_WEIGHTS)
    (folder / _CHECKSUM).write_bytes(_checksum(folder))


def _checksum(folder: Path) -> bytes:
    crc = 0
    for name in (_GRAPH, _WEIGHTS):
        with (folder / name).open("rb") as file:
            while piece := file.read(1 << 16):
                crc = zlib.crc32(piece, crc)
    return b"%08x" % crc


def _remove_oldest(graphs: Path) -> None:
    for entry in sorted(graphs.iterdir(), key=lambda entry: entry.stat().st_mtime)[:-_GRAPHS_KEPT]:
        shutil.rmtree(entry, ignore_errors=True)


def _start(graph: str | bytes) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import; without it, ONNX Runtime reports to its makers
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    onnxruntime.set_default_logger_severity(4)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = thread_count()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL  # it is fused as built
    options.enable_mem_pattern = False  # the shapes change from step to step
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"], enable_fallback=False)
