{{/*
The metadata and spec of every pod. It takes a dict:
  root, component, command, resources
  args, settings, restartPolicy   optional
  port                            optional, with probes, which is YAML
  volumes                         optional: by the folder that each is seen as
Paths are relative to the working directory, so the same arguments work outside a container.
*/}}
{{- define "pinscribe.pod" -}}
{{- $values := .root.Values -}}
{{- $onGpu := has .component $values.gpu.stages -}}
{{- $volumes := merge (dict "state" (dict "emptyDir" dict)) (.volumes | default dict) -}}
{{- $settings := merge (dict "state_dir" "state" "offline" true) (.settings | default dict) (deepCopy $values.settings) -}}
{{- $_ := set $settings "store" (required "set store.address to s3://bucket/prefix" $values.store.address) -}}
{{- $_ := set $settings "nats_url" (required "set nats.url" $values.nats.url) -}}
{{- $_ := set $settings "nats_replicas" $values.nats.replicas -}}
{{- $auth := $values.nats.auth -}}
{{- if eq $auth.method "credentials" -}}
  {{- $_ := set $volumes "nats-auth" (dict "secret" (dict "secretName" $auth.existingSecret)) -}}
  {{- $_ := set $settings "nats_credentials" "nats-auth/user.creds" -}}
{{- end -}}
{{- with $values.nats.tls.existingSecret -}}
  {{- $_ := set $volumes "nats-tls" (dict "secret" (dict "secretName" .)) -}}
  {{- $_ := set $settings "nats_ca" "nats-tls/ca.crt" -}}
{{- end -}}
{{- if $values.nats.tls.clientCertificate -}}
  {{- $settings = merge $settings (dict "nats_cert" "nats-tls/tls.crt" "nats_key" "nats-tls/tls.key") -}}
{{- end -}}
{{- $image := print $values.image.repository ":" ($values.image.tag | default .root.Chart.AppVersion) -}}
{{- $resources := deepCopy .resources -}}
{{- $nodes := deepCopy $values.nodeSelector -}}
{{- $tolerations := $values.tolerations -}}
{{- if $onGpu -}}
  {{- $image = required "gpu.stages needs gpu.image" $values.gpu.image -}}
  {{- $_ := set $settings "gpu" true -}}
  {{- $resources = merge $resources (dict "limits" (dict $values.gpu.resource 1)) -}}
  {{- $nodes = merge (deepCopy $values.gpu.nodeSelector) $nodes -}}
  {{- $tolerations = concat $tolerations $values.gpu.tolerations -}}
{{- end -}}
metadata:
  labels:
    {{- include "pinscribe.labels" (list .root .component) | nindent 4 }}
    {{- with $values.podLabels }}{{ toYaml . | nindent 4 }}{{ end }}
  {{- with $values.podAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  restartPolicy: {{ .restartPolicy | default "Always" }}
  {{- /* A worker takes up to 5 s more to give back what is left. The jobs have nothing to finish. */}}
  terminationGracePeriodSeconds: {{ ternary (add $values.drainSeconds 10) 1 (hasKey . "port") }}
  automountServiceAccountToken: false
  enableServiceLinks: false
  {{- with $values.serviceAccountName }}
  serviceAccountName: {{ quote . }}
  {{- end }}
  {{- with $values.image.pullSecrets }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ quote . }}
    {{- end }}
  {{- end }}
  securityContext: {{- toYaml $values.podSecurityContext | nindent 4 }}
  {{- if and $onGpu $values.gpu.runtimeClassName }}
  runtimeClassName: {{ quote $values.gpu.runtimeClassName }}
  {{- end }}
  {{- with $nodes }}
  nodeSelector: {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- with $tolerations }}
  tolerations: {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- if eq .component "reduce" }}
  affinity:
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 100
          podAffinityTerm:
            topologyKey: kubernetes.io/hostname
            labelSelector:
              matchLabels: {{- include "pinscribe.selector" (list .root .component) | nindent 16 }}
  {{- end }}
  containers:
    - name: {{ .component }}
      image: {{ quote $image }}
      imagePullPolicy: {{ $values.image.pullPolicy }}
      workingDir: /pinscribe
      command: [{{ .command }}]
      {{- with .args }}
      args:
        {{- range . }}
        - {{ include "pinscribe.literal" . }}
        {{- end }}
      {{- end }}
      env:
        {{- range $key, $value := $settings }}
        - name: PINSCRIBE_{{ upper $key }}
          value: {{ include "pinscribe.literal" $value }}
        {{- end }}
        {{- range get (dict "token" (list "token") "password" (list "user" "password")) $auth.method | default list }}
        - name: PINSCRIBE_NATS_{{ upper . }}
          valueFrom:
            secretKeyRef: {name: {{ quote $auth.existingSecret }}, key: {{ . }}}
        {{- end }}
        {{- range $name, $value := dict "AWS_ENDPOINT_URL" $values.store.endpoint "AWS_REGION" $values.store.region }}
        {{- if $value }}
        - name: {{ $name }}
          value: {{ include "pinscribe.literal" $value }}
        {{- end }}
        {{- end }}
        {{- with $secret := $values.store.existingSecret }}
        {{- range list "AWS_ACCESS_KEY_ID" "AWS_SECRET_ACCESS_KEY" }}
        - name: {{ . }}
          valueFrom:
            secretKeyRef: {name: {{ quote $secret }}, key: {{ . }}}
        {{- end }}
        {{- end }}
        {{- with $values.extraEnv }}{{ toYaml . | nindent 8 }}{{ end }}
      {{- if hasKey . "port" }}
      ports:
        - {name: {{ ternary "http" "metrics" (eq .component "review") }}, containerPort: {{ .port }}}
      {{- .probes | nindent 6 }}
      {{- end }}
      resources: {{- toYaml $resources | nindent 8 }}
      terminationMessagePolicy: FallbackToLogsOnError
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      volumeMounts:
        - {name: tmp, mountPath: /tmp}
        {{- range $name, $volume := $volumes }}
        - {name: {{ $name }}, mountPath: /pinscribe/{{ $name }}, readOnly: {{ ne $name "state" }}}
        {{- end }}
  volumes:
    - {name: tmp, emptyDir: {}}
    {{- range $name, $volume := $volumes }}
    - name: {{ $name }}
      {{- toYaml $volume | nindent 6 }}
    {{- end }}
{{- end -}}

{{/* The volumes of a pod that needs one claim, as JSON. It takes a list: the folder, and the claim. */}}
{{- define "pinscribe.claim" -}}
{{- $source := dict "persistentVolumeClaim" (dict "claimName" (last .) "readOnly" true) -}}
{{- ternary dict (dict (first .) $source) (empty (last .)) | toJson -}}
{{- end -}}
