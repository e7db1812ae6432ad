image:
  # Where you pushed the image of deploy/Dockerfile.
  repository: pinscribe
  # The chart's appVersion by default.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

store:
  # Required: s3://bucket/prefix. The bucket must exist.
  address: ""
  # For any server but Amazon's.
  endpoint: ""
  region: ""
  # A Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. Either this or serviceAccountName is required.
  existingSecret: ""

# An existing ServiceAccount that your cloud gives access to the bucket.
serviceAccountName: ""

nats:
  # Required: servers, separated by commas, without passwords.
  url: ""
  # Copies of each stream: 3 in a cluster.
  replicas: 1
  auth:
    # none, or what the Secret holds: token (key token), password (keys user and password), or
    # credentials (key user.creds).
    method: none
    existingSecret: ""
  tls:
    # A Secret with ca.crt, and for a client certificate also tls.crt and tls.key.
    existingSecret: ""
    clientCertificate: false
  # Where KEDA reads the backlogs.
  monitoring:
    # Required with KEDA: host:port, as seen from KEDA's namespace.
    endpoint: ""
    account: $G
    https: false

# Settings of docs/settings.md for every program, such as years: 1900-1999.
settings: {}
# More variables for every program, such as OTEL_EXPORTER_OTLP_ENDPOINT.
extraEnv: []

# A conveyor's s3:// prefixes, or folders that begin with photos/.
watch: []
photos:
  # A volume that ingest and the backfills see, read-only, as photos/.
  existingClaim: ""
models:
  # A volume with a models folder, in place of the image's.
  existingClaim: ""

# Each becomes a Job that submits a batch of its name and waits for it:
#   drawers-1-40: {inputs: [s3://archive/drawers], options: [--years, 1900-1999]}
backfills: {}

autoscaling:
  # keda, cpu or fixed. auto is keda where KEDA is installed, and otherwise cpu.
  mode: auto
  keda:
    # A stage gets a replica for each of so many photos that wait for it.
    photosPerReplica:
      live: 20
      backfill: 200
    pollingSeconds: 10
    # A stage goes to zero after this long without work.
    cooldownSeconds: 600
  cpu:
    targetPercent: 70

# Without KEDA a stage has at least one replica. The requests follow docs/sizing.md. The limits of
# ingest and detect leave room for the largest images.
stages:
  ingest:
    minReplicas: 1
    maxReplicas: 4
    resources: {requests: {cpu: 250m, memory: 128Mi}, limits: {memory: 6Gi}}
  detect:
    minReplicas: 0
    maxReplicas: 16
    resources: {requests: {cpu: 1, memory: 256Mi}, limits: {memory: 6Gi}}
  classify:
    minReplicas: 0
    maxReplicas: 12
    resources: {requests: {cpu: 1, memory: 128Mi}, limits: {memory: 1Gi}}
  orient:
    minReplicas: 0
    maxReplicas: 4
    resources: {requests: {cpu: 250m, memory: 128Mi}, limits: {memory: 1Gi}}
  ocr:
    minReplicas: 0
    maxReplicas: 32
    resources: {requests: {cpu: 1, memory: 256Mi}, limits: {memory: 2Gi}}
  parse:
    minReplicas: 0
    maxReplicas: 4
    resources: {requests: {cpu: 100m, memory: 64Mi}, limits: {memory: 256Mi}}
  scale:
    minReplicas: 0
    maxReplicas: 8
    resources: {requests: {cpu: 500m, memory: 128Mi}, limits: {memory: 1Gi}}
  # It identifies invertebrates. A specimen's frames are in memory together.
  taxa:
    minReplicas: 0
    maxReplicas: 8
    resources: {requests: {cpu: 250m, memory: 256Mi}, limits: {memory: 4Gi}}
  # One leads and the others stand by. Its memory grows with the collection.
  reduce:
    minReplicas: 2
    maxReplicas: 2
    resources: {requests: {cpu: 250m, memory: 1Gi}, limits: {memory: 8Gi}}

# Of each replica. Raise a stage's CPU request with it.
threads: 1
# How long work may go on after a pod is told to stop.
drainSeconds: 25

gpu:
  # Any of detect, classify, orient and ocr. Their pods end with an error if they find no GPU.
  stages: []
  # The whole name of the image of deploy/Dockerfile's target gpu.
  image: ""
  resource: nvidia.com/gpu
  runtimeClassName: ""
  nodeSelector: {}
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}

review:
  enabled: true
  # A Secret with accounts.csv. Required, unless there is single sign-on.
  accountsSecret: ""
  singleSignOn:
    # The header in which the ingress names the person, and the addresses or ranges that it comes from.
    userHeader: ""
    trustedProxies: []
  ingress:
    # There is an Ingress if this is set.
    host: ""
    className: ""
    annotations: {}
    # Turn it off only if something before the ingress ends TLS.
    tls: true
    tlsSecret: ""
  # Its memory grows with the collection.
  resources: {requests: {cpu: 250m, memory: 1Gi}, limits: {memory: 12Gi}}

# Of the setup hook, the backfills and `helm test`.
jobResources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 6Gi}}

networkPolicy:
  enabled: true
  # Each is a list of a NetworkPolicy's peers. Required with an Ingress or single sign-on:
  reviewFrom: []
  # Required with a ServiceMonitor:
  metricsFrom: []
  # Pods may connect to DNS and to the ports of NATS and S3: at these peers, or if empty, anywhere.
  serversAt: []
  # More egress rules, as for a collector of traces.
  extraEgress: []

serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}

# "[::]" in a cluster with IPv6.
listenAddress: 0.0.0.0
podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
