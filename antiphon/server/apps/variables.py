"""A company's variables, which its apps read as `${NAME}`."""

import asyncio
import dataclasses
import logging
from collections.abc import Sequence

from antiphon.agents.errors import AntiphonError
from antiphon.server.archive import Archive
from antiphon.server.database import apps as rows
from antiphon.server.database.apps import Variable
from antiphon.server.nodes.sealing import begin_sealing
from antiphon.server.vault import Vault

log = logging.getLogger(__name__)

MOST = 1000


class Variables:
    def __init__(self, archive: Archive, vault: Vault) -> None:
        self._archive, self._vault = archive, vault

    async def stored(self) -> list[Variable]:
        """A secret's value is encrypted."""
        return await self._archive.store.run(lambda db: rows.read_variables(db, self._archive.company))

    async def opened(self) -> dict[str, Variable]:
        """One that cannot be decrypted is left out, so that only the apps that read it fail."""
        stored = await self.stored()
        return await asyncio.to_thread(self._open, stored) if stored else {}

    async def sealed(self, new: Sequence[Variable]) -> list[Variable]:
        """As they are to be stored."""
        if new and len({each.name for each in (*await self.stored(), *new)}) > MOST:
            raise AntiphonError("too_large", f"A company may have {MOST:,} variables; delete some that no app uses.")
        store, has_secret = self._archive.store, any(each.secret for each in new)
        if has_secret and store.node.id and not await asyncio.to_thread(self._vault.has_key):
            await begin_sealing(store)  # So that a node which comes later without the key does not start.
        return [
            dataclasses.replace(each, value=await asyncio.to_thread(self._vault.seal, each.value))
            if each.secret
            else each
            for each in new
        ]

    def _open(self, stored: Sequence[Variable]) -> dict[str, Variable]:
        opened = {}
        for each in stored:
            try:
                opened[each.name] = (
                    dataclasses.replace(each, value=self._vault.open(each.value)) if each.secret else each
                )
            except AntiphonError as error:
                log.error("The variable `%s` of `%s` cannot be read. %s", each.name, self._archive.company, error)
        return opened
