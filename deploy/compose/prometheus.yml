rule_files: [../monitoring/alerts.yml]
scrape_configs:
  - job_name: pinscribe
    scrape_interval: 30s
    dns_sd_configs:
      - names: [ingest, detect, classify, orient, ocr, parse, scale, reduce, taxa]
        type: A
        port: 9471
