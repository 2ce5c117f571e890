import html
import re
import shutil
from pathlib import Path

from evcore.reporting.links import Links

LINKS = Links()


def test_the_links_lead_from_the_benchmarks_to_every_page(desk, served):
    good, bad = desk.regress()
    seen, waiting = {}, [LINKS.home(), LINKS.grid(good.run_id, bad.run_id), LINKS.history("desk", "odd/id #?&")]
    while waiting:
        reply = seen[address] = served.get(address := waiting.pop())
        assert reply.status_code == 200, address
        for link in re.findall(r'<a href="([^"#]+)', reply.text) if "html" in reply.headers["content-type"] else ():
            target = reply.url.join(html.unescape(link)).raw_path.decode()
            waiting += [target] * (target.startswith(LINKS.home()) and target not in [*seen, *waiting])
    assert {LINKS.benchmark("desk"), LINKS.run(good.run_id), f"{LINKS.run(bad.run_id)}rows.csv"} <= seen.keys()
    assert html.unescape(seen[LINKS.home()].text).count(bad.headline[:100]) == 1
    assert "quantization: F16 -&gt; Q4_K_M" in seen[LINKS.benchmark("desk")].text

    def found(address=None, **query):
        address = address or f"{LINKS.run(bad.run_id)}cases"
        return [case["id"] for case in served.get(address, params={"count": 99} | query).json()["cases"]]

    assert found(slice="topic=safety") == [f"safety-{at}" for at in range(4)]
    assert found(search="REJECTED today") == found(search="approved today") == ["long"]
    assert found(search="shall refund") == ["turns"]
    assert found(group="All", start=60, count=2) == ["long", "code"]
    assert found("/evcore/cases", run=[good.run_id, bad.run_id]) == found()
    assert len(found()) == 7

    history = served.get(LINKS.history("desk", "safety-1")).text
    assert history.index("match 0") < history.index("F16 -&gt; Q4_K_M") < history.index("match 1")

    compared = served.get(f"/evcore/compare?baseline={bad.run_id}&run={good.run_id}")
    assert compared.url.path == f"{LINKS.run(good.run_id)}compared/{bad.run_id}/"
    assert found(compared.url.join("cases"), group="Mended") == found()[::-1]
    assert served.get(compared.url.join(re.search(r'"([./]*rows.csv)"', compared.text)[1])).is_success


def test_a_case_shows_how_it_ended_when_it_was_asked_again(desk, served, server):
    script, asked = server.script, []

    def slips_once(body):
        asked.append(question := body["messages"][-1]["content"])
        return "No idea." if "topic0 0" in question and asked.count(question) == 2 else script(body)

    server.script = slips_once
    _, bad = desk.regress()
    flaky, broken = (
        served.get(f"{LINKS.run(bad.run_id)}cases?count=9&group={name}").json()["cases"] for name in ("Flaky", "Broken")
    )
    assert [(case["id"], case["badges"][1], case["tries"]) for case in flaky] == [
        ("topic0-0", ["unsure", "flaky"], ["good"])
    ]
    assert len(broken) == 7 and broken[0]["badges"][1] == ["bad", "broken"]
    assert set(broken[0]["tries"]) == {"bad"}
    assert [(answer["title"], answer["text"]) for answer in broken[0]["again"]] == [
        (f"{len(broken[0]['tries'])} times", "Ask someone else.")
    ]


def test_the_baseline_is_quoted_as_it_was_scored_for_the_comparison(desk, served, cli):
    assert cli("baseline", "set", desk.night().run_id).code == 0
    Path("desk.jsonl").write_text(Path("desk.jsonl").read_text().replace('"fine"', '"other"'))
    (case,) = served.get(f"{LINKS.run(desk.night().run_id)}cases?id=many").json()
    assert [answer["scores"][0]["value"] for answer in case["answers"]] == ["0", "0"]


def test_what_the_first_release_stored_is_served_and_damage_hides_nothing_else(folder, served):
    shutil.copytree(Path(__file__).parents[2] / "store/format-1/out/runs", folder / "out/runs")
    first, second = sorted(path.name for path in folder.glob("out/runs/*"))
    (case,) = served.get(f"{LINKS.run(second)}cases?count=1").json()["cases"]
    assert [answer["run"] for answer in case["answers"]] == [first, second]

    (folder / "out/runs" / first / "summary.json").write_text("{")
    assert second in served.get(LINKS.home()).text
    assert "is damaged" in served.get(LINKS.run(first)).text
    shutil.rmtree(folder / "out/runs" / first)
    (case,) = served.get(f"{LINKS.run(second)}cases?count=1").json()["cases"]
    assert [answer["run"] for answer in case["answers"]] == [second]

    for address, status, words in [
        (LINKS.run(first), 404, "pruned"),
        (LINKS.benchmark("other"), 404, "no run of"),
        (f"{LINKS.run(second)}run.db", 404, "no file"),
        (f"{LINKS.home()}runs/%2E%2E/store.json", 404, "No run"),
        (f"{LINKS.run(second)}cases?start=x", 400, "whole number"),
        (f"{LINKS.home()}compare?run={second}", 400, "two runs"),
        (LINKS.flow_run("any"), 503, "evcore serve"),
    ]:
        reply = served.get(address, headers={"accept": "text/html"})
        assert (reply.status_code, words in reply.text) == (status, True), address
