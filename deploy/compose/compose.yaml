# Run ./init.sh once, and then `docker compose up -d`. docs/deploying.md has the rest.
name: pinscribe

x-settings: &settings
  PINSCRIBE_STORE: s3://pinscribe/results
  PINSCRIBE_NATS_URL: nats://nats:4222
  PINSCRIBE_NATS_TOKEN: ${NATS_TOKEN:?run init.sh}
  PINSCRIBE_LISTEN: 0.0.0.0:9471
  AWS_ENDPOINT_URL: http://s3:8333
  AWS_ACCESS_KEY_ID: pinscribe
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET:?run init.sh}

x-service: &service
  restart: unless-stopped
  security_opt: [no-new-privileges:true]
  logging: {driver: local}

x-program: &program
  <<: *service
  image: ${IMAGE:-pinscribe:0.1.0}
  pull_policy: never
  init: true
  read_only: true
  cap_drop: [ALL]
  tmpfs: [/tmp]
  stop_grace_period: 35s
  environment: *settings
  env_file: [settings.env]
  depends_on:
    setup: {condition: service_completed_successfully}
    # So that the servers are stopped only when the workers have drained.
    nats: {condition: service_started}
    s3: {condition: service_started}

x-photos: &photos ${PHOTOS:-./photos}:/photos:ro
x-state: &state state:/pinscribe/state

services:
  nats:
    <<: *service
    image: nats:2.11-alpine
    command: [nats-server, --config, /etc/nats.conf, --addr, 0.0.0.0, --store_dir, /data]
    environment:
      NATS_TOKEN: ${NATS_TOKEN:?run init.sh}
    volumes: [./nats.conf:/etc/nats.conf:ro, nats:/data]

  # Only the S3 port asks for keys, so the others stay inside the container.
  s3:
    <<: *service
    image: chrislusf/seaweedfs:4.18
    entrypoint: [weed]
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -volume.max=0
      - -master.volumeSizeLimitMB=1024
      - -master.telemetry=false
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
    environment:
      AWS_ACCESS_KEY_ID: pinscribe
      AWS_SECRET_ACCESS_KEY: ${S3_SECRET:?run init.sh}
    stop_grace_period: 30s
    volumes: [store:/data]

  bucket:
    image: chrislusf/seaweedfs:4.18
    entrypoint: [sh, /bucket.sh, 127.0.0.1:9333]
    network_mode: service:s3
    volumes: [./bucket.sh:/bucket.sh:ro]

  setup:
    <<: *program
    command: [pinscribe, setup, --wait]
    restart: "no"
    depends_on:
      nats: {condition: service_started}
      bucket: {condition: service_completed_successfully}

  ingest:
    <<: *program
    command: [pinscribe-ingest, --watch, /photos/conveyor]
    volumes: [*photos]
  detect: {<<: *program, command: [pinscribe-detect]}
  classify: {<<: *program, command: [pinscribe-classify]}
  orient: {<<: *program, command: [pinscribe-orient]}
  ocr: {<<: *program, command: [pinscribe-ocr]}
  parse: {<<: *program, command: [pinscribe-parse]}
  scale: {<<: *program, command: [pinscribe-scale]}
  taxa: {<<: *program, command: [pinscribe-taxa]}
  reduce: {<<: *program, command: [pinscribe-reduce], volumes: [*state]}

  review:
    <<: *program
    command: [pinscribe, review, --listen, 0.0.0.0:9470, --accounts, /accounts.csv]
    ports: [127.0.0.1:9470:9470]
    tmpfs: []
    volumes: [./accounts.csv:/accounts.csv:ro, *state, exports:/tmp]

  # docker compose run --rm pinscribe status
  pinscribe:
    <<: *program
    profiles: [commands]
    entrypoint: [pinscribe]
    command: [status]
    restart: "no"
    volumes: [*photos, *state]

  prometheus:
    <<: *service
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    ports: [127.0.0.1:9090:9090]
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../monitoring/alerts.yml:/etc/monitoring/alerts.yml:ro
      - metrics:/prometheus

volumes: {store: {}, nats: {}, state: {}, exports: {}, metrics: {}}
