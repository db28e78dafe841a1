"""What all results share."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from discolab.ledger import Cost

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


class Result:
    @property
    def failure(self) -> str | None:
        """The check that failed, if one did. The command then exits with status 1."""
        return None

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints. Units are bytes and seconds."""
        return {name: _plain(value) for name, value in vars(self).items() if name[0] != "_"}

    def to_pandas(self) -> "pd.DataFrame":
        """The main table of the result."""
        import pandas as pd

        kind, rows = self._main_table()
        columns = [field.name for field in dataclasses.fields(kind)]
        return pd.DataFrame([_plain(row) for row in rows], columns=columns)

    def __str__(self) -> str:
        from discolab.report.terminal import to_text

        return to_text(self)

    def __repr__(self) -> str:
        from discolab.report.views import view

        return f"<{type(self).__name__}: {next(view(self))}>"

    def _repr_html_(self) -> str:
        from discolab.report.html import to_html

        return to_html(self)

    def _main_table(self) -> tuple[type[Any], Sequence[object]]:
        """The class of the rows, and the rows."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True, repr=False)
class Costed(Result):
    costs: tuple[Cost, ...]
    shortcuts: tuple[str, ...]
    """In words, each way in which this was less than the real thing."""

    def plot(self) -> "Sequence[Axes]":
        """Time and traffic, by step and party."""
        from discolab.report.plots.costs import plot_costs

        return plot_costs(self.costs)

    def _main_table(self) -> tuple[type[Any], Sequence[object]]:
        return Cost, self.costs


def _plain(value: object) -> object:
    if value is None or isinstance(value, (str, int, float)):
        return value
    if dataclasses.is_dataclass(value):
        value = vars(value)
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, tuple) else value
