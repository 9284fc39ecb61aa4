"""The boundaries of ExoFOP's field rules, and the formatting of a row."""

from math import inf

import pytest

from dtvet.io import exofop

VALID_ROW = {"target": "TOI101.01", "flag": "newparams", "disp": "CP", "epoch": 2458500.125}
VALID_ROW |= {"depth": 900.0, "duration": 2.5, "tag": "20270115_ann_dtvet_00001"}
VALID_ROW |= {"discovery": "TESS"}
VALID_ROW |= {"prop_period": "12", "paper": "https://example.org/a", "notes": "x" * 120}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"target": "TOI101"}, "target"),
        ({"flag": "newctoi", "prop_period": "0"}, "must be a TIC number"),
        ({"discovery": ""}, "discovery"),
        ({"flag": "update"}, "flag"),
        ({"epoch": 58500.125}, "full BJD"),
        ({"period": 0.0}, "period must be above 0"),
        ({"duration": 0.0}, "duration must be above 0"),
        ({"paper": "in prep."}, "URL"),
        ({"r_planet_err": 0.1}, "error needs its value"),
        ({"radius": inf}, "finite"),
        ({"group": "a\nb"}, "one line"),
    ],
    ids=str,
)
def test_one_invalid_field_breaks_one_rule(change, message):
    assert exofop.broken_rules(VALID_ROW) == []
    (broken_rule,) = exofop.broken_rules(VALID_ROW | change)
    assert message in broken_rule


def test_line_has_46_fields_and_no_exponents():
    cells = exofop.line(VALID_ROW | {"period": 3.0, "period_unc": 2.5e-7}).split("|")
    assert len(cells) == 46
    assert cells[:8] == [
        "TOI101.01",
        "newparams",
        "CP",
        "TESS",
        "",
        "3",
        "0.00000025",
        "2458500.125",
    ]
