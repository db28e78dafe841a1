"""The commands that a sweep can repeat."""

import threading
from typing import Any

from discolab.costs.estimate import estimate
from discolab.costs.links import link_named, link_of
from discolab.costs.params import COST_ONLY, NOT_FOR_COST, RUN_ONLY, CostParams
from discolab.costs.profiles import default_profile, find_profile
from discolab.costs.protocols import check_name
from discolab.machine import usable_cores
from discolab.params import RunParams, SimulateParams, Sizes
from discolab.registry import SHELVES, SIMULATED_UPDATES, assemble, combination_of
from discolab.results.models import CostResult
from discolab.service.in_memory import DATABASE_OPTIONS, LastDatabase
from discolab.simulation.scaling import memory_for as simulation_memory
from discolab.simulation.scaling import scale_for
from discolab.studies.run import memory_for, play, real_users_of
from discolab.sweeps.kind import Kind, Needs, Options

_PYTHON_BYTES = 2**27
_COST_SECONDS = 0.001
_INSERTION_SECONDS = 5e-8

_worker = threading.local()


def _run(options: Options, seed: int) -> dict[str, Any]:
    last = vars(_worker).setdefault("database", LastDatabase())
    return play(RunParams.of({**options, "seed": seed}), last=last).to_dict()


def _needs_of_run(options: Options) -> Needs:
    params = RunParams.of(options)
    assembly = assemble(params)
    memory = memory_for(assembly.setting_for(params.users), params)
    sizes = {
        key: getattr(params, key) for key in Sizes.model_fields.keys() & params.model_fields_set
    }
    threads = min(params.threads, usable_cores())
    costs = estimate(CostParams.of({**sizes, "threads": threads})).costs
    real_share = real_users_of(params, assembly.oprf) / max(1, params.users)
    shared = own = 0.0
    for cost in costs:
        if cost.phase == "server_setup":
            shared += cost.seconds * (real_share if cost.step == "prf" else 1)
        else:
            own += cost.seconds * (1 if cost.phase == "client_setup" else params.rounds)
    return Needs(own, _PYTHON_BYTES + sum(memory.values()), shared)


def _check_name_for_run(key: str, name: str) -> None:
    if key == "protocol":
        combination_of(name)
    elif key == "network":
        link_named(name)
    elif shelf := SHELVES.get(key):
        shelf.find(name)


def _cost(options: Options, seed: int) -> dict[str, Any]:
    return CostResult(**vars(estimate(CostParams.of(options)))).to_dict()


def _needs_of_cost(options: Options) -> Needs:
    return Needs(_COST_SECONDS, _PYTHON_BYTES)


def _check_name_for_cost(key: str, name: str) -> None:
    if key == "network":
        link_of(CostParams.of({key: name}))
    elif key == "machine":
        find_profile(name)
    else:
        check_name(key, name)


class _SimulatePoint(SimulateParams):
    strategy: str = "in-place"


def _simulate(options: Options, seed: int) -> dict[str, Any]:
    from discolab.studies.simulate import simulate  # Loading numba takes half a second.

    # A sweep's repeats are its trials.
    defaults = {"strategy": _SimulatePoint().strategy, "trials": 1}
    return simulate(**{**defaults, **options}, seed=seed, progress=False).to_dict()


def _needs_of_simulate(options: Options) -> Needs:
    params = _SimulatePoint.of({"trials": 1, **options})
    inserted = params.users / scale_for(params) * (1 + params.rate * params.days)
    memory = _PYTHON_BYTES + sum(simulation_memory(params).values())
    return Needs(
        params.trials * (inserted * _INSERTION_SECONDS + params.days * _COST_SECONDS), memory
    )


def _check_name_for_simulate(key: str, name: str) -> None:
    if key == "strategy":
        SIMULATED_UPDATES.find(name)
    _check_name_for_run(key, name)


def _own_profile() -> Options:
    return {"machine": default_profile()}


KINDS = {
    "run": Kind(
        name="run",
        params=RunParams,
        execute=_run,
        needs=_needs_of_run,
        check_names=_check_name_for_run,
        timed=True,
        shared=DATABASE_OPTIONS,
        ignored=COST_ONLY,
    ),
    "cost": Kind(
        name="cost",
        params=CostParams,
        execute=_cost,
        needs=_needs_of_cost,
        check_names=_check_name_for_cost,
        chunk=250,
        ignored=NOT_FOR_COST,
        defaults=_own_profile,
    ),
    "simulate": Kind(
        name="simulate",
        params=_SimulatePoint,
        execute=_simulate,
        needs=_needs_of_simulate,
        check_names=_check_name_for_simulate,
        ignored=(*RUN_ONLY, *COST_ONLY, "padding"),
    ),
}
