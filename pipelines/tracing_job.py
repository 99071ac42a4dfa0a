"""The job that traces dumps into a folder, and adds the images and the fluid rule's labels to a project."""

from pathlib import Path
from typing import Annotated, ClassVar

from pydantic import Field

from pipelines.cnn.starter_pass import catch_up
from pipelines.errors import UserError
from pipelines.grmhd.options import TraceOptions
from pipelines.grmhd.origin import LABELS
from pipelines.jobs.progress import Progress
from pipelines.jobs.runs import Run
from pipelines.jobs.spec import JobSpec
from pipelines.labels.importing import import_labels
from pipelines.library.indexing import index
from pipelines.library.sources import add_sources
from pipelines.project.folder import Project

PROBLEMS_SAID = 3  # in the job's result; the log has them all


class TraceSpec(JobSpec):
    kind: ClassVar[str] = "trace"

    dumps: Annotated[list[Path], Field(min_length=1)]
    """Dumps in the iharm format, or folders of them. Relative paths start at the project's folder."""
    output: Path
    """The folder for the images. A relative path starts at the project's folder."""
    options: TraceOptions = TraceOptions()
    import_labels: bool = True
    """Import the fluid rule's labels, under the rule's name."""
    scheduler: str | None = None
    """The address of a Dask scheduler. By default, this machine."""

    def freeze(self, project: Project, run: Run) -> None:
        for path in self._dumps(project):
            if not path.exists():
                raise UserError(f"{path} does not exist on this machine. Check the path.")

    def execute(self, project: Project, run: Run, progress: Progress) -> str:
        from pipelines.grmhd.library import trace_dumps

        output = project.root / self.output.expanduser()
        traced = trace_dumps(self._dumps(project), output, self.options, scheduler=self.scheduler, progress=progress)
        problems = [f"{path}: {reason}" for path, reason in traced.problems.items()]
        with run.log.open("a", encoding="utf-8") as log:
            log.writelines(f"{problem}\n" for problem in problems)

        add_sources(project, [output])
        index(project, progress, scheduler=self.scheduler)
        if self.import_labels and (traced.labels["label"] != "").any():
            import_labels(project, output / LABELS)
        scored = catch_up(project, progress, self.scheduler)
        return " ".join([str(traced), *problems[:PROBLEMS_SAID], scored]).strip()

    def _dumps(self, project: Project) -> list[Path]:
        return [project.root / path.expanduser() for path in self.dumps]
