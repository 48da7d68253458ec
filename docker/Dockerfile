# From the repository's root: docker build --file docker/Dockerfile --tag rlprep .
ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS build
WORKDIR /src
COPY requirements/uv.txt requirements/dev.txt requirements/
RUN pip install --no-cache-dir --require-hashes --requirement requirements/uv.txt
COPY pyproject.toml README.md ./
# Extras of pyproject.toml, separated by commas, as in --build-arg EXTRAS=ray.
ARG EXTRAS=
# This lock holds the extras too. It only constrains, so the tools that it lists stay out.
# Without compiled bytecode, every run would start twice as slowly.
RUN uv venv /opt/rlprep \
    && uv pip install --python /opt/rlprep --no-cache --compile-bytecode \
        --constraints requirements/dev.txt --requirements pyproject.toml ${EXTRAS:+"--extra=$EXTRAS"}
COPY schemas schemas
COPY pipelines pipelines
COPY flows flows
COPY src src
COPY trainer/rlprep_verl trainer/rlprep_verl
RUN uv pip install --python /opt/rlprep --no-cache --compile-bytecode --no-deps \
    --build-constraints requirements/dev.txt .

FROM ${BASE}
RUN useradd --uid 10001 --user-group --home-dir /data --create-home rlprep
COPY --from=build /opt/rlprep /opt/rlprep
ENV PATH=/opt/rlprep/bin:$PATH \
    DO_NOT_TRACK=1 \
    HF_HUB_DISABLE_TELEMETRY=1 \
    PREFECT_SERVER_ANALYTICS_ENABLED=false \
    PYTHONUNBUFFERED=1
USER 10001:10001
WORKDIR /data
CMD ["rlprep", "serve"]
