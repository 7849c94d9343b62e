# From the repository's root: docker build -f deploy/Dockerfile -t trimtab .
FROM python:3.11-slim-bookworm

# The health check uses wget, and so do KubeRay's probes.
# hadolint ignore=DL3008
RUN apt-get update && apt-get install --yes --no-install-recommends wget && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 trimtab && install --directory --owner trimtab --mode 700 /data

# For GPUs: --build-arg TORCH_INDEX=https://pypi.org/simple
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
ARG EXTRAS=cluster
ENV PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore
WORKDIR /opt/trimtab
COPY constraints.txt ./
# hadolint ignore=DL3013
RUN pip install --constraint constraints.txt --no-deps --index-url "$TORCH_INDEX" torch
COPY . .
# hadolint ignore=DL3013
RUN pip install --constraint constraints.txt ".[$EXTRAS]"

USER 1000
WORKDIR /home/trimtab
ARG MODEL=nomic-ai/modernbert-embed-base
# The RAY_ variables and the file keep Ray from calling out, also where KubeRay starts it in place of `trimtab node`.
ENV TRIMTAB_DATA=/data TRIMTAB_HOST=0.0.0.0 TRIMTAB_MODEL=$MODEL \
    RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=""
# The encoder is built into the image, so that a new container is ready in seconds and needs no network.
RUN echo "{}" > ray_bootstrap_config.yaml \
    && python -c "from trimtab import Settings; from trimtab.encoder import load_encoder; \
s = Settings(); load_encoder(s.model, s).runtime.close()"

VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=5m \
    CMD ["wget", "--quiet", "--no-proxy", "--output-document=-", "http://127.0.0.1:8000/readyz"]
ENTRYPOINT ["trimtab"]
CMD ["serve"]
