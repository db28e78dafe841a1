"""What discolab-client prints, checked before it is believed."""

from collections.abc import Sequence
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from discolab.errors import InputError, ProtocolError
from discolab.ledger import Cost
from discolab.phones.interface import CLIENT, Phone
from discolab.phones.processes import shown

_BAD_INPUT = 2
_SIGNALLED = 128
_COUNT_LIMIT = 2**64  # The client's own; sums of such amounts stay finite.

_Text = Annotated[str, AfterValidator(shown)]
_Count = Annotated[int, Field(ge=0, lt=_COUNT_LIMIT)]


def _plausible(cost: Cost) -> Cost:
    amounts = (cost.round, cost.seconds, cost.cpu_seconds, cost.bytes_sent)
    if not all(0 <= amount < _COUNT_LIMIT for amount in amounts):
        raise ValueError("it has an amount that is negative or too large")
    return cost


class _Printed(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Machine(_Printed):
    processor: _Text
    cores: _Count
    architecture: _Text
    aes_backend: _Text
    temperature_celsius: float | None = None
    battery_percent: float | None = None


class SelfTest(_Printed):
    passed: bool


class Contact(_Printed):
    number: str


class Report(_Printed):
    matches: tuple[Contact, ...]
    undetermined: tuple[Contact, ...]
    contact_count: _Count
    costs: Annotated[tuple[Annotated[Cost, AfterValidator(_plausible)], ...], Field(min_length=1)]
    shortcuts: tuple[_Text, ...]
    client_state_bytes: _Count
    peak_rss_bytes: _Count
    machine: Machine


P = TypeVar("P", bound=_Printed)


def ask(phone: Phone, kind: type[P], arguments: Sequence[str], seconds: float) -> P:
    done = phone.run_client([*arguments, "--json"], seconds)
    where = f"{CLIENT} on {phone.name}"
    if done.status < 0 or done.status > _SIGNALLED:
        raise ProtocolError(
            f"{where} was ended by signal {abs(done.status) % _SIGNALLED}; "
            "if it ran out of memory, use fewer users or contacts"
        )
    if done.status:
        error = InputError if done.status == _BAD_INPUT else ProtocolError
        raise error(f"{where} failed: {done.complaint.removeprefix('Error: ')}")
    try:
        return kind.model_validate_json(done.output)
    except ValidationError as error:
        first = error.errors()[0]
        fault = shown(" ".join([*map(str, first["loc"]), first["msg"]]))
        raise ProtocolError(
            f"{where} printed no report ({fault}); build it again with `make android`"
        ) from None


def self_test(phone: Phone, seconds: float) -> None:
    if not ask(phone, SelfTest, ["--selftest"], seconds).passed:
        raise ProtocolError(f"{CLIENT} on {phone.name} failed its self-test")
