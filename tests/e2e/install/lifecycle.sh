#!/usr/bin/env bash
# Installs, upgrades and purges the packages in an overlay of this machine's root, which is lost
# when this ends.
# usage: lifecycle.sh FOLDER    (it holds *.deb and newer/*.deb)
set -euo pipefail

enter_overlay() {
    local layers=$1/layers root=$1/layers/root
    mkdir "$layers"
    mount -t tmpfs none "$layers"
    mkdir "$layers"/{upper,work,root}
    mount -t overlay none -o "lowerdir=/,upperdir=$layers/upper,workdir=$layers/work" "$root"
    mount -t proc none "$root/proc"
    mount --bind /dev "$root/dev"
    mount -t tmpfs none "$root/run"
    mount --bind "$1" "$root/mnt"
    PATH=/usr/sbin:/usr/bin:/sbin:/bin exec chroot "$root" bash -euxc "$(declare -f); live_a_life"
}

# Containers often tell dpkg to leave out manuals.
install_packages() { dpkg --no-triggers --path-include='/usr/share/*' --install "$@"; }
operators_files() { cat /etc/headroom/site.toml /var/lib/{headroomd,headroom-node}/mine; }
leftovers() { find "$@" -maxdepth 3 -name 'headroom*'; }

live_a_life() {
    install_packages /mnt/headroom*.deb
    [[ -z $(leftovers /etc/systemd) ]]
    headroom init /etc/headroom/site.toml
    runuser -u headroom -- headroom check /etc/headroom/site.toml

    for daemon in headroomd headroom-node; do
        mkdir "/var/lib/$daemon"
        echo "$daemon" >"/var/lib/$daemon/mine"
        echo "# mine" >>"/etc/default/$daemon"
        systemctl enable "$daemon"
    done
    before=$(operators_files)

    install_packages /mnt/newer/*.deb
    for daemon in headroomd headroom-node; do
        grep -x "# mine" "/etc/default/$daemon"
        systemctl is-enabled "$daemon"
    done
    [[ $(operators_files) == "$before" ]]

    dpkg --no-triggers --purge headroom-controller headroom-node headroom
    [[ $(operators_files) == "$before" ]]
    [[ -z $(leftovers /etc/default /etc/systemd /usr/bin /usr/share) ]]
}

unshare --mount --net bash -euc "$(declare -f); enter_overlay \"\$1\"" bash "${1:?name a folder}"
