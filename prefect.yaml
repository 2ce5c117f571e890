# `evcore serve` deploys this file. By hand, from this folder:
#   prefect work-pool create evcore --type process
#   prefect deploy --all
# Runs work in the folder that was deployed from. deployments/benchmarks.yaml lists what they evaluate.
name: evcore

deployments:
  - name: eval
    entrypoint: flows/eval.py:evaluate
    work_pool: {name: evcore}

  - name: nightly
    entrypoint: flows/nightly.py:nightly
    work_pool: {name: evcore}
    schedules:
      - {slug: nightly, cron: "0 2 * * *", timezone: UTC}
    concurrency_limit: {limit: 1, collision_strategy: CANCEL_NEW} # nights do not pile up behind a slow one

  - name: watch
    entrypoint: flows/watch.py:watch
    work_pool: {name: evcore}
    schedules:
      - {slug: watch, interval: 300}
    concurrency_limit: {limit: 1, collision_strategy: CANCEL_NEW}

  - name: on-change
    entrypoint: flows/watch.py:on_change
    work_pool: {name: evcore}
    concurrency_limit: {limit: 1, collision_strategy: ENQUEUE} # benchmarks take turns at the model server
    triggers:
      - name: "evcore: evaluate a change"
        expect: [evcore.changed]
        for_each: [prefect.resource.id]
        parameters:
          benchmark: "{{ event.payload.benchmark }}"
          only_if_changed: "{{ event.payload.get('only_if_changed', false) }}"
