"""The Dockerfile and the compose file, as far as they can be tried without a container engine."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from types import SimpleNamespace

import pytest
import yaml

from dpsurvey.cli import serve
from tests.support.needs import ROOT, skip_unless
from tests.support.ports import free_port
from tests.support.postgres import PASSWORD, Postgres
from tests.support.stored import eventually

DOCKERFILE = (ROOT / "Dockerfile").read_text().replace("\\\n", "")
PUBLIC_URL = "https://survey.example.org"


def instructions(name):
    return re.findall(rf"^{name} (.*)", DOCKERFILE, re.MULTILINE)


def compose_config(**variables):
    skip_unless(shutil.which("docker-compose"), "docker-compose is not installed")
    command = ["docker-compose", "-f", "-", "config"]
    env = {"PATH": os.environ["PATH"]} | variables
    with tempfile.TemporaryDirectory() as empty, (ROOT / "compose.yaml").open() as file:
        options = {"cwd": empty, "env": env, "stdin": file}  # so that no file .env is found
        return subprocess.run(command, capture_output=True, text=True, **options)


@pytest.fixture(scope="module")
def services():
    checked = compose_config(DATABASE_PASSWORD=PASSWORD, DPSURVEY_PUBLIC_URL=PUBLIC_URL)
    assert (checked.returncode, checked.stderr) == (0, "")
    return SimpleNamespace(**yaml.safe_load(checked.stdout)["services"])


def test_compose_has_no_default_password():
    checked = compose_config(DPSURVEY_PUBLIC_URL=PUBLIC_URL)
    assert checked.returncode and "set it in the file .env" in checked.stderr


def test_only_nginx_can_reach_the_nodes_and_only_they_the_database(services):
    upstream = re.findall(r"server (127\S+) ", (ROOT / "deploy/nginx.conf").read_text())
    published = [own for node in (services.first, services.second) for own in node["ports"]]
    assert [own.removesuffix(":8000/tcp") for own in published] == upstream
    assert "ports" not in services.database
    read = {option.envvar for option in serve.command.params}
    assert services.first["environment"].keys() - read == {"PGPASSWORD"}


def test_the_images_steps_make_a_node_that_is_healthy_only_while_its_database_is(
    services, tmp_path
):
    (source := tmp_path / "src").mkdir()
    sent = re.findall("^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    for name in (own for line in instructions("COPY") for own in line.split()[:-1]):
        assert name in sent
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
    # The image's own command is run. It finds the pinned packages here, and so fetches nothing.
    site, (install, _) = tmp_path / "site", instructions("RUN")
    env = os.environ | {"PATH": f"{sys.prefix}/bin:{os.environ['PATH']}", "PYTHONPATH": str(site)}
    for flags in ("--dry-run", f"--no-deps --target {site}"):
        offline = f"{install} --quiet --no-index --no-build-isolation {flags}"
        subprocess.run(offline, shell=True, cwd=source, env=env, check=True, capture_output=True)

    settings = [own.removeprefix("--") for own in services.database["command"]]
    with Postgres(*settings) as database:
        env |= services.first["environment"]
        here = f"@127.0.0.1:{database.port}/surveys"
        env["DPSURVEY_DATABASE"] = env["DPSURVEY_DATABASE"].replace("@database/dpsurvey", here)
        (program,), arguments = (json.loads(instructions(own)[0]) for own in ("ENTRYPOINT", "CMD"))
        port = str(free_port())
        command = [site / "bin" / program, *arguments, "--host", "127.0.0.1", "--port", port]
        check = json.loads(instructions("HEALTHCHECK")[0].partition("CMD")[2].replace("8000", port))

        def health():
            return subprocess.run(check, env=env, capture_output=True).returncode

        with subprocess.Popen(command, cwd=tmp_path, env=env, stdout=subprocess.PIPE) as node:
            try:
                assert PUBLIC_URL.encode() in node.stdout.readline()
                eventually(lambda: health() == 0, 60)
                database.stop()
                eventually(lambda: health() == 1)
            finally:
                node.terminate()
