import os
import subprocess
import sys

import httpx

from tests.support.needs import ROOT
from tests.support.organiser import NAME, PASSWORD
from tests.support.server import Server


def test_wheel_serves_with_its_templates_static_files_and_translations(tmp_path):
    def run(*arguments):
        subprocess.run([sys.executable, "-m", *arguments], check=True, capture_output=True)

    # Through a source distribution, as a package index would have it.
    run("build", "--no-isolation", "--outdir", tmp_path, ROOT)
    site = tmp_path / "site"
    run("pip", "install", "--no-deps", "--no-index", "--target", site, *tmp_path.glob("*.whl"))
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    where = [sys.executable, "-c", "from dpsurvey.web import assets; print(assets.TEMPLATES)"]
    assert subprocess.check_output(where, text=True, **options).startswith(str(site))

    command = (sys.executable, site / "bin" / "dpsurvey")
    with Server(tmp_path / "data", "--demo", command=command, **options) as server:
        api = server.api()
        api.open(language="es")
        assert "nivel de privacidad" in api.public.get("/s/campus").text
        assert "--accent" in api.public.get("/static/style.css").text
        for path in ("/s/demo", "/s/demo/results"):
            assert "respondents are simulated" in api.public.get(path).text
        with httpx.Client(follow_redirects=True, trust_env=False) as organiser:
            token = organiser.get(server.setup_link).text.split('name="csrf_token" value="')[1]
            form = {"csrf_token": token.split('"')[0], "name": NAME, "password": PASSWORD}
            assert "Academic integrity" in organiser.post(server.setup_link, data=form).text
