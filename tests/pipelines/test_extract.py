import polars as pl
import pytest

from rlprep.pipelines.extract import last_box, number_after, without_labels

NUMBERS = {
    "So 5.\n#### 72": "72",
    "####72\n": "72",
    "#### -3": "-3",
    "#### 1,234,567.50": "1234567.50",
    "#### 007": "007",
    "#### 1\n#### 2": "2",
    "#### 12.": "12",
    "#### 12 apples": "12",
    "#### 1/2": None,
    "#### 1,23": None,
    "#### 1 000": None,
    "#### 1e5": None,
    "#### 3 or 4": None,
    "#### ": None,
    "72": None,
    None: None,
}

BOXES = {
    r"So $\boxed{7}$.": "7",
    r"\boxed{1}, no: \boxed{2}": "2",
    r"\boxed{\frac{\sqrt{x^{2}}}{3}} {more}": r"\frac{\sqrt{x^{2}}}{3}",
    r"\boxed{\{1, 2\}}": r"\{1, 2\}",
    r"\boxed{\left\{ x \right.}": r"\left\{ x \right.",
    r"\boxed{{a \\}}": r"{a \\}",
    r"\boxed{5\ }": "5",
    r"\boxed{a \\ }": r"a \\",
    "\\boxed{\n 1 \\\\\n 2\n}": "1 \\\\\n 2",
    r"$\boxed 2$, as shown": "2",
    r"\[\boxed 2.\]": "2",
    r"$\boxed {17}$": "17",
    r"\fbox{9}": "9",
    r"\boxed{1} \fboxsep": "1",
    r"\boxed{}": "",
    r"\boxed{1} \boxed{ }": "",
    r"\boxed{\frac{1}{2}": None,
    r"\boxed{1} \boxed{2": None,
    r"\boxed{1} \boxed": None,
    r"$\boxed$": None,
    "no box": None,
    None: None,
}

OPTIONS = [
    (["A)21", "B) 22 "], ["21", "22"]),
    (["A)A)59", "B)B) 69"], ["59", "69"]),
    (["A)(a)  4", "B)b. 7"], ["4", "7"]),
    (["A)A. Smith", "B)Jones"], ["A. Smith", "Jones"]),
    (["A)1", "B)A) 2"], ["1", "A) 2"]),
    (["A)A", "B)B"], ["A", "B"]),
    (["B)1", "A)2"], [None, None]),
    (["A)1", "2", None], ["1", None, None]),
    ([], []),
    (None, None),
]


def applied(extract, values, dtype=pl.String):
    """The results, which must be the same for a value alone as among the others."""

    def over(batch):
        return pl.Series(batch, dtype=dtype).to_frame().select(extract(pl.first())).to_series()

    together = over(list(values)).to_list()
    assert [over([value]).to_list()[0] for value in values] == together
    return together


def test_the_number_after_the_last_marker_is_taken_whole_or_not_at_all():
    found = applied(lambda text: number_after("####", text), NUMBERS)
    assert dict(zip(NUMBERS, found, strict=True)) == NUMBERS


def test_the_last_box_is_taken_whole_or_not_at_all():
    assert dict(zip(BOXES, applied(last_box, BOXES), strict=True)) == BOXES


@pytest.mark.parametrize(("depth", "is_found"), [(12, True), (13, False)])
def test_a_box_that_nests_too_deeply_is_never_cut_short(depth, is_found):
    content = "{" * depth + "1" + "}" * depth
    assert applied(last_box, [rf"\boxed{{{content}}}"]) == [content if is_found else None]


def test_options_lose_the_labels_of_their_places():
    given, expected = zip(*OPTIONS, strict=True)
    assert applied(without_labels, given, pl.List(pl.String)) == list(expected)
