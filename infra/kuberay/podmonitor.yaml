# Has the Prometheus Operator scrape the pods of rayjob.yaml and rayservice.yaml.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: ray-buddha
  labels:
    # Whatever your Prometheus's podMonitorSelector asks for.
    release: prometheus
spec:
  selector:
    matchLabels:
      app.kubernetes.io/part-of: ray-buddha
  podTargetLabels: [ray.io/cluster]
  podMetricsEndpoints:
    # Ray's metrics and the replicas'.
    - port: metrics
      authorization:
        credentials: {name: ray-buddha-token, key: auth_token}
    # The progress of prepare, train and tune.
    - port: run-metrics
