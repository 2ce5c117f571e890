import runpy
from pathlib import Path

ROOT = Path(__file__).parent.parent.parent


def load_flow(file, name):
    return runpy.run_path(str(ROOT / "flows" / file))[name]


def write_benchmark(name, server, more="model: ollama/sums-90\n", folder=Path()):
    (folder / f"{name}.yaml").write_text(f"dataset: sums.csv\nbase_url: {server.url}\nretries: 0\n{more}")


def write_lists(text, folder=Path()):
    (folder / "deployments").mkdir(exist_ok=True)
    (folder / "deployments" / "benchmarks.yaml").write_text(text)


def swap_model(server, weights, shift):
    server.weights, server.quantization, server.shift = weights, f"Q4_{weights}", shift
