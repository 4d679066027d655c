"""Archives one casino."""

from collections.abc import Iterator

from events.archive.run import Moved, steps
from service.house import House
from service.projections.rebuild import is_archived
from service.settings import SetupError


def archive(house: House, age_ms: int, moved: Moved) -> Iterator[None]:
    """Pauses after each segment, where the caller may stop."""
    if not house.log.catalogue.has_shelf:
        raise SetupError(
            "With your own Redis there is no archive until REDFELT_ARCHIVE_URL is set."
        )
    before, until = house.clock() - age_ms, house.log.position()
    models = house.projector.generations.live()
    # With no projector running, rows would otherwise be made only after the run, and stay.
    while models.position() < until and house.projector.step(models, until)[1]:
        yield
    yield from steps(house.log, models, before, is_archived, moved)
