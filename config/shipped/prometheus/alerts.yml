# Alert rules for headroomd, scraped under the job name "headroom". monitoring.md describes them.
# A runbook is a section of the manual, which is installed in share/doc/headroom.
groups:
  - name: headroom
    rules:
      - alert: HeadroomDown
        expr: up{job="headroom"} == 0 or absent(up{job="headroom"})
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The controller does not answer
          description: Nodes keep to their fallbacks, and no meter is watched.
          runbook: alarms.md#headroomdown

      - alert: HeadroomRestarting
        expr: changes(process_start_time_seconds{job="headroom"}[15m]) > 2
        labels: { severity: warning }
        annotations:
          summary: The controller keeps restarting
          description: It has started three times or more in 15 minutes.
          runbook: alarms.md#headroomrestarting

      # One alert for each kind of alarm, however many subjects have it.
      - alert: HeadroomBreakerAtRisk
        expr: >-
          headroom_alarms{kind=~"deadline_missed|over_limit|feed_lost|meter_unknown|superseded|stop_unconfirmed|gate_failing|scheduler_unreachable"}
          > 0
        for: 30s
        labels: { severity: critical }
        annotations: &alarm
          summary: "Alarm {{ $labels.kind }}, {{ $value }} standing"
          description: >-
            {{ range printf "topk(10, headroom_alarm_info{instance=%q,kind=%q})" $labels.instance $labels.kind
            | query | sortByLabel "subject" }}{{ .Labels.subject }}. {{ end }}`headroom status` has the figures.
          runbook: alarms.md#{{ $labels.kind }}

      - alert: HeadroomDegraded
        expr: >-
          headroom_alarms{kind=~"node_unheard|meter_mismatch|throttle_unconfirmed|gpu_unknown|gpu_stranger|store_failing|reload_failed|contract_exceeded|wake_failed|sleep_failed|certificate_expiring"}
          > 0
        for: 5m
        labels: { severity: warning }
        annotations: *alarm

      - alert: HeadroomJobInTrouble
        expr: headroom_alarms{kind=~"freeze_too_long|job_stranded|checkpoint_failed|pod_unbound"} > 0
        labels: { severity: info }
        annotations: *alarm

      # Such an alarm may come and go between two scrapes.
      - alert: HeadroomDeadlineMissed
        expr: increase(headroom_alarms_raised_total{kind="deadline_missed"}[10m]) > 0
        labels: { severity: critical }
        annotations:
          summary: An overload outlasted its response deadline
          description: A breaker may have been at risk in the last 10 minutes.
          runbook: alarms.md#deadline_missed

      - alert: HeadroomKilledJobs
        expr: increase(headroom_decisions_total{action="kill",shadow="false"}[10m]) > 0
        labels: { severity: warning }
        annotations:
          summary: Headroom has killed a job
          description: The log's lines with action=kill say which, and why.
          runbook: alarms.md#headroomkilledjobs

      # In shadow mode nothing brings the load back down.
      - alert: HeadroomOverLimit
        expr: headroom_domain_measured_watts > headroom_domain_limit_watts
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.domain }} is over its limit"
          description: Its meters read {{ $value | humanize }}W.
          runbook: alarms.md#headroomoverlimit

      - alert: HeadroomPhaseOverLimit
        expr: headroom_phase_measured_amperes > headroom_phase_limit_amperes
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.domain }} L{{ $labels.phase }} is over its limit"
          description: Its meters read {{ $value | humanize }}A.
          runbook: alarms.md#headroomoverlimit

      - alert: HeadroomJobsStayFrozen
        expr: >-
          headroom_jobs{state="frozen"} > 0
          unless on (job, instance) headroom_site_info{mode="shadow"}
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: Jobs have been frozen for an hour
          description: They hold GPUs and do no work. `headroom jobs` says why.
          runbook: alarms.md#headroomjobsstayfrozen

      - alert: HeadroomSlowCycles
        expr: >-
          histogram_quantile(0.99, rate(headroom_cycle_duration_seconds_bucket[5m])) > 0.25
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The controller is slow to decide
          description: An overload would last longer.
          runbook: alarms.md#headroomslowcycles

      - alert: HeadroomDescriptorsLow
        expr: process_open_fds{job="headroom"} / process_max_fds{job="headroom"} > 0.9
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The controller is running out of file descriptors
          description: Without one, a node or a meter cannot connect.
          runbook: alarms.md#headroomdescriptorslow

      - alert: HeadroomLogDropsLines
        expr: increase(headroom_log_dropped_lines_total[10m]) > 0
        labels: { severity: warning }
        annotations:
          summary: The controller's log is missing lines
          description: Whatever reads it is stuck or slow.
          runbook: alarms.md#headroomlogdropslines
