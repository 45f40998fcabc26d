"""The `storage` of `server.yaml`."""

import re
from typing import Annotated, Self

from pydantic import Field, model_validator

from antiphon.agents.app.settings import ApiKey, HttpUrl, Settings, Text, checked, refuse

_NAME = r"(?!\.+(/|$))[A-Za-z0-9._-]+"
_Name = Annotated[str, checked(re.compile(_NAME).fullmatch, "should have only letters, digits, dots, `-` and `_`")]
_Prefix = Annotated[str, checked(re.compile(f"{_NAME}(/{_NAME})*/?").fullmatch, "should be like antiphon/live")]

# The library panics at a character that an address or a header may not hold.
_ADDRESS = re.compile(r"[\w.~:/@%\[\]!$&'()*+,;=-]{1,2000}", re.ASCII)
_Endpoint = Annotated[HttpUrl, checked(_ADDRESS.fullmatch, "should be like https://s3.example.com:9000")]
_KeyId = Annotated[
    Text, checked(re.compile("[!-~]+").fullmatch, "holds a space, a line break or a letter outside ASCII")
]


class StorageSettings(Settings):
    folder: Text | None = None
    """In place of all the other keys: a folder that every node can reach, from this file's folder."""
    bucket: _Name | None = None
    """An S3-compatible bucket, which has to exist."""
    endpoint: _Endpoint | None = None
    """The service's address, without the bucket, which goes in the path. By default Amazon's for the region."""
    region: _Name = "us-east-1"
    """The bucket's region."""
    prefix: _Prefix | None = None
    """What every key in the bucket begins with."""
    access_key_id: _KeyId | None = None
    """With `secret_access_key`, the bucket's credentials."""
    secret_access_key: ApiKey | None = Field(default=None, repr=False)
    """The secret of `access_key_id`."""
    host_credentials: bool = False
    """In place of the keys: the `AWS_` variables, or the role of the pod, task or machine. Only with this is a metadata
    service asked."""

    @model_validator(mode="after")
    def _is_one_place(self) -> Self:
        keys = ("access_key_id", "secret_access_key")
        if self.folder:
            others = sorted(self.model_fields_set - {"folder"})
            refuse(((key,), f"`{key}` is for a bucket, not a `folder`") for key in others)
        elif not self.bucket:
            refuse([((), "`storage` needs a `folder` or a `bucket`")])
        elif self.host_credentials:
            refuse(((key,), f"`{key}` does not go with `host_credentials`") for key in keys if getattr(self, key))
        else:
            missing = [key for key in keys if not getattr(self, key)]
            refuse(((), f"`storage` needs `{key}`, or `host_credentials: true`") for key in missing)
        return self
