import pytest

from evcore.datasets import text
from evcore.errors import InputError

CLEAN = 'input,expected\n"Café, or\ntea?",007\nWhy; not?,1.50\n'


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "Our questions\nExported,2024-01-02\n\n" + CLEAN + ",\n\n",
        "Prompt\n" + CLEAN,
        CLEAN + "input,expected\n",
        'sep=;\ninput;expected\n"Café, or\ntea?";007\n;\n"Why; not?";1.50',
        'input\texpected\n"Café, or\ntea?"\t007\nWhy; not?\t1.50',
        'Expected, Input\n007, "Café, or\ntea?"\n1.50, Why; not?',
        ',"INPUT ",expected,\n,"Café, or\ntea?",007,\n,Why; not?,1.50,,,\n',
    ],
)
def test_a_table_as_people_save_it_gives_the_clean_cases(read, content):
    cases = read("a.csv", content)
    assert [(case.input, case.expected, case.columns) for case in cases] == [
        ("Café, or\ntea?", "007", {}),
        ("Why; not?", "1.50", {}),
    ]
    assert [case.id for case in cases] == [case.id for case in read("b.csv", CLEAN)]


def test_a_quote_in_plain_tsv_is_a_character(read):
    cases = read("a.tsv", 'input\texpected\n"Hello" means?\t"hi" it is\n"two\nlines"\tb\nlast\t"c')
    assert [(case.input, case.expected, case.place) for case in cases] == [
        ('"Hello" means?', '"hi" it is', "line 2"),
        ("two\nlines", "b", "line 3"),
        ("last", '"c', "line 5"),
    ]


def test_one_column_is_a_table(read):
    assert [case.input for case in read("a.csv", "question\na; b\nprompt")] == ["a; b", "prompt"]
    assert [case.input for case in read("a.tsv", "question\na, b")] == ["a, b"]


def test_short_rows_long_cells_and_unnamed_columns_are_kept(read):
    [case] = read("a.csv", f",input,expected,notes\n0,{'x' * 200_000},a")
    assert (len(case.input), case.columns) == (200_000, {"column 1": "0", "notes": ""})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.encode("cp1252"), "line 2: this is not UTF-8 text.*CSV UTF-8"),
        (CLEAN.encode("utf-16")[:-1], "line 4: this is not UTF-8 text"),
        ('input\texpected\n"open\tA\nc\td', "line 2: a cell starts with a double quote"),
        (b"input\n" + b"q\n" * 9000 + b"\xe9", "line 9002: this is not UTF-8"),
        ("input,expected\nA, B or C?,A", "line 2: there are more cells than the header's 2"),
        ("input,expected\nbroken\nline,A", "line 2: there is one cell where the header has 2"),
        ('input,expected\na,b\n"open,A\nc,d', "line 3: a cell starts with a double quote"),
        ('input,expected\n"Hi" he said,A', "line 2: a cell starts with a double quote"),
        ("input,note,note\na,b,c", "line 1: 2 columns are named 'note'"),
        ("Title\nFrage;Antwort\na;b", "line 2: there is no input column among: Frage, Antwort"),
        ("q,a\nfirst,1\nprompt,2\nlast,3", "line 1: there is no input column among: q, a"),
    ],
)
def test_an_unclear_table_is_refused_with_its_line(read, content, message):
    with pytest.raises(InputError, match=message):
        read("a.csv", content)


def test_an_overlong_line_is_refused(read, monkeypatch):
    monkeypatch.setattr(text, "MAX_LINE", 10)
    with pytest.raises(InputError, match="line 2 is larger than the limit"):
        read("a.csv", "input\n" + "x" * 20)
