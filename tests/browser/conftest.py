import secrets

import pytest


@pytest.fixture
def live(shared_server):
    """Opens a survey under an address of its own; gives its API client and its link."""

    def open_survey(*questions, **settings):
        api = shared_server.api()
        api.open(*questions, slug=f"s{secrets.token_hex(4)}", **settings)
        return api, f"{shared_server.url}/s/{api.slug}"

    return open_survey
