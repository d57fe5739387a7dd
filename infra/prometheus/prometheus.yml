# For a Prometheus on the Ray head's machine. See docs/serving.md.

global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  # Every node's metrics port, which carries Serve's metrics and the replicas'.
  - job_name: ray
    authorization:
      # The cluster's token, as `ray get-auth-token` prints it.
      credentials_file: /etc/prometheus/ray-token
    file_sd_configs:
      # The head keeps this list up to date as nodes come and go.
      - files: [/tmp/ray/prom_metrics_service_discovery.json]

  # Runs with RAY_BUDDHA_METRICS=9400. Those that share a machine take the ports that follow.
  - job_name: ray-buddha-runs
    static_configs:
      - targets: ["127.0.0.1:9400", "127.0.0.1:9401", "127.0.0.1:9402", "127.0.0.1:9403"]
