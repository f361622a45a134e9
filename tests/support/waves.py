"""Running a survey again."""


def next_wave(api, slug, **changes):
    """Make the next wave, change its definition, and open it. `api` then acts on it."""
    made = api.post("/waves", {"slug": slug}).raise_for_status().json()
    api.slug = slug
    kept = {name: own for name, own in made.items() if name not in ("state", "simulated", "wave")}
    api.http.put(api.path(), json=kept | changes).raise_for_status()
    api.post("/open").raise_for_status()
