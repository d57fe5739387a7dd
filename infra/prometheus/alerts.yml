groups:
  - name: ray-buddha-serving
    rules:
      # A series ends with its replica. The second term is 0 for a day after the last one was seen,
      # so a cluster that only trains stays quiet.
      - alert: BuddhaNoReplica
        expr: >-
          (sum(ray_serve_deployment_replica_healthy{application="ray-buddha"})
          or 0 * sum(max_over_time(ray_serve_deployment_replica_healthy{application="ray-buddha"}[1d])))
          < 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica is healthy. `serve status` says why.

      - alert: BuddhaFailingRequests
        expr: >-
          (sum(rate(ray_serve_num_http_requests_total{application="ray-buddha",status_code=~"500|502|504"}[5m])) or vector(0))
          / sum(rate(ray_serve_num_http_requests_total{application="ray-buddha"}[5m]))
          > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Over 1% of requests fail. Read the replicas' logs.

      - alert: BuddhaSheddingLoad
        expr: >-
          (sum(rate(ray_serve_num_http_requests_total{application="ray-buddha",status_code="503"}[5m])) or vector(0))
          / sum(rate(ray_serve_num_http_requests_total{application="ray-buddha"}[5m]))
          > 0.01
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 1% of requests are turned away. Raise max_replicas, or add nodes.

      - alert: BuddhaSlowAnswers
        expr: >-
          histogram_quantile(0.95, sum by (le) (rate(ray_buddha_stage_seconds_bucket{stage="total"}[5m])))
          > 5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One answer in twenty takes over 5 s. The dashboard shows which stage is slow.

      # The 20 that are added keep a few stray photos on a quiet day from raising this.
      - alert: BuddhaUnfamiliarPhotos
        expr: >-
          (sum(increase(ray_buddha_answers_total{unfamiliar="true"}[1h])) or vector(0))
          / (sum(increase(ray_buddha_answers_total[1h])) + 20)
          > 0.3
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Many photos are unlike the model's collection. It may be the wrong model for them.

  - name: ray-buddha-runs
    rules:
      - alert: BuddhaRunStalled
        expr: time() - buddha_run_last_progress_timestamp_seconds > 3600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A run has finished no chunk, epoch or trial for an hour.
