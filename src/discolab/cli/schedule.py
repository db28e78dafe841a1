from typing import Annotated

import discolab
from discolab.cli import options
from discolab.cli.options import option
from discolab.cli.output import emit


def schedule(
    contacts: Annotated[str, option("N", "Contacts in a batch.")],
    partitions: Annotated[str, option("P", "Partitions of the filter.")],
    as_json: options.Json = False,
) -> None:
    """Show how many requests each partition must get."""
    emit(discolab.schedule(contacts, partitions), as_json)
