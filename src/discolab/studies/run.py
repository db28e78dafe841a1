"""`run`: invent users and contacts, play every party, and check the outcome."""

import os
from dataclasses import dataclass

import numpy as np

from discolab.arrays import Flags, PhoneNumbers
from discolab.configs import configured
from discolab.costs.params import Deployment, Goal
from discolab.errors import InputError
from discolab.ledger import Ledger
from discolab.machine import describe_machine, peak_rss_bytes, require_memory
from discolab.params import RunParams
from discolab.protocols.disco.client import Client, Outcome
from discolab.protocols.disco.setting import Padding, Setting
from discolab.registry import assemble
from discolab.report.progress import progress_bars
from discolab.results.runs import RunResult
from discolab.runner import Runner
from discolab.scheduling import paper_queries_per_partition, queries_per_partition
from discolab.service.in_memory import serve_in_memory
from discolab.service.local import IN_ONE_PROCESS, memory_needs
from discolab.task import SEED_BYTES
from discolab.units import counted, format_count

# Invented numbers lie under +999, a country code that nobody has.
_FIRST_USER = 999 * 10**13
_FIRST_STRANGER = _FIRST_USER + 5 * 10**12
_STRANGERS = 10**12

_COST_ONLY = (*Deployment.model_fields, *Goal.model_fields)


def run(
    config: str | os.PathLike[str] | None = None, *, progress: bool = True, **options: object
) -> RunResult:
    """Runs the protocol on invented users and contacts, about half of which are registered.

    `config` is a preset's name or a TOML file, and `options` override it: `users`, `contacts`,
    `oprf`, `pir`, `partitions`, `hint_factor`, `rounds`, `seed`, `threads` and the others in
    docs/reference.md.

    >>> run(users="2^12", contacts=10, oprf="none").correct
    True
    """
    with configured(RunParams, config, options, _COST_ONLY) as params:
        params.partitions_for(params.buckets_for(params.users))
    assembly = assemble(params)
    machine = describe_machine()
    real_users = _real_users(params, assembly.oprf.real_users)
    users, filler_users = range(_FIRST_USER, _FIRST_USER + real_users), params.users - real_users
    runner, ledger = Runner(params.threads, params.seed, progress_bars(progress)), Ledger()

    setting, channel, stamp = serve_in_memory(
        assembly,
        users,
        filler_users,
        lambda candidate: _require_memory(candidate, params),
        runner,
        ledger,
    )
    client = Client(setting, stamp, channel, runner, ledger)
    client.set_up()
    padding = _padding(params, setting)
    tally = _discover_rounds(client, params, users, padding, runner)

    resolved = {"partitions": setting.partitions, "real_users": real_users, **vars(padding)}
    return RunResult(
        params=params.model_dump() | resolved | {"buckets": setting.filter.buckets},
        correct=tally.false_positives + tally.false_negatives + tally.undetermined == 0,
        match_count=tally.match_count,
        false_positives=tally.false_positives,
        false_negatives=tally.false_negatives,
        undetermined=tally.undetermined,
        filler_users=filler_users,
        costs=ledger.costs(),
        shortcuts=(*_shortcuts(params, setting, real_users), *tally.shortcuts, IN_ONE_PROCESS),
        client_state_bytes=client.memory_bytes(),
        peak_rss_bytes=peak_rss_bytes(),
        machine=machine,
    )


def _real_users(params: RunParams, unasked: int) -> int:
    if params.real_users is None:
        return min(params.users, unasked)
    if params.real_users > params.users:
        raise InputError(
            f"real_users is {format_count(params.real_users)}; it must be at most users, "
            f"which is {format_count(params.users)}"
        )
    return params.real_users


def _padding(params: RunParams, setting: Setting) -> Padding:
    rule = paper_queries_per_partition if params.padding == "paper" else queries_per_partition
    return Padding(params.batch, rule(params.batch, setting.partitions))


def _require_memory(setting: Setting, params: RunParams) -> None:
    needs = memory_needs(setting, _padding(params, setting), params.threads, indexed=params.index)
    needs["the filter"] = setting.filter.buckets * setting.filter.row_bytes
    require_memory(needs, "use fewer users, partitions or contacts, or a larger machine")


@dataclass
class _Tally:
    match_count: int = 0
    false_positives: int = 0
    false_negatives: int = 0
    undetermined: int = 0
    shortcuts: tuple[str, ...] = ()

    def add(self, outcome: Outcome, expected: Flags) -> None:
        self.match_count = int(np.sum(outcome.registered))
        self.false_positives += int(np.sum(outcome.registered & ~expected))
        self.false_negatives += int(np.sum(expected & ~outcome.registered & ~outcome.undetermined))
        self.undetermined += int(np.sum(outcome.undetermined))
        self.shortcuts = tuple(dict.fromkeys(self.shortcuts + outcome.shortcuts))


def _discover_rounds(
    client: Client, params: RunParams, users: range, padding: Padding, runner: Runner
) -> _Tally:
    random = np.random.default_rng(int.from_bytes(runner.random_bytes(SEED_BYTES)))
    tally = _Tally()
    with runner.repeating("Discovering", params.rounds) as rounds:
        for _ in rounds:
            contacts = _invent_contacts(params.contacts, len(users), random)
            expected = np.array([number in users for number in contacts.tolist()], dtype=bool)
            if params.index:
                client.index_hints()
            tally.add(client.discover(contacts, padding), expected)
    return tally


def _invent_contacts(count: int, real_users: int, random: np.random.Generator) -> PhoneNumbers:
    friends = min((count + 1) // 2, real_users)
    numbers = np.concatenate(
        [
            _FIRST_USER + random.choice(real_users, friends, replace=False),
            _FIRST_STRANGER + random.choice(_STRANGERS, count - friends, replace=False),
        ]
    )
    return random.permutation(numbers).astype(np.uint64)


def _shortcuts(params: RunParams, setting: Setting, real_users: int) -> list[str]:
    shortcuts = list(setting.shortcuts)
    if real_users < params.users:
        shortcuts.append(
            f"Filler: {counted(real_users, 'user')} went through the PRF and the other "
            f"{params.users - real_users:,} are random tags, which look the same to everyone. "
            "The time of the PRF for all of them is modelled."
        )
    if setting.filter.buckets > params.buckets_for(params.users):
        shortcuts.append(
            f"Larger filter: not everyone fitted, so it grew to {setting.filter.buckets:,} buckets."
        )
    if params.seed is not None:
        shortcuts.append("Seeded: every key follows from the seed, so none is secret.")
    return shortcuts
