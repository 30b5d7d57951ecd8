# Deploys the flows to your own Prefect server. Install txscore where the workers run, set PREFECT_API_URL,
# name your work pool below, and run:
#
#     prefect deploy --all --prefect-file deployments/prefect.yaml
#
# Workers start each run in a temporary folder: give absolute paths, here or in the run form.

name: txscore
# The code comes from the installed package, so there is nothing to fetch.
pull:
  - prefect.deployments.steps.set_working_directory:
      directory: .

definitions:
  shared: &shared
    name: txscore
    work_pool:
      name: txscore
      job_variables:
        env:
          DO_NOT_TRACK: "1"
          PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY: "false"
    concurrency_limit:
      limit: 1
      collision_strategy: CANCEL_NEW
    parameters:
      dated: true

deployments:
  - <<: *shared
    entrypoint: txscore_flows.training.train
  - <<: *shared
    entrypoint: txscore_flows.scoring.score
    # schedules:
    #   - cron: "0 2 * * *"
    # parameters:
    #   paths: [/data/applicants]
    #   model: /data/models/current
    #   out: /data/scores/nightly.csv
    #   dated: true
  - <<: *shared
    entrypoint: txscore_flows.labelling.label
  - <<: *shared
    entrypoint: txscore_flows.explaining.explain
  - <<: *shared
    entrypoint: txscore_flows.exporting.features
  - <<: *shared
    entrypoint: txscore_flows.monitoring.monitor
  - <<: *shared
    entrypoint: txscore_flows.comparison.compare
  - <<: *shared
    entrypoint: txscore_flows.studies.study_autoencoder
  - <<: *shared
    entrypoint: txscore_flows.studies.study_classifiers
  - <<: *shared
    entrypoint: txscore_flows.demonstration.demo
