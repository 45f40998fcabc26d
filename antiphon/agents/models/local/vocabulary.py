"""Restates a Transformers tokeniser and chat template in GGUF's terms, or refuses one that llama.cpp would misread."""

import json
import re
from pathlib import Path

import gguf
from gguf import TokenType
from tokenizers import Tokenizer

from antiphon.agents.errors import AntiphonError
from antiphon.agents.models.protocol import Json

_LLAMA_3_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)
_BYTES = {"type": "ByteLevel", "add_prefix_space": False}
_SPACES = {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}

# llama.cpp does not read the steps that come before merging: it has each family's built in, under a name.
_BYTE_LEVEL: dict[str, list[Json]] = {
    "gpt-2": [_BYTES | {"use_regex": True}],
    "smollm": [{"type": "Digits", "individual_digits": True}, _BYTES | {"use_regex": True}],
    "llama-bpe": [{"type": "Split", "pattern": {"Regex": _LLAMA_3_WORDS}}, _BYTES | {"use_regex": False}],
}
# By whether a space is put before the text that follows a special token, as nearly all text in a chat does.
_SENTENCE_PIECE: list[tuple[bool, list[Json]]] = [
    (True, [{"type": "Prepend", "prepend": "▁"}, _SPACES]),
    (True, [{"type": "Metaspace", "prepend_scheme": "always", "split": False}]),
    (False, [{"type": "Metaspace", "prepend_scheme": "first", "split": False}]),
    (False, [_SPACES]),
]
_BYTE_TOKEN = re.compile(r"<0x[0-9A-F]{2}>")


class Vocabulary:
    def __init__(self, folder: Path) -> None:
        self._tokeniser = Tokenizer.from_file(str(folder / "tokenizer.json"))
        # Writing it out again fills in the defaults, and gives merges one form whichever version saved them.
        described = json.loads(self._tokeniser.to_str())
        self._model: Json = described["model"]
        steps = _steps(described["normalizer"], "normalizers") + _steps(described["pre_tokenizer"], "pretokenizers")
        self._family = next((name for name, known in _BYTE_LEVEL.items() if _match(steps, known)), None)
        self._space_first = next((space for space, known in _SENTENCE_PIECE if _match(steps, known)), None)
        sentence_piece = self._space_first is not None and self._model.get("byte_fallback")
        if self._model["type"] != "BPE" or not (self._family or sentence_piece):
            raise AntiphonError(
                "bad_settings",
                "its tokeniser is not that of SmolLM, Llama 2, Llama 3 or GPT-2; use a GGUF file of this model instead",
            )
        self._special = gguf.SpecialVocab(
            folder, load_merges=bool(self._family), special_token_types=("bos", "eos", "unk", "pad")
        )
        if not self._special.chat_template:
            raise AntiphonError("bad_settings", "it has no chat template; use the model's instruction-tuned version")

    def write(self, writer: gguf.GGUFWriter, size: int) -> None:
        """`size` is the number of embeddings, which is often rounded up from the number of tokens."""
        tokens = [self._tokeniser.id_to_token(number) for number in range(size)]
        types = [self._type(token) for token in tokens]
        for number, added in self._tokeniser.get_added_tokens_decoder().items():
            if number < size:
                types[number] = TokenType.CONTROL if added.special else TokenType.USER_DEFINED
        writer.add_token_list([token or f"[unused {number}]" for number, token in enumerate(tokens)])
        writer.add_token_types(types)
        if self._family:
            writer.add_tokenizer_model("gpt2")
            writer.add_tokenizer_pre(self._family)
        else:
            # SentencePiece joins the pair whose result scores highest, so the order of merges serves as the score.
            merges = self._model["merges"]
            ranks = {left + right: rank for rank, (left, right) in reversed(list(enumerate(merges)))}
            writer.add_tokenizer_model("llama")
            writer.add_token_scores([-float(ranks.get(token, len(merges))) for token in tokens])
            writer.add_add_space_prefix(bool(self._space_first))
        # llama.cpp's defaults vary by family, and an end token after the prompt would close the answer unspoken.
        opens = self._tokeniser.encode("").ids[:1] == [self._special.special_token_ids.get("bos")]
        self._special.add_special_token = {"bos": opens, "eos": False}
        self._special.add_to_gguf(writer, quiet=True)

    def _type(self, token: str | None) -> TokenType:
        if token is None:
            return TokenType.UNUSED
        return TokenType.BYTE if not self._family and _BYTE_TOKEN.fullmatch(token) else TokenType.NORMAL


def _steps(stage: Json | None, key: str) -> list[Json]:
    return stage.get(key, [stage]) if stage else []


def _match(steps: list[Json], known: list[Json]) -> bool:
    return len(steps) == len(known) and all(step | fields == step for step, fields in zip(steps, known, strict=True))
