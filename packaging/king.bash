# shellcheck shell=bash
# Completion for Bash. It reads the commands and flags from the king's own help.
_king() {
  local king=${COMP_WORDS[0]/#\~/$HOME} word=${COMP_WORDS[COMP_CWORD]} commands command=() words=''
  commands=$("$king" --help 2>/dev/null | sed -n '/^Commands, each/,$ s/^  \([a-z]*\) .*/\1/p')
  if ((COMP_CWORD > 1)) && grep -qxF -- "${COMP_WORDS[1]}" <<<"$commands"; then
    command=("${COMP_WORDS[1]}")
  fi
  if [[ $word == -* ]]; then
    words=$("$king" "${command[@]}" --help 2>/dev/null | sed -n 's/^  \(-[^ ]*\).*/\1/p' | tr , ' ')
  elif ((COMP_CWORD == 1)); then
    words=$commands
    compopt -o plusdirs 2>/dev/null
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

# Anything else is a file.
complete -o default -F _king king
