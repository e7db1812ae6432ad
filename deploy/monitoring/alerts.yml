# Each store's workers are told apart by their namespace, where they have one.
groups:
  - name: pinscribe
    rules:
      - alert: PinscribeLiveBacklogOld
        expr: max by (namespace) (pinscribe_oldest_unfinished_seconds{lane="live"}) > 600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A live photo has waited for over ten minutes
          description: "`pinscribe status` shows the stage that it waits for."

      - alert: PinscribeBackfillBacklogOld
        expr: max by (namespace) (pinscribe_oldest_unfinished_seconds{lane="backfill"}) > 6 * 3600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A photo of a backfill has waited for over six hours
          description: "`pinscribe status` shows the stage that it waits for."

      - alert: PinscribePhotosFailed
        expr: max by (namespace, stage) (pinscribe_failed_photos) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} photos failed in {{ $labels.stage }}"
          description: "`pinscribe failures` lists them. Retry or dismiss them."

      - alert: PinscribeStageStalled
        expr: |
          max by (namespace, stage) (pinscribe_backlog) > 0
          unless sum by (namespace, stage) (rate(pinscribe_tasks_total[5m])) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.stage }} has work and finishes none"
          description: See whether it has a replica, and read its log.

      - alert: PinscribeNoReducer
        expr: max by (namespace) (pinscribe_reducer_leading) == 0 or absent(pinscribe_reducer_leading)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: No reducer leads
          description: Nothing is recorded, and the alerts on backlogs and failures are blind.

      - alert: PinscribeServerFaults
        expr: sum by (namespace, system) (rate(pinscribe_faults_total[5m])) > 0.1
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "Calls to {{ $labels.system }} keep failing"
          description: The workers wait and lose nothing. Their logs give the cause.

      # Only a watcher has this metric. Put in your own working days and hours, in UTC.
      - alert: PinscribeConveyorSilent
        expr: |
          sum by (namespace) (increase(pinscribe_handed_over_total[1h])) == 0
          and on () (day_of_week() >= 1 <= 5)
          and on () (hour() >= 10 < 16)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: No photo has come from the conveyor for an hour
          description: See whether it runs, and whether the watched folder is still mounted.
