{{- define "pinscribe.workerProbes" -}}
startupProbe: {httpGet: {path: /healthz, port: metrics}, periodSeconds: 2, failureThreshold: 30}
livenessProbe: {httpGet: {path: /healthz, port: metrics}, periodSeconds: 20, timeoutSeconds: 10, failureThreshold: 6}
readinessProbe: {httpGet: {path: /readyz, port: metrics}, periodSeconds: 15, timeoutSeconds: 7}
{{- end -}}

{{- $values := .Values -}}
{{- range $index, $stage := list "ingest" "detect" "classify" "orient" "ocr" "parse" "reduce" "scale" "taxa" }}
{{- $own := get $values.stages $stage -}}
{{- $port := add 9471 $index -}}
{{- $settings := dict "listen" (print $values.listenAddress ":" $port) "threads" $values.threads "drain_seconds" $values.drainSeconds -}}
{{- $args := list -}}
{{- $claim := list "" "" -}}
{{- if and (eq $stage "ingest") $values.watch -}}
  {{- range $values.watch }}{{ $args = concat $args (list "--watch" .) }}{{ end -}}
  {{- $claim = list "photos" $values.photos.existingClaim -}}
{{- else if and $values.models.existingClaim (has $stage (list "detect" "classify" "orient" "ocr" "scale")) -}}
  {{- $_ := set $settings "models" "models" -}}
  {{- $claim = list "models" $values.models.existingClaim -}}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "pinscribe.metadata" (list $ $stage) | nindent 2 }}
spec:
  {{- if or (eq $stage "reduce") (eq (include "pinscribe.scaler" $) "fixed") }}
  replicas: {{ max 1 $own.minReplicas }}
  {{- end }}
  selector:
    matchLabels: {{- include "pinscribe.selector" (list $ $stage) | nindent 6 }}
  {{- if has $stage $values.gpu.stages }}
  # There may be no spare GPU for a new pod to start on.
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  {{- end }}
  template:
    {{- include "pinscribe.pod" (dict
      "root" $ "component" $stage "command" (print "pinscribe-" $stage) "args" $args
      "settings" $settings "resources" $own.resources "volumes" (include "pinscribe.claim" $claim | fromJson)
      "port" $port "probes" (include "pinscribe.workerProbes" $)
    ) | nindent 4 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "pinscribe.metadata" (list $ $stage) | nindent 2 }}
spec:
  maxUnavailable: {{ ternary 1 "25%" (eq $stage "reduce") }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "pinscribe.selector" (list $ $stage) | nindent 6 }}
{{- end }}
