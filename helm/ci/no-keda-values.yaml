store: {address: s3://museum/results, region: eu-west-1}
serviceAccountName: default
nats:
  url: tls://nats-0.nats.svc,tls://nats-1.nats.svc:4443
  replicas: 3
  auth: {method: credentials, existingSecret: nats}
  tls: {existingSecret: nats-tls, clientCertificate: true}
autoscaling: {mode: cpu}
settings: {years: 1900-1999, code_pattern: ^ZMX\d+$, max_backlog: 2000000, skip: [orient, group]}
watch: [photos/conveyor]
photos: {existingClaim: photos}
models: {existingClaim: models}
backfills:
  drawers: {inputs: [s3://archive/drawers, photos/drawers], options: [--single-labels]}
gpu: {stages: [ocr], image: pinscribe:gpu, runtimeClassName: nvidia}
review:
  singleSignOn: {userHeader: x-forwarded-user, trustedProxies: [10.244.0.0/16]}
  ingress: {host: labels.example.org, className: traefik, tlsSecret: labels-tls}
networkPolicy:
  reviewFrom:
    - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: traefik}}
  metricsFrom:
    - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}
serviceMonitor: {enabled: true}
