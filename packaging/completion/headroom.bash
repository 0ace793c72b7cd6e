# shellcheck shell=bash
# Completion for headroom, headroomd and headroom-node. The program names the candidates; where it
# has none, bash offers files.

_headroom() {
    local program=${COMP_WORDS[0]/#\~\//$HOME/}
    mapfile -t COMPREPLY < <("$program" --complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null | cut -f1)
}

complete -o default -F _headroom headroom headroomd headroom-node
