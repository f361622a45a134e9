from dpsurvey.cli.tables import text_table


def test_wide_and_combining_characters_are_aligned():
    table = text_table([["北京", "1"], ["e\u0301", "20"], ["abcde", "300"]])
    assert table.splitlines() == ["北京     1", "e\u0301       20", "abcde  300"]


def test_cells_that_look_like_numbers_are_left_as_written():
    table = text_table([["007", "0.500"], ["1e3", "+1.0"]])
    assert table.splitlines() == ["007  0.500", "1e3   +1.0"]
