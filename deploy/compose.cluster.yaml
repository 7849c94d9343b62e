# PostgreSQL, a Ray head and three workers: docker compose -f deploy/compose.cluster.yaml up --detach
name: trimtab-cluster

x-node: &node
  image: trimtab
  environment:
    TRIMTAB_DATABASE_URL: postgresql://trimtab@postgres/trimtab
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set it to a long random password}
    TRIMTAB_API_KEY: ${TRIMTAB_API_KEY:?Set it to a long random admin key}
    RAY_AUTH_TOKEN: ${RAY_AUTH_TOKEN:?Set it to a long random token}
  shm_size: 1gb
  init: true
  restart: unless-stopped # a worker exits when it loses the head, and so joins the next one
  stop_grace_period: 1m
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  postgres:
    image: postgres:17
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: trimtab
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it to a long random password}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=trimtab]
      interval: 5s
      retries: 12
    restart: unless-stopped

  head:
    <<: *node
    build: { context: .., dockerfile: deploy/Dockerfile }
    command: [node, --serve, /etc/trimtab/serve.yaml, --num-cpus=0, --object-store-memory=500000000]
    volumes: ["./serve.yaml:/etc/trimtab/serve.yaml:ro"]
    ports: ["127.0.0.1:8000:8000"] # for other machines, put a proxy with TLS in front
    depends_on:
      postgres: { condition: service_healthy }

  worker:
    <<: *node
    pull_policy: never # the head builds it
    command: [node, --join, "head:6379", --num-cpus=2, --object-store-memory=500000000]
    deploy: { replicas: 3 } # two for the replicas, and one to scale into or to embed on
    healthcheck: { disable: true } # one without a replica has no HTTP port; Ray watches it instead
    depends_on: [head]

volumes:
  postgres:
