autoscaling: {keda: {photosPerReplica: {live: 20, backfill: 200}}}
stages: {ingest: {minReplicas: 1}, detect: {minReplicas: 0}, classify: {minReplicas: 0}, orient: {minReplicas: 0}, ocr: {minReplicas: 0}, parse: {minReplicas: 0}}
