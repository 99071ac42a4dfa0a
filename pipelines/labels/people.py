"""Who may use a project, and the tokens that prove it.

A token is an id and its signature under secret.key, which only the project's owner can read. So links need no running
server, hold on any port, and cannot be made by someone who reads the label store.
"""

import hmac
import os
import secrets
from dataclasses import dataclass

import pandas as pd

from pipelines.errors import unknown
from pipelines.files import stamp
from pipelines.labels.database import now, query, store_path, transaction
from pipelines.labels.decisions import check_name
from pipelines.project.folder import Project

OWNER = "0" * 12


@dataclass(frozen=True)
class Person:
    name: str
    is_owner: bool = False
    queue: str | None = None  # the only one that she labels
    blind: bool = False


def sign(project: Project, message: str) -> str:
    def secret() -> bytes:
        path = project.root / "secret.key"
        with project.lock("secret"), os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+b") as file:
            if not (key := file.read()):
                file.write(key := secrets.token_hex(32).encode())
            return key

    return hmac.new(project.memo("secret", None, secret), message.encode(), "sha256").hexdigest()[:40]


def token_of(project: Project, invitation: str = OWNER) -> str:
    return invitation + sign(project, f"link {invitation}")


def add_invitation(project: Project, name: str, *, queue: str | None = None) -> str:
    """Invite someone, to one queue or to all that are open. Returns her token."""
    name = check_name(name)
    held = invitations(project)
    same = held[(held["annotator"] == name) & (held["queue"] == (queue or "")) & ~held["revoked"]]
    if len(same):
        return token_of(project, same["id"].iloc[0])
    invitation = secrets.token_hex(len(OWNER) // 2)
    with transaction(project) as database:
        database.execute("INSERT INTO invitations VALUES (?, ?, ?, ?, NULL)", (invitation, name, queue, now()))
    return token_of(project, invitation)


def invitations(project: Project) -> pd.DataFrame:
    table = query(
        project,
        "SELECT i.id, annotator, IFNULL(CAST(queue AS TEXT), '') AS queue, kind IS 'blind' AS blind, i.created_at,"
        " revoked_at IS NOT NULL AS revoked FROM invitations i LEFT JOIN queues q ON q.id = queue ORDER BY i.rowid",
    )
    return table.astype({"blind": bool, "revoked": bool})


def revoke(project: Project, name: str) -> int:
    """Withdraw all of a person's links; her decisions stay. Returns how many links there were."""
    with transaction(project) as database:
        sql = "UPDATE invitations SET revoked_at = ? WHERE annotator = ? AND revoked_at IS NULL"
        count = database.execute(sql, (now(), name)).rowcount
    if not count:
        raise unknown("invited annotator", name, invitations(project).query("~revoked")["annotator"].unique())
    return count


def identify(project: Project, token: str) -> Person | None:
    """Whose token this is; None if it is forged or revoked."""
    invitation = token[: len(OWNER)]
    if not (token.isascii() and hmac.compare_digest(token, token_of(project, invitation))):
        return None
    if invitation == OWNER:
        return Person(project.settings.owner, is_owner=True)
    path = store_path(project)
    people = project.memo("people", stamp(path), lambda: _people(project))
    return people.get(invitation)


def _people(project: Project) -> dict[str, Person]:
    rows = invitations(project).to_dict("records")
    return {r["id"]: Person(r["annotator"], False, r["queue"] or None, r["blind"]) for r in rows if not r["revoked"]}
