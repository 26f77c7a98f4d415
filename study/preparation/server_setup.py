"""What a server tells `check --url` about itself."""

from pydantic import BaseModel


class ServerSetup(BaseModel):
    """Not `Immutable`: a key from a later release must not keep its `release` from being read."""

    address: str
    """Where the server believes that it was reached, from the proxy's headers."""
    same_key: bool
    has_draft: bool
    """Whether its database has the draft that the command has just stored."""
    release: str | None = None
    """This and the rest are told only to someone with the key."""
    serves: str | None = None
    """The digest of the snapshot that signed links get."""
    problem: str | None = None
    """Why they get none."""
