# Prints LINE as an interactive zsh leaves it after a tab.
# usage: zsh -f complete.zsh FOLDER LINE    (FOLDER holds the completion)
zmodload zsh/zpty
zpty shell zsh -fi
zpty -w shell "fpath+=(${(q)1}); autoload compinit; compinit -u"
zpty -w shell 'show() { print -r "<<""$BUFFER"">""> " }; zle -N show; bindkey ^T show; echo re""ady'
zpty -r shell seen '*ready*'
zpty -wn shell "$2"$'\t\C-t'
zpty -r shell seen '*<<*>> '
print -r -- "${${seen##*<<}%>> }"
