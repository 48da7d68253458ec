from decimal import Decimal

import pytest

from rlprep.pipelines.read.formats.number_formats import as_shown, doubt_about


@pytest.mark.parametrize(
    ("number", "number_format", "shown"),
    [
        ("0.25", r"0\ %", "25 %"),
        ("0.25", "#,##0.00%", "25.00%"),
        ("0.25", "0.0%_)", "25.0%"),
        ("0.25", "#%", "25%"),
        ("0", "#%", "0%"),
        ("0.005", "#.0%", "0.5%"),
        ("0.2567", "0.##%", "25.67%"),
        ("0.25", "%0", "%25"),
        ("-0.25", "0%;[Red]-0%", "-25%"),
        ("-0.25", r"0%_);\(0%\)", "-25%"),
        ("-0.25", "0%;[Red]0%", "-25%"),
        ("25", '0"%"', "25%"),
        ("25", r"0\%", "25%"),
        ("0.5", "[<1]0%;0", "50%"),
        ("5", "[<1]0%;0", "5"),
        ("1234", r"00000\-0000", "00000-1234"),
        ("5551234567", r"\(000\)\ 000\-0000", "(555) 123-4567"),
        ("7", "000_)", "007"),
        ("5", 'General" km"', "5 km"),
        ("5", '0" m/s; up"', "5 m/s; up"),
        ("-5", '0"°N";0"°S"', "5°S"),
        ("0", '"Yes";;"No"', "No"),
        ("1234.5", "#,##0.00", "1234.5"),
        ("1234567", r"#\ ###\ ##0", "1234567"),
        ("5", '"$"#,##0.00', "5"),
        ("5", r"#,##0.00\ [$€-407]", "5"),
        ("-5", r'_("$"* #,##0_);_("$"* \(#,##0\);_("$"* "-"??_);_(@_)', "-5"),
        ("0", r'_("$"* #,##0_);_("$"* \(#,##0\);_("$"* "-"??_);_(@_)', "0"),
        ("1200", "0.00E+00", "1200"),
        ("0.5", "General", "0.5"),
        ("3", "# ?/?", "3"),
        ("5", ";;;", "5"),
        ("5", "@", "5"),
    ],
)
def test_a_number_keeps_what_its_format_says_of_it(number, number_format, shown):
    assert doubt_about(Decimal(number), number_format) is None
    assert as_shown(Decimal(number), number_format) == shown


@pytest.mark.parametrize("number_format", ["# ?/?", "# ?/8", "#,##0,", '0.0,,"M"'])
def test_a_format_that_shows_another_number_is_a_doubt(number_format):
    assert doubt_about(Decimal("1234567.5"), number_format)
    assert as_shown(Decimal("1234567.5"), number_format) == "1234567.5"
