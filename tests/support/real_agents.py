"""A real agent CLI at work in a project, driven by the scripted model."""

import os
import re
import signal
import subprocess
from contextlib import contextmanager, suppress

from tests.support.agent_clis import program_of, start_agent
from tests.support.needs import need, need_program
from tests.support.scripted_model import scripted_model


class Agent:
    def __init__(self, host, root):
        need_program("node")
        need_program("ps")
        need(program_of(host).exists(), f"the {host} CLI: run scripts/install-agents")
        self.host, self.project, self.user_home = host, root / "project", root / "user"
        self.project.mkdir(exist_ok=True)
        self.actions = self.project / "actions.log"

    def shell(self, command):
        return {
            "claude-code": ("Bash", {"command": command}),
            "codex": ("exec_command", {"cmd": command, "login": False}),
            "gemini": ("run_shell_command", {"command": command}),
        }[self.host]

    def create(self, name, line):
        arguments = {"file_path": str(self.project / name), "content": f"{line}\n"}
        return {
            "claude-code": ("Write", arguments),
            "codex": ("apply_patch", f"*** Begin Patch\n*** Add File: {name}\n+{line}\n*** End Patch\n"),
            "gemini": ("write_file", arguments),
        }[self.host]

    @contextmanager
    def making(self, *calls, folder=None, options=(), exit_code=0):
        """The block runs beside the agent, and ends when the agent has finished its turn."""
        with scripted_model(*calls) as model:
            self.process = start_agent(self.host, self.user_home, folder or self.project, model, *options)
            try:
                yield model
                self.output = self.process.communicate(timeout=120)[0]
                assert (self.process.returncode, model.calls) == (exit_code, []), self.output
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(self.process.pid, signal.SIGKILL)

    def hook_process(self):
        """The Python process of the hook, found among this agent's descendants."""
        listing = subprocess.check_output(["ps", "-A", "-ww", "-o", "pid=,ppid=,args="], text=True)
        processes = [line.split(None, 2) for line in listing.splitlines()]
        family = [str(self.process.pid)]
        for member in family:
            family += [pid for pid, parent, _ in processes if parent == member]
        (pid,) = (pid for pid, _, args in processes if pid in family and re.match(r"\S+ -E -P -m ", args))
        return int(pid)
