"""Runs the migrations on the connection that the server passes in."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], version_table="antiphon_version")
with context.begin_transaction():
    context.run_migrations()
