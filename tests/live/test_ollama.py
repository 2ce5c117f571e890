from pathlib import Path

import pytest

from tests.support import proxy
from tests.support.results import rows_of

pytestmark = pytest.mark.live
CAPITALS = f"""
dataset: {Path(__file__).parents[2] / "data/capitals.csv"}
system: Answer in one short sentence.
sampling: {{max_tokens: 24, repeat_penalty: 1}}
"""
OTHER_TEMPLATE = "{{- range .Messages }}{{ .Role }}: {{ .Content }}\n{{ end }}assistant:"
TOOL_TEMPLATE = """{{- if .Tools }}<|im_start|>system
Tools: {{ .Tools }}<|im_end|>
{{ end }}
{{- range .Messages }}<|im_start|>{{ if eq .Role "tool" }}user
Result of {{ .ToolName }}: {{ else }}{{ .Role }}
{{ end }}{{ .Content }}{{ if .ToolCalls }}<tool_call>
{{- range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}</tool_call>
{{- end }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
both = pytest.mark.parametrize("provider", ["ollama", "openai"])


def test_a_swap_behind_one_name_is_called_and_named(evaluate, ollama):
    before = evaluate(CAPITALS, base_url=ollama.url, model=f"ollama/{ollama.make('smollm2:360m-q8_0')}")
    model = f"ollama/{ollama.make('smollm2:135m-q4_K_M')}"
    after = evaluate(CAPITALS, base_url=ollama.url, model=model, baseline=before.run_id)
    assert (before.verdict, after.verdict) == ("measured", "regressed")
    assert "quantization: Q8_0 -> Q4_K_M" in after.comparison.changed


def test_a_signature_sees_each_kind_of_swap_behind_a_bare_v1(evaluate, ollama, server):
    def run(model, baseline=None):
        proxy.put_behind(server, ollama.url, model)
        return evaluate(CAPITALS + "limit: 1", model=f"openai/{proxy.NAME}", baseline=baseline)

    first = run("smollm2:135m-f16").run_id
    assert run("smollm2:135m-f16", first).comparison.changed == []
    for model in ("smollm2:135m-q4_K_M", "smollm2:360m-q8_0", ollama.make("smollm2:135m-f16", template=OTHER_TEMPLATE)):
        (change,) = run(model, first).comparison.changed
        print(model, change)
        assert "behaves differently" in change


@pytest.mark.parametrize("way", ["ollama", "openai", "proxy"])
def test_a_prompt_past_the_context_is_an_error(evaluate, folder, ollama, server, way):
    (folder / "long.csv").write_text("input,expected\n" + "word " * 600 + ",1\n" + "word " * 100 + ",1\n")
    name = ollama.make("smollm2:135m-q4_K_M", parameters={"num_ctx": 256, "num_predict": 4})
    proxy.put_behind(server, ollama.url, name)
    model, url = (f"openai/{proxy.NAME}", server.url) if way == "proxy" else (f"{way}/{name}", ollama.url)
    long, short = rows_of(evaluate("dataset: long.csv\nsignature: false", model=model, base_url=url))
    assert ("context of 256 tokens" in long["error"], short["error"]) == (True, None)


@both
def test_native_tool_calling(use_a_tool, ollama, provider):
    use_a_tool(f"{provider}/{ollama.make('smollm2:360m-q8_0', template=TOOL_TEMPLATE)}", ollama.url)


@both
def test_a_loop_is_stopped(evaluate, folder, ollama, provider):
    (folder / "loop.csv").write_text("input,expected\n" + "The ship sails on and on. " * 12 + ",1\n")
    name = ollama.make("smollm2:135m-q4_K_M", template="{{ .Prompt }}", parameters={"repeat_penalty": 1})
    summary = evaluate("dataset: loop.csv\n", model=f"{provider}/{name}", base_url=ollama.url)
    assert (summary.cut_off, rows_of(summary)[0]["completion_tokens"] < 800) == (1, True)


def test_a_loop_is_stopped_on_v1_where_tools_are_offered(evaluate, folder, ollama):
    (folder / "loop.csv").write_text("input,expected\n" + "The ship sails on and on. " * 12 + ",1\n")
    template = "{{if .Tools}}{{end}}{{range .Messages}}{{if eq .Role `user`}}{{.Content}}{{end}}{{end}}"
    name = ollama.make("smollm2:135m-q4_K_M", template=template, parameters={"repeat_penalty": 1})
    tools = "tools: [{type: function, function: {name: calc}}]"
    summary = evaluate(f"dataset: loop.csv\n{tools}", model=f"openai/{name}", base_url=ollama.url)
    assert (summary.cut_off, rows_of(summary)[0]["completion_tokens"]) == (1, 768)
