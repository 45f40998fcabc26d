"""Loads the models that apps name. Apps that name the same weights share them."""

import asyncio
import collections
import contextlib
import functools
import hmac
import importlib
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from dataclasses import dataclass
from typing import Any, TypeVar

from antiphon.agents.app.definition import App
from antiphon.agents.app.models import ModelSettings
from antiphon.agents.app.pseudonyms import Pseudonyms
from antiphon.agents.cast import Cast
from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import AgentSaid, UserSaid
from antiphon.agents.flow.standing import Standing
from antiphon.agents.models.endpoint import Endpoint
from antiphon.agents.models.local.model import LocalModel
from antiphon.agents.models.protocol import Completion, Model, ModelRequest
from antiphon.agents.models.resilience import Breaker, Choice, Resilient
from antiphon.agents.models.vision import Seeing
from antiphon.agents.tasks import Tasks
from antiphon.agents.tools.notary import Notary
from antiphon.agents.tools.toolbox import Toolbox
from antiphon.server.knowledge.veil import Veil
from antiphon.server.loading import Loading
from antiphon.server.speech import SpeechEngines
from antiphon.voice.engines import Engines

T = TypeVar("T")


@dataclass(frozen=True)
class _OnceLoaded:
    loading: Loading[LocalModel]

    async def stream(self, request: ModelRequest) -> AsyncIterator[str | Completion]:
        async for part in (await self.loading.for_client()).stream(request):
            yield part

    async def is_reachable(self) -> bool:
        return bool(await self.loading.for_client())


class Models:
    def __init__(self, tasks: Tasks) -> None:
        self.needed: list[Loading[Any]] = []
        """What has to have loaded for the server to be ready."""
        self.awaited: list[Loading[Any]] = []
        """What the console's apps load at the start. The server waits for it, but is ready even if it fails."""
        self._expected: list[Loading[Any]] | None = self.needed
        self._tasks = tasks
        self._shared: dict[tuple[object, ...], asyncio.Task[Any]] = {}
        self._breakers: dict[tuple[object, ...], Breaker] = collections.defaultdict(Breaker)
        self._veils: dict[tuple[object, ...], Veil] = {}
        self._closing = contextlib.AsyncExitStack()

    async def cast(
        self,
        app: App,
        toolbox: Toolbox,
        tool_tasks: Tasks,
        notary: Notary,
        read_file: Callable[[str], Awaitable[bytes]],
        closing: contextlib.AsyncExitStack,
    ) -> Cast:
        models, choices = dict[str, Model](), dict[str, Choice]()
        cast = Cast(app, models, toolbox, self._tasks, tool_tasks, notary)
        screen = None
        if app.models_in_use() and (veil := await self.veil(app, notary)):
            screen = veil.pseudonymiser.stream
        for name, settings in app.models_in_use().items():
            if not isinstance(settings, ModelSettings):
                choices[name] = Choice(name, settings, Breaker())
                continue
            source: _OnceLoaded | Endpoint
            if settings.local:
                source = self._local(cast, name, settings.local, settings.context_tokens)
            else:
                source = await self._endpoint(settings, closing)
            model = Seeing(source, read_file) if settings.vision else source
            fence = settings._fence if settings.base_url else None  # Or its refusals would trip a file's breaker.
            breaker = self._breakers[settings.local, settings.base_url, settings.model, settings.api_key, fence]
            first_output_s = settings.fallback_after_s if settings.fallback else None
            known_as = str(settings.local or settings.extra_body.get("model", settings.model))
            choices[name] = Choice(
                name, model, breaker, first_output_s, source.is_reachable, known_as, settings.price, settings.base_url
            )
        models |= {name: Resilient([choices[each] for each in app.with_fallbacks(name)], screen) for name in choices}
        if screen:
            self._tasks.start(self._read_prompts(cast))
        return cast

    async def veil(self, app: App, notary: Notary) -> Veil | None:
        """The app's pseudonymiser, if it asks for one."""
        if not app.pseudonymise:
            return None
        if (own := (notary, app.name, repr(app.pseudonymise), app.language_code)) not in self._veils:
            module = await asyncio.to_thread(importlib.import_module, "antiphon.agents.pseudonyms.pseudonymiser")
            settings = app.pseudonymise if isinstance(app.pseudonymise, Pseudonyms) else Pseudonyms()

            async def load() -> Any:
                source = await asyncio.to_thread(_located, app, settings.model)
                names = await self._share(("names", source), functools.partial(module.load_names, source))
                return module.Detector(names, settings.regions, settings.keep)

            loading = self._need(Loading(f"pseudonymiser for `{app.name}`", "model_unavailable", load, self._tasks))
            key = hmac.digest(notary._key.private_bytes_raw(), f"pseudonyms {app.name}".encode(), "sha256")
            made = module.Pseudonymiser(loading.for_client, key, self._tasks, russian=app.language_code == "ru")
            self._veils[own] = Veil(made, loading)
        return self._veils[own]

    def speech(self, app: App, warming: Tasks, *, at_once: bool) -> Loading[Engines]:
        load = functools.partial(SpeechEngines(self._share, self._closing, self._tasks, warming).load, app)
        loading = Loading(f"speech models for `{app.name}`", "speech_unavailable", load, self._tasks)
        return self._need(loading) if at_once else loading

    def expect(self, *loadings: Loading[Any]) -> None:
        if self._expected is not None:
            self._expected += loadings

    def need_no_more(self) -> None:
        self._expected = self.awaited

    def expect_no_more(self) -> None:
        self._expected = None

    async def loaded(self) -> None:
        """Wait for the embedded models, so that a run does not fail for having started with the server."""
        for loading in (*self.needed, *self.awaited):
            if loading.code == "model_unavailable":
                with contextlib.suppress(AntiphonError):  # The step that asks it will fail.
                    await loading.result()

    async def close(self) -> None:
        """Call this once the tasks have been closed."""
        await self._closing.aclose()

    async def _endpoint(self, settings: ModelSettings, closing: contextlib.AsyncExitStack) -> Endpoint:
        options = settings.model_dump(
            exclude={"local", "context_tokens", "fallback", "fallback_after_s", "vision", "price"}
        )
        endpoint = await asyncio.to_thread(Endpoint, **options, fence=settings._fence)
        closing.push_async_callback(endpoint.close)
        return endpoint

    def _local(self, cast: Cast, name: str, source: str, context_tokens: int) -> _OnceLoaded:
        async def start() -> LocalModel:
            model = LocalModel(source, context_tokens=context_tokens)
            self._closing.push_async_callback(model.close)
            await model.start()
            return model

        async def load() -> LocalModel:
            model, app = await self._share(("local", source, context_tokens), start), cast.app
            agents = [each for each in dict.fromkeys([app.first_agent, *app.agents]) if app.agents[each].model == name]
            # Each delays the start, and llama.cpp keeps only a few. The first agent goes last, to stay in the slot.
            for agent in reversed(agents[:4]):
                await cast.toolbox.ready(app.tools_of(agent))
                with contextlib.suppress(AntiphonError):  # A reply will report it, to someone who is waiting.
                    await model.warm(await self._opening(cast, agent))
            return model

        return _OnceLoaded(
            self._need(Loading(f"model `{name}` for `{cast.app.name}`", "model_unavailable", load, self._tasks))
        )

    async def _read_prompts(self, cast: Cast) -> None:
        """So that the first turn pays only for its own text."""
        for agent in cast.app.agents:
            with contextlib.suppress(AntiphonError):  # A reply will report it.
                await cast.toolbox.ready(cast.app.tools_of(agent))
                await self._opening(cast, agent)

    async def _opening(self, cast: Cast, agent: str) -> ModelRequest:
        """A first request, as the model would get it."""
        app = cast.app
        greeting = AgentSaid(seq=1, reply="", agent=app.first_agent, text=app.greeting_text)
        request = cast.prompt(Standing(app, {}, [greeting, UserSaid(seq=2, id="", text="Hello")]), agent).request()
        if not (veil := await self.veil(app, cast.notary)):
            return request
        await veil.loading.result()
        return (await veil.pseudonymiser.hidden(request))[0]

    def _need(self, loading: Loading[T]) -> Loading[T]:
        self.expect(loading)
        loading.start()
        return loading

    async def _share(self, key: tuple[object, ...], load: Callable[[], Coroutine[Any, Any, T]]) -> T:
        task = self._shared.get(key)
        if not task or (task.done() and task.exception()):
            task = self._shared[key] = self._tasks.start(load())
        await asyncio.wait([task])
        return task.result()  # type: ignore[no-any-return]


def _located(app: App, source: str) -> str:
    path = app._folder / source
    return str(path.resolve()) if path.is_dir() or source.startswith((".", "/")) else source
