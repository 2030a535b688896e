# shellcheck shell=bash disable=SC2034,SC2154
# What the commit and ames benchmarks share. Each runs in a subshell, which stops its ships as it
# ends. Both runtimes are worked alike: keys go in at the control socket, and lines come out in a log.
trap 'stop_ferries' EXIT
ferries=()

stop_ferries() {
  for ship in "${ferries[@]}"; do stop_ship; done
  ferries=()
}

# PIER BELT
press() { "${king[fief]}" send "$1-running" "[%ovum %d /term/1 %belt $2]" >/dev/null; }

# PIER; returns once the ship has run the events that it has, and applied their effects.
settle() { "${king[fief]}" send "$1-running" '[%ovum %$ /arvo %verb ~ 0]' >/dev/null; }

# PIER LINE [TEXT]; enters the line, and waits for the end of the event that prints the text. Sets
# $seconds. The text must be a hint's, since Vere logs nothing else from this kernel.
enter() {
  press "$1" "%txt \"$2\""
  local printed start
  printed=$(wc -c <"$1.log")
  start=$EPOCHREALTIME
  press "$1" "%ret ~"
  if [[ -n ${3-} ]] &&
    ! timeout 600 grep -qF "$3" < <(tail -c "+$((printed + 1))" -f --pid $$ "$1.log"); then
    cp "$1.log" log
    fail_with_log "$1 did not answer $2"
  fi
  settle "$1"
  seconds=$(calculate "$EPOCHREALTIME - $start")
}

# RUNTIME BOOTED_PIER; starts a copy with %base mounted and ferry.hoon running. Its PIER is RUNTIME
# followed by $3.
start_ferry() {
  local pier=$1${3-}
  king["$pier"]=${king[$1]}
  rm -rf "$pier-running"
  cp -a "$2" "$pier-running"
  start_ship "$pier"
  ferries+=("$ship")
  mv log "$pier.log"
  enter "$pier" "|mount %base"
  until [[ -d $pier-running/base/app ]]; do sleep 0.1; done
  settle "$pier"
  cp "$root/tests/drivers/ferry.hoon" "$pier-running/base/app/"
  enter "$pier" "|commit %base"
  enter "$pier" "|rein %base [& %ferry]" "gall: installing %ferry"
}
