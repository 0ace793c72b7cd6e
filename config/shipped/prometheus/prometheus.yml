# For a Prometheus on the controller's host. monitoring.md has the same over TLS, for any other.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: headroom
    static_configs:
      - targets: ["127.0.0.1:7411"]
