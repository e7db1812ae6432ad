# For `promtool test rules`. Time begins on a Thursday at midnight.
rule_files: [../../../../deploy/monitoring/alerts.yml]
tests:
  - name: a working day, and then a night and a weekend without photos
    interval: 1m
    input_series:
      - {series: pinscribe_reducer_leading, values: 1x3600}
      - {series: 'pinscribe_reducer_leading{instance="standby"}', values: 0x3600}
      - {series: pinscribe_handed_over_total, values: 0+9x960 8640x960 8640+9x480 12960x1200}
      - {series: 'pinscribe_backlog{stage="ocr"}', values: 50x900}
      - {series: 'pinscribe_tasks_total{stage="ocr"}', values: 0+9x900}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[60h])', eval_time: 60h, exp_samples: []}

  - name: everything is wrong, and ocr has no replica
    interval: 1m
    input_series:
      - {series: pinscribe_handed_over_total, values: 5x720}
      - {series: 'pinscribe_backlog{stage="ocr"}', values: 50x720}
      - {series: 'pinscribe_failed_photos{stage="ingest"}', values: 2x720}
      - {series: 'pinscribe_faults_total{system="store"}', values: 0+9x720}
      - {series: 'pinscribe_oldest_unfinished_seconds{lane="live"}', values: 0+60x720}
      - {series: 'pinscribe_oldest_unfinished_seconds{lane="backfill"}', values: 0+60x720}
    promql_expr_test:
      - expr: count(count by (alertname) (ALERTS{alertstate="firing"}))
        eval_time: 11h
        exp_samples: [{value: 7}]
