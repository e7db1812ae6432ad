store: {address: s3://museum/results, endpoint: http://s3.storage.svc:9000, existingSecret: store}
nats:
  url: nats://nats.nats.svc:4222
  monitoring: {endpoint: nats-headless.nats.svc:8222}
autoscaling: {mode: keda}
review: {accountsSecret: accounts}
