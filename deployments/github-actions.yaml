# Gates a pull request on a committed baseline. Copy it to .github/workflows/, and put your own benchmark and
# the address of evcore's repository in. The baseline comes from `evcore baseline export`.
name: evals

on: pull_request

permissions:
  contents: read

concurrency:
  group: evals-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install "git+https://YOUR-GIT-HOST/YOUR-ORG/evcore.git"
      # Any exit code but 0 fails the job, and the verdict is on the job's summary page.
      - run: evcore run basics --baseline baselines/basics.jsonl --self-contained
        env:
          CANDIDATE_MODEL: ${{ vars.CANDIDATE_MODEL }}
          OPENAI_BASE_URL: ${{ vars.OPENAI_BASE_URL }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: evals
          path: out/runs
