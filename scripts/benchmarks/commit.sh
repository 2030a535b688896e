# shellcheck shell=bash disable=SC2034,SC2154,SC2317
# A |commit of one edited agent on a zuse 409 ship, from Return until the commit is durable.
(
  # shellcheck source=tests/drivers/ferry.sh
  source "$root/tests/drivers/ferry.sh"
  edition=0

  commit_edit() {
    edition=$((edition + 1))
    sed -i "s/ferry: rebuilt[ 0-9]*/ferry: rebuilt $edition/" "$1-running/base/app/ferry.hoon"
    enter "$1" "|commit %base" "ferry: rebuilt $edition"
  }

  # Both ships are ~zod, so they take turns.
  for runtime in vere fief; do
    booted "$runtime" 409
    start_ferry "$runtime" "$runtime-booted-409"
    median commit_edit "$runtime"
    stop_ferries
    [[ $runtime == fief ]] || vere_seconds=$seconds
  done
  report "A commit that rebuilds an agent" 6
)
