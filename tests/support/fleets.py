"""Machines of one fleet. Each has a home and an inbox of its own, and they share nothing but the database."""

import os
import re
from functools import cached_property

from receipt_tui.review import operators
from receipt_tui.review.cases import open_case
from receipt_tui.review.in_step import bring_in_step
from receipt_tui.shift.founding import found_fleet, founder_in, owner_of
from receipt_tui.storage.allowed_signers import enrolled
from receipt_tui.storage.store import Store
from tests.support import processes
from tests.support.gating import approve, hold
from tests.support.hooks import checkups_in
from tests.support.people import make_key, signer_with
from tests.support.postgres import sql

started = []
"""The processes that a failing test may leave waiting."""


class Machine:
    def __init__(self, folder, url, membership=None):
        self.folder, self.url, self.membership = folder, url, membership
        self.home, self.inbox = folder / "home", folder / "inbox"
        self.variables = {}
        self.home.mkdir(parents=True, exist_ok=True)
        self.inbox.mkdir(exist_ok=True)
        settings = f'database = "{url}"\n' + (f'fleet = "{membership}"\n' if membership else "")
        (self.home / "config.toml").write_text(settings)

    @cached_property
    def store(self):
        return Store(self.inbox, self.home)

    @property
    def environment(self):
        places = {"RECEIPT_TUI_HOME": str(self.home), "RECEIPT_TUI_INBOX": str(self.inbox)}
        return os.environ | places | self.variables

    def run(self, *arguments, **options):
        return processes.run(*arguments, **{"env": self.environment, "cwd": self.folder, **options})

    def start(self, *arguments, **options):
        started.append(
            processes.start(*arguments, **{"env": self.environment, "cwd": self.folder, **options})
        )
        return started[-1]

    def checkups(self):
        return checkups_in(self.run("doctor", "--json"))

    def sync(self):
        assert bring_in_step(self.store, thorough=True) == []
        return self

    def sql(self, statement, *values):
        return sql(self.url, statement, *values)

    def through(self, port):
        """The same machine, reaching its database by way of another port."""
        return Machine(self.folder, re.sub(r":\d+/", f":{port}/", self.url), self.membership)


class Team:
    """`admin` founded the fleet, and `signer` is their key."""

    def __init__(self, folder, url):
        self.folder, self.admin = folder, Machine(folder / "admin", url)
        if not (key := folder / "admin.key").exists():
            operators.set_up(self.admin.store.alone(), "admin@example.com", key=make_key(key))
        self.signer = signer_with(key, "admin@example.com")
        found_fleet(Store(self.admin.inbox, self.admin.home))
        self.admin.sync()

    def invite(self, name, operator=False, quota=2**30, connections=20):
        store = self.admin.store
        url = owner_of(store).invite(name, operator, quota, connections)
        pin = store.membership._replace(
            operator=operator, login=name, founder=founder_in(enrolled(store.ledger))
        )
        return Machine(self.folder / name, url, pin)

    def operator(self, name, roles=()):
        """A machine, and the signer who sits at it."""
        machine = self.invite(name, operator=True).sync()
        signer = operators.set_up(machine.store, f"{name}@example.com", key=make_key(machine.folder / "key"))
        operators.add_signer(self.admin.store, self.signer, signer.identity, signer.key.public_key, roles)
        return machine.sync(), signer

    def another_machine_of(self, machine, name="another"):
        return Machine(self.folder / name, machine.url, machine.membership)

    def mirrored(self, agent, path, at=None):
        """Where an operator has the agent's file, once it has come."""
        at = at or self.admin
        file = at.inbox / agent.membership.login / path.relative_to(agent.inbox)
        processes.until(lambda: at.sync() and file.exists())
        return file

    def approved(self, agent):
        """The agent's path of a receipt that it has held, and that the administrator has approved."""
        path = hold(agent.store)
        approve(self.admin.store, self.signer, self.mirrored(agent, path))
        return path

    def waiting(self, at=None):
        """The case that an agent waits on, once there is one."""

        def found():
            machine = (at or self.admin).sync()
            files = [
                file
                for file in machine.inbox.glob("*/**/*.*")
                if file.suffix != ".diff" and file.name[0] != "."
            ]
            return next(
                (case for file in files if (case := open_case(machine.store, file)).history.waiting), None
            )

        return processes.until(found, seconds=90)
