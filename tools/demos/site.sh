#!/usr/bin/env bash
# An emulated site with a real controller, and jobs whose work shows in their own files.
demos=$(dirname "${BASH_SOURCE[0]}")
# shellcheck source=tools/demos/stage.sh
source "$demos/stage.sh"

jobs=()
# What each job runs beside its steps.
workload=()

# start_site SITE [EMULATOR_FLAG...]
start_site() {
    mkfifo "$stage/console"
    exec {console}<>"$stage/console"
    input=$stage/console start emulator headroom emulate "$@" --write-site "$stage/site.toml"
    logged emulator "ready: " >/dev/null
    # The emulator's copy has no scheduler, lest it be a real one.
    echo "${scheduler_table:-}" >>"$stage/site.toml"
    first_meter_url=$(grep -om 1 'tcp://[0-9.:]*' "$stage/site.toml")
    start headroomd headroomd "$stage/site.toml" --state "$stage/controller" \
        --listen 127.0.0.1:0 --api 127.0.0.1:0
    controller=$(logged headroomd "listening for nodes on ")
    HEADROOM_API=$(logged headroomd "serving the API on ")
    export HEADROOM_API
}

# start_node NODE NVML [FLAG...]: NVML is "none" or a stand-in, since the host's may be real.
start_node() {
    start "$1" headroom-node --name "$1" --controller "$controller" --state "$stage/$1" \
        --nvml "${@:2}"
}

first_meter() { headroom probe "$first_meter_url" --profile schneider-pm5100 "$@"; }
# meter_reads FILTER: whether it is true of the watts on the site's first meter.
meter_reads() { holds ".power_w | . != null and $1" first_meter; }
# set_foreign_load DOMAIN POWER
set_foreign_load() { echo "load $1 $2" >&"$console"; }

# submit NAME NODE FLAG...
submit() {
    echo "$2\$ headroom run --name $1 ${*:3} -- work.sh"
    touch "$stage/$1.steps"
    HEADROOM_SOCKET=$stage/$2/node.sock start "$1" headroom run --name "$1" "${@:3}" -- \
        "$demos/work.sh" "$stage/$1.steps" "$stage/enough" "${workload[@]}"
    jobs+=("$1")
}

steps_of() { wc -l <"$stage/$1.steps"; }
is_past() { (($(steps_of "$1") > $2)); }
expect_working() { expect "$1 is working" is_past "$1" "$(steps_of "$1")"; }

# Whether these jobs take no step while the story's first job takes ten.
stand_still() {
    local job before=() after=()
    for job in "$@"; do before+=("$(steps_of "$job")"); done
    await "${jobs[0]} works on" is_past "${jobs[0]}" $(($(steps_of "${jobs[0]}") + 10))
    for job in "$@"; do after+=("$(steps_of "$job")"); done
    [[ ${before[*]} == "${after[*]}" ]]
}

finish_jobs() {
    local job
    touch "$stage/enough"
    for job in "${jobs[@]}"; do
        finish "$job"
        confirm "$job ended with status 0" is_past "$job" 0
    done
    expect "the controller has no job left" holds '.jobs == []' headroom jobs
}

show_decisions() {
    narrate "" "What the controller logged:"
    sed -nE '/ action=admit /,${
        s/action=([a-z]+) subject=(.*) shadow=.* msg="?/msg=\1 \2: /
        s/^time=[^T]*T([0-9:.]*)Z level=[a-z]+ msg="?/  \1 /
        s/"$//
        p
    }' "$stage/headroomd.log"
}
