"""Keeps from an embeddings endpoint what an app keeps from its models."""

import contextlib
import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from antiphon.agents.errors import AntiphonError
from antiphon.agents.knowledge.library import Question
from antiphon.agents.models.protocol import ModelRequest
from antiphon.server.loading import Loading

if TYPE_CHECKING:
    from antiphon.agents.pseudonyms.pseudonymiser import Pseudonymiser


@dataclass(frozen=True)
class Veil:
    """A value has the same placeholder in a question as in a passage, so the one still finds the other."""

    pseudonymiser: "Pseudonymiser"
    loading: Loading[Any]

    async def passages(self, texts: Sequence[str]) -> list[str]:
        with contextlib.suppress(AntiphonError):
            await self.loading.result()  # Unlike a user, indexing can wait for a download.
        return await self.pseudonymiser.hide(texts)

    async def said(self, question: Question) -> list[str]:
        """Read as part of the conversation, since "rose" is known for a name only by what it answers."""
        request = question.request or ModelRequest(messages=[])
        added = [*question.dialogue, {"role": "user", "content": question.text}]
        hidden, _ = await self.pseudonymiser.hidden(dataclasses.replace(request, messages=[*request.messages, *added]))
        return [each["content"] for each in hidden.messages[-len(added) :] if each["role"] == "user"]
