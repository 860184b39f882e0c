"""The shuffle between plain tasks."""

import pytest

from mxdask.execution.scheduler import compute
from mxdask.execution.tasks import exchange, graph_of, task


def addressed(sender, receivers):
    return [[(sender, receiver)] for receiver in range(receivers)]


def flattened(lists):
    return [item for items in lists for item in items]


@pytest.mark.parametrize("receivers", [1, 32, 33, 1100])
def test_each_receiver_gets_its_items_in_the_order_of_the_senders(receivers):
    senders = [task("send", addressed, sender, receivers) for sender in range(9)]
    incoming = exchange("items", senders, receivers, flattened)
    found = compute([task("receive", flattened, items) for items in incoming])
    assert found == [[(sender, own) for sender in range(9)] for own in range(receivers)]


def test_the_tasks_for_each_sender_stay_few():
    senders = [task("send", list) for _ in range(256)]
    incoming = exchange("items", senders, 3000, flattened)
    assert len(graph_of(flattened(incoming))) < 80 * len(senders)
