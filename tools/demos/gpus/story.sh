#!/usr/bin/env bash
# One rack: an overload is met by throttling alone, a larger one by a freeze, and both are undone.
# Checks ask the cards, the jobs' own files and the meter, not only the controller.
set -euo pipefail
source tools/demos/site.sh

story=tools/demos/gpus
standin=$(dirname "$(command -v headroom)")/../standin
workload=("$standin/gpu-load" --watts 690 --until "$stage/enough")
rack_limit_w=7700
full_load=". > 6800 and . < 7000"

# on NODE COMMAND...: with that node's stand-in GPUs.
on() { HEADROOM_STANDIN=$stage/cards/$1 "${@:2}"; }

# limits_are NODE TEST GPU...: whether each card's own limit in watts passes a test like "< 700".
limits_are() {
    local gpu watts
    for gpu in "${@:3}"; do
        watts=$(cat "$stage/cards/$1/limit-$gpu" 2>/dev/null || echo 700)
        [[ $(jq -n "$watts $2") == true ]] || return 1
    done
}
pretrain_limits() { limits_are gpu01 "$1" 0 1 2 3; }
finetune_limits() { limits_are gpu02 "$1" 0 1; }
sweep_limits() { limits_are gpu02 "$1" 2 3; }
others_limits() { pretrain_limits "$1" && finetune_limits "$1"; }
all_limits() { others_limits "$1" && sweep_limits "$1"; }
none_was_frozen() { ! grep -F " is frozen" "$stage"/gpu0?.log; }
raised_in_steps() { (($(grep -cF " action=raise subject=$1 " "$stage/headroomd.log") >= 3)); }

chapter "A rack of two nodes, with four GPUs each"
show headroom check "$story/site.toml"
for node in gpu01 gpu02; do
    mkdir -p "$stage/cards/$node"
    echo 4 >"$stage/cards/$node/gpus"
done
start_site "$story/site.toml" --standin-gpus "$stage/cards"
for node in gpu01 gpu02; do
    on "$node" start_node "$node" "$standin/libnvidia-ml.so" --cuda "$standin/libcuda.so" \
        --allow-throttle
done
narrate "The GPUs are stand-ins behind NVML's interface, so no real card is read or changed." \
    "The PDU is emulated, over real Modbus TCP, and reads what they draw."
expect "the node agents have found eight GPUs" \
    holds '[.nodes[].cards[] | select(.known)] | length == 8' headroom status
expect "the controller reads the meter" holds 'all(.meters[]; .trusted)' headroom status

chapter "Three jobs run at full power"
on gpu01 submit pretrain gpu01 --gpus 4 --priority 10
expect_working pretrain
on gpu02 submit finetune gpu02 --gpus 2 --priority 5
expect_working finetune
on gpu02 submit sweep gpu02 --gpus 2
expect_working sweep
expect "the meter reads 6.9 kW" meter_reads "$full_load"
expect "each job is seen on its GPUs" holds 'all(.jobs[]; .seen_w > 1000)' headroom jobs
show headroom status --gpus

chapter "An overload of 400 W is met by throttling alone"
narrate "Someone plugs 1.2 kW into the rack."
set_foreign_load rack 1.2kW
expect "the cards of sweep, the least important job, are limited" sweep_limits "< 690"
expect "the meter is back under 7.7 kW, with the load still there" \
    meter_reads ". > 7300 and . < $rack_limit_w"
expect "the other jobs have full power" others_limits "== 700"
expect_working sweep
confirm "no job was frozen" none_was_frozen
show headroom why gpu02.2

chapter "A larger overload also freezes the least important job"
narrate "The load grows to 3.4 kW. That is too much even with every GPU at the site's least, 400 W."
set_foreign_load rack 3.4kW
expect "sweep alone is frozen" \
    holds '[.jobs[] | select(.state == "frozen") | .title] == ["sweep"]' headroom jobs
expect "the other jobs are throttled" others_limits "< 690"
confirm "sweep stands still, while pretrain works on" stand_still sweep
expect_working finetune
expect "the meter is back under 7.7 kW, with the load still there" \
    meter_reads ". > 6500 and . < $rack_limit_w"
show headroom jobs
show headroom status

chapter "The load leaves, and both are undone"
set_foreign_load rack 0W
expect_working sweep
expect "every card is back at 700 W" all_limits "== 700"
confirm "sweep got its watts back in steps" raised_in_steps gpu02.2
expect "the meter reads 6.9 kW again" meter_reads "$full_load"
expect "no alarm is left" holds '.alarms == []' headroom status

chapter "The jobs finish"
finish_jobs
expect "the meter is back at idle" meter_reads ". < 2100"
show_decisions

printf '\ngpus: %d jobs finished\n' "${#jobs[@]}"
