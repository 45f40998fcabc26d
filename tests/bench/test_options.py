"""The command line's defaults and refusals."""

import pytest

from bench.contestants import PEERS
from bench.options import parse


def test_the_default_is_orders_with_no_peers():
    options = parse([])
    assert (options.trials, options.against, options.speech) == (["orders"], [], None)


def test_trials_may_stand_on_either_side_of_an_option():
    options = parse(["echo", "--peers", "digits"])
    assert (options.trials, options.against) == (["echo", "digits"], PEERS)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["order"], "not one of orders"), (["--turns", "0"], "1 or more"), (["--webhook", "/voice"], "on this machine")],
)
def test_a_wrong_argument_is_explained(arguments, message, capsys):
    with pytest.raises(SystemExit):
        parse(arguments)
    assert message in capsys.readouterr().err
