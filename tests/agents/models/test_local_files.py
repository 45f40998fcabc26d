import json

import pytest

from antiphon.agents.errors import AntiphonError
from antiphon.agents.models.local.files import gguf_file
from antiphon.agents.models.local.model import FILES
from antiphon.agents.weights.preparation import prepare
from tests.agents.fake_hub import fake_hub


@pytest.fixture
async def hub(monkeypatch, tmp_path):
    async with fake_hub(monkeypatch, tmp_path) as hub:
        yield hub


def ggufs(*names):
    return {name: b"GGUF" + name.encode() for name in names}


def folder_with(folder, *names):
    for name, data in ggufs(*names).items():
        (folder / name).write_bytes(data)
    return str(folder)


async def test_one_quantisation_of_a_repository_is_downloaded(hub):
    hub.repositories["acme/chat"] = ggufs("chat-F16.gguf", "chat-Q2_K.gguf", "chat-Q4_K_M.gguf", "mmproj-Q4_K_M.gguf")
    assert (await prepare(FILES, "acme/chat")).read_bytes() == b"GGUFchat-Q4_K_M.gguf"
    assert hub.downloads == ["chat-Q4_K_M.gguf"]


async def test_a_named_quantisation_is_downloaded_with_all_its_parts(hub):
    parts = ["Q8_0/chat-Q8_0-00001-of-00002.gguf", "Q8_0/chat-Q8_0-00002-of-00002.gguf"]
    hub.repositories["acme/chat"] = ggufs("chat-Q4_K_M.gguf", *parts)
    first = await prepare(FILES, "acme/chat:q8_0")
    assert first.name == "chat-Q8_0-00001-of-00002.gguf"
    assert first.with_name("chat-Q8_0-00002-of-00002.gguf").exists()
    assert hub.downloads == parts


async def test_an_absent_quantisation_lists_those_that_there_are(hub):
    hub.repositories["acme/chat"] = ggufs("chat-Q4_K_M.gguf", "chat-UD-Q4_K_XL.gguf", "mmproj-F16.gguf")
    with pytest.raises(AntiphonError, match=r"it has no `Q4_K`; choose one of Q4_K_M, Q4_K_XL$"):
        await prepare(FILES, "acme/chat:Q4_K")
    assert hub.downloads == []


async def test_another_architecture_is_named_before_its_weights_are_downloaded(hub):
    hub.repositories["acme/chat"] = {
        "config.json": json.dumps({"model_type": "qwen3", "architectures": ["Qwen3ForCausalLM"]}).encode(),
        "tokenizer.json": b"{}",
        "tokenizer_config.json": b"{}",
        "model.safetensors": b"gigabytes",
    }
    with pytest.raises(AntiphonError, match="its architecture is `Qwen3ForCausalLM`, and only Llama is converted"):
        await prepare(FILES, "acme/chat")
    assert "model.safetensors" not in hub.downloads


@pytest.mark.parametrize(
    ("chosen", "others"),
    [
        ("chat.q4_0.gguf", ["chat.q4_0_4_4.gguf", "chat.q8_0.gguf"]),
        ("chat-Q8_0.gguf", ["chat-Q2_K.gguf", "chat-BF16.gguf"]),
        ("mine.gguf", ["mmproj-F16.gguf", "imatrix.gguf"]),
        ("mine-00001-of-00002.gguf", ["mine-00002-of-00002.gguf"]),
    ],
)
def test_the_most_suitable_file_of_a_folder_is_chosen(tmp_path, chosen, others):
    assert gguf_file(folder_with(tmp_path, chosen, *others)) == tmp_path / chosen


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["one.gguf", "two.gguf"], "choose one of one.gguf, two.gguf"),
        (["chat-Q4_0-00001-of-00002.gguf"], "it has no chat-Q4_0-00002-of-00002.gguf"),
        (["pytorch_model.bin"], "neither a GGUF file nor model.safetensors"),
        (["model.safetensors", "config.json"], "it has no tokenizer.json, tokenizer_config.json"),
    ],
)
def test_a_folder_without_one_whole_model_says_what_is_wrong(tmp_path, names, cause):
    with pytest.raises(AntiphonError, match=cause):
        gguf_file(folder_with(tmp_path, *names))


def test_a_file_that_is_named_is_used_whatever_lies_beside_it(tmp_path):
    folder_with(tmp_path, "chat-Q2_K.gguf", "chat-Q4_K_M.gguf")
    assert gguf_file(str(tmp_path / "chat-Q2_K.gguf")) == tmp_path / "chat-Q2_K.gguf"


def test_a_saved_error_page_is_not_taken_for_a_model(tmp_path):
    (tmp_path / "chat.gguf").write_text("<html>")
    with pytest.raises(AntiphonError, match="is not a GGUF file"):
        gguf_file(str(tmp_path / "chat.gguf"))
