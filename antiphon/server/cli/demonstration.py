"""Chooses the demo's model from the environment, and downloads what the demo needs."""

import os

import click

from antiphon.agents.app.definition import App
from antiphon.agents.app.models import ModelSettings
from antiphon.agents.errors import AntiphonError
from antiphon.agents.models.local import model as local
from antiphon.agents.phrases import DEFAULT_VOICES
from antiphon.agents.weights.preparation import prepare
from antiphon.voice.piper import synthesiser as piper
from antiphon.voice.whisper import recogniser as whisper

_VARIABLES = {"base_url": "OPENAI_BASE_URL", "model": "OPENAI_MODEL", "api_key": "OPENAI_API_KEY"}


def with_chosen_model(app: App) -> App:
    given = {key: f"${{{variable}}}" for key, variable in _VARIABLES.items() if os.environ.get(variable)}
    if "model" in given:
        endpoint = ModelSettings.model_validate({"base_url": "https://api.openai.com/v1"} | given)
        return app.model_copy(update={"models": {"default": endpoint}})
    if "base_url" in given:
        raise AntiphonError("bad_settings", "OPENAI_BASE_URL is set, so set OPENAI_MODEL to a model's name there.")
    if given:
        click.echo("OPENAI_API_KEY is set but OPENAI_MODEL is not, so the demo uses the embedded model.", err=True)
    return app


async def download(app: App) -> None:
    """One after another, so that each progress bar has the terminal to itself."""
    await prepare(whisper.FILES, app.speech.stt.model)
    await prepare(piper.FILES, DEFAULT_VOICES[app.language_code])
    for settings in app.models_in_use().values():
        if isinstance(settings, ModelSettings) and settings.local:
            await prepare(local.FILES, settings.local)
