#!/usr/bin/env bash
# Installs the packages in an overlay of this machine's root, boots systemd there in namespaces of
# its own, and runs a site under the shipped units.
# usage: units.sh FOLDER CGROUP    (FOLDER holds *.deb and site.toml, and gets story.log;
#                                   CGROUP is an empty cgroup of version 2)
set -euo pipefail

boot() {
    local layers=$1/booted root=$1/booted/root
    mkdir -p "$layers"
    mount -t tmpfs none "$layers"
    mkdir "$layers"/{upper,work,root}
    mount -t overlay none -o "lowerdir=/,upperdir=$layers/upper,workdir=$layers/work" "$root"
    mount --bind "$1" "$root/mnt"
    for folder in dev run tmp sys; do mount -t tmpfs none "$root/$folder"; done
    cp -a /dev/{null,zero,full,random,urandom} "$root/dev"
    mkdir -p "$root/sys/fs/cgroup"
    mount -t cgroup2 none "$root/sys/fs/cgroup"
    mount -o remount,ro "$root/sys"
    # systemd must not tune this machine's kernel.
    mount -t proc none "$root/proc"
    mount --bind -o ro "$root/proc/sys" "$root/proc/sys"

    # Nothing is to start but the journal and the story.
    rm -rf "$root"/{etc,usr/lib}/systemd/system/*.wants "$root/usr/lib/systemd/system-generators"
    rm -f "$root/usr/sbin/policy-rc.d"
    { declare -f; echo tell_story; } >"$root/story"
    cat >"$root/etc/systemd/system/story.service" <<-EOF
		[Unit]
		Wants=systemd-journald.service
		SuccessAction=exit-force
		FailureAction=exit-force
		[Service]
		Type=oneshot
		ExecStart=bash -eux /story
		ExecStopPost=journalctl --no-pager
		StandardOutput=append:/mnt/story.log
	EOF
    echo dgx01.example >"$root/etc/hostname"
    cd "$root"
    pivot_root . media
    umount --lazy media
    exec env -i container=test setpriv --bounding-set=-sys_time,-sys_module,-sys_boot,-syslog \
        /usr/lib/systemd/systemd --unit=story.service
}

await() {
    for _ in {1..600}; do
        if "$@"; then return; fi
        sleep 0.1
    done 2>/dev/null
    "$@"
}
has_said() { (($(journalctl --unit "$1" | grep -c "$2") >= $3)); }
has_frozen() {
    local cgroup
    cgroup=$(sed -n 's/^0:://p' "/proc/$(</tmp/job)/cgroup")
    grep -qx "frozen $1" "/sys/fs/cgroup$cgroup/cgroup.events"
}

obeys_a_limit() {
    await headroom limit rack 4kW
    await has_frozen 1
    await headroom limit rack --clear
    await has_frozen 0
}

tell_story() {
    dpkg --no-triggers --install /mnt/headroom*.deb
    cp /mnt/site.toml /etc/headroom/
    systemctl enable --now headroomd headroom-node
    setpriv --reuid nobody --regid nogroup --clear-groups \
        headroom run --gpus 8 -- sh -c 'echo $$ >/tmp/job; exec sleep 600' &
    await test -s /tmp/job
    obeys_a_limit

    systemctl reload headroomd
    await has_said headroomd "reloaded" 1

    systemctl kill --signal STOP headroomd
    await has_said headroomd "Watchdog timeout" 1
    await has_said headroomd "serving the API" 2

    # An upgrade restarts both, here with certificates, and the job is still theirs.
    headroom certs init /etc/headroom/site.toml --host 127.0.0.1 --dir /run/certs
    install -o headroom -m 600 /run/certs/controller.pem /etc/headroom/
    install -m 600 /run/certs/nodes/dgx01.pem /etc/headroom/node.pem
    echo 'HEADROOMD_FLAGS="--cert /etc/headroom/controller.pem"' >>/etc/default/headroomd
    echo 'HEADROOM_NODE_FLAGS="--cert /etc/headroom/node.pem"' >>/etc/default/headroom-node
    dpkg --no-triggers --install /mnt/headroom*.deb
    await has_said headroomd "serving the API" 3
    await has_said headroom-node "takes jobs on" 2
    HEADROOM_CERT=/run/certs/people/operator.pem obeys_a_limit

    dpkg --no-triggers --remove headroom-controller headroom-node
    [[ $(systemctl is-active headroomd headroom-node) == $'inactive\ninactive' ]]
    has_frozen 0
    echo "The story has ended"
}

echo $$ >"${2:?name a cgroup}/cgroup.procs"
exec unshare --mount --net --pid --uts --ipc --cgroup --fork --kill-child \
    bash -euc "$(declare -f); boot \"\$1\"" bash "$1"
