# Trains one model on a cluster that lasts as long as the job. See docs/cluster.md.
# Change the image and the bucket, and create the two secrets first.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: ray-buddha-train
spec:
  entrypoint: >-
    ray-buddha train s3://my-bucket/statues/dataset --to s3://my-bucket/statues/model
    --config /opt/ray-buddha/jobs/train.yaml
  # If the head is lost, a new cluster runs the same command, which resumes from S3.
  backoffLimit: 2
  shutdownAfterJobFinishes: true
  ttlSecondsAfterFinished: 600
  rayClusterSpec:
    rayVersion: "2.61.0"
    authOptions:
      mode: token
      secretName: ray-buddha-token
    enableInTreeAutoscaling: true
    autoscalerOptions:
      version: v2
      # Longer than the pauses between a run's stages.
      idleTimeoutSeconds: 300
    headGroupSpec:
      rayStartParams:
        # The head runs the driver, and no other work.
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
              env:
                - {name: RAY_BUDDHA_METRICS, value: "0.0.0.0:9400"}
              ports:
                - {name: gcs-server, containerPort: 6379}
                - {name: dashboard, containerPort: 8265}
                - {name: metrics, containerPort: 8080}
                - {name: run-metrics, containerPort: 9400}
              resources:
                requests: {cpu: "4", memory: 16Gi}
                limits: {cpu: "4", memory: 16Gi}
    workerGroupSpecs:
      - groupName: gpu
        replicas: 0
        minReplicas: 0
        # A run that asks for more GPUs than this is refused.
        maxReplicas: 8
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
                ports:
                  - {name: metrics, containerPort: 8080}
                # The CPUs decode photos for the GPU.
                resources:
                  requests: {cpu: "8", memory: 32Gi, nvidia.com/gpu: "1"}
                  limits: {cpu: "8", memory: 32Gi, nvidia.com/gpu: "1"}
