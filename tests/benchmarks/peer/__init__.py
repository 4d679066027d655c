"""Red Dog on the `eventsourcing` library: what Redfelt is measured against."""
