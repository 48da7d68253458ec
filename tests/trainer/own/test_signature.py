import pytest

from rlprep_verl.own.signature import caller

ROW = {"data_source": "S", "solution_str": "R", "ground_truth": "T", "extra_info": "I"}


def received(parameters, **options):
    names = {}
    exec(f"def score({parameters}): return dict(locals())", names)
    return caller(names["score"])(ROW, options)


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ("response, ground_truth, extra_info", "RTI"),
        ("a, b, c", "RTI"),
        ("a, b, c=None, d='-'", "RTI-"),
        ("a, b, c, /", "RTI"),
        ("a, b", "RT"),
        ("solution_str, ground_truth, extra_info", "RTI"),
        ("solution_str, ground_truth, row", "RTI"),
        ("solution_str, ground_truth, row=None", "RTI"),
        ("solution_str, ground_truth", "RT"),
        ("solution_str, ground_truth, method='-', extra_info=None", "RT-I"),
        ("solution_str, ground_truth, method='-', format_score='+'", "RT-+"),
        ("predict_str, ground_truth, use_boxed='-'", "RT-"),
        ("data_source, solution_str, ground_truth", "SRT"),
        ("data_source, solution_str, ground_truth, extra_info=None", "SRTI"),
        ("data_source, solution_str, ground_truth, method='-'", "SRT-"),
        ("_, solution_str, ground_truth", "SRT"),
        ("data_source, response, ground_truth", "SRT"),
        ("source, text, truth, extra_info=None", "SRTI"),
        ("a, b, c, d", "SRTI"),
        ("ground_truth, solution_str, data_source", "TRS"),
        ("*, ground_truth, solution_str", "TR"),
    ],
)
def test_each_parameter_gets_what_it_stands_for(parameters, expected):
    assert "".join(received(parameters, unasked=1).values()) == expected


def test_open_signatures_get_the_whole_row():
    assert received("*row") == {"row": ("R", "T", "I")}
    assert received("**row") == {"row": ROW}
    assert received("a, b, c, **more", bonus=1)["more"] == {}
    assert received("solution_str, ground_truth, **more", bonus=1)["more"] == {
        "bonus": 1,
        "data_source": "S",
        "extra_info": "I",
    }


def test_a_keyword_of_the_run_replaces_a_default():
    assert received("solution_str, ground_truth, method='strict'", method="a")["method"] == "a"


@pytest.mark.parametrize("parameters", ["", "response", "*, text, truth"])
def test_a_function_that_cannot_take_a_response_and_its_answer_is_refused(parameters):
    with pytest.raises(TypeError, match="A scorer takes"):
        received(parameters)
