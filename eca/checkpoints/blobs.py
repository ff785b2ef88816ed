"""The content-addressed store: file contents, snapshot trees, large outputs, options and harnesses."""

import zlib
from collections.abc import Iterable

from pydantic import BaseModel
from sqlalchemy import bindparam, select

from eca.core.database import Database
from eca.core.errors import EcaError
from eca.core.files import digest
from eca.core.images import FittedImage
from eca.core.records import CopyRun, Evidence, Image
from eca.core.tables import BLOB

# Starts the name of a blob that lists other blobs, so that garbage collection keeps those blobs too.
TREE_PREFIX = "t"

_HAS = select(BLOB.c.digest).where(BLOB.c.digest == bindparam("digest"))
_GET = select(BLOB.c.data).where(BLOB.c.digest == bindparam("digest"))


class MissingContent(EcaError):
    def __init__(self, name: str) -> None:
        super().__init__(f"Stored content {name} is missing or damaged. Restore the database from a backup.")


class Blobs:
    def __init__(self, database: Database) -> None:
        self._database, self._add = database, database.insert_new(BLOB)

    def put(self, data: bytes, prefix: str = "") -> str:
        """Store the data and return its name, which is `prefix` followed by the data's digest."""
        name = prefix + digest(data)
        if not self._database.rows(_HAS, {"digest": name}):
            self._database.write(self._add, {"digest": name, "data": zlib.compress(data, level=1)})
        return name

    def put_value(self, value: BaseModel) -> str:
        return self.put(value.model_dump_json().encode())

    def put_image(self, image: FittedImage) -> Image:
        name, data, media_type, width, height = image
        return Image(name=name, blob=self.put(data), media_type=media_type, width=width, height=height)

    def output(self, evidence: Evidence | CopyRun) -> str:
        """The full output of a call or check, even if the model was given only its head and tail."""
        return self.get(evidence.full).decode() if evidence.full else evidence.text

    def require(self, names: Iterable[str]) -> None:
        """Raise `MissingContent` unless all these blobs can be read. Call this before changing any file."""
        for name in names:
            self.get(name)

    def get(self, name: str) -> bytes:
        try:
            ((data,),) = self._database.rows(_GET, {"digest": name})
            return zlib.decompress(data)
        except (ValueError, zlib.error):
            raise MissingContent(name) from None
