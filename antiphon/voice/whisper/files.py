"""Turns a Whisper source into a CTranslate2 folder, converting Transformers' safetensors without torch."""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from antiphon.agents.errors import AntiphonError
from antiphon.agents.weights import cache, hub

_SIDE_FILES = ["config.json", "preprocessor_config.json", "tokenizer.json"]


def whisper_folder(source: str) -> Path:
    files = hub.list_files(source)
    if "model.bin" in files:
        wanted = [name for name in files if name in ("model.bin", *_SIDE_FILES) or name.startswith("vocabulary.")]
        if "tokenizer.json" not in files:
            raise AntiphonError("bad_settings", "it has no tokenizer.json; copy that of the model it was made from")
        return hub.fetch(source, wanted)
    wanted = [*_SIDE_FILES, "generation_config.json", "model.safetensors"]
    if missing := [name for name in wanted if name not in files]:
        lacking = ", ".join(missing)
        raise AntiphonError("bad_settings", f"it has no model.bin (CTranslate2) and, for Transformers, no {lacking}")
    return cache.converted(hub.fetch(source, wanted), "whisper-1", _convert)


def _convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    generation = json.loads((source / "generation_config.json").read_bytes())
    if (kind := config.get("model_type")) != "whisper":
        raise AntiphonError("bad_settings", f"it is a `{kind}` model, not Whisper")
    print("Converting Whisper for CTranslate2, once", file=sys.stderr)
    spec = WhisperSpec(
        config["encoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_layers"],
        config["decoder_attention_heads"],
    )
    _fill(spec, load_file(source / "model.safetensors"))

    known = Tokenizer.from_file(str(source / "tokenizer.json")).get_vocab()
    timestamps = [f"<|{step * 0.02:.2f}|>" for step in range(config["vocab_size"] - len(known))]
    spec.register_vocabulary(sorted(known, key=known.__getitem__) + timestamps)
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    spec.config.alignment_heads = generation.get("alignment_heads", [])
    spec.validate()
    spec.optimize(quantization="float16")  # The weights were trained in it. Each device quantises further at load.
    spec.save(str(target))
    for name in ("preprocessor_config.json", "tokenizer.json"):
        shutil.copyfile(source / name, target / name)


def _fill(spec: Any, weights: dict[str, Any]) -> None:
    def linear(part: Any, *names: str) -> None:
        """CTranslate2 fuses projections that share an input. Whisper's key projections have no bias."""
        matrices = [weights[f"{name}.weight"] for name in names]
        biases = [weights.get(f"{n}.bias", np.zeros(len(m), m.dtype)) for n, m in zip(names, matrices, strict=True)]
        part.weight, part.bias = np.concatenate(matrices), np.concatenate(biases)

    def norm(part: Any, name: str) -> None:
        part.gamma, part.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]

    for stack, root in ((spec.encoder, "model.encoder"), (spec.decoder, "model.decoder")):
        stack.position_encodings.encodings = weights[f"{root}.embed_positions.weight"]
        norm(stack.layer_norm, f"{root}.layer_norm")
        for number, layer in enumerate(stack.layer):
            at = f"{root}.layers.{number}"
            norm(layer.self_attention.layer_norm, f"{at}.self_attn_layer_norm")
            linear(layer.self_attention.linear[0], *(f"{at}.self_attn.{each}_proj" for each in "qkv"))
            linear(layer.self_attention.linear[1], f"{at}.self_attn.out_proj")
            norm(layer.ffn.layer_norm, f"{at}.final_layer_norm")
            linear(layer.ffn.linear_0, f"{at}.fc1")
            linear(layer.ffn.linear_1, f"{at}.fc2")
            if stack is spec.decoder:
                norm(layer.attention.layer_norm, f"{at}.encoder_attn_layer_norm")
                for part, fused in zip(layer.attention.linear, (["q"], ["k", "v"], ["out"]), strict=True):
                    linear(part, *(f"{at}.encoder_attn.{each}_proj" for each in fused))
    linear(spec.encoder.conv1, "model.encoder.conv1")
    linear(spec.encoder.conv2, "model.encoder.conv2")
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = weights["model.decoder.embed_tokens.weight"]
