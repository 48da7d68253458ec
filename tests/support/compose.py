"""The services of the compose file: rlprep's run in its image, and the others from conda-forge."""

import os
import re
import socket
import subprocess
import time
from collections.abc import Mapping

from tests.support.containers import Engine, Words
from tests.support.object_stores import KEY, SECRET
from tests.support.parts import CHECKOUT, tool
from tests.support.ports import LOOPBACK

SECRETS = {
    "POSTGRES_PASSWORD": "p@ss/word#1",
    "PREFECT_AUTH": "admin:hunter6",
    "S3_ACCESS_KEY": KEY,
    "S3_SECRET_KEY": SECRET,
}
# A container inherits none of the tests' settings, and these keep it on this machine.
_CONFINING = ("HF_ENDPOINT", "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY")
_START_SECONDS = 600


def compose_config(variables: Mapping[str, str]) -> subprocess.CompletedProcess[str]:
    program = tool("services") / "bin" / "docker-compose"
    file = ("--file", CHECKOUT / "docker" / "compose.yaml", "--env-file", os.devnull)
    return subprocess.run(
        [program, *file, "config", "--format=json"], env=variables, capture_output=True, text=True
    )


class Stack:
    """Containers share the machine's network here, so hosts become loopback and ports free ones."""

    def __init__(self, engine: Engine, services: dict, name: str, s3_port: int = 0) -> None:
        self.engine, self.services, self.folder = engine, services, engine.folder / name
        self._volumes = engine.memory / name
        self.recipes = self.folder / "recipes"
        self.recipes.mkdir(parents=True)
        self.ports = {port: self._reserve_port() for port in (4200, 4280, 5432, 8080)}
        self.ports[8333] = s3_port or self._reserve_port()
        self._prefixes: dict[str, Words] = {}
        self._processes: dict[str, subprocess.Popen[str]] = {}

    def url(self, port: int) -> str:
        return f"http://{LOOPBACK}:{self.ports[port]}"

    def output(self, name: str, *words: str) -> str:
        """Run these words as `docker compose exec` would, or else the service's own command."""
        return self.engine.output(self._command(name, words or self.services[name]["command"]))

    def start(self, name: str, entrypoint: Words = (), flags: Words = ()) -> subprocess.Popen[str]:
        words = self._command(name, [*entrypoint, *self.services[name]["command"]])
        with (self.folder / f"{name}.log").open("w") as log:
            self._processes[name] = self.engine.start([*words, *flags], stdout=log, stderr=log)
        return self._processes[name]

    def start_postgres(self) -> None:
        """With the database that its image's entrypoint makes from the service's variables."""
        env, data = self.services["postgres"]["environment"], self._volumes / "postgres"
        (secret := self.folder / "password").write_text(env["POSTGRES_PASSWORD"])
        owner = (f"--username={env['POSTGRES_USER']}", f"--pwfile={secret}")
        self.output("postgres", "initdb", "/data", *owner, "-Ascram-sha-256", "-N", "-EUTF8")
        create = f"echo 'CREATE DATABASE {env['POSTGRES_DB']}' | postgres --single -D $0 postgres"
        self.output("postgres", "sh", "-c", create, "/data")
        self.start("postgres", flags=("-D", data, "-k", ""))

    def start_seaweedfs(self) -> None:
        parts = ("master.port", "volume.port", "filer.port")
        inner = [*parts, *(f"{part}.grpc" for part in (*parts, "s3.port"))]
        self.start("seaweedfs", ["weed"], [f"-{part}={self._reserve_port()}" for part in inner])

    def wait_until_healthy(self, name: str) -> None:
        check = self._command(name, self.services[name]["healthcheck"]["test"][1:])
        deadline = time.monotonic() + _START_SECONDS
        while self.engine.run(check).returncode != 0:
            assert self._processes[name].poll() is None, self.log(name)
            assert time.monotonic() < deadline, self.log(name)
            time.sleep(1)

    def log(self, name: str) -> str:
        return (self.folder / f"{name}.log").read_text()

    def _reserve_port(self) -> int:
        """A port that Linux gives to nobody else, but on which a server may still listen."""
        holder = self.engine.enter_context(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind((LOOPBACK, 0))
        return holder.getsockname()[1]

    def _local(self, name: str, text: str) -> str:
        text = re.sub(r"0\.0\.0\.0|(?<=//)(prefect|seaweedfs)(?=:)", LOOPBACK, text)
        ports = "|".join(map(str, self.ports))
        text = re.sub(rf"(?:^|(?<=[:=]))({ports})\b", lambda at: str(self.ports[int(at[0])]), text)
        if "build" in self.services[name]:
            return text
        return re.sub(r"(?<![^=])/data$", str(self._volumes / name), text)

    def _command(self, name: str, words: Words) -> Words:
        if name not in self._prefixes:
            self._prefixes[name] = self._prefix(name)
        return [*self._prefixes[name], *(self._local(name, str(word)) for word in words)]

    def _prefix(self, name: str) -> Words:
        service = self.services[name]
        env = {
            key: LOOPBACK if value == "postgres" else self._local(name, value)
            for key, value in service["environment"].items()
        }
        if "build" in service:
            env |= {key: os.environ[key] for key in _CONFINING}
            # A named volume starts as a copy of the image's folder, which serves in its place.
            binds = [each for each in service.get("volumes", ()) if each["type"] == "bind"]
            return self.engine.container(
                env,
                *(f"--cap-drop={each}" for each in service["cap_drop"]),
                *(f"--volume={self.recipes}:{each['target']}:ro" for each in binds),
            )
        data = self._volumes / name
        env |= {"PATH": f"{tool('services') / 'bin'}:{os.defpath}", "TMPDIR": str(data)}
        # PostgreSQL refuses to run as root.
        self.engine.output(["install", "--directory", "--owner=nobody", data])
        user = ("setpriv", "--reuid=nobody") if name == "postgres" else ()
        return [*user, "env", f"--chdir={data}", *(f"{key}={value}" for key, value in env.items())]
