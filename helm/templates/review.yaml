{{- define "pinscribe.reviewProbes" -}}
# It answers once it has loaded the whole collection.
startupProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 5, timeoutSeconds: 4, failureThreshold: 720}
livenessProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 30, timeoutSeconds: 20, failureThreshold: 10}
readinessProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 15, timeoutSeconds: 10}
{{- end -}}

{{- $review := .Values.review -}}
{{- if $review.enabled -}}
{{- $args := list "review" "--listen" (print .Values.listenAddress ":9470") -}}
{{- $volumes := dict -}}
{{- with $review.accountsSecret -}}
  {{- $args = concat $args (list "--accounts" "accounts/accounts.csv") -}}
  {{- $_ := set $volumes "accounts" (dict "secret" (dict "secretName" .)) -}}
{{- end -}}
{{- with $review.singleSignOn.userHeader -}}
  {{- $args = concat $args (list "--user-header" . "--trusted-proxy" $review.singleSignOn.trustedProxies) -}}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "pinscribe.metadata" (list . "review") | nindent 2 }}
spec:
  # Two would hand out the same tasks.
  replicas: 1
  selector:
    matchLabels: {{- include "pinscribe.selector" (list . "review") | nindent 6 }}
  template:
    {{- include "pinscribe.pod" (dict
      "root" . "component" "review" "command" "pinscribe" "args" $args "volumes" $volumes
      "resources" $review.resources "port" 9470 "probes" (include "pinscribe.reviewProbes" .)
    ) | nindent 4 }}
---
apiVersion: v1
kind: Service
metadata: {{- include "pinscribe.metadata" (list . "review") | nindent 2 }}
spec:
  selector: {{- include "pinscribe.selector" (list . "review") | nindent 4 }}
  ports:
    - {name: http, port: 9470, targetPort: http}
{{- with $review.ingress }}
{{- if .host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "pinscribe.metadata" (list $ "review") | nindent 2 }}
  {{- with .annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- if .tls }}
  tls:
    - hosts: [{{ quote .host }}]
      {{- with .tlsSecret }}
      secretName: {{ quote . }}
      {{- end }}
  {{- end }}
  rules:
    - host: {{ quote .host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: {{ include "pinscribe.name" $ }}-review, port: {name: http}}
{{- end }}
{{- end }}
{{- end }}
