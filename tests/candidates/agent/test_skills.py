import pytest

from evcore.candidates.agent.skills import Skill, load_skills, route
from evcore.errors import InputError

GOOD = "---\nname: sums\ntriggers: [plus]\ntools: [calc]\n---\nAdd up.\n\n## Examples\n\nUser: 1 plus 1\nAssistant: 2\n"


@pytest.mark.parametrize("text", [GOOD, GOOD.replace("\n", "\r\n"), "\ufeff" + GOOD, "\n\n" + GOOD])
def test_a_skill_is_read_however_it_was_saved(tmp_path, text):
    (tmp_path / "sums.md").write_bytes(text.encode())
    assert load_skills(tmp_path, ["calc"])[0] == Skill(
        "sums", triggers=("plus",), tools=("calc",), instructions="Add up.", examples="User: 1 plus 1\nAssistant: 2"
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("---\nname", "name", "line 1.*front matter"),
        ("triggers", "trigers", "line 3.*triggers"),
        ("[plus]", "[plus, '']", "line 3"),
        ("[plus]", "a: b", "line 3"),
        ("[calc]", "[calk]", "line 4.*Did you mean 'calc'"),
        ("tools: [calc]", "output: xml", "line 4"),
        ("User:", "Human:", "line 10.*User:"),
    ],
)
def test_a_broken_skill_is_refused_with_its_name_and_line(tmp_path, old, new, message):
    (tmp_path / "sums.md").write_text(GOOD.replace(old, new))
    with pytest.raises(InputError, match=f"sums.md.*{message}"):
        load_skills(tmp_path, ["calc"])


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ([], "No skills"),
        ([GOOD, GOOD], "1.md, line 2.*already called 'sums'"),
        (["---\nname: a\n---", "---\nname: b\n---"], "a and b have no triggers"),
    ],
)
def test_an_ambiguous_or_empty_folder_is_refused(tmp_path, texts, message):
    for number, text in enumerate(texts):
        (tmp_path / f"{number}.md").write_text(text)
    with pytest.raises(InputError, match=message):
        load_skills(tmp_path, ["calc"])


@pytest.mark.parametrize(
    ("questions", "name"),
    [
        (["What is 2 PLUS 2?"], "sums"),
        (["2+2"], "sums"),
        (["A surplus of plush toys"], "rest"),
        (["Shorten: two plus two"], "short"),
        (["Shorten: 2 plus 2 + 2"], "sums"),
        (["请总结这段话"], "short"),
        (["2 plus 2", "And then again?"], "sums"),
        (["2 plus 2", "Shorten that"], "short"),
    ],
)
def test_routing(questions, name):
    skills = [Skill("sums", triggers=("plus", "+")), Skill("rest"), Skill("short", triggers=("shorten", "总结"))]
    assert route(skills, questions)[0].name == name
