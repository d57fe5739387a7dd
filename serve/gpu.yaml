# An autoscaled endpoint on GPUs: `serve deploy serve/gpu.yaml`. See docs/serving.md.
# Every node needs ray-buddha, RAY_BUDDHA_API_KEY in its environment, and access to the model.

proxy_location: EveryNode

http_options:
  host: 0.0.0.0
  port: 8000
  # Also ends an upload that has stalled.
  request_timeout_s: 300

# The controller hands these on to the proxies. The replicas get them below.
controller_options:
  runtime_env:
    env_vars: &serve_settings
      RAY_SERVE_ENABLE_HA_PROXY: "1"
      RAY_SERVE_THROUGHPUT_OPTIMIZED: "1"
      # Serve reads the bodies of waiting requests into memory. This puts the size limits first.
      RAY_SERVE_HTTP_PROXY_CALLBACK_IMPORT_PATH: ray_buddha.service.body_limit.middleware

applications:
  - name: ray-buddha
    route_prefix: /
    import_path: ray_buddha.service.deployment:build
    args:
      # To change the model or roll it back, name another folder and deploy again.
      model: s3://my-bucket/statues/model
    runtime_env:
      env_vars: *serve_settings
    deployments:
      - name: Buddha
        # The CPUs decode photos and find faces, a thread each, to keep the GPU fed.
        ray_actor_options:
          num_cpus: 8
          num_gpus: 1
        max_ongoing_requests: 64
        max_queued_requests: 128
        backpressure_config:
          status_code: 503
          retry_after_s: 1
        autoscaling_config:
          min_replicas: 1
          max_replicas: 8
          target_ongoing_requests: 24
          upscale_delay_s: 10
          downscale_delay_s: 600
        # New replicas start before old ones stop, so a change of model fails no request.
        max_surge_percent: 25
        health_check_period_s: 10
        health_check_timeout_s: 60
