# Completion for the program that this file is named after. The program names the candidates; where
# it has none, fish offers files.

function __headroom_candidates
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    $words[1] --complete $words[2..] "$current" 2>/dev/null | string match -e ''
end

complete -c (basename (status filename) .fish) -n '__headroom_candidates >/dev/null' -f \
    -a '(__headroom_candidates)'
