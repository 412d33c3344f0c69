"""The last event that each host really delivered, which is the only proof that its hooks work."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from gitmem.state.table import Records


class Delivery(NamedTuple):
    time: float
    host: str
    session: str


class Deliveries(Records[Delivery]):
    """By the host's name."""

    name, row = "deliveries", Delivery

    def carry_over(self, released: Mapping[str, Any]) -> None:
        # Version 1 noted only the very last one. Its episodes tell of the other hosts.
        for row in self.database.run("SELECT max(time), host, session FROM episodes GROUP BY host"):
            self.put(row["host"], Delivery(*row))
        if last := released.get("last-capture"):
            self.put(last["host"], Delivery(**last))
