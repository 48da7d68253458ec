from tests.pipelines.curate.mixing import dataset, infos, outcome


def test_rows_whose_question_and_answer_are_swapped_or_equal_are_no_duplicates(tmp_path):
    pairs = [("cat", "chat"), ("chat", "cat"), ("taxi", "taxi"), ("radio", "radio")]
    rows = [{"q": question, "a": answer} for question, answer in pairs * 2]
    release = outcome(tmp_path, **dataset(tmp_path, "words", rows, scorer="qa")).release
    assert infos(release, "index") == [0, 1, 2, 3]
