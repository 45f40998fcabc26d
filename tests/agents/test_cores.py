"""Work that fills the cores keeps to a container's quota."""

import sys
from unittest import mock

import pytest

from antiphon.agents.models.local import serving
from antiphon.voice.jobs import threads_alone


@pytest.mark.parametrize(
    ("quota", "speech", "model"), [("max 100000", 4, 6), ("150000 100000", 2, 2), ("1600000 100000", 4, 6)]
)
def test_a_containers_quota_limits_the_threads_of_speech_and_of_the_embedded_model(
    monkeypatch, tmp_path, quota, speech, model
):
    (tmp_path / "cpu.max").write_text(quota)
    monkeypatch.setattr("antiphon.agents.cores._QUOTA", tmp_path / "cpu.max")
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(6))
    monkeypatch.setitem(sys.modules, "xllamacpp", llama := mock.MagicMock())

    serving._serve("model.gguf", 512, "key")

    [params] = llama.Server.call_args.args
    assert (threads_alone(), params.cpuparams.n_threads, params.cpuparams_batch.n_threads) == (speech, model, model)
