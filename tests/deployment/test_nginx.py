import csv
import io
import socket
from contextlib import contextmanager

import httpx
import pytest
import segno
from bs4 import BeautifulSoup
from playwright.sync_api import expect

from tests.support.api import Api, assert_refused
from tests.support.browsing import press
from tests.support.nginx import Nginx
from tests.support.organiser import NAME, PASSWORD
from tests.support.ports import free_port
from tests.support.server import ECHOING, Server, ask_in_http_1_0, impatient_server
from tests.support.stored import eventually


@contextmanager
def deployed(folder, path):
    port = free_port()
    with (
        Nginx(folder / "nginx", port, path) as nginx,
        Server(folder / "data", "--public-url", nginx.url, port=port, command=ECHOING) as app,
    ):
        yield nginx, app


@pytest.fixture(scope="module", params=["", "/research/surveys"])
def site(request, tmp_path_factory):
    with deployed(tmp_path_factory.mktemp("site"), request.param) as (nginx, server):
        yield nginx, server
        assert nginx.logs == ""


@pytest.fixture(scope="module")
def impatient_site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("impatient")
    with impatient_server(folder / "data") as app, Nginx(folder / "nginx", app.port) as nginx:
        yield nginx, app


@pytest.fixture
def api(site):
    nginx, server = site
    return Api(nginx.url, server.token, verify=nginx.trust)


def post_form(client, url, referer=None, **fields):
    page = BeautifulSoup(client.get(url).text, "html.parser")
    form = page.select_one(f"form:has([name={next(iter(fields))}])")
    fields["csrf_token"] = form.select_one("[name=csrf_token]")["value"]
    action = httpx.URL(url).join(form.get("action", ""))
    return client.post(action, data=fields, headers={"Referer": referer or url})


def test_an_organiser_gets_working_links_and_a_guarded_cookie(site, api):
    nginx, server = site
    api.open(slug="public")
    api.open(access="invitation")
    link, account = f"{nginx.url}/s/campus", {"name": NAME, "password": PASSWORD}
    with httpx.Client(verify=nginx.trust, trust_env=False, follow_redirects=True) as client:
        assert client.get(f"{nginx.url}/").url == f"{nginx.url}/admin/login"
        assert server.setup_link.startswith(f"{nginx.url}/admin/setup/")
        elsewhere = post_form(client, server.setup_link, "https://other.example/", **account)
        assert elsewhere.status_code == 400
        home = post_form(client, server.setup_link, **account)
        assert (home.status_code, str(home.url).rstrip("/")) == (200, f"{nginx.url}/admin")
        assert client.cookies
        for cookie in client.cookies.jar:
            assert cookie.secure
            assert (nginx.origin + cookie.path).startswith(f"{nginx.url}/admin")

        share = f"{nginx.url}/admin/s/public/share"
        page = BeautifulSoup(
            client.get(share, headers={"Host": "other.example"}).text, "html.parser"
        )
        assert page.find("input", value=f"{nginx.url}/s/public")
        for element in page.select("[href^='/'], [src^='/']"):
            address = nginx.origin + (element.get("href") or element["src"])
            assert address.startswith(nginx.url)
            assert client.get(address).status_code == 200
        segno.make_qr(link).save(picture := io.BytesIO(), "png", scale=16)
        assert client.get(f"{nginx.url}/admin/s/campus/qr.png").content == picture.getvalue()

        share = f"{nginx.url}/admin/s/campus/share"
        invitations = list(csv.DictReader(io.StringIO(post_form(client, share, count="1").text)))
        invitations += api.post("/invitations", {"count": 1}).json()["invitations"]
        assert [one["url"] for one in invitations] == [
            f"{link}?invitation={one['code']}" for one in invitations
        ]
        form = client.get(invitations[0]["url"])
        assert form.status_code == 200
        assert "cookie" not in form.request.headers


@pytest.mark.parametrize("where", ["server", "device"])
def test_a_respondent_answers_in_a_browser(site, api, new_page, where):
    nginx, _ = site
    api.open(slug=where, randomize_on=where)
    page, replies = new_page(ignore_https_errors=True), []
    page.on("response", replies.append)
    page.goto(f"{nginx.url}/s/{where}")
    page.get_by_role("radio", name="Moderate").check()
    press(page, "I agree, show the questions")
    page.get_by_label("Yes", exact=True).check()
    page.get_by_role("button", name="Send my answers").click()
    expect(page.get_by_text("Your response has been counted")).to_be_visible()
    assert api.read("/count")["responses"] == 1
    assert [r.url for r in replies if r.status >= 400 or not r.url.startswith(nginx.url)] == []


def test_the_app_sees_the_clients_address_and_not_the_one_that_it_claims(site):
    nginx, _ = site
    transport = httpx.HTTPTransport(verify=nginx.trust, local_address="127.0.0.7")
    with httpx.Client(transport=transport, trust_env=False) as client:
        seen = client.put(f"{nginx.url}/s/any/echo", headers={"X-Forwarded-For": "203.0.113.9"})
    assert seen.json()["client"] == "127.0.0.7"


def test_no_body_goes_through_a_temporary_file(api):
    api.open(slug="large")
    body = b'{"submission_id": "%016d", "level": "strong", "answers": {"copied": "no"}}'
    largest = [(body % number).ljust(64 << 10) for number in range(2)]
    for content in (largest[0], iter([largest[1]])):
        assert api.public.post(api.path("/responses"), content=content).status_code == 201
    assert_refused(api.public.post(api.path("/responses"), content=b" " * 300_000), 413, "64 KiB")
    upload = api.public.put("/s/any/echo", content=(bytes(1 << 20) for _ in range(200)))
    assert upload.json()["bytes"] == 200 << 20


def test_those_checks_catch_a_configuration_that_spools_and_logs(shared_server, tmp_path):
    careless = ["client_body_buffer_size 128k;", "proxy_request_buffering off;"]
    careless += ["error_log /dev/null emerg;"]
    with Nginx(tmp_path / "nginx", shared_server.port, leave_out=careless) as nginx:
        api = Api(nginx.url, "none", verify=nginx.trust)
        assert api.public.post("/s/any", content=b" " * 60_000).status_code == 500
        assert "client: 127.0.0.1" in nginx.logs


def test_a_download_that_stalls_past_the_wait_is_a_transfer_error(impatient_site):
    nginx, server = impatient_site
    url = f"{nginx.url}/s/slow/download"
    with httpx.stream("GET", url, verify=nginx.trust, trust_env=False, timeout=60) as response:
        eventually(lambda: "slow made" in server.log)
        with pytest.raises(httpx.RemoteProtocolError, match="incomplete chunked read"):
            response.read()


def test_a_download_that_fails_midway_is_a_transfer_error(impatient_site):
    nginx, _ = impatient_site
    with httpx.Client(base_url=nginx.url, verify=nginx.trust, trust_env=False) as client:
        assert len(client.get("/s/any/download?mib=30", timeout=60).content) == 30 << 20
        with pytest.raises(httpx.RemoteProtocolError, match="incomplete chunked read"):
            client.get("/s/any/download?fail_after=30", timeout=60)


@pytest.mark.parametrize(
    ("query", "status", "mib"), [("mib=8", 200, 8), ("mib=9", 505, 0), ("fail_after=7", 500, 0)]
)
def test_http_1_0_gets_a_download_with_its_length_or_not_at_all(impatient_site, query, status, mib):
    nginx, _ = impatient_site
    plain = socket.create_connection(("127.0.0.1", nginx.port), timeout=60)
    with nginx.trust.wrap_socket(plain, server_hostname="127.0.0.1") as connection:
        reply = ask_in_http_1_0(connection, f"/s/any/download?{query}")
        assert (reply.status, int(reply.headers["Content-Length"]) >> 20) == (status, mib)
        assert len(reply.read()) >> 20 == mib


def test_nothing_is_logged_while_the_app_is_down_and_http_leads_to_https(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with Nginx(tmp_path / "nginx", deaf.getsockname()[1]) as nginx:
            down = httpx.get(f"{nginx.url}/s/a?invitation=i1", verify=nginx.trust, trust_env=False)
            plain = httpx.get(f"http://127.0.0.1:{nginx.plain_port}/s/a?x=1", trust_env=False)
    assert (down.status_code, nginx.logs) == (502, "")
    assert plain.headers["Location"] == "https://survey.example.org/s/a?x=1"
