{{- define "pinscribe.name" -}}
{{- ternary .Release.Name (print .Release.Name "-pinscribe") (contains "pinscribe" .Release.Name) | trunc 36 | trimSuffix "-" -}}
{{- end -}}

{{/* These two take a list: the root, and a component, which may be empty. */}}
{{- define "pinscribe.selector" -}}
app.kubernetes.io/name: pinscribe
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
{{- with last . }}
app.kubernetes.io/component: {{ . }}
{{- end }}
{{- end -}}

{{- define "pinscribe.labels" -}}
{{ include "pinscribe.selector" . }}
app.kubernetes.io/version: {{ (first .).Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- end -}}

{{- define "pinscribe.metadata" -}}
name: {{ include "pinscribe.name" (first .) }}-{{ last . }}
namespace: {{ (first .).Release.Namespace }}
labels: {{- include "pinscribe.labels" . | nindent 2 }}
{{- end -}}

{{/* As the workers name their streams, but for the lane. */}}
{{- define "pinscribe.streams" -}}
pinscribe-{{ regexReplaceAll "/+$" .Values.store.address "" | sha256sum | trunc 8 }}
{{- end -}}

{{- define "pinscribe.scaler" -}}
{{- $found := ternary "keda" "cpu" (.Capabilities.APIVersions.Has "keda.sh/v1alpha1") -}}
{{- ternary $found .Values.autoscaling.mode (eq .Values.autoscaling.mode "auto") -}}
{{- end -}}

{{/* Kubernetes would expand $(NAME) in an argument or a variable. */}}
{{- define "pinscribe.literal" -}}
{{- if kindIs "slice" . }}{{ join "," . | quote }}
{{- else if kindIs "string" . }}{{ replace "$" "$$" . | quote }}
{{- else }}{{ toJson . | quote }}{{ end -}}
{{- end -}}
