"""Small text encoders on a CPU without torch: their layers in ONNX Runtime, made from the checkpoint's own weights."""

import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from humanscope.io.hub import hub_errors

Vectors = NDArray[np.float32]
Result = TypeVar("Result")
_LARGEST_WEIGHT = 63
"""With 7 bits, the sum of two products cannot overflow the 16 bits that processors without VNNI add in."""
_FUSED = ("DynamicQuantizeMatMul", "Gelu", "MultiHeadAttention", "SkipLayerNormalization")


class Graph:
    """Each method adds operators, and gives the name of their output."""

    def __init__(self, folder: Path, epsilon: float, *, in_8_bits: bool) -> None:
        from safetensors import safe_open

        self._file: Any = safe_open(folder / "model.safetensors", "numpy")
        self._epsilon, self._in_8_bits = epsilon, in_8_bits
        self._nodes, self._constants = list[Any](), dict[str, NDArray[Any]]()

    def weight(self, name: str) -> Vectors:
        return np.asarray(self._file.get_tensor(name), dtype=np.float32)

    def rows_of(self, name: str) -> Callable[[Sequence[int]], Vectors]:
        """Looks tokens up in a large table, of which only the rows in use are read."""
        table = self._file.get_slice(name)
        row = cache(lambda token: table[token : token + 1])
        return lambda tokens: np.concatenate(list(map(row, tokens)), dtype=np.float32)[None]

    def linear(self, state: str, name: str) -> str:
        weights, bias = self.weight(f"{name}.weight").T, self.weight(f"{name}.bias")
        if not self._in_8_bits:
            return self.node("Add", self.node("MatMul", state, weights), bias)
        scales = np.abs(weights).max(axis=0) / _LARGEST_WEIGHT
        return self.node("DynamicQuantizeMatMul", state, np.round(weights / scales).astype(np.int8), scales, "", bias)

    def added_and_normalised(self, first: str, second: str, name: str) -> str:
        scale, shift = (self.weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        return self.node("SkipLayerNormalization", first, second, scale, shift, epsilon=self._epsilon)

    def after_attention(self, attended: str, state: str, name: str) -> str:
        """The rest of a layer, which BERT and DeBERTa share."""
        attended = self.linear(attended, f"{name}.attention.output.dense")
        state = self.added_and_normalised(attended, state, f"{name}.attention.output")
        widened = self.node("Gelu", self.linear(state, f"{name}.intermediate.dense"))
        return self.added_and_normalised(self.linear(widened, f"{name}.output.dense"), state, f"{name}.output")

    def node(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        """Its inputs are earlier outputs or constants."""
        from onnx import helper

        output = f"node{len(self._nodes)}"
        names = [given if isinstance(given, str) else f"{output}.{at}" for at, given in enumerate(inputs)]
        self._constants |= {
            name: given for name, given in zip(names, inputs, strict=True) if not isinstance(given, str)
        }
        domain = "com.microsoft" if operator in _FUSED else ""
        self._nodes.append(helper.make_node(operator, names, [output], domain=domain, **attributes))
        return output

    def session(self, inputs: Mapping[str, type], outputs: Sequence[str]) -> Any:
        """It runs in the caller's thread. `inputs` have their numpy types. The graph is used up."""
        # Without this, importing it makes an identifier for the machine, and reports its use to Microsoft.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from onnx import TensorProto, helper, numpy_helper

        types = {name: helper.np_dtype_to_tensor_dtype(np.dtype(kind)) for name, kind in inputs.items()}
        graph = helper.make_graph(
            self._nodes,
            "encoder",
            [helper.make_tensor_value_info(name, kind, None) for name, kind in types.items()],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            [numpy_helper.from_array(self._constants.pop(name), name) for name in list(self._constants)],
        )
        operators = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=operators, ir_version=8).SerializeToString()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


def on_all_cores(run: Callable[[list[int]], Result], texts: Sequence[list[int]]) -> list[Result]:
    """One text at a time on each: nothing is padded, and no text's rounding depends on the others."""
    with ThreadPoolExecutor(int(os.environ.get("OMP_NUM_THREADS") or os.cpu_count() or 1)) as pool:
        return list(pool.map(run, texts))


def download(name: str, revision: str, what: str) -> Path:
    """The checkpoint's folder. Raises our own errors where that fails."""
    from huggingface_hub import hf_hub_download

    with hub_errors(f"{what} {name}"):
        files = ("config.json", "tokenizer.json", "model.safetensors")
        return [Path(hf_hub_download(name, file, revision=revision)).parent for file in files][-1]


def load_tokenizer(folder: Path, most_tokens: int) -> Any:
    """Exactly as it was published. A special token's spelling in a text stays text."""
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(most_tokens)
    tokenizer.encode_special_tokens = True
    return tokenizer


def best_device() -> str:
    """torch takes seconds to import, so it is asked only where NVIDIA's driver is installed."""
    if not shutil.which("nvidia-smi"):
        return "cpu"
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"


def encodable(text: str) -> str:
    """Servers do send half a surrogate pair, which no tokenizer takes."""
    return text.encode(errors="replace").decode()
