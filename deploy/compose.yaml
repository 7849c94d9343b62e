# One container, with SQLite in a volume: docker compose -f deploy/compose.yaml up --detach
name: trimtab

services:
  trimtab:
    image: trimtab
    build: { context: .., dockerfile: deploy/Dockerfile }
    environment:
      TRIMTAB_API_KEY: ${TRIMTAB_API_KEY:?Set it to a long random admin key}
    ports: ["127.0.0.1:8000:8000"] # for other machines, put a proxy with TLS in front
    volumes: ["data:/data"]
    init: true
    restart: unless-stopped
    stop_grace_period: 1m
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  data:
