from pathlib import Path

import pytest

from evcore.errors import InputError
from evcore.reporting.links import Links, public_links, remember_address


def test_the_address_is_the_setting_or_else_where_the_folder_was_served(tmp_path, monkeypatch):
    assert public_links(tmp_path).home() == "http://127.0.0.1:8000/evcore/"
    remember_address(tmp_path, "http://127.0.0.1:8123")
    assert public_links(tmp_path).run("r1") == "http://127.0.0.1:8123/evcore/runs/r1/"
    monkeypatch.setenv("EVCORE_PUBLIC_URL", "https://evals.example/")
    assert public_links(tmp_path).dashboard() == "https://evals.example/"
    monkeypatch.setenv("EVCORE_PUBLIC_URL", "evals.example")
    with pytest.raises(InputError, match="EVCORE_PUBLIC_URL"):
        public_links(tmp_path)


def test_names_stay_whole_in_a_link():
    assert Links().case("r1", "a&b #1)") == "/evcore/runs/r1/#case=a%26b+%231%29"
    assert Links().history("../é", "<x>") == "/evcore/case?benchmark=..%2F%C3%A9&id=%3Cx%3E"


def test_the_terminal_gives_a_link_once_an_address_is_known(cli, evaluate, monkeypatch):
    first, second = evaluate(limit=2).run_id, evaluate(limit=2).run_id
    assert "http" not in cli("rescore", first).out
    monkeypatch.setenv("EVCORE_PUBLIC_URL", "https://evals.example")
    assert f"https://evals.example/evcore/runs/{second}/compared/{first}/\n" in cli("compare", first, second).out


def test_the_markdown_file_links_to_the_page_once_an_address_is_known_and_quotes_no_answer(evaluate, folder):
    first = evaluate()
    assert "http" not in Path(first.files["markdown"]).read_text()
    remember_address(folder / "out", "http://127.0.0.1:8123")
    second = evaluate(model="ollama/sums-20", baseline=first.run_id)
    text = Path(second.files["markdown"]).read_text()
    assert f"[The run's page](<http://127.0.0.1:8123/evcore/runs/{second.run_id}/>)" in text
    assert second.broken and "Answer now" not in text
