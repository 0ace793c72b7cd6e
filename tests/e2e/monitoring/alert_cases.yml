# For `promtool test rules`. Samples are a minute apart. A check with no alerts expects none.
rule_files: [../../../config/shipped/prometheus/alerts.yml]
evaluation_interval: 1m
tests:
  - name: one failed scrape is forgiven and two are not
    interval: 1m
    input_series:
      - series: 'up{job="headroom",instance="c"}'
        values: 1 0 1 0 0 1
    alert_rule_test:
      - { eval_time: 1m, alertname: HeadroomDown }
      - eval_time: 4m
        alertname: HeadroomDown
        exp_alerts:
          - exp_labels: { severity: critical, job: headroom, instance: c }
            exp_annotations:
              summary: The controller does not answer
              description: Nodes keep to their fallbacks, and no meter is watched.
              runbook: alarms.md#headroomdown
      - { eval_time: 5m, alertname: HeadroomDown }

  - name: a controller that is not scraped at all is down
    interval: 1m
    input_series:
      - series: 'up{job="node"}'
        values: 1x3
    alert_rule_test:
      - eval_time: 2m
        alertname: HeadroomDown
        exp_alerts:
          - exp_labels: { severity: critical, job: headroom }
            exp_annotations:
              summary: The controller does not answer
              description: Nodes keep to their fallbacks, and no meter is watched.
              runbook: alarms.md#headroomdown

  - name: one restart is usual
    interval: 1m
    input_series:
      - series: 'process_start_time_seconds{job="headroom"}'
        values: 1 1 2 2 3 4
    alert_rule_test:
      - { eval_time: 3m, alertname: HeadroomRestarting }
      - eval_time: 5m
        alertname: HeadroomRestarting
        exp_alerts:
          - exp_labels: { severity: warning, job: headroom }
            exp_annotations:
              summary: The controller keeps restarting
              description: It has started three times or more in 15 minutes.
              runbook: alarms.md#headroomrestarting

  - name: an alarm names its own controller's subjects
    interval: 1m
    input_series:
      - series: 'headroom_alarms{instance="c",kind="over_limit"}'
        values: 0 2 2 0
      - series: 'headroom_alarm_info{instance="c",kind="over_limit",subject="rack2 L1"}'
        values: _ 1 1 stale
      - series: 'headroom_alarm_info{instance="c",kind="over_limit",subject="rack1"}'
        values: _ 1 1 stale
      - series: 'headroom_alarm_info{instance="other",kind="over_limit",subject="rack9"}'
        values: 1x3
    alert_rule_test:
      - { eval_time: 1m, alertname: HeadroomBreakerAtRisk }
      - eval_time: 2m
        alertname: HeadroomBreakerAtRisk
        exp_alerts:
          - exp_labels: { severity: critical, instance: c, kind: over_limit }
            exp_annotations:
              summary: Alarm over_limit, 2 standing
              description: "rack1. rack2 L1. `headroom status` has the figures."
              runbook: alarms.md#over_limit
      - { eval_time: 2m, alertname: HeadroomDegraded }
      - { eval_time: 3m, alertname: HeadroomBreakerAtRisk }

  - name: a node may reboot but not stay away
    interval: 1m
    input_series:
      - series: 'headroom_alarms{kind="node_unheard"}'
        values: 1 1 1 0 1x6
    alert_rule_test:
      - { eval_time: 8m, alertname: HeadroomDegraded }
      - eval_time: 9m
        alertname: HeadroomDegraded
        exp_alerts:
          - exp_labels: { severity: warning, kind: node_unheard }
            exp_annotations:
              summary: Alarm node_unheard, 1 standing
              description: "`headroom status` has the figures."
              runbook: alarms.md#node_unheard
      - { eval_time: 9m, alertname: HeadroomBreakerAtRisk }

  - name: a job's trouble wakes nobody
    interval: 1m
    input_series:
      - series: 'headroom_alarms{kind="job_stranded"}'
        values: 0 1
    alert_rule_test:
      - { eval_time: 0m, alertname: HeadroomJobInTrouble }
      - eval_time: 1m
        alertname: HeadroomJobInTrouble
        exp_alerts:
          - exp_labels: { severity: info, kind: job_stranded }
            exp_annotations:
              summary: Alarm job_stranded, 1 standing
              description: "`headroom status` has the figures."
              runbook: alarms.md#job_stranded

  - name: a deadline missed between scrapes
    interval: 1m
    input_series:
      - series: 'headroom_alarms_raised_total{kind="deadline_missed"}'
        values: 0 0 1x15
    alert_rule_test:
      - { eval_time: 1m, alertname: HeadroomDeadlineMissed }
      - eval_time: 2m
        alertname: HeadroomDeadlineMissed
        exp_alerts:
          - exp_labels: { severity: critical, kind: deadline_missed }
            exp_annotations:
              summary: An overload outlasted its response deadline
              description: A breaker may have been at risk in the last 10 minutes.
              runbook: alarms.md#deadline_missed
      - { eval_time: 15m, alertname: HeadroomDeadlineMissed }

  - name: a kill in shadow mode is none
    interval: 1m
    input_series:
      - series: 'headroom_decisions_total{action="kill",shadow="true"}'
        values: 0+1x3
      - series: 'headroom_decisions_total{action="kill",shadow="false"}'
        values: 0 0 0 1
    alert_rule_test:
      - { eval_time: 2m, alertname: HeadroomKilledJobs }
      - eval_time: 3m
        alertname: HeadroomKilledJobs
        exp_alerts:
          - exp_labels: { severity: warning, action: kill, shadow: "false" }
            exp_annotations:
              summary: Headroom has killed a job
              description: The log's lines with action=kill say which, and why.
              runbook: alarms.md#headroomkilledjobs

  - name: a spike passes and an overload does not
    interval: 1m
    input_series:
      - series: 'headroom_domain_limit_watts{domain="rack1"}'
        values: 20000x6
      - series: 'headroom_domain_measured_watts{domain="rack1"}'
        values: 21000 20000 21000x4
      - series: 'headroom_domain_limit_watts{domain="unmetered"}'
        values: 20000x6
      - series: 'headroom_phase_limit_amperes{domain="rack1",phase="2"}'
        values: 32x6
      - series: 'headroom_phase_measured_amperes{domain="rack1",phase="2"}'
        values: 33 31 33.5x4
    alert_rule_test:
      - { eval_time: 3m, alertname: HeadroomOverLimit }
      - { eval_time: 3m, alertname: HeadroomPhaseOverLimit }
      - eval_time: 4m
        alertname: HeadroomOverLimit
        exp_alerts:
          - exp_labels: { severity: critical, domain: rack1 }
            exp_annotations:
              summary: rack1 is over its limit
              description: Its meters read 21kW.
              runbook: alarms.md#headroomoverlimit
      - eval_time: 4m
        alertname: HeadroomPhaseOverLimit
        exp_alerts:
          - exp_labels: { severity: critical, domain: rack1, phase: "2" }
            exp_annotations:
              summary: rack1 L2 is over its limit
              description: Its meters read 33.5A.
              runbook: alarms.md#headroomoverlimit

  - name: jobs that are only frozen in shadow mode waste nothing
    interval: 1m
    input_series:
      - series: 'headroom_jobs{instance="live",state="frozen"}'
        values: 1x60
      - series: 'headroom_site_info{instance="live",mode="enforce"}'
        values: 1x60
      - series: 'headroom_jobs{instance="trial",state="frozen"}'
        values: 1x60
      - series: 'headroom_site_info{instance="trial",mode="shadow"}'
        values: 1x60
    alert_rule_test:
      - { eval_time: 59m, alertname: HeadroomJobsStayFrozen }
      - eval_time: 1h
        alertname: HeadroomJobsStayFrozen
        exp_alerts:
          - exp_labels: { severity: warning, instance: live, state: frozen }
            exp_annotations:
              summary: Jobs have been frozen for an hour
              description: They hold GPUs and do no work. `headroom jobs` says why.
              runbook: alarms.md#headroomjobsstayfrozen

  - name: one cycle in ten is slow on one controller and one in a thousand on another
    interval: 1m
    input_series:
      - series: 'headroom_cycle_duration_seconds_bucket{instance="slow",le="0.25"}'
        values: 0+900x8
      - series: 'headroom_cycle_duration_seconds_bucket{instance="slow",le="1"}'
        values: 0+1000x8
      - series: 'headroom_cycle_duration_seconds_bucket{instance="slow",le="+Inf"}'
        values: 0+1000x8
      - series: 'headroom_cycle_duration_seconds_bucket{instance="fast",le="0.25"}'
        values: 0+999x8
      - series: 'headroom_cycle_duration_seconds_bucket{instance="fast",le="1"}'
        values: 0+1000x8
      - series: 'headroom_cycle_duration_seconds_bucket{instance="fast",le="+Inf"}'
        values: 0+1000x8
    alert_rule_test:
      - { eval_time: 4m, alertname: HeadroomSlowCycles }
      - eval_time: 8m
        alertname: HeadroomSlowCycles
        exp_alerts:
          - exp_labels: { severity: warning, instance: slow }
            exp_annotations:
              summary: The controller is slow to decide
              description: An overload would last longer.
              runbook: alarms.md#headroomslowcycles

  - name: descriptors run low
    interval: 1m
    input_series:
      - series: 'process_max_fds{job="headroom"}'
        values: 1000x12
      - series: 'process_open_fds{job="headroom"}'
        values: 900x5 950x6
    alert_rule_test:
      - { eval_time: 6m, alertname: HeadroomDescriptorsLow }
      - eval_time: 11m
        alertname: HeadroomDescriptorsLow
        exp_alerts:
          - exp_labels: { severity: warning, job: headroom }
            exp_annotations:
              summary: The controller is running out of file descriptors
              description: Without one, a node or a meter cannot connect.
              runbook: alarms.md#headroomdescriptorslow

  - name: the log drops lines
    interval: 1m
    input_series:
      - series: 'headroom_log_dropped_lines_total'
        values: 0 0 40
    alert_rule_test:
      - { eval_time: 1m, alertname: HeadroomLogDropsLines }
      - eval_time: 2m
        alertname: HeadroomLogDropsLines
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: The controller's log is missing lines
              description: Whatever reads it is stuck or slow.
              runbook: alarms.md#headroomlogdropslines
