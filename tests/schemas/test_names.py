import pytest

from rlprep.schemas.names import release_name, split_release


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("quiz", ("local/quiz", "latest")),
        ("allenai/ai2_arc.ARC-Easy", ("allenai/ai2_arc.ARC-Easy", "latest")),
        ("a/b@3f9c2a71d0be", ("a/b", "3f9c2a71d0be")),
    ],
)
def test_a_release_has_an_owner_and_a_pin(text, parts):
    assert split_release(text) == parts


@pytest.mark.parametrize(
    "name", ["", "../x", "a/..", "a/.b", "/a", "a/", "a/b/c", "a b", "a\\b", "a\n", "é", "a" * 101]
)
def test_a_name_that_is_no_plain_path_is_refused(name):
    with pytest.raises(ValueError, match="is not a valid name"):
        release_name(name)


@pytest.mark.parametrize("text", ["a/b@", "a/b@..", "a/b@x/y", "a/b@x@y"])
def test_a_pin_that_is_no_plain_path_is_refused(text):
    with pytest.raises(ValueError, match="is not a valid version or ref"):
        split_release(text)
