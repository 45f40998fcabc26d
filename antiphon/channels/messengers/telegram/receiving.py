"""Gets a bot's updates, by polling or by its webhook."""

import asyncio
import hmac
import logging
from collections.abc import Awaitable, Callable, Sequence

from aiohttp import web

from antiphon.agents.errors import AntiphonError
from antiphon.channels import http
from antiphon.channels.messengers.arrivals import Arrival
from antiphon.channels.messengers.client import LaterError, PlatformError, fields_of
from antiphon.channels.messengers.telegram.bot import Bot
from antiphon.channels.messengers.telegram.updates import KINDS, read_update

log = logging.getLogger(__name__)

_POLL_S = 50
_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.5, 30
_MAX_UPDATE_BYTES = 1_000_000


async def read_webhook(request: web.Request, bot: Bot) -> list[Arrival]:
    given = request.headers.get("X-Telegram-Bot-Api-Secret-Token", "").encode(errors="surrogateescape")
    if not ((secret := bot.settings.webhook_secret) and hmac.compare_digest(given, secret.encode())):
        raise AntiphonError("unauthorised", "`X-Telegram-Bot-Api-Secret-Token` is not the bot's `webhook_secret`.")
    update = fields_of(await http.read_body(request, _MAX_UPDATE_BYTES, "An update"))
    try:
        return _arrivals([update], bot, await bot.username())
    except PlatformError as error:
        raise AntiphonError("server_full", f"{error}.") from None


async def keep_receiving(bot: Bot, webhook: str, store: Callable[[Sequence[Arrival]], Awaitable[None]]) -> None:
    """Set the webhook and return, if the bot has a secret for one; otherwise poll until cancelled."""
    pause, offset, complaint = _FIRST_PAUSE_S, None, ""
    while True:
        try:
            username = await bot.username()
            if secret := bot.settings.webhook_secret:
                await bot.call("setWebhook", {"url": webhook, "secret_token": secret, "allowed_updates": KINDS})
                return
            await _leave_webhook(bot, webhook)
            while True:
                asked = {"timeout": _POLL_S, "allowed_updates": KINDS} | ({"offset": offset} if offset else {})
                updates = await bot.call("getUpdates", asked, seconds=_POLL_S + 10)
                await store(_arrivals(updates, bot, username))  # The next request acknowledges them.
                # After a quiet week the numbers start anew, and an old offset would throw those updates away.
                offset = updates[-1]["update_id"] + 1 if updates else None
                pause, complaint = _FIRST_PAUSE_S, ""
        except Exception as error:  # Nothing else would start it again.
            if complaint != (complaint := str(error)):
                log.warning("The Telegram bot %s gets no messages, and keeps trying: %s", bot.settings.bot_id, error)
            await asyncio.sleep(getattr(error, "after_s", None) or pause)
            pause = min(2 * pause, _LONGEST_PAUSE_S)


async def _leave_webhook(bot: Bot, own: str) -> None:
    """Only this app's own: another may be what answers the bot's users today."""
    if not (url := (await bot.call("getWebhookInfo", {})).get("url")):
        return
    if not url.endswith(own[own.rindex("/apps/") :]):
        raise LaterError("it has another service's webhook; disconnect it there, or call `deleteWebhook`")
    await bot.call("deleteWebhook", {})


def _arrivals(updates: Sequence[object], bot: Bot, username: str) -> list[Arrival]:
    return [arrival for update in updates if (arrival := read_update(update, bot.settings, username))]
