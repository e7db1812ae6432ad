{{- /* Values that do not go together. What one value may be is in values.schema.json. */ -}}
{{- $values := .Values -}}
{{- $_ := required "set store.existingSecret, or serviceAccountName for your cloud's own sign-in" (or $values.store.existingSecret $values.serviceAccountName) -}}
{{- if ne (eq $values.nats.auth.method "none") (empty $values.nats.auth.existingSecret) -}}
  {{- fail "nats.auth.method and nats.auth.existingSecret go together" -}}
{{- end -}}
{{- if $values.nats.tls.clientCertificate -}}
  {{- $_ := required "a client certificate needs nats.tls.existingSecret" $values.nats.tls.existingSecret -}}
{{- end -}}

{{- $inputs := $values.watch -}}
{{- range $values.backfills }}{{ $inputs = concat $inputs .inputs }}{{ end -}}
{{- range $inputs -}}
  {{- if hasPrefix "photos" . -}}
    {{- $_ := required (print . " needs photos.existingClaim") $values.photos.existingClaim -}}
  {{- end -}}
{{- end -}}

{{- $backlog := int ($values.settings.max_backlog | default 10000) -}}
{{- range $stage, $own := $values.stages -}}
  {{- if gt (int $own.minReplicas) (int $own.maxReplicas) -}}
    {{- fail (print "stages." $stage ".minReplicas is above its maxReplicas") -}}
  {{- end -}}
  {{- $needed := mul $own.maxReplicas $values.autoscaling.keda.photosPerReplica.backfill -}}
  {{- if and (eq (include "pinscribe.scaler" $) "keda") (gt $needed $backlog) -}}
    {{- fail (print "KEDA would never see enough photos for stages." $stage ".maxReplicas; raise settings.max_backlog to " $needed) -}}
  {{- end -}}
{{- end -}}

{{- $policy := $values.networkPolicy -}}
{{- with $values.review -}}
  {{- if .enabled -}}
    {{- $_ := required "set review.accountsSecret or review.singleSignOn" (or .accountsSecret .singleSignOn.userHeader) -}}
    {{- if ne (empty .singleSignOn.userHeader) (empty .singleSignOn.trustedProxies) -}}
      {{- fail "review.singleSignOn needs both userHeader and trustedProxies" -}}
    {{- end -}}
    {{- if and .singleSignOn.userHeader (not (and $policy.enabled $policy.reviewFrom)) -}}
      {{- fail "single sign-on needs networkPolicy.reviewFrom, or any pod in the trusted range could claim any name" -}}
    {{- end -}}
    {{- if and .ingress.host $policy.enabled (empty $policy.reviewFrom) -}}
      {{- fail "set networkPolicy.reviewFrom to the ingress controller, or it cannot reach review" -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- if and $values.serviceMonitor.enabled $policy.enabled (empty $policy.metricsFrom) -}}
  {{- fail "set networkPolicy.metricsFrom to Prometheus, or it cannot reach the workers" -}}
{{- end -}}
