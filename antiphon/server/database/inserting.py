"""An INSERT that can say what to do on a conflict, which SQLAlchemy offers only for each dialect."""

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite


def insert_into(db: sa.Connection, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
    return sqlite.insert(table) if db.dialect.name == "sqlite" else postgresql.insert(table)
