# Trimtab on Ray Serve: `trimtab node --serve deploy/serve.yaml`, or `serve deploy` on a cluster that is running.
# Replicas take their settings from their node's TRIMTAB_ variables, so keep secrets out of this file.
proxy_location: EveryNode
http_options:
  host: 0.0.0.0 # every request needs a key
  port: 8000
logging_config:
  enable_access_log: false # it would hold document ids
controller_options:
  runtime_env:
    env_vars: # the proxies and replicas inherit these
      RAY_SERVE_PROXY_PREFER_LOCAL_NODE_ROUTING: "0" # or a proxy would leave other nodes' replicas idle
      RAY_SERVE_RUN_USER_CODE_IN_SEPARATE_THREAD: "0" # two fewer changes of thread for each request
      RAY_SERVE_RUN_ROUTER_IN_SEPARATE_LOOP: "0"
applications:
  - name: trimtab
    import_path: trimtab_service.replica:app
    deployments:
      - name: trimtab
        ray_actor_options:
          num_cpus: 2 # a replica's threads; add `memory`, in bytes, for a large index, and `num_gpus` for a GPU
        autoscaling_config:
          min_replicas: 2
          max_replicas: 8
          target_ongoing_requests: 2 # about one for each core
          upscale_delay_s: 10
          downscale_delay_s: 600 # a new replica has to load the index, so don't hurry to give one up
        max_replicas_per_node: 1 # so that a lost node never takes them all; raise it for large machines
        health_check_period_s: 2
        graceful_shutdown_timeout_s: 60
