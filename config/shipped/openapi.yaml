openapi: 3.0.3
info:
  title: Headroom
  version: "1"
  description: |
    The HTTP API of headroomd. api.md is its manual.

    A key ends with its unit. A value that is unknown or does not apply is null, never zero. Later
    versions may add keys to a reply. A connection carries one request.

    On loopback, anyone may read or preview, and root and the controller's own user may change. From
    elsewhere a client needs mutual TLS, with a reader's or an operator's certificate.
servers:
  - url: http://127.0.0.1:7411

paths:
  /v1/status:
    get:
      operationId: getStatus
      summary: "The power tree, meters, nodes, marks and alarms"
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Status" } } }
        default: { $ref: "#/components/responses/Refused" }
  /v1/summary:
    get:
      operationId: getSummary
      summary: "What the status page shows, at a size that does not grow with nodes or jobs"
      responses:
        "200":
          description: It may be up to a second old
          content: { application/json: { schema: { $ref: "#/components/schemas/Summary" } } }
        default: { $ref: "#/components/responses/Refused" }
  /v1/domains/{name}/recent/{span}:
    parameters:
      - { name: name, in: path, required: true, schema: { type: string } }
      - { name: span, in: path, required: true, schema: { type: string, enum: [5m, 1h, 24h] } }
    get:
      operationId: getRecentLoad
      summary: A domain's recent load
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/RecentLoad" } } }
        "404": { $ref: "#/components/responses/NotFound" }
        default: { $ref: "#/components/responses/Refused" }
  /v1/jobs:
    get:
      operationId: listJobs
      summary: "Every job that waits or runs, in order of submission"
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Jobs" } } }
        default: { $ref: "#/components/responses/Refused" }
  /v1/jobs/{name}:
    parameters:
      - { name: name, in: path, required: true, schema: { type: string }, description: "A job's name, or Slurm's id for it" }
    get:
      operationId: getJob
      summary: One job
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/JobReply" } } }
        "404": { $ref: "#/components/responses/NotFound" }
        "503": { $ref: "#/components/responses/SchedulerDown" }
        default: { $ref: "#/components/responses/Refused" }
  /v1/domains/{name}/limit:
    parameters:
      - { name: name, in: path, required: true, schema: { type: string } }
    put:
      operationId: setLimit
      summary: Tighten a domain's limit
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/LimitOrder" } } }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/LimitReceipt" } } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "404": { $ref: "#/components/responses/NotFound" }
        "500": { $ref: "#/components/responses/NotStored" }
        default: { $ref: "#/components/responses/Refused" }
    delete:
      operationId: clearLimit
      summary: Go back to the site file's limit
      description: "It needs `Content-Type: application/json`, though it has no body."
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/LimitReceipt" } } }
        "404": { $ref: "#/components/responses/NotFound" }
        "500": { $ref: "#/components/responses/NotStored" }
        default: { $ref: "#/components/responses/Refused" }
  /v1/domains/{name}/limit/preview:
    parameters:
      - { name: name, in: path, required: true, schema: { type: string } }
    post:
      operationId: previewLimit
      summary: What a limit would do at once
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/LimitPreviewOrder" } } }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Preview" } } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "404": { $ref: "#/components/responses/NotFound" }
        "429": { $ref: "#/components/responses/Busy" }
        default: { $ref: "#/components/responses/Refused" }
  /v1/marks/{kind}/{name}:
    parameters:
      - { name: kind, in: path, required: true, schema: { $ref: "#/components/schemas/MarkKind" } }
      - { name: name, in: path, required: true, schema: { type: string } }
    put:
      operationId: setMark
      summary: "Mark a node, feed or meter out of service"
      requestBody:
        content: { application/json: { schema: { $ref: "#/components/schemas/Term" } } }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/MarkReceipt" } } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "404": { $ref: "#/components/responses/NotFound" }
        "500": { $ref: "#/components/responses/NotStored" }
        default: { $ref: "#/components/responses/Refused" }
    delete:
      operationId: liftMark
      summary: Lift a mark
      description: "It needs `Content-Type: application/json`, though it has no body."
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/MarkReceipt" } } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "404": { $ref: "#/components/responses/NotFound" }
        "500": { $ref: "#/components/responses/NotStored" }
        default: { $ref: "#/components/responses/Refused" }
  /v1/marks/{kind}/{name}/preview:
    parameters:
      - { name: kind, in: path, required: true, schema: { $ref: "#/components/schemas/MarkKind" } }
      - { name: name, in: path, required: true, schema: { type: string } }
    post:
      operationId: previewMark
      summary: What a mark would do at once
      requestBody:
        content: { application/json: { schema: { $ref: "#/components/schemas/MarkPreviewOrder" } } }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Preview" } } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "404": { $ref: "#/components/responses/NotFound" }
        "429": { $ref: "#/components/responses/Busy" }
        default: { $ref: "#/components/responses/Refused" }
  /v1/nodes/{names}/wake:
    parameters:
      - { name: names, in: path, required: true, schema: { type: string }, description: "Such as dgx[01-04]" }
    put:
      operationId: wakeNodes
      summary: "Turn nodes on, and keep them on"
      requestBody:
        content: { application/json: { schema: { $ref: "#/components/schemas/Term" } } }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/WakeReceipt" } } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "404": { $ref: "#/components/responses/NotFound" }
        default: { $ref: "#/components/responses/Refused" }
    delete:
      operationId: releaseNodes
      summary: Let nodes sleep again
      description: "It needs `Content-Type: application/json`, though it has no body."
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/WakeReceipt" } } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "404": { $ref: "#/components/responses/NotFound" }
        default: { $ref: "#/components/responses/Refused" }
  /v1/placement/preview:
    post:
      operationId: previewPlacement
      summary: Where a job would go
      requestBody:
        content: { application/json: { schema: { $ref: "#/components/schemas/SupposedJob" } } }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Placement" } } }
        "400": { $ref: "#/components/responses/BadRequest" }
        default: { $ref: "#/components/responses/Refused" }
  /v1/forecast:
    get:
      operationId: getForecast
      summary: "Each domain, 30 and 60 minutes ahead"
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Forecast" } } }
        default: { $ref: "#/components/responses/Refused" }
  /v1/shadow-evidence:
    get:
      operationId: getShadowEvidence
      summary: What `headroom shadow-report` works from
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/ShadowEvidence" } } }
        "429": { $ref: "#/components/responses/Busy" }
        default: { $ref: "#/components/responses/Refused" }
    delete:
      operationId: resetShadowEvidence
      summary: Discard all evidence
      description: "It needs `Content-Type: application/json`, though it has no body."
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/InMode" } } }
        "429": { $ref: "#/components/responses/Busy" }
        "500": { $ref: "#/components/responses/NotStored" }
        default: { $ref: "#/components/responses/Refused" }
  /v1/shadow-evidence/wiring:
    delete:
      operationId: resetWiringEvidence
      summary: Discard the evidence on the wiring
      description: "It needs `Content-Type: application/json`, though it has no body."
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/InMode" } } }
        "429": { $ref: "#/components/responses/Busy" }
        "500": { $ref: "#/components/responses/NotStored" }
        default: { $ref: "#/components/responses/Refused" }
  /v1/shadow-evidence/domains/{name}:
    parameters:
      - { name: name, in: path, required: true, schema: { type: string } }
    delete:
      operationId: resetDomainEvidence
      summary: Discard the evidence on one domain
      description: "It needs `Content-Type: application/json`, though it has no body."
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/InMode" } } }
        "404": { $ref: "#/components/responses/NotFound" }
        "429": { $ref: "#/components/responses/Busy" }
        "500": { $ref: "#/components/responses/NotStored" }
        default: { $ref: "#/components/responses/Refused" }
  /v1/node-types:
    get:
      operationId: getNodeTypes
      summary: "Idle power and overhead, as the meters show them"
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/NodeTypeFits" } } }
        default: { $ref: "#/components/responses/Refused" }
  /v1/history:
    get:
      operationId: getHistoryTerms
      summary: The node types and settings that predictions go by
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/HistoryTerms" } } }
        default: { $ref: "#/components/responses/Refused" }
  /v1/history/runs/{page}:
    parameters:
      - { name: page, in: path, required: true, schema: { type: integer }, description: "0, or the last page's next" }
    get:
      operationId: listRuns
      summary: "Finished jobs, a page at a time"
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/RunPage" } } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "429": { $ref: "#/components/responses/Busy" }
        "500": { $ref: "#/components/responses/NotStored" }
        default: { $ref: "#/components/responses/Refused" }
  /v1/history/runs:
    post:
      operationId: importRuns
      summary: "Add past jobs to the history, in up to 256 KiB"
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Import" } } }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/ImportReceipt" } } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "429": { $ref: "#/components/responses/Busy" }
        "500": { $ref: "#/components/responses/NotStored" }
        default: { $ref: "#/components/responses/Refused" }
  /v1/history/learn:
    post:
      operationId: learn
      summary: Have predictions learn from the history again
      requestBody:
        content: { application/json: { schema: { type: object } } }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/LearnReceipt" } } }
        "500": { $ref: "#/components/responses/NotStored" }
        default: { $ref: "#/components/responses/Refused" }
  /v1/openapi.yaml:
    get:
      operationId: getDescription
      summary: This document
      responses:
        "200":
          description: OK
          content:
            application/yaml: { schema: { type: string } }
        "500": { $ref: "#/components/responses/NotStored" }
        default: { $ref: "#/components/responses/Refused" }
  /:
    get:
      operationId: getPage
      summary: The status page
      responses:
        "200":
          description: OK
          content:
            text/html: { schema: { type: string } }
        default: { $ref: "#/components/responses/Refused" }
  /page/{file}:
    parameters:
      - { name: file, in: path, required: true, schema: { type: string } }
    get:
      operationId: getPageFile
      summary: "One of the status page's files, whose names may change"
      responses:
        "200":
          description: OK
          content:
            text/html: { schema: { type: string } }
            text/css: { schema: { type: string } }
            text/javascript: { schema: { type: string } }
            image/svg+xml: { schema: { type: string } }
        "404": { $ref: "#/components/responses/NotFound" }
        default: { $ref: "#/components/responses/Refused" }
  /metrics:
    get:
      operationId: getMetrics
      summary: Metrics in Prometheus's text format
      responses:
        "200":
          description: OK
          content:
            text/plain: { schema: { type: string } }
        default: { $ref: "#/components/responses/Refused" }

components:
  responses:
    BadRequest:
      description: "A malformed body, an unknown key, or a change that the site file does not allow"
      content: { application/json: { schema: { $ref: "#/components/schemas/Error" } } }
    NotFound:
      description: Nothing has that name
      content: { application/json: { schema: { $ref: "#/components/schemas/Error" } } }
    Busy:
      description: Too many such requests. Try again shortly.
      content: { application/json: { schema: { $ref: "#/components/schemas/Error" } } }
    NotStored:
      description: "A file cannot be read or written. A limit or a mark is then in force, but a restart would undo it."
      content: { application/json: { schema: { $ref: "#/components/schemas/Error" } } }
    SchedulerDown:
      description: Slurm does not answer
      content: { application/json: { schema: { $ref: "#/components/schemas/Error" } } }
    Refused:
      description: "400 for malformed HTTP, 403 for a caller without the right, 413 for a body over 4 KiB, 415 for a change that is not JSON"
      content: { application/json: { schema: { $ref: "#/components/schemas/Error" } } }

  schemas:
    Mode:
      description: Mixed if only some domains are enforced
      type: string
      enum: [enforce, shadow, mixed]
    Policy:
      type: string
      enum: [blind, fifo, round-robin, backfill, least-served]
    Harshest:
      description: The harshest step that a limit may take
      type: string
      enum: [hold, throttle, freeze, kill]
    JobState:
      description: The last three are only for a job that Slurm has and Headroom does not charge
      type: string
      enum: [joining, held, limiting, starting, running, freezing, frozen, thawing, saving, killing,
        staging_in, staging_out, pending, uncharged, ended]
    HoldReason:
      type: string
      enum: [starting, node_down, gpus, threads, memory, budget, meter, reserved, resting, faster_node,
        gpu_model, not_allowed, disk, transfer]
    AlarmKind:
      description: alarms.md says what to do about each
      type: string
      enum: [meter_unknown, meter_mismatch, node_unheard, over_limit, stop_unconfirmed, throttle_unconfirmed,
        gpu_stranger, gpu_unknown, freeze_too_long, checkpoint_failed, job_stranded, deadline_missed,
        feed_lost, superseded, contract_exceeded, wake_failed, sleep_failed, store_failing, reload_failed,
        certificate_expiring, scheduler_unreachable, gate_failing, pod_unbound]
    MarkKind:
      type: string
      enum: [node, feed, meter]
    PowerState:
      type: string
      enum: ["on", closing, stopping, "off", waking, booting, stuck, set_aside]
    StageState:
      type: string
      enum: [queued, stage-in, waiting, running, ran, stage-out, exited]
    StagePriority:
      type: string
      enum: [equal, stage-in, stage-out]
    Excess:
      description: "Whether the limit will be passed, or jobs held to keep it"
      type: string
      enum: [none, held, possible, likely]
    Method:
      type: string
      enum: [least-squares, max, mean, best]
    Error:
      type: object
      required: [error]
      properties:
        error: { type: string, description: The cause }
    InMode:
      type: object
      required: [mode]
      properties:
        mode: { $ref: "#/components/schemas/Mode" }
    Status:
      allOf:
        - $ref: "#/components/schemas/InMode"
        - type: object
          required: [policy, domains, meters, nodes, staging, marks, alarms]
          properties:
            policy: { $ref: "#/components/schemas/Policy" }
            domains: { type: array, items: { $ref: "#/components/schemas/Domain" } }
            meters: { type: array, items: { $ref: "#/components/schemas/Meter" } }
            nodes: { type: array, items: { $ref: "#/components/schemas/Node" } }
            staging: { $ref: "#/components/schemas/Staging" }
            marks: { type: array, items: { $ref: "#/components/schemas/Mark" } }
            alarms: { type: array, items: { $ref: "#/components/schemas/Alarm" } }
    LoadInWatts:
      type: object
      required: [limit_w, budget_w, measured_w, spare_w, time_left_s]
      properties:
        limit_w: { type: number, nullable: true, description: "In force now, after derating" }
        budget_w: { type: number, description: "Idle nodes, other load and what jobs are charged" }
        measured_w: { type: number, nullable: true, description: Null unless a trusted meter gives it }
        spare_w:
          { type: number, nullable: true,
            description: What admission could still grant. Negative when over. }
        time_left_s:
          { type: number, nullable: true,
            description: "While it is over: until its response deadline" }
    Phase:
      type: object
      required: [phase, limit_a, budget_a, measured_a, spare_a, time_left_s]
      properties:
        phase: { type: integer, description: From 1 }
        limit_a: { type: number, nullable: true }
        budget_a: { type: number }
        measured_a: { type: number, nullable: true }
        spare_a: { type: number, nullable: true }
        time_left_s: { type: number, nullable: true }
    FurtherLimit:
      description: "One in watts, or one phase of one in amps"
      type: object
      required: [name, harshest, time_left_s]
      properties:
        name: { type: string }
        harshest: { $ref: "#/components/schemas/Harshest" }
        phase:
          { type: integer,
            description: "From 1. With it come the keys in amps, and without it those in watts." }
        limit_w: { type: number, nullable: true }
        budget_w: { type: number }
        measured_w: { type: number, nullable: true }
        spare_w: { type: number, nullable: true }
        limit_a: { type: number, nullable: true }
        budget_a: { type: number }
        measured_a: { type: number, nullable: true }
        spare_a: { type: number, nullable: true }
        time_left_s: { type: number, nullable: true }
        contract: { $ref: "#/components/schemas/Contract" }
    Contract:
      type: object
      required: [agreed_w, generation_w, for_new_jobs_w, window, change]
      properties:
        agreed_w: { type: number, description: "By the calendar, without generation" }
        generation_w: { type: number }
        for_new_jobs_w: { type: number }
        window: { $ref: "#/components/schemas/BillingWindow" }
        change: { $ref: "#/components/schemas/ContractChange" }
    BillingWindow:
      nullable: true
      type: object
      required: [left_s, used_wh, allowed_wh]
      properties:
        left_s: { type: number }
        used_wh: { type: number }
        allowed_wh: { type: number }
    ContractChange:
      description: "The calendar's next, if it is within about a week"
      nullable: true
      type: object
      required: [in_s, to_w]
      properties:
        in_s: { type: number }
        to_w: { type: number }
    DomainState:
      allOf:
        - $ref: "#/components/schemas/LoadInWatts"
        - type: object
          required: [name, parent, enforced, harshest, phases, also, metered, dead, available_w, tightened,
            tightened_for_s]
          properties:
            name: { type: string }
            parent: { type: string, nullable: true }
            enforced: { type: boolean, description: False in shadow mode }
            harshest: { $ref: "#/components/schemas/Harshest" }
            phases:
              { type: array, items: { $ref: "#/components/schemas/Phase" },
                description: Under a limit in amps }
            also: { type: array, items: { $ref: "#/components/schemas/FurtherLimit" } }
            metered: { type: boolean }
            dead: { type: boolean, description: The meters show that it has lost its supply }
            available_w:
              { type: number, nullable: true,
                description: "What jobs could still get, counting its phases and the domains above" }
            tightened: { type: boolean, description: An operator's limit is in force }
            tightened_for_s: { type: number, nullable: true }
    Domain:
      allOf:
        - $ref: "#/components/schemas/DomainState"
        - type: object
          required: [closed_nodes]
          properties:
            closed_nodes:
              { type: array, items: { type: string },
                description: "Unheard, or short of the watts for one more GPU" }
    Meter:
      description: The figures are those of its last good reading
      type: object
      required: [name, domain, trusted, power_w, current_a, age_s, problem]
      properties:
        name: { type: string }
        domain: { type: string }
        trusted: { type: boolean }
        power_w: { type: number, nullable: true }
        current_a: { type: array, items: { type: number, nullable: true }, description: One for each phase }
        age_s: { type: number, nullable: true }
        problem: { type: string, description: Empty if there is none }
    Node:
      type: object
      required: [name, connected, enforced, gpus, gpu_model, speed, free_gpus, fallback_w, cards, sleep]
      properties:
        name: { type: string }
        connected: { type: boolean }
        enforced: { type: boolean, description: False if nothing can touch its jobs }
        gpus: { type: integer }
        gpu_model: { type: string }
        speed: { type: number }
        free_gpus: { type: integer }
        fallback_w:
          { type: number, nullable: true,
            description: What it may draw above idle without a controller }
        cards:
          { type: array, items: { $ref: "#/components/schemas/Gpu" },
            description: Empty if the node cannot read them }
        sleep: { $ref: "#/components/schemas/Sleep" }
    Gpu:
      description: As its node last reported it. Power is the whole card's.
      type: object
      required: [index, known, stranger, job, peak_w, asked_w, enforced_w, least_w, most_w, adjustable]
      properties:
        index: { type: integer }
        known: { type: boolean, description: False if it has vanished or does not answer }
        stranger: { type: boolean, description: It has a process that was not admitted to it }
        job: { type: string, nullable: true, description: The job that has it to itself }
        peak_w:
          { type: number, nullable: true,
            description: The highest one-second mean that it has lately drawn for that job }
        asked_w: { type: number, nullable: true, description: The limit that Headroom holds it to }
        enforced_w: { type: number, nullable: true, description: The limit read back from the card }
        least_w: { type: number, nullable: true }
        most_w: { type: number, nullable: true }
        adjustable: { type: boolean, description: Its node agent may set limits }
    Sleep:
      description: Null unless the site lets nodes sleep
      nullable: true
      type: object
      required: [state, note, kept_on, kept_on_for_s, cycles_in_24h]
      properties:
        state: { $ref: "#/components/schemas/PowerState" }
        note: { type: string }
        kept_on: { type: boolean }
        kept_on_for_s: { type: number, nullable: true }
        cycles_in_24h: { type: integer }
    Staging:
      description: Null until the site or a job speaks of staging
      nullable: true
      type: object
      required: [most_transfers, priority, copying_in, copying_out, waiting_for_slot, waiting_for_disk, disks]
      properties:
        most_transfers: { type: integer, nullable: true }
        priority: { $ref: "#/components/schemas/StagePriority" }
        copying_in: { type: integer }
        copying_out: { type: integer }
        waiting_for_slot: { type: integer }
        waiting_for_disk: { type: integer }
        disks: { type: array, items: { $ref: "#/components/schemas/Disk" } }
    Disk:
      type: object
      required: [name, capacity_mib, held_mib]
      properties:
        name: { type: string }
        capacity_mib: { type: integer, nullable: true }
        held_mib: { type: integer }
    Mark:
      type: object
      required: [kind, name, marked, for_s]
      properties:
        kind: { $ref: "#/components/schemas/MarkKind" }
        name: { type: string }
        marked: { type: boolean, description: False only in the reply to lifting it }
        for_s: { type: number, nullable: true, description: Null with no end }
    Alarm:
      type: object
      required: [kind, subject, text, age_s]
      properties:
        kind: { $ref: "#/components/schemas/AlarmKind" }
        subject: { type: string }
        text: { type: string }
        age_s: { type: number }
    Jobs:
      allOf:
        - $ref: "#/components/schemas/InMode"
        - type: object
          required: [jobs]
          properties:
            jobs: { type: array, items: { $ref: "#/components/schemas/Job" } }
    Job:
      type: object
      required: [name, user, title, state, enforced, priority, gpus, nodes, estimate_w, margin_w, charged_w,
        seen_w, gpu_limit_w, age_s, ran_s, waited_for_power_s, waited_for_room_s, preemptions, times_shed,
        times_throttled, staging, why, hold, would]
      properties:
        name: { type: string }
        user: { type: string }
        title: { type: string }
        state: { $ref: "#/components/schemas/JobState" }
        enforced: { type: boolean, description: False if nothing can touch it }
        priority: { type: integer }
        gpus: { type: integer }
        nodes:
          { type: array, items: { type: string },
            description: "Where it holds GPUs, or disk for staged files" }
        estimate_w: { type: number, description: What it should draw above idle at full power }
        margin_w: { type: number, nullable: true, description: How much more a predicted job may well draw }
        charged_w: { type: number, description: What the budget counts for it now }
        seen_w: { type: number, nullable: true, description: "Its recent peaks, where nodes can read GPUs" }
        gpu_limit_w:
          { type: number, nullable: true,
            description: "On each of its GPUs, while it is throttled" }
        age_s: { type: number }
        ran_s: { type: number }
        waited_for_power_s: { type: number }
        waited_for_room_s: { type: number, description: "Room is GPUs, threads, memory or a node" }
        preemptions: { type: integer }
        times_shed: { type: integer }
        times_throttled: { type: integer }
        staging: { $ref: "#/components/schemas/JobStaging" }
        why: { type: string, description: One sentence on its state }
        hold: { $ref: "#/components/schemas/Hold" }
        would: { $ref: "#/components/schemas/Would" }
    Hold:
      description: "What a held or frozen job waits for. For a phase, the watts are that phase's."
      nullable: true
      type: object
      required: [reason, domain, node, also, phase, limit_w, missing_w, limit_a, missing_a]
      properties:
        reason: { $ref: "#/components/schemas/HoldReason" }
        domain: { type: string, nullable: true }
        node: { type: string, nullable: true }
        also: { type: string, nullable: true, description: The further limit that blocks it }
        phase: { type: integer, nullable: true }
        limit_w: { type: number, nullable: true }
        missing_w: { type: number, nullable: true }
        limit_a: { type: number, nullable: true }
        missing_a: { type: number, nullable: true }
    Would:
      description: "In a mixed site, what a limit in shadow mode would do to the job"
      nullable: true
      type: object
      required: [action, for_s, gpu_limit_w, why, hold]
      properties:
        action: { type: string, enum: [hold, throttle, freeze] }
        for_s: { type: number }
        gpu_limit_w: { type: number, nullable: true }
        why: { type: string }
        hold: { $ref: "#/components/schemas/Hold" }
    JobStaging:
      description: Null unless it stages files
      nullable: true
      type: object
      required: [state, in_mib, out_mib, quota_mib, planned_start_in_s, times_late]
      properties:
        state: { $ref: "#/components/schemas/StageState" }
        in_mib: { type: integer, nullable: true }
        out_mib: { type: integer, nullable: true }
        quota_mib: { type: integer }
        planned_start_in_s: { type: number, nullable: true }
        times_late: { type: integer }
    JobReply:
      description: The optional keys are for Slurm's jobs
      allOf:
        - $ref: "#/components/schemas/InMode"
        - $ref: "#/components/schemas/Job"
        - type: object
          properties:
            shed_s: { type: number }
            throttled_s: { type: number }
            slurm: { $ref: "#/components/schemas/SlurmJob" }
    SlurmJob:
      type: object
      required: [job_id, state, reason, times_requeued, times_moved]
      properties:
        job_id: { type: integer }
        state: { type: string, description: As Slurm names it }
        reason: { type: string }
        times_requeued: { type: integer }
        times_moved: { type: integer }
    Level:
      type: string
      enum: [ok, notice, warning, critical]
    Summary:
      allOf:
        - $ref: "#/components/schemas/InMode"
        - type: object
          required: [policy, verdict, domains, meters, marks, alarms, nodes, jobs]
          properties:
            policy: { $ref: "#/components/schemas/Policy" }
            verdict: { $ref: "#/components/schemas/Verdict" }
            domains: { type: array, items: { $ref: "#/components/schemas/DomainWithTrend" } }
            meters: { type: array, items: { $ref: "#/components/schemas/Meter" } }
            marks: { type: array, items: { $ref: "#/components/schemas/Mark" } }
            alarms: { $ref: "#/components/schemas/AlarmSummary" }
            nodes: { $ref: "#/components/schemas/NodeSummary" }
            jobs: { $ref: "#/components/schemas/JobSummary" }
    Verdict:
      description: What an operator should know first
      type: object
      required: [level, text]
      properties:
        level: { $ref: "#/components/schemas/Level" }
        text: { type: string }
    DomainWithTrend:
      allOf:
        - $ref: "#/components/schemas/DomainState"
        - type: object
          required: [trend_percent]
          properties:
            trend_percent:
              { type: array, items: { type: integer, nullable: true },
                description: "Peaks of the last five minutes, oldest first, against the nearest limit" }
    AlarmSummary:
      type: object
      required: [count, listed]
      properties:
        count: { type: integer }
        listed:
          { type: array, items: { $ref: "#/components/schemas/RankedAlarm" },
            description: The most urgent }
    RankedAlarm:
      allOf:
        - $ref: "#/components/schemas/Alarm"
        - type: object
          required: [level]
          properties:
            level: { $ref: "#/components/schemas/Level" }
    NodeSummary:
      type: object
      required: [count, connected, asleep, lost, gpus, free_gpus, listed]
      properties:
        count: { type: integer }
        connected: { type: integer }
        asleep: { type: integer }
        lost: { type: integer }
        gpus: { type: integer, description: Of the connected nodes }
        free_gpus: { type: integer }
        listed:
          { type: array, items: { $ref: "#/components/schemas/AbsentNode" },
            description: "The first of the lost, and then of the sleeping" }
    AbsentNode:
      type: object
      required: [name, state, note]
      properties:
        name: { type: string }
        state: { type: string, description: "unheard, or a PowerState" }
        note: { type: string }
    JobSummary:
      type: object
      required: [count, running, held_for_power, held, throttled, frozen, killed]
      properties:
        count: { type: integer }
        running: { type: integer, description: The throttled are among them }
        held_for_power: { type: integer }
        held: { $ref: "#/components/schemas/RestrainedJobs" }
        throttled: { $ref: "#/components/schemas/RestrainedJobs" }
        frozen: { $ref: "#/components/schemas/RestrainedJobs" }
        killed: { $ref: "#/components/schemas/KilledJobs" }
    RestrainedJobs:
      type: object
      required: [count, in_shadow, listed]
      properties:
        count: { type: integer }
        in_shadow: { type: integer, description: How many of them run on untouched }
        listed: { type: array, items: { $ref: "#/components/schemas/RestrainedJob" }, description: The first few }
    RestrainedJob:
      allOf:
        - $ref: "#/components/schemas/Job"
        - type: object
          required: [shadow, cause]
          properties:
            shadow: { type: boolean, description: It runs on untouched }
            cause: { type: string, nullable: true, description: The decision that throttled or froze it }
    KilledJobs:
      description: Those of the last hour
      type: object
      required: [count, in_shadow, listed]
      properties:
        count: { type: integer, maximum: 1000 }
        in_shadow: { type: integer, description: How many of them run on untouched }
        listed: { type: array, items: { $ref: "#/components/schemas/KilledJob" }, description: The latest }
    KilledJob:
      type: object
      required: [name, user, title, why, shadow, age_s]
      properties:
        name: { type: string }
        user: { type: string }
        title: { type: string }
        why: { type: string }
        shadow: { type: boolean, description: It runs on untouched }
        age_s: { type: number, description: Since the kill }
    RecentLoad:
      allOf:
        - $ref: "#/components/schemas/InMode"
        - type: object
          required: [name, span_s, step_s, series]
          properties:
            name: { type: string }
            span_s: { type: number }
            step_s: { type: number }
            series: { type: array, items: { $ref: "#/components/schemas/Series" } }
    Series:
      description: "Each step's highest loads and lowest limit. A phase has the keys in amps, and all else those in watts."
      type: object
      required: [also, phase]
      properties:
        also: { type: string, nullable: true, description: The name of a further limit }
        phase: { type: integer, nullable: true, description: From 1 }
        measured_w: { $ref: "#/components/schemas/Steps" }
        budget_w: { $ref: "#/components/schemas/Steps" }
        limit_w: { $ref: "#/components/schemas/Steps" }
        measured_a: { $ref: "#/components/schemas/Steps" }
        budget_a: { $ref: "#/components/schemas/Steps" }
        limit_a: { $ref: "#/components/schemas/Steps" }
    Steps:
      description: Oldest first
      type: array
      items: { type: number, nullable: true }
    LimitOrder:
      description: "It needs power_w, current_a or both, no higher than the site file's"
      additionalProperties: false
      type: object
      properties:
        power_w: { type: number, minimum: 0 }
        current_a: { type: number, minimum: 0, description: On each phase }
        for_s: { type: number, nullable: true, minimum: 0.001, description: No end if absent or null }
    Term:
      additionalProperties: false
      type: object
      properties:
        for_s: { type: number, nullable: true, minimum: 0.001, default: 7200, description: Null for no end }
    Clear:
      description: Previews the DELETE
      additionalProperties: false
      type: object
      required: [clear]
      properties:
        clear: { type: boolean, enum: [true] }
    LimitPreviewOrder:
      oneOf:
        - $ref: "#/components/schemas/LimitOrder"
        - $ref: "#/components/schemas/Clear"
    MarkPreviewOrder:
      oneOf:
        - $ref: "#/components/schemas/Term"
        - $ref: "#/components/schemas/Clear"
    Preview:
      allOf:
        - $ref: "#/components/schemas/InMode"
        - type: object
          required: [consequences]
          properties:
            consequences:
              { type: array, items: { $ref: "#/components/schemas/Consequence" },
                description: What is or would be done at once }
    Consequence:
      type: object
      required: [action, subject, text, shadow]
      properties:
        action: { type: string, enum: [throttle, freeze, kill, alarm] }
        subject: { type: string, description: The job or limit }
        text: { type: string }
        shadow: { type: boolean, description: It is only logged }
    LimitReceipt:
      description: Given once the change is on disk
      allOf:
        - $ref: "#/components/schemas/Preview"
        - $ref: "#/components/schemas/Domain"
    MarkReceipt:
      description: Given once the change is on disk
      allOf:
        - $ref: "#/components/schemas/Preview"
        - $ref: "#/components/schemas/Mark"
    WakeReceipt:
      allOf:
        - $ref: "#/components/schemas/InMode"
        - type: object
          required: [nodes]
          properties:
            nodes: { type: array, items: { $ref: "#/components/schemas/WokenNode" } }
    WokenNode:
      type: object
      required: [name, sleep]
      properties:
        name: { type: string }
        sleep: { $ref: "#/components/schemas/Sleep" }
    SupposedJob:
      description: The counts are for each node
      additionalProperties: false
      type: object
      properties:
        nodes: { type: integer, minimum: 1, default: 1 }
        gpus: { type: integer, minimum: 0, default: 1 }
        threads: { type: integer, minimum: 1, default: 1 }
        memory_mib: { type: integer, minimum: 0 }
        gpu_models: { type: array, items: { type: string } }
        expected_run_s: { type: number, minimum: 0 }
    Placement:
      allOf:
        - $ref: "#/components/schemas/InMode"
        - type: object
          required: [nodes, why]
          properties:
            nodes: { type: array, items: { type: string }, description: Empty if it could not start }
            why: { type: string, nullable: true, description: "Then, the reason" }
    Forecast:
      allOf:
        - $ref: "#/components/schemas/InMode"
        - type: object
          required: [domains]
          properties:
            domains: { type: array, items: { $ref: "#/components/schemas/DomainForecast" } }
    DomainForecast:
      type: object
      required: [name, power_w, measured, forecasts]
      properties:
        name: { type: string }
        power_w: { type: number, description: Now }
        measured: { type: boolean, description: Whether that is by a meter }
        forecasts: { type: array, items: { $ref: "#/components/schemas/Horizon" } }
    Horizon:
      type: object
      required: [ahead_s, expected_w, low_w, high_w, band_calibrated, wanted_w, limit_w, excess]
      properties:
        ahead_s: { type: number }
        expected_w: { type: number }
        low_w: { type: number }
        high_w: { type: number }
        band_calibrated: { type: boolean }
        wanted_w: { type: number, description: If no job were held for power }
        limit_w: { type: number, nullable: true }
        excess: { $ref: "#/components/schemas/Excess" }
    NodeTypeFits:
      allOf:
        - $ref: "#/components/schemas/InMode"
        - type: object
          required: [node_types]
          properties:
            node_types: { type: array, items: { $ref: "#/components/schemas/NodeTypeFit" } }
    NodeTypeFit:
      type: object
      required: [name, samples, idle_power_w, fitted_idle_power_w, fitted_overhead_percent]
      properties:
        name: { type: string }
        samples: { type: integer }
        idle_power_w: { type: number, description: By the site file }
        fitted_idle_power_w: { type: number, nullable: true }
        fitted_overhead_percent: { type: number, nullable: true }
    HistoryTerms:
      allOf:
        - $ref: "#/components/schemas/InMode"
        - type: object
          required: [node_types, prediction]
          properties:
            node_types:
              { type: array, items: { $ref: "#/components/schemas/NodeType" },
                description: The commonest first }
            prediction: { $ref: "#/components/schemas/Prediction" }
    NodeType:
      type: object
      required: [name, gpu_model, gpus, threads, idle_w, gpu_w, thread_w]
      properties:
        name: { type: string }
        gpu_model: { type: string }
        gpus: { type: integer }
        threads: { type: integer }
        idle_w: { type: number }
        gpu_w: { type: number }
        thread_w: { type: number }
    Prediction:
      description: Null without that table in the site file
      nullable: true
      type: object
      required: [method, coverage, shortest_run_s, runs_per_user, users, screen_allowance_w]
      properties:
        method: { $ref: "#/components/schemas/Method" }
        coverage: { type: number }
        shortest_run_s: { type: number }
        runs_per_user: { type: integer }
        users: { type: integer }
        screen_allowance_w: { type: number, nullable: true }
    Run:
      description: A finished job. Power and energy are above idle.
      type: object
      required: [job, user, name, gpu_type, nodes, gpus, threads, time_limit_s, submitted_unix_s,
        ended_unix_s, measured_s, mean_w, peak_w, energy_kwh, energy_measured, failed, import_key]
      properties:
        job: { type: string }
        user: { type: string }
        name: { type: string }
        gpu_type: { type: string }
        nodes: { type: integer }
        gpus: { type: number }
        threads: { type: integer }
        time_limit_s: { type: number, nullable: true }
        submitted_unix_s: { type: number }
        ended_unix_s: { type: number }
        measured_s: { type: number }
        mean_w: { type: number }
        peak_w: { type: number, nullable: true }
        energy_kwh: { type: number }
        energy_measured: { type: boolean }
        failed: { type: boolean }
        import_key:
          { type: string,
            description: "An import needs one, and adds each only once. Empty for the site's own jobs." }
    ShadowEvidence:
      description: Its other keys go by `version`. Scripts should read `headroom shadow-report --json`.
      allOf:
        - $ref: "#/components/schemas/InMode"
        - type: object
          required: [version, until_unix_s]
          additionalProperties: true
          properties:
            version: { type: integer }
            until_unix_s: { type: integer }
    RunPage:
      allOf:
        - $ref: "#/components/schemas/InMode"
        - type: object
          required: [next, complete_after_unix_s, runs]
          properties:
            next: { type: integer, nullable: true, description: Null on the last page }
            complete_after_unix_s:
              { type: number, nullable: true,
                description: Runs that ended before it may have been dropped }
            runs: { type: array, items: { $ref: "#/components/schemas/Run" } }
    Import:
      type: object
      required: [runs]
      properties:
        runs: { type: array, items: { $ref: "#/components/schemas/Run" } }
    ImportReceipt:
      allOf:
        - $ref: "#/components/schemas/InMode"
        - type: object
          required: [added, already_there]
          properties:
            added: { type: integer }
            already_there: { type: integer }
    LearnReceipt:
      allOf:
        - $ref: "#/components/schemas/InMode"
        - type: object
          required: [runs]
          properties:
            runs: { type: integer, description: How many it learnt from }
