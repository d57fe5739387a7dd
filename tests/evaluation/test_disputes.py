from ray_buddha.catalogue.entry import TRAIN
from ray_buddha.evaluation.disputes import disputed_dates, disputed_labels
from ray_buddha.evaluation.outcomes import Outcome


def test_a_date_is_disputed_only_when_no_part_of_its_range_fits(dated):
    touching, near = dated(794, 1185, 1200), dated(1300, 1300, 1200, chance=0.01)
    far, farther = dated(0, 0, 1200, chance=0), dated(-400, -400, 1200, chance=0)
    by_heart = Outcome(far.entry, far.rows)
    assert disputed_dates([touching, near, far, by_heart, farther]) == [farther, far, near]


def test_a_label_is_disputed_only_firmly_and_in_a_class_that_could_be_learned(labelled):
    agreed = [labelled("Amida", "Amida", split=TRAIN)] * 5
    unsure, firm, firmer = (labelled("Amida", "Jizo", chance) for chance in (0.6, 0.9, 0.99))
    rare = labelled("Fudo", "Amida", 0.99, split=TRAIN)
    assert disputed_labels([*agreed, unsure, firm, rare, firmer]) == [firmer, firm]
