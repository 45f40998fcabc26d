"""Signing keys and runs' callbacks, which are stored encrypted once the vault has a key. All of it may block.

Until then they are in the clear, so that a database whose server has never had a key needs nothing beside it.
"""

import json
import secrets

import sqlalchemy as sa

from antiphon.agents.errors import AntiphonError
from antiphon.agents.models.protocol import Json
from antiphon.agents.tools.notary import KEY_BYTES
from antiphon.server.database.inserting import insert_into
from antiphon.server.database.tables import sessions, signing_keys
from antiphon.server.vault import Vault

_SEALED = "sealed"


def seal_callback(vault: Vault, callback: Json) -> Json:
    """Its URL too, which often holds a token."""
    return {_SEALED: vault.seal(json.dumps(callback))} if vault.has_key() else callback


def open_callback(vault: Vault, stored: Json | None) -> Json | None:
    return json.loads(vault.open(str(stored[_SEALED]))) if stored and _SEALED in stored else stored


def signing_key(db: sa.Connection, vault: Vault, company: str) -> bytes:
    """It is made if there is none. One that is still in the clear shows that the company's callbacks may be too."""
    stored = _stored_key(db, company)
    if stored is None:
        fresh = secrets.token_bytes(KEY_BYTES)
        insert = insert_into(db, signing_keys).on_conflict_do_nothing()
        db.execute(insert, {"company": company, "private_key": fresh})
        stored = _stored_key(db, company) or fresh
    if len(stored) != KEY_BYTES:
        try:
            return bytes.fromhex(vault.open(stored.decode()))
        except AntiphonError as error:
            raise AntiphonError(error.code, f"{error} If it is lost, `antiphon forget-key` starts afresh.") from None
    if vault.has_key():
        sealed = vault.seal(stored.hex()).encode()
        db.execute(signing_keys.update().filter_by(company=company).values(private_key=sealed))
        _seal_callbacks(db, vault, company)
    return stored


def begin_sealing(db: sa.Connection, vault: Vault) -> None:
    """Makes the vault's key, if there is none."""
    vault.make_key()
    for company in db.execute(sa.select(signing_keys.c.company)).scalars().all():
        signing_key(db, vault, company)


def forget_lost(db: sa.Connection, vault: Vault) -> int:
    """Drops the signing keys that the vault cannot open, and counts them. The next start makes new ones."""
    lost = 0
    for company in db.execute(sa.select(signing_keys.c.company)).scalars().all():
        try:
            signing_key(db, vault, company)
        except AntiphonError:
            lost += db.execute(signing_keys.delete().filter_by(company=company)).rowcount
    return lost


def _stored_key(db: sa.Connection, company: str) -> bytes | None:
    found = db.execute(sa.select(signing_keys.c.private_key).filter_by(company=company)).scalar()
    return None if found is None else bytes(found)


def _seal_callbacks(db: sa.Connection, vault: Vault, company: str) -> None:
    clear = sa.select(sessions.c.id, sessions.c.callback).filter_by(company=company)
    clear = clear.where(sa.cast(sessions.c.callback, sa.Text).contains('"secret"'))
    if rows := [{"run": run, "callback": seal_callback(vault, callback)} for run, callback in db.execute(clear)]:
        db.execute(sessions.update().where(sessions.c.id == sa.bindparam("run")), rows)
