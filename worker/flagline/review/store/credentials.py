"""Sessions, API tokens and one-time links: random secrets, of which only a digest is kept."""

import secrets
from datetime import timedelta
from typing import Literal

import sqlalchemy as sa

from flagline.review.store.accounts import require_account
from flagline.review.store.database import Database, digest
from flagline.review.store.tables import credentials

type Purpose = Literal["session", "token", "link"]

LIFETIMES: dict[Purpose, timedelta] = {
    "session": timedelta(hours=12),
    "token": timedelta(days=365),
    "link": timedelta(minutes=15),
}


def issue(database: Database, account: str, purpose: Purpose) -> str:
    secret = secrets.token_urlsafe(32)
    until = database.now() + LIFETIMES[purpose]
    with database.write() as connection:
        require_account(connection, account)
        connection.execute(
            credentials.insert().values(
                digest=digest(secret), account=account, purpose=purpose, expires_at=until
            )
        )
    return secret


def identify(database: Database, secret: str, purpose: Purpose) -> str | None:
    query = sa.select(credentials.c.account).where(_valid(database, secret, purpose))
    with database.read() as connection:
        account: str | None = connection.scalar(query)
    return account


def spend(database: Database, secret: str, purpose: Purpose) -> str | None:
    """Identifies the account, and ends the secret."""
    delete = credentials.delete().where(_valid(database, secret, purpose))
    with database.write() as connection:
        account: str | None = connection.scalar(delete.returning(credentials.c.account))
    return account


def revoke_tokens(database: Database, account: str) -> int:
    with database.write() as connection:
        require_account(connection, account)
        delete = credentials.delete().filter_by(account=account, purpose="token")
        return connection.execute(delete).rowcount


def _valid(database: Database, secret: str, purpose: Purpose) -> sa.ColumnElement[bool]:
    return sa.and_(
        credentials.c.digest == digest(secret),
        credentials.c.purpose == purpose,
        credentials.c.expires_at > database.now(),
    )
