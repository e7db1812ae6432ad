{{- range $batch, $backfill := .Values.backfills }}
{{- $pod := include "pinscribe.pod" (dict
  "root" $ "component" "backfill" "command" "pinscribe"
  "args" (concat (list "submit" "--wait" "--batch" $batch) ($backfill.options | default list) (list "--") $backfill.inputs)
  "volumes" (include "pinscribe.claim" (list "photos" $.Values.photos.existingClaim) | fromJson)
  "resources" $.Values.jobResources "restartPolicy" "Never"
) }}
---
apiVersion: batch/v1
kind: Job
metadata:
  # A Job's pod cannot be changed, so a change makes a new Job. It goes on where the last one was.
  name: {{ print (include "pinscribe.name" $) "-" $batch | trunc 54 }}-{{ sha256sum $pod | trunc 8 }}
  namespace: {{ $.Release.Namespace }}
  labels: {{- include "pinscribe.labels" (list $ "backfill") | nindent 4 }}
spec:
  backoffLimit: 20
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget, status: "True"}]
      # The batch is finished, but some photos failed, and would again.
      - action: FailJob
        onExitCodes: {operator: In, values: [1]}
  template: {{- $pod | nindent 4 }}
{{- end }}
