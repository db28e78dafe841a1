"""The link between a client and its servers."""

import tomllib
from dataclasses import dataclass
from functools import cache

from discolab.configs import PRESETS
from discolab.costs.params import Deployment
from discolab.errors import nearest
from discolab.params import ParameterError
from discolab.quantities import parse_quantity


@dataclass(frozen=True)
class Link:
    download: float
    """Bits a second, shared by both servers."""
    upload: float
    rtt: float

    def seconds(self, *, up: float = 0, down: float = 0, round_trips: float = 0) -> float:
        """For that many bytes each way, with no slow start and no loss."""
        return 8 * up / self.upload + 8 * down / self.download + round_trips * self.rtt


@cache
def link_presets() -> dict[str, Link]:
    links: dict[str, Link] = {}
    for name, entry in tomllib.loads((PRESETS / "networks" / "papers.toml").read_text()).items():
        down, up = (parse_quantity(entry[way], "bits a second") for way in ("download", "upload"))
        link = Link(down, up, parse_quantity(entry["rtt"], "seconds"))
        links |= dict.fromkeys((entry.get("alias", name), name), link)
    return links


def link_of(params: Deployment) -> Link | None:
    """The preset, with any figure given in its place. None if there is no link to model."""
    given = {
        name: value
        for name in ("download", "upload", "rtt")
        if (value := getattr(params, name)) is not None
    }
    if params.network is not None:
        if params.network not in link_presets():
            way_out = nearest(params.network, link_presets())
            raise ParameterError(f"network is {params.network!r:.80}; {way_out}", "network")
        return Link(**vars(link_presets()[params.network]) | given)
    if not given:
        return None
    if params.download is None:
        name = next(iter(given))
        raise ParameterError(f"{name} needs a link; also give network or download", name)
    return Link(params.download, params.upload or params.download, params.rtt or 0.0)
