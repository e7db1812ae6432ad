apiVersion: batch/v1
kind: Job
metadata:
  {{- include "pinscribe.metadata" (list . "test") | nindent 2 }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  backoffLimit: 0
  template:
    {{- include "pinscribe.pod" (dict
      "root" . "component" "test" "command" "pinscribe" "args" (list "status")
      "resources" .Values.jobResources "restartPolicy" "Never"
    ) | nindent 4 }}
