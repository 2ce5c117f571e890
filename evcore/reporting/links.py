"""Every link to the served pages, from one public address."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlencode

from evcore.plan.addresses import web_address
from evcore.plan.environment import secret
from evcore.project.files import write_text
from evcore.reporting.evidently.workspace import project_id
from evcore.summary import Summary

PAGES = "/evcore"
"""Evidently's dashboard works only at the root of its server, so the pages stand beside it."""

_DEFAULT = "http://127.0.0.1:8000"
_LAST_SERVED = "ui.url"


@dataclass(frozen=True)
class Links:
    address: str = ""
    """Empty for links from one served page to another."""

    def home(self) -> str:
        return self._page("")

    def benchmark(self, name: str) -> str:
        return self._page("benchmark", name=name)

    def run(self, run_id: str) -> str:
        return self._page(f"runs/{quote(run_id)}/")

    def page(self, summary: Summary) -> str:
        """That of its run, or of the later comparison that it is of."""
        folders = Path(summary.files.get("page", "")).parent.parts[-3:]
        return self.run("/".join(folders) if folders[1:2] == ("compared",) else summary.run_id)

    def case(self, run_id: str, case_id: str) -> str:
        return self.run(run_id) + case_address(case_id)

    def history(self, benchmark: str, case_id: str) -> str:
        """One case over the runs."""
        return self._page("case", benchmark=benchmark, id=case_id)

    def grid(self, *run_ids: str) -> str:
        return self._page("grid", run=run_ids)

    def dashboard(self, benchmark: str | None = None) -> str:
        return f"{self.address}/" + (f"projects/{project_id(benchmark)}" if benchmark else "")

    def flow_run(self, flow_run_id: str) -> str:
        """It leads on to the Prefect server of the day: the one that ran the flow may have been temporary."""
        return self._page(f"flow-runs/{quote(flow_run_id)}")

    def _page(self, path: str, **query: str | tuple[str, ...]) -> str:
        return f"{self.address}{PAGES}/{path}" + f"?{urlencode(query, doseq=True)}" * bool(query)


def case_address(case_id: str) -> str:
    """Within a run's page."""
    return f"#{urlencode({'case': case_id})}"


def public_links(out: Path) -> Links:
    return known_links(out) or Links(_DEFAULT)


def known_links(out: Path) -> Links | None:
    """From EVCORE_PUBLIC_URL, or else from where this folder was last served."""
    if address := secret("EVCORE_PUBLIC_URL"):
        return Links(web_address(address, "EVCORE_PUBLIC_URL").rstrip("/"))
    return Links(path.read_text(encoding="utf-8")) if (path := out / _LAST_SERVED).exists() else None


def remember_address(out: Path, address: str) -> None:
    with suppress(OSError):  # a folder that cannot be written can still be shown
        write_text(out / _LAST_SERVED, address)
