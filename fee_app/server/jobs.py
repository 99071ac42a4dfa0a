"""The routes of the job tray and of the Retrain button."""

from typing import Any

from fee_app.server.route import Route
from pipelines.cnn.jobs import TrainSpec
from pipelines.jobs.launch import resume, start
from pipelines.jobs.runs import find_run, list_runs

LISTED = 12
LOG_TAIL = 20_000  # characters


class Jobs(Route):
    async def get(self) -> None:
        def recent() -> list[dict[str, Any]]:
            shown = {"state", "stage", "done", "total", "message"}
            return [
                {"id": run.id} | run.status().model_dump(include=shown) for run in list_runs(self.project)[-LISTED:]
            ]

        self.write({"jobs": (await self.off_loop(recent))[::-1]})

    async def post(self) -> None:
        spec = self.body(TrainSpec)
        self.write({"id": (await self.off_loop(lambda: start(self.project, spec), self.hub.slow)).id})


class Job(Route):
    async def get(self, name: str, action: str) -> None:
        self.write({"log": await self.off_loop(lambda: find_run(self.project, name).read_log()[-LOG_TAIL:])})

    async def post(self, name: str, action: str) -> None:
        def act() -> None:
            run = find_run(self.project, name)
            if action == "cancel":
                run.cancel()
            elif action == "resume":
                resume(self.project, run, detach=True)

        await self.off_loop(act)
        self.write({})


class Alive(Route):
    """Answers any valid link, so that a page can tell when the server is back."""

    reading = "anyone"

    def get(self) -> None:
        self.write({})
