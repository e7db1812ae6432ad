{{- $scaler := include "pinscribe.scaler" . -}}
{{- $keda := .Values.autoscaling.keda -}}
{{- $monitoring := .Values.nats.monitoring -}}
{{- range $stage, $own := omit .Values.stages "reduce" }}
{{- if eq $scaler "keda" }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {{- include "pinscribe.metadata" (list $ $stage) | nindent 2 }}
spec:
  scaleTargetRef:
    name: {{ include "pinscribe.name" $ }}-{{ $stage }}
  minReplicaCount: {{ $own.minReplicas }}
  maxReplicaCount: {{ $own.maxReplicas }}
  pollingInterval: {{ $keda.pollingSeconds }}
  cooldownPeriod: {{ $keda.cooldownSeconds }}
  # While KEDA cannot read the backlog, a stage must not stay at zero.
  fallback:
    failureThreshold: 3
    replicas: {{ max 1 $own.minReplicas }}
  triggers:
    {{- range $lane, $photos := $keda.photosPerReplica }}
    - type: nats-jetstream
      name: {{ $lane }}
      metricType: AverageValue
      metadata:
        natsServerMonitoringEndpoint: {{ required "KEDA needs nats.monitoring.endpoint" $monitoring.endpoint | quote }}
        useHttps: {{ quote $monitoring.https }}
        account: {{ quote $monitoring.account }}
        stream: {{ include "pinscribe.streams" $ }}-{{ $lane }}
        consumer: {{ $stage }}
        lagThreshold: {{ int $photos | quote }}
    {{- end }}
{{- else if eq $scaler "cpu" }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "pinscribe.metadata" (list $ $stage) | nindent 2 }}
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: {{ include "pinscribe.name" $ }}-{{ $stage }}
  minReplicas: {{ max 1 $own.minReplicas }}
  maxReplicas: {{ $own.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ $.Values.autoscaling.cpu.targetPercent }}}
{{- end }}
{{- end }}
