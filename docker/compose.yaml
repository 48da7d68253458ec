# docker compose --file docker/compose.yaml up --build --detach
# docs/guides/service.md lists the variables. Every port is published on loopback only.
name: rlprep

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]

x-rlprep: &rlprep
  <<: *service
  build:
    context: ..
    dockerfile: docker/Dockerfile
    args:
      EXTRAS: ${EXTRAS:-}
  init: true
  cap_drop: [ALL]

x-health: &health
  interval: 10s
  timeout: 10s
  retries: 6
  start_period: 2m

x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: ${S3_ACCESS_KEY:?choose an access key for the store}
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?choose a secret key for the store}

x-s3-client: &s3-client
  <<: *s3-keys
  AWS_DEFAULT_REGION: us-east-1
  AWS_EC2_METADATA_DISABLED: "true"
  AWS_ENDPOINT_URL: http://seaweedfs:8333

services:
  postgres:
    <<: *service
    image: postgres:18.6
    command: [postgres, -c, listen_addresses=0.0.0.0, -c, port=5432]
    environment:
      POSTGRES_DB: prefect
      POSTGRES_USER: prefect
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      <<: *health
      # Over TCP: while it makes the database, the image runs a server on a socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --port=5432, --username=prefect]

  seaweedfs:
    <<: *service
    image: chrislusf/seaweedfs:4.18
    # Only S3 asks for keys, so the master, the volumes and the filer stay on loopback.
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -master.telemetry=false
      - -master.volumeSizeLimitMB=256
      - -volume.max=0
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port=8333
      - -s3.port.iceberg=0
    environment: *s3-keys
    ports: ["127.0.0.1:${S3_PORT:-8333}:8333"]
    volumes: ["seaweedfs:/data"]
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]

  bucket:
    <<: *rlprep
    restart: "no"
    command:
      - python
      - -c
      - import s3fs; s3 = s3fs.S3FileSystem(); s3.exists('rlprep') or s3.mkdir('rlprep')
    environment: *s3-client
    depends_on:
      seaweedfs: {condition: service_healthy}

  prefect:
    <<: *rlprep
    command: [prefect, server, start, --host=0.0.0.0, --port=4200]
    environment:
      PREFECT_HOME: /data
      PREFECT_SERVER_ANALYTICS_ENABLED: "false"
      PREFECT_SERVER_API_AUTH_STRING: ${PREFECT_AUTH:?choose user:password for the UI}
      # Slots are counted in the database. With leases in memory, a restart would strand them.
      PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE: prefect.server.concurrency.lease_storage.filesystem
      PREFECT_SERVER_CORS_ALLOWED_ORIGINS: ""
      # In parts, so that the password needs no escaping for a URL.
      PREFECT_SERVER_DATABASE_DRIVER: postgresql+asyncpg
      PREFECT_SERVER_DATABASE_HOST: postgres
      PREFECT_SERVER_DATABASE_PORT: "5432"
      PREFECT_SERVER_DATABASE_NAME: prefect
      PREFECT_SERVER_DATABASE_USER: prefect
      PREFECT_SERVER_DATABASE_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
      PREFECT_SERVER_UI_API_URL: /api
      PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT: "false"
      PREFECT_SERVER_UI_STATIC_DIRECTORY: /data/ui
    ports: ["127.0.0.1:${UI_PORT:-4200}:4200"]
    volumes: ["prefect:/data"]
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      <<: *health
      test:
        - CMD
        - python
        - -c
        - from urllib.request import urlopen; urlopen('http://127.0.0.1:4200/api/ready')

  runner:
    <<: *rlprep
    command: [rlprep, serve, --recipes=/recipes]
    environment:
      <<: *s3-client
      HF_TOKEN: ${HF_TOKEN:-}
      PREFECT_API_AUTH_STRING: ${PREFECT_AUTH:?choose user:password for the UI}
      PREFECT_API_URL: http://prefect:4200/api
      PREFECT_HOME: /data
      PREFECT_RUNNER_SERVER_ENABLE: "true"
      PREFECT_RUNNER_SERVER_HOST: 127.0.0.1
      PREFECT_RUNNER_SERVER_MISSED_POLLS_TOLERANCE: "30"
      PREFECT_RUNNER_SERVER_PORT: "8080"
      PREFECT_UI_URL: http://127.0.0.1:${UI_PORT:-4200}/v2
      RLPREP_BROWSE_HOST: 0.0.0.0
      RLPREP_BROWSE_PORT: "4280"
      RLPREP_BROWSE_URL: ${BROWSE_URL:-http://127.0.0.1:${BROWSE_PORT:-4280}}
      RLPREP_STORE: s3://rlprep
      RLPREP_WEBHOOK: ${RLPREP_WEBHOOK:-}
      RLPREP_PROFILE_API_KEY: ${RLPREP_PROFILE_API_KEY:-}
      RLPREP_PROFILE_ENDPOINTS: ${RLPREP_PROFILE_ENDPOINTS:-}
    # The release browser asks for the same password as the UI.
    ports: ["127.0.0.1:${BROWSE_PORT:-4280}:4280"]
    volumes: ["runner:/data", "../recipes:/recipes:ro"]
    stop_grace_period: 1m
    depends_on:
      bucket: {condition: service_completed_successfully}
      prefect: {condition: service_healthy}
    healthcheck:
      <<: *health
      # It fails once the runner has stopped asking the server for work.
      test:
        - CMD
        - python
        - -c
        - from urllib.request import urlopen; urlopen('http://127.0.0.1:8080/health')

volumes:
  postgres:
  prefect:
  runner:
  seaweedfs:
