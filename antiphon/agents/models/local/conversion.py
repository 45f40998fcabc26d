"""Converts a Llama-architecture model from safetensors to a quantised GGUF file, one tensor at a time."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Kind
from gguf.utility import LocalTensor, SafetensorsLocal
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from tqdm import tqdm

from antiphon.agents.errors import AntiphonError
from antiphon.agents.models.local.vocabulary import Vocabulary
from antiphon.agents.models.protocol import Json

_STORED_KINDS = {"BF16": Kind.BF16, "F16": Kind.F16, "F32": Kind.F32}
# A smaller model is quick enough at eight bits, and has no accuracy to spare.
_FOUR_BITS_FROM_PARAMETERS = 1_000_000_000
# Few enough for numpy's intermediate arrays to stay in the processor's cache.
_VALUES_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class _Tensor:
    name: str
    stored: LocalTensor
    kind: Kind
    rotated_heads: int

    @property
    def byte_shape(self) -> tuple[int, ...]:
        return gguf.quant_shape_to_byte_shape(self.stored.shape, self.kind)

    def converted(self) -> NDArray[np.uint8]:
        shape = self.stored.shape
        source = np.asarray(self.stored.mmap_bytes()).reshape(shape[0], -1)
        order = np.arange(shape[0])
        if self.rotated_heads:
            # Transformers rotates each head's first half against its second, and llama.cpp rotates neighbours.
            order = order.reshape(self.rotated_heads, 2, -1).transpose(0, 2, 1).ravel()
        result = np.empty(self.byte_shape, np.uint8).reshape(shape[0], -1)
        step = max(1, _VALUES_AT_ONCE // math.prod(shape[1:]))
        for start in range(0, shape[0], step):
            values = gguf.dequantize(source[order[start : start + step]], _STORED_KINDS[self.stored.dtype])
            result[start : start + step] = gguf.quantize(values, self.kind).view(np.uint8)
        return result


def check(folder: Path) -> None:
    """Raise if the configuration or the tokeniser rules a conversion out. The weights need not be there yet."""
    _read_config(folder)
    Vocabulary(folder)


def convert(folder: Path, weights: Sequence[str], target: Path) -> None:
    config = _read_config(folder)
    tensors = _plan(config, {name: tensor for file in weights for name, tensor in _open(folder / file).items()})
    writer = gguf.GGUFWriter(target, "llama")
    _describe(writer, config)
    Vocabulary(folder).write(writer, config["vocab_size"])
    stretch = _rope_stretch(config)
    if stretch is not None:
        writer.add_tensor_info("rope_freqs.weight", stretch.shape, stretch.dtype, stretch.nbytes)
    for tensor in tensors:
        shape = tensor.byte_shape
        writer.add_tensor_info(tensor.name, shape, np.dtype(np.uint8), math.prod(shape), tensor.kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    if stretch is not None:
        writer.write_tensor_data(stretch)
    total = sum(tensor.stored.data_range.size for tensor in tensors)
    with tqdm(desc="Converting the model, once", total=total, unit="B", unit_scale=True) as progress:
        for tensor in tensors:
            writer.write_tensor_data(tensor.converted())
            progress.update(tensor.stored.data_range.size)
    writer.close()


def _read_config(folder: Path) -> Json:
    """The configuration with its defaults filled in, and all that concerns rotary positions under `rope`."""
    config: Json = json.loads((folder / "config.json").read_bytes())
    if config.get("model_type") != "llama":
        name = (config.get("architectures") or [config.get("model_type")])[0]
        raise _needs_gguf(f"its architecture is `{name}`, and only Llama is converted")
    if "quantization_config" in config:
        raise _needs_gguf("its safetensors are already quantised")
    if (activation := config.get("hidden_act", "silu")) != "silu":
        raise _needs_gguf(f"its activation `{activation}` is not Llama's")
    rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
    rope = {"rope_theta": config.get("rope_theta", 10000), "rope_type": rope.get("type", "default")} | rope
    if rope["rope_type"] not in ("default", "linear", "llama3"):
        raise _needs_gguf(f"its `{rope['rope_type']}` rope scaling is not converted")
    heads = config["num_attention_heads"]
    return config | {
        "rope": rope,
        "num_key_value_heads": config.get("num_key_value_heads") or heads,
        "head_dim": config.get("head_dim") or config["hidden_size"] // heads,
    }


def _open(file: Path) -> dict[str, LocalTensor]:
    # safetensors checks a file thoroughly but cannot give bfloat16 to numpy, so gguf's reader maps the bytes.
    try:
        with safe_open(file, "numpy"), SafetensorsLocal(file) as tensors:
            return dict(tensors)
    except SafetensorError as error:
        raise AntiphonError("bad_settings", f"{file} is damaged ({error}); delete or replace it") from None


def _plan(config: Json, stored: dict[str, LocalTensor]) -> list[_Tensor]:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotated = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    large = sum(math.prod(tensor.shape) for tensor in stored.values()) >= _FOUR_BITS_FROM_PARAMETERS
    tensors = []
    for key, tensor in stored.items():
        if key.endswith(".inv_freq") or (key == "lm_head.weight" and config.get("tie_word_embeddings")):
            continue
        if not (name := names.get_name(key, try_suffixes=(".weight", ".bias"))):
            raise _needs_gguf(f"its tensor `{key}` is no part of a Llama model")
        if tensor.dtype not in _STORED_KINDS:
            raise _needs_gguf(f"its tensor `{key}` is {tensor.dtype}, not BF16, F16 or F32")
        if len(tensor.shape) == 1:
            kind = Kind.F32
        elif tensor.shape[1] % gguf.GGML_QUANT_SIZES[Kind.Q8_0][0]:
            kind = Kind.F16
        else:
            # llama.cpp repacks Q4_0 for the processor's vector units. The embeddings suffer most from four bits.
            kind = Kind.Q4_0 if large and name.startswith("blk.") else Kind.Q8_0
        tensors.append(_Tensor(name, tensor, kind, rotated.get(key.split(".")[-2], 0)))
    return tensors


def _describe(writer: gguf.GGUFWriter, config: Json) -> None:
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_key_length(config["head_dim"])
    writer.add_value_length(config["head_dim"])
    writer.add_rope_dimension_count(config["head_dim"])
    writer.add_rope_freq_base(config["rope"]["rope_theta"])
    if config["rope"]["rope_type"] == "linear":
        writer.add_rope_scaling_type(gguf.RopeScalingType.LINEAR)
        writer.add_rope_scaling_factor(config["rope"]["factor"])


def _rope_stretch(config: Json) -> NDArray[np.float32] | None:
    """What Llama 3 divides each rotary frequency by: 1 for fast ones, `factor` for slow ones, a blend between."""
    rope, size = config["rope"], config["head_dim"]
    if rope["rope_type"] != "llama3":
        return None
    frequencies = float(rope["rope_theta"]) ** (-np.arange(0, size, 2) / size)
    turns = frequencies * rope["original_max_position_embeddings"] / math.tau
    kept = np.interp(turns, [rope["low_freq_factor"], rope["high_freq_factor"]], [1 / rope["factor"], 1])
    return np.asarray(1 / kept, np.float32)


def _needs_gguf(reason: str) -> AntiphonError:
    return AntiphonError("bad_settings", f"{reason}; use a GGUF file of this model instead")
