{{- define "pinscribe.egress" -}}
{{- $ports := list -}}
{{- range append (splitList "," .Values.nats.url) (.Values.store.endpoint | default "https://") -}}
  {{- $usual := get (dict "http" 80 "https" 443) (regexFind "^https?" .) | default 4222 -}}
  {{- $ports = append $ports (regexFind ":[0-9]+(/|$)" (trim .) | trimAll ":/" | default $usual | int) -}}
{{- end -}}
- ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
- ports:
    {{- range uniq $ports }}
    - {port: {{ . }}, protocol: TCP}
    {{- end }}
  {{- with .Values.networkPolicy.serversAt }}
  to: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- with .Values.networkPolicy.extraEgress }}
{{ toYaml . }}
{{- end }}
{{- end -}}

{{- with .Values.networkPolicy }}
{{- if .enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "pinscribe.metadata" (list $ "all") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "pinscribe.selector" (list $ "") | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- if or .reviewFrom .metricsFrom }}
  ingress:
    {{- range $port, $peers := dict "http" .reviewFrom "metrics" .metricsFrom }}
    {{- if $peers }}
    - ports: [{port: {{ $port }}, protocol: TCP}]
      from: {{- toYaml $peers | nindent 8 }}
    {{- end }}
    {{- end }}
  {{- end }}
  egress: {{- include "pinscribe.egress" $ | nindent 4 }}
---
# The hook runs before the policy above is made, or is given a new server's port.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "pinscribe.metadata" (list $ "setup") | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-weight: "-1"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  podSelector:
    matchLabels: {{- include "pinscribe.selector" (list $ "setup") | nindent 6 }}
  policyTypes: [Ingress, Egress]
  egress: {{- include "pinscribe.egress" $ | nindent 4 }}
{{- end }}
{{- end }}
