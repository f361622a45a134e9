"""The translated results in a browser, on a phone and on paper."""

import secrets

from dpsurvey.store import open_store
from tests.support.browsing import PHONE, check_page, follow
from tests.support.every_release import publish_everything, publish_study


def test_a_reader_switches_language_and_each_fits_a_phone(shared_server, new_page):
    api, store, page = shared_server.api(), open_store(shared_server.data), new_page()
    publish_everything(api, store, "delta", f"s{secrets.token_hex(4)}")
    store.close()
    page.goto(f"{shared_server.url}/s/{api.slug}/results")
    for name, kicker in [
        ("Español", "Resultados de la encuesta"),
        ("中文", "问卷结果"),
        ("Français", "Résultats de l’enquête"),
        ("العربية", "نتائج الاستبيان"),
    ]:
        follow(page, name)
        assert page.locator(".kicker").text_content() == kicker
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], name
    check_page(page, "results-arabic")
    assert page.context.cookies() == []


def test_a_reader_goes_from_wave_to_wave_in_their_own_language(shared_server, new_page):
    api, store, page = shared_server.api(), open_store(shared_server.data), new_page()
    publish_study(api, store, slug := f"s{secrets.token_hex(4)}")
    store.close()
    page.goto(f"{shared_server.url}/s/{api.slug}/results?lang=ar")
    check_page(page, "waves-arabic")
    page.locator(".waves a").first.click()
    page.wait_for_url(f"**/s/{slug}/results?lang=ar")
    assert page.locator("#question-view .trend tbody tr").count() == 3
