"""What to show of `certify`."""

from collections.abc import Iterator

from discolab.report.blocks import Block, Grid
from discolab.report.views import blocks_of
from discolab.results.servers import Certificates


@blocks_of.register
def _certificates(result: Certificates) -> Iterator[Block]:
    yield f"Test certificates for {', '.join(result.hosts)}, valid for {result.days} days."
    rows = [
        [result.ca, "discover --ca", "no"],
        [result.offline, "serve --role offline --cert", "yes"],
        [result.online, "serve --role online --cert", "yes"],
    ]
    yield Grid("Files", ["file", "for", "secret"], rows)
