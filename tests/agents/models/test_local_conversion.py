"""llama.cpp must make of a converted model what the `tokenizers` library and plain numpy make of the original."""

import contextlib
import json
import math

import gguf
import httpx2
import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from safetensors.numpy import save_file
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, processors, trainers

from antiphon.agents.child import Child
from antiphon.agents.errors import AntiphonError
from antiphon.agents.models.local import conversion
from antiphon.agents.models.local.files import gguf_file
from antiphon.agents.models.local.model import FILES
from antiphon.agents.weights.preparation import prepare

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TEXTS = [
    "I'd like 12345 lattes, and they're £3.50 each... OK?",
    "Привет, мир! Ça va? 你好 🙂",
    "def f(x):\n\treturn  x   +  1\n\n\nprint(f(2026))  ",
]
TEMPLATE = "{% for m in messages %}{{ m.role }}: {{ m.content }}</s>{% endfor %}assistant:"
WIDTH, INNER, HEADS, KV_HEADS, HEAD, TOKENS = 64, 80, 4, 2, 32, 480
LLAMA_3_ROPE = {
    "rope_type": "llama3",
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 32,
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("ANTIPHON_CACHE", str(tmp_path / "cache"))
    (tmp_path / "model").mkdir()
    return tmp_path / "model"


@contextlib.asynccontextmanager
async def llama_cpp(path):
    child = await Child.start("antiphon.agents.models.local.serving", str(path), "256")
    try:
        said = json.loads(await child.stdout.readline())
        assert "error" not in said
        headers = {"Authorization": f"Bearer {said['key']}"}
        async with httpx2.AsyncClient(base_url=said["url"], headers=headers, timeout=None, trust_env=False) as client:

            async def ask(route, **body):
                return (await client.post(route, json=body)).raise_for_status().json()

            yield ask
    finally:
        await child.stop()


def trained_tokeniser(family):
    special, alphabet = ["<s>", "</s>"], pre_tokenizers.ByteLevel.alphabet()
    tokeniser = Tokenizer(models.BPE(ignore_merges=family == "llama-3"))
    if family == "llama-3":
        words = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
        split = pre_tokenizers.Split(Regex(words + r"|\s*[\r\n]+|\s+(?!\S)|\s+"), "isolated")
        tokeniser.pre_tokenizer = pre_tokenizers.Sequence([split, pre_tokenizers.ByteLevel(False, use_regex=False)])
    elif family == "gpt-2":
        tokeniser.pre_tokenizer = pre_tokenizers.ByteLevel(False)
    else:
        alphabet = []
        tokeniser.normalizer = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
    trainer = trainers.BpeTrainer(vocab_size=len(alphabet) + 100, special_tokens=special, initial_alphabet=alphabet)
    tokeniser.train_from_iterator([TEXTS[0], TEXTS[2]], trainer)
    if family == "llama-2":
        learnt = json.loads(tokeniser.to_str())["model"]
        vocabulary = learnt["vocab"] | {f"<0x{byte:02X}>": len(learnt["vocab"]) + byte for byte in range(256)}
        tokeniser.model = models.BPE(vocabulary, [tuple(pair) for pair in learnt["merges"]], byte_fallback=True)
    if family != "gpt-2":
        tokeniser.post_processor = processors.TemplateProcessing(single="<s> $A", special_tokens=[("<s>", 0)])
    return tokeniser


def tiny_llama(folder, tokeniser, *, dtype=np.float32, sharded=False, **settings):
    """Writes a model with random weights to `folder`, and returns them."""
    config = {
        "model_type": "llama",
        "vocab_size": TOKENS,
        "hidden_size": WIDTH,
        "intermediate_size": INNER,
        "num_hidden_layers": 1,
        "num_attention_heads": HEADS,
        "num_key_value_heads": KV_HEADS,
        "head_dim": HEAD,
        "max_position_embeddings": 256,
        "rms_norm_eps": 1e-5,
        "rope_theta": 500.0,
    } | settings
    layer = {
        "input_layernorm": (WIDTH,),
        "post_attention_layernorm": (WIDTH,),
        "self_attn.q_proj": (HEADS * HEAD, WIDTH),
        "self_attn.k_proj": (KV_HEADS * HEAD, WIDTH),
        "self_attn.v_proj": (KV_HEADS * HEAD, WIDTH),
        "self_attn.o_proj": (WIDTH, HEADS * HEAD),
        "mlp.gate_proj": (INNER, WIDTH),
        "mlp.up_proj": (INNER, WIDTH),
        "mlp.down_proj": (WIDTH, INNER),
    }
    shapes = {f"model.layers.0.{name}": shape for name, shape in layer.items()}
    shapes |= {"model.embed_tokens": (config["vocab_size"], WIDTH), "model.norm": (WIDTH,)}
    if not config.get("tie_word_embeddings"):
        shapes["lm_head"] = (config["vocab_size"], WIDTH)
    random = np.random.default_rng(0)
    weights = {
        f"{name}.weight": random.normal(len(shape) == 1, 0.15, shape).astype(dtype) for name, shape in shapes.items()
    }
    files = {name: f"model-{n % 2}.safetensors" if sharded else "model.safetensors" for n, name in enumerate(weights)}
    for file in set(files.values()):
        save_file({name: weights[name] for name in weights if files[name] == file}, folder / file)
    if sharded:
        (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": files}))
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "tokenizer_config.json").write_text(json.dumps({"bos_token": "<s>", "eos_token": "</s>"}))
    (folder / "chat_template.jinja").write_text(TEMPLATE)
    tokeniser.save(str(folder / "tokenizer.json"))
    return weights


def expected_log_odds(weights, prompt, stretch):
    """Llama's forward pass as Transformers defines it. `stretch` gives the divisor for a rotary wavelength."""
    w = {name.split(".")[-2]: values.astype(float) for name, values in weights.items()}
    frequencies = [f / stretch(math.tau / f) for f in 500.0 ** (-np.arange(0, HEAD, 2) / HEAD)]
    angles = np.tile(np.outer(np.arange(len(prompt)), frequencies), 2)

    def normalised(x, name):
        return x / np.sqrt((x**2).mean(-1, keepdims=True) + 1e-5) * w[name]

    def heads(x, name):
        split = (x @ w[name].T).reshape(len(prompt), -1, HEAD).swapaxes(0, 1)
        return split.repeat(HEADS // len(split), axis=0)

    def rotated(x):
        first, second = np.split(x, 2, axis=-1)
        return x * np.cos(angles) + np.concatenate([-second, first], axis=-1) * np.sin(angles)

    x = w["embed_tokens"][prompt]
    q, k, v = (heads(normalised(x, "input_layernorm"), f"{name}_proj") for name in "qkv")
    attention = np.exp(rotated(q)[:, -1:] @ rotated(k).swapaxes(1, 2) / math.sqrt(HEAD))
    x = x[-1] + (attention / attention.sum(-1, keepdims=True) @ v).ravel() @ w["o_proj"].T
    gate, up = (normalised(x, "post_attention_layernorm") @ w[f"{name}_proj"].T for name in ("gate", "up"))
    x = x + (gate / (1 + np.exp(-gate)) * up) @ w["down_proj"].T
    logits = normalised(x, "norm") @ w.get("lm_head", w["embed_tokens"]).T
    return logits - np.log(np.exp(logits).sum())


def llama_3_stretch(wavelength):
    smooth = min(max((32 / wavelength - 1) / (4 - 1), 0), 1)
    return 1 / ((1 - smooth) / 8 + smooth)


async def mean_error(path, weights, stretch):
    prompt = list(range(40, 100))
    async with llama_cpp(path) as ask:
        answer = await ask("/completion", prompt=prompt, n_predict=1, n_probs=100, grammar='root ::= "a"')
    expected = expected_log_odds(weights, prompt, stretch)
    likeliest = answer["completion_probabilities"][0]["top_logprobs"]
    return np.mean([abs(token["logprob"] - expected[token["id"]]) for token in likeliest])


@pytest.mark.parametrize(
    ("settings", "stretch"),
    [
        pytest.param({"tie_word_embeddings": True}, lambda _: 1, id="tied"),
        pytest.param(
            {"sharded": True, "dtype": np.float16, "rope_scaling": LLAMA_3_ROPE}, llama_3_stretch, id="llama3"
        ),
        pytest.param(
            {"rope_theta": None, "rope_parameters": {"rope_type": "linear", "factor": 4.0, "rope_theta": 500.0}},
            lambda _: 4,
            id="linear",
        ),
    ],
)
async def test_a_converted_model_predicts_what_the_original_does(folder, settings, stretch):
    weights = tiny_llama(folder, trained_tokeniser("gpt-2"), **settings)
    assert await mean_error(gguf_file(str(folder)), weights, stretch) < 0.05


async def test_a_large_model_has_four_bit_layers_and_eight_bit_embeddings(folder, monkeypatch):
    monkeypatch.setattr(conversion, "_FOUR_BITS_FROM_PARAMETERS", 1000)
    weights = tiny_llama(folder, trained_tokeniser("gpt-2"))
    path = gguf_file(str(folder))
    kinds = {tensor.name: tensor.tensor_type.name for tensor in gguf.GGUFReader(path).tensors}
    assert [kinds[f"{name}.weight"] for name in ("blk.0.attn_q", "token_embd", "output")] == ["Q4_0", "Q8_0", "Q8_0"]
    assert await mean_error(path, weights, lambda _: 1) < 0.4


async def assert_tokenised_alike(path, tokeniser, texts):
    async with llama_cpp(path) as ask:
        for text in texts:
            assert (await ask("/tokenize", content=text, add_special=True))["tokens"] == tokeniser.encode(text).ids


async def test_smollm_is_tokenised_as_the_original_is():
    tokeniser = Tokenizer.from_file(hf_hub_download(SMOL, "tokenizer.json"))
    chat = "<|im_start|>user\nHello there<|im_end|>\n"
    await assert_tokenised_alike(await prepare(FILES, SMOL), tokeniser, [*TEXTS, chat])


@pytest.mark.parametrize("family", ["llama-3", "llama-2", "gpt-2"])
async def test_each_family_is_tokenised_as_the_original_is(folder, family):
    tiny_llama(folder, tokeniser := trained_tokeniser(family))
    await assert_tokenised_alike(gguf_file(str(folder)), tokeniser, [*TEXTS, "like</s>lattes"])


async def test_the_chat_template_is_carried_over(folder):
    tiny_llama(folder, trained_tokeniser("gpt-2"))
    async with llama_cpp(gguf_file(str(folder))) as ask:
        answer = await ask("/apply-template", messages=[{"role": "user", "content": "Hello"}])
    assert answer["prompt"] == "user: Hello</s>assistant:"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"rope_scaling": {"type": "dynamic", "factor": 2}}, "its `dynamic` rope scaling is not converted"),
        ({"quantization_config": {"quant_method": "awq"}}, "already quantised"),
        ({"dtype": np.float64}, "is F64, not BF16, F16 or F32"),
    ],
)
def test_a_variant_that_would_be_converted_wrongly_is_refused(folder, settings, cause):
    tiny_llama(folder, trained_tokeniser("gpt-2"), **settings)
    with pytest.raises(AntiphonError, match=cause):
        gguf_file(str(folder))


def test_an_unknown_kind_of_tokeniser_is_refused(folder):
    tokeniser = trained_tokeniser("gpt-2")
    tokeniser.normalizer = normalizers.Lowercase()
    tiny_llama(folder, tokeniser)
    with pytest.raises(AntiphonError, match="its tokeniser is not that of"):
        gguf_file(str(folder))


def test_a_model_without_a_chat_template_is_refused(folder):
    tiny_llama(folder, trained_tokeniser("gpt-2"))
    (folder / "chat_template.jinja").unlink()
    with pytest.raises(AntiphonError, match="it has no chat template"):
        gguf_file(str(folder))


def test_truncated_weights_are_named_and_leave_nothing_in_the_cache(folder):
    tiny_llama(folder, trained_tokeniser("gpt-2"))
    weights = folder / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-100])
    with pytest.raises(AntiphonError, match=r"model\.safetensors is damaged"):
        gguf_file(str(folder))
    assert not list(folder.parent.rglob("*.gguf"))
