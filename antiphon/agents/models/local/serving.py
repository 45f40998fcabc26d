"""The child process that runs llama.cpp's server, and prints one line: how to use it, or why it has not started."""

import contextlib
import http.client
import json
import os
import re
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from secrets import token_urlsafe
from typing import Any

from antiphon.agents.child import claim_stdout, exit_with_parent
from antiphon.agents.cores import cores

# About a tenth of a contested core. At 19 it would get a sixtieth, and a busy host would stop it altogether.
_NICENESS = 10
# A cancelled request runs on for up to two batches, and two cores read no faster in larger ones.
_CPU_BATCH_TOKENS = 8
# Generation is bound by memory bandwidth, which a few cores use up.
_MOST_THREADS = 8
# A prompt with this share of its tokens in the slot simply carries on there. Any other first has the slot saved to
# memory and the likeliest saved prompt restored, which lets conversations alternate but costs too much for every turn.
_SAME_CONVERSATION = 0.9
_SAVED_PROMPTS_MIB = 1024
# When the oldest messages are cut, runs of this many tokens are moved up in the cache instead of being read again.
_MOVED_TOKENS = 16
_LOG_ERRORS_ONLY = 1
_LOGGED_ERROR = re.compile(r"\bE [\w ]+: (.+)")


def _give_way() -> None:
    """Only threads started after this inherit the priority."""
    os.nice(_NICENESS)
    # Linux may share the processor between sessions first, and this process is alone in its own.
    for _ in range(5):
        try:
            Path("/proc/self/autogroup").write_text(str(_NICENESS))
        except BlockingIOError:  # The kernel takes ten such writes a second from all unprivileged processes.
            time.sleep(0.1)
        except OSError:
            return
        else:
            return


def _serve(path: str, context_tokens: int, key: str) -> Any:
    import xllamacpp  # It starts threads, so it must come after `_give_way`.

    params = xllamacpp.CommonParams()
    params.model.path = path
    params.n_ctx = context_tokens
    params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [key]
    params.ui = params.endpoint_slots = False
    params.verbosity = _LOG_ERRORS_ONLY
    # Otherwise a history that ends with the agent's words is continued instead of answered.
    params.prefill_assistant = False
    # With more slots, a request that arrives while a dropped draft winds down would start on an empty cache.
    params.n_parallel = 1
    params.slot_prompt_similarity = _SAME_CONVERSATION
    params.cache_ram_mib = _SAVED_PROMPTS_MIB
    params.n_cache_reuse = _MOVED_TOKENS
    for cpu in (params.cpuparams, params.cpuparams_batch):
        cpu.n_threads, cpu.poll = min(cores(), _MOST_THREADS), 0
    # With a GPU, llama.cpp's defaults put as many layers on it as fit, and read prompts in large batches.
    kinds = xllamacpp.ggml_backend_dev_type
    gpus = (kinds.GGML_BACKEND_DEVICE_TYPE_GPU, kinds.GGML_BACKEND_DEVICE_TYPE_IGPU)
    if not any(device["type"] in gpus for device in xllamacpp.get_device_info()):
        params.n_batch = params.n_ubatch = _CPU_BATCH_TOKENS
        # On a processor it slows generation more and more as the conversation grows.
        params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
        # The weights are repacked as they load, so a mapped file would keep a second copy resident.
        params.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE
    return xllamacpp.Server(params)


def _template_has_tools(url: str, key: str) -> bool:
    """llama.cpp finds out by rendering the template with some."""
    with contextlib.closing(http.client.HTTPConnection(url.removeprefix("http://"))) as connection:
        connection.request("GET", "/props", headers={"Authorization": f"Bearer {key}"})
        abilities = json.load(connection.getresponse())["chat_template_caps"]
    return bool(abilities["supports_tools"] and abilities["supports_tool_calls"])


@contextlib.contextmanager
def _logged_cause() -> Iterator[None]:
    """xllamacpp raises the same error whatever the fault, which only llama.cpp's log names."""
    terminal = os.dup(2)
    with tempfile.TemporaryFile() as log:
        os.dup2(log.fileno(), 2)
        try:
            yield
        except RuntimeError as error:
            time.sleep(0.2)  # Another thread writes the log.
            log.seek(0)
            logged = _LOGGED_ERROR.search(log.read().decode(errors="replace"))
            raise RuntimeError(logged[1] if logged else error) from None
        finally:
            os.dup2(terminal, 2)
            os.close(terminal)


def _main(path: str, context_tokens: str) -> None:
    _give_way()
    exit_with_parent()
    parent = os.fdopen(claim_stdout(), "w")
    key = token_urlsafe()
    try:
        with _logged_cause():
            server = _serve(path, int(context_tokens), key)
    except (ImportError, RuntimeError) as error:
        print(json.dumps({"error": str(error)}), file=parent, flush=True)
        return
    # llama.cpp's own handlers would close the port and leave this process running.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    url = server.listening_address
    print(json.dumps({"url": url, "key": key, "tools": _template_has_tools(url, key)}), file=parent, flush=True)
    threading.Event().wait()


if __name__ == "__main__":
    _main(*sys.argv[1:])
