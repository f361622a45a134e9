import secrets

from dpsurvey.privacy.randomized_response import DRAW_BITS, DRAW_RANGE, randomizer, report_each


def test_each_item_gets_its_own_bits_and_the_report_that_it_would_get_alone(monkeypatch):
    items = [(randomizer(1, outcomes), 1) for outcomes in (2, 7, 3, 7, 2)]
    slots = [item.slot for item, _ in items]
    draws = [slots[0] - 1, 3 * slots[1], DRAW_RANGE - 1, 0, slots[4]]
    together = sum(draw << DRAW_BITS * place for place, draw in enumerate(draws))
    supply = {DRAW_BITS * 5: [together], DRAW_BITS: draws}
    monkeypatch.setattr(secrets, "randbits", lambda bits: supply[bits].pop(0))
    assert report_each(items) == [item.report(truth) for item, truth in items] == [0, 5, 1, 2, 1]
