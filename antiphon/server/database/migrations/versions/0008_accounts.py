"""Users, their sign-ins, and API keys."""

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    pass
