import numpy as np
import pytest
from support import Deployment, random_table

from discolab import InputError, ProtocolError
from discolab.arrays import Edits
from discolab.net.messages import Kind, Message, Stamp
from discolab.task import Task
from discolab.updates.interface import ChangeSize

STRATEGIES = ["in-place", "rebuild"]


@pytest.mark.parametrize("updates", STRATEGIES)
def test_a_client_follows_joins_and_departures_at_the_declared_cost(updates):
    deployment = Deployment(range(100), design={"updates": updates, "partitions": 4})
    assert deployment.discover([0, 1, 120]) == [0, 1]
    joins = deployment.filter.insert(deployment.items(range(100, 170)), Task())
    _, departures = deployment.filter.erase(deployment.items([0]), Task())
    edits = Edits(*map(np.concatenate, zip(joins, departures, strict=True)))
    deployment.client.follow(deployment.publish(edits))
    assert deployment.discover(list(range(200)), 200) == list(range(1, 170))

    setting = deployment.setting
    change = ChangeSize(edits=len(edits.rows), row_bytes=12, setup_bytes=setting.setup_bytes())
    counted = sum(c.bytes_sent for c in deployment.ledger.costs() if c.phase == "update")
    assert counted == pytest.approx(setting.updates.cost(change), abs=20 * (updates == "rebuild"))


@pytest.mark.parametrize("updates", STRATEGIES)
def test_one_of_two_members_with_equal_tag_and_buckets_outlasts_the_other(updates):
    design = {"updates": updates, "tag_bits": 4}
    places = (Deployment([], 4, design=design).items(range(200)) % np.uint64([16, 4])).tolist()
    stays, leaves = [n for n, place in enumerate(places) if place == places[0]][:2]
    deployment = Deployment([stays, leaves], 4, design=design)
    _, edits = deployment.filter.erase(deployment.items([leaves]), Task())
    deployment.client.follow(deployment.publish(edits))
    assert deployment.discover([stays]) == [stays]


@pytest.mark.parametrize(
    ("rows", "width", "fault"), [([1], 16, "16 bytes, and a row has 12"), ([64], 12, "outside")]
)
def test_an_edit_that_does_not_fit_leaves_the_version_and_the_hints(rows, width, fault):
    deployment = Deployment(range(100), design={"partitions": 4})
    parts = deployment.setting.updates.announce(Edits(np.array(rows), random_table(1, width)))
    with pytest.raises(InputError, match=fault):
        deployment.client.follow(Message(Kind.UPDATE, Stamp(bytes(16), 2), parts).encode())
    assert deployment.client.stamp.version == 1
    assert deployment.discover(list(range(200)), 200) == list(range(100))


def test_a_client_that_missed_an_update_is_refused_by_the_servers():
    deployment = Deployment(range(100))
    deployment.publish(deployment.filter.insert(deployment.items([100]), Task()))
    with pytest.raises(ProtocolError, match=r"for version 1 .* expected version 2"):
        deployment.discover([100])
