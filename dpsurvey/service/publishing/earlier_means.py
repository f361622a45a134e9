"""Wording the means in releases that an earlier version stored without their wording."""

from typing import TypeVar

from dpsurvey.model import wording
from dpsurvey.model.releases import Release, ReleasedSubgroup
from dpsurvey.model.survey import Survey

Shown = TypeVar("Shown", Release, ReleasedSubgroup)


def with_wording(survey: Survey, release: Release) -> Release:
    bounds = survey.question(release.question).bounds
    if not bounds or not release.mean or "wording" in release.mean.model_fields_set:
        return release
    # Such an interval was for the clipped answers, and says nothing of the real mean.
    clipped = any(
        g.clipped_at is not None and g.clipped_at < bounds.high for g in release.groups or ()
    )

    place = bounds.place

    def worded(shown: Shown) -> Shown:
        if (mean := shown.mean) is None:
            return shown
        places = map(place, (mean.estimate, mean.low, mean.high))
        word = "too_few" if clipped else wording.of_mean(*places)
        return shown.model_copy(update={"mean": mean.model_copy(update={"wording": word})})

    subgroups = {"by": list(map(worded, release.by))} if release.by else {}
    return worded(release).model_copy(update=subgroups)
