#!/usr/bin/env bash
# Two racks: jobs are admitted, held, frozen under foreign load and thawed. Then a dry run.
# Checks ask the jobs' own files and the meter, so they do not rest on the controller's word.
set -euo pipefail
# This story is also installed, so it names nothing in the checkout.
story=$(dirname "$0")
# shellcheck source=tools/demos/site.sh
source "$story/../site.sh"

programs=$(dirname "$(realpath "$(command -v headroom)")")
examples=$(realpath --relative-base=. "$programs/../share/headroom/examples")
rack_limit_w=18000

chapter "A site of two racks"
show headroom check "$story/site.toml"
start_site "$story/site.toml"
for node in dgx01 dgx02 dgx03 dgx04; do start_node "$node" none; done
narrate "The PDUs are emulated, over real Modbus TCP. They read 700 W for each GPU whose" \
    "processes are running, as the operating system sees them."
expect "four node agents have joined" holds 'all(.nodes[]; .connected)' headroom status
expect "the controller reads both meters" holds 'all(.meters[]; .trusted)' headroom status
expect "rack-a's meter reads its idle 7.8 kW" meter_reads ". > 7700 and . < 7900"

chapter "Jobs are admitted"
submit pretrain dgx01 --gpus 8 --priority 10
expect_working pretrain
submit sweep-1 dgx02 --gpus 2
expect_working sweep-1
submit sweep-2 dgx02 --gpus 2
expect_working sweep-2
expect "rack-a's meter has risen to 16.2 kW" meter_reads ". > 16100 and . < 16300"

chapter "One is held by its rack, while the room has power to spare"
submit evaluate dgx02 --gpus 4
expect "evaluate lacks 1 kW in rack-a" \
    holds '.hold | .domain == "rack-a" and .missing_w > 900 and .missing_w < 1100' \
    headroom why dgx02.3
show headroom why dgx02.3
submit finetune dgx03 --gpus 8
expect_working finetune
confirm "the room could still feed evaluate" holds '.domains[0].spare_w > 2900' headroom status
confirm "evaluate has not taken a step" test "$(steps_of evaluate)" = 0
show headroom status

chapter "Someone plugs 4 kW into rack-a"
set_foreign_load rack-a 4kW
expect "the meter passes 18 kW, and the controller sheds" grep -F " action=shed " "$stage/headroomd.log"
expect "both sweeps are frozen" \
    holds '[.jobs[] | select(.state == "frozen") | .title] == ["sweep-1", "sweep-2"]' headroom jobs
confirm "their child processes stand still, while pretrain works on" stand_still sweep-1 sweep-2
expect "the meter is back under 18 kW, with the load still there" \
    meter_reads ". > 17000 and . < $rack_limit_w"
show headroom jobs

chapter "The load leaves"
set_foreign_load rack-a 0W
expect_working sweep-1
expect_working sweep-2
expect "rack-a's meter reads 16.2 kW again" meter_reads ". > 16100 and . < 16300"
confirm "evaluate still waits" test "$(steps_of evaluate)" = 0

chapter "The jobs finish, and the held one gets its turn"
finish_jobs
expect "rack-a's meter is back at idle" meter_reads ". < 7900"
show_decisions

chapter "A dry run: the same policy code replays a day of jobs on virtual time"
dry_run=(headroom simulate "$examples/jobs.csv" --nodes 5 --cap 44kW)
show "${dry_run[@]}" --policy least-served,fifo,blind
confirm "with Headroom, every job completes and the cap is never passed" \
    holds '.jobs_total > 0 and .jobs_completed == .jobs_total and .seconds_over_limit == 0' \
    "${dry_run[@]}" --policy least-served
confirm "blind to power, the same jobs pass the cap" \
    holds '.seconds_over_limit > 0' "${dry_run[@]}" --policy blind

printf '\nracks: %d jobs finished\n' "${#jobs[@]}"
