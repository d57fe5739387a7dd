from ray_buddha.evaluation.wording import share, span


def test_spans_name_their_era_only_where_it_is_in_doubt():
    pairs = [(1203, 1203), (1185, 1333), (-206, 220), (-200, -100), (0, 50)]
    written = ["1203", "1185–1333", "206 BCE–220 CE", "200–100 BCE", "0–50"]
    assert [span(*pair) for pair in pairs] == written


def test_a_share_is_never_rounded_to_a_certainty():
    assert [share(v) for v in (0, 0.001, 0.5, 0.999, 1)] == ["0%", "<1%", "50%", ">99%", "100%"]
    assert share(1, certain=False) == ">99%"
