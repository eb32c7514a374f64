"""Runs a real client in a clean environment, and checks that it followed the script."""

import contextlib
import os
import signal
import subprocess
import threading
from dataclasses import dataclass

TIMEOUT = 240


@dataclass
class Run:
    """`heard[n]` is what was new to the model when it took step n; `contexts[n]` is all that it had."""

    printed: str
    heard: list[str]
    contexts: list[str]


class Client:
    def __init__(self, packages, model, repo, home):
        self.program = next(packages.glob(self.program_pattern), None)
        self.model, self.repo, self.home = model, repo, home

    def install(self, *options):
        self.repo.spawn("install", "--yes", "--runtime", self.name, *options)

    def run(self, prompt, *script, cwd=None, options=()):
        """One headless session, in which the model must take exactly the steps of the script."""
        self.model.follow(script)
        printed = self.converse(prompt, cwd, options)
        assert not self.model.faults, "\n".join(self.model.faults)
        assert not self.model.script, f"the session ended early:\n{printed}"
        return Run(printed, self.model.heard, self.model.contexts)

    def converse(self, prompt, cwd, options):
        with self.process([*self.arguments(), prompt, *options], cwd) as process:
            printed, errors = process.communicate("")
        assert process.returncode == 0, printed + errors
        return printed

    @contextlib.contextmanager
    def process(self, arguments, cwd=None):
        proxies = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"), self.model.url)
        usual = {"PATH": os.environ["PATH"], "HOME": str(self.home), "NO_PROXY": "127.0.0.1", **proxies}
        with subprocess.Popen(
            [self.program, *arguments],
            cwd=cwd or self.repo.path,
            env=usual | self.environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            start_new_session=True,
        ) as process:

            def end():
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)

            watchdog = threading.Timer(TIMEOUT, end)
            watchdog.start()
            try:
                yield process
            finally:
                watchdog.cancel()
                end()
