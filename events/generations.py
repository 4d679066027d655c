"""Which read models are live. A rebuild makes a new generation beside them, then switches."""

import secrets

from events.read_models import ReadModels
from events.store import Store


class Generations:
    """Each layout has its own, so a new version never reads an older one's shapes."""

    def __init__(self, store: Store, layout: int) -> None:
        self._store = store
        self._layout = layout
        self._pointer = store.key(f"models:live:{layout}")

    def live(self) -> ReadModels:
        name = self._store.call("GET", self._pointer)
        return ReadModels(self._store, name.decode() if name else f"{self._layout}.first")

    def fresh(self) -> ReadModels:
        return ReadModels(self._store, f"{self._layout}.{secrets.token_hex(6)}")

    def switch_to(self, models: ReadModels) -> None:
        """Make these live, and drop every other generation."""
        self._store.call("SET", self._pointer, models.generation)
        kept = self._store.key(f"models:{models.generation}:")
        self._drop([key for key in self._store.keys("models:") if not key.startswith(kept)])

    def discard(self, models: ReadModels) -> None:
        self._drop(self._store.keys(f"models:{models.generation}:"))

    def _drop(self, keys: list[str]) -> None:
        keys = [key for key in keys if key != self._pointer]
        for start in range(0, len(keys), 500):
            self._store.call("UNLINK", *keys[start : start + 500])
