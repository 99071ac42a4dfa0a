"""What the routes under api/ have in common."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor
from types import TracebackType
from typing import Any, ClassVar, TypeVar

import pandas as pd
from pydantic import BaseModel, ValidationError
from tornado.web import HTTPError, RequestHandler

from fee_app.server.gate import UNAVAILABLE, person_of
from fee_app.ui.hub import Hub
from fee_app.ui.messages import in_words
from pipelines.errors import UserError
from pipelines.labels.access import GONE, Right, images_of, may
from pipelines.labels.database import StoreError
from pipelines.project.settings import SettingsError

Result = TypeVar("Result")
Body = TypeVar("Body", bound=BaseModel)

MOST_IMAGES = 64


class Route(RequestHandler):
    """A route under api/. `reading` is the right that a GET needs, and `writing` the one that a POST needs."""

    reading: ClassVar[Right] = Right.BROWSE
    writing: ClassVar[Right] = Right.MANAGE

    def initialize(self, hub: Hub) -> None:
        self.hub = hub
        self.project = hub.project
        self._sees_details = False

    def prepare(self) -> None:
        person = person_of(self.project, self.request)
        needed = self.reading if self.request.method == "GET" else self.writing
        if person is None or not may(person, needed):
            raise HTTPError(403)
        self.person = person
        self._sees_details = may(person, Right.BROWSE)

    def set_default_headers(self) -> None:
        self.set_header("Cache-Control", "no-store")

    def compute_etag(self) -> None:
        return None

    def body(self, model: type[Body]) -> Body:
        return model.model_validate_json(self.request.body)

    def images(self, argument: str = "ids") -> pd.DataFrame:
        """Returns the catalog rows that the request names."""
        rows = images_of(self.project, self.person, self.get_argument(argument).split(",")[:MOST_IMAGES])
        if not rows["here"].all():
            raise UserError(GONE)
        return rows

    async def off_loop(self, work: Callable[[], Result], pool: Executor | None = None) -> Result:
        """Returns `work()`, done in a thread. By default writes have their own, since they may wait for a lock."""
        usual = self.hub.quick if self.request.method == "GET" else self.hub.writing
        return await asyncio.get_running_loop().run_in_executor(pool or usual, self.hub.within_limits, work)

    def log_exception(
        self, typ: type[BaseException] | None, value: BaseException | None, tb: TracebackType | None
    ) -> None:
        if not isinstance(value, UserError | ValidationError | HTTPError):
            super().log_exception(typ, value, tb)

    def write_error(self, status_code: int, **details: Any) -> None:
        """Reply with 400 to what can never succeed, and with 5xx to what is worth trying again."""
        _, error, _ = details.get("exc_info", (None, None, None))
        if isinstance(error, StoreError | SettingsError | OSError):
            self.set_status(503 if isinstance(error, SettingsError) else 507)
            message = in_words(error, {}) if self._sees_details else UNAVAILABLE  # Details name the project's folder.
        elif isinstance(error, UserError | ValidationError):
            self.set_status(400)
            message = in_words(error, {})
        elif status_code == 403:
            message = "Your link does not allow this."
        else:
            message = "The server failed; see its output."
        self.finish({"error": message})
