"""Run a command that meets a mishap: `python -m tests.mishaps MISHAP FILE ARGUMENT...`.

The mishap comes as FILE is about to get its name. It is `kill`, which leaves that file half-written, or the bytes
that any file may have from then on. It comes at once if FILE is empty.
With `none`, the files that could be named are printed as they appear.
"""

import os
import re
import resource
import signal
import sys
from pathlib import Path

from fee_app.cli import main

LISTED = "Appears: "
CHANGING = re.compile(r"\.draft-[^/]*|[0-9a-f]{16}|(?<=runs/)[0-9]+")  # what differs from one attempt to the next


def strike(mishap, draft):
    if mishap != "kill":
        resource.setrlimit(resource.RLIMIT_FSIZE, (int(mishap), int(mishap)))
        return
    if draft.is_file() and draft.name.startswith("."):
        os.truncate(draft, draft.stat().st_size // 2)
    os.kill(os.getpid(), signal.SIGKILL)


def watch(mishap, moment):
    def on_event(event, arguments):
        if event != "os.rename":
            return
        draft, target, *_ = arguments
        name = CHANGING.sub("", os.path.relpath(target))
        if name.startswith("..") or name.endswith("status.json"):
            return
        if mishap == "none":
            print(f"{LISTED}{name}", file=sys.stderr)
        elif name == moment:
            strike(mishap, Path(draft))

    if mishap != "none" and not moment:
        strike(mishap, Path())
    sys.addaudithook(on_event)


if __name__ == "__main__":
    watch(*sys.argv[1:3])
    sys.exit(main(sys.argv[3:]))
