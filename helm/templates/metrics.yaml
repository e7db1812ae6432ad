apiVersion: v1
kind: Service
metadata: {{- include "pinscribe.metadata" (list . "metrics") | nindent 2 }}
spec:
  type: ClusterIP
  # An outage makes workers unready, and that is when their metrics matter.
  publishNotReadyAddresses: true
  selector: {{- include "pinscribe.selector" (list . "") | nindent 4 }}
  ports:
    - {name: metrics, port: 9471, targetPort: metrics}
{{- with .Values.serviceMonitor }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "pinscribe.metadata" (list $ "metrics") | nindent 2 }}
    {{- with .labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels: {{- include "pinscribe.selector" (list $ "metrics") | nindent 6 }}
  endpoints:
    - {port: metrics, interval: {{ quote .interval }}}
{{- end }}
{{- end }}
