# Trimtab on Kubernetes, for KubeRay 1.6 or later. Push the image, put its name below, and then:
#   kubectl create secret generic trimtab --from-literal=TRIMTAB_DATABASE_URL=... --from-literal=TRIMTAB_API_KEY=...
#   kubectl apply -f deploy/kuberay.yaml
# The API is at trimtab-serve-svc:8000.
apiVersion: ray.io/v1
kind: RayService
metadata:
  name: trimtab
spec:
  serveConfigV2: | # as serve.yaml, which explains it
    proxy_location: EveryNode
    http_options:
      host: 0.0.0.0
      port: 8000
    logging_config:
      enable_access_log: false
    controller_options:
      runtime_env:
        env_vars:
          RAY_SERVE_PROXY_PREFER_LOCAL_NODE_ROUTING: "0"
          RAY_SERVE_RUN_USER_CODE_IN_SEPARATE_THREAD: "0"
          RAY_SERVE_RUN_ROUTER_IN_SEPARATE_LOOP: "0"
    applications:
      - name: trimtab
        import_path: trimtab_service.replica:app
        deployments:
          - name: trimtab
            ray_actor_options:
              num_cpus: 2
            autoscaling_config:
              min_replicas: 2
              max_replicas: 8
              target_ongoing_requests: 2
              upscale_delay_s: 10
              downscale_delay_s: 600
            max_replicas_per_node: 1
            health_check_period_s: 2
            graceful_shutdown_timeout_s: 60
  rayClusterConfig:
    rayVersion: "2.61.0"
    authOptions: { mode: token }
    enableInTreeAutoscaling: true
    headGroupSpec:
      rayStartParams: { num-cpus: "0" } # no replicas here, so that none can take the head's memory
      template:
        spec:
          enableServiceLinks: false # a service named trimtab would set TRIMTAB_PORT
          securityContext: &pod
            runAsNonRoot: true
            runAsUser: 1000
            fsGroup: 1000
            seccompProfile: { type: RuntimeDefault }
          containers:
            - name: head
              image: &image registry.example.com/trimtab:0.1.0
              envFrom: &secrets
                - secretRef: { name: trimtab }
              securityContext: &container
                allowPrivilegeEscalation: false
                capabilities: { drop: [ALL] }
              ports:
                - { name: gcs-server, containerPort: 6379 }
                - { name: dashboard, containerPort: 8265 }
                - { name: serve, containerPort: 8000 }
              resources:
                requests: { cpu: "1", memory: 4Gi }
                limits: { cpu: "2", memory: 4Gi }
    workerGroupSpecs:
      - groupName: replicas
        replicas: 2
        minReplicas: 2
        maxReplicas: 10
        rayStartParams: { object-store-memory: "500000000" }
        template:
          spec:
            enableServiceLinks: false
            terminationGracePeriodSeconds: 90
            securityContext: *pod
            containers:
              - name: worker
                image: *image
                envFrom: *secrets
                securityContext: *container
                resources: # one replica to a pod; docs/deployment.md says how much memory its index needs
                  requests: { cpu: "2", memory: 6Gi }
                  limits: { cpu: "2", memory: 6Gi }
