import discolab
from discolab.cli import options
from discolab.cli.output import emit


def demo(as_json: options.Json = False) -> None:
    """Look up a sample address book among a million users."""
    result = discolab.demo()
    emit(result, as_json, passed=result.correct)
