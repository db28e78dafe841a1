"""`cost`: bytes, seconds and dollars at any scale, without running anything."""

from discolab.configs import Source, configured
from discolab.costs.estimate import estimate
from discolab.costs.params import NOT_FOR_COST, CostParams
from discolab.results.models import CostResult


def cost(config: Source = None, **options: object) -> CostResult:
    """Models one client's traffic, storage and waiting, and a year of service.

    `config` is a preset's name or a TOML file, and `options` override it: those of `run`, and
    `accounting`, `network`, `change_rate`, the prices and the others in docs/costs.md.

    >>> cost("hsw23", accounting="authors").phases[0].bytes_down / 2**20
    66.0
    """
    with configured(CostParams, config, options, NOT_FOR_COST) as params:
        return CostResult(**vars(estimate(params)))
