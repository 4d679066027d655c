"""An append-only, hash-chained log on Redis. It knows nothing of casinos."""
