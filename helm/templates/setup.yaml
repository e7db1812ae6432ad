# KEDA fails on a consumer that does not exist, so a stage at zero could not make its own.
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "pinscribe.metadata" (list . "setup") | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 1
  activeDeadlineSeconds: 240
  template:
    {{- include "pinscribe.pod" (dict
      "root" . "component" "setup" "command" "pinscribe" "args" (list "setup" "--wait")
      "resources" .Values.jobResources "restartPolicy" "Never"
    ) | nindent 4 }}
