"""Inputs that are rare, or made to be slow. At a quadratic cost, the long ones would take minutes."""

import json
from email.header import Header
from email.message import EmailMessage

import pytest

from antiphon import AntiphonError
from antiphon.agents.json_text import read_json, unfenced
from antiphon.agents.models.chunks import Chunks
from antiphon.agents.pseudonyms.finding import Value
from antiphon.agents.pseudonyms.placeholders import Placeholders
from antiphon.agents.pseudonyms.structured import restored
from antiphon.agents.schemas import fault_in
from antiphon.agents.templates import names_in, render
from antiphon.channels.sip.directory import user_of
from antiphon.server.apps.definitions import from_yaml
from antiphon.server.background.mail.letter import read_letter
from antiphon.server.background.mime import ShortHeaders

APP = "name: a\nsteps: {a: {end: true}}\n"


def test_a_number_beyond_a_float_is_not_taken_for_infinity():
    with pytest.raises(ValueError, match="too large"):
        read_json('{"amount": [1e999]}')

    assert fault_in(10**400, {"multipleOf": 0.01}) == "a number in it is too large"


def test_what_is_not_a_number_is_left_for_the_reader_of_an_answer_with_placeholders_to_refuse():
    name = (placeholders := Placeholders(b"key")).add(Value("NAME", "ann", "Ann"))

    answer, _ = restored(f'[NaN, "{name}"]', {"items": {"multipleOf": 0.5}}, placeholders)

    assert answer == '[NaN, "Ann"]'


def test_an_emoji_that_a_stream_cuts_in_two_is_whole_in_the_call_and_half_of_one_can_be_stored():
    chunks = Chunks()
    for piece in ('{"text": "\ud83d', '\ude00"}'):
        delta = {"tool_calls": [{"index": 0, "function": {"name": "note", "arguments": piece}}]}
        chunks.add({"choices": [{"delta": delta}]})
    chunks.add({"choices": [{"delta": {"reasoning_details": [{"text": "\ud83d"}]}, "finish_reason": "tool_calls"}]})

    _, completion = chunks.finish()

    assert read_json(completion.calls[0].arguments) == {"text": "😀"}
    assert completion.extra == {"reasoning_details": [{"text": "\ufffd"}]}


def test_an_emoji_in_a_key_of_a_json_file_is_whole():
    assert from_yaml(f"{APP}vars: {json.dumps({'😀': 1})}")["vars"] == {"😀": 1}


@pytest.mark.parametrize("text", [f"%YAML 1.7\n---\n{APP}", APP + 'greeting: "C:\\UFFFFFFFF"'])
def test_yaml_that_trips_the_parser_is_a_mistake_in_the_file(text):
    with pytest.raises(AntiphonError, match="does not exist"):
        from_yaml(text)


def test_a_number_too_long_to_write_again_stays_text():
    assert from_yaml(f"{APP}vars: {{a: 0x{'f' * 5000}}}")["vars"]["a"].startswith("0xfff")


def test_templates_with_long_chains_of_names_compile():
    template = ("{{ user" + ".a" * 150 + " }}") * 50

    assert (names_in(template), render(template, {})) == ({"user"}, "")


def test_a_block_of_code_that_is_never_closed_stays_as_it_is():
    assert unfenced(text := "```json" + "0" * 10**6 + "\n" * 10**6 + "{}") == text


def test_a_long_sip_address_with_no_host_names_nobody():
    assert user_of("sip:" + "5" * 10**6) == ""


def test_mail_with_endless_parameters_is_read():
    assert read_letter(b"Content-Type: text/plain" + b"; a=b" * 200_000 + b"\n\nHello").fields["text"] == "Hello"


@pytest.mark.parametrize("sign", [";", '"', ")", "; a=b"])
def test_a_mime_header_of_signs_is_parsed_once_and_only_at_its_start(sign):
    first, again = (ShortHeaders()("Content-Type", "text/plain" + sign * 4000) for _ in range(2))

    assert first is again
    assert len(first.defects) < 700
    assert len(first) < 1000


def test_the_longest_name_of_a_file_is_whole_in_each_encoding():
    name, message = "счёт " * 50 + "1.pdf", EmailMessage()
    message.add_attachment(b"a", "application", "pdf", filename=name)
    in_words = f'Content-Disposition: attachment; filename="{Header(name, "utf-8").encode()}"\n\na'

    assert [read_letter(raw).files[0].name for raw in (bytes(message), in_words.encode())] == [name, name]
