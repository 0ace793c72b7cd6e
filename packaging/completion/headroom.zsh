#compdef headroom headroomd headroom-node
# The program names the candidates; where it has none, files are offered.

local -a candidates
candidates=(${(f)"$(${~words[1]} --complete "${(@)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"})
candidates=("${(@)candidates/$'\t'/:}")
_describe word candidates || _files
