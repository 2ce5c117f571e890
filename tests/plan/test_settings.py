import pytest

from evcore.errors import InputError
from evcore.plan.addresses import ollama_address
from evcore.plan.environment import secret
from evcore.plan.plan import make_plans
from evcore.plan.settings import Options, load_settings

FILE = "dataset: sums.csv\nmodel: ollama/from-file\nconcurrency: 3\n"


@pytest.fixture
def plan(folder, monkeypatch):
    def plan(environment=None, text=None, **options):
        for name, value in (environment or {}).items():
            monkeypatch.setenv(name, value)
        (folder / "b.yaml").write_text(text or "dataset: sums.csv")
        return make_plans(load_settings(Options(benchmark="b.yaml", **options)))[0]

    return plan


def test_a_flag_beats_the_environment_which_beats_dotenv_the_file_and_the_default(plan, folder):
    assert (plan().source.model, plan().source.base_url) == ("ollama/llama3.2:1b", "http://127.0.0.1:11434")
    assert (plan(text=FILE).source.name, plan(text=FILE).benchmark.concurrency) == ("from-file", 3)
    (folder / ".env").write_text("LLAMA_MODEL=from-dotenv\nEVCORE_CONCURRENCY=4\nUNRELATED=1\n")
    assert (plan(text=FILE).source.name, plan(text=FILE).benchmark.concurrency) == ("from-dotenv", 4)
    assert plan({"LLAMA_MODEL": "from-env"}, FILE).source.model == "ollama/from-env"
    assert plan(text=FILE, model="ollama/from-flag").source.name == "from-flag"


def test_llama_stacks_variables_work_as_its_users_set_them(plan):
    found = plan({"LLAMA_STACK_BASE_URL": "http://stack:8321", "CANDIDATE_MODEL": "vllm/a", "JUDGE_MODEL": "ollama/b"})
    judge = found.judges["llm-as-judge::base"]
    assert (found.source.model, judge.model) == ("llamastack/vllm/a", "llamastack/ollama/b")
    assert found.source.base_url == judge.base_url == "http://stack:8321"


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("gpu", "http://gpu:11434"),
        ("gpu:9", "http://gpu:9"),
        (":9", "http://127.0.0.1:9"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        ("http://gpu", "http://gpu"),
        ("https://gpu/ollama", "https://gpu/ollama"),
        ("::1", "http://[::1]:11434"),
        ("[::1]:9", "http://[::1]:9"),
    ],
)
def test_ollama_host(host, url):
    assert ollama_address(host) == url


@pytest.mark.parametrize(
    ("environment", "text", "options", "keys"),
    [
        ({}, None, {"base_url": "http://a"}, [None, None]),
        ({}, None, {"base_url": "https://api.openai.com/v1", "judge_base_url": "http://b"}, ["OPENAI_API_KEY", None]),
        ({"OPENAI_BASE_URL": "http://b/v1"}, None, {"base_url": "http://a"}, [None, None]),
        (
            {"OPENAI_BASE_URL": "http://b/v1"},
            None,
            {"base_url": "http://a", "judge_base_url": "http://b"},
            [None, "OPENAI_API_KEY"],
        ),
        ({}, "dataset: sums.csv\nbase_url: http://a", {}, [None, None]),
        (
            {"EVCORE_API_KEY": "k"},
            None,
            {"base_url": "http://a", "judge_base_url": "http://b"},
            ["EVCORE_API_KEY", None],
        ),
        ({"EVCORE_JUDGE_API_KEY": "k"}, "dataset: sums.csv\nbase_url: http://a", {}, [None, "EVCORE_JUDGE_API_KEY"]),
    ],
)
def test_a_key_goes_only_to_the_server_that_it_was_set_for(plan, environment, text, options, keys):
    found = plan(environment | {"OPENAI_API_KEY": "k"}, text, model="openai/m", judge="openai/j", **options)
    assert [source.key_variable for source in (found.source, *found.judges.values())] == keys


@pytest.mark.parametrize(
    ("environment", "options", "message"),
    [
        ({}, {"model": "openai/gpt"}, "needs an address"),
        ({}, {"model": "olama/x"}, "Did you mean 'ollama/x'"),
        ({}, {"base_url": "http://me:secret@host"}, "must not hold a password"),
        ({}, {"base_url": "ftp://host"}, "http://"),
        ({}, {"base_url": "http://host:port"}, "no address"),
        ({}, {"mock": True, "record": True}, "choose one"),
        ({"EVCORE_CONCURRENCY": "many"}, {}, "EVCORE_CONCURRENCY"),
    ],
)
def test_bad_settings_are_refused(plan, environment, options, message):
    with pytest.raises(InputError, match=message):
        plan(environment, **options)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("scorrers: [match]", {}, "Did you mean 'scorers'"),
        ("scorers: [mach]", {}, "Did you mean 'match'"),
        ("scorers: [match, match]", {}, "its own `name`"),
        ("gate: {thresholds: {matsh: {min_mean: 1}}}", {}, "Did you mean 'match'"),
        ("candidates: [{model: ollama/sums-10}, {model: ollama/typo}]", {}, "has no model 'typo'"),
        ("gate: {critical: must_pas}", {}, "gate.critical names 'must_pas'"),
        ("gate: {thresholds: {match: {min_mean: 90}}}", {}, "goes from 0 to 1"),
        ("template: '{inptu}'", {}, "line 2: the template names 'inptu'"),
        ("", {"model": "ollama/nothing"}, "has no model 'nothing'"),
        ("", {"judge": "ollama/nothing"}, "has no model 'nothing'"),
        ("", {"baseline": "nothing"}, "No run 'nothing'"),
        ("", {"dataset": "nothing.csv"}, "nothing.csv"),
    ],
)
def test_bad_input_is_refused_before_any_call(evaluate, server, text, options, message):
    with pytest.raises(InputError, match=message):
        evaluate(f"dataset: sums.csv\nmodel: ollama/sums-80\n{text}", **options)
    assert not server.bodies


def test_a_candidate_on_its_own_server_gets_only_its_own_key(folder, monkeypatch):
    monkeypatch.setenv("EVCORE_API_KEY", "k")
    (folder / "b.yaml").write_text("""
dataset: sums.csv
base_url: http://a
candidates: [{name: a}, {name: b, base_url: "http://b"}, {name: c, base_url: "http://c", key_variable: C_KEY}]
""")
    plans = make_plans(load_settings(Options(benchmark="b.yaml")))
    assert [plan.source.key_variable for plan in plans] == ["EVCORE_API_KEY", None, "C_KEY"]


def test_openais_key_stays_with_openai_when_only_the_judge_is_there(plan):
    addresses = {"base_url": "http://a", "judge_base_url": "https://api.openai.com/v1"}
    found = plan({"OPENAI_API_KEY": "k"}, model="openai/m", judge="openai/j", **addresses)
    assert [source.key_variable for source in (found.source, *found.judges.values())] == [None, "OPENAI_API_KEY"]


def test_a_stored_runs_judge_is_sent_no_key_unless_it_is_named_today(evaluate, cli, server, monkeypatch):
    monkeypatch.setenv("EVCORE_JUDGE_API_KEY", "a-secret")
    evaluate(judge="openai/judge", limit=2)
    sent = []
    for flags in ((), ("--judge-base-url", server.url)):
        server.headers.clear()
        assert cli("rescore", "latest", *flags).code == 0
        sent.append({headers.get("Authorization") for headers in server.headers})
    assert sent == [{None}, {"Bearer a-secret"}]


@pytest.mark.parametrize(
    ("variable", "judge"), [("EVCORE_API_KEY", ""), ("EVCORE_JUDGE_API_KEY", "judge: ollama/judge")]
)
def test_rescoring_by_a_benchmark_sends_a_key_only_to_a_server_that_it_names(
    evaluate, cli, server, folder, monkeypatch, variable, judge
):
    monkeypatch.setenv(variable, "a-secret")
    evaluate(f"dataset: sums.csv\nmodel: ollama/sums-80\nlimit: 2\nbase_url: {server.url}", base_url=None)
    sent = []
    for address in ("", f"base_url: {server.url}"):
        (folder / "today.yaml").write_text(f"scorers: [llm-as-judge::base]\n{judge}\n{address}")
        server.headers.clear()
        cli("rescore", "latest", "--benchmark", "today.yaml")
        sent.append({headers.get("Authorization") for headers in server.headers})
    assert sent == [{None}, {"Bearer a-secret"}]


def test_checking_a_runs_judge_sends_no_key_to_its_stored_address(evaluate, cli, server, folder, monkeypatch):
    monkeypatch.setenv("EVCORE_JUDGE_API_KEY", "a-secret")
    evaluate(f"dataset: sums.csv\nmodel: ollama/sums-80\njudge: ollama/judge\nbase_url: {server.url}", base_url=None)
    (folder / "labels.csv").write_text("input,expected,generated_answer,label\nOne?,1,1,yes\nTwo?,2,3,no\n")
    server.headers.clear()
    cli("judge", "check", "labels.csv", "--run", "latest", "--judge", "ollama/judge")
    assert {headers.get("Authorization") for headers in server.headers} == {None}


def test_a_key_that_no_header_can_hold_is_refused_without_being_shown(plan):
    with pytest.raises(InputError, match=r"^EVCORE_API_KEY holds a line break[^$]*$"):
        plan({"EVCORE_API_KEY": "$ecret\nmore"})


def test_one_key_for_two_servers_is_refused(plan):
    environment = {"EVCORE_API_KEY": "k", "OPENAI_BASE_URL": "http://a"}
    with pytest.raises(InputError, match="EVCORE_API_KEY would go to both"):
        plan(environment, "dataset: sums.csv\ncandidates: [{model: ollama/m}, {model: openai/m}]")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_dotenv_is_read_as_editors_and_shells_save_it(folder, encoding):
    (folder / ".env").write_text("# café\nfor another program\nevcore_api_key=sk\nEVCORE_LIMIT=4\n", encoding)
    assert (secret("EVCORE_API_KEY"), load_settings().limit) == ("sk", 4)


@pytest.mark.parametrize("line", ["EVCORE_API_KEY: hush", "set OLLAMA_HOST=hush", 'EVCORE_API_KEY="hush', "# café"])
def test_a_line_of_dotenv_that_cannot_be_read_is_named_and_not_quoted(folder, line):
    (folder / ".env").write_text(f"A=1\n\n{line}\n", "cp1252")
    for read in (load_settings, lambda: secret("EVCORE_API_KEY")):
        with pytest.raises(InputError, match=r"\.env, line 3: (?!.*hush)"):
            read()


def test_a_folder_called_dotenv_is_no_settings(folder):
    (folder / ".env").mkdir()
    assert load_settings().limit is None
