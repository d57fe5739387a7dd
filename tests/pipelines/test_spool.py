import random

from ray_buddha.pipelines.spool import in_order


def test_items_come_in_order():
    numbers = random.Random(0).sample(range(200), 200)
    assert list(in_order((n, [n]) for n in numbers)) == [[n] for n in range(200)]


def test_an_item_does_not_wait_for_later_ones():
    numbered = iter([(1, "b"), (0, "a"), (2, "c")])
    items = in_order(numbered)
    assert (next(items), next(items), next(numbered)) == ("a", "b", (2, "c"))
