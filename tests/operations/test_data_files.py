"""A file that a function or a scorer reads is part of it."""

import time
from pathlib import Path

import pytest

import evcore
from evcore.operations.watch import Sighting
from evcore.processes.reads import Reads
from evcore.project.data_files import as_now, edited, files_in

BOT = """
import atexit, json
from pathlib import Path

GREETING = Path("greeting.txt").read_text()
calls = json.loads(Path("cache.json").read_text()) if Path("cache.json").exists() else []
atexit.register(lambda: Path("cache.json").write_text(json.dumps(calls)))

def answer(question):
    calls.append(question)
    with open("calls.log", "a") as log:
        log.write(question)
    return f"{GREETING} {Path('prompt.txt').read_text()} after {len(Path('calls.log').read_text()) * 0} tries"
"""
BENCHMARK = "dataset: one.csv\nmodel: python/bot:answer\nscorers: [contains]\n"


@pytest.fixture
def project(folder):
    files = {"one.csv": "input,expected\nCapital?,Oslo\n", "prompt.txt": "Oslo", "greeting.txt": "Hi.", "bot.py": BOT}
    for name, text in (files | {"cache.json": "[]", "calls.log": ""}).items():
        Path(name).write_text(text)


def test_an_edited_prompt_is_a_change_and_a_log_or_cache_is_none(evaluate, project):
    first = evaluate(BENCHMARK, base_url=None)
    Sighting("bench.yaml").settle(first)
    same = evaluate(BENCHMARK, base_url=None, reuse=True, baseline=first.run_id)
    assert (same.verdict, same.calls.candidate, same.comparison.changed) == ("pass", 0, [])
    Path("prompt.txt").write_text("Bergen")
    Path("greeting.txt").write_text("Hello.")
    assert Sighting("bench.yaml").changes() == ["edited: greeting.txt, prompt.txt"]
    worse = evaluate(BENCHMARK, base_url=None, reuse=True, baseline=first.run_id)
    assert (worse.verdict, worse.comparison.changed) == ("regressed", ["edited: greeting.txt, prompt.txt"])


def read_prompt(question):
    return Path("prompt.txt").read_text()


async def read_prompt_async(question):
    return read_prompt(question)


@pytest.mark.parametrize(
    ("model", "concurrency", "flag"),
    [(read_prompt, 1, "reuse"), (read_prompt, 4, "resume"), (read_prompt_async, 4, "reuse")],
)
def test_a_passed_function_is_asked_afresh_after_an_edit(project, model, concurrency, flag):
    def mean():
        result = evcore.evaluate(dataset="one.csv", model=model, concurrency=concurrency, **{flag: True})
        return result.summary["scores"]["match"]["mean"]

    assert mean() == 1
    Path("prompt.txt").write_text("Bergen")
    assert mean() == 0


def allowed(case, answer):
    return answer.text in Path("words.txt").read_text()


def test_a_baseline_is_scored_again_under_an_edited_word_list(project):
    def run(said, words, **options):
        Path("prompt.txt").write_text(said)
        Path("words.txt").write_text(words)
        return evcore.evaluate(dataset="one.csv", model=read_prompt, scorers=[allowed], **options)

    first = run("Oslo", "Bergen")
    worse = run("Bergen", "Oslo", baseline=first.run_id)
    assert worse.verdict == "regressed"
    assert "scored again, since a scorer's data was edited: words.txt" in str(worse.summary["notes"])
    assert run("Bergen", "Oslo Bergen", baseline=first.run_id, resume=True).verdict == "pass"


def test_a_new_document_counts_and_keys_and_code_do_not(folder):
    for name in ("docs/a.md", "docs/helper.py", ".env"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text("a")
    reads = Reads()
    reads.here(lambda: [path.read_text() for path in (*Path("docs").glob("*"), Path(".env"))])()
    Path("sums.csv").read_text()
    files = reads.news()
    Path("docs/b.md").write_text("b")
    assert (sorted(files), edited(files, as_now(files))) == (["docs", "docs/a.md"], ["docs"])


def read_pages(monkeypatch, names):
    monkeypatch.setattr("evcore.processes.reads._MOST_FILES", 3)
    for path in map(Path, names):
        path.parent.mkdir(exist_ok=True)
        path.touch()
    (reads := Reads()).here(lambda: [Path(name).read_text() for name in names])()
    return reads.news()


def test_many_files_count_by_their_folder(folder, monkeypatch):
    files = read_pages(monkeypatch, [f"docs/{number}.md" for number in range(9)])
    assert edited(files, as_now(files)) == []
    Path("docs/8.md").write_text("new")
    assert edited(files, as_now(files)) == ["docs/*"]


def test_too_many_folders_to_list_always_count_as_edited(folder, monkeypatch):
    files = read_pages(monkeypatch, [f"{number}/page.md" for number in range(9)])
    assert edited(files, as_now(files)) == ["(more than 3 folders)"]


def search(question):
    return " ".join(path.read_text() for path in sorted(Path().rglob("*.txt")))


def test_a_search_of_the_whole_project_leaves_out_the_runs(project):
    evcore.evaluate(dataset="one.csv", model=search)
    second = evcore.evaluate(dataset="one.csv", model=search)
    assert sorted(files_in(second.summary["fingerprint"])) == ["greeting.txt", "prompt.txt"]


def write_report(question):
    time.sleep(0.01)  # files' clocks are coarse
    Path("report.txt").write_text(read_prompt(question))
    return "Done."


def report_is_right(case, answer):
    return Path("report.txt").read_text() == case.expected


def test_a_baseline_is_not_scored_again_on_what_a_later_candidate_wrote(project):
    options = {"dataset": "one.csv", "model": write_report, "scorers": [report_is_right]}
    first = evcore.evaluate(**options)
    Path("prompt.txt").write_text("Bergen")
    assert evcore.evaluate(**options, baseline=first.run_id).verdict == "regressed"
