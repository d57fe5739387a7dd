# An autoscaled endpoint on GPUs, at ray-buddha-serve-svc:8000. See docs/cluster.md.
# Change the image and the model, and create the three secrets first.
apiVersion: ray.io/v1
kind: RayService
metadata:
  name: ray-buddha
spec:
  # serve/gpu.yaml explains these settings. Its variables are set on the pods here.
  serveConfigV2: |
    proxy_location: EveryNode
    http_options:
      host: 0.0.0.0
      port: 8000
      request_timeout_s: 300
    applications:
      - name: ray-buddha
        route_prefix: /
        import_path: ray_buddha.service.deployment:build
        args:
          model: s3://my-bucket/statues/model
        deployments:
          - name: Buddha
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
            max_surge_percent: 25
            health_check_period_s: 10
            health_check_timeout_s: 60
  rayClusterConfig:
    rayVersion: "2.61.0"
    authOptions:
      mode: token
      secretName: ray-buddha-token
    enableInTreeAutoscaling: true
    autoscalerOptions:
      version: v2
    headGroupSpec:
      rayStartParams:
        num-cpus: "0"
      template:
        metadata: &metadata
          labels:
            app.kubernetes.io/part-of: ray-buddha
        spec:
          securityContext: &pod_security
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: ray-head
              image: &image ray-buddha:cuda
              securityContext: &container_security
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
              envFrom: &secrets
                - secretRef: {name: ray-buddha-s3}
              env: &variables
                - name: RAY_BUDDHA_API_KEY
                  valueFrom:
                    secretKeyRef: {name: ray-buddha-api, key: key}
                - {name: RAY_SERVE_ENABLE_HA_PROXY, value: "1"}
                - {name: RAY_SERVE_THROUGHPUT_OPTIMIZED, value: "1"}
                - name: RAY_SERVE_HTTP_PROXY_CALLBACK_IMPORT_PATH
                  value: ray_buddha.service.body_limit.middleware
              ports:
                - {name: gcs-server, containerPort: 6379}
                - {name: dashboard, containerPort: 8265}
                - {name: metrics, containerPort: 8080}
                - {name: serve, containerPort: 8000}
              resources:
                requests: {cpu: "2", memory: 8Gi}
                limits: {cpu: "2", memory: 8Gi}
    workerGroupSpecs:
      - groupName: gpu
        replicas: 1
        minReplicas: 1
        # A replica a pod, and room for the new replicas that a change of model starts first.
        maxReplicas: 10
        rayStartParams: {}
        template:
          metadata: *metadata
          spec:
            securityContext: *pod_security
            tolerations:
              - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
            containers:
              - name: ray-worker
                image: *image
                securityContext: *container_security
                envFrom: *secrets
                env: *variables
                ports:
                  - {name: metrics, containerPort: 8080}
                  - {name: serve, containerPort: 8000}
                resources:
                  requests: {cpu: "8", memory: 16Gi, nvidia.com/gpu: "1"}
                  limits: {cpu: "8", memory: 16Gi, nvidia.com/gpu: "1"}
