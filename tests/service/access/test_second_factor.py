from types import SimpleNamespace

import pytest

from dpsurvey.service.access import second_factor
from tests.support import site
from tests.support.organiser import NAME, PASSWORD
from tests.support.second_factors import app_offered, turn_on
from tests.support.stored import folder_bytes, run

NOW = 1_800_000_015


@pytest.fixture
def factor(organiser, monkeypatch):
    """The first account's app and recovery codes, five minutes after it turned them on."""
    clock = SimpleNamespace(time=lambda: NOW - 300)
    monkeypatch.setattr(second_factor, "time", clock)
    phone, codes = turn_on(organiser, at=NOW - 300)
    clock.time = lambda: NOW
    return SimpleNamespace(phone=phone, codes=codes)


def with_code(app, code):
    return site.sign_in(app).press("Sign in", {"code": code})


def test_it_is_on_only_once_the_password_and_a_code_are_right(app, organiser):
    elsewhere, phone = site.sign_in(app), app_offered(organiser)
    for fields in ({"code": "12345", "current": PASSWORD}, {"code": phone.now(), "current": "no"}):
        assert organiser.press("Turn it on", fields).status == 422
    assert site.is_in(elsewhere) and site.is_in(site.sign_in(app))
    assert app_offered(organiser).secret == phone.secret
    _, codes = turn_on(organiser)
    assert len(set(codes)) == 10
    assert [own.text for own in organiser.resend().page.select("#codes code")] == codes
    assert site.is_in(organiser) and not site.is_in(elsewhere)
    assert not site.is_in(site.sign_in(app))


@pytest.mark.parametrize(("seconds", "is_in"), [(-60, 0), (-30, 1), (0, 1), (30, 1), (60, 0)])
def test_a_code_may_be_one_step_off(app, factor, seconds, is_in):
    code = factor.phone.at(NOW + seconds)
    assert site.is_in(with_code(app, f"{code[:3]} {code[3:]}")) == is_in


def test_no_code_works_twice(app, factor):
    for code in (factor.phone.at(NOW), factor.codes[0].upper()):
        assert [site.is_in(with_code(app, code)) for _ in range(2)] == [True, False]
    assert not site.is_in(with_code(app, factor.phone.at(NOW - 30)))


def test_recovery_codes_are_stored_as_hashes_and_their_use_is_logged(app, organiser, factor, data):
    with_code(app, factor.codes[3])
    assert "9 recovery codes left" in organiser.visit("/admin/second-factor").text
    assert "use recovery code" in organiser.visit("/admin/log").text
    stored = folder_bytes(data)
    assert not any(
        own.replace("-", gap).encode() in stored for own in factor.codes for gap in ("", "-")
    )


def test_guessing_is_slowed_even_by_somebody_who_has_the_password(app, factor):
    assert [with_code(app, "٠١٢٣٤٥").status for _ in range(6)] == [422] * 5 + [429]
    assert not site.is_in(with_code(app, factor.phone.at(NOW)))


def test_a_code_is_no_use_once_the_password_that_led_to_it_is_changed(app, factor, data):
    halfway = site.sign_in(app)
    run("account", "reset", NAME, "--data", data, typed="quite another password")
    assert not site.is_in(halfway.press("Sign in", {"code": factor.phone.at(NOW)}))


def test_turning_it_off_takes_the_password_and_a_code(app, organiser, factor):
    organiser.visit("/admin/second-factor")
    for code, password in (("12345", PASSWORD), (factor.codes[0], "wrong")):
        assert organiser.press("Turn it off", {"code": code, "current": password}).status == 422
    organiser.press("Turn it off", {"code": factor.codes[0], "current": PASSWORD})
    assert site.is_in(site.sign_in(app))


def test_the_command_line_removes_it_only_when_asked(app, factor, data):
    for flags, is_in in (([], False), (["--remove-second-factor"], True)):
        run("account", "reset", NAME, *flags, "--data", data, typed=PASSWORD)
        assert site.is_in(site.sign_in(app)) == is_in
